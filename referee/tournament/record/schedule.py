"""Who sits where in which game. All of it follows from a leg's plan, and none from how it is run."""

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
    """One game to be played."""

    place: GamePosition
    key: bytes
    game_id: int
    seats: tuple[str, ...]
    """Entries' names."""
    replay_name: str = field(default="", compare=False)
    """For the bots' logs, if they hold several games."""


@dataclass(frozen=True)
class ScheduledBatch:
    """Games that one table plays one after another, with the same bot processes."""

    entries: tuple[Entry, ...]
    name: str
    fixtures: tuple[Fixture, ...]


def is_withdrawn(bot: str, game: Fixture, forfeiters: Mapping[int, Collection[str]]) -> bool:
    """Say whether a bot sits out this game. `forfeiters` are those of the batch's games, by `game_id`."""
    earlier = range(game.game_id - FORFEITS_TO_WITHDRAW, game.game_id)
    return all(bot in forfeiters.get(game_id, ()) for game_id in earlier)


def seating(table: Sequence[str], deal: int, rotation: int) -> tuple[str, ...]:
    """The names by seat. The stride changes from deal to deal, so that everyone follows everyone in turn."""
    seats = len(table)
    stride = 1 + deal % (seats - 1)
    by_seat = {(stride * index + rotation) % seats: name for index, name in enumerate(table)}
    return tuple(by_seat[seat] for seat in range(seats))


def fixture(plan: LegPlan, game: int) -> Fixture:
    table, at, rotation = plan.locate(game)
    deal = plan.slots[table][at]
    key = deal_key(plan.secret, plan.settings.game, plan.dealer_of(table), deal)
    seats = seating(plan.names(table), deal, rotation)
    game_id = 1 + at - plan.batch_of(at).start
    return Fixture(GamePosition(game, table, deal, rotation), key, game_id, seats, replay_name(game))


def batches(plan: LegPlan) -> Iterator[ScheduledBatch]:
    """Early deals first at every table, so that standings during a long run cover the whole field.

    Then one rotation at every table, so that a bot's process can go on from each to the next.
    """
    leg = f"leg-{plan.number}-" * (plan.number > 1)
    first, most = 0, max(map(len, plan.slots))
    while first < most:
        stop = plan.batch_of(first).stop
        for rotation in range(plan.seats):
            for table in (table for table, slots in enumerate(plan.slots) if first < len(slots)):
                entries = tuple(plan.entries[index] for index in plan.tables[table])
                games = (
                    plan.game_at(table, at, rotation)
                    for at in range(first, min(stop, len(plan.slots[table])))
                )
                name = f"{leg}table-{table}-rotation-{rotation}-deal-{plan.slots[table][first]}"
                yield ScheduledBatch(entries, name, tuple(fixture(plan, game) for game in games))
        first = stop


def batch_count(plan: LegPlan) -> int:
    return sum(math.ceil(len(slots) / plan.deals_per_batch) for slots in plan.slots) * plan.seats
