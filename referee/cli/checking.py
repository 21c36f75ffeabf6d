"""The work of `check` and `submit`. Each returns whether the bot passed."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from referee.bots.entries import Entry, LeftOut, gather, gather_one, is_entries_folder, package_path
from referee.bots.manifest import MANIFEST
from referee.cli.check_text import findings_json, many_bots, one_bot, packing_list
from referee.cli.output import note, say, say_json, warn
from referee.errors import InputError
from referee.tournament.admission import Request, choose_conditions
from referee.tournament.conformance import check_bots
from referee.tournament.findings import Findings
from referee.tournament.settings import Settings, resolve
from referee.tournament.submission import Filed, Submission, check_folder, entry_path, file_entry
from referee.tournament.venue import Stage


@dataclass(frozen=True)
class Terms:
    """What a bot is checked under."""

    games: list[Settings]
    no_sandbox: bool
    no_clock: bool
    secrets: tuple[Path, ...]
    """The tournament file, since the organiser's copy may hold the seed."""


def terms_from(event: Path | None, overrides: list[str] | None, no_sandbox: bool, no_clock: bool) -> Terms:
    if event is None:
        games = [resolve(game, overrides) for game in GAMES]
    else:
        from referee.tournament.event_file import read_event_file

        file = read_event_file(event, overrides)
        for key in file.unused_keys:
            warn(f"{key} has no effect in {file.settings.game}.")
        if file.no_sandbox and not no_sandbox:
            warn(f"{event} turns the sandbox off.")
        games, no_sandbox, no_clock = (
            [file.settings],
            no_sandbox or file.no_sandbox,
            no_clock or file.no_clock,
        )
    games = [settings.without_thinking() if no_clock else settings for settings in games]
    return Terms(games, no_sandbox, no_clock, () if event is None else (event,))


def check(spec: str, terms: Terms, as_json: bool) -> bool:
    with tempfile.TemporaryDirectory(prefix="pitspit-") as scratch:
        field = gather([spec], Path(scratch))
        if any(entry.kind == "human" for entry in field.entries):
            raise InputError(
                "Only a bot can be checked. To play a game yourself, run: pitspit play pits human"
            )
        for remark in field.notes:
            note(remark)
        bots: list[Entry | LeftOut] = [*field.entries, *field.left_out]
        all_found = _check(spec, sorted(bots, key=lambda bot: bot.name.casefold()), terms, Path(scratch))
    passed = all(found.passed for found in all_found)
    if as_json:
        say_json({"passed": passed, "bots": [findings_json(found) for found in all_found]})
    else:
        say(
            many_bots(all_found)
            if is_entries_folder(Path(os.path.expanduser(spec)))
            else one_bot(all_found[0])
        )
    return passed


def submit(spec: str, folder: Path, name: str | None, terms: Terms, as_json: bool) -> bool:
    if name is not None and not name.strip():
        raise InputError("--as is empty. Give it the name to file the bot under.")
    check_folder(folder)
    if folder.resolve() == (source := Path(os.path.expanduser(spec))).resolve() and source.is_dir():
        raise InputError(f"{folder} cannot hold both the bot and the entries. Name another folder with --to.")
    filed = None
    with tempfile.TemporaryDirectory(prefix="pitspit-") as scratch:
        store = Path(scratch)
        bot, packed = gather_one(spec, store, skip=[folder])
        submission = None
        if isinstance(bot, Entry):
            submission = Submission(package_path(store, bot), folder, name or bot.name, name is not None)
            entry_path(submission)  # a refusal need not wait for the build
        if packed is not None and not as_json:
            say(packing_list(packed) + "\n")
        (found,) = _check(spec, [bot], terms, store, hide=[folder])
        if not as_json:
            say(one_bot(found) + "\n")
        if submission is not None and found.passed:
            filed = file_entry(submission)
    if as_json:
        say_json(
            {
                "passed": found.passed,
                "bot": filed.path.stem if filed else found.bot,
                "author": found.author,
                "sha256": found.sha256,
                "entry": filed and str(filed.path),
                "unchanged": bool(filed and filed.unchanged),
                "replaced": str(filed.kept) if filed and filed.kept else None,
                "files": packed.files if packed else {},
                "left_out": packed.left_out if packed else {},
                "check": findings_json(found),
            }
        )
    else:
        say(_receipt(filed, found) if filed else "Nothing was filed.")
    if filed and not found.author:
        warn(
            "The entry names no author, so any bot of this name with none replaces it. "
            f'Set author = "..." in a {MANIFEST}, and submit again with --as {shlex.quote(filed.path.stem)}.'
        )
    return found.passed


def _check(
    spec: str, bots: Sequence[Entry | LeftOut], terms: Terms, store: Path, hide: Sequence[Path] = ()
) -> list[Findings]:
    request = Request(terms.games[0], [spec], no_sandbox=terms.no_sandbox, no_clock=terms.no_clock)
    entries = [bot for bot in bots if isinstance(bot, Entry)]
    conditions = choose_conditions(request, entries, warn, [store, *hide, *terms.secrets])
    return check_bots(bots, terms.games, Stage(conditions, store, store / "logs"), note)


def _receipt(filed: Filed, found: Findings) -> str:
    if filed.unchanged:
        what = f"{filed.path} is already this very zip. Nothing was changed."
    elif filed.kept:
        old = f"the entry by {filed.old_author}" if filed.old_author else "an entry with no author"
        what = f"Filed as {filed.path}. It replaces {old}, which is kept as {filed.kept}."
    else:
        what = f"Filed as {filed.path}."
    return f"{what}\nSHA-256: {found.sha256}"
