"""Checking that published standings follow from the games."""

import csv
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from referee.common.errors import InputError
from referee.common.files import read_limited
from referee.common.text import printable
from referee.games.replay.summary import GameSummary
from referee.tournament.record import layout
from referee.tournament.record.plan import LegPlan
from referee.tournament.verify.verification import Verification
from referee.tournament.verify.version_1.standings import expected_standings

MAX_STANDINGS_BYTES = 8 << 20
# These come from an optimiser, whose last digits depend on the machine.
_TOLERANCES = {"low": 1e-6, "high": 1e-6, "rating": 0.11, "rating_low": 0.11, "rating_high": 0.11}
_FORMULA_START = re.compile(r"(^|;)([\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def check_standings(
    public: Path, event: LegPlan, summaries: Sequence[GameSummary], findings: Verification
) -> None:
    """Check standings.json and standings.csv against the games.

    Add to `findings` the bots that the standings disqualify, and the first difference if there is one.
    """
    path = public / layout.STANDINGS
    names = {entry.name for entry in event.entries}
    try:
        published = json.loads(read_limited(path, MAX_STANDINGS_BYTES))
        disqualified = [str(ruling["bot"]) for ruling in published["disqualified"]]
        unknown_bots = [bot for bot in disqualified if bot not in names]
        if unknown_bots:
            findings.add(path, f"it disqualifies {printable(unknown_bots[0], 80)}, which did not play")
            return
        expected = expected_standings(event, summaries, set(disqualified))
        difference = first_difference(published, expected, "")
        if difference is None:
            path = public / layout.STANDINGS_CSV
            text = read_limited(path, MAX_STANDINGS_BYTES).decode()
            csv_rows = list(csv.DictReader(text.splitlines()))
            # The CSV must hold the JSON's own figures, which have been checked by now.
            expected_rows = [_csv_row(row) for row in published["standings"]]
            difference = first_difference(csv_rows, expected_rows, "row")
    except (InputError, ValueError, KeyError, TypeError, RecursionError, csv.Error):
        findings.add(path, "it is missing or damaged")
        return
    findings.disqualified = disqualified
    if difference is not None:
        findings.add(path, difference)


def _csv_row(json_row: dict[str, Any]) -> dict[str, str]:
    return {column: _csv_cell(value) for column, value in json_row.items()}


def _csv_cell(value: object) -> str:
    """Return a value as the first release wrote it in the CSV."""
    if isinstance(value, str):
        return _FORMULA_START.sub(r"\1'\2", printable(value))
    if value is None:
        return ""
    if isinstance(value, float):
        value = round(value, 4)
    return str(value).lower()


def first_difference(published: Any, expected: Any, where: str, tolerance: float = 0.0) -> str | None:
    """Describe the first difference between two JSON values, or return None if there is none.

    `where` names the values in the description. Keys that only `published` has are ignored.
    """
    if isinstance(expected, dict) and isinstance(published, dict):
        return _first_difference_in_dicts(published, expected, where)
    if isinstance(expected, list) and isinstance(published, list):
        return _first_difference_in_lists(published, expected, where)
    if published == expected:
        return None
    are_floats = isinstance(expected, float) and isinstance(published, float)
    if are_floats and math.isclose(published, expected, abs_tol=tolerance):
        return None
    return f"{where} is {printable(str(published), 80)}, but the games give {printable(str(expected), 80)}"


def _first_difference_in_dicts(published: dict[Any, Any], expected: dict[Any, Any], where: str) -> str | None:
    for key, value in expected.items():
        key_path = f"{where}.{key}".lstrip(".")
        difference = first_difference(published.get(key), value, key_path, _TOLERANCES.get(key, 0.0))
        if difference is not None:
            return difference
    return None


def _first_difference_in_lists(published: list[Any], expected: list[Any], where: str) -> str | None:
    if len(published) != len(expected):
        return f"{where} has {len(published)} items, but the games give {len(expected)}"
    for index, value in enumerate(expected):
        difference = first_difference(published[index], value, f"{where}[{index}]")
        if difference is not None:
            return difference
    return None
