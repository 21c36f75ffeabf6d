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
    ("Cache-Control", "no-cache"),
]


def listen(port: int) -> socket.socket:
    """Port 0 is any free one. Raises InputError."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        problem = {errno.EADDRINUSE: "is taken", errno.EACCES: "is reserved for root"}.get(error.errno or 0)
        raise InputError(
            f"Port {port} {problem or f'cannot be used ({error.strerror})'}. "
            "Name another with --port, or leave that out to get a free one."
        ) from None


def serve(follower: Follower, listener: socket.socket, notes: bool) -> None:
    """Runs until a signal. Ctrl-C raises KeyboardInterrupt."""
    config = uvicorn.Config(
        application(follower, notes),
        headers=_HEADERS,
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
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
