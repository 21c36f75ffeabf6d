"""A game's story: its game events, and the moves that caused none, in order."""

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
    """The index of the latest game event. If the step is `public`, that is the one that it describes."""
    public: bool
    round: int
    time_us: int
    """On the game clock, or 0 in a game with none."""
    seat: int | None
    move: RuledMove | None
    text: str
    private_remark: str
    """What only that seat knew: that it had no choice, or what its fault was."""


def story_steps(history: AnyHistory, seat: int | None = None) -> Iterator[StoryStep]:
    """Yield the whole story, or only what one seat knew.

    Every seat's view is made here, for the terminal and for pages alike. So this is the one place that
    decides what a seat may see.
    """
    sentences = _sentences(history)
    hidden_choices = _hidden_choices(history, seat)
    forfeited = set()
    time_us = 0
    for index, event in enumerate(history.events):
        time_us = getattr(event, "time_us", time_us)
        round_number = history.rounds[index]
        actor = getattr(event, "seat", None)
        move = None
        private_remark = ""
        if seat in (None, actor):
            move = history.by_event.get(index)
            if move:
                private_remark = fault_text(move)
            elif isinstance(event, history.made_by_a_move):
                private_remark = "The referee moved for it." if actor in forfeited else "It had no choice."
        if move and move.entry.ruling is Ruling.FORFEIT:
            forfeited.add(actor)
            time_us = max(time_us, getattr(move.turn, "time_us", 0))
        if move and hidden_choices.get(move.events_before - 1) is move:
            # This move already had a step of its own, at the time when the seat chose it.
            move = None
            private_remark = ""
        yield StoryStep(index, True, round_number, time_us, actor, move, sentences[index], private_remark)
        if seat in forfeited:
            return

        choice = hidden_choices.get(index)
        if choice:
            text = f"{history.names[choice.seat]} chooses {choice.made}, which no other seat sees yet."
            yield _private_step(index, round_number, time_us, choice, text)
        for ended_us, unseen_move, text in history.unseen_moves(index):
            if seat in (None, unseen_move.seat):
                time_us = max(time_us, ended_us)
                yield _private_step(index, round_number, time_us, unseen_move, text)


def _private_step(event: int, round_number: int, time_us: int, move: RuledMove, text: str) -> StoryStep:
    """Return the step for a move that only its own seat knew of."""
    return StoryStep(
        event=event,
        public=False,
        round=round_number,
        time_us=time_us,
        seat=move.seat,
        move=move,
        text=text,
        private_remark=fault_text(move),
    )


@lru_cache(maxsize=1)  # a page holds one game in every seat's view
def _sentences(history: AnyHistory) -> list[str]:
    """Return a sentence for each game event."""
    return [GUIDES[history.replay.game].describe_event(event, history.names) for event in history.events]


def _hidden_choices(history: AnyHistory, seat: int | None) -> dict[int, RuledMove]:
    """Find the seat's moves that took effect only after a game event that it had not seen.

    That happens in Pits' exchange, where two seats choose at once. Each move is under the index of the last
    game event that the seat had seen.
    """
    if history.has_clock:
        return {}
    choices = {}
    for move in history.moves:
        if move.seat == seat and move.made is not None and (move.event or 0) > move.events_before:
            choices[move.events_before - 1] = move
    return choices


def reaches_the_end(history: AnyHistory, story: Sequence[StoryStep]) -> bool:
    """Say whether a story goes to the end of the game. That of a seat which forfeits stops early."""
    return story[-1].event == len(history.events) - 1


def fault_text(move: RuledMove) -> str:
    """Describe a move's strike or forfeit, or return nothing if it had none."""
    incident = move.incident
    if incident is None:
        return ""
    label = f"Strike {move.strikes}" if incident.ruling is Ruling.STRIKE else "Forfeit"
    return f"{label}: {printable(incident.explanation)}."
