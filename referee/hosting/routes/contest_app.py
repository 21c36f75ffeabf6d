"""`host`: every route of a contest, and to whom it is open."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from referee.common.errors import Error, InputError, cause_of
from referee.common.files import sha256_of
from referee.games.replay.record import GameRecord
from referee.hosting import people, uploads
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.contest_file import ContestFile
from referee.hosting.notices import Notices
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.routes.authentication import Authenticator, Open, RequestContext, status_of, wants_a_page
from referee.hosting.routes.contest_result import contest_result
from referee.hosting.routes.contest_view import ContestView, links_of
from referee.hosting.routes.deadline_watcher import DeadlineWatcher
from referee.hosting.routes.entrant_routes import EntrantRoutes
from referee.hosting.routes.organiser_routes import OrganiserRoutes
from referee.hosting.routes.upload_receiver import UploadReceiver
from referee.hosting.uploads import Refusal
from referee.reports.server.etags import respond_if_changed
from referee.reports.server.event_pages import EventPages
from referee.service.progress import ProgressCallback, warner
from referee.tournament.standings.export import standings_json

_READ_AHEAD_S = 0.5


class _ContestServer:
    def __init__(
        self, contest: Contest, file: ContestFile, notices: Notices, on_progress: ProgressCallback
    ) -> None:
        self._contest = contest
        self._on_progress = on_progress
        self._view = ContestView(contest)
        self.authenticator = Authenticator(contest)
        self._intake = UploadReceiver(contest)
        self._deadline_watcher = DeadlineWatcher(contest, file, self._intake, notices, on_progress)
        self._entrants = EntrantRoutes(self._view)
        self._organiser = OrganiserRoutes(self._view, notices, on_progress)

    def routes(self) -> list[Route]:
        entrants, organiser = self._entrants, self._organiser
        table = [
            ("GET /", Open.TO_ALL, self._home),
            ("GET /api/standings", Open.TO_ALL, self._standings),
            (
                "GET /signin",
                Open.TO_ALL,
                lambda context: self._view.page("signin", context.person, live=False),
            ),
            ("POST /signin", Open.TO_ALL, self._sign_in),
            ("POST /signout", Open.TO_ALL, self._sign_out),
            ("GET /me", Open.TO_ENTRANTS, entrants.home),
            ("GET /api/me", Open.TO_ENTRANTS, entrants.me),
            ("GET /me/logs/{event}", Open.TO_ENTRANTS, entrants.logs),
            ("GET /me/logs/{event}/{log}", Open.TO_ENTRANTS, entrants.log),
            ("POST /me/appeals", Open.TO_ENTRANTS, self._form(entrants.appeal, entrants.home)),
            ("POST /uploads/{number}/choose", Open.TO_ENTRANTS, entrants.choose),
            ("GET /uploads/{number}", Open.TO_BOTH, entrants.upload_page),
            ("GET /api/uploads/{number}", Open.TO_BOTH, entrants.upload),
            ("GET /organiser", Open.TO_THE_ORGANISER, organiser.home),
            (
                "POST /organiser/appeals/{number}",
                Open.TO_THE_ORGANISER,
                self._form(organiser.decide, organiser.home),
            ),
            ("POST /organiser/final", Open.TO_THE_ORGANISER, organiser.start_final),
            ("POST /organiser/uploads/{number}", Open.TO_THE_ORGANISER, organiser.give_up),
        ]
        routes = [
            Route(path, self.authenticator.guarded(to, partial(_answer_with_etag, answer)), methods=[method])
            for line, to, answer in table
            for method, path in [line.split()]
        ]
        routes.append(Route("/api/uploads", self._upload, methods=["POST"]))
        for event in self._contest.events():
            latest, appeals = partial(self._view.snapshot, event), f"/me?event={event.name}"
            routes += EventPages(latest, links_of(event), self._own_seats, appeals).routes()
        return routes

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(work) for work in (self._deadline_watcher.run(), self._read_ahead())]
        for task in tasks:
            task.add_done_callback(_print_failure)
        yield
        for task in tasks:
            task.cancel()

    def refuse(self, request: Request, error: Exception) -> Response:
        status, message = status_of(error), str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        elif not self._is_the_visitors_mistake(error):
            with suppress(OSError):  # the log may be on a full disk
                warner(self._on_progress)(cause_of(error))
            status, message = 503, "The server has failed, and has told the organiser. Try again later."
        if request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status)
        if not wants_a_page(request) or status == 503:
            return PlainTextResponse(message, status)
        template = "signin" if status == 401 else "refusal"
        return self._view.page(
            template, self.authenticator.person(request), status, live=False, message=message
        )

    def _is_the_visitors_mistake(self, error: Exception) -> bool:
        """Say whether the error's message is for the visitor. One that names the contest's folder is not."""
        is_refusal = isinstance(error, InputError | ClientDisconnect)
        return is_refusal and str(self._contest.folder) not in str(error)

    def _form(
        self,
        handle: Callable[[RequestContext], Response],
        show_again: Callable[[RequestContext, InputError], Response],
    ) -> Callable[[RequestContext], Response]:
        """Wrap a form's handler, so that a browser gets a refused form back with its text."""

        def answer(context: RequestContext) -> Response:
            try:
                return handle(context)
            except InputError as error:
                if wants_a_page(context.request) and self._is_the_visitors_mistake(error):
                    return show_again(context, error)
                raise

        return answer

    async def _read_ahead(self) -> None:
        """So that no reader waits while a large event is read."""
        while True:
            with suppress(Error, OSError):
                await run_in_threadpool(self._view.begun)
            await asyncio.sleep(_READ_AHEAD_S)

    def _home(self, context: RequestContext) -> Response:
        phase = contest_phase(self._contest)  # first, so that the standings are at least as new
        events = self._view.begun()
        return self._view.page(
            "home",
            context.person,
            phase=phase,
            events=events,
            result=contest_result(events) if phase is Phase.OVER else None,
            waiting=len(uploads.queue(self._contest.database)),
        )

    def _standings(self, context: RequestContext) -> Response:
        games = list(self._contest.settings)
        if (
            game := context.request.query_params.get("game", "" if games[1:] else games[0]).lower()
        ) not in games:
            raise InputError(f"Name the game, with {' or '.join(f'?game={each}' for each in games)}.")
        if not self._contest.folder_of(ladder := ContestEvent("ladder", game)).exists():
            return JSONResponse({"game": game, "games": 0, "standings": [], "legs": [], "rulings": []})
        return JSONResponse(standings_json(self._view.snapshot(ladder).report.standings))

    def _sign_in(self, context: RequestContext) -> Response:
        token = context.form.get("token", "").strip().rpartition("#")[2]
        if (person := people.holder_of(self._contest.database, token)) is None:
            raise Refusal(
                401, "That token is not known here, or has been replaced. Ask the organiser for a new one."
            )
        onward = RedirectResponse("/organiser" if person == people.ORGANISER else "/me", 303)
        return self.authenticator.remember(context.request, onward, token)

    def _sign_out(self, context: RequestContext) -> Response:
        return self.authenticator.remember(context.request, RedirectResponse("/", 303), None)

    async def _upload(self, request: Request) -> Response:
        entrant = await self.authenticator.admit(request, Open.TO_ENTRANTS)
        assert entrant
        upload, is_new = await self._intake.take(request, entrant)
        receipt = await run_in_threadpool(self._entrants.upload_json, upload)
        return JSONResponse({**receipt, "unchanged": not is_new}, 201 if is_new else 200)

    def _own_seats(self, request: Request, replay: GameRecord) -> list[int]:
        return replay.seats_of(self.authenticator.person(request) or "")


def _print_failure(task: asyncio.Task[None]) -> None:
    """Print the traceback of a background task that failed. Nothing awaits it, so nothing else would."""
    if not task.cancelled() and task.exception() is not None:
        traceback.print_exception(task.exception())


def _answer_with_etag(answer: Callable[[RequestContext], Response], context: RequestContext) -> Response:
    """Call `answer`, and send status 304 in place of a page that the browser already has."""
    response = answer(context)
    if context.request.method == "POST" or response.status_code != 200:
        return response
    version = sha256_of(bytes(response.body))[:16]
    return respond_if_changed(context.request, version, lambda: response)


def contest_application(
    contest: Contest, file: ContestFile, notices: Notices, on_progress: ProgressCallback
) -> Starlette:
    server = _ContestServer(contest, file, notices, on_progress)
    return Starlette(
        routes=server.routes(),
        lifespan=server.lifespan,
        middleware=[Middleware(server.authenticator.without_storing)],
        exception_handlers=dict.fromkeys((HTTPException, Error, OSError, ClientDisconnect), server.refuse),
    )
