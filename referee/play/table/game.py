"""The loop that plays one live game.

Only one question is open at a time, so two bots whose clocks are running never compete for a core.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pitspit_sdk.protocol.messages import Cause, Ruling
from referee.games.rulings.records import FORFEITS_TO_WITHDRAW, Failure, Reply
from referee.games.rulings.umpire import Umpire
from referee.play.table.player import Player

_WITHDRAWN = Failure(
    Cause.WITHDRAWN, f"was withdrawn from its batch after {FORFEITS_TO_WITHDRAW} forfeits in a row"
)


@dataclass
class Waits:
    """How many seconds the referee waited for one seat in a game."""

    ready_s: float = 0.0
    """Until it was ready. This includes the start of its process, if it had none."""
    answers_s: float = 0.0


async def play_game(
    umpire: Umpire, players: Sequence[Player], game_id: int = 1, withdrawn: Collection[int] = ()
) -> list[Waits]:
    """Play the umpire's game to its end. The umpire then holds the result.

    `players` are in the order of their seats. The seats in `withdrawn` forfeit without being asked.
    Returns how long each seat was waited for.
    """
    waits = [Waits() for _ in players]
    forfeited_seats: set[int] = set()
    # Stray messages from before the first question are added to the seat's first reply.
    early_strays: dict[int, int] = {}

    for seat, player in enumerate(players):
        if seat in withdrawn:
            reply = Reply(failure=_WITHDRAWN)
        else:
            asked_at = time.monotonic()
            reply = await player.begin(game_id, umpire.start_notice(seat))
            waits[seat].ready_s = time.monotonic() - asked_at
        if reply.failure is not None:
            umpire.forfeit_before_play(seat, reply)
            forfeited_seats.add(seat)
            await player.stop_after_forfeit()
        elif reply.strays:
            early_strays[seat] = reply.strays

    while (question := umpire.next_question()) is not None:
        seat = question.turn.seat
        player = players[seat]
        asked_at = time.monotonic()
        reply = await player.ask(question)
        waits[seat].answers_s += time.monotonic() - asked_at
        if early_strays:
            reply.strays += early_strays.pop(seat, 0)
        ruled_reply = umpire.rule(seat, reply)
        if ruled_reply.cause is not None or reply.strays:
            for notice in umpire.fault_notices(ruled_reply):
                player.notify_fault(notice)
            if ruled_reply.ruling is Ruling.FORFEIT:
                forfeited_seats.add(seat)
                await player.stop_after_forfeit()

    for seat, player in enumerate(players):
        if seat not in forfeited_seats:
            player.end(umpire.end_notice(seat))
    return waits
