// The viewer's main script.
// It starts the viewer, connects the controls, and draws the page when anything changes.

// How long a card takes to slide to its new position, at normal speed.
const CARD_SLIDE_MS = 320;
// Browsers limit how often a page may change its address, so the viewer waits this long first.
const ADDRESS_DELAY_MS = 150;

// The parts of the viewer, which `startViewer` makes. Only a game with a clock has a timeline.
let playback = null;
let renderer = null;
let timeline = null;
let panel = null;

// The step at which the reader last changed the view, and the step that this led to.
let lastViewChange = { from: null, to: null };
// A text that describes what the controls showed when they were last drawn.
let drawnState = null;
let addressTimer = null;

// Draws the page for the current step and time.
function draw() {
  const { step, time, isPlaying, speed } = playback;
  const state = `${step.index} ${view.seat} ${isPlaying} ${speed}`;
  const hasChanged = state !== drawnState;
  drawnState = state;
  if (hasChanged) {
    drawCaption(step);
    drawControls(step);
    showNotice();
    updateAddressSoon(step);
  }
  // Between two steps, nothing on the table moves unless the game has a clock.
  if (hasChanged || GAME.hasClock || !isPlaying) renderer.draw(step, time);
  timeline?.draw(step, time);
  panel.draw(step);
}

// Returns the word for what the current view numbers.
function numberedThing() {
  return showsAllHands() ? "Move" : "Question";
}

// Draws the text under the table.
function drawCaption(step) {
  const number = shownNumber(step);
  byId("where").textContent = number ? `${roundName(step)}\n${numberedThing()} ${number}` : roundName(step);
  byId("sentence").replaceChildren(stepSentence(step));
  byId("race-verdict").textContent = step.verdict ?? "";
  byId("game-over").textContent = step.index === playback.lastIndex ? view.gameOverText : "";
  byId("caption").setAttribute("aria-live", playback.isPlaying ? "off" : "polite");
}

// Makes the controls show the state of playback, and sets how fast the cards slide.
function drawControls(step) {
  const { isPlaying, speed } = playback;
  const slideMs = isPlaying ? CARD_SLIDE_MS / Math.max(1, speed) : CARD_SLIDE_MS;
  byId("card-table").style.setProperty("--slide-time", `${slideMs}ms`);
  byId("play").classList.toggle("playing", isPlaying);
  byId("play").setAttribute("aria-label", isPlaying ? "Pause" : "Play");
  byId("slider").value = step.index;
  byId("speed").value = speed;
  byId("goto").value = shownNumber(step) ?? "";
}

// Puts a step in the address bar after a short delay, unless the game is playing.
function updateAddressSoon(step) {
  clearTimeout(addressTimer);
  if (playback.isPlaying) return;
  addressTimer = setTimeout(() => {
    // A link that could not be followed stays in the address bar, beside the notice about it.
    if (!byId("notice").textContent) history.replaceState(null, "", hashOf(step));
  }, ADDRESS_DELAY_MS);
}

// Makes `newView` the current view. The caller must then go to one of its steps.
function setView(newView) {
  if (newView === view) return;
  view = newView;
  view.firstDifference = findFirstDifference();
  byId("view").value = view.seat ?? "";
  byId("unit").textContent = numberedThing();
  byId("next-fault").disabled = !view.steps.some(isFault);
  byId("next-race").disabled = !view.steps.some(isLostRace);
  byId("difference").disabled = !view.firstDifference;
  byId("slider").max = playback.lastIndex;
  drawSliderMarks();
}

// Draws the marks above the slider: faults, races, the starts of rounds, and the first difference.
function drawSliderMarks() {
  const marks = [];
  const addMark = (className, step, y1, y2) => {
    marks.push(svg("line", { class: className, x1: step.index, x2: step.index, y1, y2 }));
  };
  for (const step of view.steps) {
    if (isFault(step)) addMark("fault", step, 0, 1);
    else if (isLostRace(step)) addMark("race", step, 0.5, 1);
    else if (isRoundStart(step)) addMark("round", step, 0, 1);
  }
  // A very short line with round ends is drawn as a dot.
  if (view.firstDifference) addMark("difference", view.firstDifference, 0.5, 0.501);
  byId("marks").setAttribute("viewBox", `0 0 ${Math.max(1, playback.lastIndex)} 1`);
  byId("marks").replaceChildren(...marks);
}

// Changes to another view, and stays at the same moment of the game.
function changeView(newView) {
  const wasPlaying = playback.isPlaying;
  // Going through all the views must return to the step at which it began, although some views lack that
  // step.
  const step = playback.step === lastViewChange.to ? lastViewChange.from : playback.step;
  setView(newView);
  const newStep = sameStepIn(view, step) ?? latestStepIn(view, step);
  playback.goTo(newStep.index);
  lastViewChange = { from: step, to: newStep };
  if (wasPlaying && playback.index < playback.lastIndex) playback.play();
}

// Sets the speed of playback.
function setSpeed(speed) {
  playback.speed = speed;
  draw();
}

// Goes to the move or question whose number the reader has typed.
function goToTypedNumber() {
  const text = byId("goto").value;
  if (text === "") return;
  const number = Number(text);
  const step = view.steps.find((candidate) => shownNumber(candidate) === number);
  if (step) playback.goTo(step.index);
  else showNotice(`This view has no ${numberedThing().toLowerCase()} ${number}.`);
}

// Scales the table to the space that it has, and draws it again.
function fitTable() {
  renderer.cardTable.fitToScreen();
  renderer.draw(playback.step, playback.time);
  draw();
}

// Takes the focus from a button after a mouse click.
// Otherwise the space bar would press it again, and not play.
function blurClickedButton(event) {
  const isMouseClick = event.detail > 0;
  if (isMouseClick) event.target.closest("button")?.blur();
}

// Connects the menus, the slider, the links and the window's events.
function connectControls() {
  byId("view").addEventListener("change", ({ target }) => changeView(gameData.views[target.selectedIndex]));
  byId("speed").addEventListener("change", ({ target }) => setSpeed(Number(target.value)));
  byId("goto").addEventListener("change", goToTypedNumber);
  byId("goto").addEventListener("focus", () => playback.pause());
  byId("slider").addEventListener("input", ({ target }) => playback.goTo(Number(target.value)));
  addEventListener("click", blurClickedButton);
  addEventListener("click", onLinkClick);
  addEventListener("hashchange", () => goToHash(location.hash));
  addEventListener("resize", fitTable);
  // The table also changes size when the result or a remark appears.
  // Fitting may change it again, so it waits a frame.
  const resizeObserver = new ResizeObserver(() => requestAnimationFrame(fitTable));
  resizeObserver.observe(byId("felt"));
}

// Fills in the parts of the page that stay the same for the whole game.
function setUpPage() {
  document.body.classList.remove("empty");
  document.title = gameData.title;
  byId("title").textContent = gameData.title;
  showLinks(gameData.links);
  for (const { seat } of gameData.views) {
    byId("view").append(seat === null ? new Option("All hands", "") : new Option(gameData.names[seat], seat));
  }
  for (const speed of SPEEDS) byId("speed").append(new Option(`${speed}×`, speed));
  byId("round-word").textContent = capitalised(gameData.roundWord);
  byId("next-race").hidden = !GAME.hasClock;
  byId("difference").hidden = !gameData.twin;
}

// Starts the viewer with the data that pages/viewer_data.py wrote.
function startViewer(encodedGame) {
  gameData = decodeGame(encodedGame);
  setUpPage();
  playback = new Playback(draw);
  if (GAME.hasClock) timeline = new Timeline((index) => playback.goTo(index));
  renderer = new GAME.Renderer();
  panel = new Panel(draw);
  connectCommands();
  connectControls();
  goToHash(location.hash);
}

loadGame();
