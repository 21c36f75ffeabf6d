"""`host`: every route of a contest, and to whom it is open."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from referee.errors import Error, InputError, cause_of
from referee.files import sha256_of
from referee.hosting import people, uploads
from referee.hosting.contest import Contest, Event
from referee.hosting.uploads import Refusal
from referee.replay.record import Replay
from referee.results import overall
from referee.results.standings_formats import standings_json
from referee.server.access import Doorkeeper, Open, Visit
from referee.server.contest_view import ContestView, links_of
from referee.server.entrant_routes import EntrantRoutes
from referee.server.etags import respond_if_changed
from referee.server.event_pages import EventPages
from referee.server.intake import Intake
from referee.server.organiser_routes import OrganiserRoutes
from referee.service.progress import Tell, warner

_READ_AHEAD_S = 0.5


class _ContestServer:
    def __init__(self, contest: Contest, tell: Tell) -> None:
        self._contest, self._tell = contest, tell
        self._view, self._door, self._intake = ContestView(contest), Doorkeeper(contest), Intake(contest)
        self._entrants = EntrantRoutes(self._view)

    def routes(self) -> list[Route]:
        entrants, organiser = self._entrants, OrganiserRoutes(self._view, self._tell)
        table = [
            ("GET /", Open.TO_ALL, self._home),
            ("GET /api/standings", Open.TO_ALL, self._standings),
            ("GET /signin", Open.TO_ALL, lambda visit: self._view.page("signin", visit.person, live=False)),
            ("POST /signin", Open.TO_ALL, self._sign_in),
            ("POST /signout", Open.TO_ALL, self._sign_out),
            ("GET /me", Open.TO_ENTRANTS, entrants.home),
            ("GET /api/me", Open.TO_ENTRANTS, entrants.me),
            ("GET /me/logs/{event}", Open.TO_ENTRANTS, entrants.logs),
            ("GET /me/logs/{event}/{log}", Open.TO_ENTRANTS, entrants.log),
            ("POST /me/appeals", Open.TO_ENTRANTS, entrants.appeal),
            ("POST /uploads/{number}/choose", Open.TO_ENTRANTS, entrants.choose),
            ("GET /uploads/{number}", Open.TO_BOTH, entrants.upload_page),
            ("GET /api/uploads/{number}", Open.TO_BOTH, entrants.upload),
            ("GET /organiser", Open.TO_THE_ORGANISER, organiser.home),
            ("POST /organiser/appeals/{number}", Open.TO_THE_ORGANISER, organiser.decide),
            ("POST /organiser/uploads/{number}", Open.TO_THE_ORGANISER, organiser.give_up),
        ]
        routes = [
            Route(path, self._door.guarded(to, partial(_answer_with_etag, answer)), methods=[method])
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
        tasks = [
            asyncio.create_task(work) for work in (self._intake.close_at_the_deadline(), self._read_ahead())
        ]
        for task in tasks:
            task.add_done_callback(_print_failure)
        yield
        for task in tasks:
            task.cancel()

    def refuse(self, request: Request, error: Exception) -> Response:
        status, message = getattr(error, "status", 400), str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        elif not isinstance(error, InputError | ClientDisconnect) or str(self._contest.folder) in message:
            # Its words may name the organiser's paths.
            warner(self._tell)(cause_of(error))
            status, message = 503, "The server has failed, and has told the organiser. Try again later."
        if request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status)
        if "text/html" not in request.headers.get("Accept", "") or status == 503:
            return PlainTextResponse(message, status)
        template = "signin" if status == 401 else "refusal"
        return self._view.page(template, self._door.person(request), status, live=False, message=message)

    async def _read_ahead(self) -> None:
        """So that no reader waits while a large event is read."""
        while True:
            with suppress(Error, OSError):
                await run_in_threadpool(self._view.begun)
            await asyncio.sleep(_READ_AHEAD_S)

    def _home(self, visit: Visit) -> Response:
        events = self._view.begun()
        finals = [shown for shown in events if shown.event.kind == "final"]
        is_begun = all(
            self._contest.desk.fact(f"settled {event.name}") for event in self._contest.events("final")
        )
        is_over = is_begun and all(shown.is_settled for shown in finals)
        champion = is_over and overall.champion_text(
            overall.overall([shown.report.standings for shown in finals])
        )
        doubts = [
            (shown.event, doubt) for shown in finals for doubt in overall.doubts(shown.report.standings)
        ]
        waiting = len(uploads.queue(self._contest.desk))
        return self._view.page(
            "home",
            visit.person,
            events=events,
            finals=finals,
            champion=champion,
            doubts=doubts,
            waiting=waiting,
        )

    def _standings(self, visit: Visit) -> Response:
        games = list(self._contest.settings)
        if (
            game := visit.request.query_params.get("game", "" if games[1:] else games[0]).lower()
        ) not in games:
            raise InputError(f"Name the game, with {' or '.join(f'?game={each}' for each in games)}.")
        if not self._contest.folder_of(ladder := Event("ladder", game)).exists():
            return JSONResponse({"game": game, "games": 0, "standings": [], "legs": [], "rulings": []})
        return JSONResponse(standings_json(self._view.snapshot(ladder).report.standings))

    def _sign_in(self, visit: Visit) -> Response:
        token = visit.form.get("token", "").strip().rpartition("#")[2]
        if (person := people.holder_of(self._contest.desk, token)) is None:
            raise Refusal(
                401, "That token is not known here, or has been replaced. Ask the organiser for a new one."
            )
        onward = RedirectResponse("/organiser" if person == people.ORGANISER else "/me", 303)
        return self._door.remember(visit.request, onward, token)

    def _sign_out(self, visit: Visit) -> Response:
        return self._door.remember(visit.request, RedirectResponse("/", 303), None)

    async def _upload(self, request: Request) -> Response:
        entrant = await self._door.admit(request, Open.TO_ENTRANTS)
        assert entrant
        upload, is_new = await self._intake.take(request, entrant)
        receipt = await run_in_threadpool(self._entrants.upload_json, upload)
        return JSONResponse({**receipt, "unchanged": not is_new}, 201 if is_new else 200)

    def _own_seats(self, request: Request, replay: Replay) -> list[int]:
        return replay.seats_of(self._door.person(request) or "")


def _print_failure(task: asyncio.Task[None]) -> None:
    """Print the traceback of a background task that failed. Nothing awaits it, so nothing else would."""
    if not task.cancelled() and task.exception() is not None:
        traceback.print_exception(task.exception())


def _answer_with_etag(answer: Callable[[Visit], Response], visit: Visit) -> Response:
    """Call `answer`, and send status 304 in place of a page that the browser already has."""
    response = answer(visit)
    if visit.request.method == "POST" or response.status_code != 200:
        return response
    version = sha256_of(bytes(response.body))[:16]
    return respond_if_changed(visit.request, version, lambda: response)


def contest_application(contest: Contest, tell: Tell) -> Starlette:
    server = _ContestServer(contest, tell)
    refusals = dict.fromkeys((HTTPException, Error, OSError, ClientDisconnect), server.refuse)
    return Starlette(routes=server.routes(), lifespan=server.lifespan, exception_handlers=refusals)
