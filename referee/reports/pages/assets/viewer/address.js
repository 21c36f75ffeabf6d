// The viewer's addresses and links.
//
// The part of the address after "#", the hash, names a view and a step. docs/reference/viewer.md lists its
// forms.
// "move=N" and "step=N" count in the view of all hands. "question=N" and "at=N" count in the view of
// "seat=N".

const STEP_KEYS = ["move", "step", "question", "at"];
// A notice quotes at most this much of a value in the address.
const MAX_QUOTED_LENGTH = 20;
const MAX_SHORT_REMARK_LENGTH = 120;

// Returns the hash that names a step of the current view.
function hashOf(step) {
  const number = shownNumber(step);
  if (showsAllHands()) return number ? `#move=${number}` : `#step=${step.index}`;
  return number ? `#seat=${view.seat}&question=${number}` : `#seat=${view.seat}&at=${step.index}`;
}

// Returns the number that a step has under one of `STEP_KEYS`.
function numberUnderKey(key, step) {
  if (key === "move") return step.number;
  if (key === "question") return shownNumber(step);
  return step.index;
}

// Finds the step of the current view that the parameters of a hash name. Returns { step, problem }.
// If there is no such step, `step` is the best that can be shown, and `problem` is a message for the reader.
function findStep(parameters) {
  const firstStep = view.steps[0];
  const key = STEP_KEYS.find((name) => parameters.has(name));
  if (!key) return { step: firstStep };

  const countsAllHands = key === "move" || key === "step";
  const countedView = countsAllHands ? gameData.views.find(({ seat }) => seat === null) : view;
  if (!countedView) {
    const problem =
      `This page holds only one seat's view, so it cannot find a ${key} by its number. ` +
      "This is the start of the game.";
    return { step: firstStep, problem };
  }

  const numberText = parameters.get(key).slice(0, MAX_QUOTED_LENGTH);
  const number = /^\d+$/.test(numberText) ? Number(numberText) : NaN;
  const namedStep = countedView.steps.find((step) => numberUnderKey(key, step) === number);
  if (!namedStep) {
    const word = key === "at" ? "step" : key;
    return {
      step: firstStep,
      problem: `This game has no ${word} ${numberText}. This is the start of the game.`,
    };
  }

  const step = countedView === view ? namedStep : sameStepIn(view, namedStep);
  if (step) return { step };
  const name = gameData.names[view.seat];
  const problem = `${name} did not see ${key} ${numberText}. This is the last step that it saw before then.`;
  return { step: latestStepIn(view, namedStep), problem };
}

// Shows the view and the step that a hash names. A notice says what is wrong with the hash, if anything.
function goToHash(hash) {
  const parameters = new URLSearchParams(hash.slice(1));
  const problems = [];
  const seatText = parameters.get("seat");
  const namedView = gameData.views.find(({ seat }) => String(seat) === seatText);
  if (seatText !== null && !namedView) {
    problems.push(`This page has no view of seat ${seatText.slice(0, MAX_QUOTED_LENGTH)}.`);
  }
  setView(namedView ?? gameData.views[0]);
  const { step, problem } = findStep(parameters);
  if (problem) problems.push(problem);
  playback.goTo(step.index);
  showNotice(problems.join(" "));
}

// Follows a link to a step of this game.
// The browser alone would do nothing for a link to the current address, even if playback has moved on.
function onLinkClick(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.id === "link") {
    copyAddress(link.href);
    return;
  }
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  goToHash(link.hash);
}

// Shows an address in the notice, and copies it. The newer clipboard API is missing on a host without TLS.
function copyAddress(address) {
  const element = html("code", {}, address);
  showNotice(element);
  getSelection().selectAllChildren(element);
  const wasCopied = document.execCommand("copy");
  element.before(wasCopied ? "Copied: " : "Copy this: ");
}

// Adds the filter and the page of the list of games to an address. report/filter.js put them in this page's
// address.
function withListFilter(address) {
  const query = [...new URLSearchParams(location.search)];
  const listParameters = query.filter(([name]) => ["bot", "fault", "page"].includes(name));
  if (listParameters.length === 0) return address;
  const url = new URL(address, location.href);
  for (const [name, value] of listParameters) url.searchParams.set(name, value);
  return url.href;
}

// Shows why the game does not count.
// On a phone a long remark goes below the table, and its first sentence stays above as a button that leads to
// it.
function showRemark(remark) {
  const element = byId("remark");
  element.textContent = remark;
  if (remark.length <= MAX_SHORT_REMARK_LENGTH) return;
  element.classList.add("long");
  const firstSentence = remark.split(". ")[0].slice(0, MAX_SHORT_REMARK_LENGTH);
  const button = byId("to-remark");
  button.textContent = `${firstSentence}. Read why`;
  button.hidden = false;
  button.addEventListener("click", () => element.scrollIntoView());
}

// Gives a hidden link of the header its attributes, and shows it.
function showHeaderLink(id, attributes) {
  setAttributes(byId(id), attributes);
  byId(id).hidden = false;
}

// Shows the links and the remark that are given. They are the fields of `ViewerLinks` in pages/viewer.py.
function showLinks({ back, back_label, download, file_name, appeal, remark, uploads }) {
  if (uploads) byId("uploads").textContent = uploads;
  if (remark) showRemark(remark);
  if (appeal) showHeaderLink("appeal", { href: appeal });
  if (download) showHeaderLink("download", { href: download, download: file_name });
  if (back) {
    byId("list").textContent = `‹ ${back_label}`;
    showHeaderLink("list", { href: withListFilter(back) });
  }
}
