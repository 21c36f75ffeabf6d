"""The entrant's side of a hosted contest: packs a bot, uploads it, and waits for the server's check."""

import gzip
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

from referee.bots.packages.contents import MIB, printable_short
from referee.bots.packages.entry import package_path
from referee.bots.packages.gathering import gather, is_entries_spec
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.packing import PackingList
from referee.bots.packages.submission import file_stem
from referee.bots.packages.unpacking import read_sizes
from referee.common.errors import InputError, MachineError
from referee.common.text import counted, printable
from referee.common.validation import validate_model
from referee.play.checking.report import CheckReport, failed_build_report
from referee.service.contest_connection import ContestConnection
from referee.service.progress import Note, ProgressCallback

_POLL_INTERVAL_S = 0.5
_MAX_POLL_SLOWDOWN = 10
_MAX_OUTAGE_S = 120


class _Account(BaseModel):
    """The server's answer to /api/me."""

    upload_bytes: int
    upload_encodings: list[str] = []
    """An older server leaves this out. It takes only uncompressed uploads."""
    refusal: str | None
    """Why the entrant may not upload now, if they may not."""


class _Upload(BaseModel):
    """The server's description of an upload."""

    id: int
    sha256: str
    ahead: int = 0
    """How many uploads will be checked before this one."""
    unchanged: bool = False
    check: CheckReport | None = None
    """None until the check is finished."""


@dataclass(frozen=True)
class UploadResult:
    """The result of sending a bot to a contest."""

    report: CheckReport
    packed: PackingList | None
    page_url: str | None = None
    """The address of the upload's page, or None if the bot could not be packed."""
    unchanged: bool = False
    """Whether these same files were the entrant's entry already."""


def is_contest_address(destination: str) -> bool:
    """Return whether the value of `--to` is a contest's address, and not a folder."""
    return destination.lower().startswith(("http://", "https://"))


def send_bot(bot: str, address: str, token: str | None, on_progress: ProgressCallback) -> UploadResult:
    """Pack and upload a bot, and wait for its check. Raises InputError or MachineError."""
    try:
        server = ContestConnection(address, token, on_progress)
        return _pack_and_send(bot, server, on_progress)
    except MachineError as error:
        error.remedy = ""  # Otherwise the command would be printed again, with its token.
        raise


def _pack_and_send(bot: str, server: ContestConnection, on_progress: ProgressCallback) -> UploadResult:
    if is_entries_spec(bot):
        raise InputError(f"{printable_short(bot)} holds zips and has no {MANIFEST}. Name one bot.")
    with tempfile.TemporaryDirectory(prefix="pitspit-") as temporary_folder:
        store = Path(temporary_folder)
        gathered = gather([bot], store)
        for text in gathered.notes:
            on_progress(Note(text))
        if gathered.left_out:
            report = failed_build_report(gathered.left_out[0], None, [])
            return UploadResult(report, packed=None)
        entry = gathered.entries[0]
        if entry.is_guest:
            raise InputError(f"{entry.kind} has no files. Name a .py file, a folder or a zip.")
        package = package_path(store, entry)
        packed = gathered.packed.get(entry.sha256) or PackingList(read_sizes(package), {})
        on_progress(packed)
        upload = _upload(server, package, entry.name)
    if upload.sha256 != entry.sha256:
        raise MachineError("The server received a different file from the one that was sent. Try again.")
    on_progress(Note(f"Received as upload {upload.id}. The server checks it whether or not you wait."))
    report = _wait_for_check(server, upload, on_progress)
    return UploadResult(
        report, packed, page_url=f"{server.origin}/uploads/{upload.id}", unchanged=upload.unchanged
    )


def _upload(server: ContestConnection, package: Path, name: str) -> _Upload:
    """Send the package, after asking whether the server will take it.

    A server that refuses a file during the upload may close the connection before its reason can be read.
    """
    account = validate_model(_Account, server.get("/api/me"))
    if account.refusal:
        raise InputError(printable(account.refusal, 500))
    with tempfile.TemporaryDirectory(prefix="pitspit-") as temporary_folder:
        body = package
        if "gzip" in account.upload_encodings:
            body = _compress_if_smaller(package, Path(temporary_folder, "upload.gz"))
        is_gzip = body != package
        size = body.stat().st_size
        if size > account.upload_bytes:
            subject = "Even compressed, the bot" if is_gzip else "The zip"
            raise InputError(
                f"{subject} is larger than this contest's limit of {account.upload_bytes // MIB} MiB: "
                f"it has {size / MIB:,.2f} MiB. Leave out the files that the bot does not need to play."
            )
        answer = server.post(f"/api/uploads?name={quote(file_stem(name))}.zip", body, is_gzip)
    return validate_model(_Upload, answer)


def _compress_if_smaller(package: Path, compressed: Path) -> Path:
    """Write a gzip copy of the package, and return the path of the smaller of the two files."""
    with package.open("rb") as source, gzip.open(compressed, "wb", compresslevel=6) as target:
        shutil.copyfileobj(source, target)
    return compressed if compressed.stat().st_size < package.stat().st_size else package


def _wait_for_check(server: ContestConnection, upload: _Upload, on_progress: ProgressCallback) -> CheckReport:
    """Ask the server about the upload until it has been checked. A longer queue is asked about less often."""
    last_answer_time = time.monotonic()
    reported_ahead = 0
    while upload.check is None:
        if upload.ahead and upload.ahead != reported_ahead:
            reported_ahead = upload.ahead
            on_progress(Note(f"Waiting behind {counted(upload.ahead, 'upload')} ..."))
        time.sleep(_POLL_INTERVAL_S * min(1 + upload.ahead, _MAX_POLL_SLOWDOWN))
        try:
            upload = validate_model(_Upload, server.get(f"/api/uploads/{upload.id}"))
            last_answer_time = time.monotonic()
        except MachineError as error:
            # The server may be restarting, so it gets some time to come back.
            if time.monotonic() > last_answer_time + _MAX_OUTAGE_S:
                raise MachineError(f"{error} Upload {upload.id} is not lost, and will be checked.") from None
    return upload.check
