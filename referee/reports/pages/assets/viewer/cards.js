// Card faces, 70 by 98. Suits and emblems are paths, so that no font decides how they look.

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
const JESTER_HAT = "M-12 12C-12 2-15-3-21 1-19-11-9-9-5-2-6-9-4-15 0-19 4-15 6-9 5-2 9-9 19-11 21 1 15-3 12 2 12 12Z";

// Pips as [column, row], each from -1 to 1.
const pairsAt = (...rows) => rows.flatMap((row) => [[-1, row], [1, row]]);
const PIPS = {
  2: [[0, -1], [0, 1]],
  3: [[0, -1], [0, 0], [0, 1]],
  4: pairsAt(-1, 1),
  5: [...pairsAt(-1, 1), [0, 0]],
  6: pairsAt(-1, 0, 1),
  7: [...pairsAt(-1, 0, 1), [0, -0.5]],
  8: [...pairsAt(-1, 0, 1), [0, -0.5], [0, 0.5]],
  9: [...pairsAt(-1, -1 / 3, 1 / 3, 1), [0, 0]],
  T: [...pairsAt(-1, -1 / 3, 1 / 3, 1), [0, -2 / 3], [0, 2 / 3]],
};

function shape(d, x, y, scale, attributes = {}) {
  return svg("path", { d, transform: `translate(${x} ${y}) scale(${scale})`, ...attributes });
}

function cardMiddle(rank, suit) {
  if (rank === "A") return [shape(suit, 35, 49, 1.6)];
  if (rank in EMBLEMS) {
    const frame = svg("rect", { class: "frame", x: 21, y: 16, width: 28, height: 66, rx: 3 });
    return [frame, shape(EMBLEMS[rank], 35, 38, 1, { class: "gold" }), shape(suit, 35, 64, 0.95)];
  }
  // A negative scale turns the lower pips upside down.
  return PIPS[rank].map(([x, y]) => shape(suit, 35 + x * 9.5, 49 + y * 29, y > 0 ? -0.59 : 0.59));
}

function cardFace(name) {
  const [rank, suitLetter] = name;
  const suit = SUIT_PATHS[suitLetter];
  let corner, middle;
  if (suit) {
    const index = svg("text", rank === "T" ? { x: 10, y: 19, class: "ten" } : { x: 11, y: 19 }, rank === "T" ? "10" : rank);
    corner = [index, shape(suit, 10.5, 28.5, 0.54)];
    middle = cardMiddle(rank, suit);
  } else {
    corner = [..."JOKER"].map((letter, row) => svg("text", { x: 9, y: 14 + row * 11, class: "joker" }, letter));
    const bells = [[20, 51], [35, 35], [50, 51]].map(([cx, cy]) => svg("circle", { class: "gold", cx, cy, r: 2.6 }));
    middle = [shape(JESTER_HAT, 35, 49, 0.72), ...bells, svg("rect", { class: "gold", x: 25, y: 58, width: 20, height: 4, rx: 2 })];
  }
  const top = svg("g", {}, ...corner);
  const bottom = filled(top.cloneNode(true), { transform: "rotate(180 35 49)" }, []);
  return svg("svg", { viewBox: "0 0 70 98" }, top, bottom, ...middle);
}

function cardsIn(text) {
  return text ? text.split(" ") : [];
}

function isRed(name) {
  return name === "RJ" || "dh".includes(name[1]);
}
