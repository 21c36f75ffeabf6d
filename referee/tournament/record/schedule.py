"""Who sits where in which game, and how games are grouped into batches.

All of this follows from a leg's plan. None of it depends on how the games are run.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pitspit_sdk.games.chance import deal_key
from referee.bots.packages.entry import Entry
from referee.games.replay.record import GamePosition
from referee.games.rulings.records import FORFEITS_TO_WITHDRAW
from referee.tournament.record.layout import replay_name
from referee.tournament.record.plan import LegPlan


@dataclass(frozen=True)
class Fixture:
    """One scheduled game: its numbers, the key of its deal, and who sits in each seat."""

    place: GamePosition
    key: bytes
    game_id: int
    """1 for the first game of its batch, 2 for the next, and so on."""
    seats: tuple[str, ...]
    """The name of the entry in each seat."""
    replay_name: str = field(default="", compare=False)
    """Marks this game in a bot's log, if the log holds several games."""


@dataclass(frozen=True)
class ScheduledBatch:
    """Games that one table plays one after another, with the same bot processes."""

    entries: tuple[Entry, ...]
    name: str
    fixtures: tuple[Fixture, ...]


def is_withdrawn(bot: str, game: Fixture, forfeiters: Mapping[int, Collection[str]]) -> bool:
    """Say whether a bot is withdrawn from this game, because it forfeited the games just before it.

    `forfeiters` maps the `game_id` of each game in the batch to the bots that forfeited that game.
    """
    earlier_ids = range(game.game_id - FORFEITS_TO_WITHDRAW, game.game_id)
    return all(bot in forfeiters.get(game_id, ()) for game_id in earlier_ids)


def seating(table: Sequence[str], deal: int, rotation: int) -> tuple[str, ...]:
    """Return the names of a table's bots in the order of their seats.

    The stride changes from deal to deal, so that each bot gets to play right after each other bot.
    """
    seats = len(table)
    stride = 1 + deal % (seats - 1)
    by_seat = {(stride * index + rotation) % seats: name for index, name in enumerate(table)}
    return tuple(by_seat[seat] for seat in range(seats))


def fixture(plan: LegPlan, game: int) -> Fixture:
    """Work out the cards and the seating of the game that has this number."""
    table, slot_index, rotation = plan.locate(game)
    slot = plan.slots[table][slot_index]
    return Fixture(
        place=GamePosition(game, plan.first_table + table, slot, rotation),
        key=deal_key(plan.secret, plan.settings.game, plan.key_table(table), slot),
        game_id=1 + slot_index - plan.batch_range(slot_index).start,
        seats=seating(plan.names(table), slot, rotation),
        replay_name=replay_name(game),
    )


def batches(plan: LegPlan) -> Iterator[ScheduledBatch]:
    """Yield all the batches of a leg, in the order in which they should be played.

    The early deals of every table come first, so that the standings during a long run cover all the bots.
    Within those deals, one rotation is played at every table before the next rotation starts. This lets a
    bot's process go on from one batch to the next.
    """
    most_slots = max((len(slots) for slots in plan.slots), default=0)
    start = 0
    while start < most_slots:
        stop = plan.batch_range(start).stop
        for rotation in range(plan.seats):
            for table, slots in enumerate(plan.slots):
                if start < len(slots):
                    yield _batch(plan, table, rotation, range(start, min(stop, len(slots))))
        start = stop


def batch_count(plan: LegPlan) -> int:
    """Count a leg's batches, as if a comparison's short first batches had the usual size."""
    per_rotation = sum(math.ceil(len(slots) / plan.deals_per_batch) for slots in plan.slots)
    return per_rotation * plan.seats


def _batch(plan: LegPlan, table: int, rotation: int, slot_indexes: range) -> ScheduledBatch:
    """Build the batch in which one table plays these deals in one rotation."""
    first_slot = plan.slots[table][slot_indexes.start]
    name = f"table-{plan.first_table + table}-rotation-{rotation}-deal-{first_slot}"
    if plan.number > 1:
        name = f"leg-{plan.number}-{name}"
    entries = tuple(plan.entries[position] for position in plan.tables[table])
    games = [plan.game_number(table, slot_index, rotation) for slot_index in slot_indexes]
    return ScheduledBatch(entries, name, tuple(fixture(plan, game) for game in games))
