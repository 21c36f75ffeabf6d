"""The parts of standings.json that rule 1 worked out differently, so that its folders still verify.

Rule 1 looked only at the last playoff leg, and separated tied bots by their names. Its count of a
disqualified bot's games included games that had already stopped counting. Only `verify` may use this module.
"""

from typing import Any

from referee.tournament.record.event_record import Uncounted
from referee.tournament.standings.export import standings_json
from referee.tournament.standings.playoff import Duel, contenders_of, playoff_for, playoff_legs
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
    """Count this bot's games that a disqualification, of any bot, keeps from counting."""
    count = 0
    for summary in standings.summaries:
        is_uncounted = standings.uncounted.get(summary.game) is Uncounted.DISQUALIFIED
        if is_uncounted and any(seat.bot == bot for seat in summary.seats):
            count += 1
    return count


def _playoff(standings: Standings) -> dict[str, Any] | None:
    """Build the key "playoff". It is None unless the last playoff is still between the top bots."""
    record = standings.record
    legs = playoff_legs(record)
    if not legs:
        return None
    plan = legs[0].plan
    contenders = contenders_of(plan)
    entrants = [row.bot for row in standings.rows if not row.house]
    top = entrants[: len(contenders)]
    groups = [set(contenders_of(leg_plan)) for leg_plan, _ in record.intact_tables(playoff=True)]
    if set(top) != set(contenders) or set(contenders) not in groups:
        return None
    playoff = playoff_for(record, plan, standings.summaries)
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
    """Sort the contenders by pairs won minus lost, then by pairs led minus trailed, then by total lead."""
    won = dict.fromkeys(contenders, 0)
    led = dict.fromkeys(contenders, 0)
    total_lead = dict.fromkeys(contenders, 0.0)
    for duel in duels:
        one, other = duel.bots
        leads = {one: duel.share - 0.5, other: 0.5 - duel.share}
        for bot, lead in leads.items():
            if duel.winner is not None:
                won[bot] += 1 if duel.winner == bot else -1
            if lead != 0:
                led[bot] += 1 if lead > 0 else -1
            total_lead[bot] += lead
    return sorted(contenders, key=lambda bot: (won[bot], led[bot], total_lead[bot]), reverse=True)
