"""The HTTP proxy through which a build with no network of its own reaches the registries and the mirrors.

We have our own proxy for two reasons. It must listen inside the build's network. It must also add a mirror's
password, which the build may not see, to requests that continue over TLS.

The first process in the sandbox opens a listening socket, passes it out to the referee, and then becomes
the build. The referee accepts connections on that socket, and makes the outgoing ones from its own network.
Everything that the proxy receives is untrusted.

A build may reach two kinds of host:

- *Trusted hosts* are the mirrors and build.hosts. The organiser chose them, so they may be anywhere.
- *Registries* are the hosts that the languages' tools name. Nobody chose them, so they must not be on this
  machine or its local network.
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
from referee.common.errors import describe_error
from referee.common.text import printable

PROXY_PORT = 3128
PROXY_URL = f"http://127.0.0.1:{PROXY_PORT}"
_MAX_CONNECTIONS = 128
_MAX_REFUSED_HOSTS_KEPT = 5
_IDLE_TIMEOUT_S = 300
_DEFAULT_PORTS = {"http": 80, "https": 443}
_FORWARDED_REQUEST_HEADERS = ("accept", "accept-encoding", "range", "user-agent")
_FORWARDED_RESPONSE_HEADERS = (
    "content-type",
    "content-length",
    "content-encoding",
    "content-range",
    "location",
    "last-modified",
)
# This runs first in the sandbox. Its arguments are the descriptor of a channel to the referee, and the
# build's command.
_LISTEN_THEN_EXEC_SCRIPT = f"""
import os, signal, socket, sys
listener = socket.create_server(("", {PROXY_PORT}), backlog=1024)
with socket.socket(fileno=int(sys.argv[1])) as channel, listener:
    socket.send_fds(channel, [b"."], [listener.fileno()])
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
os.execv("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *sys.argv[2:]])
"""


@dataclass
class BuildProxy:
    """The proxy for one build. It remembers what went wrong, so that a failed build can be explained."""

    trusted_hosts: Collection[str]
    """The hosts that the organiser chose. A host with no port is trusted only on the default port."""
    mirrors_by_alias: Mapping[str, SplitResult]
    """Mirrors' real URLs, with their passwords, by the host and port that the build uses for each."""
    refused_hosts: list[str] = field(default_factory=list)
    """The first few hosts that the build asked for and may not reach."""
    failure: str | None = None
    """The latest reason why a registry or a mirror could not be reached."""

    @contextmanager
    def serving(self, argv: list[str]) -> Iterator[tuple[list[str], int]]:
        """Serve one command of the build, until the `with` block ends.

        Yields the command to run in the sandbox instead of `argv`, and a descriptor that it must inherit.
        """
        referee_end, sandbox_end = socket.socketpair()
        threading.Thread(target=self._serve, args=(referee_end,), daemon=True).start()
        with sandbox_end:
            descriptor = sandbox_end.fileno()
            wrapper = [str(interpreter()), "-I", "-S", "-c", _LISTEN_THEN_EXEC_SCRIPT, str(descriptor)]
            yield wrapper + argv, descriptor

    def is_trusted(self, target: SplitResult) -> bool:
        """Return whether the organiser named this host and port, as a mirror or in build.hosts."""
        return _short_name(target) in self.trusted_hosts or _host_and_port(target) in self.trusted_hosts

    def record_refusal(self, target: SplitResult) -> None:
        """Remember that the build asked for a host that it may not reach."""
        name = _short_name(target)
        if name not in self.refused_hosts and len(self.refused_hosts) < _MAX_REFUSED_HOSTS_KEPT:
            self.refused_hosts.append(name)

    def _serve(self, channel: socket.socket) -> None:
        """Receive the listening socket from the sandbox, and serve it until the channel is closed."""
        with channel:
            _, descriptors, _, _ = socket.recv_fds(channel, 1, 1, getattr(socket, "MSG_CMSG_CLOEXEC", 0))
            if not descriptors:  # the sandbox did not start
                return
            with socket.socket(fileno=descriptors[0]) as listener:
                self._accept_connections(listener, channel)

    def _accept_connections(self, listener: socket.socket, channel: socket.socket) -> None:
        """Handle each connection on a thread of its own, until the channel is closed."""
        connection_limit = threading.Semaphore(_MAX_CONNECTIONS)

        def handle(connection: socket.socket) -> None:
            with connection, suppress(OSError, ValueError, http.client.HTTPException):
                _ProxyRequestHandler(connection, ("", 0), self)  # type: ignore[arg-type]
            connection_limit.release()

        with selectors.PollSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            selector.register(channel, selectors.EVENT_READ)
            while True:
                ready = [key.fileobj for key, _ in selector.select()]
                if channel in ready:
                    return
                if connection_limit.acquire(timeout=0.1):
                    connection, _ = listener.accept()
                    threading.Thread(target=handle, args=(connection,), daemon=True).start()


class _ProxyRequestHandler(BaseHTTPRequestHandler):
    """Handles one request from a build. Each request has a connection of its own."""

    server: Any
    """The BuildProxy."""
    timeout = _IDLE_TIMEOUT_S
    rbufsize = 0  # a buffer would swallow the first bytes of a tunnel

    def do_CONNECT(self) -> None:
        """Open a tunnel to a trusted host or a registry."""
        target = urlsplit(f"https://{self.path}")
        is_trusted = self.server.is_trusted(target)
        remote = None
        try:
            if is_trusted or is_registry(_short_name(target)):
                remote = _connect(target, may_be_local=is_trusted)
        except OSError as error:
            self._report_unreachable(target, error)
            return
        if remote is None:
            self._refuse(target)
            return
        with remote:
            self.send_response(200)
            self.end_headers()
            _relay(self.connection, remote)

    def do_GET(self) -> None:
        """Answer a plain http request for a mirror's alias, a trusted host or a registry."""
        if self.path.startswith("/"):  # the tool connected straight to an alias, and not as to a proxy
            target = urlsplit(f"http://{self.headers.get('Host', '')}{self.path}")
        else:
            target = urlsplit(self.path)
        mirror = self.server.mirrors_by_alias.get(target.netloc)
        if mirror:
            self._forward(target, mirror, _login_header("Authorization", mirror))
        elif target.scheme != "http":
            self._refuse(target)
        elif self.server.is_trusted(target):
            self._forward(target, target, {})
        else:
            self._redirect_to_tls(target)

    do_HEAD = do_GET

    def log_message(self, *_: Any) -> None:
        """Print nothing. The base class would print a line for each request."""

    def _forward(self, target: SplitResult, upstream: SplitResult, extra_headers: dict[str, str]) -> None:
        """Fetch the path of `target` from the host of `upstream`, and send the response to the build."""
        headers = {
            name: value for name, value in self.headers.items() if name.lower() in _FORWARDED_REQUEST_HEADERS
        }
        headers.update(extra_headers)
        origin = _origin(upstream)
        path = "/" + target.path.lstrip("/")
        path_and_query = target._replace(scheme="", netloc="", fragment="", path=path).geturl()
        opener = _opener_without_redirects()
        try:
            request = urllib.request.Request(origin + path_and_query, headers=headers, method=self.command)
            response = opener.open(request, timeout=_IDLE_TIMEOUT_S)
        except OSError as error:
            self._report_unreachable(upstream, getattr(error, "reason", error))
            return
        with response:
            self.send_response(response.status)
            for name, value in response.headers.items():
                if name.lower() in _FORWARDED_RESPONSE_HEADERS:
                    # A redirect within a mirror must lead back to its alias.
                    self.send_header(name, value.replace(f"{origin}/", f"http://{target.netloc}/"))
            self.end_headers()
            shutil.copyfileobj(response, self.wfile)

    def _redirect_to_tls(self, target: SplitResult) -> None:
        """Redirect a request for a registry to its https URL, and refuse a request for any other host.

        The request is not forwarded, because only a tunnel checks which address a name leads to.
        """
        try:
            is_allowed = is_registry(_short_name(target))
        except OSError as error:
            self._report_unreachable(target, error)
            return
        if not is_allowed:
            self._refuse(target)
            return
        self.send_response(301)
        self.send_header("Location", target._replace(scheme="https", netloc=_short_name(target)).geturl())
        self.end_headers()

    def _refuse(self, target: SplitResult) -> None:
        self.server.record_refusal(target)
        self.send_error(403, "Not a package registry, and not in build.hosts")

    def _report_unreachable(self, target: SplitResult, error: OSError) -> None:
        self.server.failure = f"{_origin(target)} cannot be reached ({printable(describe_error(error), 200)})"
        self.send_error(502)


def _host(url: SplitResult) -> str:
    """Return the host as a URL spells it, with an IPv6 address in brackets."""
    host = url.hostname or ""
    return f"[{host}]" if ":" in host else host


def _port(url: SplitResult) -> int:
    return url.port or _DEFAULT_PORTS.get(url.scheme, 0)


def _host_and_port(url: SplitResult) -> str:
    return f"{_host(url)}:{_port(url)}"


def _short_name(url: SplitResult) -> str:
    """Return the host, with its port only if that is not the default one."""
    if _port(url) == _DEFAULT_PORTS.get(url.scheme):
        return _host(url)
    return _host_and_port(url)


def _origin(url: SplitResult) -> str:
    """Return the scheme, host and port. They are written again, so that we connect to what was checked."""
    return f"{url.scheme}://{_short_name(url)}"


def _login_header(header_name: str, url: SplitResult) -> dict[str, str]:
    """Return a Basic authentication header for the login in a URL, or no header if it has no login."""
    if "@" not in url.netloc:
        return {}
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    return {header_name: f"Basic {base64.b64encode(login.encode()).decode()}"}


def _opener_without_redirects() -> urllib.request.OpenerDirector:
    """Return a URL opener that follows no redirect, because one could lead to a host that is not allowed."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    return opener


def _connect(target: SplitResult, may_be_local: bool) -> socket.socket:
    """Connect to the target, through the organiser's own proxy if there is one. Raises OSError."""
    host = target.hostname or ""
    port = _port(target)
    upstream_proxy = urllib.request.getproxies().get("https")
    if upstream_proxy is not None and not urllib.request.proxy_bypass(host):
        if not may_be_local:
            with suppress(socket.gaierror):  # on some networks only the proxy can look up outside names
                _require_public(addresses.resolve(host, port))
        return _connect_through_proxy(upstream_proxy, host, port)

    ip_addresses = addresses.resolve(host, port)
    if not may_be_local:
        _require_public(ip_addresses)
    # Connect to the addresses that were checked. A second look-up of the name could give others.
    for address in ip_addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), _IDLE_TIMEOUT_S)
    return socket.create_connection((ip_addresses[-1], port), _IDLE_TIMEOUT_S)


def _require_public(ip_addresses: list[str]) -> None:
    """Raise PermissionError if any of these addresses is on this machine or its local network."""
    for address in ip_addresses:
        if addresses.is_local(address):
            raise PermissionError(
                f"its address {address} is on this machine or its local network; "
                "if builds may use it, add the host to build.hosts"
            )


def _connect_through_proxy(proxy_url: str, host: str, port: int) -> socket.socket:
    """Ask the organiser's own proxy for a tunnel to a host, and return the tunnel's socket."""
    proxy = urlsplit(proxy_url if "://" in proxy_url else f"http://{proxy_url}")
    connection = http.client.HTTPConnection(proxy.hostname or "", proxy.port, timeout=_IDLE_TIMEOUT_S)
    connection.set_tunnel(host, port, _login_header("Proxy-Authorization", proxy))
    connection.connect()
    return connection.sock


def _relay(client: socket.socket, remote: socket.socket) -> None:
    """Copy bytes in both directions, until one side closes or both have been idle for too long."""
    with selectors.PollSelector() as selector:
        selector.register(client, selectors.EVENT_READ, (client, remote))
        selector.register(remote, selectors.EVENT_READ, (remote, client))
        while ready := selector.select(_IDLE_TIMEOUT_S):
            for key, _ in ready:
                source, destination = key.data
                chunk = source.recv(1 << 16)
                if not chunk:
                    return
                destination.sendall(chunk)
