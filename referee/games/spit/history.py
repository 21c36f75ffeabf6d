"""Describing and drawing a recorded game of Spit."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from pitspit_sdk import spit
from pitspit_sdk.games.machine import Event, Move
from pitspit_sdk.games.spit.game import pile
from referee.games.as_json import as_json_value
from referee.games.history import Race, Remark
from referee.games.spit import race_words
from referee.games.spit.flights import FlightHistory, SpitMove
from referee.games.spit.races import races
from referee.games.spit.words import event_text, row_text

_SPIT_TASKS = {
    "play": "",
    "must_move": " Every seat that could move had waited, so it had to move.",
    "slap": " The layout was over, and it had to slap.",
}


class SpitHistory(FlightHistory):
    """A recorded game of Spit."""

    round_word = "layout"
    round_start = spit.LayoutStart
    made_by_a_move = (spit.Landing, spit.LayoutEnd)
    forfeit_cost = ", which is a loss"
    has_clock = True
    stamp_text = race_words.stamp_text

    def table_for_viewer(self, game: spit.Game, event: Event) -> dict[str, Any]:
        """Return the table in the same words as `saw` uses, so that a page stores those words only once."""
        table: dict[str, Any] = {f"row{seat}": row_text(game.row(seat)) for seat in (0, 1)}
        table["centres"] = _centres_text(map(pile, game.centres))
        if isinstance(event, spit.LayoutEnd):
            winner = event.seat
            loser = 1 - event.seat
            table["takers"] = (winner, loser) if event.centre == 0 else (loser, winner)
            table["counts"] = event.card_counts
        return table

    def flight_for_viewer(self, move: SpitMove) -> dict[str, Any]:
        flight = move.flight
        fate = move.fate
        if flight is None or fate is None:
            return {}
        return {
            **as_json_value(flight.move),
            "asked": flight.asked_us,
            "thinking": flight.thinking_us,
            "reach": flight.reach_us,
            "outcome": fate.outcome,
        }

    def saw(self, move: SpitMove) -> str:
        turn = move.turn
        return (
            f"On the table: {_centres_text(turn.centres)}. Its own stocks: {row_text(turn.mine)}. "
            f"The other's: {row_text(turn.theirs)}.{_SPIT_TASKS[turn.phase]}"
        )

    def rule(self, move: SpitMove) -> str:
        return _move_rule(move.turn, move.entry.reply.move)

    def why_legal(self, move: SpitMove) -> str:
        sent = move.made
        if not isinstance(sent, spit.Play):
            return ""
        return f": when it was asked, {sent.card} fitted on {move.turn.centres[sent.centre].top}"

    def strike_rule(self, move: SpitMove) -> str:
        if move.turn.phase == "slap":
            return " A seat whose slap is struck gets the larger pile."
        return " That move is stamped with the time used and the usual reach."

    def stamp_json(self, move: SpitMove) -> dict[str, Any]:
        if move.fate is None:
            return {}
        times = {
            name: getattr(move.flight, name) for name in ("asked_us", "thinking_us", "reach_us", "stamp_us")
        }
        return {**times, "outcome": move.fate.outcome}

    @cached_property
    def races(self) -> list[Race]:
        return [
            replace(
                race,
                table=race_words.race_table(self, race),
                verdict=race_words.race_verdict(self, race),
                rules=race_words.race_rules(race),
            )
            for race in races(self)
        ]

    def slaps(self) -> list[Remark]:
        verdicts = {race.winner: race.verdict for race in self.races if race.kind == "slap"}
        remarks = []
        for index, move in sorted(self.by_event.items()):
            event = self.events[index]
            if isinstance(event, spit.LayoutEnd):
                verdict = verdicts.get(move, "It chose with no race.")
                remarks.append(Remark(move.number, f"{event_text(event, self.names)} {verdict}"))
        return remarks


def _centres_text(centres: Iterable[spit.Pile]) -> str:
    """Describe the centre piles, as in "centre 0 9h(3), centre 1 missing"."""
    parts = []
    for index, centre in enumerate(centres):
        shown = f"{centre.top}({centre.size})" if centre.top else "missing"
        parts.append(f"centre {index} {shown}")
    return ", ".join(parts)


def _move_rule(turn: spit.Turn, sent: Move | None) -> str:
    """State the rule for the kind of move that was sent."""
    if turn.phase == "slap":
        if turn.rules.slap == "finisher":
            return (
                "A seat that cleared its stock chooses a centre pile; if neither did, the earlier slap does."
            )
        return "The earlier slap takes the centre pile that it named, and the other seat takes the other."
    if isinstance(sent, spit.Wait):
        return "A seat may wait for the table to change, unless every seat that could move has just waited."
    if isinstance(sent, spit.Shift):
        return "A face-up stock card may shift to one of the seat's own spaces, if a card lies under it."
    ace = "both the king and the two" if turn.rules.ace_wraps else "the two only"
    return (
        "A face-up stock card may be played on a centre pile whose top card is one rank above or below it. "
        f"The ace lies next to {ace}."
    )
