"""The contest's front page: the game, the deadline, who leads, and the standings of each event."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup
from starlette.responses import Response

from referee.common.text import counted
from referee.hosting import uploads
from referee.hosting.contest import ContestEvent
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.routes.contest_view import ContestView, EventView
from referee.hosting.routes.featured_games import FeaturedGames, example_turns
from referee.reports.pages.markdown import render_untrusted
from referee.tournament.record.chain import Disqualification, Removal
from referee.tournament.standings import overall
from referee.tournament.standings.standings import Standing

_SECONDS_BY_UNIT = {"day": 24 * 3600, "hour": 3600, "minute": 60}


class FrontPage:
    """Renders the front page. It reads no more of a long ladder than of a short one."""

    def __init__(self, view: ContestView) -> None:
        self._view = view
        self._contest = view.contest
        self._featured_games = FeaturedGames(view)

    def render(self, person: str | None) -> Response:
        """Return the page as this person sees it."""
        contest = self._contest
        phase = contest_phase(contest)  # This comes first, so that the standings are at least as new.
        events = self._view.event_views()
        return self._view.render(
            "home",
            person,
            phase=phase,
            styles=["contest/prose.css", "contest/card-table.css", "contest/home.css"],
            about=self._about,
            events=events,
            leaders=_leaders(events),
            featured_games={game: self._featured_games.latest(game) for game in contest.settings},
            example_turns=example_turns,
            time_until=lambda timestamp: time_left_text(timestamp - time.time()),
            result=_contest_result(events) if phase is Phase.OVER else None,
            queue_length=len(uploads.queue(contest.database)),
        )

    @cached_property
    def _about(self) -> Markup:
        return render_untrusted(self._contest.terms.about)


def time_left_text(seconds: float) -> str:
    """Return a time as in "3 days", rounded down."""
    for unit, unit_seconds in _SECONDS_BY_UNIT.items():
        if seconds >= 2 * unit_seconds:
            return counted(int(seconds // unit_seconds), unit)
    return "Under 2 minutes"


def _leaders(events: Sequence[EventView]) -> dict[str, tuple[EventView, list[Standing]]]:
    """Return the best entrants of each game that has any, with the event that they lead.

    That is the final once it has results, and the ladder until then.
    """
    leaders: dict[str, tuple[EventView, list[Standing]]] = {}
    for view in events:
        standings = view.report.standings
        places = standings.entrant_places()
        best = [row for row in standings.rows if places.get(row.bot) == 1]
        if best:
            leaders.setdefault(view.event.game, (view, best))
    return leaders


@dataclass(frozen=True)
class _ContestResult:
    """The result of a contest that is over, as its front page announces it."""

    headline: str
    doubts: list[str]
    disqualifications: list[tuple[ContestEvent, Disqualification | Removal]]
    """All those in the finals, and those of a champion on a ladder."""


def _contest_result(events: Sequence[EventView]) -> _ContestResult:
    """Name the champion of all the finals together, with everything that a reader should know about it."""
    finals = {view.event: view.report.standings for view in events if view.event.kind == "final"}
    all_standings = list(finals.values())
    rows = overall.overall(all_standings)
    doubts = overall.champion_doubts(all_standings, rows)
    for final, standings in finals.items():
        doubts += [f"The {final.title}: {doubt}" for doubt in overall.doubts(standings)]
    champions = overall.champions(rows)
    disqualifications = []
    for view in events:
        for disqualification in view.report.standings.record.disqualified.values():
            if view.event in finals or disqualification.bot in champions:
                disqualifications.append((view.event, disqualification))
    return _ContestResult(overall.champion_text(rows), doubts, disqualifications)
