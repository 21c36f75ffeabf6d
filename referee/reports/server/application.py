"""`serve`: one event's pages, read-only, on loopback."""

import asyncio
import errno
import logging
import socket

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import URL, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from referee.common.errors import InputError, cause_of
from referee.common.text import printable, printable_lines
from referee.games.replay.record import GameRecord
from referee.reports.pages.links import ServedLinks
from referee.reports.server.event_pages import EventPages
from referee.reports.server.results_watcher import ResultsWatcher

HOST = "127.0.0.1"
# Each page carries the rest of its policy itself.
_HEADERS = [
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "private, no-cache"),
    ("Referrer-Policy", "same-origin"),
]


def listen(port: int, host: str = HOST, flag: str = "--port") -> socket.socket:
    """Port 0 is any free one. Raises InputError."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        known = {errno.EADDRINUSE: "is taken", errno.EACCES: "is reserved for root"}
        problem = (
            known.get(getattr(error, "errno", 0)) or f"cannot be used ({printable(cause_of(error), 200)})"
        )
        raise InputError(
            f"Port {port} {problem}. Name another with {flag}; port 0 is any free one."
        ) from None
    # Connections inherit this. Without it, a small body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: Starlette, listener: socket.socket) -> None:
    """Runs until a signal. Ctrl-C raises KeyboardInterrupt."""
    _print_logged_errors()
    config = uvicorn.Config(
        _with_relative_redirects(app),
        headers=_HEADERS,
        log_config=None,
        log_level="error",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])


class _PrintableFormatter(logging.Formatter):
    """Escapes control characters, because an exception's message can hold text that a visitor sent."""

    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))


def _print_logged_errors() -> None:
    """Print logged errors on standard error. uvicorn logs the traceback of each bug in a route."""
    handler = logging.StreamHandler()
    handler.setLevel(logging.ERROR)
    handler.setFormatter(_PrintableFormatter("error: %(message)s"))
    handler.addFilter(_is_not_a_cancellation)
    logging.getLogger().addHandler(handler)
    logging.disable(logging.NOTSET)  # every command starts with logging turned off


def _is_not_a_cancellation(record: logging.LogRecord) -> bool:
    """Return False for the traceback of a request that was cancelled because the server is stopping."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _with_relative_redirects(app: ASGIApp) -> ASGIApp:
    """Wrap an application so that its redirects name only a path.

    Starlette adds or removes a final slash by redirecting to a full address that begins with http://.
    Behind a proxy with TLS, that address is wrong.
    """

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_relative(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if "Location" in headers:
                    headers["Location"] = str(URL(headers["Location"]).replace(scheme="", netloc=""))
            await send(message)

        await app(scope, receive, send_relative)

    return wrapped


def application(follower: ResultsWatcher, notes: bool) -> Starlette:
    def own_seats(request: Request, replay: GameRecord) -> list[int]:
        """Return the seats whose notes are shown: all with --notes, or else those of a trial's candidates."""
        candidates = follower.latest().report.standings.record.event.candidates
        return [number for number, seat in enumerate(replay.seats) if notes or seat.name in candidates]

    return Starlette(
        routes=EventPages(follower.latest, ServedLinks(), own_seats).routes(),
        # Another site's page could otherwise read these, through a name of its own that points at loopback.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)],
        exception_handlers={InputError: _unreadable, OSError: _unreadable},
    )


def _unreadable(request: Request, error: Exception) -> Response:
    return PlainTextResponse(printable(cause_of(error)), status_code=500)
