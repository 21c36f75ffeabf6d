"""`check` and `submit`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options

app = typer.Typer()

_WITH_FILES = "A .py file, a folder with a bot.toml, or a zip of one."

Event = Annotated[
    Path | None,
    typer.Option(metavar="FILE.toml", help="A tournament file: check for its game, under its settings."),
]


@app.command()
def check(
    bot: Annotated[
        str,
        typer.Argument(
            metavar="BOT|DIR",
            help=f"{_WITH_FILES} Or a folder of zips, or external (a bot that you start by hand).",
            show_default=False,
        ),
    ],
    event: Event = None,
    overrides: options.Set = None,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    as_json: options.Json = False,
) -> None:
    """See that a bot builds, and plays legally and in time.

    The exit status is 0 if every step passes and 1 if not. Example: pitspit check ./mybot
    """
    from referee.cli import checking

    if not checking.check(bot, checking.terms_from(event, overrides, no_sandbox, no_clock), as_json):
        raise typer.Exit(1)


@app.command()
def submit(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=_WITH_FILES, show_default=False)],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder of entries.", show_default=False)],
    name: Annotated[
        str | None,
        typer.Option(
            "--as", metavar="NAME", help="File it under this name, even in place of another author's entry."
        ),
    ] = None,
    event: Event = None,
    overrides: options.Set = None,
    no_sandbox: options.NoSandbox = False,
    as_json: options.Json = False,
) -> None:
    """Pack a bot as a zip, check that zip, and file it as an entry.

    A version that it replaces is kept. Example: pitspit submit ./mybot --to entries
    """
    from referee.cli import checking

    if not checking.submit(bot, to, name, checking.terms_from(event, overrides, no_sandbox, False), as_json):
        raise typer.Exit(1)
