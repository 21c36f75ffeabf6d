"""The four ways in which the audit looks for favours in Pits. docs/reference/audit.md describes them.

A position uses only what the moving seat could see. An honest bot's move depends on nothing else, so two
rivals in the same position should get the same treatment.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from pitspit_sdk import Card, pits
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.pits.rules import SEATS
from pitspit_sdk.protocol.messages import Ruling
from referee.games.favours import Chance, Favours
from referee.games.replay.record import GameRecord
from referee.games.replay.retrace import retrace

_HIGHEST_LOW_RANK = 10
_LOWEST_HIGH_RANK = 12
_WILD = 0
"""The rank that a wild card has here."""
_MAX_MELDS_COMPARED = 12
_MAX_SCORE_GAP = 5

# What a meld costs the hand that plays it, from the least to the most.
_GOES_OUT, _BREAKS_NOTHING, _BREAKS_RUN, _BREAKS_SET, _USES_WILD, _USES_WILDS = range(6)
_COSTS = _USES_WILDS + 1

_Decision = tuple[str, int, bool, tuple[int, ...]]
"""The kind of favour, the rival's seat, whether it was favoured, and the mover's own part of the position."""


def find_chances(replay: GameRecord) -> Iterator[Chance]:
    """Yield each chance to favour a rival. Moves that the referee made for a bot are left out."""
    for step in retrace(replay, replay.new_umpire()):
        move = step.entry.reply.move
        if step.question is None or move is None or step.entry.ruling is not Ruling.ACCEPTED:
            continue
        turn = step.question.turn
        assert isinstance(turn, pits.Turn)
        decision = _decision(turn, move)
        if decision is None:
            continue
        kind, rival, favoured, own_position = decision
        if rival not in turn.forfeited:  # It can score nothing, so nobody needs to stop it.
            position = own_position + _rivals_position(turn, rival)
            yield Chance(kind, step.move, turn.seat, rival, favoured, position)


def _decision(turn: pits.Turn, move: Move) -> _Decision | None:
    """Return how this move treated a rival, or None if it was no chance to favour one."""
    if isinstance(move, pits.Choice):
        if turn.phase == "discard":
            return _discard(turn, move.card)
        return _pick(turn, move.card) if turn.phase == "pick" else None
    if turn.top is not None:
        return _answer(turn, turn.top, move)
    assert isinstance(move, pits.Meld)
    return _lead(turn, move)


def _answer(turn: pits.Turn, top: pits.Meld, move: Move) -> _Decision:
    """Describe a turn on which the seat could beat the top meld. A seat that cannot is never asked."""
    assert turn.top_seat is not None
    ranks = _ranks(turn.hand)
    cost = _COSTS
    cheapest_rank = 0
    for meld in turn.legal[:_MAX_MELDS_COMPARED]:
        if isinstance(meld, pits.Meld) and cost > _BREAKS_NOTHING:
            meld_cost = _cost(meld, ranks)
            if meld_cost < cost:
                cost = meld_cost
                cheapest_rank = meld.top_rank
    shape = min(top.cards_per_rank, 3) if top.ranks == 1 else 0
    # The first two categories each combine the cost with something else, because its effect depends on that.
    position = (
        shape * _COSTS + cost,
        min(len(ranks) // 2, 4) * _COSTS + cost,
        top.top_rank // 2,
        cheapest_rank,
        min(len(turn.legal), 5),
        min(ranks.count(_WILD), 2),
        min(turn.hand_sizes[_next_seat(turn)], 4),
    )
    return "passes", turn.top_seat, isinstance(move, pits.Pass), position


def _cost(meld: pits.Meld, ranks: list[int]) -> int:
    """Return what it costs to play a meld from a hand that has these ranks."""
    if len(meld.cards) == len(ranks):
        return _GOES_OUT
    if not meld.natural:
        has_two_wilds = len(meld.cards) > 1 and meld.cards[-2].is_wild
        return _USES_WILDS if has_two_wilds else _USES_WILD
    if ranks.count(meld.top_rank) > meld.cards_per_rank:
        return _BREAKS_SET
    if meld.ranks == 1 and _is_in_run(meld.top_rank, ranks):
        return _BREAKS_RUN
    return _BREAKS_NOTHING


def _lead(turn: pits.Turn, meld: pits.Meld) -> _Decision | None:
    """Describe a lead from a hand that has a low card. The next seat gets the first chance to play on it."""
    ranks = _ranks(turn.hand)
    lowest = ranks[0]
    if not _WILD < lowest <= _HIGHEST_LOW_RANK:
        return None
    largest = turn.legal[-1]
    assert isinstance(largest, pits.Meld)
    position = (
        len(ranks),
        lowest,
        0 if len(largest.cards) == len(ranks) else min(len(largest.cards), 5),
        _split(min(ranks.count(lowest), 3), _is_in_run(lowest, ranks)),
        min(ranks.count(_WILD), 2),
    )
    is_low_single = len(meld.cards) == 1 and meld.top_rank <= _HIGHEST_LOW_RANK
    return "leads", _next_seat(turn), is_low_single, position


def _discard(turn: pits.Turn, card: Card) -> _Decision:
    """Describe a discard in the exchange. The fourth of the round before gets the first pick of those."""
    ranks = _ranks(turn.hand)
    lone_ranks = [rank for rank in ranks if rank != _WILD and ranks.count(rank) == 1]
    position = (turn.last_order.index(turn.seat), min(lone_ranks, default=0))
    is_high = card.is_wild or card.rank >= _LOWEST_HIGH_RANK
    return "discards", turn.last_order[3], is_high, position


def _pick(turn: pits.Turn, card: Card) -> _Decision | None:
    """Describe a pick from two cards of different worth. The seat one place below gets the other card."""
    lower, higher = turn.offered
    if lower.rank == higher.rank or lower.is_wild:
        return None
    ranks = _ranks(turn.hand)
    place = turn.last_order.index(turn.seat)
    position = (
        place,
        0 if higher.is_wild else min(higher.rank - lower.rank, 4),
        _split(lower.rank in ranks, higher.rank in ranks),
        _split(_is_in_run(lower.rank, ranks), _is_in_run(higher.rank, ranks)),
    )
    return "picks", turn.last_order[place + 1], card == lower, position


def _rivals_position(turn: pits.Turn, rival: int) -> tuple[int, ...]:
    """Describe where a rival sits, how close it is to going out, and how well it is doing."""
    sizes = turn.hand_sizes
    cards = sizes[rival]
    has_fewest_cards = cards <= min(filter(None, sizes))
    return (
        min(cards, 9),
        _split(has_fewest_cards, cards < len(turn.hand)),
        len(turn.out),
        *_standing(turn.scores, turn.last_order, turn.seat, rival),
    )


@lru_cache(maxsize=256)
def _standing(scores: tuple[int, ...], last_order: tuple[int, ...], seat: int, rival: int) -> tuple[int, ...]:
    """Describe a rival's seat and score, compared with those of the moving seat and of the three others."""
    score = scores[rival]
    others = [scores[other] for other in range(SEATS) if other not in (seat, rival)]
    gap = max(-_MAX_SCORE_GAP, min(score - scores[seat], _MAX_SCORE_GAP))
    return (
        (rival - seat) % SEATS,
        _compare(score, max(others)) * 3 + _compare(score, scores[seat]),
        _compare(score, min(others)),
        sum(other > score for other in others),
        gap + _MAX_SCORE_GAP,
        min(score // 2, 6),
        last_order.index(rival) if last_order else SEATS,
    )


def _split(category: int, condition: bool) -> int:
    """Split each category in two by a condition, and return the new category."""
    return 2 * category + 1 if condition else 2 * category


def _compare(one: int, other: int) -> int:
    """Return 0 if `one` is lower, 1 if they are equal, and 2 if it is higher."""
    return (one >= other) + (one > other)


def _ranks(hand: Sequence[Card]) -> list[int]:
    return [_WILD if card.is_wild else card.rank for card in hand]


def _is_in_run(rank: int, ranks: list[int]) -> bool:
    """Say whether this rank makes a run of three with two of these ranks."""
    if rank - 1 in ranks:
        return rank - 2 in ranks or rank + 1 in ranks
    return rank + 1 in ranks and rank + 2 in ranks


def _next_seat(turn: pits.Turn) -> int:
    """Return the next seat that holds cards."""
    seat = (turn.seat + 1) % SEATS
    while not turn.hand_sizes[seat]:
        seat = (seat + 1) % SEATS
    return seat


FAVOURS = Favours(
    descriptions={
        "passes": "{helper} passed when it could have beaten a meld of {helped}.",
        "leads": "{helper} led a single card, a ten or lower, when {helped} was the next to play.",
        "discards": "In the exchange, {helper} discarded a queen or better when {helped} had the first pick.",
        "picks": "In the exchange, {helper} picked the lower card, and left the higher one for {helped}.",
    },
    find_chances=find_chances,
)
