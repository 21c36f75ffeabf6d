"""An event's faults, counted by bot and cause. The size of the result does not grow with the games."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pitspit_sdk.protocol.messages import Ruling
from referee.games.replay.summary import FaultSummary, GameSummary

_MOST_EXAMPLES_EACH = 3
_EXAMPLES_TO_SHARE = 60


@dataclass
class FaultCount:
    bot: str
    cause: str
    faults: int = 0
    forfeits: int = 0
    examples: dict[int, FaultSummary] = field(default_factory=dict)
    """By game. There is at least one."""


def count_faults(summaries: Iterable[GameSummary]) -> list[FaultCount]:
    """In the order of the bots' names, each bot's commonest cause first."""
    counts: dict[tuple[str, str], FaultCount] = {}
    for summary in summaries:
        for fault in summary.faults:
            if (count := counts.get((fault.bot, fault.cause))) is None:
                count = counts[fault.bot, fault.cause] = FaultCount(fault.bot, fault.cause)
            count.faults += 1
            count.forfeits += fault.ruling == Ruling.FORFEIT
            if len(count.examples) < _MOST_EXAMPLES_EACH:
                count.examples.setdefault(summary.game, fault)
    for count in counts.values():
        count.examples = dict(list(count.examples.items())[: max(1, _EXAMPLES_TO_SHARE // len(counts))])
    return sorted(counts.values(), key=lambda count: (count.bot.casefold(), count.bot, -count.faults))
