"""Why games that were fixed are not played: a ruling, or a verdict."""

from collections.abc import Iterable, Sequence

from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.comparison import ComparisonTest, comparison_in
from referee.tournament.standings.playoff import Playoff, playoff_in

Decider = Playoff | ComparisonTest


def decider_in(record: EventRecord, plan: LegPlan, games: Iterable[GameSummary]) -> Decider | None:
    return comparison_in(plan, games) or playoff_in(record, plan, games)


def reason_not_to_play(record: EventRecord, decider: Decider | None, table: Sequence[str]) -> str | None:
    """Why the open leg's games at this table are no longer wanted. `decider` is that leg's."""
    if (bot := record.absentee(record.legs[-1].plan, table)) is not None:
        return f"{bot} was disqualified" if bot in record.out else f"{bot} gave its seat back"
    return decider.reason if decider is not None and decider.is_decided(table) else None
