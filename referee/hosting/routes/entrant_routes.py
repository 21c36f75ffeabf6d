"""What an entrant sees and does: their uploads, their logs and their appeals."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from referee.common.errors import InputError
from referee.common.text import printable_lines
from referee.hosting import appeals, people, receiving, uploads
from referee.hosting.contest import ContestEvent
from referee.hosting.deadline import stored_deadline
from referee.hosting.routes.authentication import RequestContext, status_of
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.uploads import Refusal, Upload
from referee.reports.pages.game_list import NUMBER
from referee.reports.replays.bot_output import logs_of

_MOST_LOGS_LISTED = 200


class EntrantRoutes:
    def __init__(self, view: ContestView) -> None:
        self._view, self._contest, self._database = view, view.contest, view.contest.database

    def home(self, context: RequestContext, refused: InputError | None = None) -> Response:
        """Show the entrant's page. After a refused appeal it shows why, and the form keeps its text."""
        return self._view.page(
            "entrant",
            context.person,
            status_of(refused) if refused else 200,
            live=refused is None,
            problem=refused and str(refused),
            uploads=uploads.uploads_of(self._database, context.entrant),
            playing=uploads.games_by_upload(self._contest),
            refusal=receiving.refusal_for(self._contest, context.entrant, time.time()),
            events=self._view.begun(),
            appeals=appeals.appeals(self._database, context.entrant),
            typed=context.form or context.request.query_params,
        )

    def me(self, context: RequestContext) -> Response:
        terms, playing = self._contest.terms, uploads.games_by_upload(self._contest)
        refusal = receiving.refusal_for(self._contest, context.entrant, time.time())
        own = uploads.uploads_of(self._database, context.entrant)
        deadline = stored_deadline(self._database).at
        return JSONResponse(
            {
                "name": context.entrant,
                "contest": self._contest.name,
                "games": list(self._contest.settings),
                "deadline": deadline and deadline.isoformat(),
                "upload_bytes": uploads.most_bytes(self._contest, "bot.zip"),
                "upload_encodings": ["gzip"],
                "uploads_per_day": terms.uploads_per_day,
                "refusal": refusal and str(refusal),
                "uploads": [_listed(upload, playing) for upload in own],
            }
        )

    def upload_json(self, upload: Upload) -> dict[str, Any]:
        report, log = uploads.check_of(self._database, upload)
        return {
            **_listed(upload, uploads.games_by_upload(self._contest)),
            "ahead": self._ahead_of(upload),
            "check": report and {"passed": report.passed, **asdict(report)},
            "log": log,
        }

    def upload(self, context: RequestContext) -> Response:
        return JSONResponse(self.upload_json(self._own_upload(context)))

    def upload_page(self, context: RequestContext) -> Response:
        report, log = uploads.check_of(self._database, upload := self._own_upload(context))
        playing = uploads.games_by_upload(self._contest)
        own = uploads.uploads_of(self._database, upload.entrant)
        return self._view.page(
            "upload",
            context.person,
            upload=upload,
            report=report,
            log=log,
            playing=playing.get(upload.id, []),
            versions_in_play=[(each, playing[each.id]) for each in own if each.id in playing],
            ahead=self._ahead_of(upload),
        )

    def choose(self, context: RequestContext) -> Response:
        receiving.choose(self._contest, self._own_upload(context))
        return RedirectResponse("/me", 303)

    def appeal(self, context: RequestContext) -> Response:
        event = self._view.event_named(context.form.get("event", ""))
        if not NUMBER.fullmatch(game := context.form.get("game", "").strip()):
            raise InputError("Give the game's number, as the list of games has it.")
        standings = self._view.snapshot(event).report.standings
        appeals.lodge(
            self._database, context.entrant, event, standings, int(game), context.form.get("text", "")
        )
        return RedirectResponse("/me#appeals", 303)

    def logs(self, context: RequestContext) -> Response:
        event, logs = self._logs(context)
        latest = sorted(logs, key=lambda name: logs[name].stat().st_mtime, reverse=True)[:_MOST_LOGS_LISTED]
        return self._view.page("logs", context.person, live=False, event=event, logs=latest, count=len(logs))

    def log(self, context: RequestContext) -> Response:
        if (path := self._logs(context)[1].get(context.request.path_params["log"])) is None:
            raise Refusal(404, "You have no such log, or its leg is not over.")
        return PlainTextResponse(printable_lines(path.read_bytes().decode(errors="replace")))

    def _logs(self, context: RequestContext) -> tuple[ContestEvent, dict[str, Path]]:
        """Those of a leg in play could tell the cards of a deal to the bot's author."""
        event = self._view.event_named(context.request.path_params["event"])
        finished = sum(
            leg.digest is not None for leg in self._view.snapshot(event).report.standings.record.legs
        )
        return event, {
            log.stem: log for log in logs_of(self._contest.folder_of(event), context.entrant, finished)
        }

    def _own_upload(self, context: RequestContext) -> Upload:
        upload = uploads.upload_numbered(self._database, context.number)
        if upload is None or context.person not in (upload.entrant, people.ORGANISER):
            raise Refusal(404, "You have no such upload.")
        return upload

    def _ahead_of(self, upload: Upload) -> int:
        line = [each.id for each in uploads.queue(self._database)] if upload.status == "waiting" else []
        return line.index(upload.id) if upload.id in line else 0


def _listed(upload: Upload, playing: dict[int, list[str]]) -> dict[str, Any]:
    return {
        "id": upload.id,
        "file": upload.file_name,
        "sha256": upload.sha256,
        "size": upload.size,
        "at": datetime.fromtimestamp(upload.arrived, UTC).isoformat(),
        "status": upload.status,
        "playing": playing.get(upload.id, []),
    }
