"""The part of a results database that only a ladder has: its matches, and its running totals.

The totals change in the same transaction as whatever changes them: the end of a match, or a chain link. So
they always agree with the record, also after a crash. Only the link that makes an event a ladder reads all
the games that came before.

A game gets its rows when its match ends. Until then it is only a replay in private/.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, fields, replace
from functools import cache

from pydantic import TypeAdapter, ValidationError

from referee.common.sqlite_file import store_fact
from referee.games.replay.summary import GameSummary
from referee.tournament.record.chain import LadderBegun, LadderLegEnded, LegEnded, Void
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.ladder import EndedMatch, LadderLeg, Match, read_match
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.ladder_figures import LadderFigures, compute_figures, pair_table, pairs_of
from referee.tournament.standings.ladder_totals import (
    Deal,
    LadderTotals,
    PairTotals,
    PlayedDeal,
    Ranks,
    VersionTotals,
    add_up,
    deals_of,
)
from referee.tournament.standings.playoff import playoff_legs
from referee.tournament.storage.database import Database, insert_game

DEAL_COLUMNS = "deal, versions, is_playoff, game_count, end_game"
_ADDED_IN_VERSION_3 = (
    "CREATE TABLE ladder_legs (number INTEGER PRIMARY KEY, document BLOB NOT NULL)",
    "CREATE TABLE open_matches (match INTEGER PRIMARY KEY, first_game INTEGER, deals INTEGER, versions TEXT)",
    # `ended` counts from 0 in the order in which the matches ended.
    """CREATE TABLE ended_matches (
        ended INTEGER PRIMARY KEY, match INTEGER UNIQUE, end_game INTEGER, line TEXT NOT NULL
    )""",
    # `step` is the number of chain links plus ended matches, just after the deal was added.
    """CREATE TABLE deals (
        deal INTEGER PRIMARY KEY, versions TEXT, is_playoff INTEGER, game_count INTEGER, end_game INTEGER,
        step INTEGER
    )""",
    "CREATE TABLE version_deals (version INTEGER, deal INTEGER, PRIMARY KEY (version, deal)) WITHOUT ROWID",
    "CREATE TABLE counts (name TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID",
    """CREATE TABLE version_totals (
        version INTEGER PRIMARY KEY, games INTEGER, score REAL, squared_score REAL, strikes INTEGER,
        forfeits INTEGER, questions INTEGER, thinking_us INTEGER, disqualified_games INTEGER,
        slowest_us INTEGER
    )""",
    """CREATE TABLE pair_totals (
        first INTEGER, second INTEGER, deals INTEGER, wins REAL, squared_wins REAL,
        PRIMARY KEY (first, second)
    ) WITHOUT ROWID""",
    """CREATE TABLE version_states (
        version INTEGER PRIMARY KEY, seconds_per_game REAL, forfeits_in_a_row INTEGER NOT NULL DEFAULT 0,
        suspended TEXT
    )""",
    "PRAGMA user_version = 3",
)
_SUMMED_COLUMNS = [column.name for column in fields(VersionTotals) if column.name != "slowest_us"]
_ADD_VERSION = f"""INSERT INTO version_totals VALUES (?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET
    {", ".join(f"{name} = {name} + excluded.{name}" for name in _SUMMED_COLUMNS)},
    slowest_us = max(slowest_us, excluded.slowest_us)"""
_ADD_PAIR = """INSERT INTO pair_totals VALUES (?,?,?,?,?) ON CONFLICT DO UPDATE SET
    deals = deals + excluded.deals, wins = wins + excluded.wins,
    squared_wins = squared_wins + excluded.squared_wins"""
_ADD_COUNT = "INSERT INTO counts VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_FIGURES = "ladder figures"
_RANKS = "ladder ranks by leg"


@dataclass(frozen=True)
class VersionState:
    """What the ladder has learnt about a version, apart from its results. It is not published."""

    seconds_per_game: float | None = None
    """How much playing time it takes. None until it has played."""
    forfeits_in_a_row: int = 0
    suspended: str | None = None
    """Why it gets no more games, if it is suspended."""


class LadderStore:
    """Reads and writes a ladder's tables. A writer must hold the results folder's `publishing` lock."""

    def __init__(self, database: Database, seats: int) -> None:
        self._database = database
        self._seats = seats

    # Legs and matches

    def leg_document(self, leg: LadderLeg) -> bytes:
        """Return a leg's leg.json, which holds its secret."""
        return bytes(
            self._database.rows("SELECT document FROM ladder_legs WHERE number = ?", leg.number)[0][0]
        )

    def open_matches(self) -> list[Match]:
        """List the matches that have begun and not ended, oldest first."""
        rows = self._database.rows("SELECT * FROM open_matches ORDER BY match")
        return [
            Match(match=match, first_game=first_game, deals=deals, versions=tuple(json.loads(versions)))
            for match, first_game, deals, versions in rows
        ]

    def matches_text(self, leg: LadderLeg) -> bytes:
        """Return the content of a leg's matches.jsonl."""
        limit = leg.matches if leg.digest else -1  # SQLite takes -1 as no limit.
        query = "SELECT line FROM ended_matches WHERE ended >= ? ORDER BY ended LIMIT ?"
        return "".join(line for (line,) in self._database.rows(query, leg.first_match, limit)).encode()

    def ended_matches(self, leg: LadderLeg) -> list[EndedMatch]:
        """List the matches of a leg that have ended, in the order in which they did."""
        return [read_match(line) for line in self.matches_text(leg).splitlines()]

    def next_numbers(self, leg: LadderLeg) -> tuple[int, int]:
        """Return the numbers of the open leg's next match, and of that match's first game."""
        numbers = [(leg.first_match, leg.first_game)]
        numbers += [(match.match + 1, match.numbers.stop) for match in self.open_matches()]
        numbers += self._database.rows(
            "SELECT match + 1, end_game FROM ended_matches ORDER BY match DESC LIMIT 1"
        )
        return max(numbers)

    def begin_match(self, match: Match) -> None:
        """Store a match, before any of its games is played."""
        row = (match.match, match.first_game, match.deals, json.dumps(match.versions))
        with self._database.changing() as connection:
            connection.execute("INSERT INTO open_matches VALUES (?,?,?,?)", row)

    def end_match(
        self, record: EventRecord, plan: LegPlan, match: EndedMatch, games: list[GameSummary]
    ) -> None:
        """Store a match's end and its games, which must be in order, and add them to the totals."""
        hashes = match.hashes()
        ended = self._count("matches")
        with self._database.changing() as connection:
            connection.execute("DELETE FROM open_matches WHERE match = ?", (match.match,))
            row = (ended, match.match, match.numbers.stop, match.line())
            connection.execute("INSERT INTO ended_matches VALUES (?,?,?,?)", row)
            for summary in games:
                insert_game(connection, summary, hashes[summary.game])
            change = LadderTotals()
            change.counts["matches"] = 1
            step = len(record.chain.links) + ended + 1
            for deal, deal_games in self._storing(deals_of(record, plan, games), step):
                change.add(record, deal, deal_games)
            self._add(change)

    # The states of the versions

    def version_states(self, versions: Iterable[int]) -> dict[int, VersionState]:
        """Return the state of each of these versions."""
        states = dict.fromkeys(versions, VersionState())
        query = f"SELECT * FROM version_states WHERE version {_IN_LIST}"
        for version, *state in self._database.rows(query, json.dumps(list(states))):
            states[version] = VersionState(*state)
        return states

    def store_version_states(self, states: Mapping[int, VersionState]) -> None:
        """Store the states of these versions."""
        rows = [(version, *astuple(state)) for version, state in states.items()]
        with self._database.changing() as connection:
            connection.executemany("REPLACE INTO version_states VALUES (?,?,?,?)", rows)

    # The totals

    def follow_link(self, before: EventRecord, after: EventRecord, leg_document: bytes | None) -> None:
        """Change the totals for the last link of `after`, as part of the transaction that stores it."""
        link = after.chain.links[-1]
        if isinstance(link, LadderBegun):
            self._begin(after)
            return
        if leg_document is not None:
            self._database.rows("INSERT INTO ladder_legs VALUES (?, ?)", before.next_leg, leg_document)
        change = LadderTotals()
        self._recount(change, before, after)
        if isinstance(link, LegEnded):
            for deal, games in self._storing_legs(after, after.legs[-1:]):
                change.add(after, deal, games)
        self._add(change)
        if isinstance(link, LegEnded | LadderLegEnded):
            leg_number = after.all_legs[-1].number
            ranks = {
                number: ranks for number, ranks in self._ranks_by_leg().items() if number == leg_number - 1
            }
            ranks[leg_number] = self.totals(after.current_versions).ranks_by_score(after)
            self._store_ranks(ranks)

    def totals(self, versions: Iterable[int] | None = None) -> LadderTotals:
        """Read the counts, and the totals of these versions or of all. The pairs are not read."""
        totals = LadderTotals()
        totals.counts.update(dict(self._database.rows("SELECT * FROM counts")))
        if versions is None:
            rows = self._database.rows("SELECT * FROM version_totals")
        else:
            query = f"SELECT * FROM version_totals WHERE version {_IN_LIST}"
            rows = self._database.rows(query, json.dumps(list(versions)))
        for version, *values in rows:
            totals.versions[version] = VersionTotals(*values)
        return totals

    def shared_deals(self, versions: Iterable[int]) -> dict[tuple[int, int], int]:
        """Count the deals of each pair of these versions that has met. The lower number comes first."""
        listed = json.dumps(list(versions))
        query = f"SELECT first, second, deals FROM pair_totals WHERE first {_IN_LIST} AND second {_IN_LIST}"
        return {(first, second): deals for first, second, deals in self._database.rows(query, listed, listed)}

    def _begin(self, record: EventRecord) -> None:
        """Create the tables, and add up the games of the legs that have ended."""
        for statement in _ADDED_IN_VERSION_3:
            self._database.rows(statement)
        ended_legs = [leg for leg in record.legs if leg.digest is not None]
        totals, ranks_by_leg = add_up(record, self._storing_legs(record, ended_legs))
        self._add(totals)
        self._store_ranks(ranks_by_leg)

    def _recount(self, totals: LadderTotals, before: EventRecord, after: EventRecord) -> None:
        """Change `totals` for each deal that counts in another way after the last link of `after`."""
        changed_bots = before.disqualified.keys() ^ after.disqualified.keys()
        versions = before.current_versions.keys() ^ after.current_versions.keys()
        versions |= {number for number, entry in enumerate(after.versions) if entry.name in changed_bots}
        link = after.chain.links[-1]
        void_deals = [game // self._seats for game in link.games] if isinstance(link, Void) else []
        query = f"""SELECT {DEAL_COLUMNS} FROM deals WHERE deal IN (
            SELECT deal FROM version_deals WHERE version {_IN_LIST} UNION SELECT value FROM json_each(?)
        )"""
        for row in self._database.rows(query, json.dumps(list(versions)), json.dumps(void_deals)):
            deal = deal_from(row)
            if deal.why_uncounted(before) is not deal.why_uncounted(after):
                first_game = deal.number * self._seats
                games = self._database.summaries(range(first_game, first_game + self._seats))
                totals.add(before, deal, games, sign=-1)
                totals.add(after, deal, games)

    def _storing_legs(self, record: EventRecord, legs: Iterable[Leg]) -> Iterator[PlayedDeal]:
        """Yield the deals of some legs with a fixed schedule, and store a row for each."""
        step = len(record.chain.links) + self._count("matches")
        for leg in legs:
            games = self._database.summaries(leg.plan.numbers)
            yield from self._storing(deals_of(record, leg.plan, games), step)

    def _storing(self, deals: Iterable[PlayedDeal], step: int) -> Iterator[PlayedDeal]:
        """Yield these deals, and store a row for each."""
        for deal, games in deals:
            row = (
                deal.number,
                json.dumps(deal.versions),
                deal.is_playoff,
                deal.game_count,
                deal.end_game,
                step,
            )
            self._database.rows("INSERT INTO deals VALUES (?,?,?,?,?,?)", *row)
            for version in deal.versions:
                self._database.rows("INSERT INTO version_deals VALUES (?, ?)", version, deal.number)
            yield deal, games

    def _add(self, change: LadderTotals) -> None:
        """Add to the stored totals, as part of the caller's transaction."""
        version_rows = [(version, *astuple(totals)) for version, totals in change.versions.items()]
        pair_rows = [(*versions, *astuple(totals)) for versions, totals in change.pairs.items()]
        with self._database.reading() as connection:
            connection.executemany(_ADD_COUNT, [(str(name), count) for name, count in change.counts.items()])
            connection.executemany(_ADD_VERSION, version_rows)
            connection.executemany(_ADD_PAIR, pair_rows)

    def _count(self, name: str) -> int:
        return int(self._database.rows("SELECT total(count) FROM counts WHERE name = ?", name)[0][0])

    def _ranks_by_leg(self) -> dict[int, Ranks]:
        return {int(leg): ranks for leg, ranks in self._database.required_fact(_RANKS).items()}

    def _store_ranks(self, ranks_by_leg: Mapping[int, Ranks]) -> None:
        with self._database.reading() as connection:
            store_fact(connection, _RANKS, ranks_by_leg)

    # The figures of the standings

    def figures(self, record: EventRecord) -> LadderFigures:
        """Work out the figures from the totals. Call this in the snapshot in which `record` was read."""
        with self._database.reading() as connection:
            pairs = pair_table(connection.execute("SELECT * FROM pair_totals WHERE deals > 0"))
        figures = compute_figures(
            record, self.totals(), pairs, self._ranks_by_leg(), self._playoff_games(record)
        )
        return replace(figures, games_scheduled=figures.games + self._begun_games())

    def figures_after(self, before: EventRecord, after: EventRecord) -> LadderFigures:
        """Work out the figures as they would be with the one more link that `after` has."""
        totals = self.totals()
        for first, second, *values in self._database.rows("SELECT * FROM pair_totals"):
            totals.pairs[first, second] = PairTotals(*values)
        self._recount(totals, before, after)
        playoff_games = self._playoff_games(after)
        return compute_figures(
            after.published(), totals, pairs_of(totals), self._ranks_by_leg(), playoff_games
        )

    def are_current(self, figures: LadderFigures) -> bool:
        """Say whether these figures cover every chain link, and every match that has begun."""
        has_all_matches = figures.matches == self._count("matches")
        has_all_begun = figures.games_scheduled == figures.games + self._begun_games()
        return has_all_matches and has_all_begun and figures.links == self._database.link_count()

    def _begun_games(self) -> int:
        return sum(len(match.numbers) for match in self.open_matches())

    def stored_figures(self) -> LadderFigures | None:
        """Return the figures that were last stored. Return None if there are none that can be read."""
        rows = self._database.rows("SELECT json FROM facts WHERE name = ?", _FIGURES)
        try:
            return _figures_format().validate_json(rows[0][0]) if rows else None
        except ValidationError:
            return None

    def store_figures(self, figures: LadderFigures) -> None:
        """Store the figures, for everyone who reads the standings."""
        text = _figures_format().dump_json(figures).decode()
        with self._database.changing() as connection:
            connection.execute("REPLACE INTO facts VALUES (?, ?)", (_FIGURES, text))

    def _playoff_games(self, record: EventRecord) -> list[GameSummary]:
        games = []
        for leg in reversed(playoff_legs(record)):
            games += self._database.summaries(leg.plan.numbers)
        return games


def deal_from(row: tuple[int, str, int, int, int]) -> Deal:
    """Build a deal from a row that has the `DEAL_COLUMNS`."""
    number, versions, is_playoff, game_count, end_game = row
    return Deal(number, tuple(json.loads(versions)), bool(is_playoff), game_count, end_game)


@cache
def _figures_format() -> TypeAdapter[LadderFigures]:
    return TypeAdapter(LadderFigures)
