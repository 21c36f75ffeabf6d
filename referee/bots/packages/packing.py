"""Packing a bot's .py file or folder into a package.

A folder is packed whole, except for clutter, build output and what its bot.toml excludes. A single .py file
is packed with the modules beside it that it imports, and with a bot.toml that is written for it.

A package's hash identifies a version of a bot, so the same files must always give the same bytes. For that
reason the zip is sorted and not compressed, and it records no times or owners.
"""

import fnmatch
import json
import os
import shutil
import stat
import sys
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from referee.bots.packages import contents
from referee.bots.packages.command import script_command
from referee.bots.packages.contents import BUILD_OUTPUT, REQUIREMENTS, printable_short
from referee.bots.packages.manifest import MANIFEST, Manifest, find_manifest, implied_manifest, parse_manifest
from referee.bots.packages.script_scan import DottedName, scan_script
from referee.bots.packages.unpacking import is_machine_code
from referee.common.errors import BotFilesError
from referee.common.text_input import MAX_TOML_BYTES

_ZIP_SYSTEM_UNIX = 3
# Two reasons why a file beside a single .py bot is left out.
NOT_IMPORTED = "a .py file takes along only what it imports"
STANDARD_NAME = "a standard module has its name"


@dataclass(frozen=True)
class PackingList:
    """What went into a package. Paths are relative to the bot's folder, sorted, and safe to print."""

    files: dict[str, int]
    """Each file's size in bytes."""
    left_out: dict[str, str]
    """Why each file or folder was left out. A folder's path ends with a slash."""


def pack(source: Path, package: Path, *, skip: Iterable[Path] = ()) -> PackingList:
    """Write the bot at `source`, a .py file or a folder, to the zip `package`.

    `skip` names folders that are not part of the bot even if they are inside it, such as the folder of
    entries. Raises BotFilesError, and then the caller must remove `package`.
    """
    skipped = {path.resolve() for path in (*skip, package)}
    try:
        if source.is_dir():
            selection = _select_folder(source, skipped)
        else:
            selection = _select_script(source.resolve(), skipped)
    except OSError as error:
        raise _unreadable_error(error) from None
    contents.check_count_and_size(selection.sizes)
    _write_zip(selection, package)

    sizes = {str(path): size for path, size in selection.sizes.items()}
    for name, text in selection.generated_files.items():
        sizes[name] = len(text.encode())
    return PackingList(
        files={printable_short(name): size for name, size in sorted(sizes.items())},
        left_out={printable_short(name): reason for name, reason in sorted(selection.left_out.items())},
    )


@dataclass
class _FileSelection:
    """The files that have been chosen for a package so far. Paths are relative to `root`."""

    root: Path
    manifest: Manifest
    skipped: set[Path]
    sizes: dict[PurePosixPath, int] = field(default_factory=dict)
    """The chosen files, each with its size."""
    generated_files: dict[str, str] = field(default_factory=dict)
    """The text of each file that pitspit adds to the package, by its name."""
    left_out: dict[str, str] = field(default_factory=dict)
    _imported_folders: set[PurePosixPath] = field(default_factory=set)

    def add_folder(self, folder: PurePosixPath) -> None:
        """Add everything in a folder that belongs to the bot, and record why the rest is left out."""
        for name in os.listdir(self.root / folder):
            path = folder / name
            full_path = self.root / path
            is_folder = full_path.is_dir() and not full_path.is_symlink()
            reason = self._reason_to_leave_out(path)
            if reason:
                self.left_out[_listed_name(path, is_folder)] = reason
            elif is_folder:
                contents.check_path(str(path))
                self.add_folder(path)
            else:
                self._add_file(path)

    def add_script(self, script: PurePosixPath) -> None:
        """Add a Python file, and the modules beside it that it imports, directly or through each other."""
        self._add_file(script)
        scanned: set[PurePosixPath] = set()
        imported: set[DottedName] = set()
        mentioned = {PurePosixPath(REQUIREMENTS)}
        while unscanned := self.sizes.keys() - scanned:
            scanned |= unscanned
            for source in unscanned:
                if source != script and source.suffix != ".py":
                    continue
                needs = scan_script(self.root / source, source.parent.parts)
                for module in needs.modules - imported:
                    self._add_module(module)
                imported |= needs.modules
                for path in needs.paths:
                    mentioned.add(script.parent / path)
                    mentioned.add(source.parent / path)
        self._record_files_not_imported(mentioned)

    def link_destination(self, path: PurePosixPath) -> str:
        """Return where a symbolic link leads, as a relative path. Raises BotFilesError if that is outside."""
        destination = Path(os.path.realpath(self.root / path))
        if not destination.is_relative_to(self.root):
            raise contents.link_leads_outside_error(path)
        relative = os.path.relpath(destination, (self.root / path).parent)
        return Path(relative).as_posix()

    def _add_module(self, module: DottedName) -> None:
        """Add what an import finds beside the script.

        That is one file if the module is at the top, and otherwise the whole folder that holds it.
        """
        for depth in range(1, len(module) + 1):
            path = PurePosixPath(*module[:depth])
            is_python_package = self._is_file(path / "__init__.py")
            found = path if is_python_package else PurePosixPath(f"{path}.py")
            if not is_python_package and not self._is_file(found):
                continue
            if module[0] in sys.stdlib_module_names:
                # Another bot called random.py, in the same folder, must not replace the standard module.
                if found not in self.sizes:
                    self.left_out[_listed_name(found, is_python_package)] = STANDARD_NAME
            elif is_python_package:
                self._add_imported_folder(path)
            elif depth > 1:
                self._add_imported_folder(path.parent)
            else:
                self._add_file(found)
            return

    def _add_imported_folder(self, folder: PurePosixPath) -> None:
        if folder not in self._imported_folders:
            self._imported_folders.add(folder)
            self.add_folder(folder)

    def _record_files_not_imported(self, mentioned: set[PurePosixPath]) -> None:
        """Record the files that the code mentions but does not import.

        They are not packed on a guess, because such a file may be the bot's log, or a secret.
        """
        packed = set(self.sizes)
        for path in self.sizes:
            packed.update(path.parents)
        for path in mentioned - packed:
            full_path = self.root / path
            if os.path.exists(full_path) and not self._reason_to_leave_out(path):
                self.left_out.setdefault(_listed_name(path, full_path.is_dir()), NOT_IMPORTED)

    def _add_file(self, path: PurePosixPath) -> None:
        contents.check_path(str(path))
        self.sizes[path] = (self.root / path).lstat().st_size
        if len(self.sizes) > contents.MAX_FILES:
            raise contents.too_many_files_error()

    def _reason_to_leave_out(self, path: PurePosixPath) -> str | None:
        """Return why a file or folder does not belong in the package, or None if it does."""
        full_path = self.root / path
        if str(path).lower() == MANIFEST:
            return None
        if full_path in self.skipped:
            return "pitspit's own files"
        if any(_matches_exclude_pattern(path, pattern) for pattern in self.manifest.exclude):
            return f"excluded in {MANIFEST}"
        if reason := contents.clutter_reason(str(path), self._is_file):
            return reason
        if not (full_path.is_symlink() or full_path.is_dir() or full_path.is_file()):
            return "not a regular file"
        if full_path.is_dir() and contents.is_build_output(str(path), self._is_file, self.manifest):
            return BUILD_OUTPUT
        if full_path.is_file() and self._is_compiled(path):
            return BUILD_OUTPUT
        return None

    def _is_compiled(self, path: PurePosixPath) -> bool:
        """Return whether this is the program that the build makes, or an object file beside its source."""
        build = self.manifest.build
        if build is None:
            return False
        if path.suffix in (".o", ".class"):
            return any(self._is_file(path.with_suffix(suffix)) for suffix in (".c", ".cc", ".cpp", ".java"))
        project_files = ("go.mod", "Makefile", "CMakeLists.txt")
        build_compiles = "-o" in str(build).split() or any(self._is_file(name) for name in project_files)
        program = self.manifest.run.program
        if not build_compiles or program is None or path != PurePosixPath(program):
            return False
        with (self.root / path).open("rb") as file:
            return is_machine_code(file.read(4))

    def _is_file(self, path: str | PurePosixPath) -> bool:
        return os.path.isfile(self.root / path)


def _select_folder(folder: Path, skipped: set[Path]) -> _FileSelection:
    """Choose the files of a bot that is a folder."""
    selection = _FileSelection(folder.resolve(), _read_folder_manifest(folder), skipped)
    selection.add_folder(PurePosixPath())
    _check_no_inner_copy(selection)
    return selection


def _select_script(script: Path, skipped: set[Path]) -> _FileSelection:
    """Choose the files of a bot that is a single .py file, and write a bot.toml for it."""
    run = script_command(script.name)
    selection = _FileSelection(script.parent, Manifest(run), skipped)
    selection.add_script(PurePosixPath(script.name))
    selection.generated_files[MANIFEST] = f"run = {json.dumps(run.given, ensure_ascii=False)}\n"
    return selection


def _read_folder_manifest(folder: Path) -> Manifest:
    """Read a folder's bot.toml, or return the implied manifest if it has none."""
    names = [
        path.name for path in folder.iterdir() if path.is_file() and not path.name.startswith(("._", ".#"))
    ]
    manifest_name = find_manifest(names)
    if manifest_name is None:
        return implied_manifest(names)
    with (folder / manifest_name).open("rb") as file:
        return parse_manifest(file.read(MAX_TOML_BYTES + 1))


def _check_no_inner_copy(selection: _FileSelection) -> None:
    """Refuse a folder with no bot.toml if a folder inside it has one, and a script of the same name.

    A zip's bot is the folder with the topmost bot.toml, so the inner copy would play instead of the script.
    """
    manifests = sorted(path for path in selection.sizes if path.name.lower() == MANIFEST)
    script = selection.manifest.run.script
    if script is None or any(len(path.parts) == 1 for path in manifests):
        return
    for manifest in manifests:
        if manifest.parent / script in selection.sizes:
            raise BotFilesError(
                f"There is {printable_short(script)} at the top of the folder, "
                f"and another in {printable_short(manifest.parent)} with a {MANIFEST}. "
                "It is not clear which one should play. "
                f"To use the one at the top, put a {MANIFEST} beside it. To use the other, name its folder."
            )


def _matches_exclude_pattern(path: PurePosixPath, pattern: str) -> bool:
    """Return whether a path matches a pattern from `exclude` in bot.toml.

    A pattern with a slash before its end is matched against the whole path, and any other against the name
    alone. Unlike in .gitignore, `*` also matches slashes.
    """
    pattern = pattern.replace("\\", "/").rstrip("/")
    if "/" not in pattern:
        return fnmatch.fnmatchcase(path.name, pattern)
    return fnmatch.fnmatchcase(str(path), pattern.removeprefix("./").lstrip("/"))


def _listed_name(path: PurePosixPath, is_folder: bool) -> str:
    return f"{path}/" if is_folder else str(path)


def _write_zip(selection: _FileSelection, package: Path) -> None:
    # The zip is not compressed, because different versions of zlib write different bytes.
    with zipfile.ZipFile(package, "w", zipfile.ZIP_STORED) as archive:
        for name, text in selection.generated_files.items():
            archive.writestr(_zip_member(name, stat.S_IFREG | 0o644), text)
        for path in sorted(selection.sizes, key=str):
            full_path = selection.root / path
            if full_path.is_symlink():
                member = _zip_member(str(path), stat.S_IFLNK | 0o777)
                archive.writestr(member, selection.link_destination(path))
            else:
                _copy_into_zip(full_path, str(path), archive)


def _copy_into_zip(file: Path, name: str, archive: zipfile.ZipFile) -> None:
    try:
        source = file.open("rb")
    except OSError as error:
        raise _unreadable_error(error) from None
    with source:
        is_executable = file.stat().st_mode & stat.S_IXUSR
        permissions = 0o755 if is_executable else 0o644
        with archive.open(_zip_member(name, stat.S_IFREG | permissions), "w") as copy:
            shutil.copyfileobj(source, copy)


def _zip_member(name: str, mode: int) -> zipfile.ZipInfo:
    """Return a zip header that is the same on every machine. Its date is the default, in 1980."""
    member = zipfile.ZipInfo(name)
    member.create_system = _ZIP_SYSTEM_UNIX
    member.external_attr = mode << 16
    return member


def _unreadable_error(error: OSError) -> BotFilesError:
    return BotFilesError(
        f"Cannot read {printable_short(error.filename)} ({error.strerror}). "
        f"Make it readable, or add it to exclude in {MANIFEST}."
    )
