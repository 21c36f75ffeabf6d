"""From BOTs as the user typed them to entries: each with its own name and its files frozen in a zip."""

import os
import posixpath
import shutil
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pitspit_sdk import Bot, builtin
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.protocol.calling import games_of
from referee.bots.packages.contents import shown
from referee.bots.packages.entry import Entry, EntryKind, LeftOut, package_path
from referee.bots.packages.manifest import MANIFEST, NoManifest, find_manifest
from referee.bots.packages.names import clean_name, distinct_names
from referee.bots.packages.omissions import some_of, uninstalled_packages, unpacked_neighbours
from referee.bots.packages.packing import Packed, pack
from referee.bots.packages.unpacking import check_zip_size, read_manifest, read_sizes
from referee.common import text
from referee.common.errors import BotFilesError, InputError, MachineError
from referee.common.files import cache_folder, file_sha256
from referee.common.text import printable, suggestion

BUILT_IN = ("random", "greedy", "lookahead")
MAX_ENTRIES = 1000
WITHOUT_FILES = (EntryKind.EXTERNAL, EntryKind.HUMAN)
_WHAT_A_BOT_IS = (
    f"A bot is {', '.join(BUILT_IN)}, a .py file, a folder with a {MANIFEST}, a zip, or a folder of zips."
)


@dataclass(frozen=True)
class GatheredBots:
    entries: list[Entry]
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    packed: Mapping[str, Packed] = field(default_factory=dict)
    """By hash, for the bots that did not come as zips."""
    instances: Mapping[str, Bot] = field(default_factory=dict)
    """By name."""
    origins: Mapping[str, int] = field(default_factory=dict)
    """By name, which of the specs gave it."""


@dataclass(frozen=True)
class _Source:
    kind: EntryKind
    path: Path | None
    name: str | None
    """The name that the user chose, if any."""
    instance: Bot | None = None
    word: str = ""
    """What was typed, if that was no path."""


def gather(
    specs: Sequence[str | Bot], store: Path, *, base: Path = Path(), skip: Sequence[Path] = ()
) -> GatheredBots:
    """Find the bots that `specs` name, relative to `base`, and put each one's package in `store`.

    A spec that names nothing raises InputError. A bot whose files are at fault is listed as left out.
    `skip` is as for `pack`.
    """
    notes: list[str] = []
    by_spec = [_sources(spec, base, notes) for spec in specs]
    sources = [source for own in by_spec for source in own]
    if len(sources) > MAX_ENTRIES:
        raise InputError(f"{len(sources):,} bots are past the limit of {MAX_ENTRIES:,}: split the event.")
    notes += _passed_over(sources, base)
    packed: dict[str, Packed] = {}
    found = [_entry(source, store, skip, packed, notes) for source in sources]

    # Names that the user chose come first, so that a stranger's greedy.zip is the one to be numbered.
    order = sorted(range(len(found)), key=lambda index: sources[index].name is None)
    numbered = []
    for index, name in zip(order, distinct_names([found[index].name for index in order]), strict=True):
        if name != found[index].name:
            found[index], source = replace(found[index], name=name), sources[index]
            numbered.append(name if source.name else f"{name} ({shown(source.path)})")
    if numbered:
        notes.append(f"Bots whose name was already taken are numbered: {', '.join(numbered)}.")

    entries = [item for item in found if isinstance(item, Entry)]
    left_out = [item for item in found if isinstance(item, LeftOut)]
    instances = {
        item.name: source.instance
        for item, source in zip(found, sources, strict=True)
        if source.instance is not None
    }
    spec_numbers = (number for number, own in enumerate(by_spec) for _ in own)
    origins = dict(zip((item.name for item in found), spec_numbers, strict=True))
    return GatheredBots(
        entries, left_out, [*dict.fromkeys(notes), *_identical(entries)], packed, instances, origins
    )


def names_entries(spec: str) -> bool:
    return is_entries_folder(_path(spec, Path()))


def is_entries_folder(path: Path) -> bool:
    """Return whether this is clearly a folder of zips, and not a bot's own folder."""
    if not os.path.isdir(path):
        return False
    listed = _listed(path)
    zips = list(filter(_is_zip, listed))
    if not zips or find_manifest([item.name for item in listed]) is not None:
        return False
    if any(map(_is_script, listed)) and all(map(_is_data, zips)):
        return False
    return _script_also_in_a_zip(listed) is None


def _sources(spec: str | Bot, base: Path, notes: list[str]) -> list[_Source]:
    if isinstance(spec, Bot):
        return [_Source(EntryKind.INSTANCE, None, clean_name(type(spec).__name__), spec)]
    name, bot = None, spec
    if "=" in spec and not os.path.lexists(_path(spec, base)):
        typed, _, bot = spec.partition("=")
        if not typed.strip() or not bot:
            raise InputError(f"{shown(spec)} is not NAME=BOT: put a name before the = and a bot after it.")
        name = clean_name(typed)
    if bot in BUILT_IN:
        script = Path(builtin.__file__).with_name(f"{bot}_bot.py")
        return [_Source(EntryKind.BUILTIN, script, name or bot, word=bot)]
    if bot in WITHOUT_FILES:
        return [_Source(EntryKind(bot), None, name or bot, word=bot)]

    path = _path(bot, base)
    if not bot or not os.path.exists(path):
        raise InputError(f'There is no bot "{shown(bot)}".{_nearest(bot, path) or " " + _WHAT_A_BOT_IS}')
    if is_entries_folder(path):
        if name is not None:
            raise InputError(f"{shown(bot)} is a folder of entries and cannot have one name: remove {name}=.")
        return _zips(path, notes)
    if path.is_file() and path.name.lower() == MANIFEST:
        path = path.parent
    if path.is_dir():
        _check_bot_folder(path, notes)
        return [_Source(EntryKind.FOLDER, path, name)]
    if path.is_file() and path.suffix.lower() in (".py", ".zip"):
        return [_Source(EntryKind.ZIP if _is_zip(path) else EntryKind.FILE, path, name)]
    raise InputError(f"{shown(bot)} is not a bot. {_WHAT_A_BOT_IS}")


def _passed_over(sources: list[_Source], base: Path) -> list[str]:
    """Notes on the user's bots that have the name of a built-in one, which plays in their place."""
    paths = [source.path for source in sources if source.path]
    named = {os.path.realpath(place) for path in paths for place in (path, path.parent)}
    return [
        f"{word} means the built-in player. For your own {file}, write ./{file}."
        for word in dict.fromkeys(source.word for source in sources if source.word)
        for file in (word, f"{word}.py", f"{word}.zip")
        if _may_be_a_bot(base / file) and os.path.realpath(base / file) not in named
    ]


def _may_be_a_bot(path: Path) -> bool:
    files = _listed(path) if os.path.isdir(path) and os.access(path, os.R_OK) else [path]
    return any(_is_script(file) or _is_zip(file) or file.name.lower() == MANIFEST for file in files)


def _path(typed: str, base: Path) -> Path:
    return base / os.path.expanduser(typed)


def _nearest(bot: str, path: Path) -> str:
    beside = os.listdir(path.parent) if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK) else []
    known = beside if "/" in bot else [*BUILT_IN, *WITHOUT_FILES, *beside]
    return printable(suggestion(path.name, known)) if bot else ""


def _listed(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"Cannot read the folder {shown(folder)}: {error.strerror}.") from None


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and os.path.isfile(path)


def _is_script(path: Path) -> bool:
    return path.suffix.lower() == ".py" and os.path.isfile(path)


def _is_data(archive: Path) -> bool:
    """A zip that is faulty in any other way may be an entry, whose author must hear of the fault."""
    with suppress(BotFilesError, OSError):
        try:
            read_manifest(archive)
        except NoManifest:
            return True
    return False


def _script_also_in_a_zip(listed: list[Path]) -> tuple[Path, Path] | None:
    """Find a script in a folder's listing, and a zipped bot beside it that has a script of the same name."""
    scripts = {path.name.casefold(): path for path in listed if _is_script(path)}
    if not scripts:
        return None
    for archive in filter(_is_zip, listed):
        for name in _main_file_names(archive):
            if name.casefold() in scripts:
                return scripts[name.casefold()], archive
    return None


def _main_file_names(archive: Path) -> list[str]:
    """List the script that a zipped bot runs, and the files at its top. A zip that cannot play has none."""
    try:
        script = read_manifest(archive).run.script
        names = [path for path in read_sizes(archive) if "/" not in path]
    except (BotFilesError, OSError):
        return []
    if script is not None:
        names.insert(0, posixpath.basename(script))
    return names


def _holds_manifest(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST)


def _check_bot_folder(folder: Path, notes: list[str]) -> None:
    listed = _listed(folder)
    if not listed:
        raise InputError(f"The folder {shown(folder)} is empty. {_WHAT_A_BOT_IS}")
    if find_manifest([path.name for path in listed]) is not None:
        return
    duplicate = _script_also_in_a_zip(listed)
    if duplicate is not None:
        script, archive = duplicate
        raise InputError(
            f"The folder {shown(folder)} has {shown(script.name)}, and {shown(archive.name)} in that folder "
            "has a script of the same name. It is not clear which one should play. "
            f"To use the folder as one bot, move the zip out of it. To use the zip, name {shown(archive)}. "
            f"To use the folder as a folder of entries, move {shown(script.name)} out of it."
        )
    if any(map(_is_zip, listed)):
        notes.append(f"{shown(folder)} is taken for one bot, since no zip in it holds one.")
    elif inner := [path for path in listed if _holds_manifest(path)]:
        raise InputError(
            f"{shown(folder)} has no {MANIFEST} and no zips. Name the bots in it, such as {shown(inner[0])}."
        )


def _zips(folder: Path, notes: list[str]) -> list[_Source]:
    listed = _listed(folder)
    # Other folders pass in silence: one of them holds the versions that were replaced.
    others = [path for path in listed if not _is_zip(path) and (not path.is_dir() or _holds_manifest(path))]
    if others:
        names = some_of([path.name for path in others])
        doubt = f" If the folder is one bot, give it a {MANIFEST}." if any(map(_is_script, others)) else ""
        notes.append(f"Only the zips in {shown(folder)} are entries, not {names}.{doubt}")
    return [_Source(EntryKind.ZIP, path, None) for path in listed if _is_zip(path)]


def _entry(
    source: _Source, store: Path, skip: Sequence[Path], packed: dict[str, Packed], notes: list[str]
) -> Entry | LeftOut:
    if source.path is None:
        games = GAMES if source.instance is None else games_of(source.instance)
        return Entry(source.name or source.kind, "", source.kind, "", tuple(games))
    file_name = source.path.resolve().name if source.kind == EntryKind.FOLDER else source.path.stem
    partial = store / f".{uuid.uuid4().hex}.partial"
    listing = None
    try:
        store.mkdir(parents=True, exist_ok=True)
        try:
            if source.kind == EntryKind.ZIP:
                _copy_zip(source.path, partial)
            else:
                listing = pack(source.path, partial, skip=(store, cache_folder(), *skip))
            # The copy is what is checked and hashed: the original may change at any moment.
            manifest = read_manifest(partial)
            own_name = manifest.name if source.kind == EntryKind.FOLDER else ""
            author = "pitspit" if source.kind == EntryKind.BUILTIN else printable(manifest.author, 200)
            name = source.name or clean_name(own_name or file_name)
            entry = Entry(
                name, author, source.kind, file_sha256(partial), manifest.games, params=manifest.params
            )
            notes += uninstalled_packages(name, partial, manifest)
            partial.replace(package_path(store, entry))
            if listing is not None:
                packed[entry.sha256] = listing
                notes += unpacked_neighbours(name, listing)
            return entry
        finally:
            partial.unlink(missing_ok=True)
    except BotFilesError as error:
        return LeftOut(source.name or clean_name(file_name), str(error))
    except OSError as error:
        raise MachineError(f"Cannot keep the bots' files in {store}: {error.strerror}.") from error


def _copy_zip(original: Path, copy: Path) -> None:
    check_zip_size(original.stat().st_size)
    if not os.access(original, os.R_OK):
        raise BotFilesError("The zip cannot be read: change its permissions.")
    shutil.copyfile(original, copy)


def _identical(entries: list[Entry]) -> list[str]:
    by_hash = defaultdict(list)
    for entry in entries:
        if entry.kind in (EntryKind.ZIP, EntryKind.FOLDER):
            by_hash[entry.sha256].append(entry.name)
    groups = (names for names in by_hash.values() if len(names) > 1)
    return [f"{text.listed(names)} are identical files." for names in groups]
