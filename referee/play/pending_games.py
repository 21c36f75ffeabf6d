"""Keep track of the games that an event's open leg has still to play.

That set changes while the leg is played. Games end, a comparison or playoff is decided early, or another
process adds an organiser ruling to the chain. So the record is read again whenever the chain has grown.
"""

from collections.abc import Iterator
from itertools import groupby

from referee.bots.packages.entry import Entry
from referee.common.files import make_folder, sha256_of, write_atomically, write_new
from referee.games.replay.notes import encode_notes
from referee.play.workers.batch import Batch, unplayed_batches
from referee.play.workers.job import Job
from referee.play.workers.played_game import PlayedGame
from referee.tournament.record import layout
from referee.tournament.record.chain import LegEnded, Unplayed, now
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.comparison import ComparisonTest
from referee.tournament.standings.stopping import reason_not_to_play, stopping_test_for
from referee.tournament.storage.folder import ResultsFolder


def store_files(results: ResultsFolder, plan: LegPlan, played: PlayedGame) -> None:
    """Write a played game's notes, and then its replay."""
    game = played.summary.game
    if played.notes or played.prints:
        notes_path = results.private / layout.notes_name(game)
        make_folder(notes_path.parent)
        write_atomically(notes_path, encode_notes(played.notes, played.prints, played.replay))
    write_new(results.new_replay_path(plan, game), played.replay)


class PendingGames:
    """Hands out the open leg's games as batches, stores the played games, and ends the leg."""

    def __init__(self, results: ResultsFolder) -> None:
        self._results = results
        self._unstored: dict[int, PlayedGame] = {}
        """A comparison's games whose deals do not count yet, by game number."""
        self._read_record()
        self.plan = self._record.legs[-1].plan

    @property
    def played_count(self) -> int:
        """How many games of this leg have been stored."""
        return len(self._summaries)

    @property
    def comparison(self) -> ComparisonTest | None:
        """The test that decides when this leg stops, if the leg is a comparison."""
        if isinstance(self._decider, ComparisonTest):
            return self._decider
        return None

    def entries(self) -> list[Entry]:
        """Return the entries that have a game still to play, in the roster's order."""
        positions: set[int] = set()
        for table in self._tables_to_play():
            positions.update(self.plan.tables[table])
        return [self.plan.entries[position] for position in sorted(positions)]

    def batches(self) -> Iterator[Batch]:
        """Yield the leg's batches, without the games that have been played."""
        for batch in unplayed_batches(self.plan, self._summaries):
            if self.comparison and self.comparison.is_decided():
                return
            yield batch

    def is_wanted(self, job: Job) -> bool:
        """Return whether this job's table should still play."""
        self._read_record_if_changed()
        names = [entry.name for entry in job.entries]
        return reason_not_to_play(self._record, self._decider, names) is None

    def store_game(self, played: PlayedGame) -> None:
        """Store a game that has been played.

        A comparison stores a game only once its deal counts. So the same files are written, however many
        jobs run at once.
        """
        if self.comparison is not None:
            self._unstored[played.summary.game] = played
            for game in self.comparison.add(played.summary):
                if game in self._unstored:
                    self._store(self._unstored.pop(game))
            return
        self._store(played)
        if self._decider is not None:
            self._decider.add(played.summary)

    def end_leg_if_done(self) -> bool:
        """End the leg if no table has a game to play. Return whether the leg was ended."""
        with self._results.publishing():
            self._read_record_if_changed()
            if next(self._tables_to_play(), None) is not None:
                return False
            unplayed = tuple(self._unplayed_ranges())
            digest = sha256_of(self._results.manifest(self.plan))
            self._results.append(self._record, LegEnded(digest=digest, unplayed=unplayed, at=now()))
            return True

    def _store(self, played: PlayedGame) -> None:
        """Write a game's notes and replay, and then add it to the database."""
        summary = played.summary
        store_files(self._results, self.plan, played)
        self._results.database.add_game(summary, sha256_of(played.replay))
        self._summaries[summary.game] = summary

    def _read_record(self) -> None:
        """Read the event's record, and the summaries of this leg's stored games."""
        with self._results.database.snapshot():
            self._record = self._results.checked_record()
            plan = self._record.legs[-1].plan
            # A playoff goes on from the games of earlier playoffs.
            legs = [leg for leg in self._record.legs if leg.plan is plan or leg.plan.playoff]
            summaries = self._results.database.summaries(game for leg in legs for game in leg.plan.numbers)
        self._summaries = {summary.game: summary for summary in summaries if summary.game in plan.numbers}
        self._decider = stopping_test_for(self._record, plan, summaries)

    def _read_record_if_changed(self) -> None:
        if self._results.database.link_count() != len(self._record.chain.links):
            self._read_record()

    def _reason_not_to_play(self, table: int) -> str | None:
        return reason_not_to_play(self._record, self._decider, self.plan.names(table))

    def _tables_to_play(self) -> Iterator[int]:
        """Yield the number of each table that has unplayed games, and no reason to skip them."""
        for table in range(len(self.plan.tables)):
            if self._reason_not_to_play(table) is not None:
                continue
            if any(game not in self._summaries for game in self.plan.games_at_table(table)):
                yield table

    def _unplayed_ranges(self) -> Iterator[Unplayed]:
        """Yield each range of consecutive games that were skipped for the same reason."""
        reasons_by_table = [self._reason_not_to_play(table) for table in range(len(self.plan.tables))]

        def reason_skipped(game: int) -> str | None:
            if game in self._summaries:
                return None
            table = self.plan.locate(game)[0]
            return reasons_by_table[table]

        for reason, group in groupby(self.plan.numbers, reason_skipped):
            if reason is not None:
                games = list(group)
                yield Unplayed(games[0], games[-1], reason)
