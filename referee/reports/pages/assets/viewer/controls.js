// Buttons and keys, and the start of the page.

const GLIDE_MS = 320;
// Browsers limit how often a page may change its address.
const ADDRESS_DELAY_MS = 150;

let playback, table, timeline, panel;
let lastChange = {};
let drawnState = null;
let addressTimer = null;

const isFault = (step) => step.move?.fault;
const isRace = (step) => step.lostRace;
const startsRound = (step) => step.kind === GAME.roundStart;

function draw() {
  const { index, time, playing, speed } = playback;
  const step = view.steps[index];
  const state = `${index} ${view.seat} ${playing} ${speed}`;
  const changed = state !== drawnState;
  drawnState = state;
  if (changed) drawControls(step);
  // Between steps only a game with a clock moves.
  if (changed || timeline || !playing) table.draw(step, time);
  timeline?.draw(step, time);
  panel.draw(step);
}

function drawControls(step) {
  const { playing, speed } = playback;
  const number = numberOf(step);
  byId("stage").style.setProperty("--glide", `${playing ? GLIDE_MS / Math.max(1, speed) : GLIDE_MS}ms`);
  byId("where").textContent = roundName(step) + (number ? `\n${byId("unit").textContent} ${number}` : "");
  byId("sentence").replaceChildren(sentence(step));
  byId("margin").textContent = step.verdict ?? "";
  byId("over").textContent = step.index === playback.last ? view.over : "";
  byId("caption").setAttribute("aria-live", playing ? "off" : "polite");
  byId("play").classList.toggle("playing", playing);
  byId("play").setAttribute("aria-label", playing ? "Pause" : "Play");
  byId("scrub").value = step.index;
  byId("speed").value = speed;
  byId("goto").value = number ?? "";
  notify();
  clearTimeout(addressTimer);
  // A link that could not be followed stays in the address bar, beside the notice about it.
  const keepAddress = () => byId("notice").textContent || history.replaceState(null, "", linkTo(step));
  if (!playing) addressTimer = setTimeout(keepAddress, ADDRESS_DELAY_MS);
}

function setView(chosen) {
  if (chosen === view) return;
  view = chosen;
  byId("view").value = view.seat ?? "";
  byId("unit").textContent = view.seat === null ? "Move" : "Question";
  byId("next-fault").disabled = !view.steps.some(isFault);
  byId("next-race").disabled = !view.steps.some(isRace);
  view.difference = firstDifference();
  byId("difference").disabled = !view.difference;
  byId("scrub").max = playback.last;
  byId("marks").setAttribute("viewBox", `0 0 ${Math.max(1, playback.last)} 1`);
  const marks = view.steps.flatMap((step, x) => {
    const kind = isFault(step) ? "fault" : isRace(step) ? "race" : startsRound(step) ? "round" : null;
    return kind ? [svg("line", { class: kind, x1: x, x2: x, y1: kind === "race" ? 0.5 : 0, y2: 1 })] : [];
  });
  if (view.difference) {
    const x = view.difference.index;
    marks.push(svg("line", { class: "difference", x1: x, x2: x, y1: 0.5, y2: 0.501 }));
  }
  byId("marks").replaceChildren(...marks);
}

function changeView(place) {
  const [shown, wasPlaying] = [view.steps[playback.index], playback.playing];
  // Going through the views comes back to the step that it began at, though some of them lack it.
  const step = shown === lastChange.arrival ? lastChange.step : shown;
  setView(film.views[place % film.views.length]);
  playback.goTo((counterpart(step, view) ?? latestBefore(step, view)).index);
  lastChange = { step, arrival: view.steps[playback.index] };
  if (wasPlaying && playback.index < playback.last) playback.toggle();
}

function changeSpeed(speed) {
  playback.speed = speed ?? playback.speed;
  draw();
}

function goToNumber(number) {
  const step = view.steps.find((each) => numberOf(each) === number);
  if (step) playback.goTo(step.index);
  else notify(`This view has no ${byId("unit").textContent.toLowerCase()} ${number}.`);
}

// Each key, the button that does the same, and what the list of keys says.
const COMMANDS = [
  [" ", "play", () => playback.toggle(), "Space", "Play or pause"],
  ["ArrowLeft", "back", () => playback.seek(-1), "Left", "One step back"],
  ["ArrowRight", "forward", () => playback.seek(1), "Right", "One step forward"],
  ["Home", null, () => playback.goTo(0), "Home", "The start"],
  ["End", null, () => playback.goTo(playback.last), "End", "The end"],
  ["[", "previous-round", () => playback.seek(-1, startsRound), "[", "Previous round"],
  ["]", "next-round", () => playback.seek(1, startsRound), "]", "Next round"],
  ["l", "last-round", () => playback.goTo(view.steps.findLast(startsRound).index), "L", "Last round"],
  ["f", "next-fault", () => playback.seek(1, isFault, true), "F", "Next fault"],
  ["F", null, () => playback.seek(-1, isFault, true), "Shift+F", "Previous fault"],
  ["r", "next-race", () => playback.seek(1, isRace, true), "R", "Next race"],
  ["R", null, () => playback.seek(-1, isRace, true), "Shift+R", "Previous race"],
  ["d", "difference", () => view.difference && playback.goTo(view.difference.index), "D", "First difference"],
  ["-", null, () => changeSpeed(SPEEDS[SPEEDS.indexOf(playback.speed) - 1]), "-", "Slower"],
  ["+", null, () => changeSpeed(SPEEDS[SPEEDS.indexOf(playback.speed) + 1]), "+", "Faster"],
  ["v", null, () => changeView(film.views.indexOf(view) + 1), "V", "Next view"],
  ["?", null, () => panel.open("keys"), "?", "This list"],
].map(([key, button, run, label, meaning]) => ({ key, button, run, label, meaning }));

function meaningOf(command) {
  return command.meaning.replace("round", film.roundWord);
}

// Whether the focused control needs a key that is also a command. The menus and the box keep Up and Down, which are none.
function isForControl({ key, target }) {
  if (target.matches("button")) return key === " ";
  const isBeingTyped = target.id === "goto" && target.value !== String(numberOf(view.steps[playback.index]) ?? "");
  return isBeingTyped && ["ArrowLeft", "ArrowRight", "Home", "End"].includes(key);
}

function onKey(event) {
  if (event.key === "Enter" && event.target.id === "goto") return event.target.blur();
  const command = COMMANDS.find(({ key }) => key === event.key);
  if (!command || isForControl(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // Some browsers change a focused menu even when the key's default action is prevented.
  if (event.target.matches("select, #goto")) event.target.blur();
  command.run();
}

function fitTable() {
  table.stage.fit();
  table.draw(view.steps[playback.index], playback.time);
  draw();
}

function listen() {
  for (const command of COMMANDS.filter(({ button }) => button)) {
    const names = { title: `${meaningOf(command)} (${command.label})`, "aria-label": meaningOf(command) };
    filled(byId(command.button), names, []).addEventListener("click", command.run);
  }
  const onChange = (id, handle) =>
    byId(id).addEventListener("change", ({ target }) => target.value === "" || handle(Number(target.value)));
  byId("view").addEventListener("change", ({ target }) => changeView(target.selectedIndex));
  onChange("speed", changeSpeed);
  onChange("goto", goToNumber);
  byId("goto").addEventListener("focus", () => playback.pause());
  byId("scrub").addEventListener("input", ({ target }) => playback.goTo(Number(target.value)));
  // A button that kept the focus after a mouse click would take the space bar from playback.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  addEventListener("click", onLinkClick);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => follow(location.hash));
  addEventListener("resize", fitTable);
  // The table also changes size when the result or a remark appears. A fit may change it again, so it waits a frame.
  new ResizeObserver(() => requestAnimationFrame(fitTable)).observe(byId("felt"));
}

function start(packed) {
  openFilm(packed);
  document.body.classList.remove("empty");
  document.title = byId("title").textContent = film.title;
  showLinks(film.links);
  byId("view").append(...film.views.map(({ seat }) => new Option(film.names[seat] ?? "All hands", seat ?? "")));
  byId("speed").append(...SPEEDS.map((speed) => new Option(`${speed}×`, speed)));
  byId("round-word").textContent = capitalised(film.roundWord);
  byId("next-race").hidden = !GAME.hasClock;
  byId("difference").hidden = !film.twin;
  playback = new Playback(draw);
  timeline = GAME.hasClock ? new Timeline((index) => playback.goTo(index)) : null;
  table = new GAME.Table();
  panel = new Panel(draw);
  listen();
  follow(location.hash);
}

loadFilm();
