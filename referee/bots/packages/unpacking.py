"""Reading a bot's zip, as people make them and as attackers do.

Every path, link and size is checked from the zip's index before a byte is written. Nothing is written
through a link, and no link leads out of the bot's folder.
"""

import codecs
import io
import os
import posixpath
import shutil
import stat
import sys
import unicodedata
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from referee.bots.packages import contents
from referee.bots.packages.contents import MAX_BYTES, MIB, shown
from referee.bots.packages.manifest import MANIFEST, Manifest, find_manifest, implied_manifest, parse_manifest
from referee.common.errors import BotFilesError
from referee.common.text_input import MAX_TOML_BYTES

# One zipfile on every Python, or names would differ: that of 3.11 ignores the Unicode Path field.
if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_MAX_INDEX_BYTES = 16 * MIB
MAX_ZIP_BYTES = MAX_BYTES + 2 * _MAX_INDEX_BYTES
_MAX_LISTED = 5 * contents.MAX_FILES  # clutter and build output included
_MAX_SCRIPT_BYTES = 4 * MIB
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_ELF_AND_MACH_O = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")

_Members = dict[str, zipfile.ZipInfo]


@dataclass(frozen=True)
class _Plan:
    manifest: Manifest
    members: _Members
    links: dict[str, str]


def read_manifest(package: Path) -> Manifest:
    """Check the zip's index and give its manifest, without unpacking it."""
    with _opened(package) as archive:
        return _plan(archive).manifest


def read_sizes(package: Path) -> dict[str, int]:
    """The size of each file that `unpack` would write, by its path as it is printed."""
    with _opened(package) as archive:
        members = sorted(_plan(archive).members.items())
        return {shown(path): file.file_size for path, file in members if not _is_folder(file)}


def read_start(package: Path, path: str, size: int) -> bytes:
    """The first bytes of one of the files that `unpack` would write."""
    with _opened(package) as archive, archive.open(_plan(archive).members[path]) as file:
        return file.read(size)


def unpack(package: Path, folder: Path) -> Manifest:
    """Write the bot's files into `folder`, which must not exist yet."""
    with _opened(package) as archive:
        plan = _plan(archive)
        folder.mkdir()
        commands = (plan.manifest.run, plan.manifest.build)
        programs = {
            posixpath.normpath(command.program) for command in commands if command and command.program
        }
        try:
            for path, member in plan.members.items():
                target = folder / path
                (target if _is_folder(member) else target.parent).mkdir(parents=True, exist_ok=True)
                if not _is_folder(member) and path not in plan.links:
                    with archive.open(member) as source, target.open("xb") as copy:
                        shutil.copyfileobj(source, copy)
                    _mend(target, executable=path in programs or bool(_mode(member) & stat.S_IXUSR))
            for path, destination in plan.links.items():
                (folder / path).symlink_to(destination)
        except FileExistsError:  # where the file system ignores letter case
            raise _twice(path) from None
        return plan.manifest


def check_zip_size(size: int) -> None:
    if size > MAX_ZIP_BYTES:
        raise BotFilesError(f"The zip is past the limit of {MAX_BYTES // MIB} MiB: make the bot smaller.")


def is_machine_code(start: bytes) -> bool:
    return start.startswith(_ELF_AND_MACH_O)


class _BoundedFile(io.BufferedReader):
    """zipfile reads the whole index at once, however long: this is where a huge one is stopped."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_INDEX_BYTES:
            raise contents.too_many_files()
        return super().read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_SET and not 0 <= offset <= MAX_ZIP_BYTES:
            raise zipfile.BadZipFile("an offset is out of range")
        return super().seek(offset, whence)


@contextmanager
def _opened(package: Path) -> Iterator[zipfile.ZipFile]:
    check_zip_size(package.stat().st_size)
    file: IO[bytes]
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # zipfile remarks on odd zips
            _BoundedFile(io.FileIO(package)) as file,
            zipfile.ZipFile(file) as archive,
        ):
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        cause = shown(error) or "it ends too soon"
        raise BotFilesError(f"The file is not a zip, or is damaged ({cause}): zip the bot again.") from None


def _plan(archive: zipfile.ZipFile) -> _Plan:
    listed = _members(archive)
    members = _without(listed, lambda path: contents.clutter(path, listed.__contains__) is not None)
    root = _root([path for path, member in members.items() if not _is_folder(member)])
    members = {path.removeprefix(root): member for path, member in members.items() if path.startswith(root)}
    for path, member in members.items():
        _check_readable(path, member)

    top = [path for path, member in members.items() if "/" not in path and not _is_folder(member)]
    if name := find_manifest(top):
        with archive.open(members[name]) as file:
            manifest = parse_manifest(file.read(MAX_TOML_BYTES + 1))
    else:
        manifest = implied_manifest(top)

    kept = _without(members, lambda path: contents.is_build_output(path, members.__contains__, manifest))
    for path in kept:
        contents.check_path(path)
    files = {path: member for path, member in kept.items() if not _is_folder(member)}
    contents.check_amount({path: member.file_size for path, member in files.items()})
    if clashes := _parents(kept) & files.keys():
        raise _twice(min(clashes))
    links = {path: _link(archive, path, file) for path, file in files.items() if stat.S_ISLNK(_mode(file))}
    return _Plan(manifest, kept, links)


def _members(archive: zipfile.ZipFile) -> _Members:
    if len(archive.infolist()) > _MAX_LISTED:
        raise contents.too_many_files()
    members: _Members = {}
    for member in archive.infolist():
        name = _name(member)
        if not name.strip("./") and ".." not in name:  # some tools list the top folder itself
            continue
        contents.check_reach(name)
        path = posixpath.normpath(name)
        if path in members and not (_is_folder(member) and _is_folder(members[path])):
            raise _twice(path)
        members[path] = member
    return members


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        try:  # macOS and Linux write UTF-8 without saying so
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    # macOS splits accents from their letters; the same name typed in bot.toml has them joined.
    # Joining takes quadratic time, so a name that is too long in any case stays as it is.
    name = name.replace("\\", "/")
    return name if len(name) > 4 * contents.MAX_PATH_BYTES else unicodedata.normalize("NFC", name)


def _without(members: _Members, unwanted: Callable[[str], bool]) -> _Members:
    """The members that are not unwanted and lie in no unwanted folder."""
    dropped = set()
    for path in sorted(_parents(members) | members.keys(), key=len):
        if path.rpartition("/")[0] in dropped or unwanted(path):
            dropped.add(path)
    return {path: member for path, member in members.items() if path not in dropped}


def _parents(paths: Iterable[str]) -> set[str]:
    parents: set[str] = set()
    for path in paths:
        parent = path
        while (parent := parent.rpartition("/")[0]) and parent not in parents:
            parents.add(parent)
        if len(parents) > _MAX_LISTED:
            raise contents.too_many_files()
    return parents


def _root(files: list[str]) -> str:
    """What the bot's paths start with: the folder of the topmost bot.toml, or the one that wraps it all."""
    if not files:
        raise BotFilesError("The zip is empty: zip the bot's folder.")
    manifests = (path for path in files if path.rpartition("/")[2].lower() == MANIFEST)
    homes = sorted({path[: -len(MANIFEST)] for path in manifests}, key=lambda home: (home.count("/"), home))
    if len(homes) > 1 and homes[0].count("/") == homes[1].count("/"):
        raise BotFilesError(f"The zip holds several bots ({shown(homes[0])}, {shown(homes[1])}): zip one.")
    if homes:
        return homes[0]
    shared = posixpath.commonprefix(files)
    return shared[: shared.rfind("/") + 1]


def _check_readable(path: str, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & _ENCRYPTED:
        raise BotFilesError(f"{shown(path)} needs a password: zip the bot again without one.")
    # zipfile puts no bound on how much one read of bzip2 or LZMA data expands to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BotFilesError(f"{shown(path)} has an unusual compression: zip the bot again with Deflate.")


def _link(archive: zipfile.ZipFile, path: str, member: zipfile.ZipInfo) -> str:
    with archive.open(member) as file:
        destination = PurePosixPath(file.read(contents.MAX_PATH_BYTES).decode(errors="replace"))
    # ".." after a name could climb out of another link, so it may only come first.
    climbs = destination.parts.count("..")
    if destination.is_absolute() or climbs > path.count("/") or ".." in destination.parts[climbs:]:
        raise contents.link_leads_outside(path)
    return str(destination)


def _mend(file: Path, *, executable: bool) -> None:
    """Undo what a trip through Windows does to programs: lost execute bits, CRLF and a BOM in scripts."""
    with file.open("rb") as opened:
        start = opened.read(8)
    script = start.removeprefix(codecs.BOM_UTF8).startswith(b"#!") or file.suffix.lower() == ".sh"
    if (script or file.name.lower() == "makefile") and file.stat().st_size <= _MAX_SCRIPT_BYTES:
        text = file.read_bytes()
        if b"\0" not in text:  # a script may carry an archive after its last line
            file.write_bytes(text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))
    file.chmod(0o755 if executable or script or is_machine_code(start) else 0o644)
    if is_machine_code(start):
        os.utime(file, (1, 1))  # or make could take a stale program for newer than its source


def _mode(member: zipfile.ZipInfo) -> int:
    return member.external_attr >> 16


def _is_folder(member: zipfile.ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\")) or stat.S_ISDIR(_mode(member))


def _twice(path: str) -> BotFilesError:
    return BotFilesError(f"The zip holds two things named {shown(path)}: zip the bot again.")
