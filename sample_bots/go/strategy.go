// The strategy: give each legal move a cost, and choose the first move with the lowest cost.

package main

import (
	"slices"

	"bot/pb"
)

// chooseMove returns one of question.Legal. game has your seat, your seed and the rules.
// game.Seed is too large for an int32. For random choices, use rand.NewSource(int64(game.Seed)).
func chooseMove(game *pb.GameStart, question *pb.Question) *pb.Move {
	cost := func(move *pb.Move) int {
		if view := question.GetPits(); view != nil {
			return pitsCost(view, move)
		}
		return spitCost(game.GetSpit(), question.GetSpit(), move)
	}
	return slices.MinFunc(question.Legal, func(a, b *pb.Move) int { return cost(a) - cost(b) })
}

// Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
func pitsCost(view *pb.PitsView, move *pb.Move) int {
	switch kind := move.Kind.(type) {
	case *pb.Move_Meld:
		cards := kind.Meld.Cards
		if len(cards) == len(view.Hand) {
			return -100
		}
		wilds, stranded := 0, 0
		for _, card := range view.Hand {
			played := slices.Contains(cards, card)
			if played && isWild(card) {
				wilds++
			}
			if !played && slices.ContainsFunc(cards, func(c pb.Card) bool { return rank(c) == rank(card) }) {
				stranded++
			}
		}
		return int(kind.Meld.TopRank) - 3*len(cards) + 8*wilds + 4*stranded
	case *pb.Move_Choice:
		if view.Phase == pb.PitsPhase_PITS_PHASE_PICK {
			return -worth(kind.Choice.Card)
		}
		return worth(kind.Choice.Card)
	default: // pass
		return 30 - len(view.Hand)
	}
}

// Play a card if you can. The best card is one that another of your cards can follow.
// Take cards from tall piles first. Slap the smaller centre pile.
func spitCost(rules *pb.SpitRules, view *pb.SpitView, move *pb.Move) int {
	stocks := view.Mine.Stocks
	switch kind := move.Kind.(type) {
	case *pb.Move_Play:
		follows := func(pile *pb.Pile) bool { return pile.Size > 0 && adjacent(rules, pile.Top, kind.Play.Card) }
		if slices.ContainsFunc(stocks, follows) {
			return -20 - int(stocks[kind.Play.Stock].Size)
		}
		return -10 - int(stocks[kind.Play.Stock].Size)
	case *pb.Move_Shift:
		return -int(stocks[kind.Shift.Stock].Size)
	case *pb.Move_Slap:
		return int(view.Centres[kind.Slap.Centre].Size)
	default: // wait
		return 0
	}
}

func rank(card pb.Card) int { return int(card) / 10 }

// In Pits, twos and jokers are wild, and worth more than an ace (14).
func isWild(card pb.Card) bool { return rank(card) == 2 || rank(card) > 14 }

func worth(card pb.Card) int {
	if isWild(card) {
		return 15
	}
	return rank(card)
}

func adjacent(rules *pb.SpitRules, one, other pb.Card) bool {
	low, high := min(rank(one), rank(other)), max(rank(one), rank(other))
	if high == 14 {
		return low == 2 || (low == 13 && rules.AceWraps)
	}
	return high-low == 1
}
