package bot;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import pitspit.v1.*;

/** The strategy: give each legal move a cost, and choose the first move with the lowest cost. */
final class Strategy {
  /**
   * Returns one of the question's legal moves. The game has your seat, your seed and the rules.
   * game.getSeed() is too large for an int. Keep it in a long, or give it to java.util.Random.
   */
  Move chooseMove(GameStart game, Question question) {
    Comparator<Move> byCost =
        question.hasPits()
            ? Comparator.comparingInt(move -> pitsCost(question.getPits(), move))
            : Comparator.comparingInt(move -> spitCost(game.getSpit(), question.getSpit(), move));
    return Collections.min(question.getLegalList(), byCost);
  }

  /** Play many low cards at once, keep cards of one rank together, and save wild cards for the end. */
  private static int pitsCost(PitsView view, Move move) {
    return switch (move.getKindCase()) {
      case MELD -> meldCost(view.getHandList(), move.getMeld());
      case CHOICE -> {
        int worth = worth(move.getChoice().getCard());
        yield view.getPhase() == PitsPhase.PITS_PHASE_PICK ? -worth : worth;
      }
      default -> 30 - view.getHandCount(); // pass
    };
  }

  private static int meldCost(List<Card> hand, Meld meld) {
    List<Card> cards = meld.getCardsList();
    if (cards.size() == hand.size()) {
      return -100;
    }
    int cost = meld.getTopRank() - 3 * cards.size();
    for (Card card : hand) {
      if (cards.contains(card)) {
        cost += isWild(card) ? 8 : 0;
      } else if (cards.stream().anyMatch(played -> rank(played) == rank(card))) {
        cost += 4; // this card would be split from others of its rank
      }
    }
    return cost;
  }

  /**
   * Play a card if you can. The best card is one that another of your cards can follow.
   * Take cards from tall piles first. Slap the smaller centre pile.
   */
  private static int spitCost(SpitRules rules, SpitView view, Move move) {
    List<Pile> stocks = view.getMine().getStocksList();
    return switch (move.getKindCase()) {
      case PLAY -> {
        Card card = move.getPlay().getCard();
        boolean followed =
            stocks.stream().anyMatch(pile -> pile.getSize() > 0 && adjacent(rules, pile.getTop(), card));
        yield (followed ? -20 : -10) - stocks.get(move.getPlay().getStock()).getSize();
      }
      case SHIFT -> -stocks.get(move.getShift().getStock()).getSize();
      case SLAP -> view.getCentres(move.getSlap().getCentre()).getSize();
      default -> 0; // wait
    };
  }

  private static int rank(Card card) {
    return card.getNumber() / 10;
  }

  /** In Pits, twos and jokers are wild, and worth more than an ace (14). */
  private static boolean isWild(Card card) {
    return rank(card) == 2 || rank(card) > 14;
  }

  private static int worth(Card card) {
    return isWild(card) ? 15 : rank(card);
  }

  private static boolean adjacent(SpitRules rules, Card one, Card other) {
    int low = Math.min(rank(one), rank(other));
    int high = Math.max(rank(one), rank(other));
    return high == 14 ? low == 2 || (low == 13 && rules.getAceWraps()) : high - low == 1;
  }
}
