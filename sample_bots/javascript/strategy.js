// The strategy: give each legal move a cost, and choose the first move with the lowest cost.

import { PitsPhase } from "./protocol.js";

const rank = (card) => Math.floor(card / 10);
// In Pits, twos and jokers are wild, and worth more than an ace (14).
const isWild = (card) => rank(card) === 2 || rank(card) > 14;
const worth = (card) => (isWild(card) ? 15 : rank(card));

/**
 * Returns one of question.legal. `game` is the GameStart, with your seat, your seed and the rules.
 * game.seed is an exact Number of up to 53 bits. Operators such as | and >>> keep only 32 of them.
 */
export function chooseMove(game, question) {
  const costs = question.legal.map((move) =>
    question.pits ? pitsCost(question.pits, move) : spitCost(game.spit, question.spit, move),
  );
  return question.legal[costs.indexOf(Math.min(...costs))];
}

// Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
function pitsCost(view, move) {
  switch (move.kind) {
    case "meld": {
      const { cards, topRank } = move.meld;
      const kept = view.hand.filter((card) => !cards.includes(card));
      if (kept.length === 0) return -100;
      const stranded = kept.filter((card) => cards.some((played) => rank(played) === rank(card)));
      return topRank - 3 * cards.length + 8 * cards.filter(isWild).length + 4 * stranded.length;
    }
    case "choice":
      return view.phase === PitsPhase.PITS_PHASE_PICK ? -worth(move.choice.card) : worth(move.choice.card);
    default: // pass
      return 30 - view.hand.length;
  }
}

// Play a card if you can. The best card is one that another of your cards can follow.
// Take cards from tall piles first. Slap the smaller centre pile.
function spitCost(rules, view, move) {
  const { stocks } = view.mine;
  switch (move.kind) {
    case "play": {
      const followed = stocks.some((pile) => pile.size > 0 && adjacent(rules, pile.top, move.play.card));
      return (followed ? -20 : -10) - stocks[move.play.stock].size;
    }
    case "shift":
      return -stocks[move.shift.stock].size;
    case "slap":
      return view.centres[move.slap.centre].size;
    default: // wait
      return 0;
  }
}

function adjacent(rules, one, other) {
  const aceLow = (card) => (rank(card) === 14 ? 1 : rank(card));
  const gap = Math.abs(aceLow(one) - aceLow(other));
  return gap === 1 || (gap === 12 && rules.aceWraps);
}
