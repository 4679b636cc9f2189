// What every view needs, and the address. An address is `#VIEW?NAME=VALUE`, and says all that a view shows.
const index = JSON.parse(document.getElementById("index").textContent);
const resultNames = new Map(index.results);
const clauseSentences = new Map(index.clauses);
const sections = new Map([...document.querySelectorAll("[data-view]")].map(it => [it.dataset.view, it]));
const pageTitle = document.title;
let shownView;

// Spells out the characters that would hide or reorder text.
const visible = text => text.replace(/\r\n/g, "\n")
  .replace(/[[\p{Cc}\p{Bidi_Control}\u2028\u2029]--[\n\t]]/gv, it => `\\u{${it.codePointAt(0).toString(16)}}`);

// Text from the report only ever becomes a text node.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(2).filter(Boolean)) element.append(typeof child === "string" ? visible(child) : child);
  return element;
}

const resultTag = result => make("span", { className: `tag ${result}` }, resultNames.get(result));

function addressOf(view, values) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return `#${view}${query && "?"}${query.replaceAll("%2F", "/").replaceAll("%40", "@")}`;
}

function readAddress() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view: sections.has(view) ? view : "overview", values: Object.fromEntries(new URLSearchParams(query)) };
}

async function showAddress() {
  const { view, values } = readAddress();
  const [section, isFirst, address] = [sections.get(view), !shownView, location.hash];
  if (view === "cases") showCases(values);
  const wanted = view === "case" ? await showCase(section, values) : null;
  if (address !== location.hash) return;
  shownView = view;
  for (const other of sections.values()) other.hidden = other !== section;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view === "case" ? "cases" : view}` ? "page" : null;
  }
  const heading = section.querySelector("h2");
  document.title = view === "overview" ? pageTitle : `${heading.textContent} · ${pageTitle}`;
  document.body.dataset.shown = address;

  // Back returns to the link that was followed. Someone who is using the filters stays in them.
  const followed = [...section.querySelectorAll("a")].find(link => link.hash === history.state?.followed);
  const target = followed ?? wanted;
  if (target) {
    if (followed) followed.closest("details")?.setAttribute("open", "");
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: followed ? "center" : "start" });
  } else if (!isFirst && !section.querySelector("form:focus-within")) {
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP, or in a frame, may not use the clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

addEventListener("hashchange", showAddress);
addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (link?.hash === location.hash) {
    history.replaceState(null, "");
    showAddress();
  } else if (link) {
    history.replaceState({ followed: link.closest("main") && link.hash }, "");
  }
  if (target.matches(".command button")) copy(target);
});
