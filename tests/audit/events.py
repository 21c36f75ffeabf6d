"""Plays tournaments of Pits between the audit's test bots."""

import inspect

from pitspit_sdk.games import chance
from pitspit_sdk.protocol import calling
from referee.games.replay.record import GameRecord, Load, RunMode, Seat
from referee.games.rulings.records import Reply, ResourceLimits
from referee.games.rulings.umpire import Umpire
from referee.tournament.record import schedule
from tests.audit import colluding_bots, honest_bots
from tests.audit.colluding_bots import HELPERS, Signaller
from tests.audit.honest_bots import HONEST_BOTS
from tests.commands import pitspit
from tests.simulate import key_of
from tests.tournament.made_up import event_of

BOTS = {**HONEST_BOTS, **HELPERS, "signaller": Signaller}


def play_event(strategies, deals, seed, *overrides):
    """Yield the replay of each game of a round robin, played with no processes and no clock.

    `strategies` gives a key of `BOTS` for each bot's name.
    """
    plan = event_of("pits", list(strategies), deals, *overrides, seed=seed)
    bots = {name: BOTS[strategy]() for name, strategy in strategies.items()}
    for game in plan.numbers:
        fixture = schedule.fixture(plan, game)
        umpire = Umpire(fixture.key, plan.settings.rules, plan.settings.time)
        _play(umpire, [bots[name] for name in fixture.seats])
        seats = []
        for seat, name in enumerate(fixture.seats):
            bot_seed = chance.bot_seed(fixture.key, seat)
            seats.append(
                Seat(name, key_of(strategies[name]).hex(), bot_seed, False, RunMode.IN_PROCESS, False)
            )
        yield GameRecord(
            rules=plan.settings.rules,
            limits=plan.settings.time,
            resources=ResourceLimits(),
            commitment=plan.commitment,
            position=fixture.place,
            seats=tuple(seats),
            key=fixture.key,
            game_id=fixture.game_id,
            moves=umpire.moves,
            scores=umpire.result.scores,
            places=umpire.result.places,
            load=Load(),
        )


def _play(umpire, bots):
    for seat, bot in enumerate(bots):
        calling.begin(bot, umpire.start_notice(seat))
    while (question := umpire.next_question()) is not None:
        seat = question.turn.seat
        umpire.rule(seat, Reply(bots[seat].pits(question.turn)))


def bot_source(strategy):
    """Return one file that runs a bot with this strategy."""
    sources = inspect.getsource(honest_bots) + inspect.getsource(colluding_bots)
    lines = [line for line in sources.splitlines() if not line.startswith("from tests.")]
    return "\n".join([*lines, "from pitspit_sdk import run", f"run({BOTS[strategy].__name__}())", ""])


def play_tournament(scratch, strategies, deals):
    """Run `pitspit tournament`, and return its results folder."""
    bots = []
    for name, strategy in strategies.items():
        path = scratch / f"{strategy}.py"
        path.write_text(bot_source(strategy))
        bots.append(f"{name}={path}")
    folder = scratch / "results"
    flags = ["--in-process", "--no-clock", "--jobs", 1, "--seed", "audit"]
    pitspit("tournament", "pits", *bots, "--deals", deals, "--out", folder, *flags)
    return folder
