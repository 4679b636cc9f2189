// The list of cases, and its filters.
const form = document.querySelector("form");
const caseList = document.getElementById("case-list");

function caseRow(item) {
  const link = make("a", { className: "row", href: addressOf("case", { target: item.target, scenario: item.scenario }) },
    resultTag(item.result),
    make("span", { className: "what" }, make("b", {}, item.scenario), " ", make("span", { className: "quiet" }, item.brief)),
    make("span", { className: "count" }, item.target));
  return make("li", {}, link);
}

// Each filter that is set: what it keeps, and the words that say so.
function filters({ q = "", target, clause, result, cause }) {
  const [words, resultName] = [q.toLowerCase().split(/\s+/).filter(Boolean), resultNames.get(result) ?? result];
  const text = item => (item.text ??= `${item.target} ${item.scenario} ${item.brief} ${item.words}`.toLowerCase());
  const hasResult = (item, it) => Object.hasOwn(item.clauses, it) && item.clauses[it].includes(clause);
  return [
    target && [`on ${target}`, item => item.target === target],
    clause && result && [`in which ${clause} has the result “${resultName}”`, item => hasResult(item, result)],
    clause && !result && [`that exercise ${clause}`, item => Object.values(item.clauses).flat().includes(clause)],
    result && !clause && [`with the result “${resultName}”`, item => item.result === result],
    cause && [`with the cause “${index.causes[cause - 1] ?? cause}”`, item => item.causes.includes(Number(cause))],
    words.length && [`that mention “${words.join("” and “")}”`, item => words.every(word => text(item).includes(word))],
  ].filter(Boolean);
}

function showCases(values) {
  for (const field of form.elements) {
    if (field.value !== (values[field.name] ?? "")) field.value = values[field.name] ?? "";
  }
  const active = filters(values);
  const kept = index.cases.filter(item => active.every(([, keeps]) => keeps(item)));
  caseList.replaceChildren(...kept.map(item => (item.row ??= caseRow(item))));
  const [all, those] = [index.cases.length, active.map(([words]) => words).join(", ")];
  document.getElementById("kept").value = visible(active.length
    ? `Showing ${kept.length} of ${all}: the cases ${those}.`
    : `Showing every case (${all}), with new failures first.`);
  document.getElementById("clear").hidden = !active.length;
}

for (const target of index.targets) form.elements.target.add(new Option(target, target));
for (const [clause] of index.clauses) form.elements.clause.add(new Option(clause, clause));
const usedResults = new Set(index.cases.flatMap(item => [item.result, ...Object.keys(item.clauses)]));
for (const [result, name] of index.results) {
  if (usedResults.has(result)) form.elements.result.add(new Option(name, result));
}
form.addEventListener("submit", event => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  // Back undoes a choice or a whole search, and not one letter of it.
  const before = readAddress().values;
  const isTyping = target.name === "q" && before.q;
  const address = addressOf("cases", { ...before, ...Object.fromEntries(new FormData(form)) });
  history[isTyping ? "replaceState" : "pushState"](null, "", address);
  showCases(readAddress().values);
  document.body.dataset.shown = location.hash;
});
