"""The organiser's page: who is missing or failing, the queue, and the appeals."""

import threading

from starlette.responses import RedirectResponse, Response

from referee.common.errors import InputError
from referee.hosting import appeals, checker, people, uploads
from referee.hosting.deadline import release_final
from referee.hosting.notices import Notices
from referee.hosting.routes.authentication import RequestContext, status_of
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.uploads import Refusal
from referee.service.progress import ProgressCallback
from referee.tournament.standings.voiding import why_it_no_longer_counts

_VERDICTS: dict[str, appeals.Verdict] = {"uphold": "upheld", "reject": "rejected", "close": "closed"}


class OrganiserRoutes:
    def __init__(self, view: ContestView, notices: Notices, on_progress: ProgressCallback) -> None:
        self._view = view
        self._contest = view.contest
        self._database = view.contest.database
        self._notices = notices
        self._on_progress = on_progress
        self._deciding = threading.Lock()

    def home(self, context: RequestContext, refused: InputError | None = None) -> Response:
        """Show the organiser's page. After a refused answer it shows why, and the form keeps its text."""
        database, latest, names = (
            self._database,
            uploads.latest_uploads(self._database),
            people.entrants(self._database),
        )
        entered = {
            entry.name for game in self._contest.settings for entry in uploads.chosen_entries(database, game)
        }
        failed = [latest[name] for name in names if name in latest and latest[name].status == "failed"]
        all_appeals = appeals.appeals(database)
        return self._view.page(
            "organiser",
            context.person,
            status_of(refused) if refused else 200,
            live=refused is None,
            problem=refused and str(refused),
            typed_reasons={context.number: context.form.get("reason", "")} if refused else {},
            invited=len(names),
            entered=entered,
            absent=[name for name in names if name not in latest],
            failing=[(upload, uploads.check_of(database, upload)[0]) for upload in failed],
            queue=uploads.queue(database),
            appeals=all_appeals,
            overtaken=self._overtaken(all_appeals),
            notices=self._notices.texts(),
        )

    def decide(self, context: RequestContext) -> Response:
        verdict = _VERDICTS.get(context.form.get("verdict", ""))
        if verdict is None:
            raise InputError("Uphold the appeal, or reject it.")
        with self._deciding:  # a double click sends two requests at once
            appeals.decide(
                self._contest, context.number, verdict, context.form.get("reason", ""), self._on_progress
            )
        return RedirectResponse("/organiser#appeals", 303)

    def start_final(self, context: RequestContext) -> Response:
        release_final(self._database)
        return RedirectResponse("/organiser", 303)

    def give_up(self, context: RequestContext) -> Response:
        if (upload := uploads.upload_numbered(self._database, context.number)) is None:
            raise Refusal(404, "There is no such upload.")
        checker.give_up(self._contest, upload)
        return RedirectResponse("/organiser#queue", 303)

    def _overtaken(self, all_appeals: list[appeals.StoredAppeal]) -> dict[int, str]:
        """Find the open appeals whose games no longer count. Return the reason for each, by its number."""
        standings = {shown.event.name: shown.report.standings for shown in self._view.begun()}
        reasons = {}
        for appeal in all_appeals:
            if appeal.verdict is not None or appeal.event not in standings:
                continue
            if why := why_it_no_longer_counts(standings[appeal.event], appeal.game):
                reasons[appeal.id] = why
        return reasons
