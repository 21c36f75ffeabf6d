"""Summing up a game: why it ended, the races that each seat lost, and its faults and slaps."""

from dataclasses import dataclass

from referee.games.history import REASONS, AnyHistory, Remark
from referee.reports.replays.heading import ending
from referee.reports.replays.story import fault_text


@dataclass(frozen=True)
class Overview:
    """The summary of one game, safe to print."""

    ending: list[str]
    races_lost: list[dict[str, int]]
    """By seat, then by what the race was lost to. Empty in a game with no clock."""
    faults: list[Remark]
    slaps: list[Remark]


def overview(history: AnyHistory) -> Overview:
    """Sum up a game."""
    lost = []
    if history.has_clock:
        lost = [dict.fromkeys(map(str, REASONS), 0) for _ in history.names]
    for race in history.races:
        lost[race.loser.seat][race.lost_to] += 1
    faults = [
        Remark(move.number, f"{history.names[move.seat]}. {fault_text(move)}")
        for move in history.moves
        if move.incident
    ]
    return Overview(ending(history), lost, faults, history.slaps())


def losses_table(history: AnyHistory, summary: Overview) -> list[list[str]]:
    """Return a table of the races that each seat lost, with a row of headings. Empty if there is no clock."""
    if not summary.races_lost:
        return []
    struck = any(lost["strike"] for lost in summary.races_lost)
    reasons = [reason for reason in REASONS if struck or reason != "strike"]
    rows = [
        [name, *(str(lost[reason]) for reason in reasons)]
        for name, lost in zip(history.names, summary.races_lost, strict=True)
    ]
    return [["Races lost to", *reasons], *rows]
