"""A results folder: where one event is stored.

It has two parts, and record/layout.py names their files:

- private/ is for the organiser alone. It holds the database, a copy of each bot, and the bots' logs. The
  database has the chain and the legs' plans, with their secrets.
- public/ can be given to anyone. It holds the replays, the standings, and all that is needed to verify them.

The replays are the truth. Each is on the disk before its row is in the database, and is never overwritten.
So after a crash the rows can be rebuilt (see repair.py). Everything else in public/ is written from the
database. A leg's plan and manifest are published only when the leg is over. A ladder's database also
holds its matches and its running totals (see ladder_store.py).

Several processes may use a folder at once. Reading needs no lock, and there are two locks for writing:

- `exclusive_run` is held for as long as games are played, so that only one run plays at a time.
- `publishing` is held briefly, from reading the record to adding a chain link or writing public/. So the
  organiser can make a ruling while a run is playing.
"""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from referee.bots.packages.entry import Entry, EntryKind, LeftOut, package_path
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import InputError
from referee.common.files import (
    hash_if_present,
    locked,
    make_folder,
    quoted_path,
    read_limited,
    sha256_of,
    write_all_atomically,
)
from referee.common.text import listed
from referee.games.replay.summary import GameSummary
from referee.games.settings.resolving import resolve
from referee.tournament.record import layout
from referee.tournament.record.chain import (
    MAX_CHAIN_BYTES,
    Chain,
    ChainLink,
    OrganiserRuling,
    first_release_chain,
    read_chain,
)
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.record.layout import manifest_text
from referee.tournament.record.leg_files import read_event, read_leg
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.ladder import ladder_standings
from referee.tournament.standings.ladder_figures import LadderFigures
from referee.tournament.standings.standings import Standings, compute_standings
from referee.tournament.storage.database import Database
from referee.tournament.storage.ladder_store import LadderStore
from referee.tournament.storage.stored_games import StoredGames, StoredUncounted

# A run waits this long for its lock, because `serve` takes that lock briefly to see if a run is playing.
_LOCK_WAIT_S = 0.25


def find_results_folder(folder: Path) -> Path | None:
    """Return the results folder, given that folder or its public/. Return None if it has no database."""
    candidates = [folder]
    if folder.absolute().name == layout.PUBLIC:
        parent = Path(os.path.normpath(folder / os.pardir))
        candidates = [parent, folder]
    for candidate in candidates:
        if (candidate / layout.PRIVATE / layout.DATABASE).is_file():
            return candidate
    return None


class FolderBusyError(InputError):
    """Another run is playing in the folder."""


class ResultsFolder:
    """An open results folder, for a `with` block. Reading works while a run is adding games."""

    def __init__(
        self, folder: Path, *, writable: bool = False, known_record: EventRecord | None = None
    ) -> None:
        """Open a results folder, given it or its public/. Raises InputError if it is not one.

        `known_record` is a record that was read from this folder earlier. It saves reading a long one again.
        """
        root = find_results_folder(folder)
        if root is None:
            raise not_results_folder_error(folder)
        self.folder = root
        self.public = root / layout.PUBLIC
        self.private = root / layout.PRIVATE
        path = self.private / layout.DATABASE
        self.database = Database(path, writable=writable)
        try:
            document = self.database.required_fact("event").encode()
            self.event = read_event(document, str(path))
            self._plans = {self.event.commitment: self.event}
            if known_record is not None:
                self._plans.update({leg.commitment: leg.plan for leg in known_record.legs})
            self._record = known_record
            self.ladder = LadderStore(self.database, self.event.seats)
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
        with self._parsing_fact("conditions"):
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
        """The bots that were given for this event but could not take part."""
        with self._parsing_fact("entries that were left out"):
            return [LeftOut(**stored) for stored in self.database.required_fact("left_out")]

    def store_late_entry_facts(self, paths_to_hide: Iterable[str], left_out: Iterable[LeftOut]) -> None:
        """Store what late entries add: more paths that no bot may read, and more bots that were left out."""
        conditions = self.database.required_fact("conditions")
        hidden = list(dict.fromkeys([*conditions["hidden"], *paths_to_hide]))
        self.database.set_fact("conditions", {**conditions, "hidden": hidden})
        by_name = {bot.name: asdict(bot) for bot in [*self.left_out, *left_out]}
        self.database.set_fact("left_out", list(by_name.values()))

    @contextmanager
    def _parsing_fact(self, what: str) -> Iterator[None]:
        """Raise InputError if the block finds that a stored fact has the wrong shape."""
        try:
            yield
        except (TypeError, KeyError):
            raise InputError(
                f"{self.private / layout.DATABASE} has a record of the {what} that this pitspit cannot read. "
                "Upgrade pitspit, or restore the file from a copy."
            ) from None

    def replay_path(self, game: int) -> Path:
        """Return the path of a game's replay, whether or not it is published yet."""
        return layout.find_replay(self.folder, game)

    def new_replay_path(self, plan: LegPlan, game: int) -> Path:
        """Return the path at which to write the replay of a game that has just been played.

        public/ may be on the web by the time of a later leg. So its games stay in private/ until it ends.
        """
        part = self.public if plan.number == 1 else self.private
        return part / layout.replay_name(game)

    def record(self) -> EventRecord:
        """Read the event's record from the database. Raises InputError if it is damaged."""
        path = self.private / layout.DATABASE
        if self.database.version == 1:
            chain = self._first_release_chain()
        elif self._record is not None and self._record.chain.lines[-1] == self.database.last_chain_line():
            return self._record
        else:
            chain = read_chain(self.database.chain_lines(), f"The chain in {path}")
            for document in self.database.leg_documents():
                commitment = sha256_of(document)
                if commitment not in self._plans:
                    self._plans[commitment] = read_leg(document, f"A leg in {path}", self.event)
        try:
            record = EventRecord(chain, self._plans)
            if record.sealed is not None:
                raise ValueError("a leg's plan is missing")
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}. Restore it from a copy.") from None
        self._record = record
        return record

    def checked_record(self) -> EventRecord:
        """Read the record. Raises InputError if the rows of a finished leg do not match its digest."""
        record = self.record()
        for leg in record.legs:
            if leg.digest is not None and leg.digest != sha256_of(self.manifest(leg.plan)):
                raise self._manifest_mismatch_error(leg.plan)
        return record

    def read(self) -> tuple[EventRecord, list[GameSummary]]:
        """Read the checked record and all the games' summaries, both as they were at one moment."""
        with self.database.snapshot():
            return self.checked_record(), self.database.summaries()

    def standings(self) -> Standings:
        """Work out the current standings. Raises InputError if the database and a manifest disagree."""
        if self.record().is_ladder:
            return self._ladder_standings(must_be_current=True)
        # Look at the files first, because a run ends a leg in the chain before it publishes them.
        is_revealed = self.is_revealed
        record, summaries = self.read()
        for leg in record.legs:
            manifest_hash = hash_if_present(self.public / layout.leg_file(leg.plan.number, layout.MANIFEST))
            if leg.digest:
                disagree = manifest_hash is not None and manifest_hash != leg.digest
            else:
                disagree = is_revealed and leg.plan.number == 1
            if disagree:
                raise self._manifest_mismatch_error(leg.plan)
        return compute_standings(record, summaries, self.left_out_reasons)

    def published_standings(self, opponents: Collection[str] = ()) -> Standings:
        """Return the standings that entrants may see. A ladder's are those that were last stored.

        The games of an open leg would show the entrants the cards of deals that are still to be played.
        """
        if self.record().is_ladder:
            return self._ladder_standings(must_be_current=False)
        record, summaries = self.read()
        games = summaries if record.legs[0].digest else []
        return compute_standings(record.published(), games, self.left_out_reasons, opponents)

    def standings_with(self, ruling: OrganiserRuling) -> Standings:
        """Work out the standings as they would be after this ruling. Nothing is written."""
        with self.database.snapshot():
            record = self.record()
            after = record.plus(ruling)
            if not record.is_ladder:
                return compute_standings(after, self.database.summaries(), self.left_out_reasons)
            return self._with_games(after.published(), self.ladder.figures_after(record, after))

    def _ladder_standings(self, must_be_current: bool) -> Standings:
        """Read a ladder's stored standings, or work them out from its totals if those will not do."""
        with self.database.snapshot():
            record = self.record()
            figures = self.ladder.stored_figures()
            if figures is None or (must_be_current and not self.ladder.are_current(figures)):
                figures = self.ladder.figures(record.published())
        if figures.links < len(record.chain.links):
            record = record.as_of(figures.links)
        return self._with_games(record.published(), figures)

    def _with_games(self, record: EventRecord, figures: LadderFigures) -> Standings:
        games = StoredGames(self.database.path, record, figures)
        return ladder_standings(record, figures, games, StoredUncounted(games), self.left_out_reasons)

    @property
    def left_out_reasons(self) -> list[tuple[str, str]]:
        """The name of each bot that was left out, with the reason."""
        return [(bot.name, bot.reason) for bot in self.left_out]

    @property
    def is_revealed(self) -> bool:
        """Whether the first leg's secret has been published."""
        return any((self.public / name).exists() for name in (layout.EVENT, layout.MANIFEST))

    def is_published(self, record: EventRecord) -> bool:
        """Say whether public/ is up to date with this record.

        The report is written last, and it names the head, so it is enough to look there.
        """
        with suppress(OSError):
            return record.head.encode() in (self.public / layout.REPORT).read_bytes()
        return False

    def manifest(self, plan: LegPlan) -> bytes:
        """Build a leg's manifest from the hashes in the database."""
        return self._manifest({layout.plan_name(plan.number): plan.commitment}, plan.numbers)

    def ladder_manifest(self, leg: LadderLeg, games: range) -> bytes:
        """Build the manifest of a leg of matches, whose games have these numbers."""
        hashes = {
            layout.plan_name(leg.number): leg.commitment,
            layout.leg_file(leg.number, layout.MATCHES): sha256_of(self.ladder.matches_text(leg)),
        }
        return self._manifest(hashes, games)

    def _manifest(self, first_lines: Mapping[str, str], games: range) -> bytes:
        replays = {layout.replay_name(game): sha256 for game, sha256 in self.database.hashes(games).items()}
        return manifest_text({**first_lines, **replays})

    def append(
        self,
        record: EventRecord,
        link: ChainLink,
        plan: LegPlan | None = None,
        ladder_leg: bytes | None = None,
    ) -> None:
        """Add a link to the end of the stored chain, and bring a ladder's totals up to date with it.

        A `LegBegun` must come with its plan, and a `LadderLegBegun` with its leg.json. The caller must have
        held `publishing` since it read `record`.
        """
        self.prepare_to_write(record)
        after = record.plus(link, plan)
        leg_document = plan.document if plan else None
        with self.database.adding_chain_link(len(record.chain.links), after.chain.lines[-1], leg_document):
            if after.is_ladder:
                self.ladder.follow_link(record, after, ladder_leg)
        self._record = after

    def prepare_to_write(self, record: EventRecord) -> None:
        """Check that the database is not behind public/, and upgrade it if it has version 1.

        Raises InputError if it is behind. It is then an old copy, which would undo what was published since.
        """
        path = self.public / layout.CHAIN
        published = Chain()
        with suppress(InputError):
            content = read_limited(path, MAX_CHAIN_BYTES)
            if not record.chain.text.startswith(content):  # This spares a long chain from being parsed.
                published = read_chain(content.splitlines(), str(path))
        if published.lines != record.chain.lines[: len(published.lines)]:
            raise InputError(
                f"{path} holds a leg or ruling that {self.private / layout.DATABASE} lacks. Restore the "
                f"database from a newer copy. Or, if you did not publish this {layout.CHAIN}, remove it."
            )
        if self.database.version == 1:
            self.database.upgrade(record.chain.lines)

    def _first_release_chain(self) -> Chain:
        """Build the chain for a database of version 1, which stores none."""
        digest = hash_if_present(self.public / layout.MANIFEST)
        has_all_games = self.database.game_count() == self.event.games
        is_over = has_all_games and digest == sha256_of(self.manifest(self.event))
        rulings = self.database.first_release_rulings()
        return first_release_chain(self.event.commitment, digest if is_over else None, rulings)

    def _manifest_mismatch_error(self, plan: LegPlan) -> InputError:
        manifest = self.public / layout.leg_file(plan.number, layout.MANIFEST)
        return InputError(
            f"{manifest} and the database disagree, so one of them is damaged. "
            f"To repair it from the replays, run: pitspit resume {quoted_path(self.folder)}"
        )

    @contextmanager
    def exclusive_run(self) -> Iterator[None]:
        """Hold the lock for playing games. Raises `FolderBusyError` if another run holds it.

        This also deletes the half-written files of an earlier run, and publishes the commitment.
        """
        deadline = time.monotonic() + _LOCK_WAIT_S

        def give_up_if_late() -> None:
            if time.monotonic() > deadline:
                raise FolderBusyError(
                    f"Another run is playing in {self.folder}. Wait for it, or stop it first."
                )

        with locked(self.private / layout.LOCK, give_up_if_late):
            self.database.begin_run()
            with self.publishing():
                for partial in self._half_written_files():
                    partial.unlink()
                self.write_public({layout.COMMITMENT: f"{self.event.commitment}\n".encode()})
            yield

    def _half_written_files(self) -> Iterator[Path]:
        """Yield the files that an interrupted run was writing. A ladder's old replays are not searched."""
        pattern = ".*.partial"
        yield from (self.private / layout.REPLAYS).rglob(pattern)
        yield from (self.private / layout.BOTS).rglob(pattern)
        record = self.record()
        if not record.is_ladder:
            yield from self.public.rglob(pattern)
            return
        yield from self.public.glob(pattern)
        last_leg = record.all_legs[-1]
        yield from (self.public / layout.plan_name(last_leg.number)).parent.glob(pattern)
        first_folder = Path(layout.replay_name(last_leg.first_game)).parent.name
        for folder in self.public.glob(f"{layout.REPLAYS}/*"):
            if (len(folder.name), folder.name) >= (len(first_folder), first_folder):
                yield from folder.glob(pattern)

    def publishing(self) -> AbstractContextManager[None]:
        """Hold the lock for changing the chain or public/.

        Take it before reading the results, so that older results never overwrite newer ones.
        """
        return locked(self.private / layout.PUBLISHING_LOCK, lambda: None)

    def write_public(self, contents: Mapping[str, bytes]) -> bool:
        """Write into public/ those of these files that would change, and say whether there were any."""
        changed = {}
        for name, content in contents.items():
            path = self.public / name
            if hash_if_present(path) != sha256_of(content):
                make_folder(path.parent)
                changed[path] = content
        write_all_atomically(changed)
        return bool(changed)

    def check_packages(self, entries: Iterable[Entry]) -> None:
        """Raise InputError unless this folder has what it needs to run these entries again."""
        for entry in entries:
            if entry.kind == EntryKind.INSTANCE:
                raise InputError(
                    f"{entry.name} was an object in a Python program, so the event cannot go on without it."
                )
            package = package_path(self.private / layout.BOTS, entry)
            if not entry.is_guest and hash_if_present(package) != entry.sha256:
                raise InputError(f"{package}, the files of {entry.name}, is missing or changed. Put it back.")


def not_results_folder_error(folder: Path) -> InputError:
    """Build the error for a path that is not a results folder."""
    return InputError(f"{folder} is not a results folder: {_why_not_a_results_folder(folder)}")


def _why_not_a_results_folder(folder: Path) -> str:
    if (folder / layout.COMMITMENT).exists() or (folder / layout.PUBLIC / layout.COMMITMENT).exists():
        return (
            "it is only the published part of one, and this needs the organiser's private/ beside public/. "
            f"Open its {layout.REPORT}, or check it with: pitspit replay verify {quoted_path(folder)}"
        )
    databases = folder.glob(f"*/{layout.PRIVATE}/{layout.DATABASE}")
    inner_folders = sorted(database.parents[1] for database in databases)
    if inner_folders:
        names = [quoted_path(path) for path in inner_folders]
        return f"name one of those that it holds: {listed(names, 10)}"
    problem = f"it has no {layout.PRIVATE}/{layout.DATABASE}" if folder.exists() else "it does not exist"
    return f"{problem}. Name the folder that a tournament made."
