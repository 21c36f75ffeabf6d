"""HTTP requests to a server that the user named: its address, the proxy, and why it cannot be reached.

The server is untrusted. So every answer has a limit on its size and on its time.
"""

import re
import ssl
import time
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import BinaryIO, Self
from urllib.parse import unquote, urljoin, urlsplit

import urllib3
from urllib3.exceptions import HTTPError, LocationValueError, ProxyError, ProxySchemeUnknown

from referee.bots.packages.contents import printable_short
from referee.common.errors import InputError, MachineError, describe_error

_MAX_SILENCE_S = 120
_MAX_ANSWER_S = 600
_MAX_REDIRECTS = 5
_PAUSES_WHEN_BUSY_S = (1, 2, 4, 8)
_READ_BYTES = 1 << 16
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


class TooLargeError(InputError):
    """A server's answer is larger than its limit."""


@dataclass(frozen=True)
class Address:
    """A web address without its password or fragment. A sign-in link has its token in the fragment."""

    scheme: str
    host: str
    port: int | None
    path: str
    query: str = ""

    @property
    def origin(self) -> str:
        """The address without its path, such as "https://cup.example.org"."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        if self.port is None:
            return f"{self.scheme}://{host}"
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def url(self) -> str:
        """The whole address, for a request."""
        if self.query:
            return f"{self.origin}{self.path}?{self.query}"
        return self.origin + self.path

    @property
    def is_readable_by_others(self) -> bool:
        """Whether requests to it cross a network without encryption."""
        return self.scheme == "http" and self.host not in _LOOPBACK_HOSTS

    def at(self, path: str, query: str = "") -> Self:
        """Return the address of another path on the same server."""
        return replace(self, path=path, query=query)

    def __str__(self) -> str:
        """Return the address without its query, as it is safe to print."""
        return printable_short(self.origin + self.path)


def is_web_address(text: str) -> bool:
    """Return whether the user typed a web address, and not a path."""
    return text.strip().lower().startswith(("http://", "https://"))


def parse_address(text: str) -> Address | None:
    """Return the address in this text, or None unless it is a valid http:// or https:// address."""
    try:
        parts = urlsplit(text.strip())
        host = parts.hostname or ""
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host):
        return None
    return Address(parts.scheme, host, port, parts.path or "/", parts.query)


@dataclass(frozen=True)
class Answer:
    """What a server answered."""

    status: int
    location: str | None
    """Where it redirects to, if it does."""
    content: bytes
    """The body. One that is over the limit is cut just after the limit."""


class WebClient:
    """Sends requests, and keeps their connections open for the next ones. Use it in a `with` block."""

    def __init__(self) -> None:
        self._pools: dict[str, urllib3.PoolManager] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pool in self._pools.values():
            pool.clear()

    def send(
        self,
        method: str,
        address: Address,
        max_bytes: int,
        headers: Mapping[str, str],
        body: BinaryIO | None = None,
    ) -> Answer:
        """Send one request, and follow no redirect. Raises MachineError if no answer comes."""
        if address.origin not in self._pools:
            self._pools[address.origin] = _new_pool(address)
        try:
            response = self._pools[address.origin].request(
                method,
                address.url,
                body=body,
                headers=headers,
                timeout=_MAX_SILENCE_S,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            with response:
                content = _read_body(response, max_bytes)
        except (HTTPError, OSError) as error:
            raise _connection_error(address, error) from None
        return Answer(response.status, response.get_redirect_location() or None, content)

    def download(self, address: Address, max_bytes: int) -> bytes | None:
        """Return a public file, or None if the server has no such file. This follows redirects.

        Raises InputError, or MachineError if another try could succeed.
        """
        current = address
        for _ in range(_MAX_REDIRECTS + 1):
            answer = self._get_with_retries(current, max_bytes)
            if answer.location is None:
                return _content_of(address, answer, max_bytes)
            current = _redirect_target(current, answer.location)
        raise InputError(f"{address} redirects more than {_MAX_REDIRECTS} times. Check the address.")

    def _get_with_retries(self, address: Address, max_bytes: int) -> Answer:
        """Send a GET request. Send it again if the connection breaks, or while the server is busy."""

        def get() -> Answer:
            headers = {"Cache-Control": "no-cache"}
            try:
                return self.send("GET", address, max_bytes, headers)
            except MachineError:
                # A server may close an idle connection just as it is used again.
                return self.send("GET", address, max_bytes, headers)

        answer = get()
        for pause_s in _PAUSES_WHEN_BUSY_S:
            if answer.status != 429:
                break
            time.sleep(pause_s)
            answer = get()
        return answer


def busy_error(server: str, status: int) -> MachineError | None:
    """Return the error for a status that says "try later", or None for any other status."""
    if status == 429:
        return MachineError(
            f"{server} is getting too many requests from your network (status 429). Try again soon."
        )
    if status >= 500:
        return MachineError(f"The server at {server} is not available (status {status}). Try again soon.")
    return None


def _read_body(response: urllib3.BaseHTTPResponse, max_bytes: int) -> bytes:
    """Read a body, up to one byte more than the limit. Raises TimeoutError if that takes too long."""
    deadline = time.monotonic() + _MAX_ANSWER_S
    content = bytearray()
    while len(content) <= max_bytes:
        wanted = min(_READ_BYTES, max_bytes + 1 - len(content))
        piece = response.read1(wanted, decode_content=False)
        if not piece:
            break
        if time.monotonic() > deadline:
            raise TimeoutError(f"its answer took more than {_MAX_ANSWER_S} s")
        content += piece
    return bytes(content)


def _content_of(address: Address, answer: Answer, max_bytes: int) -> bytes | None:
    """Return the file in an answer, or None if there is no such file. Raises an error for anything else."""
    if answer.status in (403, 404, 410):  # Some web hosts answer 403 for a file that they do not have.
        return None
    if answer.status != 200:
        busy = busy_error(printable_short(address.origin), answer.status)
        raise busy or InputError(f"{address} answers with status {answer.status}. Check the address.")
    if len(answer.content) > max_bytes:
        raise TooLargeError(f"{address} is larger than the limit of {max_bytes // 1024:,} KiB.")
    return answer.content


def _redirect_target(address: Address, location: str) -> Address:
    """Return the address that a redirect leads to. Raises InputError if it must not be followed."""
    try:
        target = parse_address(urljoin(address.url, location))
    except ValueError:
        target = None
    if target is None:
        raise InputError(f"{address} redirects to {printable_short(location)}, which is not a web address.")
    if address.scheme == "https" and target.scheme == "http":
        raise InputError(f"{address} redirects to {target}, which has no TLS (encryption).")
    return target


def _connection_error(address: Address, error: Exception) -> MachineError:
    """Explain why a server could not be reached."""
    origin = printable_short(address.origin)
    cause = _first_cause(error)
    reason = printable_short(describe_error(cause))
    if isinstance(cause, ssl.SSLCertVerificationError):
        return MachineError(
            f"The certificate for {origin} is not trusted: "
            f"{printable_short(cause.verify_message).rstrip('.')}. "
            "If your network has a certificate authority of its own, name its file in SSL_CERT_FILE."
        )
    if isinstance(error, ProxyError):
        return MachineError(
            f"{origin} cannot be reached through the proxy in {address.scheme}_proxy: {reason}. "
            "Check that variable, or list the contest's host in no_proxy."
        )
    return MachineError(f"{origin} does not answer: {reason}.")


def _new_pool(address: Address) -> urllib3.PoolManager:
    """Return a pool of connections to this server, through the proxy that the environment chooses."""
    proxy = _proxy_for(address)
    if proxy:
        return _pool_through(proxy, f"{address.scheme}_proxy")
    return urllib3.PoolManager()


def _proxy_for(address: Address) -> str | None:
    """Return the address of the proxy that the environment chooses for this server, or None."""
    if address.scheme == "http" and address.host in _LOOPBACK_HOSTS:
        return None  # A proxy could read the token, and would look for the contest on its own machine.
    host = f"{address.host}:{address.port}" if address.port else address.host
    if urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(address.scheme)


def _pool_through(proxy: str, variable: str) -> urllib3.ProxyManager:
    """Return a pool that connects through this proxy. Errors omit its address, which may hold a password."""
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    try:
        credentials = urllib3.util.parse_url(proxy).auth
        headers = urllib3.make_headers(proxy_basic_auth=unquote(credentials)) if credentials else {}
        return urllib3.ProxyManager(proxy, proxy_headers=headers)
    except (LocationValueError, ProxySchemeUnknown, UnicodeError):
        raise InputError(
            f"{variable} is not the address of an HTTP proxy. Write it as http://HOST:PORT, or unset it."
        ) from None


def _first_cause(error: BaseException) -> BaseException:
    """Return the system's own error from inside urllib3's wrappers, whose text is not meant for people."""
    while isinstance(error, HTTPError):
        wrapped = [argument for argument in error.args if isinstance(argument, BaseException)]
        inner = wrapped[0] if wrapped else error.__cause__
        if inner is None:
            break
        error = inner
    return error
