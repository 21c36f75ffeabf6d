"""The commands that check a bot and hand it in: `check` and `submit`.

Sending a bot to a contest works on Windows too. So the code that runs a bot on this computer is imported only
by the functions that use it.
"""

import os
import shlex
from typing import Annotated

import typer

from referee.bots.packages.gathering import is_entries_spec
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.packing import PackingList
from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.entrants import check_text, practice_text
from referee.cli.terminal.output import say, say_json, warn
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError
from referee.common.platforms import IS_WINDOWS, needs_wsl_error
from referee.service.contest_client import UploadResult, send_bot
from referee.service.practice_client import PracticeResult, practise
from referee.service.progress import Note, Progress
from referee.service.receipt import Receipt
from referee.service.web_client import is_web_address

_BOT_FILES_HELP = "Your bot: a .py file, a folder with a bot.toml, or a zip of such a folder."

EventFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--event",
        metavar="FILE|URL",
        help="Check the bot with the game and the settings of this tournament file or contest. "
        "You can use this flag more than once.",
    ),
]


def check(
    bot: Annotated[
        str,
        typer.Argument(
            metavar="BOT|DIR",
            help=f"{_BOT_FILES_HELP} To check many bots, name a folder of zips. "
            "Write external for a bot that you start by hand.",
            show_default=False,
        ),
    ],
    event_files: EventFiles = None,
    overrides: options.Set = None,
    params: options.Param = None,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    as_json: options.Json = False,
) -> None:
    """The exit status is 0 if every step of the check passes, and 1 if a step fails.

    Example: pitspit check ./mybot
    """
    from referee.cli.service_call import call_service
    from referee.service.checking import check_bots, plan_checks

    checks = plan_checks(
        bot,
        event_files or [],
        overrides,
        Reporter(),
        params=parse_params(params),
        no_sandbox=no_sandbox,
        no_clock=no_clock,
    )
    reports = call_service(check_bots, checks)
    passed = all(report.passed for report in reports)
    if as_json:
        say_json({"passed": passed, "bots": [check_text.report_json(report) for report in reports]})
    elif is_entries_spec(bot):
        say(check_text.many_reports_text(reports))
    else:
        say(check_text.report_text(reports[0]))
    raise typer.Exit(0 if passed else 1)


def submit(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=_BOT_FILES_HELP, show_default=False)],
    to: Annotated[
        str,
        typer.Option(
            metavar="DIR|URL",
            help="Where to send the bot: a contest's web address, or a folder of entries.",
            show_default=False,
        ),
    ],
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="TOKEN",
            help="Your token for the contest. The organiser gives it to you. "
            "[default: the environment variable PITSPIT_CONTEST_TOKEN]",
        ),
    ] = None,
    practice: Annotated[
        bool,
        typer.Option(
            "--practice", help="Play a few private games on the contest's server. Do not enter the bot."
        ),
    ] = False,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="With --practice, play against this entrant's bot, or this built-in bot. "
            "You can use this flag up to four times. [default: the built-in bots]",
            show_default=False,
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--as",
            metavar="NAME",
            help="Put the bot in the folder under this name, even if that replaces another author's entry.",
        ),
    ] = None,
    event_files: EventFiles = None,
    overrides: options.Set = None,
    no_sandbox: options.NoSandbox = False,
    as_json: options.Json = False,
) -> None:
    """The bot is packed as a zip. If it replaces an older version, a copy of that version is kept.

    Example: pitspit submit ./mybot --to entries
    """
    reporter = Reporter()

    def on_progress(progress: Progress) -> None:
        if isinstance(progress, PackingList) and not as_json:
            say(check_text.packing_list(progress) + "\n")
        reporter(progress)

    if against and not practice:
        raise InputError("--against is only for practice games. Add --practice, or leave out --against.")
    if is_web_address(to):
        if name is not None or event_files or overrides or no_sandbox:
            raise InputError(
                "A contest checks your bot with its own settings, and gives the entry your name. "
                "Leave out --as, --event, --set and --no-sandbox."
            )
        if IS_WINDOWS:
            on_progress(Note("pitspit cannot check a bot on Windows, so the contest's server will check it."))
        token = token or os.environ.get("PITSPIT_CONTEST_TOKEN")
        if practice:
            result = practise(bot, to, token, against or [], on_progress)
            _show_practice(result, as_json)
            raise typer.Exit(0 if result.report.passed else 1)
        upload = send_bot(bot, to, token, on_progress)
        _show_upload(upload, as_json)
        raise typer.Exit(0 if upload.report.passed else 1)

    if practice or token is not None:
        flag = "--practice" if practice else "--token"
        raise InputError(
            f"{flag} is only for a contest. Leave it out, or give --to the contest's address, "
            "which begins with http:// or https://."
        )
    if IS_WINDOWS:
        raise needs_wsl_error("Submitting to a folder")

    from referee.cli.service_call import run_until_stopped
    from referee.service.checking import plan_checks, submit_bot

    checks = plan_checks(bot, event_files or [], overrides, on_progress, params={}, no_sandbox=no_sandbox)
    receipt = run_until_stopped(submit_bot, checks, to, name, on_progress)
    _show_receipt(receipt, as_json)
    raise typer.Exit(0 if receipt.report.passed else 1)


def _show_receipt(receipt: Receipt, as_json: bool) -> None:
    """Print the result of submitting a bot to a folder."""
    if as_json:
        say_json(check_text.receipt_json(receipt))
    else:
        say(f"{check_text.report_text(receipt.report)}\n\n{check_text.receipt_text(receipt)}")
    if receipt.filed and not receipt.report.author:
        name = shlex.quote(receipt.filed.path.stem)
        warn(
            "The entry has no author, so another bot with the same name and no author can replace it. "
            f'Set author = "..." in a {MANIFEST}, and submit again with --as {name}.'
        )


def _show_upload(upload: UploadResult, as_json: bool) -> None:
    """Print the result of sending a bot to a contest."""
    report = upload.report
    if as_json:
        document = check_text.receipt_json(Receipt(report, upload.packed, filed=None))
        document["entry"] = upload.page_url if report.passed else None
        document["unchanged"] = upload.unchanged
        say_json(document)
        return
    say(check_text.report_text(report) + "\n")
    if report.passed:
        outcome = "It was your entry already" if upload.unchanged else "It is now your entry"
        say(f"{outcome}: {upload.page_url}\nSHA-256: {report.sha256}")
    else:
        say("It will not play. If an earlier upload of yours passed the check, that one keeps playing.")


def _show_practice(result: PracticeResult, as_json: bool) -> None:
    """Print the result of a practice run."""
    if as_json:
        say_json(practice_text.practice_json(result))
    else:
        say(practice_text.practice_text(result))
