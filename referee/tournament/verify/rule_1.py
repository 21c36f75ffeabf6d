"""The parts of standings.json that rule 1 worked out differently, so that its folders still verify.

Rule 1 looked only at the last playoff leg, and parted level bots by their names. Its count of a disqualified
bot's games included games that had already stopped counting. Nothing but `verify` may use this module.
"""

from typing import Any

from referee.tournament.record.event_record import Uncounted
from referee.tournament.standings.export import standings_json
from referee.tournament.standings.playoff import Duel, contenders_of, playoff_in, playoff_legs
from referee.tournament.standings.standings import Standings


def standings_json_by_rule_1(standings: Standings) -> dict[str, Any]:
    """Return the standings as rule 1 published them."""
    document = standings_json(standings)
    del document["rule"]
    document["playoff"] = _playoff(standings)
    for ruling in document["disqualified"]:
        ruling["games"] = _games_lost_to(standings, ruling["bot"])
    return document


def _games_lost_to(standings: Standings, bot: str) -> int:
    count = 0
    for game in standings.summaries:
        if standings.uncounted.get(game.game) is Uncounted.DISQUALIFIED:
            count += any(seat.bot == bot for seat in game.seats)
    return count


def _playoff(standings: Standings) -> dict[str, Any] | None:
    record = standings.record
    legs = playoff_legs(record)
    if not legs:
        return None
    plan = legs[0].plan
    contenders = contenders_of(plan)
    top = [row.bot for row in standings.rows if not row.house][: len(contenders)]
    groups = [set(contenders_of(leg)) for leg, _ in record.standing_tables(playoff=True)]
    if set(top) != set(contenders) or set(contenders) not in groups:
        return None
    playoff = playoff_in(record, plan, standings.summaries)
    assert playoff is not None
    duels = playoff.duels()
    order = _order(contenders, duels)
    return {
        "settled": all(duel.winner == min(duel.bots, key=order.index) for duel in duels),
        "order": order,
        "error_rate": playoff.terms.error,
        "max_deals": plan.deals,
        "duels": [
            {"bots": list(duel.bots), "deals": duel.deals, "share": duel.share, "winner": duel.winner}
            for duel in duels
        ],
    }


def _order(contenders: list[str], duels: list[Duel]) -> list[str]:
    merit = {bot: [0.0, 0.0, 0.0] for bot in contenders}
    for duel in duels:
        one, other = duel.bots
        for bot, lead in ((one, duel.share - 0.5), (other, 0.5 - duel.share)):
            if duel.winner is not None:
                merit[bot][0] += 1 if duel.winner == bot else -1
            if lead != 0:
                merit[bot][1] += 1 if lead > 0 else -1
            merit[bot][2] += lead
    return sorted(contenders, key=merit.__getitem__, reverse=True)
