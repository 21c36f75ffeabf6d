"""An entrant's HTTP requests to a contest, which carry their token, and what each kind of failure means."""

import json
import re
from pathlib import Path
from typing import Any, BinaryIO

from referee.bots.packages.contents import MIB, printable_short
from referee.common.errors import Error, InputError, MachineError
from referee.common.text import printable
from referee.service.progress import ProgressCallback, report_warning
from referee.service.web_client import Answer, WebClient, busy_error, parse_address

_MAX_ANSWER_BYTES = 16 * MIB


def parse_token(token_or_link: str) -> str | None:
    """Return the token in this text, or None if it has none. A sign-in link has its token after the "#"."""
    token = token_or_link.strip().rpartition("#")[2]
    return token if re.fullmatch(r"[!-~]{1,200}", token) else None


class ContestConnection:
    """Sends requests with the entrant's token. It follows no redirect, which would hand the token on."""

    def __init__(self, address: str, token: str | None, on_progress: ProgressCallback) -> None:
        server = parse_address(address)
        if server is None:
            raise InputError("--to is not a valid web address. Give it the one in your sign-in link.")
        self._server = server
        self.origin = server.origin
        # The whole sign-in link works as the address, and as the token.
        self._token = parse_token(token or address.partition("#")[2])
        if self._token is None:
            raise InputError(
                "A contest needs your token, and nothing is sent without it. "
                "Give it with --token, or in PITSPIT_CONTEST_TOKEN."
            )
        if server.is_readable_by_others:
            report_warning(
                on_progress,
                f"{printable_short(self.origin)} has no TLS (encryption), "
                "so others on the network can read your token.",
            )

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
        headers = {**headers, "Authorization": f"Bearer {self._token}"}
        # Each request gets a new connection, because the server could close an idle one just as it is used.
        with WebClient() as client:
            answer = client.send(method, self._server.at(path), _MAX_ANSWER_BYTES, headers, body)
        try:
            document = json.loads(answer.content)
        except (ValueError, RecursionError):
            document = None
        if isinstance(document, dict) and "error" in document:
            error_class = MachineError if answer.status >= 500 else InputError
            raise error_class(printable(str(document["error"]), 500))
        if not isinstance(document, dict) or answer.status >= 300:
            raise self._unexpected_answer(answer)
        return document

    def _unexpected_answer(self, answer: Answer) -> Error:
        """Explain an answer that the contest did not write. It usually comes from a proxy."""
        origin = printable_short(self.origin)
        if answer.location:
            return InputError(
                f"{origin} redirects to {printable_short(answer.location)}. Your token was not sent there. "
                "Use the address in your sign-in link."
            )
        if answer.status == 413:
            return InputError(
                f"The bot is too large for the web server in front of {origin} (status 413). "
                "Make the bot smaller, or ask the organiser to raise that server's limit."
            )
        return busy_error(origin, answer.status) or InputError(
            f"{origin} answers with status {answer.status}, and not as a contest does. Check the address."
        )
