// The Pits table: five fans of cards around the trick. Play goes clockwise from the bottom.

const PITS_PLANS = {
  wide: {
    width: 1000, height: 640, scale: 1.05, plateWidth: 290, spread: 23, plateGap: 79,
    hands: [[500, 532], [172, 372], [300, 112], [700, 112], [828, 372]],
    middle: [500, 322], middleScale: 1.3, middleWidth: 230, discards: [900, 565],
  },
  tall: {
    width: 400, height: 510, scale: 0.64, plateWidth: 190, spread: 13.4, plateGap: 50,
    hands: [[200, 438], [101, 318], [101, 74], [299, 74], [299, 318]],
    middle: [200, 198], middleScale: 0.92, middleWidth: 300, discards: [358, 455],
  },
};
const DECK_SIZE = 54;
const PLACE_WORDS = ["1st", "2nd", "3rd", "4th", "5th"];

class PitsTable {
  constructor() {
    this.stage = new Stage(PITS_PLANS);
    this.seats = film.names.map((_, seat) => ({ ...this.stage.addPlate(seat), tag: this.stage.add("tag") }));
  }

  draw(step) {
    const table = view.tableAt(step.event);
    const { plan } = this.stage;
    const handAt = (seat) => plan.hands[(seat - (view.seat ?? 0) + plan.hands.length) % plan.hands.length];
    const spots = new Map();

    this.seats.forEach((_, seat) => {
      const backs = Array.from({ length: table[`size${seat}`] }, (_, place) => `hand ${seat} ${place}`);
      this.fan(spots, `own${seat}` in table ? cardsIn(table[`own${seat}`]) : backs, handAt(seat));
      this.drawSeat(seat, handAt(seat), table, step);
    });
    table.trick.forEach(([seat, meld], turn) => {
      // A beaten meld slips towards its player, so that it still shows.
      const beaten = turn < table.trick.length - 1;
      const towards = handAt(seat).map((to, axis) => plan.middle[axis] + (to - plan.middle[axis]) * 0.13);
      this.lay(spots, cardsIn(meld), beaten ? towards : plan.middle, 100 + turn * 12, beaten);
    });
    this.lay(spots, cardsIn(table.offered), plan.middle, 100, false);

    const [x, y] = plan.discards;
    for (let z = 0; spots.size < DECK_SIZE; z += 1) {
      spots.set(`discard ${z}`, { x, y, z, turn: tilt(z) * 3, scale: plan.scale * 0.8 });
    }
    this.stage.putCards(spots);
  }

  fan(spots, cards, [x, y]) {
    const { spread, scale } = this.stage.plan;
    cards.forEach((name, place) => {
      const off = place - (cards.length - 1) / 2;
      spots.set(name, { x: x + off * spread, y: y + (off * off * 0.3 - 5) * scale, z: 60 + place, turn: off * 1.3 });
    });
  }

  lay(spots, cards, [x, y], z, beaten) {
    const { middleScale, middleWidth } = this.stage.plan;
    const spread = Math.min(38 * middleScale, middleWidth / Math.max(1, cards.length - 1));
    cards.forEach((name, place) => {
      const spot = { x: x + (place - (cards.length - 1) / 2) * spread, y, z: z + place, scale: middleScale };
      spots.set(name, beaten ? { ...spot, scale: middleScale * 0.85, turn: tilt(z + place), look: "beaten" } : spot);
    });
  }

  drawSeat(seat, [x, y], table, step) {
    const { plate, figure, chip, tag } = this.seats[seat];
    const { plateGap, middle } = this.stage.plan;
    const outwards = y < middle[1] ? -1 : 1;
    centreOn(plate, [x, y + outwards * plateGap]);
    plate.classList.toggle("active", step.seat === seat);
    setText(figure, `${table.scores[seat]} pt`);
    if (table.forfeited.includes(seat)) setText(chip, "forfeit", "chip bad");
    else setText(chip, table.dealer === seat ? "dealer" : "", "chip");

    const place = table.out.indexOf(seat);
    centreOn(tag, place < 0 ? [x, y + plateGap * 0.36] : [x, y]);
    if (step.seat === seat && step.move?.fault) setText(tag, "fault", "tag bad");
    else if (place >= 0) setText(tag, `out ${PLACE_WORDS[place]}`, "tag good");
    else setText(tag, table.passed.includes(seat) ? "pass" : "", "tag");
  }
}

const GAME = {
  Table: PitsTable, hasClock: false, speed: 1, roundStart: "round_start",
  holdMs: { round_start: 1400, transfer: 900, trick_move: 600, trick_end: 700, finish: 900, round_end: 2000 },
};
