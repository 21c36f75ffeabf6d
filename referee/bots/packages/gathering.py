"""Turning the bots that a user names into entries.

A *spec* is what the user typed for a BOT argument, such as `greedy`, `mine=./bot.py` or a folder of zips.
`gather` works in three steps:

1. It finds the sources that each spec names. A folder of entries gives many, and any other spec gives one.
2. It puts each source's files in the store as a package, so that later edits do not change the entry.
3. It numbers the names that look alike.
"""

import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pitspit_sdk import Bot, builtin
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.protocol.calling import games_played_by
from referee.bots.packages import folders
from referee.bots.packages.contents import printable_short
from referee.bots.packages.entry import Entry, EntryKind, LeftOut, package_path
from referee.bots.packages.manifest import MANIFEST, Manifest
from referee.bots.packages.names import clean_name, distinct_names
from referee.bots.packages.omissions import notes_on_files_not_packed, notes_on_libraries_not_installed
from referee.bots.packages.packing import PackingList, pack
from referee.bots.packages.unpacking import check_zip_size, read_manifest
from referee.common.errors import BotFilesError, InputError, MachineError
from referee.common.files import cache_folder, file_sha256, hash_if_present
from referee.common.text import did_you_mean, listed, printable

BUILT_IN_BOTS = ("random", "greedy", "lookahead", "expert")
MAX_ENTRIES = 1000
KINDS_WITHOUT_FILES = (EntryKind.EXTERNAL, EntryKind.HUMAN)
_WHAT_A_BOT_IS = (
    f"A bot is {', '.join(BUILT_IN_BOTS)}, a .py file, "
    f"a folder with a {MANIFEST}, a zip, or a folder of zips."
)


@dataclass(frozen=True)
class GatheredBots:
    """The result of `gather`."""

    entries: list[Entry]
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Sentences to show to the user."""
    packed: Mapping[str, PackingList] = field(default_factory=dict)
    """What went into each package, by its hash. Bots that came as zips are not here."""
    instances: Mapping[str, Bot] = field(default_factory=dict)
    """The `Bot` objects among the specs, by their entries' names."""
    origins: Mapping[str, int] = field(default_factory=dict)
    """For each bot's name, the index of the spec that gave it."""


@dataclass(frozen=True)
class _Source:
    """Where one bot comes from."""

    kind: EntryKind
    path: Path | None = None
    chosen_name: str | None = None
    """The name that the user chose, if any."""
    instance: Bot | None = None
    keyword: str = ""
    """What the user typed, if it was a word such as `greedy` or `human` and not a path."""


def gather(
    specs: Sequence[str | Bot], store: Path, *, base: Path = Path(), skip: Sequence[Path] = ()
) -> GatheredBots:
    """Find the bots that `specs` name, relative to `base`, and put each one's package in `store`.

    A bot whose files have a fault is listed as left out. The folders in `skip` are never packed.
    Raises InputError if a spec names no bot, and MachineError if the store cannot be written.
    """
    notes: list[str] = []
    sources: list[_Source] = []
    spec_indexes: list[int] = []
    for spec_index, spec in enumerate(specs):
        for source in _find_sources(spec, base, notes):
            sources.append(source)
            spec_indexes.append(spec_index)
    if len(sources) > MAX_ENTRIES:
        raise InputError(
            f"There are {len(sources):,} bots, which is over the limit of {MAX_ENTRIES:,}. "
            "Split the event into smaller ones."
        )
    notes += _notes_on_hidden_bots(sources, base)

    writer = _StoreWriter(store, skip, notes)
    bots = [writer.add(source) for source in sources]
    bots = _number_repeated_names(bots, sources, notes)

    instances = {}
    origins = {}
    for bot, source, spec_index in zip(bots, sources, spec_indexes, strict=True):
        origins[bot.name] = spec_index
        if source.instance is not None:
            instances[bot.name] = source.instance
    entries = [bot for bot in bots if isinstance(bot, Entry)]
    unique_notes = list(dict.fromkeys(notes))
    return GatheredBots(
        entries=entries,
        left_out=[bot for bot in bots if isinstance(bot, LeftOut)],
        notes=unique_notes + _notes_on_identical_bots(entries),
        packed=writer.packed,
        instances=instances,
        origins=origins,
    )


def built_in_entry(name: str, store: Path) -> Entry:
    """Put a built-in bot's package in `store`, and return its entry. The user's files play no part."""
    entry = _StoreWriter(store, skip=(), notes=[]).add(_built_in_source(name))
    assert isinstance(entry, Entry)
    return entry


def means_built_in(bot: str, base: Path) -> bool:
    """Return whether a word that the user typed means a built-in bot, when paths start from `base`."""
    if bot == "expert":
        # Earlier releases had no such bot, so this word meant the user's own file or folder. It still does.
        return not os.path.lexists(base / bot)
    return bot in BUILT_IN_BOTS


def is_entries_spec(spec: str) -> bool:
    """Return whether a spec is the path of a folder of entries."""
    return folders.is_entries_folder(_expand_path(spec, Path()))


def _find_sources(spec: str | Bot, base: Path, notes: list[str]) -> list[_Source]:
    """Return the source of each bot that a spec names. Raises InputError if it names none."""
    if isinstance(spec, Bot):
        return [_Source(EntryKind.INSTANCE, chosen_name=clean_name(type(spec).__name__), instance=spec)]
    name, bot = _split_spec(spec, base)
    if means_built_in(bot, base):
        return [_built_in_source(bot, name)]
    if bot in KINDS_WITHOUT_FILES:
        return [_Source(EntryKind(bot), chosen_name=name or bot, keyword=bot)]

    path = _expand_path(bot, base)
    if not bot or not os.path.exists(path):
        hint = _suggest_bot(bot, path) or f" {_WHAT_A_BOT_IS}"
        raise InputError(f'There is no bot "{printable_short(bot)}".{hint}')
    if folders.is_entries_folder(path):
        if name is not None:
            raise InputError(
                f"{printable_short(bot)} is a folder of entries, so it cannot have one name. Remove {name}=."
            )
        return [_Source(EntryKind.ZIP, archive) for archive in folders.list_entry_zips(path, notes)]
    if path.is_file() and path.name.lower() == MANIFEST:
        path = path.parent
    if path.is_dir():
        if not folders.list_folder(path):
            raise InputError(f"The folder {printable_short(path)} is empty. {_WHAT_A_BOT_IS}")
        folders.check_is_one_bot(path, notes)
        return [_Source(EntryKind.FOLDER, path, name)]
    if folders.is_zip(path):
        return [_Source(EntryKind.ZIP, path, name)]
    if path.is_file() and path.suffix.lower() == ".py":
        return [_Source(EntryKind.FILE, path, name)]
    raise InputError(f"{printable_short(bot)} is not a bot. {_WHAT_A_BOT_IS}")


def _built_in_source(bot: str, name: str | None = None) -> _Source:
    script = Path(builtin.__file__).with_name(f"{bot}_bot.py")
    return _Source(EntryKind.BUILTIN, script, chosen_name=name or bot, keyword=bot)


def _split_spec(spec: str, base: Path) -> tuple[str | None, str]:
    """Split NAME=BOT into the name and the bot. A path that exists is not split, and gives no name."""
    if "=" not in spec or os.path.lexists(_expand_path(spec, base)):
        return None, spec
    name, _, bot = spec.partition("=")
    if not name.strip() or not bot:
        raise InputError(
            f"{printable_short(spec)} is not NAME=BOT. Put a name before the = and a bot after it."
        )
    return clean_name(name), bot


def _expand_path(typed: str, base: Path) -> Path:
    return base / os.path.expanduser(typed)


def _suggest_bot(bot: str, path: Path) -> str:
    """Return a "Did you mean" sentence for a bot that does not exist, or "" if nothing is like it."""
    if not bot:
        return ""
    candidates = os.listdir(path.parent) if folders.is_readable_folder(path.parent) else []
    if "/" not in bot:
        candidates = [*BUILT_IN_BOTS, *KINDS_WITHOUT_FILES, *candidates]
    return printable(did_you_mean(path.name, candidates))


def _notes_on_hidden_bots(sources: list[_Source], base: Path) -> list[str]:
    """Return a note for each of the user's own bots that does not play because it has a built-in name."""
    paths_in_use = set()
    for source in sources:
        if source.path:
            paths_in_use.add(os.path.realpath(source.path))
            paths_in_use.add(os.path.realpath(source.path.parent))
    keywords = dict.fromkeys(source.keyword for source in sources if source.keyword)
    notes = []
    for keyword in keywords:
        for file in (keyword, f"{keyword}.py", f"{keyword}.zip"):
            if folders.looks_like_a_bot(base / file) and os.path.realpath(base / file) not in paths_in_use:
                notes.append(f"{keyword} means the built-in player. For your own {file}, write ./{file}.")
    return notes


class _StoreWriter:
    """Puts packages in a store, and collects notes about them and lists of their files."""

    def __init__(self, store: Path, skip: Sequence[Path], notes: list[str]) -> None:
        self._store = store
        self._skip = skip
        self._notes = notes
        self.packed: dict[str, PackingList] = {}

    def add(self, source: _Source) -> Entry | LeftOut:
        """Store a bot's package and return its entry, or return why it is left out."""
        if source.path is None:
            games = GAMES if source.instance is None else games_played_by(source.instance)
            name = source.chosen_name or source.kind
            return Entry(name=name, author="", kind=source.kind, sha256="", games=tuple(games))
        file_name = source.path.resolve().name if source.kind == EntryKind.FOLDER else source.path.stem
        partial = self._store / f".{uuid.uuid4().hex}.partial"
        try:
            self._store.mkdir(parents=True, exist_ok=True)
            try:
                return self._store_package(source, file_name, partial)
            finally:
                partial.unlink(missing_ok=True)
        except BotFilesError as error:
            return LeftOut(source.chosen_name or clean_name(file_name), str(error))
        except OSError as error:
            raise MachineError(f"Cannot keep the bots' files in {self._store}: {error.strerror}.") from error

    def _store_package(self, source: _Source, file_name: str, partial: Path) -> Entry:
        """Write the package to the temporary file `partial`, check it, and rename it after its hash."""
        assert source.path is not None
        packed = None
        if source.kind == EntryKind.ZIP:
            _copy_zip(source.path, partial)
        else:
            packed = pack(source.path, partial, skip=(self._store, cache_folder(), *self._skip))
        # Check and hash the copy, because the original may change at any moment.
        manifest = read_manifest(partial)
        entry = Entry(
            name=_entry_name(source, manifest, file_name),
            author="pitspit" if source.kind == EntryKind.BUILTIN else printable(manifest.author, 200),
            kind=source.kind,
            sha256=file_sha256(partial),
            games=manifest.games,
            params=manifest.params,
        )
        self._notes += notes_on_libraries_not_installed(entry.name, partial, manifest)
        package = package_path(self._store, entry)
        # An intact package stays, because other folders may share it through hard links.
        if hash_if_present(package) != entry.sha256:
            partial.replace(package)
        if packed is not None:
            self.packed[entry.sha256] = packed
            self._notes += notes_on_files_not_packed(entry.name, packed)
        return entry


def _entry_name(source: _Source, manifest: Manifest, file_name: str) -> str:
    """Choose an entry's name. Only a folder takes its name from bot.toml."""
    if source.chosen_name:
        return source.chosen_name
    if source.kind == EntryKind.FOLDER and manifest.name:
        return clean_name(manifest.name)
    return clean_name(file_name)


def _copy_zip(original: Path, copy: Path) -> None:
    check_zip_size(original.stat().st_size)
    if not os.access(original, os.R_OK):
        raise BotFilesError("The zip cannot be read. Change its permissions so that you can read it.")
    shutil.copyfile(original, copy)


def _number_repeated_names(
    bots: list[Entry | LeftOut], sources: list[_Source], notes: list[str]
) -> list[Entry | LeftOut]:
    """Return the bots, in the same order, with distinct names. If any name changes, add a note."""
    # Names that the user chose come first, so that someone else's greedy.zip is the one that gets a number.
    order = sorted(range(len(bots)), key=lambda index: sources[index].chosen_name is None)
    names = distinct_names([bots[index].name for index in order])
    renamed = list(bots)
    numbered = []
    for index, name in zip(order, names, strict=True):
        if name == bots[index].name:
            continue
        renamed[index] = replace(bots[index], name=name)
        source = sources[index]
        numbered.append(name if source.chosen_name else f"{name} ({printable_short(source.path)})")
    if numbered:
        notes.append(f"Bots whose name was already taken are numbered: {', '.join(numbered)}.")
    return renamed


def _notes_on_identical_bots(entries: list[Entry]) -> list[str]:
    """Return a note for each group of zips or folders that have the same hash."""
    names_by_hash = defaultdict(list)
    for entry in entries:
        if entry.kind in (EntryKind.ZIP, EntryKind.FOLDER):
            names_by_hash[entry.sha256].append(entry.name)
    return [f"{listed(names)} are identical files." for names in names_by_hash.values() if len(names) > 1]
