"""`rules`."""

import sys

from rich.console import Console
from rich.markdown import Markdown

from referee.cli import options
from referee.common.bundled import bundled
from referee.games.settings.resolving import game_named

_PAGE_WIDTH = 110


def rules(game: options.Game) -> None:
    page = bundled(f"docs/reference/{game_named(game)}.md").read_text(encoding="utf-8")
    Console(width=min(Console().width, _PAGE_WIDTH), file=sys.stdout).print(Markdown(page, hyperlinks=False))
