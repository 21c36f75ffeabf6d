// Drawing a game of Spit at any moment of the game clock, with each seat's hand moving its cards.

// The measurements of the table. Where there are two points, the first is for the near side and the second
// for the far side. Only `centres` differs: it holds centre 0 and centre 1.
// prettier-ignore
const SPIT_LAYOUTS = {
  wide: {
    width: 1000, height: 540, scale: 1.18, nameLabelWidth: 200, pileLabelGap: 72,
    firstStock: 280, stockGap: 110, rows: [448, 92], centres: [[440, 262], [560, 262]],
    spitPiles: [[880, 448], [120, 92]], nameLabels: [[118, 448], [882, 92]],
    handRests: [[720, 245], [280, 295]],
  },
  tall: {
    width: 400, height: 440, scale: 0.8, nameLabelWidth: 300, pileLabelGap: 50,
    firstStock: 52, stockGap: 74, rows: [342, 98], centres: [[159, 212], [241, 212]],
    spitPiles: [[356, 212], [44, 212]], nameLabels: [[200, 420], [200, 20]],
    handRests: [[300, 205], [98, 225]],
  },
};
const NEAR_SIDE = 0;
const FAR_SIDE = 1;
const HAND_PATH =
  "M20 78 18 64Q8 54 3 43c-2-6 5-8 8-3l6 8V14c0-6 9-6 9 0V36 7c0-6 9.5-6 9.5 0V35 10c0-6 9-6 9 0V37 19c0-6 8.5-6 8.5 0V50q0 9-5 15l-1 13Z";
// How the hand of each side is drawn. It holds a card by the near edge, so that the card's corner shows.
const HAND_POSES = [
  { offsetX: -4, offsetY: 24, rotation: 10 },
  { offsetX: 16, offsetY: -26, rotation: 194 },
];
// A hand spends this share of its reach in getting to the card, and the rest in carrying it.
const FETCH_SHARE = 0.35;
// A move that does not land is drawn this share of the way to its pile, so that the card that beat it still
// shows.
const MISSED_MOVE_SHARE = 0.62;
// How long a hand takes to return to its resting point.
const HAND_RETURN_US = 150_000;
const STOCK_COUNT = 5;

// Reads the piles in a text. "9h(4)" is four cards with the nine of hearts on top. "-" and "missing" are
// empty.
function parsePiles(text) {
  const matches = [...text.matchAll(/(\w\w)\((\d+)\)|-|missing/g)];
  return matches.map(([, top, size]) => ({ top, size: Number(size ?? 0) }));
}

// Returns the keys of a pile's cards, from the bottom. All are face down, except `top` if it is given.
function pileKeys({ top, size }, pileName) {
  const keys = Array.from({ length: size }, (_, height) => `${pileName} ${height}`);
  if (top && size > 0) keys[size - 1] = top;
  return keys;
}

// Returns the side of the table on which a seat is drawn.
function sideOf(seat) {
  return seat === nearSeat() ? NEAR_SIDE : FAR_SIDE;
}

// Returns the time at which the bot has finished thinking and its hand starts to move.
function reachStart(move) {
  return move.asked + move.thinking;
}

// Says whether a move tried to reach a pile and failed.
function hasMissed(move) {
  return move.outcome !== "landed" && move.type !== "wait";
}

// The methods that take `positions` put cards into it, for `CardTable.placeCards`.
class SpitRenderer {
  constructor() {
    this.cardTable = new CardTable(SPIT_LAYOUTS);
    this.cardTable.element.classList.add("spit");
    this.centres = [this.makePileMarker(), this.makePileMarker()];
    this.seats = gameData.names.map((_, seat) => ({
      ...this.cardTable.addNameLabel(seat),
      stocks: Array.from({ length: STOCK_COUNT }, () => this.makePileMarker()),
      spitPile: this.makePileMarker(),
      hand: this.makeHand(seat),
      tag: this.cardTable.add("tag"),
    }));
  }

  // Makes the outline that shows where a pile lies, and its label.
  makePileMarker() {
    return { outline: this.cardTable.add("pile-outline"), label: this.cardTable.add("label") };
  }

  // Makes the picture of a seat's hand.
  makeHand(seat) {
    const picture = svg("svg", { viewBox: "0 0 64 80" }, svg("path", { d: HAND_PATH }));
    return withSeatColour(this.cardTable.add("hand", picture), seat);
  }

  // Draws the table at `time`, which is between `step` and the next step.
  draw(step, time) {
    const table = view.tableAt(step.gameEvent);
    const positions = new Map();
    parsePiles(table.centres).forEach((pile, centre) => {
      this.drawCentre(positions, pile, centre, table.takers?.[centre]);
    });
    for (const seat of this.seats.keys()) {
      const stockCards = this.drawStocks(positions, seat, table);
      const spitCards = this.drawSpitPile(positions, seat, table);
      this.drawNameLabel(seat, table, stockCards + spitCards);
      this.drawHand(positions, seat, step, time);
    }
    this.cardTable.placeCards(positions);
  }

  // Returns the point at which one of a seat's stocks lies.
  stockPoint(seat, stock) {
    const { firstStock, stockGap, rows } = this.cardTable.layout;
    return [firstStock + stock * stockGap, rows[sideOf(seat)]];
  }

  // Returns the point at which a seat's hand rests.
  restPoint(seat) {
    return this.cardTable.layout.handRests[sideOf(seat)];
  }

  // Draws a pile's outline at a point. The label is below it, or above it if `direction` is -1.
  drawPileMarker({ outline, label }, [x, y], text, direction = 1) {
    const { scale, pileLabelGap } = this.cardTable.layout;
    outline.style.transform = `translate(${x}px, ${y}px) scale(${scale * 0.96})`;
    centreOn(label, [x, y + direction * pileLabelGap]);
    setText(label, text);
  }

  // Draws a centre pile. If the seat `taker` has taken it, its cards lie face down beside that seat.
  drawCentre(positions, pile, centre, taker) {
    const { centres, spitPiles } = this.cardTable.layout;
    const isTaken = taker !== undefined;
    const pileName = `centre ${centre}`;
    this.drawPileMarker(
      this.centres[centre],
      centres[centre],
      isTaken ? pileName : `${pileName} (${pile.size})`,
    );
    const [x, y] = isTaken ? spitPiles[sideOf(taker)] : centres[centre];
    const keys = pileKeys(isTaken ? { size: pile.size } : pile, pileName);
    const className = isTaken ? "" : "covered";
    keys.forEach((key, height) => {
      positions.set(key, { x, y, z: 60 + height, rotation: tilt(height + centre * 4) * 1.5, className });
    });
  }

  // Draws a seat's stocks, and returns how many cards they hold.
  drawStocks(positions, seat, table) {
    const { scale } = this.cardTable.layout;
    const outwards = sideOf(seat) === NEAR_SIDE ? 1 : -1;
    let cardCount = 0;
    parsePiles(table[`row${seat}`]).forEach((pile, stock) => {
      const [x, y] = this.stockPoint(seat, stock);
      this.drawPileMarker(this.seats[seat].stocks[stock], [x, y], `stock ${stock}`, outwards);
      pileKeys(pile, `stock ${seat} ${stock}`).forEach((key, height) => {
        positions.set(key, { x, y: y - outwards * height * 4 * scale, z: height + 1 });
      });
      cardCount += pile.size;
    });
    return cardCount;
  }

  // Draws a seat's spit pile, and returns how many cards it holds.
  drawSpitPile(positions, seat, table) {
    const size = Number(table[`row${seat}`].match(/(\d+) spit/)[1]);
    const [x, y] = this.cardTable.layout.spitPiles[sideOf(seat)];
    this.drawPileMarker(this.seats[seat].spitPile, [x, y], table.takers ? "" : `${size} to spit`);
    pileKeys({ size }, `spit ${seat}`).forEach((key, height) => {
      positions.set(key, { x: x - height * 0.4, y: y - height * 0.4, z: height + 1 });
    });
    return size;
  }

  // Draws a seat's name with its number of cards. At the end of a layout, the table itself gives that number.
  drawNameLabel(seat, table, cardsInPiles) {
    const { nameLabel, count, badge } = this.seats[seat];
    const cardCount = table.counts?.[seat] ?? cardsInPiles;
    centreOn(nameLabel, this.cardTable.layout.nameLabels[sideOf(seat)]);
    setText(count, cardCount === 1 ? "1 card" : `${cardCount} cards`);
    setText(badge, table.forfeited.includes(seat) ? "forfeit" : "", "badge bad");
  }

  // Returns where a step's move takes the hand.
  // `from` is the card's stock, and `to` is where the hand ends up.
  routeOf({ seat, move }) {
    const { centres } = this.cardTable.layout;
    const rest = this.restPoint(seat);
    if (move.type === "wait") return { from: rest, to: rest };
    if (move.type === "slap") return { from: rest, to: centres[move.centre] };
    const from = this.stockPoint(seat, move.stock);
    const goal = move.type === "shift" ? this.stockPoint(seat, move.space) : centres[move.centre];
    const to = move.outcome === "landed" ? goal : pointBetween(from, goal, MISSED_MOVE_SHARE);
    return { from, to };
  }

  // Returns where a seat's hand is at `time`, on its way back from the move of `lastStep`.
  returningHandPoint(seat, lastStep, time) {
    if (!lastStep) return this.restPoint(seat);
    const share = (time - lastStep.time) / HAND_RETURN_US;
    return pointBetween(this.routeOf(lastStep).to, this.restPoint(seat), share);
  }

  // Draws a seat's hand at `time`, with the card that it carries or has just failed to play.
  drawHand(positions, seat, step, time) {
    const movesThisHand = (other) => other.seat === seat && other.move?.outcome;
    const lastStep = view.steps.findLast((other) => other.index <= step.index && movesThisHand(other));
    const nextStep = view.steps.find((other) => other.index > step.index && movesThisHand(other));
    const isLastStepRecent = lastStep?.round === step.round && time - lastStep.time < HAND_RETURN_US;
    const recentStep = isLastStepRecent ? lastStep : null;
    if (recentStep && hasMissed(recentStep.move)) this.drawMissedCard(positions, recentStep, time);
    this.drawTag(seat, step, lastStep, recentStep);

    const nextMove = nextStep?.move;
    const isReaching =
      nextMove &&
      nextMove.type !== "wait" &&
      nextMove.lastEventSeen <= step.gameEvent &&
      reachStart(nextMove) < time;
    if (isReaching) {
      const start = this.returningHandPoint(seat, lastStep, reachStart(nextMove));
      this.drawReachingHand(positions, nextStep, start, time);
    } else {
      this.moveHand(seat, this.returningHandPoint(seat, lastStep, time));
    }
  }

  // Draws a card that did not land, on its way back to its stock.
  drawMissedCard(positions, step, time) {
    if (!positions.has(step.move.card)) return;
    const { from, to } = this.routeOf(step);
    const [x, y] = pointBetween(to, from, (time - step.time) / HAND_RETURN_US);
    positions.set(step.move.card, { x, y, z: 500, rotation: 8, className: "late" });
  }

  // Draws a hand that is making the move of `step`.
  // It goes from `start` to the card, and then carries the card.
  drawReachingHand(positions, step, start, time) {
    const { seat, move } = step;
    const { from, to } = this.routeOf(step);
    const share = (time - reachStart(move)) / move.reach;
    if (share < FETCH_SHARE) {
      this.moveHand(seat, pointBetween(start, from, share / FETCH_SHARE));
      return;
    }
    const [x, y] = pointBetween(from, to, (share - FETCH_SHARE) / (1 - FETCH_SHARE));
    this.moveHand(seat, [x, y]);
    if (move.card) positions.set(move.card, { x, y, z: 600 + seat, className: "carried" });
  }

  // Moves a seat's hand so that it holds a card at a point.
  moveHand(seat, [x, y]) {
    const { scale } = this.cardTable.layout;
    const { offsetX, offsetY, rotation } = HAND_POSES[sideOf(seat)];
    const translation = `translate(${x + offsetX * scale}px, ${y + offsetY * scale}px)`;
    this.seats[seat].hand.style.transform = `${translation} rotate(${rotation}deg) scale(${scale * 0.9})`;
  }

  // Draws the tag that says that a seat made a fault, missed or waits.
  // `lastStep` is the seat's latest move. `recentStep` is the same, or null if that move was not just now.
  drawTag(seat, step, lastStep, recentStep) {
    const { tag } = this.seats[seat];
    const recentMove = recentStep?.move;
    const missed = recentMove && hasMissed(recentMove);
    if (missed) {
      centreOn(tag, this.routeOf(recentStep).to);
    } else {
      const [x, y] = this.restPoint(seat);
      const handOffset = HAND_POSES[sideOf(seat)].offsetY * this.cardTable.layout.scale;
      centreOn(tag, [x, y - handOffset * 0.4]);
    }

    if (recentMove?.fault) setText(tag, "fault", "tag bad");
    else if (missed && recentMove.card && recentMove.outcome === "dropped")
      setText(tag, "dropped", "tag bad");
    else if (missed) setText(tag, "too late", "tag bad");
    else if (lastStep === step && step.move.type === "wait") setText(tag, "waits", "tag");
    else setText(tag, "", "tag");
  }
}

// What the other scripts need to know about this game. pits.js defines the same fields.
const GAME = {
  Renderer: SpitRenderer,
  hasClock: true,
  initialSpeed: 0.5,
  roundStartKind: "layout_start",
  // How long playback waits at each kind of step, at normal speed.
  holdMs: { layout_start: 600, spit_call: 300, layout_end: 600 },
};
