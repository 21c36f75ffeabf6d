"""Games of Spit that bring every kind of question to a bot."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from pitspit_sdk import spit
from pitspit_sdk.games.machine import Move, Turn
from referee.games.check_games import CheckGame, CheckGamePlanner, check_game_key

_LONG_GAME_LAYOUTS = 20


def _kind_of(turn: spit.Turn) -> str:
    lacks_centre = any(centre.top is None for centre in turn.centres)
    return "one_centre" if turn.phase == "play" and lacks_centre else turn.phase


def _kinds_under(rules: spit.Rules) -> dict[str, str]:
    kinds = {"play": "a play", "must_move": "the question without wait", "slap": "the slap"}
    if rules.max_layouts > 1:
        kinds["one_centre"] = "a layout with one centre pile"
    return kinds


def _games_for(kind: str, rules: spit.Rules) -> Iterator[CheckGame]:
    """Yield games that are likely to bring this kind of question."""
    for number in count():
        key = check_game_key(kind, number)
        seat = number % 2
        if kind == "one_centre":
            # Under this house rule, no game is won before a layout with one centre pile.
            long_rules = replace(rules, max_layouts=_LONG_GAME_LAYOUTS, win="short_layout")
            style = _always_wait if seat == 0 else _play_first
            yield CheckGame(key, long_rules, seat, style)
        else:
            stand_in = _wait_for_the_bot if kind == "must_move" else None
            yield CheckGame(key, replace(rules, max_layouts=1), seat, _always_wait, stand_in)


def _larger_centre(game: spit.Game) -> int:
    return 1 if len(game.centres[1]) > len(game.centres[0]) else 0


def _wait_for_the_bot(turn: Turn) -> Move | None:
    """Wait in the bot's place, since only a seat that has waited gets the question without `wait`.

    A wait causes no game event, so the bot's view of the game stays true.
    """
    return spit.WAIT if spit.WAIT in turn.legal else None


def _play_first(game: spit.Game, seat: int, bot: int) -> Move:
    """Make the first legal move, and slap the smaller pile."""
    if game.phase == "slap":
        return spit.Slap(1 - _larger_centre(game))
    return game.legal(seat)[0]


def _always_wait(game: spit.Game, seat: int, bot: int) -> Move:
    """Wait where that is legal, and slap the larger pile."""
    if game.phase == "slap":
        return spit.Slap(_larger_centre(game))
    return spit.WAIT if spit.WAIT in game.legal(seat) else game.legal(seat)[0]


CHECK_GAMES = CheckGamePlanner(
    kind_of=_kind_of, kinds_under=_kinds_under, games_for=_games_for, usual_strategy=_play_first
)
