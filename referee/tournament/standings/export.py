"""Standings as JSON and as CSV."""

import csv
import io
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, astuple, fields
from typing import Any

from referee.common.text import printable
from referee.tournament.record.event_record import Leg, Uncounted
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.standings.remarks import warnings
from referee.tournament.standings.standings import Standing, Standings

# The value of the key "rule". Folders published under rule 1 lack that key: see verify/rule_1.py.
RULE = 2
# Text that a spreadsheet would run as a formula. Some split cells at semicolons, so those start a cell too.
_FORMULA_START = re.compile(r"(^|;)([\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def standings_json(standings: Standings) -> dict[str, Any]:
    """Build the content of standings.json. docs/reference/results.md describes each key."""
    record = standings.record
    disqualified = [bot for bot in record.disqualified if not record.is_removed(bot)]
    return {
        "game": standings.game,
        "name": record.name,
        "commitment": record.event.commitment,
        "head": record.head,
        "method": standings.method,
        "rule": RULE,
        "games": standings.games,
        "games_scheduled": standings.games_scheduled,
        "games_uncounted": _uncounted_json(standings),
        "questions": standings.questions,
        "standings": [asdict(row) for row in standings.rows],
        **_optional_keys(standings),
        "deals_to_settle": standings.deals_to_settle,
        "head_to_head": standings.head_to_head,
        "legs": [_leg_json(standings, leg) for leg in record.all_legs],
        "rulings": [_as_json(ruling, without=["rule"]) for ruling in record.rulings],
        "disqualified": [_out_json(standings, bot) for bot in disqualified],
        "left_out": [{"bot": bot, "reason": reason} for bot, reason in standings.left_out],
        "played_again": [_as_json(link, without=["kind"]) for link in record.played_again],
        "overloaded_games": standings.overloaded_games,
        "warnings": warnings(standings),
    }


def _optional_keys(standings: Standings) -> dict[str, Any]:
    """Build the keys that only some events have."""
    record = standings.record
    keys: dict[str, Any] = {}
    if standings.ladder:
        keys["matches"] = standings.ladder.matches
    if standings.playoff:
        keys["playoff"] = _as_json(standings.playoff)
    if standings.opponents:
        keys["opponents"] = sorted(standings.opponents)
    if record.event.trial:
        keys["trial"] = _trial_json(standings)
    params = {entry.name: dict(entry.params) for entry in record.known.values() if entry.params}
    if params:
        keys["params"] = params
    removed = [_out_json(standings, bot) for bot in record.disqualified if record.is_removed(bot)]
    if removed:
        keys["removed"] = removed
    return keys


def _uncounted_json(standings: Standings) -> dict[str, int]:
    """Count the games that do not count, by reason. Only an event with a removal has the key "removed"."""
    record = standings.record
    totals = standings.uncounted_totals
    counts = {str(reason): totals[reason] for reason in Uncounted}
    if not any(map(record.is_removed, record.disqualified)):
        del counts[Uncounted.REMOVED]
    return counts


def _out_json(standings: Standings, bot: str) -> dict[str, Any]:
    document = _as_json(standings.record.disqualified[bot], without=["kind", "rule"])
    document["games"] = standings.games_uncounted_by_disqualifying(bot)
    return document


def _trial_json(standings: Standings) -> dict[str, Any]:
    document: dict[str, Any] = {
        "field": standings.record.event.field_names,
        "gaps": {bot: asdict(gap) for bot, gap in standings.gaps.items()},
    }
    if standings.comparison:
        document["verdict"] = standings.comparison.verdict
    return document


def _leg_json(standings: Standings, leg: Leg | LadderLeg) -> dict[str, Any]:
    return {
        "leg": leg.number,
        "at": leg.at,
        "commitment": leg.commitment,
        "digest": leg.digest,
        "first_game": leg.first_game,
        "games": standings.games_of(leg),
        "unplayed": [asdict(unplayed) for unplayed in leg.unplayed] if isinstance(leg, Leg) else [],
        "newcomers": leg.newcomers,
        "new_versions": leg.new_versions,
        "playoff": isinstance(leg, Leg) and leg.plan.playoff is not None,
    }


def _as_json(instance: Any, without: Collection[str] = ()) -> dict[str, Any]:
    """Turn a dataclass into the dict that reading it back from JSON would give, without some keys."""
    document = json.loads(json.dumps(asdict(instance)))
    return {key: value for key, value in document.items() if key not in without}


def standings_csv(rows: Sequence[Standing]) -> str:
    """Build the content of standings.csv."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    row_type = type(rows[0]) if rows else Standing  # A ladder's rows have more columns.
    writer.writerow(column.name for column in fields(row_type))
    for row in rows:
        writer.writerow(csv_cell(value) for value in astuple(row))
    return text.getvalue()


def csv_cell(value: object) -> object:
    """Return a value in the form that the CSV shows it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        rounded = round(value, 4)
        # A share that is only close to 0 or 1 must not look exact.
        return value if rounded in (0, 1) else rounded
    if isinstance(value, str):
        # An apostrophe makes a spreadsheet read a formula as plain text.
        return _FORMULA_START.sub(r"\1'\2", printable(value))
    return value
