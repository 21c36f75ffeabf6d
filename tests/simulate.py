"""Replays of games played straight through the umpire, with no processes and no clock."""

import hashlib
from random import Random

from pitspit_sdk.games import chance
from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.replay.record import GamePosition, GameRecord, Load, RunMode, Seat
from referee.games.rulings.records import Reply, ResourceLimits
from referee.games.rulings.umpire import Umpire


def key_of(seed):
    return hashlib.sha256(str(seed).encode()).digest()


def simulate(rules, seed=0, script=None, names=None, limits=None):
    """Random legal play. `script(question)` may return a Reply to give in place of a random one."""
    key, random, limits = key_of(seed), Random(seed), limits or TimeLimits()
    umpire = Umpire(key, rules, limits)
    while (question := umpire.next_question()) is not None:
        thinking_us = int(random.expovariate(1 / 15_000))
        usual = Reply(random.choice(question.turn.legal), None, thinking_us, thinking_us)
        umpire.rule(question.turn.seat, (script and script(question)) or usual)
    names = names or [f"bot{seat}" for seat in range(umpire.game.seats)]
    seats = tuple(
        Seat(name, key_of(name).hex(), chance.bot_seed(key, seat), False, RunMode.SANDBOXED, False)
        for seat, name in enumerate(names)
    )
    scores, places = umpire.result.scores, umpire.result.places
    return GameRecord(
        rules,
        limits,
        ResourceLimits(),
        "",
        GamePosition(),
        seats,
        key,
        1,
        umpire.entries,
        scores,
        places,
        Load(),
    )
