"""Handing batches to a venue, and playing again the games that a failure of the machine made void."""

from collections.abc import Callable, Iterable

import trio

from referee.errors import MachineError
from referee.text import counted
from referee.tournament.batch import Batch, Played
from referee.tournament.venue import OnPlayed, Venue, VenueLost

MAX_FRUITLESS_TRIES = 3


async def dispatch(
    venue: Venue, batches: Iterable[Batch], on_played: OnPlayed, warn: Callable[[str], None]
) -> None:
    """Play every batch, then close the venue. `batches` is read lazily; each game is reported once."""
    waiting = iter(batches)

    async def fill_one_slot() -> None:
        for batch in waiting:
            await _play_whole(venue, batch, on_played, warn)

    try:
        async with trio.open_nursery() as nursery:
            for _ in range(venue.slots):
                nursery.start_soon(fill_one_slot)
    finally:
        with trio.CancelScope(shield=True):
            await venue.close()


async def _play_whole(venue: Venue, batch: Batch, on_played: OnPlayed, warn: Callable[[str], None]) -> None:
    fruitless = 0

    def record(played: Played) -> None:
        nonlocal batch, fruitless
        on_played(played)
        batch, fruitless = batch.after(played.summary.game, played.summary.forfeiters), 0

    while batch.fixtures:
        try:
            await venue.play(batch, record)
        except MachineError as error:
            fruitless += 1
            if fruitless >= MAX_FRUITLESS_TRIES or isinstance(error, VenueLost):
                raise
            if batch.fixtures:
                warn(f"{error} No bot is blamed: playing {counted(len(batch.fixtures), 'game')} again.")
