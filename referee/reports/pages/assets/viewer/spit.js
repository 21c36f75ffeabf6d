// The Spit table, on the game clock. Pairs of measurements are for the near side, then the far side.

const SPIT_PLANS = {
  wide: {
    width: 1000, height: 540, scale: 1.18, plateWidth: 200, labelGap: 72,
    firstStock: 280, stockGap: 110, rows: [448, 92], centres: [[440, 262], [560, 262]],
    spitPiles: [[880, 448], [120, 92]], plates: [[118, 448], [882, 92]], rests: [[720, 245], [280, 295]],
  },
  tall: {
    width: 400, height: 440, scale: 0.8, plateWidth: 300, labelGap: 50,
    firstStock: 52, stockGap: 74, rows: [342, 98], centres: [[159, 212], [241, 212]],
    spitPiles: [[356, 212], [44, 212]], plates: [[200, 420], [200, 20]], rests: [[300, 205], [98, 225]],
  },
};
const HAND_PATH =
  "M20 78 18 64Q8 54 3 43c-2-6 5-8 8-3l6 8V14c0-6 9-6 9 0V36 7c0-6 9.5-6 9.5 0V35 10c0-6 9-6 9 0V37 19c0-6 8.5-6 8.5 0V50q0 9-5 15l-1 13Z";
// A hand spends this share of its reach in getting to the card, and the rest in carrying it.
const FETCHING = 0.35;
// A move that does not land is drawn this far along, so that the card that beat it still shows.
const SHORT_OF_THE_PILE = 0.62;
const STOCKS = 5;
const RETURN_US = 150_000;

function between(from, to, share) {
  const clamped = Math.max(0, Math.min(1, share));
  return from.map((start, axis) => start + (to[axis] - start) * clamped);
}

// "9h(4)" is four cards with the nine of hearts on top.
function pilesIn(text) {
  return [...text.matchAll(/(\w\w)\((\d+)\)|-|missing/g)].map(([, top, size]) => ({ top, size: Number(size ?? 0) }));
}

// The names of a pile's spots, from the bottom.
function stacked({ top, size }, place) {
  return Array.from({ length: size }, (_, z) => (top && z === size - 1 ? top : `${place} ${z}`));
}

class SpitTable {
  constructor() {
    const stage = (this.stage = new Stage(SPIT_PLANS));
    stage.element.classList.add("spit");
    const addPile = () => ({ slot: stage.add("slot"), label: stage.add("label") });
    this.centres = [addPile(), addPile()];
    this.seats = film.names.map((_, seat) => ({
      ...stage.addPlate(seat),
      stocks: Array.from({ length: STOCKS }, addPile),
      spitPile: addPile(),
      hand: inSeatColour(stage.add("hand", svg("svg", { viewBox: "0 0 64 80" }, svg("path", { d: HAND_PATH }))), seat),
      tag: stage.add("tag"),
    }));
  }

  draw(step, time) {
    const table = view.tableAt(step.event);
    const spots = new Map();
    pilesIn(table.centres).forEach((pile, centre) => this.drawCentre(spots, pile, centre, table.takers?.[centre]));
    this.seats.forEach((_, seat) => {
      this.drawRow(spots, seat, table);
      this.drawHand(spots, seat, step, time);
    });
    this.stage.putCards(spots);
  }

  side(seat) {
    return seat === (view.seat ?? 0) ? 0 : 1;
  }

  stockAt(seat, stock) {
    const { firstStock, stockGap, rows } = this.stage.plan;
    return [firstStock + stock * stockGap, rows[this.side(seat)]];
  }

  mark({ slot, label }, [x, y], text, direction = 1) {
    const { scale, labelGap } = this.stage.plan;
    slot.style.transform = `translate(${x}px, ${y}px) scale(${scale * 0.96})`;
    centreOn(label, [x, y + direction * labelGap]);
    setText(label, text);
  }

  drawCentre(spots, pile, centre, taker) {
    const { centres, spitPiles } = this.stage.plan;
    const taken = taker !== undefined;
    this.mark(this.centres[centre], centres[centre], `centre ${centre}${taken ? "" : ` (${pile.size})`}`);
    const [x, y] = taken ? spitPiles[this.side(taker)] : centres[centre];
    stacked(taken ? { size: pile.size } : pile, `centre ${centre}`).forEach((name, z) => {
      spots.set(name, { x, y, z: 60 + z, turn: tilt(z + centre * 4) * 1.5, look: taken ? "" : "covered" });
    });
  }

  drawRow(spots, seat, table) {
    const { stocks, spitPile, plate, figure, chip } = this.seats[seat];
    const { scale, spitPiles, plates } = this.stage.plan;
    const side = this.side(seat);
    const outwards = side === 0 ? 1 : -1;
    const piles = pilesIn(table[`row${seat}`]);
    piles.forEach((pile, stock) => {
      const [x, y] = this.stockAt(seat, stock);
      this.mark(stocks[stock], [x, y], `stock ${stock}`, outwards);
      stacked(pile, `stock ${seat} ${stock}`).forEach((name, z) => {
        spots.set(name, { x, y: y - outwards * z * 4 * scale, z: z + 1 });
      });
    });
    const spitCards = stacked({ size: Number(table[`row${seat}`].match(/(\d+) spit/)[1]) }, `spit ${seat}`);
    const [x, y] = spitPiles[side];
    this.mark(spitPile, [x, y], table.takers ? "" : `${spitCards.length} to spit`);
    spitCards.forEach((name, z) => spots.set(name, { x: x - z * 0.4, y: y - z * 0.4, z: z + 1 }));

    centreOn(plate, plates[side]);
    const held = table.counts?.[seat] ?? piles.reduce((sum, { size }) => sum + size, spitCards.length);
    setText(figure, held === 1 ? "1 card" : `${held} cards`);
    setText(chip, table.forfeited.includes(seat) ? "forfeit" : "", "chip bad");
  }

  // Where a step's move takes its hand: `from` is the card's stock, and `to` is where the hand ends up.
  route({ seat, move }) {
    const { centres, rests } = this.stage.plan;
    const rest = rests[this.side(seat)];
    if (move.type === "wait") return { from: rest, to: rest };
    if (move.type === "slap") return { from: rest, to: centres[move.centre] };
    const from = this.stockAt(seat, move.stock);
    const goal = move.type === "shift" ? this.stockAt(seat, move.space) : centres[move.centre];
    return { from, to: move.outcome === "landed" ? goal : between(from, goal, SHORT_OF_THE_PILE) };
  }

  // Where a hand is at `time`, on its way back from the step `last`.
  idleAt(seat, last, time) {
    const rest = this.stage.plan.rests[this.side(seat)];
    return last ? between(this.route(last).to, rest, (time - last.time) / RETURN_US) : rest;
  }

  drawHand(spots, seat, step, time) {
    const { hand, tag } = this.seats[seat];
    const flies = (other) => other.seat === seat && other.move?.outcome;
    const last = view.steps.findLast((other) => other.index <= step.index && flies(other));
    const next = view.steps.find((other) => other.index > step.index && flies(other));
    const reaching = next && next.move.asked + next.move.thinking;
    const busy = next && next.move.seen <= step.event && reaching < time && next.move.type !== "wait";
    let at = this.idleAt(seat, last, busy ? reaching : time);

    const since = last ? time - last.time : Infinity;
    const recent = last?.round === step.round && since < RETURN_US ? last.move : null;
    const missed = recent && recent.outcome !== "landed" && recent.type !== "wait";
    if (missed && spots.has(recent.card)) {
      const { from, to } = this.route(last);
      const [x, y] = between(to, from, since / RETURN_US);
      spots.set(recent.card, { x, y, z: 500, turn: 8, look: "late" });
    }
    if (busy) {
      const { from, to } = this.route(next);
      const share = (time - reaching) / next.move.reach;
      at = share < FETCHING ? between(at, from, share / FETCHING) : between(from, to, (share - FETCHING) / (1 - FETCHING));
      if (next.move.card && share >= FETCHING) spots.set(next.move.card, { x: at[0], y: at[1], z: 600 + seat, look: "carried" });
    }

    const { scale, rests } = this.stage.plan;
    const side = this.side(seat);
    // The hand holds a card by its near edge, clear of the index.
    const [gripX, gripY] = [(side === 0 ? -4 : 16) * scale, (side === 0 ? 24 : -26) * scale];
    const turn = side === 0 ? 10 : 194;
    hand.style.transform = `translate(${at[0] + gripX}px, ${at[1] + gripY}px) rotate(${turn}deg) scale(${scale * 0.9})`;
    centreOn(tag, missed ? this.route(last).to : [rests[side][0], rests[side][1] - gripY * 0.4]);
    if (recent?.fault) setText(tag, "fault", "tag bad");
    else if (missed) setText(tag, recent.card && recent.outcome === "dropped" ? "dropped" : "too late", "tag bad");
    else setText(tag, last === step && last.move.type === "wait" ? "waits" : "", "tag");
  }
}

const GAME = {
  Table: SpitTable, hasClock: true, speed: 0.5, roundStart: "layout_start",
  holdMs: { layout_start: 600, spit_call: 300, layout_end: 600 },
};
