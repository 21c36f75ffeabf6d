"""An entrant's end: pack a bot, send it to a contest, and wait for the server's check."""

import gzip
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

from referee.bots.packages.contents import MIB, shown
from referee.bots.packages.entry import package_path
from referee.bots.packages.gathering import gather, names_entries
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.packing import Packed
from referee.bots.packages.submission import file_stem
from referee.bots.packages.unpacking import read_sizes
from referee.common.errors import InputError, MachineError
from referee.common.text import counted, printable
from referee.common.validation import validated
from referee.play.checking.report import CheckReport, unbuilt
from referee.service.contest_connection import ContestConnection
from referee.service.progress import Note, ProgressCallback

_POLL_S, _ABSENCE_S = 0.5, 120


class _Me(BaseModel):
    upload_bytes: int
    upload_encodings: list[str] = []
    """An older server leaves this out. It takes only uncompressed uploads."""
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


def send_bot(spec: str, address: str, token: str | None, on_progress: ProgressCallback) -> Sent:
    try:
        return _send(spec, ContestConnection(address, token, on_progress), on_progress)
    except MachineError as error:
        error.remedy = ""  # or the command would be printed again, with its token
        raise


def _send(spec: str, server: ContestConnection, on_progress: ProgressCallback) -> Sent:
    if names_entries(spec):
        raise InputError(f"{shown(spec)} holds zips and has no {MANIFEST}. Name one bot.")
    with tempfile.TemporaryDirectory(prefix="pitspit-") as store:
        field = gather([spec], Path(store))
        for remark in field.notes:
            on_progress(Note(remark))
        for absent in field.left_out:
            return Sent(unbuilt(absent, None, []), None)
        if (entry := field.entries[0]).is_guest:
            raise InputError(f"{entry.kind} has no files. Name a .py file, a folder or a zip.")
        package = package_path(Path(store), entry)
        on_progress(packed := field.packed.get(entry.sha256) or Packed(read_sizes(package), {}))
        first = _upload(server, package, entry.name)
    if first.sha256 != entry.sha256:
        raise MachineError("The server's receipt is for other bytes than were sent.")
    on_progress(Note(f"Received as upload {first.id}. The server checks it whether or not you wait."))
    return Sent(
        _verdict(server, first, on_progress), packed, f"{server.origin}/uploads/{first.id}", first.unchanged
    )


def _upload(server: ContestConnection, package: Path, name: str) -> _Upload:
    # A server that refuses a file on its way may cut the line before its reason is read.
    me = validated(_Me, server.get("/api/me"))
    if me.refusal:
        raise InputError(printable(me.refusal, 500))
    with tempfile.TemporaryDirectory(prefix="pitspit-") as scratch:
        body = package
        if "gzip" in me.upload_encodings:
            body = _compress_if_smaller(package, Path(scratch, "upload.gz"))
        is_gzip = body != package
        size = body.stat().st_size
        if size > me.upload_bytes:
            what = "Even compressed, the bot" if is_gzip else "The zip"
            raise InputError(
                f"{what} is larger than this contest's limit of {me.upload_bytes // MIB} MiB: "
                f"it has {size / MIB:,.2f} MiB. Leave out the files that the bot does not need to play."
            )
        receipt = server.post(f"/api/uploads?name={quote(file_stem(name))}.zip", body, is_gzip)
    return validated(_Upload, receipt)


def _compress_if_smaller(package: Path, compressed: Path) -> Path:
    """Write a gzip copy of the package, and return the path of the smaller of the two files."""
    with package.open("rb") as source, gzip.open(compressed, "wb", compresslevel=6) as target:
        shutil.copyfileobj(source, target)
    return compressed if compressed.stat().st_size < package.stat().st_size else package


def _verdict(server: ContestConnection, upload: _Upload, on_progress: ProgressCallback) -> CheckReport:
    heard, ahead = time.monotonic(), 0
    while upload.check is None:
        if upload.ahead not in (0, ahead):
            on_progress(Note(f"Waiting behind {counted(ahead := upload.ahead, 'upload')} ..."))
        time.sleep(_POLL_S * (1 + min(upload.ahead, 9)))
        try:
            upload = validated(_Upload, server.get(f"/api/uploads/{upload.id}"))
            heard = time.monotonic()
        except MachineError as error:  # it may be starting again
            if time.monotonic() > heard + _ABSENCE_S:
                raise MachineError(f"{error} Upload {upload.id} stands, and will be checked.") from None
    return upload.check
