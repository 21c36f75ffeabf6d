"""The proxy through which a build with no network of its own reaches the registries and the mirrors.

It is our own because it must listen inside the build's network, and add a mirror's password, which the build
may not see, to requests that go on over TLS. All that it is sent is a stranger's.

The organiser chose the mirrors and build.hosts, so they may be anywhere. Nobody chose the registries that the
tools name, so they must not be on this machine or its local network.
"""

import base64
import http.client
import selectors
import shutil
import socket
import threading
import urllib.request
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from referee.bots.builds import addresses
from referee.bots.builds.registries import is_registry
from referee.bots.runtime.python_host import interpreter
from referee.common.errors import cause_of
from referee.common.text import printable

PORT = 3128
ADDRESS = f"http://127.0.0.1:{PORT}"
_MOST_CONNECTIONS = 128
_MOST_REFUSALS_KEPT = 5
_SILENCE_S = 300
_USUAL_PORTS = {"http": 80, "https": 443}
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
    """Those that the organiser chose: each a name, with a port if that is not the usual one."""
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

    def is_chosen(self, target: SplitResult) -> bool:
        """Whether the organiser named this host and port, as a mirror or in build.hosts."""
        return _short_name(target) in self.hosts or _full_name(target) in self.hosts

    def note_refusal(self, target: SplitResult) -> None:
        name = _short_name(target)
        if name not in self.refused and len(self.refused) < _MOST_REFUSALS_KEPT:
            self.refused.append(name)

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
        target = urlsplit(f"https://{self.path}")
        is_chosen = self.server.is_chosen(target)
        try:
            is_allowed = is_chosen or is_registry(_short_name(target))
            remote = _connect(target, may_be_local=is_chosen) if is_allowed else None
        except OSError as error:
            return self._fail(target, error)
        if remote is None:
            return self._refuse(target)
        with remote:
            self.send_response(200)
            self.end_headers()
            _relay(self.connection, remote)

    def do_GET(self) -> None:
        target = urlsplit(
            f"http://{self.headers.get('Host', '')}{self.path}" if self.path[:1] == "/" else self.path
        )
        headers = {name: value for name, value in self.headers.items() if name.lower() in _PASSED_ON}
        if mirror := self.server.stand_ins.get(target.netloc):
            headers |= _login("Authorization", mirror)
        elif target.scheme != "http":
            return self._refuse(target)
        elif not self.server.is_chosen(target):
            return self._redirect_to_tls(target)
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

    def _redirect_to_tls(self, target: SplitResult) -> None:
        """Send a request for a registry on to its https address. Only a tunnel checks where a name leads."""
        try:
            is_allowed = is_registry(_short_name(target))
        except OSError as error:
            return self._fail(target, error)
        if not is_allowed:
            return self._refuse(target)
        self.send_response(301)
        self.send_header("Location", target._replace(scheme="https", netloc=_short_name(target)).geturl())
        self.end_headers()

    def _refuse(self, target: SplitResult) -> None:
        self.server.note_refusal(target)
        self.send_error(403, "Not a package registry, and not in build.hosts")

    def _fail(self, target: SplitResult, error: OSError) -> None:
        self.server.failure = f"{_origin(target)} cannot be reached ({printable(cause_of(error), 200)})"
        self.send_error(502)

    def log_message(self, *_: Any) -> None:
        pass


def _host(address: SplitResult) -> str:
    """Return the host as a URL spells it, with an IPv6 address in brackets."""
    host = address.hostname or ""
    return f"[{host}]" if ":" in host else host


def _port(address: SplitResult) -> int:
    return address.port or _USUAL_PORTS.get(address.scheme, 0)


def _full_name(address: SplitResult) -> str:
    return f"{_host(address)}:{_port(address)}"


def _short_name(address: SplitResult) -> str:
    """Return the host, with its port only if that is not the usual one."""
    return _host(address) if _port(address) == _USUAL_PORTS.get(address.scheme) else _full_name(address)


def _origin(address: SplitResult) -> str:
    """Return the scheme, host and port. They are written anew, so that we connect to what was checked."""
    return f"{address.scheme}://{_short_name(address)}"


def _login(header: str, address: SplitResult) -> dict[str, str]:
    pair = f"{unquote(address.username or '')}:{unquote(address.password or '')}"
    return {header: f"Basic {base64.b64encode(pair.encode()).decode()}"} if "@" in address.netloc else {}


def _connect(target: SplitResult, may_be_local: bool) -> socket.socket:
    """Connect to the target, through the organiser's own proxy if there is one. Raises OSError."""
    host = target.hostname or ""
    port = _port(target)
    proxy = urllib.request.getproxies().get("https")
    if proxy is not None and not urllib.request.proxy_bypass(host):
        if not may_be_local:
            with suppress(socket.gaierror):  # on some networks only the proxy can look up outside names
                _require_public(addresses.resolve(host, port))
        return _tunnel(proxy, host, port)
    found = addresses.resolve(host, port)
    if not may_be_local:
        _require_public(found)
    # Connect to the addresses that were checked. A second look-up of the name could give others.
    for address in found[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), _SILENCE_S)
    return socket.create_connection((found[-1], port), _SILENCE_S)


def _require_public(found: list[str]) -> None:
    for address in found:
        if addresses.is_local(address):
            raise PermissionError(
                f"its address {address} is on this machine or its local network; "
                "if builds may use it, add the host to build.hosts"
            )


def _tunnel(proxy: str, host: str, port: int) -> socket.socket:
    upstream = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    link = http.client.HTTPConnection(upstream.hostname or "", upstream.port, timeout=_SILENCE_S)
    link.set_tunnel(host, port, _login("Proxy-Authorization", upstream))
    link.connect()
    return link.sock


def _relay(one: socket.socket, other: socket.socket) -> None:
    with selectors.PollSelector() as waiting:
        waiting.register(one, selectors.EVENT_READ, (one, other))
        waiting.register(other, selectors.EVENT_READ, (other, one))
        while ready := waiting.select(_SILENCE_S):
            for source, sink in (key.data for key, _ in ready):
                if not (chunk := source.recv(1 << 16)):
                    return
                sink.sendall(chunk)
