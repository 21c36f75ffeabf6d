// Keeps a served page current. The server renders, and this copies what differs.

const POLL_MS = 2000;
const ANSWER_MS = 8000;
const MAX_PROBLEM_LENGTH = 500;
// Rows under a pointer that has moved this lately stay where they are. One left on a projector holds nothing.
const HOLD_MS = 10_000;
const main = document.querySelector("main");
let shown = { search: location.search, version: "" };
let timer = null;
let request = null;
let pointedAt = -Infinity;

// Nodes are changed in place, so that scroll positions, the focus and an open menu stay. Says if it held none back.
function copy(node, fresh, mayHold) {
  if (node.isEqualNode(fresh)) return true;
  if (node.nodeName !== fresh.nodeName || node.nodeType !== Node.ELEMENT_NODE) {
    node.replaceWith(fresh);
    return true;
  }
  if (mayHold && node.matches(":is(tbody, ol):hover")) return false;
  // What is being typed must stay in the form that it was meant for.
  const fields = node.matches("ol") ? [...node.querySelectorAll("[name=reason]")] : [];
  if (fields.some((field) => field.value || field === document.activeElement)) return false;
  for (const name of node.getAttributeNames()) {
    if (!["open", "autocomplete"].includes(name) && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const [have, want] = [[...node.childNodes], [...fresh.childNodes]];
  node.append(...want.slice(have.length));
  for (const child of have.slice(want.length)) child.remove();
  return have.slice(0, want.length).map((child, index) => copy(child, want[index], mayHold)).every(Boolean);
}

// pitspit explains an error in plain text. A proxy in front of it sends a whole HTML page, which is not shown.
function problemOf(response, text) {
  if (response.headers.get("Content-Type")?.startsWith("text/plain")) return text.slice(0, MAX_PROBLEM_LENGTH);
  if (response.status === 429) return "The server is getting too many requests from your network.";
  return `The server is not available (status ${response.status}).`;
}

// Gives what went wrong, or nothing.
async function update(signal) {
  const { search, pathname } = location;
  const isSame = search === shown.search;
  const headers = isSame ? { "If-None-Match": shown.version } : {};
  const response = await fetch(pathname + search, { headers, signal, cache: "no-store" });
  const text = await response.text();
  if (response.status === 304) return "";
  if (response.status === 401) {
    // The reader has signed out in another tab, so what this page shows must go.
    location.reload();
    return "";
  }
  if (!response.ok) return problemOf(response, text);
  const page = new DOMParser().parseFromString(text, "text/html");
  // Every live page has this banner. A network's sign-in page does not.
  if (!page.getElementById("trouble")) return "Another page came in its place. Reload to see it.";
  document.dispatchEvent(new CustomEvent("fetched", { detail: page }));
  const isWhole = copy(main, page.querySelector("main"), isSame && performance.now() - pointedAt < HOLD_MS);
  document.title = page.title;
  document.dispatchEvent(new Event("updated"));
  shown = { search, version: isWhole ? (response.headers.get("ETag") ?? "") : "" };
  return "";
}

async function refresh() {
  clearTimeout(timer);
  request?.abort();
  if (document.hidden) return;
  const own = (request = new AbortController());
  const patience = setTimeout(() => own.abort(), ANSWER_MS);
  const problem = await update(own.signal).catch(() => "The server does not answer.");
  clearTimeout(patience);
  if (request !== own) return;
  complain(problem && `This page is not up to date. ${problem}`);
  timer = setTimeout(refresh, POLL_MS);
}

addEventListener("pointermove", () => (pointedAt = performance.now()));
document.addEventListener("visibilitychange", refresh);
timer = setTimeout(refresh, POLL_MS);
