"""The routes for the organiser's audit page, which looks for bots that help each other."""

from starlette.responses import RedirectResponse, Response

from referee.hosting.audits import Audits
from referee.hosting.routes.authentication import RequestContext
from referee.hosting.routes.contest_view import ContestView, event_links
from referee.service.auditing import MAX_LADDER_GAMES
from referee.service.progress import ProgressCallback, make_warn
from referee.tournament.standings.audit import words

_MAX_PAIRS_SHOWN = 50


class AuditRoutes:
    """The handlers of the audit's routes. Only the organiser may use them."""

    def __init__(self, view: ContestView, on_progress: ProgressCallback) -> None:
        self._view = view
        self._audits = Audits(view.contest, make_warn(on_progress))

    def page(self, context: RequestContext) -> Response:
        """Show the latest audit of each event, with a button that starts a new one."""
        return self._view.render(
            "audit",
            context.person,
            events=self._audits.events(),
            runs=self._audits.latest,
            is_busy=self._audits.running() is not None,
            words=words,
            event_links=event_links,
            max_ladder_games=MAX_LADDER_GAMES,
            max_pairs=_MAX_PAIRS_SHOWN,
        )

    def start(self, context: RequestContext) -> Response:
        """Start an audit of the event that the form names."""
        event = self._view.find_event(context.form.get("event", ""))
        self._audits.start(event)
        return RedirectResponse(f"/organiser/audit#{event.name}", 303)
