"""Reading and unpacking a bot's zip.

People make zips in many ways: with a folder around the bot, with clutter in it, or with Windows paths.
All of these are accepted. A zip may also come from an attacker, so these rules always hold:

- Every path, link and size is checked, from the zip's index, before any byte is written.
- Nothing is written through a symbolic link, because the links are made last.
- No link leads out of the bot's folder.

`_plan_unpacking` makes the checks, and every function that reads a zip calls it first.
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
from referee.bots.packages.contents import MAX_BYTES, MIB, printable_short
from referee.bots.packages.manifest import MANIFEST, Manifest, find_manifest, implied_manifest, parse_manifest
from referee.common.errors import BotFilesError
from referee.common.text_input import MAX_TOML_BYTES

# Use the same zipfile on every Python. Otherwise file names would differ, because the zipfile of
# Python 3.11 ignores the Unicode Path field.
if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_MAX_INDEX_BYTES = 16 * MIB
MAX_ZIP_BYTES = MAX_BYTES + 2 * _MAX_INDEX_BYTES
_MAX_MEMBERS = 5 * contents.MAX_FILES  # this also counts clutter and build output
_MAX_SCRIPT_BYTES = 4 * MIB
_ENCRYPTED_FLAG = 0x1
_UTF8_NAME_FLAG = 0x800
_ELF_AND_MACH_O_SIGNATURES = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")

_Members = dict[str, zipfile.ZipInfo]
"""Files, folders and links in a zip, by their paths."""


@dataclass(frozen=True)
class _UnpackingPlan:
    """What to write for a zip that has passed every check. Paths are relative to the bot's folder."""

    manifest: Manifest
    members: _Members
    links: dict[str, str]
    """The destination of each member that is a symbolic link."""


def read_manifest(package: Path) -> Manifest:
    """Check a zip's index and return its manifest, without unpacking it. Raises BotFilesError."""
    with _open_zip(package) as archive:
        return _plan_unpacking(archive).manifest


def read_sizes(package: Path) -> dict[str, int]:
    """Return the size of each file that `unpack` would write, by its path in printable form."""
    with _open_zip(package) as archive:
        files = _without_folders(_plan_unpacking(archive).members)
        return {printable_short(path): files[path].file_size for path in sorted(files)}


def read_first_bytes(package: Path, path: str, size: int) -> bytes:
    """Return up to `size` bytes from the start of one of the files that `unpack` would write."""
    with _open_zip(package) as archive:
        member = _plan_unpacking(archive).members[path]
        with archive.open(member) as file:
            return file.read(size)


def unpack(package: Path, folder: Path) -> Manifest:
    """Write the bot's files into `folder`, which must not exist yet, and return its manifest.

    Raises BotFilesError.
    """
    with _open_zip(package) as archive:
        plan = _plan_unpacking(archive)
        folder.mkdir()
        programs = _programs_named_in(plan.manifest)
        try:
            for path, member in plan.members.items():
                target = folder / path
                if _is_folder(member):
                    target.mkdir(parents=True, exist_ok=True)
                    continue
                target.parent.mkdir(parents=True, exist_ok=True)
                if path in plan.links:
                    continue
                with archive.open(member) as source, target.open("xb") as copy:
                    shutil.copyfileobj(source, copy)
                is_marked_executable = bool(_unix_mode(member) & stat.S_IXUSR)
                _repair_file(target, executable=is_marked_executable or path in programs)
            for path, destination in plan.links.items():
                (folder / path).symlink_to(destination)
        except FileExistsError:  # this happens where the file system ignores letter case
            raise _duplicate_path_error(path) from None
        return plan.manifest


def check_zip_size(size: int) -> None:
    """Raise BotFilesError if a zip of this many bytes is too large."""
    if size > MAX_ZIP_BYTES:
        raise BotFilesError(
            f"The zip is over the limit of {MAX_BYTES // MIB} MiB. "
            "Remove the files that the bot does not need to play."
        )


def is_machine_code(first_bytes: bytes) -> bool:
    """Return whether a file that starts with these bytes is a compiled program for Linux or macOS."""
    return first_bytes.startswith(_ELF_AND_MACH_O_SIGNATURES)


class _BoundedFile(io.BufferedReader):
    """A file that refuses huge reads, because zipfile reads a zip's whole index at once, however long."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_INDEX_BYTES:
            raise contents.too_many_files_error()
        return super().read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_SET and not 0 <= offset <= MAX_ZIP_BYTES:
            raise zipfile.BadZipFile("an offset is out of range")
        return super().seek(offset, whence)


@contextmanager
def _open_zip(package: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip. Damage that is found while it is open is raised as BotFilesError."""
    check_zip_size(package.stat().st_size)
    file: IO[bytes]
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # zipfile warns about unusual zips
            _BoundedFile(io.FileIO(package)) as file,
            zipfile.ZipFile(file) as archive,
        ):
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        cause = printable_short(error) or "it ends too soon"
        raise BotFilesError(f"The file is not a zip, or is damaged ({cause}). Make the zip again.") from None


def _plan_unpacking(archive: zipfile.ZipFile) -> _UnpackingPlan:
    """Decide which members belong to the bot, and check them all. Raises BotFilesError."""
    members = _strip_root(_without_clutter(_list_members(archive)))
    for path, member in members.items():
        _check_readable(path, member)
    manifest = _read_zip_manifest(archive, members)
    members = _without_build_output(members, manifest)

    for path in members:
        contents.check_path(path)
    files = _without_folders(members)
    contents.check_count_and_size({path: member.file_size for path, member in files.items()})
    both_file_and_folder = _parent_folders(members) & files.keys()
    if both_file_and_folder:
        raise _duplicate_path_error(min(both_file_and_folder))

    links = {}
    for path, member in files.items():
        if stat.S_ISLNK(_unix_mode(member)):
            links[path] = _read_link(archive, path, member)
    return _UnpackingPlan(manifest, members, links)


def _list_members(archive: zipfile.ZipFile) -> _Members:
    """Return everything that a zip lists, by normalised path."""
    if len(archive.infolist()) > _MAX_MEMBERS:
        raise contents.too_many_files_error()
    members: _Members = {}
    for member in archive.infolist():
        name = _decode_name(member)
        if not name.strip("./") and ".." not in name:  # some tools list the top folder itself
            continue
        contents.check_path_bounds(name)
        path = posixpath.normpath(name)
        if path in members and not (_is_folder(member) and _is_folder(members[path])):
            raise _duplicate_path_error(path)
        members[path] = member
    return members


def _decode_name(member: zipfile.ZipInfo) -> str:
    """Return a member's name as its author meant it, with forward slashes."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME_FLAG:
        try:  # macOS and Linux write UTF-8 without setting the flag
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    name = name.replace("\\", "/")
    if len(name) > 4 * contents.MAX_PATH_BYTES:
        return name  # it will be refused in any case, and normalising takes quadratic time
    # macOS stores accents apart from their letters, but the same name typed in bot.toml has them joined.
    return unicodedata.normalize("NFC", name)


def _without_folders(members: _Members) -> _Members:
    return {path: member for path, member in members.items() if not _is_folder(member)}


def _without_clutter(members: _Members) -> _Members:
    def is_clutter(path: str) -> bool:
        return contents.clutter_reason(path, members.__contains__) is not None

    return _without(members, is_clutter)


def _without_build_output(members: _Members, manifest: Manifest) -> _Members:
    def is_build_output(path: str) -> bool:
        return contents.is_build_output(path, members.__contains__, manifest)

    return _without(members, is_build_output)


def _without(members: _Members, is_unwanted: Callable[[str], bool]) -> _Members:
    """Return the members that are not unwanted, and are not inside an unwanted folder."""
    dropped = set()
    # Sorting by length puts each folder before everything in it.
    for path in sorted(_parent_folders(members) | members.keys(), key=len):
        parent = path.rpartition("/")[0]
        if parent in dropped or is_unwanted(path):
            dropped.add(path)
    return {path: member for path, member in members.items() if path not in dropped}


def _parent_folders(paths: Iterable[str]) -> set[str]:
    """Return every folder that holds one of these paths, at any depth. A zip need not list its folders."""
    parents: set[str] = set()
    for path in paths:
        parent = path.rpartition("/")[0]
        while parent and parent not in parents:
            parents.add(parent)
            parent = parent.rpartition("/")[0]
        if len(parents) > _MAX_MEMBERS:
            raise contents.too_many_files_error()
    return parents


def _strip_root(members: _Members) -> _Members:
    """Return the members inside the bot's folder, with paths that are relative to that folder."""
    root = _find_root(list(_without_folders(members)))
    return {path.removeprefix(root): member for path, member in members.items() if path.startswith(root)}


def _find_root(files: list[str]) -> str:
    """Return the bot's folder in the zip, with a final slash, or "" if the bot is at the top.

    It is the folder of the topmost bot.toml. With no bot.toml, it is the deepest folder that has every file.
    """
    if not files:
        raise BotFilesError("The zip is empty. Make it again, from the bot's folder.")
    manifests = [path for path in files if path.rpartition("/")[2].lower() == MANIFEST]
    if not manifests:
        common_prefix = posixpath.commonprefix(files)
        return common_prefix[: common_prefix.rfind("/") + 1]
    bot_folders = {path[: -len(MANIFEST)] for path in manifests}
    least_depth = min(folder.count("/") for folder in bot_folders)
    topmost = sorted(folder for folder in bot_folders if folder.count("/") == least_depth)
    if len(topmost) > 1:
        raise BotFilesError(
            f"The zip holds several bots ({printable_short(topmost[0])}, {printable_short(topmost[1])}). "
            "Make a zip with only one of them."
        )
    return topmost[0]


def _read_zip_manifest(archive: zipfile.ZipFile, members: _Members) -> Manifest:
    """Read the bot's bot.toml, or return the implied manifest if it has none."""
    top_files = [path for path in _without_folders(members) if "/" not in path]
    manifest_name = find_manifest(top_files)
    if manifest_name is None:
        return implied_manifest(top_files)
    with archive.open(members[manifest_name]) as file:
        return parse_manifest(file.read(MAX_TOML_BYTES + 1))


def _check_readable(path: str, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise BotFilesError(f"{printable_short(path)} needs a password. Make the zip again without one.")
    # zipfile sets no limit on how much data one read of bzip2 or LZMA expands to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BotFilesError(
            f"{printable_short(path)} is compressed in a way that pitspit does not accept. "
            "Make the zip again with the normal method, which is called Deflate."
        )


def _read_link(archive: zipfile.ZipFile, path: str, member: zipfile.ZipInfo) -> str:
    """Return a symbolic link's destination. Raises BotFilesError if it may be outside the bot's folder."""
    with archive.open(member) as file:
        destination = PurePosixPath(file.read(contents.MAX_PATH_BYTES).decode(errors="replace"))
    steps_up = destination.parts.count("..")
    # A ".." after a name could climb out through another link, so every ".." must come first.
    climbs_after_a_name = ".." in destination.parts[steps_up:]
    if destination.is_absolute() or steps_up > path.count("/") or climbs_after_a_name:
        raise contents.link_leads_outside_error(path)
    return str(destination)


def _programs_named_in(manifest: Manifest) -> set[str]:
    """Return the paths of the programs that the run and build commands start."""
    programs = set()
    for command in (manifest.run, manifest.build):
        if command and command.program:
            programs.add(posixpath.normpath(command.program))
    return programs


def _repair_file(file: Path, *, executable: bool) -> None:
    """Undo what Windows does to programs: it drops execute bits, and adds CRLF and a BOM to scripts."""
    with file.open("rb") as opened:
        first_bytes = opened.read(8)
    is_script = first_bytes.removeprefix(codecs.BOM_UTF8).startswith(b"#!") or file.suffix.lower() == ".sh"
    is_compiled = is_machine_code(first_bytes)

    if (is_script or file.name.lower() == "makefile") and file.stat().st_size <= _MAX_SCRIPT_BYTES:
        content = file.read_bytes()
        if b"\0" not in content:  # a script may carry an archive after its last line
            file.write_bytes(content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))
    file.chmod(0o755 if executable or is_script or is_compiled else 0o644)
    if is_compiled:
        # Give it a very old date. Otherwise make could think that a stale program is newer than its source.
        os.utime(file, (1, 1))


def _unix_mode(member: zipfile.ZipInfo) -> int:
    return member.external_attr >> 16


def _is_folder(member: zipfile.ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\")) or stat.S_ISDIR(_unix_mode(member))


def _duplicate_path_error(path: str) -> BotFilesError:
    return BotFilesError(
        f"The zip holds two things named {printable_short(path)}. Keep one of them, and make the zip again."
    )
