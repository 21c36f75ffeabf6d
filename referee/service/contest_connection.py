"""An entrant's HTTP requests to a contest: the token, the proxy, and what each kind of failure means."""

import json
import re
import ssl
import urllib.request
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.exceptions import HTTPError, LocationValueError, ProxyError, ProxySchemeUnknown

from referee.bots.packages.contents import MIB, printable_short
from referee.common.errors import Error, InputError, MachineError, describe_error
from referee.common.text import printable
from referee.service.progress import ProgressCallback, report_warning

_TIMEOUT_S = 120
_MAX_ANSWER_BYTES = 16 * MIB
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


class ContestConnection:
    """Sends requests with the entrant's token. It follows no redirect, which would hand the token on."""

    def __init__(self, address: str, token: str | None, on_progress: ProgressCallback) -> None:
        try:
            parts = urlsplit(address)
            host = parts.hostname or ""
            port = parts.port
        except ValueError:
            host = ""
        if not re.fullmatch(r"[\w.:-]+", host):
            raise InputError("--to is not a valid web address. Give it the one in your sign-in link.")
        self.origin = f"{parts.scheme}://{parts.netloc}"
        # The whole sign-in link works as the address, and as the token. The token is the part after "#".
        token_or_link = token or parts.fragment
        self._token = token_or_link.strip().rpartition("#")[2]
        if not re.fullmatch(r"[!-~]{1,200}", self._token):
            raise InputError(
                "A contest needs your token, and nothing is sent without it. "
                "Give it with --token, or in PITSPIT_CONTEST_TOKEN."
            )
        if parts.scheme == "http" and host not in _LOOPBACK_HOSTS:
            report_warning(
                on_progress,
                f"{printable_short(self.origin)} has no TLS (encryption), "
                "so others on the network can read your token.",
            )
        self._proxy_variable = f"{parts.scheme}_proxy"
        proxy = _proxy_for(parts.scheme, host, port)
        self._pool = _pool_through(proxy, self._proxy_variable) if proxy else urllib3.PoolManager()

    def get(self, path: str) -> dict[str, Any]:
        """Return the contest's answer. Raises InputError, or MachineError if another try could succeed."""
        return self._request("GET", path, {}, None)

    def post(self, path: str, file: Path, is_gzip: bool) -> dict[str, Any]:
        """Send a file, and return the contest's answer. Raises as `get` does."""
        headers = {"Content-Length": str(file.stat().st_size)}
        if is_gzip:
            headers["Content-Encoding"] = "gzip"
        with file.open("rb") as body:
            return self._request("POST", path, headers, body)

    def _request(
        self, method: str, path: str, headers: dict[str, str], body: BinaryIO | None
    ) -> dict[str, Any]:
        """Send a request, and return the JSON object that the contest answers with."""
        response, content = self._send(method, path, headers, body)
        try:
            document = json.loads(content)
        except (ValueError, RecursionError):
            document = None
        if isinstance(document, dict) and "error" in document:
            error_class = MachineError if response.status >= 500 else InputError
            raise error_class(printable(str(document["error"]), 500))
        if not isinstance(document, dict) or response.status >= 300:
            raise self._unexpected_answer(response)
        return document

    def _send(
        self, method: str, path: str, headers: dict[str, str], body: BinaryIO | None
    ) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        """Send a request, and return the response and its body. Raises MachineError if none comes."""
        try:
            response = self._pool.request(
                method,
                self.origin + path,
                body=body,
                headers={**headers, "Authorization": f"Bearer {self._token}"},
                timeout=_TIMEOUT_S,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            with response:
                content = response.read(_MAX_ANSWER_BYTES, decode_content=False)
                response.read(1, decode_content=False)  # This raises if the answer was cut short.
        except (HTTPError, OSError) as error:
            raise self._connection_error(error) from None
        finally:
            self._pool.clear()  # The server could close an idle connection just as it is used again.
        return response, content

    def _connection_error(self, error: Exception) -> MachineError:
        """Explain why the contest could not be reached."""
        origin = printable_short(self.origin)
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
                f"{origin} cannot be reached through the proxy in {self._proxy_variable}: {reason}. "
                "Check that variable, or list the contest's host in no_proxy."
            )
        return MachineError(f"{origin} does not answer: {reason}.")

    def _unexpected_answer(self, response: urllib3.BaseHTTPResponse) -> Error:
        """Explain an answer that the contest did not write. It usually comes from a proxy."""
        origin = printable_short(self.origin)
        status = response.status
        location = response.get_redirect_location()
        if location:
            return InputError(
                f"{origin} redirects to {printable_short(location)}. Your token was not sent there. "
                "Give --to the address in your sign-in link."
            )
        if status == 413:
            return InputError(
                f"The bot is too large for the web server in front of {origin} (status 413). "
                "Make the bot smaller, or ask the organiser to raise that server's limit."
            )
        if status == 429:
            return MachineError(
                f"{origin} is getting too many requests from your network (status 429). Try again soon."
            )
        if status >= 500:
            return MachineError(
                f"The contest at {origin} is not available (status {status}). Try again soon."
            )
        return InputError(
            f"{origin} answers with status {status}, and not as a contest does. Check the address in --to."
        )


def _proxy_for(scheme: str, host: str, port: int | None) -> str | None:
    """Return the address of the proxy that the environment chooses for this host, or None."""
    if scheme == "http" and host in _LOOPBACK_HOSTS:
        return None  # A proxy could read the token, and would look for the contest on its own machine.
    if urllib.request.proxy_bypass(f"{host}:{port}" if port else host):
        return None
    return urllib.request.getproxies().get(scheme)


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
