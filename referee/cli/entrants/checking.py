"""`check` and `submit`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from referee.bots.packages.gathering import names_entries
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.packing import Packed
from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.check_text import findings_json, many_bots, one_bot, packing_list, receipt_json, receipt_text
from referee.cli.service_call import call, run_until_stopped
from referee.cli.terminal.output import say, say_json, warn
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError
from referee.service.checking import Receipt, check_bots, checks_for, submit_bot
from referee.service.contest_client import Sent, is_address, send_bot
from referee.service.progress import Progress

_WITH_FILES = "A .py file, a folder with a bot.toml, or a zip of one."

EventFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--event",
        metavar="FILE.toml",
        help="A tournament file: check for its game, under its settings. Repeatable.",
    ),
]


def check(
    bot: Annotated[
        str,
        typer.Argument(
            metavar="BOT|DIR",
            help=f"{_WITH_FILES} Or a folder of zips, or external (a bot that you start by hand).",
            show_default=False,
        ),
    ],
    events: EventFiles = None,
    overrides: options.Set = None,
    params: options.Param = None,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    as_json: options.Json = False,
) -> None:
    """The exit status is 0 if every step passes and 1 if not. Example: pitspit check ./mybot"""
    checks = checks_for(bot, events or [], overrides, parse_params(params), no_sandbox, no_clock, Reporter())
    reports = call(check_bots, checks)
    passed = all(report.passed for report in reports)
    if as_json:
        say_json({"passed": passed, "bots": [findings_json(report) for report in reports]})
    else:
        say(many_bots(reports) if names_entries(bot) else one_bot(reports[0]))
    raise typer.Exit(0 if passed else 1)


def submit(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=_WITH_FILES, show_default=False)],
    to: Annotated[
        str,
        typer.Option(
            metavar="DIR|URL", help="The folder of entries, or a contest's address.", show_default=False
        ),
    ],
    token: Annotated[
        str | None,
        typer.Option(
            "--token", metavar="TOKEN", help="Yours, for a contest. [default: PITSPIT_CONTEST_TOKEN]"
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--as", metavar="NAME", help="File it under this name, even in place of another author's entry."
        ),
    ] = None,
    events: EventFiles = None,
    overrides: options.Set = None,
    no_sandbox: options.NoSandbox = False,
    as_json: options.Json = False,
) -> None:
    """A version that it replaces is kept. Example: pitspit submit ./mybot --to entries"""
    reporter = Reporter()

    def on_progress(progress: Progress) -> None:
        if isinstance(progress, Packed) and not as_json:
            say(packing_list(progress) + "\n")
        reporter(progress)

    if is_address(to):
        if name is not None or events or overrides or no_sandbox:
            raise InputError(
                "A contest checks under its own settings, and gives the entry your name. Give only --token."
            )
        raise typer.Exit(
            _show_sent(
                send_bot(bot, to, token or os.environ.get("PITSPIT_CONTEST_TOKEN"), on_progress), as_json
            )
        )
    if token is not None:
        raise InputError("--token is for a contest, whose address in --to begins with http:// or https://.")
    receipt = run_until_stopped(
        submit_bot,
        checks_for(bot, events or [], overrides, {}, no_sandbox, False, on_progress),
        to,
        name,
        on_progress,
    )
    found, filed = receipt.report, receipt.filed
    if as_json:
        say_json(receipt_json(receipt))
    else:
        say(f"{one_bot(found)}\n\n{receipt_text(filed, found) if filed else 'Nothing was filed.'}")
    if filed and not found.author:
        warn(
            "The entry names no author, so any bot of this name with none replaces it. "
            f'Set author = "..." in a {MANIFEST}, and submit again with --as {shlex.quote(filed.path.stem)}.'
        )
    raise typer.Exit(0 if found.passed else 1)


def _show_sent(sent: Sent, as_json: bool) -> int:
    """Gives the exit status."""
    found = sent.report
    if as_json:
        entered = {"entry": sent.page if found.passed else None, "unchanged": sent.unchanged}
        say_json(receipt_json(Receipt(found, sent.packed, None)) | entered)
    elif found.passed:
        what = "It was your entry already" if sent.unchanged else "It is now your entry"
        say(f"{one_bot(found)}\n\n{what}: {sent.page}\nSHA-256: {found.sha256}")
    else:
        say(f"{one_bot(found)}\n\nIt will not play. Any earlier upload that passed plays on.")
    return 0 if found.passed else 1
