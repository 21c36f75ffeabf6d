"""The melds of Pits by brute force, from the wording of the rules. It shares no code with the game.

Cards are their text here, such as "9h" or "RJ".
"""

from itertools import combinations

RANKS = "3456789TJQKA"
ACE = len(RANKS) - 1
EXCHANGE_ORDER = [rank + suit for rank in RANKS + "2" for suit in "cdhs"] + ["BJ", "RJ"]


def is_joker(card):
    return card in ("RJ", "BJ")


def is_wild(card):
    return is_joker(card) or card[0] == "2"


def top_rank(cards, width, length):
    """Return the highest index in RANKS at which the cards make this shape, or None."""
    ranks = [RANKS.index(card[0]) for card in cards if not is_wild(card)]
    if not ranks:
        return ACE if length == 1 else None
    if length == 2 or (width == 1 and length > 1 and any(card[0] == "2" for card in cards)):
        return None
    if any(ranks.count(rank) > width for rank in ranks):
        return None
    tops = [top for top in range(length - 1, ACE + 1) if top - length < min(ranks) and max(ranks) <= top]
    return max(tops, default=None)


def height(cards, width, length, rules):
    """Return a tuple that is greater for the higher of two melds of one shape."""
    rank = top_rank(cards, width, length)
    if rules.lone_wilds == "high" and all(map(is_wild, cards)):
        jokers = sum(map(is_joker, cards))
        if len(cards) == 1:
            rank += {"BJ": 2, "RJ": 3}.get(cards[0], 1)
        elif jokers == len(cards):
            rank += 3
        elif jokers == 0:
            rank += 2
        else:
            rank += 1
    natural = not any(map(is_wild, cards))
    suited = width == 1 and length >= 3 and len({card[1] for card in cards if not is_joker(card)}) == 1
    return (suited, rank, natural) if rules.suited_runs == "outrank" else (rank, natural, suited)


def melds(hand, rules, top=None):
    """Return each legal meld as (cards, cards per rank, ranks), in the order of the rules.

    `top` has the same form.
    """
    hand = sorted(hand, key=EXCHANGE_ORDER.index)
    sizes = range(1, len(hand) + 1) if top is None else [len(top[0])]
    found = []
    for size in sizes:
        for cards in combinations(hand, size):
            for length in range(1, size + 1):
                if size % length == 0 and top_rank(cards, size // length, length) is not None:
                    found.append((cards, size // length, length))
    if top is not None:
        found = [meld for meld in found if meld[1:] == top[1:] and height(*meld, rules) > height(*top, rules)]

    def order(meld):
        return len(meld[0]), meld[2], height(*meld, rules), [*map(EXCHANGE_ORDER.index, meld[0])]

    return sorted(found, key=order)


def plain(meld):
    """Convert one of the game's melds to the form that `melds` returns."""
    return tuple(map(str, meld.cards)), meld.cards_per_rank, meld.ranks
