"""Downloading the files of an event's public/ by name, from a published site or from a hosted contest."""

import io
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from referee.bots.packages.contents import MIB
from referee.common.errors import InputError, MachineError
from referee.games.replay import file as replay_file
from referee.service.web_client import Address, WebClient
from referee.tournament.record import layout
from referee.tournament.record.chain import MAX_CHAIN_BYTES
from referee.tournament.record.ladder import MAX_MATCHES_BYTES
from referee.tournament.record.leg_files import MAX_LEG_BYTES
from referee.tournament.verify.verification import MAX_MANIFEST_BYTES
from referee.tournament.verify.version_1.published import MAX_STANDINGS_BYTES

RECORD_ZIP = "record.zip"
"""The name of the route from which a hosted event sends several files at once."""
MAX_FILES_PER_ZIP = 200
FULL_ZIP_BYTES = 8 * MIB
"""A contest adds no more files to a zip that has reached this size. The client asks for the rest again."""
CHANGING_FILES = (layout.STANDINGS, layout.STANDINGS_CSV, layout.CHAIN)
"""These are replaced together, after each leg, each ruling and each few matches of a ladder."""
MAX_TOTAL_BYTES = 8 * 1024 * MIB

_MAX_TRIES_WHILE_CHANGING = 5
_MAX_BYTES_BY_NAME = {
    layout.COMMITMENT: 1024,
    layout.EVENT: MAX_LEG_BYTES,
    layout.LEG: MAX_LEG_BYTES,
    layout.MANIFEST: MAX_MANIFEST_BYTES,
    layout.MATCHES: MAX_MATCHES_BYTES,
    layout.CHAIN: MAX_CHAIN_BYTES,
    layout.STANDINGS: MAX_STANDINGS_BYTES,
    layout.STANDINGS_CSV: MAX_STANDINGS_BYTES,
}


class Source(ABC):
    """A place on the web that has an event's public files."""

    def __init__(self, client: WebClient, address: Address) -> None:
        """`address` is that of the event's own page. Its path ends with a slash."""
        self.address = address
        self._client = client
        self._total_bytes = 0

    @abstractmethod
    def files(self, names: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        """Yield each of these names with its file's content, or with None if the server lacks the file."""

    @abstractmethod
    def changing_files(self) -> dict[str, bytes]:
        """Return the chain and the standings by name, all from one moment. A missing one is left out."""

    def file(self, name: str) -> bytes | None:
        """Return one file's content, or None if the server lacks it."""
        return dict(self.files([name]))[name]

    def count_bytes(self, count: int) -> None:
        """Add to the bytes that were downloaded. Raises InputError if they are now over the limit."""
        self._total_bytes += count
        if self._total_bytes > MAX_TOTAL_BYTES:
            raise InputError(
                f"One fetch downloads {MAX_TOTAL_BYTES // MIB:,} MiB at most. Nothing is lost. "
                "If you want more, run the same command again."
            )

    def _download(self, name: str, max_bytes: int, query: str = "") -> bytes | None:
        content = self._client.download(self.address.at(self.address.path + name, query), max_bytes)
        self.count_bytes(len(content or b""))
        return content


class SiteSource(Source):
    """An event's folder on an ordinary web host. Each file needs a request of its own."""

    def files(self, names: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        for name in names:
            yield name, self._download(name, _max_bytes(name))

    def changing_files(self) -> dict[str, bytes]:
        for _ in range(_MAX_TRIES_WHILE_CHANGING):
            files = dict(self.files(CHANGING_FILES))
            if self.file(layout.STANDINGS) == files[layout.STANDINGS]:
                return {name: content for name, content in files.items() if content is not None}
        raise MachineError(f"The standings at {self.address} keep changing while they are read.")


class ContestSource(Source):
    """The ladder or the final of a hosted contest, which sends many files in one zip."""

    def files(self, names: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        for start in range(0, len(names), MAX_FILES_PER_ZIP):
            wanted = names[start : start + MAX_FILES_PER_ZIP]
            while wanted:
                received = self._download_zip(wanted)
                if not received:
                    break
                yield from received.items()
                wanted = [name for name in wanted if name not in received]
            for name in wanted:
                yield name, None

    def changing_files(self) -> dict[str, bytes]:
        return self._download_zip(CHANGING_FILES)

    def _download_zip(self, names: Sequence[str]) -> dict[str, bytes]:
        """Ask for these files, and return those that came, by name."""
        largest_limits = sorted(map(_max_bytes, names))[-len(CHANGING_FILES) :]
        max_bytes = FULL_ZIP_BYTES + sum(largest_limits)
        content = self._download(RECORD_ZIP, max_bytes, query=f"files={','.join(names)}")
        if content is None:
            return {}
        try:
            return _read_zip(content, names)
        except (zipfile.BadZipFile, ValueError, EOFError, RuntimeError, OverflowError):
            raise BadZipError(f"{self.address} sent a {RECORD_ZIP} that cannot be used.") from None


class BadZipError(InputError):
    """The answer to a request for several files is not a zip of those files."""


def _max_bytes(name: str) -> int:
    """Return the limit on the size of the file with this name."""
    return _MAX_BYTES_BY_NAME.get(PurePosixPath(name).name, replay_file.MAX_BYTES)


def _read_zip(content: bytes, names: Sequence[str]) -> dict[str, bytes]:
    """Return those of these files that a zip holds. Raises ValueError if one is compressed or too large."""
    files = {}
    bytes_left = len(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        present = set(archive.namelist())
        for name in names:
            if name not in present:
                continue
            member = archive.getinfo(name)
            is_too_large = member.file_size > min(_max_bytes(name), bytes_left)
            if is_too_large or member.compress_type != zipfile.ZIP_STORED:
                raise ValueError(name)
            files[name] = archive.read(member)
            bytes_left -= member.file_size
    return files
