// The side panel.
// Its tabs show this move's explanation, the story of the round, the result, the prints and the keys.
// Each function whose name ends in "Tab" returns the elements of one tab.

// Makes a table from rows of text. The first row holds the headings.
function textTable([headings, ...rows]) {
  const headingCell = (text) => html(text ? "th" : "td", {}, text);
  const dataCell = (text) => html("td", {}, text);
  const headingRow = html("tr", {}, ...headings.map(headingCell));
  const dataRows = rows.map((cells) => html("tr", {}, ...cells.map(dataCell)));
  return html("table", {}, headingRow, ...dataRows);
}

// Makes a paragraph.
function paragraph(...children) {
  return html("p", {}, ...children);
}

// Makes one paragraph for each of these lines.
function paragraphs(lines) {
  return lines.map((line) => paragraph(line));
}

// Returns a heading followed by `elements`, or nothing if there are no elements.
function section(title, elements) {
  if (elements.length === 0) return [];
  return [html("h2", {}, title), ...elements];
}

// Makes a list from pairs of a term and its description.
function definitionList(pairs) {
  const list = html("dl");
  for (const [term, description] of pairs) list.append(html("dt", {}, term), html("dd", {}, description));
  return list;
}

// Returns a word with a capital first letter.
function capitalised(word) {
  return word[0].toUpperCase() + word.slice(1);
}

// Returns the name of a step's round, such as "Round 2" or "Layout 2".
function roundName(step) {
  return `${capitalised(gameData.roundWord)} ${step.round}`;
}

// Makes a line that shows a step's number and `content`, and links to that step.
function stepLine(step, content) {
  const number = html("span", {}, String(shownNumber(step) ?? ""));
  return html("a", { class: "line", href: hashOf(step), "data-step": step.index }, number, content);
}

// Returns the elements that show a move's note and what the bot printed for it. `move` may be null.
// A bot's own words are set apart, so that they cannot be taken for the referee's.
function noteAndPrints(move) {
  const elements = [];
  if (move?.note) elements.push(html("blockquote", {}, move.note));
  // A long print scrolls, so the keyboard must be able to reach it.
  if (move?.printed) elements.push(html("pre", { class: "printed", tabindex: 0 }, move.printed));
  return elements;
}

// Returns the steps that may be listed at `step`.
// A seat's view must not name cards that the seat has yet to see.
function stepsKnownAt(step) {
  return showsAllHands() ? view.steps : view.steps.slice(0, step.index + 1);
}

// In a comparison, makes the box that shows what each bot did at the first move where their games differ.
function firstDifferenceBox(move) {
  const { twin } = gameData;
  const twinAddress = withListFilter(`${twin.link}#move=${twin.moveNumber}`);
  const twinLink = html("a", { href: twinAddress }, `In game ${twin.game}`);
  return html(
    "div",
    { class: "verdict", id: "first-difference" },
    paragraph(`This is the first move at which the two games differ: ${twin.thisMove}.`),
    ...noteAndPrints(move),
    paragraph(twinLink, `, ${twin.otherMove}.`),
    ...noteAndPrints(twin),
  );
}

// Returns the heading of a move, which says who made it and when.
function moveHeading({ move, number, seat, round }) {
  const when = move.question ? `question ${move.question}, ${gameData.roundWord} ${round}` : "before play";
  const text = `${gameData.names[seat]} (seat ${seat}), ${when}`;
  return number ? `Move ${number}: ${text}` : text;
}

// Returns the elements that explain a step in which a bot was asked for a move.
function explainMove(step) {
  const { move, number, raceRules } = step;
  const elements = [html("h2", {}, moveHeading(step))];
  const isFirstDifference = number && number === gameData.twin?.moveNumber;
  if (isFirstDifference) elements.push(firstDifferenceBox(move));
  else elements.push(...noteAndPrints(move));
  if (move.fault) elements.push(html("p", { class: "verdict fault" }, step.privateText));
  if (step.verdict) elements.push(html("p", { class: "verdict" }, step.verdict), textTable(step.raceTable));
  const facts = moveFacts(move).map(([label, text]) => {
    if (label === "Rule" && raceRules) return [label, `${text} ${raceRules}`];
    return [label, text];
  });
  elements.push(definitionList(facts));
  return elements;
}

// Returns the elements that describe a step which has no move in this view.
function explainStepWithoutMove(step) {
  const isRivalsStep = !showsAllHands() && step.seat !== null && step.seat !== view.seat;
  const reason = isRivalsStep
    ? "This view hides the choices and the times of the other seats."
    : "No bot had to choose a move at this step.";
  return section(roundName(step), [paragraph(stepSentence(step)), html("p", { class: "aside" }, reason)]);
}

// The tab "This move" explains the current step.
function moveTab(step) {
  const elements = step.move ? explainMove(step) : explainStepWithoutMove(step);
  if (step === view.steps.at(-1)) elements.push(...paragraphs(view.ending));
  const linkText = step.move ? "Copy a link to this move" : "Copy a link to this step";
  elements.push(paragraph(html("a", { id: "link", href: hashOf(step) }, linkText)));
  return elements;
}

// The tab "Story" lists the steps of the current round.
function storyTab(currentStep) {
  const elements = [html("h2", {}, roundName(currentStep))];
  for (const step of stepsKnownAt(currentStep)) {
    if (step.round !== currentStep.round) continue;
    elements.push(stepLine(step, stepSentence(step)), ...noteAndPrints(step.move));
  }
  return elements;
}

// Returns a line for each strike and forfeit that is known at `currentStep`.
function faultLines(currentStep) {
  const faultSteps = stepsKnownAt(currentStep).filter(isFault);
  if (faultSteps.length === 0) return [paragraph("None.")];
  const lines = faultSteps.map((step) => {
    const text = `${gameData.names[step.seat]}. ${step.privateText}`;
    return stepLine(step, html("span", {}, text));
  });
  const explanation =
    "A strike is a warning for an illegal or late move. A bot forfeits (gives up the game) " +
    "if it gets too many strikes, or has a serious fault such as a crash.";
  return [...lines, html("p", { class: "aside" }, explanation)];
}

// Returns a line for each slap. Only the view of all hands has them.
function slapLines() {
  const slaps = view.slaps ?? [];
  return slaps.map(({ moveNumber, text }) => {
    const step = view.steps.find(({ number }) => number === moveNumber);
    return stepLine(step, html("span", {}, text));
  });
}

// The tab "Result" shows how the game ended, its faults and slaps, and its settings.
function resultTab(currentStep) {
  const endingLines = view.ending.length > 0 ? view.ending : [view.gameOverText];
  const elements = section("How it ended", paragraphs(endingLines));
  if (view.losses?.length) elements.push(textTable(view.losses));
  const faultsTitle = showsAllHands() ? "Strikes and forfeits" : "This bot's strikes and forfeits so far";
  elements.push(...section(faultsTitle, faultLines(currentStep)));
  elements.push(...section("Slaps", slapLines()));
  elements.push(...section("Seats and settings", paragraphs(view.heading)));
  return elements;
}

// The tab "Prints" shows everything that the bots printed.
function printsTab() {
  const elements = [];
  for (const [seat, text] of Object.entries(view.prints)) {
    elements.push(html("h2", {}, `What ${gameData.names[seat]} printed`));
    if (text) elements.push(html("blockquote", {}, text));
  }
  if (elements.length === 0) return [paragraph("This page holds nothing that this bot printed.")];
  return elements;
}

// The tab "Keys" lists the keyboard commands that do something in this game.
function keysTab() {
  const commands = COMMANDS.filter(isAvailable);
  const pairs = commands.map((command) => [html("kbd", {}, command.keyName), descriptionOf(command)]);
  return section("Keys", [definitionList(pairs)]);
}

// The function that builds each tab, by the `data-tab` of its button.
const TAB_BUILDERS = { move: moveTab, story: storyTab, game: resultTab, prints: printsTab, keys: keysTab };

class Panel {
  // `onChange` is called when the reader opens another tab.
  constructor(onChange) {
    this.element = byId("panel");
    this.onChange = onChange;
    this.tab = "move";
    this.buttons = [...byId("tabs").children];
    byId("prints-tab").hidden = Object.keys(gameData.views[0].prints).length === 0;
    for (const button of this.buttons) button.addEventListener("click", () => this.open(button.dataset.tab));
  }

  // Switches to another tab.
  open(tab) {
    this.tab = tab;
    this.onChange();
  }

  // Draws the open tab.
  // It is built again only if its content has changed, so that it keeps its scroll position.
  draw(step) {
    const contentKey = `${this.tab} ${view.seat} ${this.stepKey(step)}`;
    if (contentKey !== this.contentKey) {
      this.contentKey = contentKey;
      this.element.replaceChildren(...TAB_BUILDERS[this.tab](step));
      this.element.scrollTop = 0;
      for (const button of this.buttons) button.setAttribute("aria-pressed", button.dataset.tab === this.tab);
    }
    this.highlightLine(step);
  }

  // Returns a value that is the same for two steps if the open tab shows the same at both.
  stepKey(step) {
    const knownUpTo = showsAllHands() ? "" : step.index;
    if (this.tab === "move") return step.index;
    if (this.tab === "story") return `${step.round} ${knownUpTo}`;
    if (this.tab === "game") return knownUpTo;
    return "";
  }

  // Marks the line of the current step, if the tab has one. The story also scrolls to it.
  highlightLine(step) {
    const line = this.element.querySelector(`[data-step="${step.index}"]`);
    if (line === this.currentLine) return;
    this.currentLine?.removeAttribute("aria-current");
    this.currentLine = line;
    if (!line) return;
    line.setAttribute("aria-current", "step");
    if (this.tab === "story") this.element.scrollTop = line.offsetTop - this.element.clientHeight / 2;
  }
}
