"""The result of a contest that is over, as its front page announces it."""

from collections.abc import Sequence
from dataclasses import dataclass

from referee.hosting.contest import ContestEvent
from referee.hosting.routes.contest_view import Shown
from referee.tournament.record.chain import Disqualification
from referee.tournament.standings import overall


@dataclass(frozen=True)
class ContestResult:
    headline: str
    doubts: list[str]
    disqualifications: list[tuple[ContestEvent, Disqualification]]
    """Those in the finals, and those of a champion on a ladder."""


def contest_result(events: Sequence[Shown]) -> ContestResult:
    """Name the champion over the finals, with all that a reader should know about that title."""
    finals = {shown.event: shown.report.standings for shown in events if shown.event.kind == "final"}
    standings = list(finals.values())
    rows = overall.overall(standings)
    doubts = overall.champion_doubts(standings, rows)
    for final, own_standings in finals.items():
        doubts += [f"The {final.title}: {doubt}" for doubt in overall.doubts(own_standings)]
    champions = overall.champions(rows)
    disqualifications = []
    for shown in events:
        for ruling in shown.report.standings.record.out.values():
            if shown.event in finals or ruling.bot in champions:
                disqualifications.append((shown.event, ruling))
    return ContestResult(overall.champion_text(rows), doubts, disqualifications)
