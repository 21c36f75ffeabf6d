"""Replays of games played straight through the umpire, with no processes and no clock."""

import hashlib
from random import Random

from pitspit_sdk.games import chance
from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.replay.record import GamePosition, GameRecord, Load, RunMode, Seat
from referee.games.rulings.records import Reply, ResourceLimits
from referee.games.rulings.umpire import Umpire


def key_of(seed):
    """Return a game key that depends only on `seed`."""
    return hashlib.sha256(str(seed).encode()).digest()


def simulate(rules, seed=0, script=None, names=None, limits=None):
    """Play a game with random legal moves, and return its GameRecord.

    `script(question)` may return a Reply to give instead of the random one.
    """
    key = key_of(seed)
    random = Random(seed)
    limits = limits or TimeLimits()
    umpire = Umpire(key, rules, limits)
    while (question := umpire.next_question()) is not None:
        thinking_us = int(random.expovariate(1 / 15_000))
        random_reply = Reply(
            random.choice(question.turn.legal), measured_us=thinking_us, charged_us=thinking_us
        )
        scripted_reply = script(question) if script else None
        umpire.rule(question.turn.seat, scripted_reply or random_reply)
    names = names or [f"bot{seat}" for seat in range(umpire.game.seats)]
    seats = tuple(
        Seat(
            name=name,
            sha256=key_of(name).hex(),
            seed=chance.bot_seed(key, seat),
            house=False,
            mode=RunMode.SANDBOXED,
            unclocked=False,
        )
        for seat, name in enumerate(names)
    )
    return GameRecord(
        rules=rules,
        limits=limits,
        resources=ResourceLimits(),
        commitment="",
        position=GamePosition(),
        seats=seats,
        key=key,
        game_id=1,
        moves=umpire.moves,
        scores=umpire.result.scores,
        places=umpire.result.places,
        load=Load(),
    )
