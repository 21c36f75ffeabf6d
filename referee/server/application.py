"""`serve`: one event's pages, read-only, on loopback."""

import errno
import socket

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from referee.errors import InputError, cause_of
from referee.pages.links import ServedLinks
from referee.replay.record import Replay
from referee.server.event_pages import EventPages
from referee.server.follower import Follower
from referee.text import printable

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
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        known = {errno.EADDRINUSE: "is taken", errno.EACCES: "is reserved for root"}
        problem = (
            known.get(getattr(error, "errno", 0)) or f"cannot be used ({printable(cause_of(error), 200)})"
        )
        raise InputError(
            f"Port {port} {problem}. Name another with {flag}; port 0 is any free one."
        ) from None


def serve(app: Starlette, listener: socket.socket) -> None:
    """Runs until a signal. Ctrl-C raises KeyboardInterrupt."""
    config = uvicorn.Config(
        app,
        headers=_HEADERS,
        log_level="error",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])


def application(follower: Follower, notes: bool) -> Starlette:
    def own_seats(request: Request, replay: Replay) -> range:
        """A trial is its author's own, and shows notes in any case."""
        is_trial = follower.latest().report.standings.record.event.trial is not None
        return range(len(replay.seats) if notes or is_trial else 0)

    return Starlette(
        routes=EventPages(follower.latest, ServedLinks(), own_seats).routes(),
        # Another site's page could otherwise read these, through a name of its own that points at loopback.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)],
        exception_handlers={InputError: _unreadable, OSError: _unreadable},
    )


def _unreadable(request: Request, error: Exception) -> Response:
    return PlainTextResponse(printable(cause_of(error)), status_code=500)
