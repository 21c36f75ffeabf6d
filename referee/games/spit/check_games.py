"""Games of Spit that bring every kind of question to a bot."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from pitspit_sdk import spit
from pitspit_sdk.games.machine import Move, Turn
from referee.games.check_games import Drill, Sparring, drill_key

_DRILL_LAYOUTS = 20


def _kind_of(turn: spit.Turn) -> str:
    lacks_centre = any(centre.top is None for centre in turn.centres)
    return "one_centre" if turn.phase == "play" and lacks_centre else turn.phase


def _kinds_under(rules: spit.Rules) -> dict[str, str]:
    later = {"one_centre": "a layout with one centre pile"} if rules.max_layouts > 1 else {}
    return {"play": "a play", "must_move": "the question without wait", "slap": "the slap", **later}


def _drills(kind: str, rules: spit.Rules) -> Iterator[Drill]:
    for number in count():
        key, seat = drill_key(kind, number), number % 2
        if kind == "one_centre":  # under this house rule, no game is won before such a layout
            long = replace(rules, max_layouts=_DRILL_LAYOUTS, win="short_layout")
            yield Drill(key, long, seat, (_idle, _eager)[number % 2])
        else:
            yield Drill(
                key, replace(rules, max_layouts=1), seat, _idle, _wait if kind == "must_move" else None
            )


def _larger_centre(game: spit.Game) -> int:
    return int(len(game.centres[1]) > len(game.centres[0]))


def _wait(turn: Turn) -> Move | None:
    """A bot that never waits is never asked the question without `wait`. A wait makes no event."""
    return spit.WAIT if spit.WAIT in turn.legal else None


def _eager(game: spit.Game, seat: int, bot: int) -> Move:
    return spit.Slap(1 - _larger_centre(game)) if game.phase == "slap" else game.legal(seat)[0]


def _idle(game: spit.Game, seat: int, bot: int) -> Move:
    """Waits whenever it may, and takes the larger pile."""
    if game.phase == "slap":
        return spit.Slap(_larger_centre(game))
    return spit.WAIT if spit.WAIT in game.legal(seat) else game.legal(seat)[0]


SPARRING = Sparring(_kind_of, _kinds_under, _drills, _eager)
