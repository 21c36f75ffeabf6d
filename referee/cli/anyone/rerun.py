"""The `pitspit replay rerun` command."""

from typing import Annotated

import typer

from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.anyone.replay import ReplayFile
from referee.cli.service_call import call_service
from referee.cli.terminal.output import quoted, say, say_json
from referee.reports.replays.rerun import rerun_json, rerun_lines
from referee.service.rerunning import rerun_bot


def rerun(
    file: ReplayFile,
    seat: Annotated[int, typer.Option(metavar="N", help="The bot gets the messages that this seat got.")],
    bot: Annotated[
        str,
        typer.Option(
            "--bot",
            metavar="BOT",
            help=f"The bot to ask. {options.BOT_HELP} Write external for a bot that you start by hand.",
        ),
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a setting under limits, build or sandbox. The other settings come from the replay.",
        ),
    ] = None,
    params: options.Param = None,
    no_clock: options.NoClock = False,
    no_sandbox: options.NoSandbox = False,
    as_json: options.Json = False,
) -> None:
    """The exit status is 0 if every answer is the same as in the replay, and 1 if an answer is different.
    An external bot has no time limit.
    """
    outcome = call_service(rerun_bot, file, seat, bot, overrides, parse_params(params), no_sandbox, no_clock)
    if as_json:
        say_json(rerun_json(outcome))
    else:
        say("\n".join(rerun_lines(outcome)))
        if outcome.log:
            say(f"The end of its log:\n{quoted(outcome.log)}")
    raise typer.Exit(0 if outcome.same else 1)
