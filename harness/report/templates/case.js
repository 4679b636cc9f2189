// One case: what changed, its events with their JSON, and the host's log.
const LANES = {
  "to-host": "client → host", "to-client": "host → client", client: "client", host: "host", code: "test code", harness: "harness",
};
let packedCases, drawnCase;

async function unpack(position) {
  packedCases ??= document.getElementById("details").textContent.split("\n");
  const bytes = Uint8Array.from(atob(packedCases[position]), character => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const kib = bytes => `${bytes / 1024} KiB`;
const quiet = (...children) => make("p", { className: "quiet" }, children);
const fileLink = path => make("a", { href: `./${path.split("/").map(encodeURIComponent).join("/")}` }, path);

// Indents JSON without parsing it, so that large numbers, repeated members and a cut end stay as they were sent.
function indented(json) {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(Math.max(depth, 0), 40))}`;
  return json.replace(/"(?:[^"\\]|\\.)*"?|\{\}|\[\]|[{}[\],:]/g, token => {
    if (token === "{" || token === "[") return depth++, token + newLine();
    if (token === "}" || token === "]") return depth--, newLine() + token;
    return token === "," ? token + newLine() : token === ":" ? ": " : token;
  });
}

function eventLinks(events, address) {
  return events.length > 0 && make("p", { className: "tags" }, events.map(event => make("a", { href: address({ event }) }, `event ${event}`)));
}

function changeBox({ result, title, expected, actual, events }, address) {
  const side = (name, lines) => [make("dt", {}, name), make("dd", { className: name }, lines.join("\n") || "nothing")];
  const sides = expected.length + actual.length > 0 && make("dl", { className: "sides" }, side("expected", expected), side("actual", actual));
  return make("div", { className: `finding ${result}` }, make("p", {}, resultTag(result), " ", make("b", {}, title)), sides, eventLinks(events, address));
}

function gapBox({ result, clause, reason, events }, address) {
  const title = make("p", {}, resultTag(result), " ", make("b", {}, clause), `: ${clauseSentences.get(clause)}.`);
  return make("div", { className: `finding ${result}` }, title, make("p", {}, `What happened: ${reason}.`), eventLinks(events, address));
}

function diffBox(diff) {
  const classes = { "+": "added", "-": "removed", "@": "hunk" };
  const lines = diff.trimEnd().split("\n").map((line, at) => make("span", { className: at < 2 ? "hunk" : classes[line[0]] ?? "" }, line));
  return make("pre", { className: "diff" }, lines);
}

function eventJson(seq, { history, limits }) {
  const [json, isCut] = history.events?.[seq] ?? [];
  const whole = history.path ? [" The whole history is in ", fileLink(history.path), "."] : [];
  if (!history.events) return [quiet("The history could not be read when this page was written.", whole)];
  if (!json) return [quiet(`This page has at most ${kib(limits.history)} of a case's events.`, whole)];
  return [make("pre", {}, indented(json)), isCut && quiet(`This event is cut at ${kib(limits.event)}.`, whole)];
}

function diagram(details, address) {
  const findings = [...details.changes, ...details.gaps];
  const events = new Map(details.events.map(event => [event.seq, event]));
  for (const seq of findings.flatMap(it => it.events)) {
    if (!events.has(seq)) events.set(seq, { seq, lane: "to-client", text: "a message that changed" });
  }
  const severalHosts = details.events.some(event => event.host > 1);
  const lanes = ["client", "host", "code"].map(lane => make("span", { className: `event ${lane}` }, LANES[lane]));
  const box = make("div", { className: "diagram" }, make("div", { className: "lanes", ariaHidden: true }, lanes));
  let last = 0;
  for (const { seq, host, lane, text } of [...events.values()].sort((a, b) => a.seq - b.seq)) {
    if (seq > last + 1) box.append(quiet(`${seq - last - 1} more events are only in the history file.`));
    last = seq;
    const shows = findings.filter(it => it.events.includes(seq));
    const summary = make("summary", { className: shows.length ? `cited ${shows[0].result}` : "" },
      make("span", { className: "seq" }, String(seq)),
      make("span", { className: `event ${lane}` }, make("i", {}, `${LANES[lane]}: `), severalHosts && host > 0 && `[host ${host}] `, text),
      shows.length > 0 && make("span", { className: "why" }, shows.map(it => `${resultNames.get(it.result)}: ${it.clause ?? it.title}`).join("; ")));
    const row = make("details", { id: `event-${seq}` }, summary);
    row.addEventListener("toggle", () => row.append(make("div", {}, eventJson(seq, details))), { once: true });
    summary.addEventListener("click", () => history.replaceState(null, "", address({ event: !row.open && seq })));
    box.append(row);
  }
  return box;
}

function logBox({ log, limits }) {
  if (!log.path) return [quiet("No log was kept for this case.")];
  if (!log.end) return [quiet("The log could not be read when this page was written: ", fileLink(log.path))];
  const [text, isCut] = log.end;
  const where = quiet(isCut ? `This is the last ${kib(limits.log)}. The whole log is in ` : "From ", fileLink(log.path), ".");
  return [where, make("pre", { id: "log" }, text || "The host printed nothing.")];
}

function caseParts(item, details) {
  const address = values => addressOf("case", { target: item.target, scenario: item.scenario, ...values });
  const passed = item.clauses.conforms ?? [];
  const parts = [
    ["changes", "What changed", details.changes.map(change => changeBox(change, address))],
    ["diff", "Diff", details.diff ? [diffBox(details.diff)] : []],
    ["gaps", "Gaps", details.gaps.map(gap => gapBox(gap, address))],
    ["transcript", "Transcript", details.transcript.length ? [make("pre", {}, details.transcript.join("\n"))] : []],
    ["log", "Host log", logBox(details)],
    ["events", "Events", details.events.length ? [
      quiet("Select an event to see its JSON.", details.history.path ? [" From ", fileLink(details.history.path), "."] : []),
      diagram(details, address)] : []],
    ["passed", "Clauses that passed", passed.length ? [make("p", {}, make("code", {}, passed.join(", ")))] : []],
  ].filter(([, , content]) => content.length);
  return [
    make("h2", { tabIndex: -1 }, item.scenario, " ", make("span", { className: "quiet" }, `on ${item.target}`), " ", resultTag(item.result)),
    details.notes.map(note => make("p", { className: `notice ${item.result}` }, note)),
    make("div", { className: "command" }, make("pre", {}, details.rerun), make("button", { title: "Copy the command that runs this case again" }, "Copy")),
    make("p", { className: "tags" }, parts.map(([part, title]) => make("a", { href: address({ part }) }, title))),
    parts.map(([part, title, content]) => [make("h3", { id: `part-${part}`, tabIndex: -1 }, title), content]),
  ].flat(3);
}

// Returns the element that the address points at within the case, if there is one.
async function showCase(section, { target, scenario, event, part }) {
  const position = index.cases.findIndex(item => item.target === target && item.scenario === scenario);
  if (position < 0) {
    drawnCase = undefined;
    const search = make("a", { href: addressOf("cases", { q: scenario }) }, "Search the cases");
    section.replaceChildren(make("h2", { tabIndex: -1 }, "This report has no such case"), make("p", {}, search));
    return null;
  }
  if (drawnCase !== position) {
    const address = location.hash;
    const details = await unpack(position);
    if (address !== location.hash) return null;
    section.replaceChildren(...caseParts(index.cases[position], details));
    drawnCase = position;
  }
  const row = document.getElementById(`event-${event}`);
  if (row) row.open = true;
  return row?.firstChild ?? document.getElementById(`part-${part}`);
}
