"""One game's ladder while `host` runs: who can play on it, and its open matches.

`ladder_runner` decides what each core plays, and calls this. Everything that matters is on the disk at once.
So after a failure, a `Ladder` is simply closed and opened again.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import combinations
from random import Random

import trio

from referee.bots.packages.entry import Entry
from referee.games.catalog import GUIDES
from referee.hosting import people, uploads
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.ladder_folders import ladder_entries
from referee.hosting.suspension import state_after
from referee.play.open_match import OpenMatch
from referee.play.workers.played_game import PlayedGame
from referee.service import ladders, rulings
from referee.tournament.formats.matchmaker import Candidate, MatchChoice, MatchTerms, choose_match
from referee.tournament.record.plan import DEALS_PER_BATCH
from referee.tournament.standings.ladder_figures import GAMES_TO_BE_ESTABLISHED
from referee.tournament.storage.folder import FolderBusyError, ResultsFolder

# By default, matches are so short that a version can meet at least this many rivals.
_MIN_RIVALS = 10


def _ladder_games(contest: Contest, game: str) -> int:
    """Return how many games each version gets on this game's ladder."""
    return contest.terms.ladder_games or 2 * GUIDES[game].usual_games


class Ladder:
    """An open ladder. It holds the folder's lock only while a leg is open."""

    def __init__(self, contest: Contest, event: ContestEvent) -> None:
        self._contest = contest
        self.event = event
        self.results = ResultsFolder(contest.folder_of(event), writable=True)
        self.config = self.results.config
        self.matches: list[OpenMatch] = []
        self._run_lock: ExitStack | None = None
        self._versions: list[Entry] = []
        self._leg_began_at = 0.0
        self._random = Random()
        self._entered_at: object = None
        """The state of the uploads and of the record when the versions were last entered."""
        self._shared_deals_head = ""
        self._shared_deals: dict[tuple[int, int], int] = {}
        self._tables_to_repeat = self._stopped_tables()
        seats = self.results.event.seats
        games = _ladder_games(contest, event.game)
        min_matches = _MIN_RIVALS / (seats - 1)
        max_deals = contest.terms.ladder_deals or math.ceil(games / seats / min_matches)
        self.terms = MatchTerms(seats, games, min(max_deals, DEALS_PER_BATCH))

    def close(self) -> None:
        """Let go of the folder. An open leg stays open."""
        self._release_lock()
        self.results.database.close()

    # The record

    def enter_versions(self) -> None:
        """Put the entrants' latest choices and any removals in the record, if anything has changed."""
        stamp = uploads.choices_stamp(self._contest.database)
        if self._entered_at != (stamp, self.results.record().head):
            entries = ladder_entries(self._contest, self.event.game)
            self._entered_at = (stamp, self.results.record().head)
            ladders.enter_versions(self.results, entries, self._contest.store)
            rulings.record_removals(self.results, people.reserved_names(self._contest.database))

    def entry(self, version: int) -> Entry:
        """Return the entry of a version that `candidates` has returned."""
        return self._versions[version]

    def entries_in_play(self) -> list[Entry]:
        """List the current versions and those in open matches, apart from the house bots."""
        entries = [entry for match in self.matches for entry in match.plan.entries]
        entries += self.results.record().active
        return [entry for entry in entries if not entry.house]

    @property
    def has_open_leg(self) -> bool:
        """Whether the record has an open leg of matches."""
        return self.results.record().open_ladder_leg is not None

    @property
    def has_leg(self) -> bool:
        """Whether this object holds the lock, and has an open leg."""
        return self._run_lock is not None

    @property
    def leg_age_s(self) -> float:
        """How long ago the leg that this object holds began, or 0 if it holds none."""
        return trio.current_time() - self._leg_began_at if self.has_leg else 0

    def take_leg(self) -> None:
        """Lock the folder, and go on with its open leg or begin one. Raises FolderBusyError."""
        with ExitStack() as lock:
            lock.enter_context(self.results.exclusive_run())
            if self.results.record().open_leg is not None:
                raise FolderBusyError("A leg with a fixed schedule is open.")
            if not self.has_open_leg:
                ladders.begin_leg(self.results)
            began_at = datetime.fromisoformat(self.results.record().ladder_legs[-1].at).timestamp()
            self._leg_began_at = trio.current_time() - (time.time() - began_at)
            self.matches = ladders.open_matches(self.results)
            self._shared_deals_head = ""
            self._run_lock = lock.pop_all()

    def end_leg(self) -> None:
        """End the open leg, which must have no open match, and unlock the folder."""
        ladders.end_leg(self.results)
        self._release_lock()

    def _release_lock(self) -> None:
        if self._run_lock is not None:
            self._run_lock.close()
            self._run_lock = None

    # Choosing a match

    def candidates(self, balances: Mapping[str, float]) -> dict[int, Candidate]:
        """Describe each current version that may play, apart from the house bots, by its number."""
        record = self.results.record()
        if record.open_leg is not None:
            return {}  # `extend` or `playoff` is playing.
        self._versions = record.versions
        totals = self.results.ladder.totals(record.current_versions)
        states = self.results.ladder.version_states(record.current_versions)
        begun_games: Counter[int] = Counter()
        for match in self.matches:
            begun_games.update(dict.fromkeys(match.match.versions, len(match.match.numbers)))
        candidates = {}
        for version, entry in record.current_versions.items():
            state = states[version]
            if entry.house or state.suspended:
                continue
            games = totals.versions[version].games
            candidates[version] = Candidate(
                version=version,
                games=games + begun_games[version],
                is_new=games < GAMES_TO_BE_ESTABLISHED and entry.name not in record.gone_back,
                deal_seconds=state.seconds_per_game and state.seconds_per_game * self.terms.seats,
                balance=balances.get(entry.name, 0.0),
            )
        return candidates

    def choose(
        self, candidates: Mapping[int, Candidate], may_play: Callable[[Candidate], bool]
    ) -> MatchChoice | None:
        """Choose the next match among those of the candidates that may play now."""
        players = {version: candidate for version, candidate in candidates.items() if may_play(candidate)}
        for versions, deals in self._tables_to_repeat.items():
            if players.keys() >= set(versions):
                return MatchChoice(players[versions[0]], versions, deals)
        return choose_match(list(players.values()), self._current_shared_deals(), self.terms, self._random)

    def _stopped_tables(self) -> dict[tuple[int, ...], int]:
        """Return the entrants' versions and the deals of each match that the last stop left unfinished.

        Their cards became public when the leg ended, so these tables play again with new cards.
        """
        record = self.results.record()
        if not record.ladder_legs or record.ladder_legs[-1].digest is None:
            return {}
        tables = {}
        for match in self.results.ladder.ended_matches(record.ladder_legs[-1]):
            if match.unfinished == ladders.STOPPED:
                versions = tuple(version for version in match.versions if not record.versions[version].house)
                tables[versions] = match.deals
        return tables

    def _current_shared_deals(self) -> dict[tuple[int, int], int]:
        """Return how many deals each two current versions have played together, or have begun."""
        record = self.results.record()
        if self._shared_deals_head != record.head:
            self._shared_deals_head = record.head
            self._shared_deals = self.results.ladder.shared_deals(record.current_versions)
            for match in self.matches:
                self._count_shared_deals(match)
        return self._shared_deals

    def _count_shared_deals(self, match: OpenMatch) -> None:
        for pair in combinations(sorted(match.match.versions), 2):
            self._shared_deals[pair] = self._shared_deals.get(pair, 0) + match.match.deals

    # Playing a match

    def begin_match(self, choice: MatchChoice) -> OpenMatch:
        """Begin the chosen match in the open leg, with its table in a random order."""
        house_seats = self.terms.seats - len(choice.versions)
        table = [*choice.versions, *ladders.house_versions(self.results, house_seats)]
        self._random.shuffle(table)
        match = ladders.begin_match(self.results, table, choice.deals)
        self._tables_to_repeat.pop(choice.versions, None)
        self.matches.append(match)
        self._count_shared_deals(match)
        return match

    def store_game(self, match: OpenMatch, played: PlayedGame) -> list[str]:
        """Store a game, and count its forfeits. Return the names of the bots that it got suspended."""
        match.store_game(played)
        entries = dict(zip(match.match.versions, match.plan.entries, strict=True))
        changed = {}
        for version, state in self.results.ladder.version_states(entries).items():
            new_state = state_after(state, entries[version].name, played.summary)
            if new_state != state and not entries[version].house:
                changed[version] = new_state
        if changed:
            self.results.ladder.store_version_states(changed)
        return [entries[version].name for version, state in changed.items() if state.suspended]

    def speeds(self, match: OpenMatch) -> dict[str, float]:
        """Return how many seconds a game takes each of a match's bots that has played, by name."""
        states = self.results.ladder.version_states(match.match.versions)
        names = dict(zip(match.match.versions, match.plan.names(0), strict=True))
        speeds = {names[version]: state.seconds_per_game for version, state in states.items()}
        return {name: seconds for name, seconds in speeds.items() if seconds is not None}

    def store_speeds(self, match: OpenMatch, seconds_per_game: Mapping[str, float]) -> None:
        """Store how long a game takes each of these bots. The latest batch counts for half."""
        versions_by_name = dict(zip(match.plan.names(0), match.match.versions, strict=True))
        with self.results.publishing():  # The organiser may be clearing a suspension.
            states = self.results.ladder.version_states(match.match.versions)
            for name, seconds in seconds_per_game.items():
                state = states[versions_by_name[name]]
                average = (seconds + (state.seconds_per_game or seconds)) / 2
                states[versions_by_name[name]] = replace(state, seconds_per_game=average)
            self.results.ladder.store_version_states(states)

    def end_match(self, match: OpenMatch, unfinished: str | None) -> None:
        """End a match that has no batch running, and publish its games."""
        ladders.end_match(self.results, match, unfinished)
        self.matches.remove(match)
        if match.games_left:
            self._shared_deals_head = ""  # It was counted as if all its deals would be played.
