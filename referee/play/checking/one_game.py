"""Advice for a bot that passes its check in one game and fails it in another."""

import json
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.manifest import MANIFEST, find_manifest
from referee.bots.packages.unpacking import read_manifest, read_sizes
from referee.common.text import listed, printable
from referee.play.checking.report import CheckReport

TAKE_IT_OUT = f"Play it, or take it out of games in {MANIFEST}."


def add_one_game_advice(report: CheckReport, entry: Entry, package: Path) -> None:
    """Add to the report's last failure how to declare only the games that passed, if there are any."""
    passed = _passed_games(report)
    if not passed or not report.failures or entry.kind == EntryKind.BUILTIN:
        return
    failure = report.failures[-1]
    if TAKE_IT_OUT in failure.detail:
        return
    titles = listed([game.title() for game in passed])
    how = _how_to_declare(passed, entry, package)
    failure.detail += f" The bot passes in {titles}. If it should play only {titles}, {how}"


def _passed_games(report: CheckReport) -> list[str]:
    checked = dict.fromkeys(step.game for step in report.steps if step.game is not None)
    not_passed = {step.game for step in report.steps if step.status in ("fail", "not_reached")}
    return [game for game in checked if game not in not_passed]


def _how_to_declare(games: list[str], entry: Entry, package: Path) -> str:
    if entry.is_guest:
        return "name no other game in its greeting."
    games_line = f"games = {json.dumps(games)}"
    # The package of a single file has a bot.toml, but its author has none.
    has_manifest = entry.kind != EntryKind.FILE and find_manifest(list(read_sizes(package))) is not None
    if has_manifest:
        return f"write {games_line} in its {MANIFEST}, above any [params]."
    command = json.dumps(str(read_manifest(package).run), ensure_ascii=False)
    lines = f"the two lines run = {printable(command, 300)} and {games_line}"
    if entry.kind == EntryKind.FILE:
        return f"put it in a folder, add a {MANIFEST} with {lines}, and check that folder."
    return f"add a {MANIFEST} with {lines}."
