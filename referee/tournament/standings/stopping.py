"""Why games that were fixed are not played: a ruling, or a verdict."""

from collections.abc import Iterable, Sequence

from referee.replay.summary import GameSummary
from referee.results.comparison import Comparison, comparison_in
from referee.results.plan import LegPlan
from referee.results.playoff import Playoff, playoff_in
from referee.results.record import EventRecord

Decider = Playoff | Comparison


def decider_in(record: EventRecord, plan: LegPlan, games: Iterable[GameSummary]) -> Decider | None:
    return comparison_in(plan, games) or playoff_in(record, plan, games)


def reason_not_to_play(record: EventRecord, decider: Decider | None, table: Sequence[str]) -> str | None:
    """Why the open leg's games at this table are no longer wanted. `decider` is that leg's."""
    if (bot := record.absentee(record.legs[-1].plan, table)) is not None:
        return f"{bot} was disqualified" if bot in record.out else f"{bot} gave its seat back"
    return decider.reason if decider is not None and decider.is_decided(table) else None
