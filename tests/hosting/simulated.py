"""The real ladder runner and storage, with made-up bots on a made-up clock. An hour takes a few seconds."""

import math
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import trio
import trio.testing

from referee.bots.packages.entry import Entry, LeftOut
from referee.common.errors import MachineError
from referee.games.replay.record import Load
from referee.games.replay.summary import FaultSummary, GameSummary, SeatSummary
from referee.games.settings.resolving import resolve
from referee.hosting import ladder, ladder_folders, ladder_keeper, ladder_runner, uploads
from referee.hosting.contest import Contest
from referee.hosting.database import ContestDatabase
from referee.play.table.game import Waits
from referee.play.workers.played_game import PlayedGame
from referee.service.contest_settings import ContestTerms
from referee.service.publishing import publish
from referee.service.request import RunOptions
from referee.tournament.storage.folder import ResultsFolder

MINUTE = 60
HOUR = 3600
QUIET = Load()


@dataclass
class Behaviour:
    """How a made-up version plays. A test may change it at any time."""

    seconds_per_game: float = 0.5
    strength: float = 0.0
    forfeits_by: str | None = None
    breaks_the_machine: bool = False
    can_be_prepared: bool = True


@dataclass
class Game:
    """A game that the made-up cores have played."""

    ended_at: float
    number: int
    entries: tuple


@dataclass
class Simulation:
    """A contest whose ladders are played by `run`. It is also their executor."""

    folder: object
    games_played: tuple = ("spit",)
    ladder_games: int = 100_000
    cores: int = 1
    load: Load = QUIET
    chosen: dict = field(default_factory=dict)
    behaviours: dict = field(default_factory=dict)
    seconds_used: Counter = field(default_factory=Counter)
    busy_seconds: float = 0.0
    games: list = field(default_factory=list)
    last_games_of_kept_processes: list = field(default_factory=list)
    notices: dict = field(default_factory=dict)
    random: Random = field(default_factory=lambda: Random(1))

    def upload(self, name, **behaviour):
        """Make a new version the one that plays for this entrant, and return its entry."""
        number = len(self.behaviours) + 1
        entry = Entry(name, "", "external", f"{number:064}", self.games_played, upload=number)
        self.behaviours[entry] = Behaviour(**behaviour)
        self.go_back(entry)
        return entry

    def go_back(self, entry):
        self.chosen[entry.name] = entry

    def games_of(self, entry):
        return [game for game in self.games if entry in game.entries]

    def results(self, game="spit"):
        return ResultsFolder(self.folder / f"ladder-{game}", writable=True)

    def standings(self, game="spit"):
        with self.results(game) as results:
            return results.standings()

    def matches(self, game="spit"):
        """List every match that has ended."""
        with self.results(game) as results:
            legs = results.record().ladder_legs
            return [match for leg in legs for match in results.ladder.ended_matches(leg)]

    def play(self, monkeypatch, script):
        """Play the ladders until the async function `script` returns."""
        self.contest = Contest(
            folder=self.folder,
            database=ContestDatabase(self.folder),
            name="Cup",
            terms=ContestTerms(ladder_games=self.ladder_games),
            settings={game: resolve(game) for game in self.games_played},
            final_deals=None,
            run_options=RunOptions(),
            hidden_paths=(),
        )
        self._replace_the_world(monkeypatch)

        async def main():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(ladder_runner.play_ladders, self.contest, [], self._set_notice, print)
                await script()
                nursery.cancel_scope.cancel()

        with self.contest.database.kept_open():
            trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))

    def _replace_the_world(self, monkeypatch):
        async def publish_at_once(keeper):
            with self.results(keeper.ladder.event.game) as results:
                publish(results)

        for module in (ladder, ladder_folders):
            monkeypatch.setattr(module, "ladder_entries", lambda contest, game: list(self.chosen.values()))
        monkeypatch.setattr(uploads, "choices_stamp", lambda database: list(self.chosen.values()))
        monkeypatch.setattr(ladder, "Random", lambda: Random(2))
        monkeypatch.setattr(ladder_runner, "open_executor", lambda *arguments: self)
        monkeypatch.setattr(ladder_runner, "_POLL_S", 5)
        # A thread would not keep to the made-up clock.
        monkeypatch.setattr(ladder_keeper.LadderKeeper, "_publish", publish_at_once)
        monkeypatch.setattr(ladder_keeper, "_POLL_S", math.inf)
        monkeypatch.setattr("os.fsync", lambda descriptor: None)

    def _set_notice(self, topic, text):
        self.notices.pop(topic, None)
        if text is not None:
            self.notices[topic] = text

    # The executor

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        pass

    async def prepare_bot(self, entry, config, check_startup):
        return None if self.behaviours[entry].can_be_prepared else LeftOut(entry.name, "Its build is gone.")

    def forget_bot(self, entry):
        pass

    async def run(self, batch, config, on_result):
        stop_at = trio.current_time() + batch.max_seconds
        behaviours = {entry.name: self.behaviours.get(entry, Behaviour(0.1)) for entry in batch.entries}
        if any(behaviour.breaks_the_machine for behaviour in behaviours.values()):
            raise MachineError("A worker process died.")
        for fixture in batch.fixtures:
            seconds = {name: behaviour.seconds_per_game for name, behaviour in behaviours.items()}
            await trio.sleep(sum(seconds.values()))
            self.seconds_used.update(seconds)
            self.busy_seconds += sum(seconds.values())
            self.games.append(Game(trio.current_time(), fixture.place.game, batch.entries))
            summary = self._summary(fixture, behaviours)
            waits = {name: Waits(answers_s=own) for name, own in seconds.items()}
            on_result(PlayedGame(repr(fixture.place).encode(), summary, {}, waits=waits))
            if trio.current_time() > stop_at:
                return
        if not batch.ends_processes:
            self.last_games_of_kept_processes.append(batch.fixtures[-1].place.game)

    def _summary(self, fixture, behaviours):
        form = {name: behaviour.strength + self.random.gauss() for name, behaviour in behaviours.items()}
        seats = []
        faults = []
        for name in fixture.seats:
            cause = behaviours[name].forfeits_by
            beaten = sum(other < form[name] for other in form.values())
            seats.append(SeatSummary(name, beaten, len(form) - beaten, 0, bool(cause), 10, 5000, 900))
            if cause:
                faults.append(FaultSummary(len(faults) + 1, name, "forfeit", cause, f"{name} broke."))
        return GameSummary(fixture.place.game, tuple(seats), tuple(faults), self.load)
