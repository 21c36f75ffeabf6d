"""The routes for the organiser's page, which shows the entrants' progress, appeals, queue and disk space."""

import threading

from starlette.responses import RedirectResponse, Response

from referee.common.errors import InputError
from referee.hosting import appeals, checker, people, signup, suspension, uploads
from referee.hosting.appeals import StoredAppeal, Verdict
from referee.hosting.capacity import estimate_final
from referee.hosting.contest import Refusal
from referee.hosting.deadline import release_final
from referee.hosting.disk_space import DiskMeter
from referee.hosting.notices import Notices
from referee.hosting.routes.authentication import RequestContext
from referee.hosting.routes.class_routes import current_results
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.routes.ladder_view import suspended_bots
from referee.service.progress import ProgressCallback
from referee.tournament.standings.voiding import why_it_no_longer_counts

_VERDICTS_BY_BUTTON: dict[str, Verdict] = {"uphold": "upheld", "reject": "rejected", "close": "closed"}


class OrganiserRoutes:
    """The handlers of the routes that only the organiser may use."""

    def __init__(self, view: ContestView, notices: Notices, on_progress: ProgressCallback) -> None:
        self._view = view
        self._contest = view.contest
        self._database = view.contest.database
        self._notices = notices
        self._on_progress = on_progress
        self._answer_lock = threading.Lock()
        self._disk_meter = DiskMeter(view.contest.folder)

    def home_page(self, context: RequestContext, form_error: InputError | None = None) -> Response:
        """Show the organiser's page. After a refused answer it shows why, and the form keeps its text."""
        database = self._database
        latest_uploads = uploads.latest_uploads(database)
        entrants = people.entrants(database)
        failed_checks = []
        for name in entrants:
            upload = latest_uploads.get(name)
            if upload is not None and upload.status == "failed":
                report, _ = uploads.stored_check(database, upload)
                failed_checks.append((upload, report))
        typed_reasons = {}
        if form_error is not None:
            typed_reasons[context.path_number] = context.form.get("reason", "")
        all_appeals = appeals.list_appeals(database)
        ladders = {event.game: self._view.standings(event) for event in self._contest.begun_events("ladder")}
        return self._view.render_with_form(
            "organiser",
            context.person,
            form_error,
            styles=["contest/class.css"],
            results=current_results(self._view),
            removed=people.removed_entrants(database),
            signup=signup.signup_state(database),
            typed_reasons=typed_reasons,
            entrant_count=len(entrants),
            playing_entrants=self._playing_entrants(),
            entrants_without_upload=[name for name in entrants if name not in latest_uploads],
            failed_checks=failed_checks,
            queue=uploads.queue(database),
            appeals=all_appeals,
            why_uncounted=self._why_games_no_longer_count(all_appeals),
            notices=self._notices.texts(),
            suspended_bots=suspended_bots(self._view),
            final_estimate=estimate_final(self._contest, ladders),
            disk=self._disk_meter.read(),
        )

    def answer_appeal(self, context: RequestContext) -> Response:
        """Uphold, reject or close an appeal."""
        verdict = _VERDICTS_BY_BUTTON.get(context.form.get("verdict", ""))
        if verdict is None:
            raise InputError("Uphold the appeal, or reject it.")
        reason = context.form.get("reason", "")
        with self._answer_lock:  # A double click sends two requests at once.
            appeals.answer_appeal(self._contest, context.path_number, verdict, reason, self._on_progress)
        return RedirectResponse("/organiser#appeals", 303)

    def start_final(self, context: RequestContext) -> Response:
        """Start a final that is on hold because the server was down."""
        release_final(self._database)
        return RedirectResponse("/organiser", 303)

    def give_up_upload(self, context: RequestContext) -> Response:
        """Mark an upload as failed, because the server cannot check it."""
        upload = uploads.find_upload(self._database, context.path_number)
        if upload is None:
            raise Refusal(404, "There is no such upload.")
        checker.give_up(self._contest, upload)
        return RedirectResponse("/organiser#queue", 303)

    def clear_suspension(self, context: RequestContext) -> Response:
        """Let a suspended version play on a ladder again."""
        ladder = self._view.find_event(context.request.path_params["event"])
        version = context.path_number
        if ladder.kind != "ladder" or version >= len(self._view.standings(ladder).record.versions):
            raise Refusal(404, "There is no such version on a ladder.")
        suspension.clear_suspension(self._contest, ladder, version)
        return RedirectResponse("/organiser#entrants", 303)

    def _playing_entrants(self) -> set[str]:
        """Return the entrants who have a bot that plays at least one game."""
        names = set()
        for game in self._contest.settings:
            for entry in uploads.chosen_entries(self._database, game):
                names.add(entry.name)
        return names

    def _why_games_no_longer_count(self, all_appeals: list[StoredAppeal]) -> dict[int, str]:
        """Find the open appeals whose games no longer count. Return the reason for each, by its number."""
        standings_by_event = {view.event.name: view.report.standings for view in self._view.event_views()}
        reasons = {}
        for appeal in all_appeals:
            if appeal.verdict is not None or appeal.event not in standings_by_event:
                continue
            reason = why_it_no_longer_counts(standings_by_event[appeal.event], appeal.game)
            if reason:
                reasons[appeal.id] = reason
        return reasons
