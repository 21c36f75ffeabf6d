"""Checking bots, and filing one as an entry."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.contents import shown
from referee.bots.packages.entry import EntryKind, package_path
from referee.bots.packages.gathering import names_entries
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.packing import Packed
from referee.bots.packages.params import ParamsByBot
from referee.bots.packages.submission import Filed, Submission, check_folder, entry_path, file_entry
from referee.bots.packages.unpacking import read_manifest, read_sizes
from referee.common.errors import InputError
from referee.games.settings.resolving import resolve
from referee.games.settings.values import Settings
from referee.play.checking.check_job import CheckJob
from referee.play.checking.one_game import add_one_game_advice
from referee.play.checking.report import CheckReport, unbuilt
from referee.service.preparing import PreparedBots, gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.request import Request, choose_config
from referee.service.tournament_file import conditions_of


@dataclass(frozen=True)
class Receipt:
    report: CheckReport
    packed: Packed | None
    filed: Filed | None


@dataclass(frozen=True)
class Check:
    request: Request
    games: Sequence[Settings]
    """If there is only one, the bot must play it."""


def checks_for(
    spec: str,
    events: Sequence[Path],
    overrides: list[str] | None,
    params: ParamsByBot,
    no_sandbox: bool,
    no_clock: bool,
    on_progress: ProgressCallback,
) -> list[Check]:
    """One for each tournament file, since each has its own conditions; with none, one of every game."""
    checks, files = [], list[Path | None](events)
    for event in files or [None]:
        if event is None:
            games = [resolve(game, overrides) for game in GAMES]
            request = Request(games[0], [spec], secrets=events)
        else:
            by_game = conditions_of(event, overrides, no_sandbox, on_progress)
            request, games = (
                replace(by_game[0], bots=[spec], secrets=events),
                [each.settings for each in by_game],
            )
        request = request.with_flags(no_sandbox=no_sandbox, no_clock=no_clock, params=params)
        checks.append(
            Check(request, [each.without_thinking() if request.no_clock else each for each in games])
        )
    return checks


async def check_bots(checks: Sequence[Check], on_progress: ProgressCallback) -> list[CheckReport]:
    reports: dict[str, CheckReport] = {}
    for check in checks:
        for report in await _run_check(check, on_progress):
            reports[report.bot] = reports[report.bot].joined(report) if report.bot in reports else report
    return list(reports.values())


async def _run_check(check: Check, on_progress: ProgressCallback) -> list[CheckReport]:
    request = check.request
    async with gathered_bots(request, on_progress) as (field, store):
        if any(entry.kind == EntryKind.HUMAN for entry in field.entries):
            raise InputError(
                "Only a bot can be checked. To play a game yourself, run: pitspit play pits human"
            )
        field = replace(field, entries=sorted(field.entries, key=lambda entry: entry.name.casefold()))
        config = choose_config(request, field.entries, store, warner(on_progress))
        async with prepare_bots(field, config, request, on_progress) as prepared:
            return await examine(prepared, check.games, on_progress)


async def submit_bot(
    checks: Sequence[Check], to: str, name: str | None, on_progress: ProgressCallback
) -> Receipt:
    if re.match(r"\w[\w+.-]*://|[\w.-]+@[\w.-]+:|[\w.-]+:\d+(/|$)", to):
        raise InputError(
            f"--to takes a folder on this machine, or a contest's http:// or https:// address. "
            f"{shown(to)} is neither, so nothing is sent."
        )
    folder = Path(to)
    first, *others = (replace(check, request=replace(check.request, outputs=[folder])) for check in checks)
    spec = str(first.request.bots[0])
    if name is not None and not name.strip():
        raise InputError("--as is empty. Give it the name to file the bot under.")
    check_folder(folder)
    if folder.resolve() == (source := Path(os.path.expanduser(spec))).resolve() and source.is_dir():
        raise InputError(f"{folder} cannot hold both the bot and the entries. Name another folder with --to.")
    if names_entries(spec):
        raise InputError(f"{shown(spec)} holds zips and has no {MANIFEST}. Name one bot.")
    request = first.request
    submission = packed = None
    async with gathered_bots(request, on_progress) as (field, store):
        for entry in field.entries:
            if entry.is_guest:
                raise InputError(f"{entry.kind} has no files. Name a .py file, a folder or a zip.")
            submission = Submission(package_path(store, entry), folder, name or entry.name, name is not None)
            entry_path(submission)  # a refusal need not wait for the build
            packed = field.packed.get(entry.sha256) or Packed(read_sizes(submission.package), {})
            on_progress(packed)
        config = choose_config(request, field.entries, store, warner(on_progress))
        async with prepare_bots(field, config, request, on_progress) as prepared:
            (report,) = await examine(prepared, first.games, on_progress)
            for further in await check_bots(others, on_progress):
                report = report.joined(further)
            return Receipt(report, packed, file_entry(submission) if submission and report.passed else None)


async def examine(
    prepared: PreparedBots, games: Sequence[Settings], on_progress: ProgressCallback
) -> list[CheckReport]:
    entries = {entry.name: entry for entry in prepared.gathered}
    reports = [unbuilt(absent, entries.get(absent.name), games) for absent in prepared.field.left_out]
    for entry in prepared.field.entries:
        on_progress(Note(f"Checking {entry.name} ..."))
        package = package_path(prepared.config.store, entry)
        promised = not entry.is_guest and read_manifest(package).lists_games
        report = await prepared.result_of(CheckJob((entry,), tuple(games), promised))
        add_one_game_advice(report, entry, package)
        reports.append(report)
        checked = {step.game for step in report.steps}
        for game in (each.game.title() for each in games if each.game not in checked):
            on_progress(Note(f"{entry.name} does not play {game}, so {game} is not checked."))
    return sorted(reports, key=lambda report: report.bot.casefold())
