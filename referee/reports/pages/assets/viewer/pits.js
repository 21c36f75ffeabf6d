// Drawing a game of Pits: five hands of cards around the trick. Play goes clockwise from the bottom.

// The measurements of the table. `hands` holds the centre of each hand, starting with the one at the bottom.
// prettier-ignore
const PITS_LAYOUTS = {
  wide: {
    width: 1000, height: 640, scale: 1.05, nameLabelWidth: 290, cardGap: 23, nameLabelGap: 79,
    hands: [[500, 532], [172, 372], [300, 112], [700, 112], [828, 372]],
    middle: [500, 322], middleScale: 1.3, middleWidth: 230, discards: [900, 565],
  },
  tall: {
    width: 400, height: 510, scale: 0.64, nameLabelWidth: 190, cardGap: 13.4, nameLabelGap: 50,
    hands: [[200, 438], [101, 318], [101, 74], [299, 74], [299, 318]],
    middle: [200, 198], middleScale: 0.92, middleWidth: 300, discards: [358, 455],
  },
};
const DECK_SIZE = 54;
const PLACE_WORDS = ["1st", "2nd", "3rd", "4th", "5th"];
// A beaten meld slides this share of the way back to its player, so that it still shows.
const BEATEN_MELD_SHIFT = 0.13;

// Each method whose name begins with "add" puts cards into `positions`, for `CardTable.placeCards`.
class PitsRenderer {
  constructor() {
    this.cardTable = new CardTable(PITS_LAYOUTS);
    this.seats = gameData.names.map((_, seat) => ({
      ...this.cardTable.addNameLabel(seat),
      tag: this.cardTable.add("tag"),
    }));
  }

  // Draws the table as it is after `step`.
  draw(step) {
    const table = view.tableAt(step.gameEvent);
    const positions = new Map();
    for (const seat of this.seats.keys()) {
      this.addHand(positions, seat, table);
      this.drawLabels(seat, table, step);
    }
    this.addTrick(positions, table);
    this.addDiscards(positions);
    this.cardTable.placeCards(positions);
  }

  // Returns the centre of a seat's hand.
  handPoint(seat) {
    const { hands } = this.cardTable.layout;
    return hands[(seat - nearSeat() + hands.length) % hands.length];
  }

  // Adds a seat's hand as a fan. The cards are face down if the view cannot see them.
  addHand(positions, seat, table) {
    const { cardGap, scale } = this.cardTable.layout;
    const [x, y] = this.handPoint(seat);
    const faceDownKeys = Array.from({ length: table[`size${seat}`] }, (_, index) => `hand ${seat} ${index}`);
    const keys = `own${seat}` in table ? parseCards(table[`own${seat}`]) : faceDownKeys;
    keys.forEach((key, index) => {
      const offset = index - (keys.length - 1) / 2;
      const curve = (offset * offset * 0.3 - 5) * scale;
      positions.set(key, { x: x + offset * cardGap, y: y + curve, z: 60 + index, rotation: offset * 1.3 });
    });
  }

  // Adds the cards in the middle: the melds of the trick, and any cards that are on offer.
  addTrick(positions, table) {
    const { middle } = this.cardTable.layout;
    table.trick.forEach(([seat, meld], turn) => {
      const isBeaten = turn < table.trick.length - 1;
      const point = isBeaten ? pointBetween(middle, this.handPoint(seat), BEATEN_MELD_SHIFT) : middle;
      this.addMeld(positions, parseCards(meld), point, { z: 100 + turn * 12, isBeaten });
    });
    this.addMeld(positions, parseCards(table.offered), middle, { z: 100, isBeaten: false });
  }

  // Adds a row of cards whose centre is at (x, y). A beaten meld is smaller, darker and untidy.
  addMeld(positions, cards, [x, y], { z, isBeaten }) {
    const { middleScale, middleWidth } = this.cardTable.layout;
    const cardGap = Math.min(38 * middleScale, middleWidth / Math.max(1, cards.length - 1));
    cards.forEach((name, index) => {
      const offset = index - (cards.length - 1) / 2;
      const position = { x: x + offset * cardGap, y, z: z + index, scale: middleScale };
      if (isBeaten) {
        position.scale = middleScale * 0.85;
        position.rotation = tilt(z + index);
        position.className = "beaten";
      }
      positions.set(name, position);
    });
  }

  // Adds all the remaining cards of the deck as a face-down pile.
  addDiscards(positions) {
    const { discards, scale } = this.cardTable.layout;
    const [x, y] = discards;
    for (let z = 0; positions.size < DECK_SIZE; z += 1) {
      positions.set(`discard ${z}`, { x, y, z, rotation: tilt(z) * 3, scale: scale * 0.8 });
    }
  }

  // Draws a seat's name, score and badge, and the tag that says whether it passed, is out or made a fault.
  drawLabels(seat, table, step) {
    const { nameLabel, count, badge, tag } = this.seats[seat];
    const { nameLabelGap, middle } = this.cardTable.layout;
    const [x, y] = this.handPoint(seat);
    const outwards = y < middle[1] ? -1 : 1;
    centreOn(nameLabel, [x, y + outwards * nameLabelGap]);
    nameLabel.classList.toggle("active", step.seat === seat);
    setText(count, `${table.scores[seat]} pt`);
    if (table.forfeited.includes(seat)) setText(badge, "forfeit", "badge bad");
    else setText(badge, table.dealer === seat ? "dealer" : "", "badge");

    const outIndex = table.out.indexOf(seat);
    const isOut = outIndex >= 0;
    centreOn(tag, isOut ? [x, y] : [x, y + nameLabelGap * 0.36]);
    if (step.seat === seat && step.move?.fault) setText(tag, "fault", "tag bad");
    else if (isOut) setText(tag, `out ${PLACE_WORDS[outIndex]}`, "tag good");
    else setText(tag, table.passed.includes(seat) ? "pass" : "", "tag");
  }
}

// What the other scripts need to know about this game. spit.js defines the same fields.
const GAME = {
  Renderer: PitsRenderer,
  hasClock: false,
  initialSpeed: 1,
  roundStartKind: "round_start",
  // How long playback waits at each kind of step, at normal speed.
  holdMs: { round_start: 1400, transfer: 900, trick_move: 600, trick_end: 700, finish: 900, round_end: 2000 },
};
