"""Equal shares of a ladder's playing time. Nothing here reads a clock or a file.

Each entrant has a *balance*, in seconds. When some time is used, every entrant earns an equal share of it,
and each bot that played pays for its own time. So the balance says how far behind its share an entrant is.

A share that is not used is saved for an hour at most. But time that was used beyond the share stays owed
until the others have caught up. If it were forgotten after an hour, a bot whose one deal costs more than an
hour's share would gain time by being slow.

The balance belongs to the entrant, and not to a version. So uploading or going back does not change it.
"""

from collections.abc import Collection, Mapping

_SAVED_FOR_S = 3600


def balances_after(
    balances: Mapping[str, float],
    costs: Mapping[str, float],
    wanting: Collection[str],
    everyone: Collection[str],
    cores: int,
) -> dict[str, float]:
    """Return the balances after the entrants in `costs` have used that many seconds each.

    The time is shared among the entrants who are `wanting` games. The others earn just as much, so that
    they have not lost their share if they soon want games again.
    """
    share = sum(costs.values()) / max(1, len(wanting))
    after = {name: balances.get(name, 0.0) + share - costs.get(name, 0.0) for name in {*everyone, *balances}}
    # If all who want games owe time, then nobody is waiting for it.
    best = max((after[name] for name in wanting), default=0.0)
    forgiven = max(0.0, -best)
    most_saved = _SAVED_FOR_S * cores / max(1, len(everyone))
    return {name: min(most_saved, balance + forgiven) for name, balance in after.items()}
