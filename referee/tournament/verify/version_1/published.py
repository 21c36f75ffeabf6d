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
from referee.tournament.verify.version_1.standings import derived

MAX_STANDINGS_BYTES = 8 << 20
# These come from an optimiser, whose last digits depend on the machine.
_TOLERANCES = {"low": 1e-6, "high": 1e-6, "rating": 0.11}
_FORMULA_START = re.compile(r"(^|;)([\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def check_standings(
    public: Path, event: LegPlan, summaries: Sequence[GameSummary]
) -> tuple[list[str], tuple[Path, str] | None]:
    """The bots that the standings disqualify, and the first file that disagrees with the games, with how."""
    path = public / layout.STANDINGS
    try:
        published = json.loads(read_limited(path, MAX_STANDINGS_BYTES))
        out = [str(ruling["bot"]) for ruling in published["disqualified"]]
        if strangers := [bot for bot in out if bot not in {entry.name for entry in event.entries}]:
            return [], (path, f"it disqualifies {printable(strangers[0], 80)}, which did not play")
        difference = first_difference(published, derived(event, summaries, set(out)), "")
        if difference is None:
            path = public / layout.STANDINGS_CSV
            text = read_limited(path, MAX_STANDINGS_BYTES).decode()
            difference = first_difference(
                list(csv.DictReader(text.splitlines())), _cells(published["standings"]), "row"
            )
    except (InputError, ValueError, KeyError, TypeError, RecursionError, csv.Error):
        return [], (path, "it is missing or damaged")
    return out, None if difference is None else (path, difference)


def _cells(rows: list[dict[str, Any]]) -> list[dict[str, str]]:
    """The CSV must hold the JSON's own figures, which have been checked by now."""

    def cell(value: object) -> str:
        if isinstance(value, str):
            return _FORMULA_START.sub(r"\1'\2", printable(value))
        return "" if value is None else str(round(value, 4) if isinstance(value, float) else value).lower()

    return [{column: cell(value) for column, value in row.items()} for row in rows]


def first_difference(published: Any, expected: Any, where: str, tolerance: float = 0.0) -> str | None:
    if isinstance(expected, dict) and isinstance(published, dict):
        found = (
            first_difference(
                published.get(key), value, f"{where}.{key}".lstrip("."), _TOLERANCES.get(key, 0.0)
            )
            for key, value in expected.items()
        )
    elif isinstance(expected, list) and isinstance(published, list):
        if len(published) != len(expected):
            return f"{where} has {len(published)} items, but the games give {len(expected)}"
        pairs = enumerate(zip(published, expected, strict=True))
        found = (first_difference(theirs, ours, f"{where}[{index}]") for index, (theirs, ours) in pairs)
    elif published == expected or (
        isinstance(expected, float)
        and isinstance(published, float)
        and math.isclose(published, expected, abs_tol=tolerance)
    ):
        return None
    else:
        return (
            f"{where} is {printable(str(published), 80)}, but the games give {printable(str(expected), 80)}"
        )
    return next(filter(None, found), None)
