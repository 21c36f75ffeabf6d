"""A contest's events as anyone may see them, and the frame of its pages."""

import threading
from dataclasses import dataclass
from typing import Any

from starlette.responses import HTMLResponse

from referee.hosting import people
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.deadline import stored_deadline
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.uploads import Refusal
from referee.reports.pages.links import ServedLinks
from referee.reports.pages.rendering import page
from referee.reports.pages.report import Report
from referee.reports.server.results_watcher import HostedResultsWatcher, Snapshot


@dataclass(frozen=True)
class Shown:
    event: ContestEvent
    report: Report
    links: ServedLinks
    games_played: int
    """With those of a leg in play."""


def links_of(event: ContestEvent) -> ServedLinks:
    return ServedLinks(f"/{event.name}/", above="/")


class ContestView:
    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self._followers: dict[ContestEvent, HostedResultsWatcher] = {}
        self._starting = {event: threading.Lock() for event in contest.events()}

    def snapshot(self, event: ContestEvent) -> Snapshot:
        """Raises Refusal for one that has not begun."""
        if not (folder := self.contest.folder_of(event)).exists():
            when = "two bots are in" if event.kind == "ladder" else "the deadline has passed"
            raise Refusal(404, f"The {event.title} begins once {when}.")
        with self._starting[event]:
            if event not in self._followers:
                self._followers[event] = HostedResultsWatcher(folder, event.kind, self.contest.opponent_names)
        return self._followers[event].latest()

    def begun(self) -> list[Shown]:
        """Finals first."""
        shown = []
        for event in (event for event in self.contest.events() if self.contest.folder_of(event).exists()):
            report = self.snapshot(event).report
            shown.append(Shown(event, report, links_of(event), self._followers[event].games_played))
        return shown

    def event_named(self, name: str) -> ContestEvent:
        for event in self.contest.events():
            if event.name == name:
                return event
        raise Refusal(404, "This contest has no such ladder or final.")

    def page(
        self,
        template: str,
        person: str | None,
        status: int = 200,
        live: bool = True,
        phase: Phase | None = None,
        **values: Any,
    ) -> HTMLResponse:
        """Render a page of the contest. `phase` is for a caller that has worked it out already."""
        contest = self.contest
        phase = phase or contest_phase(contest)
        text = page(
            f"contest/{template}.html",
            ["contest/contest.js", *["common/live.js"] * live],
            is_served=True,
            styles=["contest/contest.css"],
            contest=contest,
            phase=phase,
            deadline=stored_deadline(contest.database),
            entrant=person or None,
            is_organiser=person == people.ORGANISER,
            address=contest.database.fact("address"),
            **values,
        )
        return HTMLResponse(text, status)
