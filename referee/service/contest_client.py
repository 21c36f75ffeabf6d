"""The entrant's side of a hosted contest: packs a bot, uploads it, and waits for the server's check."""

import gzip
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from pydantic import BaseModel

from referee.bots.packages.contents import MIB, printable_short
from referee.bots.packages.entry import Entry, package_path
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


class Account(BaseModel):
    """The server's answer to /api/me."""

    upload_bytes: int
    upload_encodings: list[str] = []
    """An older server leaves this out. It takes only uncompressed uploads."""
    refusal: str | None
    """Why the entrant may not upload now, if they may not."""
    practice_refusal: str | None = "This contest's server has an older pitspit, with no practice games."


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
class PackedBot:
    """A bot in a temporary zip."""

    entry: Entry
    package: Path
    files: PackingList


@dataclass(frozen=True)
class UploadResult:
    """The result of sending a bot to a contest."""

    report: CheckReport
    packed: PackingList | None
    page_url: str | None = None
    """The address of the upload's page, or None if the bot could not be packed."""
    unchanged: bool = False
    """Whether these same files were the entrant's entry already."""


def send_bot(bot: str, address: str, token: str | None, on_progress: ProgressCallback) -> UploadResult:
    """Pack and upload a bot, and wait for its check. Raises InputError or MachineError."""
    with connect(address, token, on_progress) as server:
        with packed_bot(bot, on_progress) as packed:
            if isinstance(packed, CheckReport):
                return UploadResult(packed, packed=None)
            account = ask_for_account(server)
            if account.refusal:
                raise InputError(printable(account.refusal, 500))
            upload = validate_model(_Upload, post_package(server, account, "/api/uploads", packed))
        if upload.sha256 != packed.entry.sha256:
            raise MachineError("The server received a different file from the one that was sent. Try again.")
        on_progress(Note(f"Received as upload {upload.id}. The server checks it whether or not you wait."))
        report = _wait_for_check(server, upload, on_progress)
    page_url = f"{server.origin}/uploads/{upload.id}"
    return UploadResult(report, packed.files, page_url, upload.unchanged)


@contextmanager
def connect(address: str, token: str | None, on_progress: ProgressCallback) -> Iterator[ContestConnection]:
    """Yield a connection to a contest. An error in the block will not make the command print its token."""
    try:
        yield ContestConnection(address, token, on_progress)
    except MachineError as error:
        error.remedy = ""  # Otherwise the command would be printed again, with its token.
        raise


@contextmanager
def packed_bot(bot: str, on_progress: ProgressCallback) -> Iterator[PackedBot | CheckReport]:
    """Pack a bot into a temporary zip, and yield it. If its files have a fault, yield a failed check."""
    if is_entries_spec(bot):
        raise InputError(f"{printable_short(bot)} holds zips and has no {MANIFEST}. Name one bot.")
    with tempfile.TemporaryDirectory(prefix="pitspit-") as temporary_folder:
        store = Path(temporary_folder)
        gathered = gather([bot], store)
        for text in gathered.notes:
            on_progress(Note(text))
        if gathered.left_out:
            yield failed_build_report(gathered.left_out[0], None, [])
            return
        entry = gathered.entries[0]
        if entry.is_guest:
            raise InputError(f"{entry.kind} has no files. Name a .py file, a folder or a zip.")
        package = package_path(store, entry)
        files = gathered.packed.get(entry.sha256) or PackingList(read_sizes(package), {})
        on_progress(files)
        yield PackedBot(entry, package, files)


def ask_for_account(server: ContestConnection) -> Account:
    """Ask what the server will take from this entrant. Do this before sending a file.

    A server that refuses a file during the upload may close the connection before its reason can be read.
    """
    return validate_model(Account, server.get("/api/me"))


def post_package(
    server: ContestConnection,
    account: Account,
    route: str,
    packed: PackedBot,
    query: Sequence[tuple[str, str]] = (),
) -> dict[str, Any]:
    """Send a packed bot to this route, and return the answer. Raises InputError if the bot is too large."""
    with tempfile.TemporaryDirectory(prefix="pitspit-") as temporary_folder:
        body = packed.package
        if "gzip" in account.upload_encodings:
            body = _compress_if_smaller(packed.package, Path(temporary_folder, "upload.gz"))
        is_gzip = body != packed.package
        size = body.stat().st_size
        if size > account.upload_bytes:
            subject = "Even compressed, the bot" if is_gzip else "The zip"
            raise InputError(
                f"{subject} is larger than this contest's limit of {account.upload_bytes // MIB} MiB: "
                f"it has {size / MIB:,.2f} MiB. Leave out the files that the bot does not need to play."
            )
        full_query = [("name", f"{file_stem(packed.entry.name)}.zip"), *query]
        return server.post(f"{route}?{urlencode(full_query, quote_via=quote)}", body, is_gzip)


def ask_again(server: ContestConnection, route: str, slowdown: int, reassurance: str) -> dict[str, Any]:
    """Wait for a moment, and then return the server's answer. A larger `slowdown` waits longer.

    The server may be restarting, so it gets some time to come back. If it does not, the error ends with
    `reassurance`.
    """
    give_up_at = time.monotonic() + _MAX_OUTAGE_S
    while True:
        time.sleep(_POLL_INTERVAL_S * min(1 + slowdown, _MAX_POLL_SLOWDOWN))
        try:
            return server.get(route)
        except MachineError as error:
            if time.monotonic() > give_up_at:
                raise MachineError(f"{error} {reassurance}") from None


def _compress_if_smaller(package: Path, compressed: Path) -> Path:
    """Write a gzip copy of the package, and return the path of the smaller of the two files."""
    with package.open("rb") as source, gzip.open(compressed, "wb", compresslevel=6) as target:
        shutil.copyfileobj(source, target)
    return compressed if compressed.stat().st_size < package.stat().st_size else package


def _wait_for_check(server: ContestConnection, upload: _Upload, on_progress: ProgressCallback) -> CheckReport:
    """Ask the server about the upload until it has been checked. A longer queue is asked about less often."""
    reassurance = f"Upload {upload.id} is not lost, and will be checked."
    reported_ahead = 0
    while upload.check is None:
        if upload.ahead and upload.ahead != reported_ahead:
            reported_ahead = upload.ahead
            on_progress(Note(f"Waiting behind {counted(upload.ahead, 'upload')} ..."))
        answer = ask_again(server, f"/api/uploads/{upload.id}", upload.ahead, reassurance)
        upload = validate_model(_Upload, answer)
    return upload.check
