"""Single arguments and flags that several commands share. Lists of flags are in `flag_groups.py`."""

from pathlib import Path
from typing import Annotated

import typer

BOT_HELP = (
    "A bot is a .py file, a folder with a bot.toml, a zip of such a folder, or a built-in bot: "
    "random, greedy, lookahead or expert. To choose its name, write NAME=BOT."
)

Game = Annotated[str, typer.Argument(metavar="GAME", help="The game: pits or spit.", show_default=False)]
Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The folder with a tournament's results.", show_default=False)
]
Folders = Annotated[
    list[Path],
    typer.Argument(metavar="DIR", help="The results folder of each tournament.", show_default=False),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, for a program to read.")]
Seed = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="Make the deals from this text. The same text gives the same deals."),
]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting, such as rules.rounds=2. You can use this flag more than once.",
    ),
]
# This is a list so that a second --event can be refused, and is not silently dropped.
Event = Annotated[
    list[str] | None,
    typer.Option(
        "--event",
        metavar="FILE|URL",
        help="Use the settings of this tournament file, or of the contest at this address.",
    ),
]
Param = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        metavar="NAME.KEY=VALUE",
        help="Set a parameter of the bot called NAME. You can use this flag more than once.",
    ),
]
Notes = Annotated[
    bool,
    typer.Option(
        "--notes", help="Also show the bots' notes, and what they printed. These are never published."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        max=1024,
        help="How many games to play at the same time. [default: one for each processor core]",
    ),
]
NoSandbox = Annotated[
    bool,
    typer.Option(
        "--no-sandbox",
        help="Run the bots without the sandbox. They can then do everything on this computer that you can.",
    ),
]
NoClock = Annotated[
    bool, typer.Option("--no-clock", help="Turn the time limits off, so that you can debug a bot.")
]
InProcess = Annotated[
    bool,
    typer.Option(
        "--in-process",
        help="Run Python bots inside the referee. This is much faster, but nothing protects you from the "
        "bots, so use it only for bots that you trust.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write the results to this new folder. [default: under results/]"),
]
Deals = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        help="How many deals each table plays. A deal is played several times, so that each bot gets each "
        "seat. [default: enough for each bot to play 100 games of Pits, or 200 of Spit]",
    ),
]
