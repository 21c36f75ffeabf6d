"""The strategy: give each legal move a cost, and choose the first move with the lowest cost."""

from pitspit_sdk import Bot, Card, Move, pits, run, spit


def worth(card: Card) -> int:
    """In Pits, twos and jokers are wild, and worth more than an ace (14)."""
    return 15 if card.is_wild else card.rank


def pits_cost(turn: pits.Turn, move: Move) -> int:
    """Play many low cards at once, keep cards of one rank together, and save wild cards for the end."""
    match move:
        case pits.Meld(cards=cards, top_rank=top_rank):
            kept = [card for card in turn.hand if card not in cards]
            if not kept:
                return -100
            wilds = sum(card.is_wild for card in cards)
            stranded = sum(any(played.rank == card.rank for played in cards) for card in kept)
            return top_rank - 3 * len(cards) + 8 * wilds + 4 * stranded
        case pits.Choice(card=card):
            return -worth(card) if turn.phase == "pick" else worth(card)
        case _:  # pass
            return 30 - len(turn.hand)


def spit_cost(turn: spit.Turn, move: Move) -> int:
    """Play a card if you can. The best card is one that another of your cards can follow.

    Take cards from tall piles first. Slap the smaller centre pile.
    """
    stocks = turn.mine.stocks
    match move:
        case spit.Play(card=card, stock=stock):
            followed = any(pile.top and spit.fits(pile.top, card, turn.rules) for pile in stocks)
            return (-20 if followed else -10) - stocks[stock].size
        case spit.Shift(stock=stock):
            return -stocks[stock].size
        case spit.Slap(centre=centre):
            return turn.centres[centre].size
        case _:  # wait
            return 0


class Starter(Bot):
    def pits(self, turn: pits.Turn) -> Move:
        return min(turn.legal, key=lambda move: pits_cost(turn, move))

    def spit(self, turn: spit.Turn) -> Move:
        return min(turn.legal, key=lambda move: spit_cost(turn, move))


if __name__ == "__main__":
    run(Starter())
