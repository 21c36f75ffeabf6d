"""An entrant's end: pack a bot, send it to a contest, and wait for the server's check."""

import http.client
import json
import re
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlsplit

from pydantic import BaseModel

from referee.checking.report import CheckReport, unbuilt
from referee.errors import InputError, MachineError, cause_of
from referee.packages.contents import MIB, shown
from referee.packages.entry import package_path
from referee.packages.gathering import gather, names_entries
from referee.packages.manifest import MANIFEST
from referee.packages.packing import Packed
from referee.packages.submission import file_stem
from referee.packages.unpacking import read_sizes
from referee.service.progress import Note, Tell, warner
from referee.text import counted, printable
from referee.validation import validated

_POLL_S, _ANSWER_S, _ABSENCE_S = 0.5, 120, 120
_MAX_ANSWER_BYTES = 16 * MIB


class _Me(BaseModel):
    upload_bytes: int
    refusal: str | None


class _Upload(BaseModel):
    id: int
    sha256: str
    ahead: int = 0
    unchanged: bool = False
    check: CheckReport | None = None


@dataclass(frozen=True)
class Sent:
    report: CheckReport
    packed: Packed | None
    page: str | None = None
    """The upload's, or None if the bot could not be packed."""
    unchanged: bool = False


def is_address(to: str) -> bool:
    return to.lower().startswith(("http://", "https://"))


def send_bot(spec: str, address: str, token: str | None, tell: Tell) -> Sent:
    try:
        return _send(spec, _Server(address, token, tell), tell)
    except MachineError as error:
        error.remedy = ""  # or the command would be printed again, with its token
        raise


def _send(spec: str, server: "_Server", tell: Tell) -> Sent:
    if names_entries(spec):
        raise InputError(f"{shown(spec)} holds zips and has no {MANIFEST}. Name one bot.")
    with tempfile.TemporaryDirectory(prefix="pitspit-") as store:
        field = gather([spec], Path(store))
        for remark in field.notes:
            tell(Note(remark))
        for absent in field.left_out:
            return Sent(unbuilt(absent, None, []), None)
        if (entry := field.entries[0]).is_guest:
            raise InputError(f"{entry.kind} has no files. Name a .py file, a folder or a zip.")
        package = package_path(Path(store), entry)
        tell(packed := field.packed.get(entry.sha256) or Packed(read_sizes(package), {}))
        first = _upload(server, package, entry.name)
    if first.sha256 != entry.sha256:
        raise MachineError("The server's receipt is for other bytes than were sent.")
    tell(Note(f"Received as upload {first.id}. The server checks it whether or not you wait."))
    return Sent(_verdict(server, first, tell), packed, f"{server.origin}/uploads/{first.id}", first.unchanged)


def _upload(server: "_Server", package: Path, name: str) -> _Upload:
    # A server that refuses a file on its way may cut the line before its reason is read.
    me = validated(_Me, server.ask("/api/me"))
    if me.refusal:
        raise InputError(printable(me.refusal, 500))
    if package.stat().st_size > me.upload_bytes:
        raise InputError(f"The zip is larger than this contest's limit of {me.upload_bytes // MIB} MiB.")
    with package.open("rb") as file:
        return validated(_Upload, server.ask(f"/api/uploads?name={quote(file_stem(name))}.zip", file))


def _verdict(server: "_Server", upload: _Upload, tell: Tell) -> CheckReport:
    heard, ahead = time.monotonic(), 0
    while upload.check is None:
        if upload.ahead not in (0, ahead):
            tell(Note(f"Waiting behind {counted(ahead := upload.ahead, 'upload')} ..."))
        time.sleep(_POLL_S * (1 + min(upload.ahead, 9)))
        try:
            upload, heard = validated(_Upload, server.ask(f"/api/uploads/{upload.id}")), time.monotonic()
        except MachineError as error:  # it may be starting again
            if time.monotonic() > heard + _ABSENCE_S:
                raise MachineError(f"{error} Upload {upload.id} stands, and will be checked.") from None
    return upload.check


class _Server:
    def __init__(self, address: str, token: str | None, tell: Tell) -> None:
        try:
            self._parts = urlsplit(address)
            self._host, self._port = self._parts.hostname or "", self._parts.port
        except ValueError:
            self._host = ""
        if not re.fullmatch(r"[\w.:-]+", self._host):
            raise InputError("--to is no address. Give it the one in your sign-in link.")
        self.origin = f"{self._parts.scheme}://{self._parts.netloc}"
        # The whole sign-in link will do for either.
        self._token = (token or self._parts.fragment).strip().rpartition("#")[2]
        if not re.fullmatch(r"[!-~]{1,200}", self._token):
            raise InputError(
                "A contest needs your token, and nothing is sent without it. "
                "Give it with --token, or in PITSPIT_CONTEST_TOKEN."
            )
        if self._parts.scheme == "http" and self._host not in ("127.0.0.1", "localhost", "::1"):
            warner(tell)(f"{shown(self.origin)} has no TLS, so others on the network can read your token.")

    def ask(self, path: str, upload: BinaryIO | None = None) -> dict[str, Any]:
        """It follows no redirect, which would hand the token on."""
        kind = http.client.HTTPSConnection if self._parts.scheme == "https" else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {self._token}"}
        headers |= {"Content-Length": str(Path(upload.name).stat().st_size)} if upload else {}
        try:
            with closing(kind(self._host, self._port, timeout=_ANSWER_S)) as link:
                link.request("POST" if upload else "GET", path, upload, headers)
                response = link.getresponse()
                status, content = response.status, response.read(_MAX_ANSWER_BYTES)
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise MachineError(f"{shown(self.origin)} does not answer: {shown(cause_of(error))}.") from None
        try:
            document = dict(json.loads(content))
        except (ValueError, TypeError, RecursionError):
            document = {"error": f"{self.origin} answers with status {status}, and not as a contest does."}
        if status >= 300 or "error" in document:
            raise (MachineError if status >= 500 else InputError)(printable(str(document.get("error")), 500))
        return document
