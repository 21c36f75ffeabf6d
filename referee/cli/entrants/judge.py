"""The `judge` command. It has its own module, because no other command may import the rules of Pits."""

from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.help import PlainCommand
from referee.cli.terminal.output import say, say_json
from referee.games.pits.judge import judge as judge_cards
from referee.games.settings.resolving import resolve


class Parser(PlainCommand):
    """Gives `--on` every word up to the next flag. Otherwise `9h 9s --on 8c 8d` would put 9h 9s 8d on 8c."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Join the words that follow `--on` into one, and then parse as usual."""
        joined: list[str] = []
        for word in args:
            if _ends_with_value_of_on(joined) and not word.startswith("-"):
                joined[-1] += f" {word}"
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)


def _ends_with_value_of_on(words: list[str]) -> bool:
    if len(words) >= 2 and words[-2] == "--on":
        return True
    return bool(words) and words[-1].startswith("--on=")


def judge(
    cards: Annotated[
        list[str],
        typer.Argument(
            metavar="CARDS",
            help="The cards to play, such as 8h RJ Tc. You do not need quotes.",
            show_default=False,
        ),
    ],
    on: Annotated[
        list[str] | None, typer.Option(metavar="CARDS", help="The meld that your cards must beat.")
    ] = None,
    overrides: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """A meld is a group of cards that may be played together. This command says whether your cards are a
    meld. With --on, it says whether they beat another meld. The exit status is 0 for yes and 1 for no.

    Example: pitspit judge 9h 9s --on 8c 8d
    """
    meld_to_beat = " ".join(on) if on else None
    rules = resolve("pits", overrides).rules
    verdict = judge_cards(" ".join(cards), meld_to_beat, rules)
    if as_json:
        say_json(verdict.document())
    else:
        say("\n".join(verdict.lines()))
    raise typer.Exit(0 if verdict.yes else 1)
