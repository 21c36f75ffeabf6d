// Drawing the faces of cards, which are 70 wide and 98 high.
// Suits and emblems are paths, so that no font decides how they look.

// Each suit fills the square from -10 to 10.
const SUIT_PATHS = {
  c: "M0-10a4.8 4.8 0 0 1 3.7 7.8A4.8 4.8 0 1 1 1 4Q1.4 8 4 10H-4Q-1.4 8-1 4A4.8 4.8 0 1 1-3.7-2.2 4.8 4.8 0 0 1 0-10Z",
  d: "M0-10Q3.5-4.5 8 0 3.5 4.5 0 10-3.5 4.5-8 0-3.5-4.5 0-10Z",
  h: "M0 10C-3 5-9.5 1-9.5-4.5-9.5-10.5-1.5-11.5 0-5 1.5-11.5 9.5-10.5 9.5-4.5 9.5 1 3 5 0 10Z",
  s: "M0-10C3-5.5 9.2-2.5 9.2 2.3 9.2 7.2 3 8 1 4Q1.4 8 4 10H-4Q-1.4 8-1 4C-3 8-9.2 7.2-9.2 2.3-9.2-2.5-3-5.5 0-10Z",
};
const EMBLEMS = {
  K: "M-11 8-12-6-6 0 0-9 6 0 12-6 11 8ZM-1-15h2v2h2v2H1v3h-2v-3h-2v-2h2Z",
  Q: "M-9 8-12-4-6 2-5-8 0 0 5-8 6 2 12-4 9 8ZM0-13a2.5 2.5 0 1 1 0 5 2.5 2.5 0 1 1 0-5Z",
  J: "M-9-10 0-13 9-10V0Q9 6 0 10-9 6-9 0Z",
};
const JESTER_HAT =
  "M-12 12C-12 2-15-3-21 1-19-11-9-9-5-2-6-9-4-15 0-19 4-15 6-9 5-2 9-9 19-11 21 1 15-3 12 2 12 12Z";

// Returns a pip on the left and a pip on the right for each of these rows.
function pipPairs(...rows) {
  return rows.flatMap((row) => [
    [-1, row],
    [1, row],
  ]);
}

// Where the pips (the suit symbols) of each rank are, as [column, row]. Both go from -1 to 1.
// prettier-ignore
const PIPS = {
  2: [[0, -1], [0, 1]],
  3: [[0, -1], [0, 0], [0, 1]],
  4: pipPairs(-1, 1),
  5: [...pipPairs(-1, 1), [0, 0]],
  6: pipPairs(-1, 0, 1),
  7: [...pipPairs(-1, 0, 1), [0, -0.5]],
  8: [...pipPairs(-1, 0, 1), [0, -0.5], [0, 0.5]],
  9: [...pipPairs(-1, -1 / 3, 1 / 3, 1), [0, 0]],
  T: [...pipPairs(-1, -1 / 3, 1 / 3, 1), [0, -2 / 3], [0, 2 / 3]],
};

// Makes an SVG path whose centre is at (x, y).
function shape(path, x, y, scale, attributes = {}) {
  return svg("path", { d: path, transform: `translate(${x} ${y}) scale(${scale})`, ...attributes });
}

// Makes the rank and the small suit in the corner of a card.
function cardCorner(rank, suitPath) {
  const rankText =
    rank === "T" ? svg("text", { x: 10, y: 19, class: "ten" }, "10") : svg("text", { x: 11, y: 19 }, rank);
  return [rankText, shape(suitPath, 10.5, 28.5, 0.54)];
}

// Makes the pips or the emblem in the middle of a card.
function cardMiddle(rank, suitPath) {
  if (rank === "A") return [shape(suitPath, 35, 49, 1.6)];
  if (rank in EMBLEMS) {
    const frame = svg("rect", { class: "frame", x: 21, y: 16, width: 28, height: 66, rx: 3 });
    const emblem = shape(EMBLEMS[rank], 35, 38, 1, { class: "gold" });
    return [frame, emblem, shape(suitPath, 35, 64, 0.95)];
  }
  return PIPS[rank].map(([column, row]) => {
    // A negative scale turns the lower pips upside down.
    const scale = row > 0 ? -0.59 : 0.59;
    return shape(suitPath, 35 + column * 9.5, 49 + row * 29, scale);
  });
}

// Makes the word in the corner of a joker.
function jokerCorner() {
  return [..."JOKER"].map((letter, row) => svg("text", { x: 9, y: 14 + row * 11, class: "joker" }, letter));
}

// Makes the hat in the middle of a joker.
function jokerMiddle() {
  const hat = shape(JESTER_HAT, 35, 49, 0.72);
  const bell = (cx, cy) => svg("circle", { class: "gold", cx, cy, r: 2.6 });
  const brim = svg("rect", { class: "gold", x: 25, y: 58, width: 20, height: 4, rx: 2 });
  return [hat, bell(20, 51), bell(35, 35), bell(50, 51), brim];
}

// Makes the face of a card from its name, such as "9h", or "RJ" for the red joker.
function cardFace(name) {
  const [rank, suitLetter] = name;
  const suitPath = SUIT_PATHS[suitLetter];
  const isJoker = suitPath === undefined;
  const corner = isJoker ? jokerCorner() : cardCorner(rank, suitPath);
  const middle = isJoker ? jokerMiddle() : cardMiddle(rank, suitPath);
  const topCorner = svg("g", {}, ...corner);
  const bottomCorner = topCorner.cloneNode(true);
  bottomCorner.setAttribute("transform", "rotate(180 35 49)");
  return svg("svg", { viewBox: "0 0 70 98" }, topCorner, bottomCorner, ...middle);
}

// Splits a text such as "9h Ts" into the names of its cards.
function parseCards(text) {
  return text ? text.split(" ") : [];
}

// Says whether a card is a diamond, a heart or the red joker.
function isRed(name) {
  return name === "RJ" || "dh".includes(name[1]);
}
