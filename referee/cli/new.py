"""`pitspit new`: start a bot from a starter."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from referee.bots.builds.starters import STARTERS, copy_starter, missing_tools, starter_for
from referee.bots.packages.manifest import MANIFEST
from referee.cli.terminal.output import say, warn
from referee.common.text import printable

_LANGUAGES = f"{', '.join(starter.language for starter in STARTERS[:-1])}, or other for any other language."


def new(
    language: Annotated[str, typer.Argument(metavar="LANGUAGE", help=_LANGUAGES, show_default=False)],
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A new or empty folder, which names the bot.", show_default=False),
    ],
) -> None:
    """It already plays both games."""
    starter = starter_for(language)
    name = copy_starter(starter, folder)
    first_file = printable(str(folder / starter.first_file))
    if starter.language == "other":
        say(f"Laid out the bot {name}. {first_file} says how to write it.")
    else:
        say(f"Made the bot {name}. Its strategy is in {first_file}.")
    say(f"Put your name as its author in {printable(str(folder / MANIFEST))}.")
    for missing in missing_tools(starter):
        warn(f"to build it, install {missing}.")
    # As a path, so that the folder is not taken for a flag or a built-in bot.
    bot = printable(shlex.quote(str(folder) if folder.is_absolute() or not folder.name else f"./{folder}"))
    say(
        f"\n{'Once it is written,' if starter.language == 'other' else 'Then'} try:\n"
        f"  pitspit check {bot}\n"
        f"  pitspit play spit {bot} greedy\n"
        f"  pitspit submit {bot} --to entries"
    )
