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
    """What the plan fixes about one game. `seated` holds the entry in each seat."""

    place: GamePosition
    key: bytes
    game_id: int
    seated: list[Entry]


def planned_game(event: LegPlan, game: int) -> PlannedGame:
    """Work out the cards and the seating of the game that has this number."""
    seats = event.seats
    deal_in_event, rotation = divmod(game, seats)
    table, deal = divmod(deal_in_event, event.deals)
    stride = 1 + deal % (seats - 1)
    by_seat = {}
    for index, position in enumerate(event.tables[table]):
        by_seat[(stride * index + rotation) % seats] = event.entries[position]
    return PlannedGame(
        place=GamePosition(game, table, deal, rotation),
        key=chance.derive(event.secret, f"{event.settings.game}/table/{table}/deal/{deal}"),
        game_id=1 + deal % DEALS_PER_BATCH,
        seated=[by_seat[seat] for seat in range(seats)],
    )


def batch_id(event: LegPlan, game: int) -> tuple[int, int, int]:
    """Return a value that is equal for the games of one batch."""
    position = planned_game(event, game).place
    return position.table, position.rotation, position.deal // DEALS_PER_BATCH
