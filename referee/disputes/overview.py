"""A game at a glance: why it ended, the races that each seat lost, and its strikes, forfeits and slaps."""

from collections.abc import Sequence
from dataclasses import dataclass

from pitspit_sdk import spit
from referee.disputes.heading import ending
from referee.disputes.history import History
from referee.disputes.race_words import race_verdict
from referee.disputes.races import REASONS, Race
from referee.disputes.story import fault_text
from referee.table.narration import narrate


@dataclass(frozen=True)
class Remark:
    move: int
    text: str


@dataclass(frozen=True)
class Overview:
    """All of it is safe to print."""

    ending: list[str]
    races_lost: list[dict[str, int]]
    """By seat, then by what the race was lost to. Empty in Pits."""
    faults: list[Remark]
    slaps: list[Remark]


def overview(history: History, races: Sequence[Race]) -> Overview:
    lost = []
    if history.replay.game == "spit":
        lost = [dict.fromkeys(map(str, REASONS), 0) for _ in history.names]
    for race in races:
        lost[race.loser.seat][race.lost_to] += 1
    faults = [
        Remark(move.number, f"{history.names[move.seat]}. {fault_text(move)}")
        for move in history.moves
        if move.incident
    ]
    slap_races = {race.winner: race for race in races if race.kind == "slap"}
    slaps = []
    for index, event in enumerate(history.events):
        if isinstance(event, spit.LayoutEnd):
            move = history.by_event[index]
            how = race_verdict(history, slap_races[move]) if move in slap_races else "It chose with no race."
            slaps.append(Remark(move.number, f"{narrate(event, history.names)} {how}"))
    return Overview(ending(history), lost, faults, slaps)


def losses_table(history: History, summary: Overview) -> list[list[str]]:
    """The races lost, under a row of headings. Empty in Pits."""
    if not summary.races_lost:
        return []
    struck = any(lost["strike"] for lost in summary.races_lost)
    reasons = [reason for reason in REASONS if struck or reason != "strike"]
    rows = [
        [name, *(str(lost[reason]) for reason in reasons)]
        for name, lost in zip(history.names, summary.races_lost, strict=True)
    ]
    return [["Races lost to", *reasons], *rows]
