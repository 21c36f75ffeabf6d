"""Counting an event's faults by bot and cause. The size of the result does not grow with the games."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pitspit_sdk.protocol.messages import Ruling
from referee.games.replay.summary import FaultSummary, GameSummary

_MAX_EXAMPLES_PER_COUNT = 3
# All counts share this many examples, but each keeps at least one.
_MAX_EXAMPLES_IN_ALL = 60


@dataclass
class FaultCount:
    """How often one bot made faults of one cause."""

    bot: str
    cause: str
    faults: int = 0
    forfeits: int = 0
    """How many of those faults were forfeits."""
    examples: dict[int, FaultSummary] = field(default_factory=dict)
    """The first few faults, by the number of their game. There is at least one."""


def count_faults(summaries: Iterable[GameSummary]) -> list[FaultCount]:
    """Count the faults in these games. The counts are sorted by bot, with its commonest cause first."""
    counts: dict[tuple[str, str], FaultCount] = {}
    for summary in summaries:
        for fault in summary.faults:
            key = (fault.bot, fault.cause)
            if key not in counts:
                counts[key] = FaultCount(fault.bot, fault.cause)
            count = counts[key]
            count.faults += 1
            if fault.ruling == Ruling.FORFEIT:
                count.forfeits += 1
            if len(count.examples) < _MAX_EXAMPLES_PER_COUNT:
                count.examples.setdefault(summary.game, fault)
    for count in counts.values():
        max_examples = max(1, _MAX_EXAMPLES_IN_ALL // len(counts))
        examples = list(count.examples.items())
        count.examples = dict(examples[:max_examples])
    return sorted(counts.values(), key=lambda count: (count.bot.casefold(), count.bot, -count.faults))
