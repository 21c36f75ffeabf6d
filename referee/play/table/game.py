"""One live game. Questions are put one at a time, so that two clocks never compete for a core."""

from collections.abc import Collection, Sequence

from pitspit_sdk.protocol.messages import Cause, Ruling
from referee.games.rulings.records import FORFEITS_TO_WITHDRAW, Failure, Reply
from referee.games.rulings.umpire import Umpire
from referee.play.table.player import Player

_WITHDRAWN = Failure(
    Cause.WITHDRAWN, f"was withdrawn from its batch after {FORFEITS_TO_WITHDRAW} forfeits in a row"
)


async def play_game(
    umpire: Umpire, players: Sequence[Player], game_id: int = 1, withdrawn: Collection[int] = ()
) -> None:
    """Play the umpire's game to its end. `players` are by seat; those in `withdrawn` forfeit unasked."""
    gone: set[int] = set()
    early_strays: dict[int, int] = {}
    for seat, player in enumerate(players):
        if seat in withdrawn:
            reply = Reply(failure=_WITHDRAWN)
        else:
            reply = await player.begin(game_id, umpire.start_notice(seat))
        if reply.failure is not None:
            umpire.rule_out(seat, reply)
            gone.add(seat)
            await player.dismiss()
        elif reply.strays:
            early_strays[seat] = reply.strays

    while (question := umpire.next_question()) is not None:
        seat = question.turn.seat
        player = players[seat]
        reply = await player.ask(question)
        if early_strays:
            reply.strays += early_strays.pop(seat, 0)
        entry = umpire.rule(seat, reply)
        if entry.cause is not None or reply.strays:
            for notice in umpire.fault_notices(entry):
                player.tell(notice)
            if entry.ruling is Ruling.FORFEIT:
                gone.add(seat)
                await player.dismiss()

    for seat, player in enumerate(players):
        if seat not in gone:
            player.end(umpire.end_notice(seat))
