// The side panel: this move's explanation, the story of the round, the result, prints and keys.

function textTable([headings, ...rows]) {
  const heading = (cell) => html(cell ? "th" : "td", {}, cell);
  const row = (cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
  return html("table", {}, html("tr", {}, ...headings.map(heading)), ...rows.map(row));
}

function paragraph(...children) {
  return html("p", {}, ...children);
}

function definitions(pairs) {
  return html("dl", {}, ...pairs.flatMap(([term, text]) => [html("dt", {}, term), html("dd", {}, text)]));
}

function capitalised(word) {
  return word[0].toUpperCase() + word.slice(1);
}

function roundName(step) {
  return `${capitalised(film.roundWord)} ${step.round}`;
}

function lineLink(step, content) {
  const number = html("span", {}, `${numberOf(step) ?? ""}`);
  return html("a", { class: "line", href: linkTo(step), "data-step": step.index }, number, content);
}

// What a bot printed for one move. A long one scrolls, so it can take the focus.
function printout(text) {
  return text ? [html("pre", { class: "printed", tabindex: 0 }, text)] : [];
}

function noteAndPrints(move) {
  return [...quotation(move?.note), ...printout(move?.printed)];
}

// A bot's own words, set apart so that they cannot pass for the referee's.
function quotation(text) {
  return text ? [html("blockquote", {}, text)] : [];
}

// A seat's view must not tell of cards that the seat had yet to see.
function stepsKnownAt(step) {
  return view.seat === null ? view.steps : view.steps.slice(0, step.index + 1);
}

function partingPanel(twin, own) {
  const { parting, link } = twin;
  const other = html("a", { href: withListChoice(`${link}#move=${parting.move}`) }, `In game ${parting.twin}`);
  return html(
    "div",
    { class: "verdict", id: "parting" },
    paragraph(`The two games part here: ${parting.here}.`),
    ...noteAndPrints(own),
    paragraph(other, `, ${parting.there}.`),
    ...noteAndPrints(twin),
  );
}

function explanation(step) {
  const { move, number, seat, raceRules } = step;
  const where = move.question ? `question ${move.question}, ${film.roundWord} ${step.round}` : "before play";
  const parts = [html("h2", {}, `${number ? `Move ${number}: ` : ""}${film.names[seat]} (seat ${seat}), ${where}`)];
  const isParting = number && number === film.twin?.parting.move;
  parts.push(...(isParting ? [partingPanel(film.twin, move)] : noteAndPrints(move)));
  if (move.fault) parts.push(html("p", { class: "verdict fault" }, step.aside));
  if (step.verdict) parts.push(html("p", { class: "verdict" }, step.verdict), textTable(step.raceTable));
  const withRace = ([label, text]) => [label, label === "Rule" && raceRules ? `${text} ${raceRules}` : text];
  return [...parts, definitions(factsOf(move).map(withRace))];
}

function movePanel(step) {
  const isRivals = view.seat !== null && step.seat !== null && step.seat !== view.seat;
  const why = isRivals ? "Another seat's choices and times are hidden in this view." : "No bot was asked for this step.";
  const told = () => [html("h2", {}, roundName(step)), paragraph(sentence(step)), html("p", { class: "aside" }, why)];
  const ending = step === view.steps.at(-1) ? view.ending.map((line) => paragraph(line)) : [];
  const link = html("a", { id: "link", href: linkTo(step) }, `Link to this ${step.move ? "move" : "step"}`);
  return [...(step.move ? explanation(step) : told()), ...ending, paragraph(link)];
}

function storyPanel(here) {
  const steps = stepsKnownAt(here).filter((step) => step.round === here.round);
  return [html("h2", {}, roundName(here)), ...steps.flatMap((step) => [lineLink(step, sentence(step)), ...noteAndPrints(step.move)])];
}

function gamePanel(here) {
  const remark = (step, text) => lineLink(step, html("span", {}, text));
  const faults = stepsKnownAt(here).filter(isFault).map((step) => remark(step, `${film.names[step.seat]}. ${step.aside}`));
  const slaps = (view.slaps ?? []).map(({ move, text }) => remark(view.steps.find((step) => step.number === move), text));
  const titled = (title, lines) => (lines.length ? [html("h2", {}, title), ...lines] : []);
  const isOwn = view.seat !== null;
  return [
    ...titled("How it ended", (view.ending.length ? view.ending : [view.over]).map((line) => paragraph(line))),
    ...(view.losses?.length ? [textTable(view.losses)] : []),
    ...titled(isOwn ? "Its own strikes and forfeits, so far" : "Strikes and forfeits", faults.length ? faults : [paragraph("None.")]),
    ...titled("Slaps", slaps),
    ...titled("Seats and settings", view.heading.map((line) => paragraph(line))),
  ];
}

function printsPanel() {
  const prints = Object.entries(view.prints);
  const shown = prints.flatMap(([seat, text]) => [html("h2", {}, `What ${film.names[seat]} printed`), ...quotation(text)]);
  return shown.length ? shown : [paragraph("This page holds no prints of this seat.")];
}

function keysPanel() {
  const isUseless = ({ key, meaning }) => (key === "d" && !film.twin) || (meaning.includes("race") && !GAME.hasClock);
  const useful = COMMANDS.filter((command) => !isUseless(command));
  return [html("h2", {}, "Keys"), definitions(useful.map((command) => [html("kbd", {}, command.label), meaningOf(command)]))];
}

class Panel {
  constructor(onChange) {
    this.element = byId("panel");
    this.onChange = onChange;
    this.tab = "move";
    this.buttons = [...byId("tabs").children];
    byId("prints-tab").hidden = Object.keys(film.views[0].prints).length === 0;
    for (const button of this.buttons) button.addEventListener("click", () => this.open(button.dataset.tab));
  }

  open(tab) {
    this.tab = tab;
    this.onChange();
  }

  draw(step) {
    // A tab is built anew only when what it shows has changed, so that it keeps its scroll position.
    const known = view.seat === null ? "" : step.index;
    const [build, subject] = {
      move: [movePanel, step.index],
      story: [storyPanel, `${step.round} ${known}`],
      game: [gamePanel, known],
      prints: [printsPanel],
      keys: [keysPanel],
    }[this.tab];
    const showing = `${this.tab} ${subject} ${view.seat}`;
    if (showing !== this.showing) {
      this.showing = showing;
      this.element.replaceChildren(...build(step));
      this.element.scrollTop = 0;
      for (const button of this.buttons) button.setAttribute("aria-pressed", button.dataset.tab === this.tab);
    }
    const line = this.element.querySelector(`[data-step="${step.index}"]`);
    if (line === this.current) return;
    this.current?.removeAttribute("aria-current");
    this.current = line;
    line?.setAttribute("aria-current", "step");
    if (line && this.tab === "story") this.element.scrollTop = line.offsetTop - this.element.clientHeight / 2;
  }
}
