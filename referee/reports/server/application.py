"""The web application of `pitspit serve`, and the HTTP server that it shares with a hosted contest.

`pitspit serve` shows one event's pages. It changes nothing, and it listens only on loopback.
"""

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

from referee.common.errors import InputError, describe_error
from referee.common.text import printable, printable_lines
from referee.games.replay.record import GameRecord
from referee.reports.pages.links import ServedLinks
from referee.reports.server.event_pages import EventPages
from referee.reports.server.results_watcher import ResultsWatcher

HOST = "127.0.0.1"
# The rest of the Content-Security-Policy is in a <meta> element of each page.
_HEADERS = [
    ("Content-Security-Policy", "frame-ancestors 'self'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "private, no-cache"),
    ("Referrer-Policy", "same-origin"),
]


def listen(port: int, host: str = HOST, flag: str = "--port") -> socket.socket:
    """Open a listening socket. Port 0 means any free port.

    Raises InputError if the port cannot be used. Its message tells the user to change `flag`.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(
            f"Port {port} {_port_problem(error)}. Choose another port with {flag}. "
            "Port 0 means any free port."
        ) from None
    # Connections inherit this. Without it, a small body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _port_problem(error: Exception) -> str:
    """Say why a port cannot be used, in words that follow "Port 80"."""
    error_number = error.errno if isinstance(error, OSError) else None
    if error_number == errno.EADDRINUSE:
        return "is taken"
    if error_number == errno.EACCES:
        return "is reserved for root"
    return f"cannot be used ({printable(describe_error(error), 200)})"


def serve(app: Starlette, listener: socket.socket) -> None:
    """Serve `app` until a signal arrives. Ctrl-C raises KeyboardInterrupt."""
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
        """Return the record's text with its control characters escaped."""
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
    if not record.exc_info:
        return True
    exception = record.exc_info[1]
    return not isinstance(exception, asyncio.CancelledError)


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


def create_application(watcher: ResultsWatcher, notes: bool) -> Starlette:
    """Build the application of `pitspit serve`. With `notes`, games show every bot's notes and prints."""

    def seats_with_notes(request: Request, replay: GameRecord) -> list[int]:
        """Return the seats whose notes are shown: all with --notes, or else those of a trial's candidates."""
        candidates = watcher.latest().report.standings.record.event.candidates
        return [number for number, seat in enumerate(replay.seats) if notes or seat.name in candidates]

    pages = EventPages(watcher.latest, ServedLinks(), seats_with_notes)
    # Without this, another site could read the pages by pointing its own host name at loopback.
    host_check = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)
    return Starlette(
        routes=pages.routes(),
        middleware=[host_check],
        exception_handlers={InputError: _explain_read_error, OSError: _explain_read_error},
    )


def _explain_read_error(request: Request, error: Exception) -> Response:
    """Answer with status 500 and the reason why the results could not be read."""
    return PlainTextResponse(printable(describe_error(error)), status_code=500)
