// The viewer's commands. Each has a key, and most also have a button.

// Says whether a step is a strike or a forfeit.
function isFault(step) {
  return step.move?.fault;
}

// Says whether a step is the losing move of a race.
function isLostRace(step) {
  return step.lostRace;
}

// Says whether a step begins a round of Pits or a layout of Spit.
function isRoundStart(step) {
  return step.kind === GAME.roundStartKind;
}

// Goes to the start of the last round.
function goToLastRound() {
  playback.goTo(view.steps.findLast(isRoundStart).index);
}

// In a comparison, goes to the first move at which the two games differ.
function goToFirstDifference() {
  if (view.firstDifference) playback.goTo(view.firstDifference.index);
}

// Changes to the next higher speed if `direction` is 1, or to the next lower speed if it is -1.
function changeSpeedBy(direction) {
  const index = clamp(SPEEDS.indexOf(playback.speed) + direction, 0, SPEEDS.length - 1);
  setSpeed(SPEEDS[index]);
}

// Changes to the next view. After the last view comes the first.
function goToNextView() {
  const index = (gameData.views.indexOf(view) + 1) % gameData.views.length;
  changeView(gameData.views[index]);
}

// `key` is as in a KeyboardEvent. `keyName` and `description` are for the reader. `button` is an element's
// id.
// A command with `needsClock` is only for Spit, and one with `needsTwin` is only for a comparison.
const COMMANDS = [
  { key: " ", keyName: "Space", description: "Play or pause", button: "play", run: () => playback.toggle() },
  {
    key: "ArrowLeft",
    keyName: "Left",
    description: "One step back",
    button: "back",
    run: () => playback.seek(-1),
  },
  {
    key: "ArrowRight",
    keyName: "Right",
    description: "One step forward",
    button: "forward",
    run: () => playback.seek(1),
  },
  { key: "Home", keyName: "Home", description: "Go to the start", run: () => playback.goTo(0) },
  { key: "End", keyName: "End", description: "Go to the end", run: () => playback.goTo(playback.lastIndex) },
  {
    key: "[",
    keyName: "[",
    description: "Previous round",
    button: "previous-round",
    run: () => playback.seek(-1, isRoundStart),
  },
  {
    key: "]",
    keyName: "]",
    description: "Next round",
    button: "next-round",
    run: () => playback.seek(1, isRoundStart),
  },
  { key: "l", keyName: "L", description: "Last round", button: "last-round", run: goToLastRound },
  {
    key: "f",
    keyName: "F",
    description: "Next fault",
    button: "next-fault",
    run: () => playback.seek(1, isFault, { wrap: true }),
  },
  {
    key: "F",
    keyName: "Shift+F",
    description: "Previous fault",
    run: () => playback.seek(-1, isFault, { wrap: true }),
  },
  {
    key: "r",
    keyName: "R",
    description: "Next race",
    button: "next-race",
    needsClock: true,
    run: () => playback.seek(1, isLostRace, { wrap: true }),
  },
  {
    key: "R",
    keyName: "Shift+R",
    description: "Previous race",
    needsClock: true,
    run: () => playback.seek(-1, isLostRace, { wrap: true }),
  },
  {
    key: "d",
    keyName: "D",
    description: "First difference",
    button: "difference",
    needsTwin: true,
    run: goToFirstDifference,
  },
  { key: "-", keyName: "-", description: "Slower", run: () => changeSpeedBy(-1) },
  { key: "+", keyName: "+", description: "Faster", run: () => changeSpeedBy(1) },
  { key: "v", keyName: "V", description: "Next view", run: goToNextView },
  { key: "?", keyName: "?", description: "Show this list", run: () => panel.open("keys") },
];

// Says whether a command can do anything in this game.
function isAvailable(command) {
  if (command.needsClock) return GAME.hasClock;
  if (command.needsTwin) return Boolean(gameData.twin);
  return true;
}

// Returns what a command does, with this game's word for a round.
function descriptionOf(command) {
  return command.description.replace("round", gameData.roundWord);
}

// Says whether the focused control needs this key itself, so that it must not run a command.
// The menus and the box for a move's number also need Up and Down, but those keys are no commands.
function isKeyForControl({ key, target }) {
  if (target.matches("button")) return key === " ";
  if (target.id !== "goto") return false;
  const isBeingTyped = target.value !== String(shownNumber(playback.step) ?? "");
  return isBeingTyped && ["ArrowLeft", "ArrowRight", "Home", "End"].includes(key);
}

// Runs the command of the key that was pressed, if it has one.
function onKeyDown(event) {
  if (event.key === "Enter" && event.target.id === "goto") {
    event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const command = COMMANDS.find(({ key }) => key === event.key);
  if (!command || isKeyForControl(event)) return;
  event.preventDefault();
  // Some browsers change a focused menu even when the key's default action is prevented.
  if (event.target.matches("select, #goto")) event.target.blur();
  command.run();
}

// Connects the commands to their keys and buttons.
function connectCommands() {
  addEventListener("keydown", onKeyDown);
  for (const command of COMMANDS) {
    if (!command.button) continue;
    const button = byId(command.button);
    const description = descriptionOf(command);
    setAttributes(button, { title: `${description} (${command.keyName})`, "aria-label": description });
    button.addEventListener("click", command.run);
  }
}
