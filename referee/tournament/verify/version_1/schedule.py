"""Who sat where in which game."""

from dataclasses import dataclass

from pitspit_sdk.games import chance
from referee.bots.packages.entry import Entry
from referee.games.replay.record import GamePosition
from referee.tournament.record.plan import LegPlan

DEALS_PER_BATCH = 50
FORFEITS_TO_WITHDRAW = 3


@dataclass(frozen=True)
class PlannedGame:
    place: GamePosition
    key: bytes
    game_id: int
    seated: list[Entry]


def planned(event: LegPlan, game: int) -> PlannedGame:
    seats = event.seats
    event_deal, rotation = divmod(game, seats)
    table, deal = divmod(event_deal, event.deals)
    stride = 1 + deal % (seats - 1)
    by_seat = {(stride * index + rotation) % seats: entry for index, entry in enumerate(event.tables[table])}
    return PlannedGame(
        GamePosition(game, table, deal, rotation),
        chance.derive(event.secret, f"{event.settings.game}/table/{table}/deal/{deal}"),
        1 + deal % DEALS_PER_BATCH,
        [event.entries[by_seat[seat]] for seat in range(seats)],
    )


def batch_of(event: LegPlan, game: int) -> tuple[int, int, int]:
    place = planned(event, game).place
    return place.table, place.rotation, place.deal // DEALS_PER_BATCH
