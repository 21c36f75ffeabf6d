"""A game as a person would tell it: its events, and the moves that made none, in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pitspit_sdk.protocol.messages import Ruling
from referee.common.text import printable
from referee.games.catalog import GUIDES
from referee.games.history import AnyHistory, RuledMove


@dataclass(frozen=True)
class StoryStep:
    """One step of the story."""

    event: int
    """The index of the latest event, which is this beat's own if `public`."""
    public: bool
    round: int
    time_us: int
    """On the game clock, or 0 in a game with none."""
    seat: int | None
    move: RuledMove | None
    text: str
    aside: str
    """What only that seat knew: that it had no choice, or what its fault was."""


def beats(history: AnyHistory, seat: int | None = None) -> Iterator[StoryStep]:
    """The whole story, or all that one seat knew. Every seat's view, in print or in a page, is made here."""
    sentences, time_us = _sentences(history), 0
    forfeited = set()
    chosen = _chosen_unseen(history, seat)
    for index, event in enumerate(history.events):
        time_us, number = getattr(event, "time_us", time_us), history.rounds[index]
        actor = getattr(event, "seat", None)
        is_known = seat in (None, actor)
        move = history.by_event.get(index) if is_known else None
        aside = fault_text(move) if move else ""
        if is_known and move is None and isinstance(event, history.made_by_a_move):
            aside = "The referee moved for it." if actor in forfeited else "It had no choice."
        if move and move.entry.ruling is Ruling.FORFEIT:
            forfeited.add(actor)
            time_us = max(time_us, getattr(move.turn, "time_us", 0))
        if move and chosen.get(move.events_before - 1) is move:
            move, aside = None, ""
        yield StoryStep(index, True, number, time_us, actor, move, sentences[index], aside)
        if seat in forfeited:
            return
        if early := chosen.get(index):
            text = f"{history.names[early.seat]} chooses {early.made}, which no other seat sees yet."
            yield StoryStep(index, False, number, time_us, seat, early, text, fault_text(early))
        for settled_us, unseen, text in history.unseen_moves(index):
            if seat in (None, unseen.seat):
                time_us = max(time_us, settled_us)
                yield StoryStep(index, False, number, time_us, unseen.seat, unseen, text, fault_text(unseen))


@lru_cache(maxsize=1)  # a page tells one game in every view
def _sentences(history: AnyHistory) -> list[str]:
    return [GUIDES[history.replay.game].narrate(event, history.names) for event in history.events]


def _chosen_unseen(history: AnyHistory, seat: int | None) -> dict[int, RuledMove]:
    """The seat's moves that take effect after an event which it had not seen, by the last one that it had."""
    return {
        move.events_before - 1: move
        for move in ([] if history.has_clock else history.moves)
        if move.seat == seat and move.made is not None and (move.event or 0) > move.events_before
    }


def reaches_the_end(history: AnyHistory, story: Sequence[StoryStep]) -> bool:
    """That of a seat which forfeits stops there."""
    return story[-1].event == len(history.events) - 1


def fault_text(move: RuledMove) -> str:
    if (incident := move.incident) is None:
        return ""
    label = f"Strike {move.strikes}" if incident.ruling is Ruling.STRIKE else "Forfeit"
    return f"{label}: {printable(incident.explanation)}."
