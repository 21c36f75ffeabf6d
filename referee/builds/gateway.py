"""The proxy through which a build with no network of its own reaches the registries and the mirrors.

It is our own because it must listen inside the build's network, and add a mirror's password, which the build
may not see, to requests that go on over TLS. All that it is sent is a stranger's.
"""

import base64
import http.client
import selectors
import shutil
import socket
import threading
import urllib.request
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from referee.builds.registries import is_registry
from referee.errors import cause_of
from referee.runtime.python_host import interpreter
from referee.text import printable

PORT = 3128
ADDRESS = f"http://127.0.0.1:{PORT}"
_MOST_CONNECTIONS = 128
_MOST_REFUSALS_KEPT = 5
_SILENCE_S = 300
_PASSED_ON = ("accept", "accept-encoding", "range", "user-agent")
_PASSED_BACK = (
    "content-type",
    "content-length",
    "content-encoding",
    "content-range",
    "location",
    "last-modified",
)
# The first to run in the sandbox: it listens there, hands that socket out, and becomes the build.
_LISTENING = f"""
import os, signal, socket, sys
inside = socket.create_server(("", {PORT}), backlog=1024)
with socket.socket(fileno=int(sys.argv[1])) as out, inside:
    socket.send_fds(out, [b"."], [inside.fileno()])
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
os.execv("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *sys.argv[2:]])
"""


@dataclass
class Gateway:
    hosts: Collection[str]
    """Besides the registries: each a name, with a port if that is not the usual one."""
    stand_ins: Mapping[str, SplitResult]
    """Mirrors with their passwords, by the host and port that the build knows them as."""
    refused: list[str] = field(default_factory=list)
    failure: str | None = None
    """Why a registry or a mirror could not be reached, the last time."""

    @contextmanager
    def opened(self, argv: list[str]) -> Iterator[tuple[list[str], int]]:
        """Gives the command to run in the sandbox in place of `argv`, and a descriptor for it."""
        ours, theirs = socket.socketpair()
        threading.Thread(target=self._serve, args=(ours,), daemon=True).start()
        with theirs:
            yield (
                [str(interpreter()), "-I", "-S", "-c", _LISTENING, str(theirs.fileno()), *argv],
                theirs.fileno(),
            )

    def admits(self, target: SplitResult) -> bool:
        host, usual = (target.hostname or ""), {"http": 80, "https": 443}.get(target.scheme)
        names = [f"{host}:{target.port or usual}", *[host] * (target.port in (None, usual))]
        if usual and (any(name in self.hosts for name in names) or is_registry(names[-1])):
            return True
        if names[-1] not in self.refused and len(self.refused) < _MOST_REFUSALS_KEPT:
            self.refused.append(names[-1])
        return False

    def _serve(self, channel: socket.socket) -> None:
        """Until the channel's other end is closed."""
        room = threading.Semaphore(_MOST_CONNECTIONS)

        def attend(connection: socket.socket) -> None:
            with connection, suppress(OSError, ValueError, http.client.HTTPException):
                _Visit(connection, ("", 0), self)  # type: ignore[arg-type]
            room.release()

        with channel:
            for descriptor in socket.recv_fds(channel, 1, 1, getattr(socket, "MSG_CMSG_CLOEXEC", 0))[1]:
                with socket.socket(fileno=descriptor) as listener, selectors.PollSelector() as waiting:
                    waiting.register(listener, selectors.EVENT_READ)
                    waiting.register(channel, selectors.EVENT_READ)
                    while all(key.fileobj is listener for key, _ in waiting.select()):
                        if room.acquire(timeout=0.1):
                            threading.Thread(target=attend, args=listener.accept()[:1], daemon=True).start()


class _Visit(BaseHTTPRequestHandler):
    """One request, on a connection of its own."""

    server: Any
    timeout, rbufsize = _SILENCE_S, 0  # a buffer would swallow the start of a tunnel's bytes

    def do_CONNECT(self) -> None:
        if not self.server.admits(target := urlsplit(f"https://{self.path}")):
            return self._refuse()
        with closing(_towards(target)) as link:
            try:
                link.connect()
            except OSError as error:
                return self._fail(target, error)
            self.send_response(200)
            self.end_headers()
            _relay(self.connection, link.sock)

    def do_GET(self) -> None:
        target = urlsplit(
            f"http://{self.headers.get('Host', '')}{self.path}" if self.path[:1] == "/" else self.path
        )
        headers = {name: value for name, value in self.headers.items() if name.lower() in _PASSED_ON}
        if mirror := self.server.stand_ins.get(target.netloc):
            headers |= _login("Authorization", mirror)
        elif target.scheme != "http" or not self.server.admits(target):
            return self._refuse()
        origin = _origin(mirror or target)
        path = target._replace(scheme="", netloc="", fragment="", path="/" + target.path.lstrip("/")).geturl()
        opener = urllib.request.OpenerDirector()  # with no handler that follows a redirect
        for kind in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
            opener.add_handler(kind())
        try:
            request = urllib.request.Request(origin + path, headers=headers, method=self.command)
            response = opener.open(request, timeout=_SILENCE_S)
        except OSError as error:
            return self._fail(mirror or target, getattr(error, "reason", error))
        with response:
            self.send_response(response.status)
            for name, value in response.headers.items():
                if name.lower() in _PASSED_BACK:
                    self.send_header(name, value.replace(f"{origin}/", f"http://{target.netloc}/"))
            self.end_headers()
            shutil.copyfileobj(response, self.wfile)

    do_HEAD = do_GET

    def _refuse(self) -> None:
        self.send_error(403, "Not a package registry")

    def _fail(self, target: SplitResult, error: OSError) -> None:
        self.server.failure = f"{_origin(target)} cannot be reached ({printable(cause_of(error), 200)})"
        self.send_error(502)

    def log_message(self, *_: Any) -> None:
        pass


def _origin(address: SplitResult) -> str:
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}"


def _login(header: str, address: SplitResult) -> dict[str, str]:
    pair = f"{unquote(address.username or '')}:{unquote(address.password or '')}"
    return {header: f"Basic {base64.b64encode(pair.encode()).decode()}"} if "@" in address.netloc else {}


def _towards(target: SplitResult) -> http.client.HTTPConnection:
    """Through the organiser's own proxy, if there is one."""
    host, port, proxy = target.hostname or "", target.port or 443, urllib.request.getproxies().get("https")
    if proxy is None or urllib.request.proxy_bypass(host):
        return http.client.HTTPConnection(host, port, timeout=_SILENCE_S)
    upstream = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    link = http.client.HTTPConnection(upstream.hostname or "", upstream.port, timeout=_SILENCE_S)
    link.set_tunnel(host, port, _login("Proxy-Authorization", upstream))
    return link


def _relay(one: socket.socket, other: socket.socket) -> None:
    with selectors.PollSelector() as waiting:
        waiting.register(one, selectors.EVENT_READ, (one, other))
        waiting.register(other, selectors.EVENT_READ, (other, one))
        while ready := waiting.select(_SILENCE_S):
            for source, sink in (key.data for key, _ in ready):
                if not (chunk := source.recv(1 << 16)):
                    return
                sink.sendall(chunk)
