"""A results folder. The replays are the truth: each is on the disk before its row, and is never replaced."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from referee.bots.packages.entry import Entry, EntryKind, LeftOut, kept_build_of, package_path
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import InputError, MachineError
from referee.common.files import (
    hash_if_present,
    locked,
    make_folder,
    quoted_path,
    read_limited,
    replacing,
    sha256_of,
    sync,
    write_together,
)
from referee.common.text import listed
from referee.games.replay.summary import GameSummary
from referee.games.settings.resolving import resolve
from referee.tournament.record import layout
from referee.tournament.record.chain import (
    MAX_CHAIN_BYTES,
    Chain,
    ChainLink,
    LegBegun,
    first_release_chain,
    now,
    read_chain,
)
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.layout import manifest_text
from referee.tournament.record.leg_files import read_event, read_leg
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.standings import Standings, tally
from referee.tournament.storage.database import Database, create_database

_GLANCE_S = 0.25  # `serve` holds the lock for a moment, to see whether a run does


def check_unused(folder: Path) -> None:
    """Raises InputError unless `folder` is missing or empty."""
    if not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
        return
    if (folder / layout.PRIVATE / layout.DATABASE).exists():
        raise InputError(
            f"{folder} already holds results, which are never overwritten. "
            f"Name another folder with --out, or finish that event with: pitspit resume {quoted_path(folder)}"
        )
    raise InputError(f"{folder} exists and is not an empty folder. Name another with --out.")


def keep_packages(entries: Iterable[Entry], store: Path, kept: Path) -> None:
    for package in {package_path(store, entry) for entry in entries if not entry.is_guest}:
        with package.open("rb") as source, replacing(kept / package.name) as copy:
            shutil.copyfileobj(source, copy)
        # A link, since it is large. Only a contest keeps builds, and its events lie in its own folder.
        if (build := kept_build_of(package)).exists() and not (kept / build.name).exists():
            os.link(build, kept / build.name)
            sync(kept)


def create_results(
    folder: Path,
    event: LegPlan,
    config: RunConfig,
    left_out: Sequence[LeftOut],
    name: str | None = None,
) -> None:
    """Make the folder, with a copy of the entries' packages. private/ appears whole or not at all."""
    check_unused(folder)
    partial = folder / f".{layout.PRIVATE}.{os.getpid()}.partial"
    try:
        make_folder(folder)
        partial.mkdir(mode=0o700)
        make_folder(partial / layout.BOTS)
        keep_packages(event.entries, config.store, partial / layout.BOTS)
        facts = {
            "event": event.document.decode(),
            "conditions": _stored_part(config),
            "left_out": [asdict(absent) for absent in left_out],
        }
        chain = Chain().plus(LegBegun(commitment=event.commitment, name=name, at=now()))
        create_database(partial / layout.DATABASE, facts, chain.lines[0])
        partial.rename(folder / layout.PRIVATE)
        sync(folder)
    except sqlite3.Error as error:
        raise MachineError(f"Cannot make the results folder {folder}: {error}.") from None
    except OSError as error:
        shutil.rmtree(partial, ignore_errors=True)
        check_unused(folder)  # another command may have come first
        raise OSError(error.errno, f"Cannot make the results folder {folder}: {error.strerror}") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _stored_part(config: RunConfig) -> dict[str, object]:
    """Return what the database keeps of how the bots are run. The folders follow from where it lies."""
    return {
        "settings": config.settings.by_key(),
        "sandbox": config.sandbox,
        "in_process": config.in_process,
        "unclocked": config.unclocked,
        "hidden": config.hidden,
    }


def whole_folder(folder: Path) -> Path | None:
    """The results folder that this is, or whose public/ it is. None if there is no private/."""
    above = [Path(os.path.normpath(folder / os.pardir))] * (folder.absolute().name == layout.PUBLIC)
    return next(
        (each for each in (*above, folder) if (each / layout.PRIVATE / layout.DATABASE).is_file()), None
    )


class Busy(InputError):
    """Another run is playing in the folder."""


class ResultsFolder:
    """An open results folder, for a `with` block. Reading works while a run is adding games."""

    def __init__(self, folder: Path, *, writable: bool = False) -> None:
        if (whole := whole_folder(folder)) is None:
            raise no_results(folder)
        self.folder, self.public, self.private = whole, whole / layout.PUBLIC, whole / layout.PRIVATE
        path = self.private / layout.DATABASE
        self.database = Database(path, writable=writable)
        try:
            self.event = read_event(self.database.required_fact("event").encode(), str(path))
            self._plans = {self.event.commitment: self.event}
        except InputError:
            self.database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @property
    def config(self) -> RunConfig:
        """How this event's bots are run."""
        private = self.private.absolute()
        with self._trusting("conditions"):
            stored = self.database.required_fact("conditions")
            return replace(
                RunConfig(**stored),
                settings=resolve(self.event.settings.game, base=stored["settings"]),
                hidden=(*map(os.fspath, stored["hidden"]), str(self.folder.absolute())),
                store=private / layout.BOTS,
                logs=private / layout.LOGS,
            )

    @property
    def left_out(self) -> list[LeftOut]:
        with self._trusting("entries that were left out"):
            return [LeftOut(**absent) for absent in self.database.required_fact("left_out")]

    def note_arrivals(self, paths_to_hide: Iterable[str], left_out: Iterable[LeftOut]) -> None:
        stored = self.database.required_fact("conditions")
        self.database.set_fact(
            "conditions", {**stored, "hidden": [*dict.fromkeys([*stored["hidden"], *paths_to_hide])]}
        )
        by_name = {absent.name: asdict(absent) for absent in (*self.left_out, *left_out)}
        self.database.set_fact("left_out", list(by_name.values()))

    @contextmanager
    def _trusting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (TypeError, KeyError):
            raise InputError(
                f"{self.private / layout.DATABASE} has a record of the {what} that this pitspit cannot read. "
                "Upgrade pitspit, or restore the file from a copy."
            ) from None

    def replay_path(self, game: int) -> Path:
        return layout.find_replay(self.folder, game)

    def new_replay_path(self, plan: LegPlan, game: int) -> Path:
        """public/ may be on the web by the time of a later leg, whose games wait in private/ for its end."""
        return (self.public if plan.number == 1 else self.private) / layout.replay_name(game)

    def record(self) -> EventRecord:
        name, documents = str(self.private / layout.DATABASE), []
        if self.database.version == 1:
            chain = self._first_release_chain()
        else:
            chain = read_chain(self.database.chain_lines(), f"The chain in {name}")
            documents = self.database.leg_documents()
        for document in documents:
            if (commitment := sha256_of(document)) not in self._plans:
                self._plans[commitment] = read_leg(document, f"A leg in {name}", self.event)
        try:
            if (record := EventRecord(chain, self._plans)).sealed is None:
                return record
            raise ValueError("a leg's plan is missing")
        except ValueError as error:
            raise InputError(f"{name} is damaged: {error}. Restore it from a copy.") from None

    def read(self) -> tuple[EventRecord, list[GameSummary]]:
        """The record and its games, at one moment. Raises InputError if a finished leg's rows are damaged."""
        with self.database.snapshot():
            record = self.record()
            for leg in record.legs:
                if leg.digest is not None and leg.digest != sha256_of(self.manifest(leg.plan)):
                    raise self._damaged(leg.plan)
            return record, self.database.summaries()

    def standings(self) -> Standings:
        """Raises InputError, too, if a published manifest is not that of these results."""
        is_revealed = self.is_revealed  # first, since a run writes the link and then the files
        record, summaries = self.read()
        for leg in record.legs:
            published = hash_if_present(self.public / layout.leg_file(leg.plan.number, layout.MANIFEST))
            if published not in (None, leg.digest) if leg.digest else is_revealed and leg.plan.number == 1:
                raise self._damaged(leg.plan)
        return tally(record, summaries, self.absent)

    @property
    def absent(self) -> list[tuple[str, str]]:
        return [(entry.name, entry.reason) for entry in self.left_out]

    @property
    def is_revealed(self) -> bool:
        """Whether the first leg's secret is out."""
        return any((self.public / name).exists() for name in (layout.EVENT, layout.MANIFEST))

    def is_published(self, record: EventRecord) -> bool:
        """The report is written last, and names the head."""
        with suppress(OSError):
            return record.head.encode() in (self.public / layout.REPORT).read_bytes()
        return False

    def manifest(self, plan: LegPlan) -> bytes:
        """As the rows give it."""
        hashes = {
            layout.replay_name(game): sha256 for game, sha256 in self.database.hashes(plan.numbers).items()
        }
        return manifest_text({layout.plan_name(plan.number): plan.commitment, **hashes})

    def append(self, record: EventRecord, link: ChainLink, plan: LegPlan | None = None) -> None:
        """Hold `publishing` from the reading of `record` to here. A LegBegun comes with its plan."""
        self.prepare_to_write(record)
        self.database.add_link(
            len(record.chain.links), record.chain.plus(link).lines[-1], plan.document if plan else None
        )

    def prepare_to_write(self, record: EventRecord) -> None:
        """Upgrade the database, unless it is an older copy that would undo what was published since."""
        path, published = self.public / layout.CHAIN, Chain()
        with suppress(InputError):
            published = read_chain(read_limited(path, MAX_CHAIN_BYTES).splitlines(), str(path))
        if published.lines != record.chain.lines[: len(published.lines)]:
            raise InputError(
                f"{path} holds a leg or ruling that {self.private / layout.DATABASE} lacks. Restore the "
                "database from a newer copy or, if that file is not the one that you published, remove it."
            )
        if self.database.version == 1:
            self.database.upgrade(record.chain.lines)

    def _first_release_chain(self) -> Chain:
        digest = hash_if_present(self.public / layout.MANIFEST)
        is_over = self.database.count() == self.event.games and digest == sha256_of(self.manifest(self.event))
        rulings = self.database.first_release_rulings()
        return first_release_chain(self.event.commitment, digest if is_over else None, rulings)

    def _damaged(self, plan: LegPlan) -> InputError:
        return InputError(
            f"{self.public / layout.leg_file(plan.number, layout.MANIFEST)} and the database disagree, "
            f"so one is damaged. To mend it from the replays, run: pitspit resume {quoted_path(self.folder)}"
        )

    @contextmanager
    def sole_run(self) -> Iterator[None]:
        patience = time.monotonic() + _GLANCE_S

        def refuse() -> None:
            if time.monotonic() > patience:
                raise Busy(f"Another run is playing in {self.folder}. Wait for it, or stop it first.")

        with locked(self.private / layout.LOCK, refuse):
            self.database.begin_run()
            with self.publishing():
                for folder in (self.public, self.private / layout.REPLAYS, self.private / layout.BOTS):
                    for partial in folder.rglob(".*.partial"):
                        partial.unlink()
                self.write_public({layout.COMMITMENT: f"{self.event.commitment}\n".encode()})
            yield

    def publishing(self) -> AbstractContextManager[None]:
        """Hold this from reading the results to writing them, so that an older reading never comes last."""
        return locked(self.private / layout.PUBLISHING_LOCK, lambda: None)

    def write_public(self, contents: Mapping[str, bytes]) -> bool:
        """Write those of these files that would change, and say whether there were any."""
        files = {self.public / name: content for name, content in contents.items()}
        changed = {
            path: content for path, content in files.items() if hash_if_present(path) != sha256_of(content)
        }
        for path in changed:
            make_folder(path.parent)
        write_together(changed)
        return bool(changed)

    def check_packages(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.kind == EntryKind.INSTANCE:
                raise InputError(
                    f"{entry.name} was an object in a Python program, so the event cannot go on without it."
                )
            package = package_path(self.private / layout.BOTS, entry)
            if not entry.is_guest and hash_if_present(package) != entry.sha256:
                raise InputError(f"{package}, the files of {entry.name}, is missing or changed. Put it back.")


def no_results(folder: Path) -> InputError:
    return InputError(f"{folder} is not a results folder: {_what_it_is(folder)}")


def _what_it_is(folder: Path) -> str:
    if (folder / layout.COMMITMENT).exists() or (folder / layout.PUBLIC / layout.COMMITMENT).exists():
        return (
            "it is only the published part of one, and this needs the organiser's private/ beside public/. "
            f"Open its {layout.REPORT}, or check it with: pitspit replay verify {quoted_path(folder)}"
        )
    if inner := sorted(path.parents[1] for path in folder.glob(f"*/{layout.PRIVATE}/{layout.DATABASE}")):
        return f"name one of those that it holds: {listed([quoted_path(path) for path in inner], 10)}"
    problem = f"it has no {layout.PRIVATE}/{layout.DATABASE}" if folder.exists() else "it does not exist"
    return f"{problem}. Name the folder that a tournament made."
