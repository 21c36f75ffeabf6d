// The part of the address after "#". docs/guides/disputes.md lists its forms.

const SHORT_REMARK = 120;

function linkTo(step) {
  const number = numberOf(step);
  if (view.seat === null) return number ? `#move=${number}` : `#step=${step.index}`;
  return `#seat=${view.seat}&` + (number ? `question=${number}` : `at=${step.index}`);
}

// Gives a step of the present view, and what is wrong with the link, if anything.
function stepNamed(fields) {
  const key = ["move", "step", "question", "at"].find((name) => fields.has(name));
  if (!key) return [view.steps[0]];
  const typed = fields.get(key).slice(0, 20);
  const wanted = /^\d+$/.test(typed) ? Number(typed) : NaN;
  const source = ["move", "step"].includes(key) ? film.views.find(({ seat }) => seat === null) : view;
  if (!source) return [view.steps[0], `This page holds only one seat's view, in which no ${key} has a number.`];
  const count = { move: (step) => step.number, question: numberOf }[key] ?? ((step) => step.index);
  const found = source.steps.find((step) => count(step) === wanted);
  if (!found) return [view.steps[0], `This game has no ${key === "at" ? "step" : key} ${typed}. This is its start.`];
  const same = source === view ? found : counterpart(found, view);
  if (same) return [same];
  return [latestBefore(found, view), `${film.names[view.seat]} did not see ${key} ${typed}. This is the last that it saw before.`];
}

function follow(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const named = film.views.find(({ seat }) => String(seat) === fields.get("seat"));
  setView(named ?? film.views[0]);
  const [step, problem] = stepNamed(fields);
  playback.goTo(step.index);
  const stranger = fields.has("seat") && !named && `This page has no view of seat ${fields.get("seat").slice(0, 20)}.`;
  notify([stranger, problem].filter(Boolean).join(" "));
}

// The browser would do nothing for a link to the address that it is at, though play has moved on.
function onLinkClick(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.id === "link") return copyAddress(link.href);
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  follow(link.hash);
}

// The clipboard's own API is missing on a host without TLS.
function copyAddress(address) {
  const shown = html("code", {}, address);
  notify(shown);
  getSelection().selectAllChildren(shown);
  shown.before(document.execCommand("copy") ? "Copied: " : "Copy this: ");
}

// Adds the filter and page of the list of games, which report/filter.js put in this page's address.
function withListChoice(address) {
  const fields = [...new URLSearchParams(location.search)].filter(([name]) => ["bot", "fault", "page"].includes(name));
  if (!fields.length) return address;
  const url = new URL(address, location.href);
  for (const [name, value] of fields) url.searchParams.set(name, value);
  return url.href;
}

// On a phone a long remark goes below the table, and its first sentence stays above as a button that leads to it.
function showRemark(remark) {
  const [element, button] = [byId("remark"), byId("to-remark")];
  element.textContent = remark;
  if (remark.length <= SHORT_REMARK) return;
  element.classList.add("long");
  button.textContent = `${remark.split(". ")[0].slice(0, SHORT_REMARK)}. Read why`;
  button.hidden = false;
  button.addEventListener("click", () => element.scrollIntoView());
}

function showLinks({ back, back_label, download, file_name, appeal, remark }) {
  if (remark) showRemark(remark);
  if (appeal) filled(byId("appeal"), { href: appeal }, []).hidden = false;
  if (back) filled(byId("list"), { href: withListChoice(back) }, [`‹ ${back_label}`]).hidden = false;
  if (download) filled(byId("download"), { href: download, download: file_name }, []).hidden = false;
}
