// The side panel: this move's explanation, the story of the round, and the result.

function textTable([headings, ...rows]) {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
}

function paragraph(...children) {
  return html("p", {}, ...children);
}

function roundName(step) {
  return `${replay.roundWord[0].toUpperCase()}${replay.roundWord.slice(1)} ${step.round}`;
}

function lineLink(index, viewer, content) {
  const number = html("span", {}, `${replay.steps[index].move ?? ""}`);
  return html("a", { class: "line", href: linkTo(index, viewer), "data-step": index }, number, content);
}

// A bot's own words, set apart so that they cannot pass for the referee's.
function quotation(text) {
  return text ? [html("blockquote", {}, text)] : [];
}

function partingPanel({ parting, note, link }, own) {
  const other = html("a", { href: `${link}#move=${parting.move}` }, `In game ${parting.twin}`);
  return html(
    "div",
    { class: "verdict", id: "parting" },
    paragraph(`The two games part here: ${parting.here}.`),
    ...quotation(own),
    paragraph(other, `, ${parting.there}.`),
    ...quotation(note),
  );
}

function printsPanel(index, viewer) {
  const shown = Object.entries(replay.asides.prints).filter(([seat]) => knows(viewer, Number(seat)));
  return shown.flatMap(([seat, text]) => [html("h2", {}, `What ${replay.names[seat]} printed`), ...quotation(text)]);
}

function movePanel(index, viewer) {
  const step = replay.steps[index];
  const move = moveOf(step);
  const link = paragraph(html("a", { id: "link", href: linkTo(index, viewer) }, `Link to this ${move ? "move" : "step"}`));
  if (!move || !knows(viewer, move.seat)) {
    const hidden = viewer !== null && step.seat !== null && step.seat !== viewer;
    const why = hidden ? "Another seat's choices and times are hidden in this view." : "No bot was asked for this step.";
    const parts = [html("h2", {}, roundName(step)), paragraph(sentence(step, viewer)), html("p", { class: "aside" }, why)];
    const ending = index === replay.steps.length - 1 ? replay.summary.ending : [];
    return [...parts, ...ending.map((line) => paragraph(line)), link];
  }
  const parts = [html("h2", {}, move.title)];
  const note = replay.asides.notes[move.number];
  parts.push(...(replay.twin?.parting.move === move.number ? [partingPanel(replay.twin, note)] : quotation(note)));
  if (move.fault) parts.push(html("p", { class: "verdict fault" }, step.aside));
  if (move.verdict) parts.push(html("p", { class: "verdict" }, move.verdict), textTable(move.raceTable));
  const facts = move.facts.flatMap(([label, text]) => [html("dt", {}, label), html("dd", {}, replay.paragraphs[text])]);
  return [...parts, html("dl", {}, ...facts), link];
}

function storyPanel(index, viewer) {
  const here = replay.steps[index];
  const lines = replay.steps.flatMap((step, at) =>
    step.round === here.round && isVisible(step, viewer) ? [lineLink(at, viewer, sentence(step, viewer)), ...quotation(knows(viewer, step.seat) && replay.asides.notes[step.move])] : [],
  );
  return [html("h2", {}, roundName(here)), ...lines];
}

function gamePanel(index, viewer) {
  const { ending, losses, faults, slaps } = replay.summary;
  const remarks = (title, list) =>
    list.length === 0
      ? []
      : [html("h2", {}, title), ...list.map(({ move, text }) => lineLink(replay.moves[move - 1].step, viewer, html("span", {}, text)))];
  return [
    html("h2", {}, "How it ended"),
    ...ending.map((line) => paragraph(line)),
    ...(losses.length ? [textTable(losses)] : []),
    ...(faults.length ? remarks("Strikes and forfeits", faults) : [paragraph("No strikes and no forfeits.")]),
    ...remarks("Slaps", slaps),
    html("h2", {}, "Seats and settings"),
    ...replay.heading.map((line) => paragraph(line)),
  ];
}

class Panel {
  constructor(onChange) {
    this.element = byId("panel");
    this.tab = "move";
    this.buttons = [...byId("tabs").children];
    this.buttons.at(-1).hidden = Object.keys(replay.asides.prints).length === 0;
    for (const button of this.buttons) {
      button.addEventListener("click", () => {
        this.tab = button.dataset.tab;
        onChange();
      });
    }
  }

  draw({ index, viewer }) {
    // A tab is built anew only when what it shows has changed, so that it keeps its scroll position.
    const [build, subject] = {
      move: [movePanel, index],
      story: [storyPanel, replay.steps[index].round],
      game: [gamePanel, 0],
      prints: [printsPanel, 0],
    }[this.tab];
    const showing = `${this.tab} ${subject} ${viewer}`;
    if (showing !== this.showing) {
      this.showing = showing;
      this.element.replaceChildren(...build(index, viewer));
      this.element.scrollTop = 0;
      for (const button of this.buttons) button.setAttribute("aria-pressed", button.dataset.tab === this.tab);
    }
    const line = this.element.querySelector(`[data-step="${index}"]`);
    if (line === this.current) return;
    this.current?.removeAttribute("aria-current");
    this.current = line;
    line?.setAttribute("aria-current", "step");
    if (line && this.tab === "story") this.element.scrollTop = line.offsetTop - this.element.clientHeight / 2;
  }
}
