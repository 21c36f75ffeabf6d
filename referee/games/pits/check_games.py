"""Games of Pits that bring every kind of question to a bot."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from pitspit_sdk import pits
from pitspit_sdk.games.cards import ACE
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.pits.game import deal
from referee.games.check_games import Drill, Sparring, drill_key


def _kind_of(turn: pits.Turn) -> str:
    return turn.phase if turn.phase != "play" else "lead" if turn.top is None else "follow"


def _kinds_under(rules: pits.Rules) -> dict[str, str]:
    exchange = {"give": "giving up a card", "pick": "picking a card", "discard": "discarding"}
    return {"lead": "a lead", "follow": "a meld to beat", **(exchange if rules.rounds > 1 else {})}


def _drills(kind: str, rules: pits.Rules) -> Iterator[Drill]:
    short = replace(rules, rounds=min(2, rules.rounds))
    for key in (drill_key(kind, number) for number in count()):
        if kind in ("lead", "pick", "discard"):  # it deals, nobody stops it, and so it comes first
            yield Drill(key, short, 0, _idle)
        elif kind == "follow":
            yield Drill(key, short, 1, _idle)
        elif _has_no_high_card(key) and _has_equal_highest_cards(key):
            yield Drill(key, short, 4, _spoiling)


def _has_no_high_card(key: bytes) -> bool:
    return not any(card.is_wild or card.rank == ACE for card in deal(key, 1, 0)[4])


def _has_equal_highest_cards(key: bytes) -> bool:
    """In the second round, whoever deals. With one highest card there is no choice, and so no question."""
    hands = (deal(key, 2, dealer)[4] for dealer in range(pits.Game.seats))
    return all(hand[-1].rank == hand[-2].rank for hand in hands)


def _spoiling(game: pits.Game, seat: int, bot: int) -> Move:
    """Looks at the bot's hand, and plays what the bot cannot beat, so that it comes last."""
    legal = game.legal(seat)
    melds = [move for move in legal if isinstance(move, pits.Meld)]
    safe = [meld for meld in melds if not pits.legal_melds(game.hands[bot], meld, game.rules)]
    return max(safe or melds, key=_size, default=legal[0])


def _size(meld: pits.Meld) -> int:
    return len(meld.cards)


def _eager(game: pits.Game, seat: int, bot: int) -> Move:
    """Sheds cards whenever it can, the lowest first."""
    legal = game.legal(seat)
    melds = [move for move in legal if isinstance(move, pits.Meld)]
    return max((meld for meld in melds if meld.top_rank == melds[0].top_rank), key=_size, default=legal[0])


def _idle(game: pits.Game, seat: int, bot: int) -> Move:
    return pits.PASS if pits.PASS in game.legal(seat) else game.legal(seat)[0]


SPARRING = Sparring(_kind_of, _kinds_under, _drills, _eager)
