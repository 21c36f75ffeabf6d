"""What the open leg has still to play, as games end and rulings come."""

from collections.abc import Iterator
from itertools import groupby

from referee.bots.packages.entry import Entry
from referee.common.files import make_folder, sha256_of, write_new, write_whole
from referee.games.replay.notes import encode_notes
from referee.play.workers.batch import Batch, Played
from referee.play.workers.job import Job
from referee.tournament.record import layout, schedule
from referee.tournament.record.chain import LegEnded, Unplayed, now
from referee.tournament.standings.comparison import ComparisonTest
from referee.tournament.standings.stopping import decider_in, reason_not_to_play
from referee.tournament.storage.folder import ResultsFolder


class PendingGames:
    def __init__(self, results: ResultsFolder) -> None:
        self._results = results
        self._held: dict[int, Played] = {}
        self._read()
        self.plan = self._record.legs[-1].plan

    @property
    def played(self) -> int:
        return len(self._played)

    @property
    def comparison(self) -> ComparisonTest | None:
        return self._decider if isinstance(self._decider, ComparisonTest) else None

    def entries(self) -> list[Entry]:
        """Those with a game to come."""
        tables = (self.plan.tables[table] for table in self._tables_to_play())
        return [self.plan.entries[index] for index in sorted(set().union(*tables))]

    def batches(self) -> Iterator[Batch]:
        for scheduled in schedule.batches(self.plan):
            batch = Batch(scheduled.entries, scheduled.name, self.plan.commitment, scheduled.fixtures)
            if self.comparison and self.comparison.is_decided():
                return
            for game in [each.place.game for each in batch.fixtures if each.place.game in self._played]:
                batch = batch.without(self._played[game])
            if batch.fixtures:
                yield batch

    def wants(self, job: Job) -> bool:
        self._catch_up()
        return reason_not_to_play(self._record, self._decider, [entry.name for entry in job.entries]) is None

    def take(self, played: Played) -> None:
        """A comparison keeps a game only once its deal counts, so that --jobs changes no file."""
        if self.comparison is not None:
            self._held[played.summary.game] = played
            for game in filter(self._held.__contains__, self.comparison.add(played.summary)):
                self._store(self._held.pop(game))
            return
        self._store(played)
        if self._decider is not None:
            self._decider.add(played.summary)

    def _store(self, played: Played) -> None:
        summary = played.summary
        if played.notes or played.prints:
            notes = self._results.private / layout.notes_name(summary.game)
            make_folder(notes.parent)
            write_whole(notes, encode_notes(played.notes, played.prints, played.replay))
        write_new(self._results.new_replay_path(self.plan, summary.game), played.replay)
        self._results.database.add_game(summary, sha256_of(played.replay))
        self._played[summary.game] = summary

    def end_if_done(self) -> bool:
        with self._results.publishing():
            self._catch_up()
            if any(True for _ in self._tables_to_play()):
                return False
            unplayed = tuple(self._unplayed())
            digest = sha256_of(self._results.manifest(self.plan))
            self._results.append(self._record, LegEnded(digest=digest, unplayed=unplayed, at=now()))
            return True

    def _read(self) -> None:
        self._record, summaries = self._results.read()
        plan = self._record.legs[-1].plan
        self._played = {summary.game: summary for summary in summaries if summary.game in plan.numbers}
        self._decider = decider_in(self._record, plan, summaries)

    def _catch_up(self) -> None:
        if self._results.database.link_count() != len(self._record.chain.links):
            self._read()

    def _reason(self, table: int) -> str | None:
        return reason_not_to_play(self._record, self._decider, self.plan.names(table))

    def _tables_to_play(self) -> Iterator[int]:
        for table in range(len(self.plan.tables)):
            if self._reason(table) is None and not all(map(self._played.get, self.plan.numbers_at(table))):
                yield table

    def _unplayed(self) -> Iterator[Unplayed]:
        reasons = [self._reason(table) for table in range(len(self.plan.tables))]
        for reason, run in groupby(
            self.plan.numbers,
            lambda game: None if game in self._played else reasons[self.plan.locate(game)[0]],
        ):
            if reason is not None:
                games = list(run)
                yield Unplayed(games[0], games[-1], reason)
