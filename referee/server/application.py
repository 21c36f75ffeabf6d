"""The live report and every game's viewer, read-only, on loopback.

No path comes from a request: the only files sent are replays, found by their game's number.
"""

import errno
import socket
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from referee.disputes.asides import read_asides
from referee.disputes.parting import parting
from referee.errors import InputError, cause_of
from referee.pages.report import report_page
from referee.pages.viewer import Twin, viewer_page
from referee.replay import file
from referee.replay.record import Replay
from referee.replay.retrace import Disagreement
from referee.results import layout
from referee.results.pairing import twin_of
from referee.results.plan import LegPlan
from referee.server.follower import Follower
from referee.server.listing import NUMBER, list_games, read_choice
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
    """A trial is its author's own, and shows notes in any case."""

    def report(request: Request) -> Response:
        snapshot = follower.latest()
        try:
            choice = read_choice(request.query_params, snapshot.report.standings.record.known)
        except InputError as error:
            raise HTTPException(400, str(error)) from None
        tag = f'"{snapshot.version}"'
        if request.headers.get("If-None-Match") == tag:
            return Response(status_code=304, headers={"ETag": tag})
        page = report_page(snapshot.report, list_games(snapshot.report.standings.summaries, choice))
        return HTMLResponse(page, headers={"ETag": tag})

    def replay_path(request: Request) -> Path:
        game = request.path_params["game"]
        if (
            not NUMBER.fullmatch(game)
            or not (path := layout.find_replay(follower.folder, int(game))).is_file()
        ):
            raise HTTPException(
                404, f"No game {printable(game, 40)} has been played. The games are listed at /."
            )
        return path

    def twin(replay: Replay, event: LegPlan) -> Twin | None:
        game = twin_of(event, replay.place.game)
        if game is None or not (path := layout.find_replay(follower.folder, game)).is_file():
            return None
        if (parted := parting(replay, other := file.read(path))) is None:
            return None
        return Twin(parted, read_asides(path, other).notes.get(parted.move, ""), f"/games/{game}")

    def viewer(request: Request) -> Response:
        path, event = replay_path(request), follower.latest().report.standings.record.event
        replay = file.read(path)
        asides = read_asides(path, replay) if notes or event.trial else None
        try:
            return HTMLResponse(viewer_page(replay, asides, twin(replay, event)))
        except Disagreement as error:
            raise InputError(f"{path} does not follow from the rules: {error}.") from None

    def download(request: Request) -> Response:
        path = replay_path(request)
        attachment = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(file.read_bytes(path), headers=attachment, media_type="application/octet-stream")

    return Starlette(
        routes=[Route("/", report), Route("/games/{game}.replay", download), Route("/games/{game}", viewer)],
        # Another site's page could otherwise read these, through a name of its own that points at loopback.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)],
        exception_handlers={InputError: _unreadable, OSError: _unreadable},
    )


def _unreadable(request: Request, error: Exception) -> Response:
    return PlainTextResponse(printable(cause_of(error)), status_code=500)
