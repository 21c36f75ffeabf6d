"""`judge`."""

from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.help import PlainCommand
from referee.cli.terminal.output import say, say_json
from referee.games.pits import judge as judging
from referee.games.settings.resolving import resolve


class Parser(PlainCommand):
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


def judge(
    cards: Annotated[
        list[str],
        typer.Argument(metavar="CARDS", help="Such as 8h RJ Tc, quoted or not.", show_default=False),
    ],
    on: Annotated[list[str] | None, typer.Option(metavar="CARDS", help="The meld to beat.")] = None,
    overrides: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """The exit status is 0 for yes and 1 for no."""
    verdict = judging.judge(" ".join(cards), " ".join(on) if on else None, resolve("pits", overrides).rules)
    if as_json:
        say_json(verdict.document())
    else:
        say("\n".join(verdict.lines()))
    raise typer.Exit(0 if verdict.yes else 1)
