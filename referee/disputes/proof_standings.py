"""Checking that published standings follow from the games."""

import csv
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from referee.errors import InputError
from referee.files import read_limited
from referee.text import printable
from referee.tournament import layout
from referee.tournament.database import Disqualification
from referee.tournament.event import Event
from referee.tournament.summary import GameSummary

MAX_STANDINGS_BYTES = 8 << 20
_CHECKED_KEYS = ("game", "commitment", "games", "games_scheduled", "questions", "standings", "head_to_head")
_CHECKED_COLUMNS = ("bot", "rank", "games", "score", "strikes", "forfeits")
# These come from an optimiser, whose last digits depend on the machine.
_TOLERANCES = {"low": 1e-6, "high": 1e-6, "rating": 0.11}


def check_standings(
    public: Path, event: Event, summaries: Sequence[GameSummary]
) -> tuple[list[str], tuple[Path, str] | None]:
    """The bots that the standings disqualify, and the first file that disagrees with the games, with how."""
    from referee.tournament.standings import tally  # SciPy is slow to load
    from referee.tournament.standings_formats import as_csv, as_json

    path = public / layout.STANDINGS
    try:
        published = json.loads(read_limited(path, MAX_STANDINGS_BYTES))
        rulings = [Disqualification(str(ruling["bot"]), "", "") for ruling in published["disqualified"]]
        known = {entry.name for entry in event.entries}
        if strangers := [ruling.bot for ruling in rulings if ruling.bot not in known]:
            return [], (path, f"it disqualifies {printable(strangers[0], 80)}, which did not play")
        standings = tally(event, summaries, rulings)
        derived = as_json(standings)
        difference = _difference(published, {key: derived[key] for key in _CHECKED_KEYS}, "")
        if difference is None:
            path = public / layout.STANDINGS_CSV
            text = read_limited(path, MAX_STANDINGS_BYTES).decode()
            difference = _difference(_columns(text), _columns(as_csv(standings)), "row")
    except (InputError, ValueError, KeyError, TypeError, RecursionError, csv.Error):
        return [], (path, "it is missing or damaged")
    return [ruling.bot for ruling in rulings], None if difference is None else (path, difference)


def _columns(text: str) -> list[dict[str, str]]:
    return [{name: row[name] for name in _CHECKED_COLUMNS} for row in csv.DictReader(text.splitlines())]


def _difference(published: Any, derived: Any, where: str, tolerance: float = 0.0) -> str | None:
    if isinstance(derived, dict) and isinstance(published, dict):
        found = (
            _difference(published.get(key), value, f"{where}.{key}".lstrip("."), _TOLERANCES.get(key, 0.0))
            for key, value in derived.items()
        )
    elif isinstance(derived, list) and isinstance(published, list):
        if len(published) != len(derived):
            return f"it lists {len(published)} bots, but the games give {len(derived)}"
        pairs = enumerate(zip(published, derived, strict=True))
        found = (_difference(theirs, ours, f"{where}[{index}]") for index, (theirs, ours) in pairs)
    elif published == derived or (
        isinstance(derived, float)
        and isinstance(published, float)
        and math.isclose(published, derived, abs_tol=tolerance)
    ):
        return None
    else:
        return f"{where} is {printable(str(published), 80)}, but the games give {printable(str(derived), 80)}"
    return next(filter(None, found), None)
