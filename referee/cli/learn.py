"""Commands that teach the games: `judge` and `rules`."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from referee.cli import options
from referee.cli.output import say, say_json

app = typer.Typer()
_PAGE_WIDTH = 110


class _UnquotedOn(TyperCommand):
    """Gives `--on` every word up to the next flag. Else `9h 9s --on 8c 8d` would put 9h 9s 8d on 8c."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined: list[str] = []
        for word in args:
            follows_on = joined and (joined[-2:-1] == ["--on"] or joined[-1].startswith("--on="))
            if follows_on and not word.startswith("-"):
                joined[-1] += f" {word}"
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)


@app.command(cls=_UnquotedOn)
def judge(
    cards: Annotated[
        list[str],
        typer.Argument(metavar="CARDS", help="Such as 8h RJ Tc, quoted or not.", show_default=False),
    ],
    on: Annotated[list[str] | None, typer.Option(metavar="CARDS", help="The meld to beat.")] = None,
    overrides: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Say whether cards are a Pits meld, or beat another, and why.

    The exit status is 0 for yes and 1 for no.
    """
    from referee.disputes import judge as judging
    from referee.tournament.settings import resolve

    verdict = judging.judge(" ".join(cards), " ".join(on) if on else None, resolve("pits", overrides).rules)
    if as_json:
        say_json(verdict.document())
    else:
        say("\n".join(verdict.lines()))
    raise typer.Exit(0 if verdict.yes else 1)


@app.command()
def rules(game: options.Game) -> None:
    """Print the rules of a game."""
    from rich.console import Console
    from rich.markdown import Markdown

    from referee.bundled import bundled
    from referee.tournament.settings import game_named

    page = bundled(f"docs/{game_named(game)}.md").read_text(encoding="utf-8")
    console = Console(width=min(Console().width, _PAGE_WIDTH), file=sys.stdout)
    console.print(Markdown(page, hyperlinks=False))
