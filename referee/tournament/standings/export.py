"""Standings as JSON and as CSV."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, astuple, fields
from typing import Any

from referee.common.text import printable
from referee.tournament.record.event_record import Leg, Uncounted
from referee.tournament.standings.remarks import warnings
from referee.tournament.standings.standings import Standing, Standings

# Folders that were published under rule 1 have no such key. rule_1.py says how it differed.
RULE = 2
_FORMULA_START = re.compile(r"(^|;)([\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def standings_json(standings: Standings) -> dict[str, Any]:
    record, counts = standings.record, Counter(standings.uncounted.values())
    params = {entry.name: dict(entry.params) for entry in record.known.values() if entry.params}
    return {
        "game": standings.game,
        "name": record.name,
        "commitment": record.event.commitment,
        "head": record.head,
        "method": standings.method,
        "rule": RULE,
        "games": standings.games,
        "games_scheduled": standings.games_scheduled,
        "games_uncounted": {str(why): counts[why] for why in Uncounted},
        "questions": sum(seat.questions for summary in standings.summaries for seat in summary.seats),
        "standings": [asdict(row) for row in standings.rows],
        **({"playoff": _plain(standings.playoff)} if standings.playoff else {}),
        **({"opponents": sorted(standings.opponents)} if standings.opponents else {}),
        **({"trial": _trial_json(standings)} if record.event.trial else {}),
        **({"params": params} if params else {}),
        "deals_to_settle": standings.deals_to_settle,
        "head_to_head": standings.head_to_head,
        "legs": [_leg_json(leg) for leg in record.legs],
        "rulings": [_plain(ruling, "rule") for ruling in record.rulings],
        "disqualified": [
            {**_plain(ruling, "kind", "rule"), "games": standings.games_lost_to(bot)}
            for bot, ruling in record.out.items()
        ],
        "left_out": [{"bot": bot, "reason": reason} for bot, reason in standings.left_out],
        "played_again": [_plain(lost, "kind") for lost in record.played_again],
        "overloaded_games": standings.overloaded_games,
        "warnings": warnings(standings),
    }


def _trial_json(standings: Standings) -> dict[str, Any]:
    event, comparison = standings.record.event, standings.comparison
    return {
        "field": [entry.name for entry in event.entries[len(event.candidates) :]],
        "gaps": {bot: asdict(gap) for bot, gap in standings.gaps.items()},
        **({"verdict": comparison.verdict} if comparison else {}),
    }


def _leg_json(leg: Leg) -> dict[str, Any]:
    return {
        "leg": leg.plan.number,
        "at": leg.at,
        "commitment": leg.plan.commitment,
        "digest": leg.digest,
        "first_game": leg.plan.first_game,
        "games": leg.games,
        "unplayed": [asdict(gap) for gap in leg.unplayed],
        "newcomers": leg.newcomers,
        "new_versions": leg.new_versions,
        "playoff": leg.plan.playoff is not None,
    }


def _plain(value: Any, *without: str) -> dict[str, Any]:
    """As it would be read back from JSON."""
    return {key: item for key, item in json.loads(json.dumps(asdict(value))).items() if key not in without}


def standings_csv(rows: Iterable[Standing]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(column.name for column in fields(Standing))
    writer.writerows(map(_cell, astuple(row)) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return value if round(value, 4) in (0, 1) else round(value, 4)
    if not isinstance(value, str):
        return value
    # An apostrophe makes a spreadsheet read text. Some split cells at semicolons, so those start a cell too.
    return _FORMULA_START.sub(r"\1'\2", printable(value))
