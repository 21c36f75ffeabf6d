// Keeps a served page up to date. Every few seconds it fetches the page again, and copies what has changed.
//
// Other scripts can listen for two events on `document`. "fetched" comes before the copy, and its `detail` is
// the new page. "updated" comes after the copy.

const POLL_MS = 2000;
const REQUEST_TIMEOUT_MS = 8000;
const MAX_PROBLEM_LENGTH = 500;
// Rows under the pointer stay unchanged for this long after it moves, so that a click hits the intended row.
// The limit is for a pointer that is left on a projector's screen.
const POINTER_HOLD_MS = 10_000;
// The reader or a script sets these attributes, so they stay although the server's page lacks them.
const BROWSER_ATTRIBUTES = ["open", "autocomplete"];

const mainElement = document.querySelector("main");
// The query and the ETag of what the page now shows.
let shownPage = { search: location.search, etag: "" };
let pollTimer = null;
let currentRequest = null;
let pointerMovedAt = -Infinity;

// Makes `node` the same as `newNode`. Returns false if some part had to be left unchanged for now.
// Nodes are changed in place, so that scroll positions, the focus and an open menu stay as they are.
function updateNode(node, newNode, keepHoveredRows) {
  if (node.isEqualNode(newNode)) return true;
  if (node.nodeName !== newNode.nodeName || node.nodeType !== Node.ELEMENT_NODE) {
    node.replaceWith(newNode);
    return true;
  }
  if (keepHoveredRows && node.matches(":is(tbody, ol):hover")) return false;
  if (isListBeingTypedIn(node)) return false;
  updateAttributes(node, newNode);
  return updateChildren(node, newNode, keepHoveredRows);
}

// Says whether the reader is typing a reason in this list.
// That text must stay in the form that it was meant for.
function isListBeingTypedIn(element) {
  if (!element.matches("ol")) return false;
  const inputs = [...element.querySelectorAll("[name=reason]")];
  return inputs.some((input) => input.value || input === document.activeElement);
}

// Gives `element` the attributes of `newElement`.
function updateAttributes(element, newElement) {
  for (const name of element.getAttributeNames()) {
    if (!BROWSER_ATTRIBUTES.includes(name) && !newElement.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of newElement.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

// Does `updateNode` for the children of an element, which are matched by position.
function updateChildren(element, newElement, keepHoveredRows) {
  const children = [...element.childNodes];
  const newChildren = [...newElement.childNodes];
  element.append(...newChildren.slice(children.length));
  for (const extraChild of children.slice(newChildren.length)) extraChild.remove();
  let isComplete = true;
  for (let index = 0; index < Math.min(children.length, newChildren.length); index += 1) {
    const isChildComplete = updateNode(children[index], newChildren[index], keepHoveredRows);
    if (!isChildComplete) isComplete = false;
  }
  return isComplete;
}

// Returns a sentence about a failed response.
// pitspit explains an error in plain text.
// A proxy in front of it sends a whole HTML page, which is not shown.
function describeFailure(response, text) {
  const isPlainText = response.headers.get("Content-Type")?.startsWith("text/plain");
  if (isPlainText) return text.slice(0, MAX_PROBLEM_LENGTH);
  if (response.status === 429) return "The server is getting too many requests from your network.";
  return `The server is not available (status ${response.status}).`;
}

// Fetches the page and shows its changes. Returns a sentence about what went wrong, or "" if nothing did.
async function fetchAndUpdate(signal) {
  const { search, pathname } = location;
  const isSameQuery = search === shownPage.search;
  const headers = isSameQuery ? { "If-None-Match": shownPage.etag } : {};
  const response = await fetch(pathname + search, { headers, signal, cache: "no-store" });
  const text = await response.text();
  if (response.status === 304) return "";
  if (response.status === 401) {
    // The reader has signed out in another tab, so what this page shows must go.
    location.reload();
    return "";
  }
  if (!response.ok) return describeFailure(response, text);

  const newPage = new DOMParser().parseFromString(text, "text/html");
  // Every live page has this banner. A network's sign-in page does not.
  if (!newPage.getElementById("trouble")) return "Another page came in its place. Reload to see it.";
  document.dispatchEvent(new CustomEvent("fetched", { detail: newPage }));
  const keepHoveredRows = isSameQuery && performance.now() - pointerMovedAt < POINTER_HOLD_MS;
  const isComplete = updateNode(mainElement, newPage.querySelector("main"), keepHoveredRows);
  document.title = newPage.title;
  document.dispatchEvent(new Event("updated"));
  // Without an ETag the server sends the page again, so the parts that were left unchanged get another
  // chance.
  const etag = isComplete ? response.headers.get("ETag") : null;
  shownPage = { search, etag: etag ?? "" };
  return "";
}

// Updates the page now, and then again after each interval. A hidden tab asks for nothing.
async function refresh() {
  clearTimeout(pollTimer);
  currentRequest?.abort();
  if (document.hidden) return;
  const request = new AbortController();
  currentRequest = request;
  const timeoutTimer = setTimeout(() => request.abort(), REQUEST_TIMEOUT_MS);
  const problem = await fetchAndUpdate(request.signal).catch(() => "The server does not answer.");
  clearTimeout(timeoutTimer);
  if (currentRequest !== request) return; // A newer call has taken over.
  showBanner(problem ? `This page is not up to date. ${problem}` : "");
  pollTimer = setTimeout(refresh, POLL_MS);
}

addEventListener("pointermove", () => {
  pointerMovedAt = performance.now();
});
document.addEventListener("visibilitychange", refresh);
pollTimer = setTimeout(refresh, POLL_MS);
