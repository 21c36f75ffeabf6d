"""Advice for a bot that passes its check in one game and fails it in another."""

import json
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.manifest import MANIFEST, find_manifest
from referee.bots.packages.unpacking import read_manifest, read_sizes
from referee.common.text import listed, printable
from referee.play.checking.report import CheckReport

PLAY_OR_REMOVE_GAME = f"Make the bot play that game, or take it out of games in {MANIFEST}."


def add_one_game_advice(report: CheckReport, entry: Entry, package: Path) -> None:
    """If the bot passed in some games, explain in its last failure how to enter it for only those."""
    passed_games = _passed_games(report)
    if not passed_games or not report.failures or entry.kind == EntryKind.BUILTIN:
        return
    failure = report.failures[-1]
    if PLAY_OR_REMOVE_GAME in failure.detail:
        return
    titles = listed([game.title() for game in passed_games])
    instruction = _how_to_declare_games(passed_games, entry, package)
    failure.detail += f" The bot passes in {titles}. If it should play only {titles}, {instruction}"


def _passed_games(report: CheckReport) -> list[str]:
    checked = dict.fromkeys(step.game for step in report.steps if step.game is not None)
    not_passed = {step.game for step in report.steps if step.status in ("fail", "not_reached")}
    return [game for game in checked if game not in not_passed]


def _how_to_declare_games(games: list[str], entry: Entry, package: Path) -> str:
    """Return the end of a sentence that tells the author how to say that the bot plays only `games`."""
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
