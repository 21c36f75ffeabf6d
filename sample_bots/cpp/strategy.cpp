// The strategy: give each legal move a cost, and choose the first move with the lowest cost.

#include "strategy.h"

#include <algorithm>

namespace {

int Rank(int card) { return card / 10; }

// In Pits, twos and jokers are wild, and worth more than an ace (14).
bool IsWild(int card) { return Rank(card) == 2 || Rank(card) > 14; }
int Worth(int card) { return IsWild(card) ? 15 : Rank(card); }

bool Adjacent(const pb::SpitRules& rules, int one, int other) {
  const int low = std::min(Rank(one), Rank(other)), high = std::max(Rank(one), Rank(other));
  return high == 14 ? low == 2 || (low == 13 && rules.ace_wraps()) : high - low == 1;
}

// Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
int PitsCost(const pb::PitsView& view, const pb::Move& move) {
  switch (move.kind_case()) {
    case pb::Move::kMeld: {
      const auto& cards = move.meld().cards();
      if (cards.size() == view.hand_size()) return -100;
      int cost = static_cast<int>(move.meld().top_rank()) - 3 * cards.size();
      for (int card : view.hand()) {
        const auto same_rank = [&](int played) { return Rank(played) == Rank(card); };
        if (std::count(cards.begin(), cards.end(), card) > 0) {
          cost += IsWild(card) ? 8 : 0;
        } else if (std::any_of(cards.begin(), cards.end(), same_rank)) {
          cost += 4;  // this card would be split from others of its rank
        }
      }
      return cost;
    }
    case pb::Move::kChoice: {
      const int worth = Worth(move.choice().card());
      return view.phase() == pb::PITS_PHASE_PICK ? -worth : worth;
    }
    default:  // pass
      return 30 - view.hand_size();
  }
}

// Play a card if you can. The best card is one that another of your cards can follow.
// Take cards from tall piles first. Slap the smaller centre pile.
int SpitCost(const pb::SpitRules& rules, const pb::SpitView& view, const pb::Move& move) {
  const auto& stocks = view.mine().stocks();
  const auto size = [](const pb::Pile& pile) { return static_cast<int>(pile.size()); };
  switch (move.kind_case()) {
    case pb::Move::kPlay: {
      const bool followed = std::any_of(stocks.begin(), stocks.end(), [&](const pb::Pile& pile) {
        return pile.size() > 0 && Adjacent(rules, pile.top(), move.play().card());
      });
      return (followed ? -20 : -10) - size(stocks[move.play().stock()]);
    }
    case pb::Move::kShift:
      return -size(stocks[move.shift().stock()]);
    case pb::Move::kSlap:
      return size(view.centres(move.slap().centre()));
    default:  // wait
      return 0;
  }
}

}  // namespace

pb::Move ChooseMove(const pb::GameStart& game, const pb::Question& question) {
  const auto cost = [&](const pb::Move& move) {
    return question.has_pits() ? PitsCost(question.pits(), move)
                               : SpitCost(game.spit(), question.spit(), move);
  };
  return *std::min_element(question.legal().begin(), question.legal().end(),
                           [&](const pb::Move& a, const pb::Move& b) { return cost(a) < cost(b); });
}
