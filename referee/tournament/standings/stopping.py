"""When planned games are not played: after an organiser ruling, or once a test has its verdict.

The reasons that are given here are stored in the chain.
"""

from collections.abc import Iterable, Sequence

from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.comparison import ComparisonTest, comparison_for
from referee.tournament.standings.playoff import Playoff, playoff_for

StoppingTest = Playoff | ComparisonTest
BECAME_A_LADDER = "the ladder went on in short matches"


def stopping_test_for(
    record: EventRecord, plan: LegPlan, games: Iterable[GameSummary]
) -> StoppingTest | None:
    """Return the test that can stop this leg early, with these games added. Most legs have none."""
    comparison = comparison_for(plan, games)
    if comparison is not None:
        return comparison
    return playoff_for(record, plan, games)


def reason_not_to_play(record: EventRecord, test: StoppingTest | None, table: Sequence[str]) -> str | None:
    """Say why the open leg's games at this table are no longer needed. Return None if they are needed.

    `test` is the open leg's stopping test, and `table` holds the names of the table's bots.
    """
    plan = record.legs[-1].plan
    if plan.number == record.last_leg_before_ladder:
        return BECAME_A_LADDER
    absent_bot = record.first_absent_bot(plan, table)
    if absent_bot in record.disqualified:
        return f"{absent_bot} was {record.why_out(absent_bot)}"
    if absent_bot is not None:
        return f"{absent_bot} gave its seat back"
    if test is not None and test.is_decided(table):
        return test.reason
    return None
