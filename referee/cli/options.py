"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

BOT_HELP = (
    "random, greedy, lookahead, a .py file, a folder with a bot.toml, or a zip of one. NAME=BOT names it."
)

Game = Annotated[str, typer.Argument(metavar="GAME", help="pits or spit.", show_default=False)]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.", show_default=False)]
Folders = Annotated[list[Path], typer.Argument(metavar="DIR", help="Results folders.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="Derive the deals from this text, so that they can be played again."),
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as rules.rounds=2. Repeatable."),
]
Param = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME.KEY=VALUE", help="Give the bot NAME a parameter. Repeatable."),
]
Notes = Annotated[
    bool, typer.Option("--notes", help="Add the bots' own notes and prints, which are never published.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=1024, help="Tables played side by side. [default: the cores available]"
    ),
]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run bots with no sandbox: they can do all that you can.")
]
NoClock = Annotated[bool, typer.Option("--no-clock", help="Turn the time limits off, for debugging.")]
InProcess = Annotated[
    bool,
    typer.Option(
        "--in-process", help="Play trusted Python bots inside the referee: much quicker, no isolation."
    ),
]


Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A new folder for the results. [default: under results/]")
]


Deals = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        help="Deals a table, each played once per rotation of the seats. "
        "[default: enough for 100 games of Pits a bot, or 200 of Spit]",
    ),
]
