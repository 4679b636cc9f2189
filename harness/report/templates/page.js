"use strict";
// Text from the report only ever becomes a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filter");
const list = document.getElementById("list");
// In the order of `Lane` and of `Status`.
const LANES = ["to-host", "to-client", "client", "host", "code", "harness"];
const STATUSES = ["red", "not-run", "known-gap", "conforms", "not-applicable"];

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.flat());
  return element;
}

function diagram(item, rows) {
  const lane = (name, title) => make("span", `event ${name}`, title);
  const lanes = make("div", "lanes", make("span", ""), lane("client", "Client"), lane("host", "Host"), lane("code", "Test code"));
  const box = make("div", "diagram", lanes);
  const severalHosts = item.events.some((value, index) => index % 4 === 1 && value > 1);
  let last = 0;
  for (let index = 0; index < item.events.length; index += 4) {
    const [seq, host, kind, text] = item.events.slice(index, index + 4);
    if (seq > last + 1) {
      box.append(make("div", "", make("span", ""), lane("gap", `${seq - last - 1} more in the history`)));
    }
    last = seq;
    const prefix = severalHosts && host ? `[host ${host}] ` : "";
    // The lane already says who speaks.
    const words = data.texts[text].replace(/^(marker|client:) /, "");
    const row = make("div", "", make("span", "seq", `#${seq}`), lane(LANES[kind], prefix + words));
    const broken = item.faults.filter(([, , , events]) => events.includes(seq)).map(([clause]) => clause);
    if (broken.length) {
      row.className = `cited ${item.status}`;
      row.append(make("span", "why", broken.join(", ")));
    }
    rows.set(seq, row);
    box.append(row);
  }
  return box;
}

function body(item) {
  const rows = new Map();
  const parts = item.notes.map(note => make("p", `notice ${item.status}`, note));
  if (item.diff) {
    const colours = { "+": "conforms", "-": "red" };
    parts.push(make("pre", "", item.diff.map(line => make("span", colours[line[0]] ?? "not-applicable", line))));
  }
  for (const [clause, verdict, reason, events] of item.faults) {
    const cites = events.map(seq => {
      const button = make("button", "cite", `#${seq}`);
      button.onclick = () => rows.get(seq)?.scrollIntoView({ block: "center" });
      return button;
    });
    const finding = make("p", "", make("b", "", verdict === "fail" ? "Broken: " : "Unknown: "), reason, cites);
    parts.push(make("div", `notice ${item.status}`, make("p", "", make("b", "", clause), `: ${data.says[clause]}.`), finding));
  }
  if (item.events.length) parts.push(diagram(item, rows));
  for (const [title, lines] of [["Transcript", item.transcript], ["Clauses kept", item.kept]]) {
    const text = lines.map(index => data.texts[index]).join("\n");
    if (text) parts.push(make("details", "", make("summary", "", title), make("pre", "", text)));
  }
  if (item.history) {
    const link = make("a", "", item.history);
    link.href = "./" + item.history.split("/").map(encodeURIComponent).join("/");
    parts.push(make("p", "", "History: ", link));
  }
  return make("div", "body", parts, make("pre", "", item.rerun));
}

function entry(item) {
  const summary = make("summary", "",
    make("span", `tag ${item.status}`, data.labels[item.status]),
    make("span", "quiet", data.subjects[item.subject]),
    make("b", "", item.scenario),
    make("code", "", item.faults.map(([clause]) => clause).join(", ")));
  const details = make("details", "", summary);
  details.addEventListener("toggle", () => details.append(body(item)), { once: true });
  return details;
}

// A clause selects the cases that break it or, where none does, those that keep it.
function selection() {
  const { text, subject, clause, status } = Object.fromEntries(new FormData(form));
  let items = data.cases.filter(item => !subject || item.subject === Number(subject));
  if (clause) {
    const breaking = items.filter(item => item.faults.some(([id]) => id === clause));
    items = breaking.length ? breaking : items.filter(item => item.kept.some(index => data.texts[index] === clause));
  }
  const wanted = text.trim().toLowerCase();
  return items.filter(item => (!status || item.status === status) && item.scenario.toLowerCase().includes(wanted));
}

function show() {
  const items = selection();
  list.replaceChildren(...items.map(item => (item.element ??= entry(item))));
  form.elements.shown.value = `${items.length} of ${data.cases.length}`;
  if (items.length === 1) items[0].element.open = true;
}

data.cases.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
data.subjects.forEach((title, index) => form.elements.subject.add(new Option(title, index)));
Object.keys(data.says).forEach(clause => form.elements.clause.add(new Option(clause)));
STATUSES.forEach(status => form.elements.status.add(new Option(data.labels[status], status)));
form.addEventListener("input", show);
form.addEventListener("submit", event => event.preventDefault());
document.querySelector(".matrix").addEventListener("click", ({ target }) => {
  if (!target.dataset.clause) return;
  form.reset();
  form.elements.subject.value = target.dataset.subject;
  form.elements.clause.value = target.dataset.clause;
  show();
  document.getElementById("cases").scrollIntoView();
});
show();
