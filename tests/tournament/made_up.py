"""Events whose games are made up, so that thousands cost nothing. All else is the real thing."""

from referee.bots.packages.entry import Entry
from referee.games.replay.record import Load
from referee.games.replay.summary import GameSummary, SeatSummary
from referee.games.settings.resolving import resolve
from referee.tournament.formats.extension import replacement_games, schedule_extension
from referee.tournament.formats.playoff import schedule_playoff
from referee.tournament.formats.round_robin import plan_event
from referee.tournament.record import schedule
from referee.tournament.record.chain import (
    Chain,
    Disqualification,
    LegBegun,
    LegEnded,
    Undoing,
    Unplayed,
    Void,
)
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.leg_files import new_leg
from referee.tournament.record.plan import new_secret
from referee.tournament.standings.standings import compute_standings
from referee.tournament.standings.stopping import reason_not_to_play, stopping_test_for
from referee.tournament.standings.voiding import games_to_void

AT = "2026-03-01T09:00:00+00:00"
QUIET = Load()


def entry(name, version=0, house=False):
    """Make the entry of a bot that has no files. Each version has a different hash."""
    return Entry(name, "", "zip", f"{version:064}", ("pits", "spit"), house)


def event_of(game, bots, deals=None, *overrides, seed="seed"):
    """Plan a round robin. `bots` is a number of bots, or a list of names or entries."""
    names = [f"bot{number}" for number in range(bots)] if isinstance(bots, int) else bots
    entries = [name if isinstance(name, Entry) else entry(name) for name in names]
    return plan_event(resolve(game, overrides), new_secret(seed), entries, deals)


def earlier_name_wins(fixture, name):
    """Give a win to the bot whose name comes first in the alphabet."""
    return float(name == min(fixture.seats))


def made_up_game(plan, number, score_of=earlier_name_wins, load=QUIET, faults=()):
    """Make the summary of a planned game. `score_of(fixture, name)` gives each score."""
    fixture = schedule.fixture(plan, number)
    scores = [score_of(fixture, name) for name in fixture.seats]
    seats = tuple(
        SeatSummary(name, score, 1 + sum(other > score for other in scores), 0, False, 10, 5000, 900)
        for name, score in zip(fixture.seats, scores, strict=True)
    )
    return GameSummary(number, seats, tuple(faults), load)


class MadeUpEvent:
    """An event in memory, with made-up games. Methods that play return how many games they played."""

    def __init__(self, event, score_of=earlier_name_wins, load=QUIET, play=True):
        self.chain = Chain()
        self.plans = {}
        self.games = []
        self.score_of = score_of
        self.load = load
        self.begin(event)
        if play:
            self.play()

    @property
    def record(self):
        return EventRecord(self.chain, self.plans)

    @property
    def standings(self):
        return compute_standings(self.record, self.games)

    def games_each(self):
        """Return how many games count for each bot."""
        return {row.bot: row.games for row in self.standings.rows}

    def begin(self, plan):
        """Begin a leg, without playing it."""
        self.plans[plan.commitment] = plan
        self.chain = self.chain.plus(LegBegun(commitment=plan.commitment, at=AT))

    def play(self, stop_after=None):
        """Play the rest of the open leg and end it, or leave it open after `stop_after` games."""
        record = self.record
        before = len(self.games)
        unplayed = []
        plan = record.legs[-1].plan
        played = {game.game for game in self.games}
        playoff = stopping_test_for(record, plan, self.games)
        for number in (number for number in plan.numbers if number not in played):
            if len(self.games) - before == stop_after:
                return stop_after
            if reason := reason_not_to_play(record, playoff, plan.names(plan.locate(number)[0])):
                unplayed.append(Unplayed(number, number, reason))
                continue
            self.games.append(made_up_game(plan, number, self.score_of, self.load))
            if playoff:
                playoff.add(self.games[-1])
        self.chain = self.chain.plus(LegEnded(digest="", unplayed=tuple(unplayed), at=AT))
        return len(self.games) - before

    def leg(self, leg_schedule, stop_after=None):
        """Begin and play a leg with this schedule, if there is one."""
        if leg_schedule is None:
            return 0
        record = self.record
        self.begin(new_leg(leg_schedule, new_secret(None), record))
        return self.play(stop_after)

    def extend(self, *arrivals, stop_after=None, **options):
        """Play a leg with late entries, new versions or more deals."""
        return self.leg(self.extension_schedule(*arrivals, **options), stop_after)

    def extension_schedule(self, *arrivals, **options):
        """Return the schedule that `extend` would play."""
        record = self.record
        house_bot = entry("greedy") if record.event.seats > 2 else None
        return schedule_extension(record, house_bot, arrivals, **options)

    def playoff(self, top, max_deals=100):
        """Play a playoff of the `top` best bots."""
        return self.leg(schedule_playoff(self.standings, top, max_deals))

    def play_replacements(self):
        """Play the deals that replace void, incomplete or missed ones."""
        return self.leg(replacement_games(self.record))

    def disqualify(self, bot):
        self.chain = self.chain.plus(Disqualification(bot=bot, reason="copied", at=AT))

    def undo(self, bot):
        self.chain = self.chain.plus(Undoing(bot=bot, reason="a mistake", at=AT))

    def void(self, *games):
        self.chain = self.chain.plus(
            Void(games=tuple(games_to_void(self.standings, games)), reason="a stall", at=AT)
        )
