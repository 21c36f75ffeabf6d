"""Checks bots, and puts a bot that passes into a folder of entries."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.contents import printable_short
from referee.bots.packages.entry import Entry, EntryKind, package_path
from referee.bots.packages.gathering import is_entries_spec
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.packing import PackingList
from referee.bots.packages.params import ParamsByBot
from referee.bots.packages.submission import (
    Submission,
    check_entries_folder,
    entry_path,
    save_entry,
)
from referee.bots.packages.unpacking import read_manifest, read_sizes
from referee.common.errors import InputError
from referee.games.settings.resolving import resolve
from referee.games.settings.values import Settings
from referee.play.checking.check_job import CheckJob, CheckOutcome
from referee.play.checking.one_game import add_one_game_advice
from referee.play.checking.report import CheckReport, failed_build_report
from referee.service.event_requests import requests_from_event
from referee.service.event_settings import parse_event
from referee.service.preparing import PreparedBots, gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.receipt import Receipt
from referee.service.request import Request, choose_config

# SCHEME://..., USER@HOST:... or HOST:PORT
_REMOTE_ADDRESS = re.compile(r"\w[\w+.-]*://|[\w.-]+@[\w.-]+:|[\w.-]+:\d+(/|$)")


@dataclass(frozen=True)
class Check:
    """A check that is still to be run: which bots, how they are run, and in which games."""

    request: Request
    games: Sequence[Settings]
    """The settings of each game to check. If there is only one game, the bot must play it."""


def plan_checks(
    bot: str,
    events: Sequence[str],
    overrides: list[str] | None,
    on_progress: ProgressCallback,
    *,
    params: ParamsByBot,
    no_sandbox: bool,
    no_clock: bool = False,
) -> list[Check]:
    """Return a check for each tournament file or contest in `events`, since each has its own settings.

    With no events, return one check that covers every game.
    """
    files_and_addresses = [parse_event(event) for event in events]
    event_files = [event for event in files_and_addresses if isinstance(event, Path)]

    def with_flags(request: Request, games: list[Settings]) -> Check:
        request = replace(request, bots=[bot], secrets=event_files)
        request = request.with_flags(no_sandbox=no_sandbox, no_clock=no_clock, params=params)
        if request.no_clock:
            games = [settings.without_thinking() for settings in games]
        return Check(request, games)

    if not events:
        all_games = [resolve(game, overrides) for game in GAMES]
        return [with_flags(Request(all_games[0], bots=()), all_games)]
    checks = []
    for event in files_and_addresses:
        requests = requests_from_event(event, overrides, no_sandbox, on_progress)
        games = [request.settings for request in requests]
        checks.append(with_flags(requests[0], games))
    return checks


async def check_bots(checks: Sequence[Check], on_progress: ProgressCallback) -> list[CheckReport]:
    """Run the checks. Return one report for each bot, which covers all of them."""
    reports: dict[str, CheckReport] = {}
    for check in checks:
        for report in await _run_check(check, on_progress):
            if report.bot in reports:
                reports[report.bot] = reports[report.bot].joined(report)
            else:
                reports[report.bot] = report
    return list(reports.values())


async def _run_check(check: Check, on_progress: ProgressCallback) -> list[CheckReport]:
    request = check.request
    async with gathered_bots(request, on_progress) as (bots, store):
        if any(entry.kind == EntryKind.HUMAN for entry in bots.entries):
            raise InputError(
                "Only a bot can be checked. To play a game yourself, run: pitspit play pits human"
            )
        sorted_entries = sorted(bots.entries, key=lambda entry: entry.name.casefold())
        bots = replace(bots, entries=sorted_entries)
        config = choose_config(request, bots.entries, store, make_warn(on_progress))
        async with prepare_bots(bots, config, request, on_progress) as prepared:
            return await _check_prepared_bots(prepared, check.games, on_progress)


async def _check_prepared_bots(
    prepared: PreparedBots, games: Sequence[Settings], on_progress: ProgressCallback
) -> list[CheckReport]:
    """Check each bot in these games. Return the reports sorted by name, also for bots that did not build."""
    entries_by_name = {entry.name: entry for entry in prepared.gathered}
    reports = []
    for left_out in prepared.bots.left_out:
        reports.append(failed_build_report(left_out, entries_by_name.get(left_out.name), games))
    for entry in prepared.bots.entries:
        on_progress(Note(f"Checking {entry.name} ..."))
        outcome = await check_built_bot(prepared, entry, games)
        reports.append(outcome.report)
        checked_games = {step.game for step in outcome.report.steps}
        for settings in games:
            if settings.game not in checked_games:
                game = settings.game.title()
                on_progress(Note(f"{entry.name} does not play {game}, so {game} is not checked."))
    return sorted(reports, key=lambda report: report.bot.casefold())


async def check_built_bot(prepared: PreparedBots, entry: Entry, games: Sequence[Settings]) -> CheckOutcome:
    """Check one of the prepared bots in these games."""
    package = package_path(prepared.config.store, entry)
    lists_its_games = not entry.is_guest and read_manifest(package).lists_games
    outcome: CheckOutcome = await prepared.result_of(CheckJob((entry,), tuple(games), lists_its_games))
    add_one_game_advice(outcome.report, entry, package)
    return outcome


async def submit_bot(
    checks: Sequence[Check], to: str, name: str | None, on_progress: ProgressCallback
) -> Receipt:
    """Run the checks on one bot. If it passes them all, put its zip into the folder `to`."""
    _check_submit_arguments(str(checks[0].request.bots[0]), to, name)
    folder = Path(to)
    first_check, *other_checks = [_with_output_folder(check, folder) for check in checks]
    request = first_check.request
    submission = None
    packed = None
    async with gathered_bots(request, on_progress) as (bots, store):
        if bots.entries:  # There are none if the bot could not be packed.
            entry = bots.entries[0]
            if entry.is_guest:
                raise InputError(f"{entry.kind} has no files. Name a .py file, a folder or a zip.")
            package = package_path(store, entry)
            submission = Submission(package, folder, name or entry.name, name is not None)
            entry_path(submission)  # If the name is refused, the user need not wait for the build.
            packed = bots.packed.get(entry.sha256) or PackingList(read_sizes(package), {})
            on_progress(packed)
        config = choose_config(request, bots.entries, store, make_warn(on_progress))
        async with prepare_bots(bots, config, request, on_progress) as prepared:
            (report,) = await _check_prepared_bots(prepared, first_check.games, on_progress)
            for other_report in await check_bots(other_checks, on_progress):
                report = report.joined(other_report)
            filed = None
            if submission is not None and report.passed:
                filed = save_entry(submission)
            return Receipt(report, packed, filed)


def _with_output_folder(check: Check, folder: Path) -> Check:
    request = replace(check.request, outputs=[folder])
    return replace(check, request=request)


def _check_submit_arguments(bot: str, to: str, name: str | None) -> None:
    """Raise InputError unless `bot` is a single bot, and `to` is a folder that can take it."""
    if _REMOTE_ADDRESS.match(to):
        raise InputError(
            "--to takes a folder on this machine, or a contest's http:// or https:// address. "
            f"{printable_short(to)} is neither, so nothing is sent."
        )
    if name is not None and not name.strip():
        raise InputError("--as is empty. Give it the name that the entry should have.")
    folder = Path(to)
    check_entries_folder(folder)
    bot_path = Path(os.path.expanduser(bot))
    if folder.resolve() == bot_path.resolve() and bot_path.is_dir():
        raise InputError(f"{folder} cannot hold both the bot and the entries. Name another folder with --to.")
    if is_entries_spec(bot):
        raise InputError(f"{printable_short(bot)} holds zips and has no {MANIFEST}. Name one bot.")
