"""The web application of a contest: every route, who may use it, and how errors are answered."""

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
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from referee.common.errors import Error, InputError, describe_error
from referee.common.files import sha256_of
from referee.games.replay.record import GameRecord
from referee.hosting import receiving
from referee.hosting.contest import Contest
from referee.hosting.contest_file import ContestFile
from referee.hosting.notices import Notices
from referee.hosting.routes.audit_routes import AuditRoutes
from referee.hosting.routes.authentication import (
    Access,
    Authenticator,
    Handler,
    RequestContext,
    accepts_html,
    http_status,
)
from referee.hosting.routes.class_routes import ClassRoutes
from referee.hosting.routes.contest_view import ContestView, event_links
from referee.hosting.routes.deadline_watcher import DeadlineWatcher
from referee.hosting.routes.editor_routes import EditorRoutes
from referee.hosting.routes.entrant_routes import EntrantRoutes
from referee.hosting.routes.ladder_view import upload_number
from referee.hosting.routes.organiser_routes import OrganiserRoutes
from referee.hosting.routes.practice_routes import PracticeRoutes
from referee.hosting.routes.public_routes import PublicRoutes
from referee.hosting.routes.record_routes import RecordRoutes
from referee.hosting.routes.signup_routes import SignupRoutes
from referee.hosting.routes.start_routes import StartRoutes
from referee.hosting.routes.upload_receiver import UploadReceiver
from referee.reports.server.etags import respond_if_changed
from referee.reports.server.event_pages import EventPages
from referee.service.progress import ProgressCallback, make_warn

_PRELOAD_INTERVAL_S = 0.5


def contest_application(
    contest: Contest, file: ContestFile, notices: Notices, on_progress: ProgressCallback
) -> Starlette:
    """Build the web application that `pitspit host` serves."""
    server = _ContestServer(contest, file, notices, on_progress)
    handled_errors = (HTTPException, Error, OSError, ClientDisconnect)
    return Starlette(
        routes=server.routes(),
        lifespan=server.lifespan,
        middleware=[Middleware(server.authenticator.no_store_middleware)],
        exception_handlers=dict.fromkeys(handled_errors, server.error_response),
    )


class _ContestServer:
    """Connects the routes to their handlers, and runs the server's background tasks."""

    def __init__(
        self, contest: Contest, file: ContestFile, notices: Notices, on_progress: ProgressCallback
    ) -> None:
        self._contest = contest
        self._warn = make_warn(on_progress)
        self._view = ContestView(contest)
        self.authenticator = Authenticator(contest)
        self._upload_receiver = UploadReceiver(contest)
        self._deadline_watcher = DeadlineWatcher(contest, file, self._upload_receiver, notices, on_progress)
        self._public_routes = PublicRoutes(self._view, self.authenticator)
        self._start_routes = StartRoutes(self._view)
        self._entrant_routes = EntrantRoutes(self._view)
        self._editor_routes = EditorRoutes(self._view, self.authenticator)
        self._practice_routes = PracticeRoutes(self._view, self.authenticator, self._upload_receiver)
        self._organiser_routes = OrganiserRoutes(self._view, notices, on_progress)
        self._audit_routes = AuditRoutes(self._view, on_progress)

    def routes(self) -> list[Route]:
        """Return all the contest's routes."""
        route = self._route
        public = self._public_routes
        start = self._start_routes
        entrant = self._entrant_routes
        editor = self._editor_routes
        practice = self._practice_routes
        organiser = self._organiser_routes
        record = RecordRoutes(self._view)
        add_appeal = self._keep_form_on_error(entrant.add_appeal, entrant.home_page)
        answer_appeal = self._keep_form_on_error(organiser.answer_appeal, organiser.home_page)
        routes = [
            route("GET", "/", Access.ANYONE, public.home_page),
            route("GET", "/start", Access.ANYONE, start.start_page),
            route("GET", "/docs/", Access.ANYONE, start.docs_index),
            route("GET", "/docs/{path:path}", Access.ANYONE, start.docs_file),
            route("GET", "/starters/{language}.zip", Access.ANYONE, start.starter_zip),
            route("GET", "/download/", Access.ANYONE, start.downloads_page),
            route("GET", "/download/{name}", Access.ANYONE, start.wheel),
            route("GET", "/api/standings", Access.ANYONE, public.standings_api),
            route("GET", "/contest.toml", Access.ANYONE, record.settings_file),
            route("GET", "/{event}/record.zip", Access.ANYONE, record.record_zip),
            route("GET", "/api/notes/{event}", Access.ENTRANTS, record.notes_api),
            route("GET", "/signin", Access.ANYONE, public.sign_in_page),
            route("POST", "/signin", Access.ANYONE, public.sign_in),
            route("POST", "/signout", Access.ANYONE, public.sign_out),
            route("GET", "/me", Access.ENTRANTS, entrant.home_page),
            route("GET", "/api/me", Access.ENTRANTS, entrant.me_api),
            route("GET", "/me/logs/{event}", Access.ENTRANTS, entrant.logs_page),
            route("GET", "/me/logs/{event}/{log}", Access.ENTRANTS, entrant.log_file),
            route("POST", "/me/appeals", Access.ENTRANTS, add_appeal),
            route("POST", "/uploads/{number}/choose", Access.ENTRANTS, entrant.choose_upload),
            route("GET", "/uploads/{number}", Access.SIGNED_IN, entrant.upload_page),
            route("GET", "/api/uploads/{number}", Access.SIGNED_IN, entrant.upload_api),
            route("GET", "/uploads/{number}/file", Access.SIGNED_IN, editor.upload_file),
            route("GET", "/api/uploads/{number}/source", Access.ENTRANTS, editor.source_api),
            route("GET", "/editor", Access.ENTRANTS, editor.editor_page),
            route("GET", "/api/draft", Access.ENTRANTS, editor.draft_api),
            route("GET", "/practice/{number}", Access.ENTRANTS, practice.run_page),
            route("GET", "/practice/{number}/games/{game}", Access.ENTRANTS, practice.viewer_page),
            route("GET", "/api/opponents", Access.ENTRANTS, practice.opponents_api),
            route("GET", "/api/practice/{number}", Access.ENTRANTS, practice.run_api),
            route("GET", "/organiser", Access.ORGANISER, organiser.home_page),
            route("POST", "/organiser/appeals/{number}", Access.ORGANISER, answer_appeal),
            route("GET", "/organiser/audit", Access.ORGANISER, self._audit_routes.page),
            route("POST", "/organiser/audit", Access.ORGANISER, self._audit_routes.start),
            route("POST", "/organiser/final", Access.ORGANISER, organiser.start_final),
            route("POST", "/organiser/uploads/{number}", Access.ORGANISER, organiser.give_up_upload),
            route(
                "POST",
                "/organiser/{event}/suspensions/{number}",
                Access.ORGANISER,
                organiser.clear_suspension,
            ),
            # The bodies of these are not forms, so their handlers check the access themselves.
            Route("/api/uploads", self._receive_upload, methods=["POST"]),
            Route("/api/practice", practice.begin_run, methods=["POST"]),
            Route("/api/draft", editor.save_draft, methods=["POST"]),
            *self._class_routes(),
        ]
        for event in self._contest.events():
            get_snapshot = partial(self._view.snapshot, event)
            appeal_address = f"/me?event={event.name}"
            upload_of = partial(upload_number, self._contest.database)
            links = event_links(event)
            links.origin = self._contest.database.fact("address") or ""
            pages = EventPages(get_snapshot, links, self._seats_of_visitor, appeal_address, upload_of)
            routes += pages.routes()
        return routes

    def _class_routes(self) -> list[Route]:
        """Return the routes with which people sign up, and with which the organiser manages them."""
        route = self._route
        keep_form = self._keep_form_on_error
        signup = SignupRoutes(self._view, self.authenticator)
        pages = ClassRoutes(self._view)
        organiser_forms = {
            "/organiser/invite": keep_form(pages.invite, pages.invite_page),
            "/organiser/signup": keep_form(pages.change_signup, pages.invite_page),
            "/organiser/entrant/link": keep_form(pages.replace_link, pages.entrant_page),
            "/organiser/entrant/rename": keep_form(pages.rename, pages.entrant_page),
            "/organiser/entrant/extend": keep_form(pages.extend, pages.entrant_page),
            "/organiser/entrant/disqualify": keep_form(pages.disqualify, pages.entrant_page),
            "/organiser/entrant/remove": keep_form(pages.remove, pages.entrant_page),
        }
        # The zip is streamed, so it has no body from which to make an ETag.
        submissions_zip = self.authenticator.protect(Access.ORGANISER, pages.submissions_zip)
        return [
            route("GET", "/signup", Access.ANYONE, signup.page),
            route("POST", "/signup", Access.ANYONE, keep_form(signup.sign_up, signup.page)),
            route("GET", "/organiser/invite", Access.ORGANISER, pages.invite_page),
            route("GET", "/organiser/entrant", Access.ORGANISER, pages.entrant_page),
            route("GET", "/organiser/entrants.csv", Access.ORGANISER, pages.results_csv),
            Route("/organiser/submissions.zip", submissions_zip, methods=["GET"]),
            *(route("POST", path, Access.ORGANISER, handler) for path, handler in organiser_forms.items()),
        ]

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        """Run the background tasks for as long as the server runs."""
        tasks = [
            asyncio.create_task(self._deadline_watcher.run()),
            asyncio.create_task(self._preload_events()),
        ]
        for task in tasks:
            task.add_done_callback(_print_failure)
        yield
        for task in tasks:
            task.cancel()

    def error_response(self, request: Request, error: Exception) -> Response:
        """Answer a request that raised an error: with JSON, plain text or a page, to suit the client."""
        if isinstance(error, HTTPException):
            status = error.status_code
            message = error.detail
        elif self._is_visitors_mistake(error):
            status = http_status(error)
            message = str(error)
        else:
            with suppress(OSError):  # The log may be on a full disk.
                self._warn(describe_error(error))
            status = 503
            message = "The server has failed, and has told the organiser. Try again later."
        if request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status)
        if not accepts_html(request) or status == 503:
            return PlainTextResponse(message, status)
        template = "signin" if status == 401 else "refusal"
        person = self.authenticator.identify(request)
        return self._view.render(template, person, status=status, live=False, message=message)

    def _route(self, method: str, path: str, access: Access, handler: Handler) -> Route:
        endpoint = self.authenticator.protect(access, partial(_respond_with_etag, handler))
        return Route(path, endpoint, methods=[method])

    def _is_visitors_mistake(self, error: Exception) -> bool:
        """Return whether the error's message is for the visitor. One that names our folder is not."""
        if not isinstance(error, InputError | ClientDisconnect):
            return False
        return str(self._contest.folder) not in str(error)

    def _keep_form_on_error(
        self, handler: Handler, show_form_again: Callable[[RequestContext, InputError], Response]
    ) -> Handler:
        """Wrap a form's handler, so that a browser gets a refused form back with its text."""

        def wrapped_handler(context: RequestContext) -> Response:
            try:
                return handler(context)
            except InputError as error:
                if accepts_html(context.request) and self._is_visitors_mistake(error):
                    return show_form_again(context, error)
                raise

        return wrapped_handler

    async def _preload_events(self) -> None:
        """Keep reading the events' new results, so that no visitor waits while a large event is read."""
        while True:
            with suppress(Error, OSError):
                await run_in_threadpool(self._view.event_views)
            await asyncio.sleep(_PRELOAD_INTERVAL_S)

    async def _receive_upload(self, request: Request) -> Response:
        """Store an entrant's upload, and answer with its receipt."""
        entrant = await self.authenticator.authorise(request, Access.ENTRANTS)
        assert entrant
        store = partial(receiving.receive, self._contest)
        why_not = partial(receiving.why_cannot_upload, self._contest, entrant)
        upload, is_new = await self._upload_receiver.receive(request, entrant, why_not, store)
        receipt = await run_in_threadpool(self._entrant_routes.upload_details, upload)
        receipt["unchanged"] = not is_new
        return JSONResponse(receipt, 201 if is_new else 200)

    def _seats_of_visitor(self, request: Request, record: GameRecord) -> list[int]:
        """Return the seats of the visitor's own bot in a game. They may see only those seats' notes."""
        person = self.authenticator.identify(request)
        return record.seats_of(person or "")


def _print_failure(task: asyncio.Task[None]) -> None:
    """Print the traceback of a background task that failed. Nothing awaits it, so nothing else would."""
    if not task.cancelled() and task.exception() is not None:
        traceback.print_exception(task.exception())


def _respond_with_etag(handler: Handler, context: RequestContext) -> Response:
    """Call `handler`, and send status 304 in place of a page that the browser already has."""
    response = handler(context)
    if context.request.method == "POST" or response.status_code != 200 or isinstance(response, FileResponse):
        return response
    version = sha256_of(bytes(response.body))[:16]
    return respond_if_changed(context.request, version, lambda: response)
