"""Packing a bot's file or folder as a zip whose bytes depend on the files' names and contents alone."""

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
from referee.bots.packages.contents import BUILD_OUTPUT, REQUIREMENTS, shown
from referee.bots.packages.manifest import MANIFEST, Manifest, find_manifest, implied_manifest, parse_manifest
from referee.bots.packages.script_scan import mentions
from referee.bots.packages.unpacking import is_machine_code
from referee.common.errors import BotFilesError
from referee.common.text_input import MAX_TOML_BYTES

_UNIX = 3
NOT_IMPORTED = "a .py file takes along only what it imports"
STANDARD_NAME = "a standard module has its name"


@dataclass(frozen=True)
class Packed:
    """What went into a package. Paths are relative to the bot's folder, in order, and safe to print."""

    files: dict[str, int]
    """Each file's size in bytes."""
    left_out: dict[str, str]
    """The reason for each file or folder (with a final slash) that was left out."""


def pack(source: Path, package: Path, *, skip: Iterable[Path] = ()) -> Packed:
    """Write the bot at `source`, a .py file or a folder, to the zip `package`.

    `skip` names folders that are no part of the bot even if they lie in it, such as the one for entries.
    Raises BotFilesError, and then leaves `package` for the caller to remove.
    """
    skipped = {path.resolve() for path in (*skip, package)}
    try:
        if source.is_dir():
            selection = _Selection(source.resolve(), _folder_manifest(source), skipped)
            selection.add_folder(PurePosixPath())
            _refuse_an_inner_copy(selection)
            made = {}
        else:
            script = source.resolve()
            selection = _Selection(script.parent, Manifest(script_command(script.name)), skipped)
            selection.add_script(PurePosixPath(script.name))
            run = json.dumps(selection.manifest.run.given, ensure_ascii=False)
            made = {MANIFEST: f"run = {run}\n"}
    except OSError as error:
        raise _unreadable(error) from None
    contents.check_amount(selection.sizes)
    _write(selection, made, package)
    sizes = {str(path): size for path, size in selection.sizes.items()}
    sizes |= {name: len(text.encode()) for name, text in made.items()}
    return Packed(
        {shown(name): sizes[name] for name in sorted(sizes)},
        {shown(name): reason for name, reason in sorted(selection.left_out.items())},
    )


def _folder_manifest(folder: Path) -> Manifest:
    names = [
        path.name for path in folder.iterdir() if path.is_file() and not path.name.startswith(("._", ".#"))
    ]
    name = find_manifest(names)
    if name is None:
        return implied_manifest(names)
    with (folder / name).open("rb") as file:
        return parse_manifest(file.read(MAX_TOML_BYTES + 1))


@dataclass
class _Selection:
    """The files chosen so far, by their paths below `root`."""

    root: Path
    manifest: Manifest
    skipped: set[Path]
    sizes: dict[PurePosixPath, int] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    _imported_folders: set[PurePosixPath] = field(default_factory=set)

    def add_folder(self, folder: PurePosixPath) -> None:
        for name in os.listdir(self.root / folder):
            path, real = folder / name, self.root / folder / name
            is_folder = real.is_dir() and not real.is_symlink()
            if reason := self._reason_to_leave_out(path):
                self.left_out[f"{path}/" if is_folder else str(path)] = reason
            elif is_folder:
                contents.check_path(str(path))
                self.add_folder(path)
            else:
                self._add_file(path)

    def add_script(self, script: PurePosixPath) -> None:
        """Add a Python file, with the modules and packages beside it that it imports."""
        self._add_file(script)
        scanned: set[PurePosixPath] = set()
        imported: set[tuple[str, ...]] = set()
        named = {PurePosixPath(REQUIREMENTS)}
        while waiting := self.sizes.keys() - scanned:
            scanned |= waiting
            for source in (path for path in waiting if path == script or path.suffix == ".py"):
                modules, paths = mentions(self.root / source, source.parent.parts)
                for module in modules - imported:
                    self._add_module(module)
                imported |= modules
                named |= {folder / path for path in paths for folder in (script.parent, source.parent)}
        self._list_unpacked(named)

    def link_destination(self, path: PurePosixPath) -> str:
        destination = Path(os.path.realpath(self.root / path))
        if not destination.is_relative_to(self.root):
            raise contents.link_leads_outside(path)
        return os.path.relpath(destination, (self.root / path).parent)

    def _add_module(self, module: tuple[str, ...]) -> None:
        """Add the file or package that an import finds, or the plain folder that it finds it in."""
        for depth in range(1, len(module) + 1):
            path = PurePosixPath(*module[:depth])
            is_package = self._is_file(path / "__init__.py")
            found = path if is_package else PurePosixPath(f"{path}.py")
            if not is_package and not self._is_file(found):
                continue
            if module[0] in sys.stdlib_module_names:  # a rival called random.py must not replace it
                if found not in self.sizes:
                    self.left_out[f"{found}/" if is_package else str(found)] = STANDARD_NAME
            elif is_package or depth > 1:
                folder = path if is_package else path.parent
                if folder not in self._imported_folders:
                    self._imported_folders.add(folder)
                    self.add_folder(folder)
            else:
                self._add_file(found)
            return

    def _list_unpacked(self, named: set[PurePosixPath]) -> None:
        """They are not packed on a guess: a file that a script names may be its log, or a secret."""
        packed = {*self.sizes, *(folder for path in self.sizes for folder in path.parents)}
        for path in named - packed:
            if os.path.exists(self.root / path) and not self._reason_to_leave_out(path):
                self.left_out.setdefault(
                    f"{path}/" if (self.root / path).is_dir() else str(path), NOT_IMPORTED
                )

    def _add_file(self, path: PurePosixPath) -> None:
        contents.check_path(str(path))
        self.sizes[path] = (self.root / path).lstat().st_size
        if len(self.sizes) > contents.MAX_FILES:
            raise contents.too_many_files()

    def _reason_to_leave_out(self, path: PurePosixPath) -> str | None:
        real = self.root / path
        if str(path).lower() == MANIFEST:
            return None
        if real in self.skipped:
            return "pitspit's own files"
        if any(_matches(path, pattern) for pattern in self.manifest.exclude):
            return f"excluded in {MANIFEST}"
        if reason := contents.clutter(str(path), self._is_file):
            return reason
        if not (real.is_symlink() or real.is_dir() or real.is_file()):
            return "not a regular file"
        if real.is_dir():
            return BUILD_OUTPUT if contents.is_build_output(str(path), self._is_file, self.manifest) else None
        return BUILD_OUTPUT if real.is_file() and self._is_compiled(path) else None

    def _is_compiled(self, path: PurePosixPath) -> bool:
        """Whether this is the program that the build makes, or an object file whose source lies beside it."""
        build, program = self.manifest.build, self.manifest.run.program
        if build is None:
            return False
        if path.suffix in (".o", ".class"):
            return any(self._is_file(path.with_suffix(suffix)) for suffix in (".c", ".cc", ".cpp", ".java"))
        recipes = ("go.mod", "Makefile", "CMakeLists.txt")
        compiles = "-o" in str(build).split() or any(self._is_file(name) for name in recipes)
        if not compiles or program is None or path != PurePosixPath(program):
            return False
        with (self.root / path).open("rb") as file:
            return is_machine_code(file.read(4))

    def _is_file(self, path: str | PurePosixPath) -> bool:
        return os.path.isfile(self.root / path)


def _refuse_an_inner_copy(selection: _Selection) -> None:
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
                f"There is {shown(script)} at the top of the folder, and another in {shown(manifest.parent)} "
                f"with a {MANIFEST}. It is not clear which one should play. To use the one at the top, "
                f"put a {MANIFEST} beside it. To use the other, name its folder."
            )


def _matches(path: PurePosixPath, pattern: str) -> bool:
    """A pattern with a slash before its end starts at the top. Unlike in .gitignore, `*` crosses slashes."""
    pattern = pattern.replace("\\", "/").rstrip("/")
    if "/" not in pattern:
        return fnmatch.fnmatchcase(path.name, pattern)
    return fnmatch.fnmatchcase(str(path), pattern.removeprefix("./").lstrip("/"))


def _write(selection: _Selection, made: dict[str, str], package: Path) -> None:
    # Stored, since what Deflate writes differs from one zlib to the next.
    with zipfile.ZipFile(package, "w", zipfile.ZIP_STORED) as archive:
        for name, text in made.items():
            archive.writestr(_member(name, stat.S_IFREG | 0o644), text)
        for path in sorted(selection.sizes, key=str):
            real = selection.root / path
            if real.is_symlink():
                archive.writestr(_member(str(path), stat.S_IFLNK | 0o777), selection.link_destination(path))
                continue
            try:
                source = real.open("rb")
            except OSError as error:
                raise _unreadable(error) from None
            mode = 0o755 if real.stat().st_mode & stat.S_IXUSR else 0o644
            with source, archive.open(_member(str(path), stat.S_IFREG | mode), "w") as copy:
                shutil.copyfileobj(source, copy)


def _member(name: str, mode: int) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # dated 1980
    member.create_system = _UNIX
    member.external_attr = mode << 16
    return member


def _unreadable(error: OSError) -> BotFilesError:
    return BotFilesError(f"Cannot read {shown(error.filename)} ({error.strerror}): fix that or exclude it.")
