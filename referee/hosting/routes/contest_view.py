"""What all the routes share: the published results of each event, and rendering a page of the contest."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from starlette.responses import HTMLResponse

from referee.common.errors import InputError
from referee.hosting import people
from referee.hosting.contest import Contest, ContestEvent, Refusal
from referee.hosting.deadline import stored_deadline
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.routes.authentication import http_status
from referee.reports.pages.links import ServedLinks
from referee.reports.pages.rendering import render_page
from referee.reports.pages.report import Report
from referee.reports.server.results_watcher import HostedResultsWatcher, Snapshot
from referee.tournament.standings.standings import Standings


@dataclass(frozen=True)
class EventView:
    """What the contest's pages show of an event that has begun."""

    event: ContestEvent
    report: Report
    links: ServedLinks
    games_played: int
    """In a final, this includes the games of the open leg, which are not published yet."""


def event_links(event: ContestEvent) -> ServedLinks:
    """Return the addresses of an event's pages."""
    return ServedLinks(f"/{event.name}/", front_page="/")


class ContestView:
    """Follows each event's results folder, and renders pages. Any thread may use it."""

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self._watchers: dict[ContestEvent, HostedResultsWatcher] = {}
        self._watcher_locks = {event: threading.Lock() for event in contest.events()}

    def snapshot(self, event: ContestEvent) -> Snapshot:
        """Return an event's latest published results. Raises Refusal if it has not begun."""
        if not self.contest.has_begun(event):
            condition = "two bots are ready to play" if event.kind == "ladder" else "the deadline has passed"
            raise Refusal(404, f"The {event.title} begins when {condition}.")
        with self._watcher_locks[event]:
            if event not in self._watchers:
                folder = self.contest.folder_of(event)
                self._watchers[event] = HostedResultsWatcher(folder, event.kind, self.contest.opponent_names)
        return self._watchers[event].latest()

    def standings(self, event: ContestEvent) -> Standings:
        """Return an event's latest published standings. Raises Refusal if it has not begun."""
        return self.snapshot(event).report.standings

    def event_views(self) -> list[EventView]:
        """Return a view of each event that has begun, with the finals first."""
        views = []
        for event in self.contest.begun_events():
            report = self.snapshot(event).report
            games_played = self._watchers[event].games_played
            views.append(EventView(event, report, event_links(event), games_played))
        return views

    def find_event(self, name: str) -> ContestEvent:
        """Return the event with this name, such as "ladder-spit". Raises Refusal if there is none."""
        for event in self.contest.events():
            if event.name == name:
                return event
        raise Refusal(404, "This contest has no such ladder or final.")

    def render_with_form(
        self, template: str, person: str | None, form_error: InputError | None, **values: Any
    ) -> HTMLResponse:
        """Render a page that has a form. If the form was refused, the page shows why, and is not live."""
        if form_error is None:
            return self.render(template, person, form_error=None, **values)
        status = http_status(form_error)
        return self.render(template, person, status=status, live=False, form_error=str(form_error), **values)

    def render(
        self,
        template: str,
        person: str | None,
        *,
        status: int = 200,
        live: bool = True,
        phase: Phase | None = None,
        scripts: Sequence[str] = (),
        styles: Sequence[str] = (),
        **values: Any,
    ) -> HTMLResponse:
        """Render a page of the contest for this person. A `live` page keeps itself up to date.

        `phase` is for a caller that has worked it out already. `scripts` and `styles` are the page's own.
        The other `values` go to the template. An entrant sees their own deadline, and their own phase.
        """
        contest = self.contest
        if phase is None or phase is Phase.EXTENDED:
            phase = contest_phase(contest, entrant=person)
        scripts = ["contest/contest.js", *scripts]
        if live:
            scripts.append("common/live.js")
        is_organiser = person == people.ORGANISER
        html = render_page(
            f"contest/{template}.html",
            scripts,
            is_served=True,
            styles=["contest/contest.css", *styles],
            contest=contest,
            phase=phase,
            deadline=stored_deadline(contest.database).of_entrant(person),
            entrant=None if is_organiser else person,
            is_organiser=is_organiser,
            address=contest.database.fact("address"),
            **values,
        )
        return HTMLResponse(html, status)
