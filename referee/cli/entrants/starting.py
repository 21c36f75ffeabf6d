"""The commands for getting started: `new` and `rules`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.bots.builds.starters import C_SEARCH, STARTERS, copy_starter, missing_tools, starter_for
from referee.bots.packages.manifest import MANIFEST
from referee.cli import options
from referee.cli.process_setup import is_output_unread
from referee.cli.terminal.output import say, say_json, warn
from referee.common.errors import InputError
from referee.common.files import quoted_command
from referee.common.platforms import IS_WINDOWS
from referee.common.text import printable

_LANGUAGES = ", ".join(starter.language for starter in STARTERS[:-1])
_MAX_PAGE_WIDTH = 110
_MAX_VECTORS = 1_000_000


def new(
    language: Annotated[
        str,
        typer.Argument(
            metavar="LANGUAGE",
            help=f"The programming language: {_LANGUAGES}, or other for any other language. "
            "c-search is a bot in C that searches, with a copy of the rules of Pits.",
            show_default=False,
        ),
    ],
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="A new or empty folder. The bot gets the folder's name.", show_default=False
        ),
    ],
) -> None:
    """The new bot can already play both games. You then change it to make it play better.

    Example: pitspit new python mybot
    """
    starter = starter_for(language)
    name = copy_starter(starter, folder)
    first_file = printable(str(folder / starter.first_file))
    if starter.language == "other":
        say(f"Made a folder for the bot {name}. {first_file} says how to write it.")
        next_steps = "Once it is written, try:"
    else:
        say(f"Made the bot {name}. Its strategy is in {first_file}.")
        next_steps = "Then try:"
    say(f"Put your name as its author in {printable(str(folder / MANIFEST))}.")
    bot = _as_shell_argument(folder)
    if IS_WINDOWS:  # The contest's server builds and runs the bot, so it needs no tools here.
        say(f"\n{next_steps}")
        say(f"  pitspit submit {bot} --to YOUR_SIGN_IN_LINK --practice")
        say(f"  pitspit submit {bot} --to YOUR_SIGN_IN_LINK")
        return
    for tool in missing_tools(starter):
        warn(f"to build it, install {tool}.")
    say(f"\n{next_steps}")
    say(f"  pitspit check {bot}")
    if starter is C_SEARCH:  # It searches only in Pits.
        say(f"  pitspit play pits {bot} lookahead lookahead lookahead lookahead")
    else:
        say(f"  pitspit play spit {bot} greedy")
    say("\nTo enter it in a hosted contest, give the link with which you sign in:")
    say(f"  pitspit submit {bot} --to YOUR_SIGN_IN_LINK")


def _as_shell_argument(folder: Path) -> str:
    """Return the folder as a quoted path, which a command cannot mistake for a flag or a built-in bot."""
    path = str(folder)
    if folder.name and not folder.is_absolute():
        path = f"./{path}"
    return printable(quoted_command(path))


def rules(
    game: options.Game,
    events: options.Event = None,
    overrides: options.Set = None,
    as_json: options.Json = False,
    vectors: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=_MAX_VECTORS,
            help="Print N test vectors as JSON lines, with which you can test your own copy of the rules.",
        ),
    ] = None,
    seed: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Make the vectors from this text. Each text gives other vectors."),
    ] = None,
) -> None:
    """With --event or --set, it also lists the settings, and marks those that differ from the usual ones.

    Example: pitspit rules pits
    """
    from rich.console import Console
    from rich.markdown import Markdown

    from referee.cli.terminal.progress import Reporter
    from referee.service.event_settings import settings_for_game
    from referee.service.rules_text import rules_text
    from referee.service.shared_settings import shared_values

    if seed is not None and vectors is None:
        raise InputError("--seed chooses the test vectors, so it needs --vectors N.")
    settings = settings_for_game(game, events, overrides, Reporter())
    if vectors is not None:
        _print_vectors(settings.game, settings.rules, vectors, seed or "")
        return
    page = rules_text(settings, with_settings=bool(events or overrides))
    if as_json:
        say_json({"game": settings.game, "settings": shared_values(settings), "text": page})
        return
    page_width = min(Console().width, _MAX_PAGE_WIDTH)
    console = Console(width=page_width, file=sys.stdout)
    console.print(Markdown(page, hyperlinks=False))


def _print_vectors(game: str, house_rules: Any, count: int, seed: str) -> None:
    """Print a game's test vectors, until there are enough or their reader has gone."""
    from referee.games.catalog import GUIDES
    from referee.games.vectors import vector_lines

    make_vectors = GUIDES[game].make_vectors
    if make_vectors is None:
        raise InputError(f"The game {game} has no test vectors.")
    for line in vector_lines(make_vectors, house_rules, count, seed):
        print(line)
        if is_output_unread():
            return
