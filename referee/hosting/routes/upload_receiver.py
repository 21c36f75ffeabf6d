"""Taking uploads in. All of it runs on the server's one event loop."""

import asyncio
import hashlib
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from referee.bots.packages.contents import MIB
from referee.common.text import printable
from referee.hosting import receiving, uploads
from referee.hosting.contest import Contest
from referee.hosting.uploads import Refusal, Upload

_SILENCE_S = 60
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_CHUNK_BYTES = 256 * 1024


class UploadReceiver:
    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        self._sending: Counter[str] = Counter()
        self._one_at_a_time = asyncio.Lock()
        self._decompressing = asyncio.Lock()
        self._landing = 0
        """How many uploads have arrived in full, and are not yet at the desk."""

    async def take(self, request: Request, entrant: str) -> tuple[Upload, bool]:
        """Gives it once it is on the disk, with whether it is new. Raises Refusal."""
        contest, name = self._contest, request.query_params.get("name", "bot.zip")
        most = uploads.most_bytes(contest, name)
        is_compressed = _is_compressed(request)
        if int(request.headers.get("Content-Length", 0)) > most:
            raise uploads.too_large(most)
        if refusal := await run_in_threadpool(receiving.refusal_for, contest, entrant, time.time()):
            raise refusal
        if self._sending[entrant] >= uploads.MOST_WAITING:
            raise Refusal(429, f"You are sending {uploads.MOST_WAITING} files already. Wait for one.")
        self._sending[entrant] += 1
        try:
            with tempfile.TemporaryDirectory(dir=contest.database.private / "scratch") as scratch:
                sha256 = await _save(request, arrival := Path(scratch, "upload"), most)
                arrived = time.time()
                self._landing += 1
                try:
                    await run_in_threadpool(receiving.check_in_time, contest, arrived)
                    if is_compressed:
                        async with self._decompressing:  # so that it takes only one core from the games
                            sha256 = await run_in_threadpool(_decompress, arrival, name)
                    async with self._one_at_a_time:  # or those waiting for the desk would hold every thread
                        return await run_in_threadpool(
                            receiving.receive, contest, entrant, name, arrival, sha256, arrived
                        )
                finally:
                    self._landing -= 1
        finally:
            self._sending[entrant] -= 1

    @property
    def is_storing(self) -> bool:
        """Whether some upload has arrived in full, and is not stored yet."""
        return self._landing > 0


async def _save(request: Request, path: Path, most: int) -> str:
    """Gives its SHA-256."""
    digest, chunks = hashlib.sha256(), request.stream()
    with path.open("wb") as file:
        try:
            while True:
                async with asyncio.timeout(_SILENCE_S):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    break
                if file.tell() + len(chunk) > most:
                    raise uploads.too_large(most)
                file.write(chunk)
                digest.update(chunk)
        except (TimeoutError, ClientDisconnect):
            raise Refusal(408, "The file stopped coming before its end. Send it again.") from None
        if not file.tell():
            raise Refusal(400, "The file is empty.")
    return digest.hexdigest()


def _is_compressed(request: Request) -> bool:
    """Say whether the body is compressed with gzip. Raises Refusal for any other compression."""
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("gzip", "identity"):
        raise Refusal(
            415, f'The encoding "{printable(encoding, 40)}" is not supported. Use gzip, or no encoding.'
        )
    return encoding == "gzip"


def _decompress(path: Path, file_name: str) -> str:
    """Replace a gzip file with its content, and return the content's SHA-256. Raises Refusal."""
    most = uploads.most_decompressed_bytes(file_name)
    digest = hashlib.sha256()
    decompressed = path.with_name("decompressed")
    with path.open("rb") as source, decompressed.open("wb") as target:
        for chunk in _gzip_chunks(source):
            if target.tell() + len(chunk) > most:
                raise Refusal(
                    413,
                    f"After it is decompressed, the file is larger than the limit of {most // MIB} MiB. "
                    "Make the bot smaller.",
                )
            target.write(chunk)
            digest.update(chunk)
        if not target.tell():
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
