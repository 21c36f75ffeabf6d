// Loading and decoding the game that pages/viewer_data.py wrote.
//
// A game has several views: one with all hands open, whose `seat` is null, and one for each seat. A view is a
// list of steps. A step has a sentence, the index of the latest game event, and a `move` if a bot was asked.
// The other scripts draw only from the current view, so a seat's view shows nothing that the seat did not
// know.

// The decoded game, and the view that is being shown.
let gameData = null;
let view = null;

// Turns the columns of pages/columns.py back into a list of rows.
function decodeRows(columns) {
  const rows = [];
  for (const [key, column] of Object.entries(columns)) {
    const cells = column.differences ? decodeDifferences(column) : decodeRepeats(column);
    cells.forEach((cell, index) => {
      rows[index] ??= {};
      rows[index][key] = cell;
    });
  }
  return rows;
}

// Decodes a column that holds each number's difference from the number before it.
function decodeDifferences({ differences }) {
  let total = 0;
  return differences.map((difference) => {
    if (difference === null) return null;
    total += difference;
    return total;
  });
}

// Decodes a column that says how many rows ago each value was last used. A distance of 0 means a new value.
function decodeRepeats({ values, distances }) {
  const cells = [];
  let valuesUsed = 0;
  for (const distance of distances) {
    if (distance === 0) {
      cells.push(values[valuesUsed]);
      valuesUsed += 1;
    } else {
      cells.push(cells[cells.length - distance]);
    }
  }
  return cells;
}

// Decodes a whole game.
function decodeGame(encoded) {
  const tables = decodeRows(encoded.tables);
  const sharedSteps = decodeRows(encoded.sharedSteps);
  const movesBySeat = encoded.moves.map(decodeRows);
  const views = encoded.views.map((encodedView) => ({
    ...encodedView,
    steps: decodeSteps(encodedView.steps, sharedSteps, movesBySeat),
    tableAt: (gameEvent) => tableSeenBy(encodedView.seat, tables[gameEvent]),
  }));
  return { ...encoded, views };
}

// Decodes the steps of one view, and joins each with its shared part and its move.
function decodeSteps(columns, sharedSteps, movesBySeat) {
  const remainingMoves = movesBySeat.map((moves) => moves.values());
  return decodeRows(columns).map((step, index) => {
    const shared = sharedSteps[step.sharedStep];
    const move = step.hasMove ? remainingMoves[shared.seat].next().value : null;
    return { ...step, ...shared, index, move };
  });
}

// Returns a table without the hands that `seat` cannot see. The key "own2" holds the hand of seat 2.
function tableSeenBy(seat, table) {
  const isHidden = (key) => seat !== null && /^own\d+$/.test(key) && key !== `own${seat}`;
  const visibleEntries = Object.entries(table).filter(([key]) => !isHidden(key));
  return Object.fromEntries(visibleEntries);
}

// Says whether the current view is the one with all hands open.
function showsAllHands() {
  return view.seat === null;
}

// Returns the seat that is drawn at the bottom of the table.
function nearSeat() {
  return view.seat ?? 0;
}

// Writes a number of microseconds in milliseconds or in seconds.
function durationText(us) {
  return us < 1e6 ? `${us / 1e3} ms` : `${us / 1e6} s`;
}

// Returns the facts about a move, as pairs of a label and a text.
// A label is a key that begins with a capital.
function moveFacts(move) {
  const { asked, thinking, reach } = move;
  const times = { asked, thinking, reach, stamp: asked + thinking + reach };
  const placeholderText = (placeholder, key) => {
    if (key in times) return durationText(times[key]);
    return view.tableAt(move.lastEventSeen)[key];
  };
  const facts = Object.entries(move).filter(([label, text]) => /^[A-Z]/.test(label) && text);
  return facts.map(([label, text]) => [label, text.replace(/\x01(\w+)\x01/g, placeholderText)]);
}

// Returns the number that the current view shows for a step, or null if it has none.
// The view of all hands numbers every move. A seat's view numbers only that seat's questions.
function shownNumber(step) {
  const number = showsAllHands() ? step.number : step.move?.question;
  return number || null;
}

// Finds the step of `otherView` that shows the same move or game event as `step`. There may be none.
function sameStepIn(otherView, step) {
  const isSameMove = (other) =>
    step.move && other.seat === step.seat && other.move?.question === step.move.question;
  const isSameGameEvent = (other) =>
    step.kind !== "unseen" && other.kind !== "unseen" && other.gameEvent === step.gameEvent;
  return otherView.steps.find(isSameMove) ?? otherView.steps.find(isSameGameEvent);
}

// Finds the last step of `otherView` that is not later than `step`.
function latestStepIn(otherView, step) {
  const isNotLater = (other) => other.gameEvent <= step.gameEvent && other.time <= step.time;
  return otherView.steps.findLast(isNotLater) ?? otherView.steps[0];
}

// In a comparison, finds the step of the current view at which the two games first differ. There may be none.
function findFirstDifference() {
  if (!gameData.twin) return undefined;
  const step = gameData.views[0].steps.find(({ number }) => number === gameData.twin.moveNumber);
  return step ? sameStepIn(view, step) : undefined;
}

// Starts the viewer with a game that is gzipped JSON in base 64. Each game's script on a site calls this.
async function openCompressedGame(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const encoded = await new Response(stream).json();
  startViewer(encoded);
}

// Starts the viewer with the game that is in this page, or else with the game that the address names.
function loadGame() {
  const embeddedGame = JSON.parse(byId("replay").textContent);
  if (embeddedGame) startViewer(embeddedGame);
  else loadGameFromSite(new URLSearchParams(location.search).get("game") ?? "");
}

// Loads a game's script from the site, and the remark on that game if there is one.
function loadGameFromSite(gameText) {
  if (!/^\d{1,9}$/.test(gameText)) {
    showMissingGame(gameText);
    return;
  }
  const game = Number(gameText);
  const folder = String(Math.floor(game / 1000)).padStart(3, "0");
  const fileName = String(game).padStart(6, "0");
  const gameScript = uncachedScript(`games/${folder}/${fileName}.js`);
  gameScript.addEventListener("error", () => showMissingGame(gameText));
  // The remarks are in one small script, so that an organiser ruling changes no game's script.
  window.deliver = (remarks) => showLinks({ remark: remarks[game] });
  document.body.append(gameScript, uncachedScript("list/remarks.js"));
}

// Makes a script element. The time in its address keeps a cache from giving an older version of the script.
function uncachedScript(path) {
  return html("script", { src: `${path}?at=${Date.now()}` });
}

// Says that the site has no such game, and links to the list of games.
function showMissingGame(gameText) {
  byId("title").textContent = gameText
    ? `This site has no game ${gameText.slice(0, 20)}.`
    : "Choose a game from the list.";
  showLinks({ back: "index.html#games", back_label: "All games" });
}
