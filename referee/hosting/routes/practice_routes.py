"""The routes of practice runs. Only the entrant who began a run may see it."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.bots.packages.gathering import BUILT_IN_BOTS
from referee.common.text import counted
from referee.hosting import uploads
from referee.hosting.contest import Refusal
from referee.hosting.ladder_runner import stored_balances
from referee.hosting.practice import queue, receiving
from referee.hosting.practice.opponents import find_opponents, rival_names
from referee.hosting.practice.queue import PracticeRun
from referee.hosting.python_error import PythonError, error_in_check
from referee.hosting.routes.authentication import Access, Authenticator, RequestContext
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.routes.upload_receiver import UploadReceiver
from referee.reports.pages.viewer import ViewerLinks, viewer_page
from referee.reports.replays.bot_output import read_bot_output
from referee.reports.replays.loading import open_replay
from referee.tournament.formats.matchmaker import is_within_share


class PracticeRoutes:
    """The handlers of the routes of practice runs."""

    def __init__(self, view: ContestView, authenticator: Authenticator, receiver: UploadReceiver) -> None:
        self._view = view
        self._contest = view.contest
        self._database = view.contest.database
        self._authenticator = authenticator
        self._receiver = receiver

    async def begin_run(self, request: Request) -> Response:
        """Store the request's body as a new practice run, and answer with that run."""
        contest = self._contest
        entrant = await self._authenticator.authorise(request, Access.ENTRANTS)
        assert entrant
        against = await run_in_threadpool(find_opponents, contest, request.query_params.getlist("against"))
        store = partial(receiving.receive, contest, against)
        why_not = partial(receiving.why_cannot_practise, contest, entrant)
        run = await self._receiver.receive(request, entrant, why_not, store)
        return JSONResponse(await run_in_threadpool(self._run_json, run), 201)

    def opponents_api(self, context: RequestContext) -> Response:
        """Send the names that can be practised against. Refuse the request if an ?against= is not one."""
        find_opponents(self._contest, context.request.query_params.getlist("against"))
        return JSONResponse({"built_in": BUILT_IN_BOTS, "playing": rival_names(self._contest)})

    def run_api(self, context: RequestContext) -> Response:
        """Send a run as JSON."""
        return JSONResponse(self._run_json(self._requested_run(context)))

    def run_page(self, context: RequestContext) -> Response:
        """Show a run: what it is waiting for, its error, its games and its check."""
        run = self._requested_run(context)
        return self._view.render(
            "practice",
            context.person,
            styles=["contest/practice.css"],
            run=run,
            progress=self._progress_text(run),
            error=_first_error(run),
        )

    def viewer_page(self, context: RequestContext) -> Response:
        """Show one of a run's games in the viewer, with the notes and prints of the entrant's own bot."""
        run = self._requested_run(context)
        path, seat = self._requested_game(run, context.request.path_params["game"])
        # In the editor's frame there is nothing to go back to.
        back = None if "framed" in context.request.query_params else f"/practice/{run.id}"
        links = ViewerLinks.with_embedded_replay(path, back, "This practice run")
        with open_replay(path) as replay:
            return HTMLResponse(viewer_page(replay, links, read_bot_output(path, replay, [seat])))

    def _requested_run(self, context: RequestContext) -> PracticeRun:
        """Return the run in the request's path. Raises Refusal unless it is the visitor's own."""
        run = queue.find_run(self._database, context.path_number)
        if run is None or run.entrant != context.entrant:
            raise Refusal(404, "You have no such practice run. A run is deleted after a day.")
        return run

    def _requested_game(self, run: PracticeRun, game_text: str) -> tuple[Path, int]:
        """Return the replay of the game with this number, and the entrant's seat in it. Raises Refusal."""
        for number, game in enumerate(run.played, start=1):
            path = queue.replay_path(self._database, run, number)
            if game_text == str(number) and path.is_file():
                return path, game.seat
        raise Refusal(404, "This practice run has no such game. Old games are deleted to make room.")

    def _run_json(self, run: PracticeRun) -> dict[str, Any]:
        check = None
        if run.report is not None:
            check = {"passed": run.report.passed, **asdict(run.report)}
        games = []
        for number, game in enumerate(run.played, start=1):
            games.append(
                {
                    "game": game.game,
                    "page": f"/practice/{run.id}/games/{number}",
                    "seat": game.seat,
                    "bots": game.bots,
                    "scores": game.scores,
                    "faults": game.faults,
                }
            )
        error = _first_error(run)
        return {
            "id": run.id,
            "status": run.status,
            "progress": self._progress_text(run),
            "remark": run.remark,
            "check": check,
            "python_error": asdict(error) if error else None,
            "games": games,
        }

    def _progress_text(self, run: PracticeRun) -> str:
        """Say what an unfinished run is doing or waiting for. For any other run, return ""."""
        if run.status == "waiting":
            earlier_runs = [run_id for run_id in queue.waiting_ids(self._database) if run_id < run.id]
            waiting_uploads = [item for item in uploads.queue(self._database) if item.status == "waiting"]
            ahead = len(earlier_runs) + len(waiting_uploads)
            behind = f", behind {counted(ahead, 'other bot')}" if ahead else ""
            return f"Waiting to be checked{behind} ..."
        if run.status == "checking":
            return "Checking your bot ..."
        if run.status != "playing":
            return ""
        text = f"Playing game {len(run.played) + 1} of {len(run.planned)} ..."
        if not is_within_share(stored_balances(self._database).get(run.entrant, 0.0)):
            text += " You have used your share of the server's time for now, so other games go first."
        return text


def _first_error(run: PracticeRun) -> PythonError | None:
    """Return the first Python error of a run's check or games, or None if it had none."""
    errors = [error_in_check(run.report), *(game.error for game in run.played)]
    return next((error for error in errors if error is not None), None)
