"""The routes for an entrant's uploads, logs and appeals. `upload_receiver` takes in new uploads."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from referee.bots.packages.gathering import BUILT_IN_BOTS
from referee.common.errors import InputError
from referee.common.text import printable_lines
from referee.hosting import appeals, people, receiving, uploads
from referee.hosting.contest import ContestEvent, Refusal
from referee.hosting.database import ContestDatabase
from referee.hosting.practice import queue as practice_queue
from referee.hosting.practice.opponents import rival_names
from referee.hosting.practice.receiving import why_cannot_practise
from referee.hosting.python_error import error_in_check
from referee.hosting.routes.authentication import RequestContext
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.routes.ladder_view import ResultsByGame, results_of, upload_results
from referee.hosting.upload_source import is_one_python_file
from referee.hosting.uploads import Upload
from referee.reports.pages.game_list import NUMBER_IN_ADDRESS
from referee.reports.replays.bot_output import published_logs

_MAX_LOGS_LISTED = 200
_MAX_PRACTICE_RUNS_LISTED = 10


class EntrantRoutes:
    """The handlers of an entrant's routes. The organiser may also look at any upload."""

    def __init__(self, view: ContestView) -> None:
        self._view = view
        self._contest = view.contest
        self._database = view.contest.database

    def home_page(self, context: RequestContext, form_error: InputError | None = None) -> Response:
        """Show the entrant's page. After a refused appeal it shows why, and the form keeps its text."""
        return self._view.render_with_form(
            "entrant",
            context.person,
            form_error,
            form_values=context.form or context.request.query_params,
            uploads=uploads.uploads_of(self._database, context.entrant),
            games_by_upload=uploads.games_by_upload(self._contest),
            upload_refusal=receiving.why_cannot_upload(self._contest, context.entrant, time.time()),
            practice_refusal=why_cannot_practise(self._contest, context.entrant, time.time()),
            practice_runs=practice_queue.runs_of(self._database, context.entrant, _MAX_PRACTICE_RUNS_LISTED),
            built_in_bots=BUILT_IN_BOTS,
            rivals=rival_names(self._contest),
            events=self._view.event_views(),
            ladders=upload_results(self._view, context.entrant),
            appeals=appeals.list_appeals(self._database, context.entrant),
        )

    def me_api(self, context: RequestContext) -> Response:
        """Send the contest's limits and the entrant's uploads, as JSON."""
        games_by_upload = uploads.games_by_upload(self._contest)
        refusal = receiving.why_cannot_upload(self._contest, context.entrant, time.time())
        practice_refusal = why_cannot_practise(self._contest, context.entrant, time.time())
        entrant_uploads = uploads.uploads_of(self._database, context.entrant)
        ladders = upload_results(self._view, context.entrant)
        deadline = receiving.upload_window(self._contest, context.entrant, time.time()).until
        return JSONResponse(
            {
                "name": context.entrant,
                "contest": self._contest.name,
                "games": list(self._contest.settings),
                "deadline": deadline.isoformat() if deadline else None,
                "upload_bytes": uploads.max_sent_bytes(self._contest, "bot.zip"),
                "upload_encodings": ["gzip"],
                "uploads_per_day": self._contest.terms.uploads_per_day,
                "refusal": str(refusal) if refusal else None,
                "practice_per_day": self._contest.terms.practice_per_day,
                "practice_refusal": str(practice_refusal) if practice_refusal else None,
                "uploads": [_upload_summary(upload, games_by_upload, ladders) for upload in entrant_uploads],
            }
        )

    def upload_api(self, context: RequestContext) -> Response:
        """Send an upload's details, as JSON."""
        upload = requested_upload(self._database, context)
        return JSONResponse(self.upload_details(upload))

    def upload_details(self, upload: Upload) -> dict[str, Any]:
        """Return the JSON object for an upload, with its place in the queue and its check."""
        report, log = uploads.stored_check(self._database, upload)
        check = None
        if report is not None:
            check = {"passed": report.passed, **asdict(report)}
        ladders = upload_results(self._view, upload.entrant)
        summary = _upload_summary(upload, uploads.games_by_upload(self._contest), ladders)
        return {**summary, "ahead": self._count_uploads_ahead(upload), "check": check, "log": log}

    def upload_page(self, context: RequestContext) -> Response:
        """Show an upload, and the result of its check."""
        upload = requested_upload(self._database, context)
        report, log = uploads.stored_check(self._database, upload)
        games_by_upload = uploads.games_by_upload(self._contest)
        versions_in_play = []
        for version in uploads.uploads_of(self._database, upload.entrant):
            if version.id in games_by_upload:
                versions_in_play.append((version, games_by_upload[version.id]))
        return self._view.render(
            "upload",
            context.person,
            upload=upload,
            report=report,
            log=log,
            error=error_in_check(report),
            can_be_edited=is_one_python_file(self._database, upload),
            games_in_play=games_by_upload.get(upload.id, []),
            versions_in_play=versions_in_play,
            ladder_results=results_of(upload.id, upload_results(self._view, upload.entrant)),
            uploads_ahead=self._count_uploads_ahead(upload),
        )

    def choose_upload(self, context: RequestContext) -> Response:
        """Go back to an earlier upload."""
        receiving.choose(self._contest, requested_upload(self._database, context))
        return RedirectResponse("/me", 303)

    def add_appeal(self, context: RequestContext) -> Response:
        """Store the appeal in the form."""
        event = self._view.find_event(context.form.get("event", ""))
        game = context.form.get("game", "").strip()
        if not NUMBER_IN_ADDRESS.fullmatch(game):
            raise InputError("Give the game's number. You can find it in the list of games.")
        text = context.form.get("text", "")
        standings = self._view.standings(event)
        appeals.add_appeal(self._database, context.entrant, event, standings, int(game), text)
        return RedirectResponse("/me#appeals", 303)

    def logs_page(self, context: RequestContext) -> Response:
        """List the entrant's newest logs in one event."""
        event = self._view.find_event(context.request.path_params["event"])
        logs = self._visible_logs(event, context.entrant)
        newest_first = sorted(logs, key=lambda name: logs[name].stat().st_mtime, reverse=True)
        return self._view.render(
            "logs",
            context.person,
            live=False,
            event=event,
            logs=newest_first[:_MAX_LOGS_LISTED],
            log_count=len(logs),
        )

    def log_file(self, context: RequestContext) -> Response:
        """Send one of the entrant's logs, as plain text."""
        event = self._view.find_event(context.request.path_params["event"])
        logs = self._visible_logs(event, context.entrant)
        path = logs.get(context.request.path_params["log"])
        if path is None:
            raise Refusal(404, "You have no such log, or its games are not published yet.")
        text = path.read_bytes().decode(errors="replace")
        return PlainTextResponse(printable_lines(text))

    def _visible_logs(self, event: ContestEvent, entrant: str) -> dict[str, Path]:
        """Return the entrant's logs from the legs and matches that have ended, by name."""
        paths = published_logs(self._contest.folder_of(event), self._view.standings(event), entrant)
        return {path.stem: path for path in paths}

    def _count_uploads_ahead(self, upload: Upload) -> int:
        """Return how many uploads are before this one in the queue, or 0 if it is not waiting."""
        if upload.status != "waiting":
            return 0
        for position, queued in enumerate(uploads.queue(self._database)):
            if queued.id == upload.id:
                return position
        return 0


def requested_upload(database: ContestDatabase, context: RequestContext) -> Upload:
    """Return the upload in the request's path. Raises Refusal unless the visitor may see it."""
    upload = uploads.find_upload(database, context.path_number)
    if upload is None or context.person not in (upload.entrant, people.ORGANISER):
        raise Refusal(404, "You have no such upload.")
    return upload


def _upload_summary(
    upload: Upload, games_by_upload: dict[int, list[str]], ladders: ResultsByGame
) -> dict[str, Any]:
    """Return the short JSON object for an upload, as it appears in a list."""
    return {
        "id": upload.id,
        "file": upload.file_name,
        "sha256": upload.sha256,
        "size": upload.size,
        "at": datetime.fromtimestamp(upload.arrived, UTC).isoformat(),
        "status": upload.status,
        "playing": games_by_upload.get(upload.id, []),
        "ladder": {game: result.as_json() for game, result in results_of(upload.id, ladders).items()},
    }
