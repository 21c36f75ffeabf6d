"""Receive a bot over HTTP. This runs on the server's event loop, and gives slow steps to threads."""

import asyncio
import hashlib
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from referee.bots.packages.contents import MIB
from referee.common.text import printable
from referee.hosting import people, receiving, uploads
from referee.hosting.contest import Contest, Refusal
from referee.hosting.people import Entrant
from referee.hosting.receiving import ArrivedFile
from referee.hosting.uploads import MAX_UNCHECKED_UPLOADS

_READ_TIMEOUT_S = 60
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_CHUNK_BYTES = 256 * 1024

_Stored = TypeVar("_Stored")


class UploadReceiver:
    """Reads uploads from requests, and stores them. Its counters need no lock, as they stay on one thread."""

    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        self._requests_by_entrant: Counter[str] = Counter()
        self._storing_count = 0
        """How many uploads have arrived in full, and are not in the database yet."""
        self._storing_lock = asyncio.Lock()
        self._decompressing_lock = asyncio.Lock()

    @property
    def is_storing(self) -> bool:
        """Whether some upload has arrived in full, and is not stored yet. The final must wait for it."""
        return self._storing_count > 0

    async def receive(
        self,
        request: Request,
        entrant: str,
        why_not: Callable[[float], Refusal | None],
        store: Callable[[ArrivedFile], _Stored],
    ) -> _Stored:
        """Read the request's body, and return what `store` makes of it. Raises Refusal.

        `why_not` is called with the time before the body is read. Both functions run on a thread.
        """
        file_name = request.query_params.get("name", "bot.zip")
        max_bytes = uploads.max_sent_bytes(self._contest, file_name)
        is_compressed = _is_compressed(request)
        if int(request.headers.get("Content-Length", 0)) > max_bytes:
            raise _too_large_error(max_bytes)
        refusal = await run_in_threadpool(why_not, time.time())
        if refusal is not None:
            raise refusal
        sender = await run_in_threadpool(people.require_entrant, self._contest.database, entrant)
        with self._count_request(entrant), tempfile.TemporaryDirectory(dir=self._contest.scratch) as folder:
            path = Path(folder, "upload")
            sha256 = await _save_body(request, path, max_bytes)
            return await self._store(sender, file_name, path, sha256, is_compressed, store)

    @contextmanager
    def _count_request(self, entrant: str) -> Iterator[None]:
        """Count a request for as long as the block lasts. Raises Refusal if the entrant has too many."""
        if self._requests_by_entrant[entrant] >= MAX_UNCHECKED_UPLOADS:
            raise Refusal(
                429,
                f"You are sending {MAX_UNCHECKED_UPLOADS} files already. Wait until one of them has arrived.",
            )
        self._requests_by_entrant[entrant] += 1
        try:
            yield
        finally:
            self._requests_by_entrant[entrant] -= 1

    async def _store(
        self,
        sender: Entrant,
        file_name: str,
        path: Path,
        sha256: str,
        is_compressed: bool,
        store: Callable[[ArrivedFile], _Stored],
    ) -> _Stored:
        """Store a file whose last byte has just arrived. This moment decides whether it met the deadline."""
        # Nothing is awaited between these two lines, so the deadline watcher cannot miss this upload.
        arrived = time.time()
        self._storing_count += 1
        try:
            await run_in_threadpool(receiving.require_before_deadline, self._contest, sender.name, arrived)
            if is_compressed:
                # One file at a time, so that this takes at most one core from the games.
                async with self._decompressing_lock:
                    sha256 = await run_in_threadpool(_decompress, path, file_name)
            # One file at a time, or the uploads that wait for the database could fill the thread pool.
            async with self._storing_lock:
                return await run_in_threadpool(store, ArrivedFile(sender, file_name, path, sha256, arrived))
        finally:
            self._storing_count -= 1


async def _save_body(request: Request, path: Path, max_bytes: int) -> str:
    """Write the request's body to a file, and return its SHA-256. Raises Refusal."""
    digest = hashlib.sha256()
    chunks = request.stream()
    with path.open("wb") as file:
        try:
            while True:
                async with asyncio.timeout(_READ_TIMEOUT_S):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    break
                if file.tell() + len(chunk) > max_bytes:
                    raise _too_large_error(max_bytes)
                file.write(chunk)
                digest.update(chunk)
        except (TimeoutError, ClientDisconnect):
            raise Refusal(408, "Only a part of the file arrived. Send it again.") from None
        if file.tell() == 0:
            raise Refusal(400, "The file is empty.")
    return digest.hexdigest()


def _too_large_error(max_bytes: int) -> Refusal:
    return Refusal(413, f"The file is larger than the limit of {max_bytes // MIB} MiB. Make the bot smaller.")


def _is_compressed(request: Request) -> bool:
    """Return whether the body is compressed with gzip. Raises Refusal for any other compression."""
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("gzip", "identity"):
        raise Refusal(
            415, f'The encoding "{printable(encoding, 40)}" is not supported. Use gzip, or no encoding.'
        )
    return encoding == "gzip"


def _decompress(path: Path, file_name: str) -> str:
    """Replace a gzip file with its content, and return the content's SHA-256. Raises Refusal."""
    max_bytes = uploads.max_decompressed_bytes(file_name)
    digest = hashlib.sha256()
    decompressed = path.with_name("decompressed")
    with path.open("rb") as source, decompressed.open("wb") as target:
        for chunk in _gzip_chunks(source):
            if target.tell() + len(chunk) > max_bytes:
                raise Refusal(
                    413,
                    f"After it is decompressed, the file is larger than the limit of {max_bytes // MIB} MiB. "
                    "Make the bot smaller.",
                )
            target.write(chunk)
            digest.update(chunk)
        if target.tell() == 0:
            raise Refusal(400, "The file is empty.")
    decompressed.replace(path)
    return digest.hexdigest()


def _gzip_chunks(source: BinaryIO) -> Iterator[bytes]:
    """Yield the content of one gzip stream in small pieces. Raises Refusal if it is damaged.

    The gzip module is not used, because it reads padding and a header's file name one byte at a time.
    A body that held nothing else would keep it busy for a long time.
    """
    damaged = Refusal(400, "The file is not one complete gzip stream. Send it again.")
    stream = zlib.decompressobj(_GZIP_FORMAT)
    while not stream.eof:
        compressed = stream.unconsumed_tail or source.read(_CHUNK_BYTES)
        try:
            chunk = stream.decompress(compressed, _CHUNK_BYTES)
        except zlib.error:
            raise damaged from None
        if not compressed and not chunk:
            raise damaged
        yield chunk
    if stream.unused_data or source.read(1):
        raise damaged
