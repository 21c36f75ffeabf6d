"""The `pitspit fetch` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.terminal.output import say, say_json
from referee.cli.terminal.progress import Reporter
from referee.common.files import quoted_path
from referee.common.text import counted, printable
from referee.service.fetching.fetch import Fetched, fetch_event


def fetch(
    url: Annotated[
        str,
        typer.Argument(
            metavar="URL",
            help="The address of an event's page, in a hosted contest or on a published site.",
            show_default=False,
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR",
            help="A new folder, or one into which you fetched this event before.",
            show_default=False,
        ),
    ],
    bot: Annotated[str | None, typer.Option(metavar="NAME", help="Take only the games of this bot.")] = None,
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="TOKEN",
            help="Your token for the contest. With it, you also get your own bot's notes and prints.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """If you run it again, it downloads only what is new. You can stop it at any time, and go on later.

    Example: pitspit fetch https://cup.example.org/ladder-spit/ --out ladder
    """
    with Reporter() as on_progress:
        fetched = fetch_event(url, out, bot, token, on_progress)
    if as_json:
        say_json(_result_json(fetched, out))
    else:
        say("\n".join(_result_lines(fetched, out)))


def _result_json(fetched: Fetched, out: Path) -> dict[str, Any]:
    return {
        "event": fetched.address.url,
        "folder": str(out),
        "game": fetched.game,
        "head": fetched.head,
        "bot": fetched.bot,
        "games": fetched.games,
        "new_games": fetched.new_games,
        "new_notes": fetched.new_notes,
    }


def _result_lines(fetched: Fetched, out: Path) -> list[str]:
    """Say what the folder holds now, and what the user can do with it."""
    games = counted(fetched.games, "game")
    if fetched.bot is not None:
        games += f" of {printable(fetched.bot, 80)}"
    lines = [f"Fetched {counted(fetched.new_games, 'new game')}. {out} now holds {games}."]
    if fetched.entrant is not None:
        entrant = printable(fetched.entrant, 80)
        lines.append(f"Fetched the notes and prints of {entrant} for {counted(fetched.new_notes, 'game')}.")
        lines.append("They are private, so do not share this folder.")
        lines.append("To see them, add --notes to replay show, replay explain or replay view.")
    if fetched.games:
        folder = quoted_path(out)
        lines.append(f"\nCheck the games:    pitspit replay verify {folder}")
        if fetched.bot is None:
            lines.append(f"See the standings:  pitspit standings {folder}")
        lines.append(f"Make a table:       pitspit replay export {folder} --csv --out decisions.csv")
    return lines
