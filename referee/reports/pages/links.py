"""Where a page's links lead. The templates are the same for report.html, a server, a site and a zip."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from referee.bots.packages.names import plain_name
from referee.tournament.record import layout


class Links:
    """Those of a page that stands alone. None is no link."""

    home: str | None = None
    above: str | None = None
    """The page of all the events."""

    def game(self, game: int, move: int | None = None) -> str | None:
        address = self._viewer(game)
        return f"{address}#move={move}" if address and move else address

    def games(self, bot: str = "", fault: str = "", page: int | None = None) -> str | None:
        fields = urlencode(
            {k: value for k, value in {"bot": bot, "fault": fault, "page": page}.items() if value}
        )
        return self.home and f"{self.home}{'?' * bool(fields)}{fields}#games"

    def bot(self, name: str) -> str | None:
        return None

    def _viewer(self, game: int) -> str | None:
        return None


def bot_page_name(bot: str) -> str:
    return f"bots/{plain_name(bot)}.html"


@dataclass
class ServedLinks(Links):
    home: str = "/"
    above: str | None = None

    def bot(self, name: str) -> str:
        return self.home + bot_page_name(name)

    def replay(self, game: int) -> str:
        return f"{self._viewer(game)}.replay"

    def _viewer(self, game: int) -> str:
        return f"{self.home}games/{game}"


@dataclass
class SiteLinks(Links):
    root: str = ""
    """From the page to its event's folder."""
    home: str = "index.html"
    above: str | None = None
    renamed_pages: Mapping[str, str] = field(default_factory=dict)
    """The paths of the bots' pages that cannot have their usual names, by bot."""

    def bot(self, name: str) -> str:
        return self.root + self.renamed_pages.get(name, bot_page_name(name))

    def replay(self, game: int) -> str:
        return self.root + layout.replay_name(game)

    def _viewer(self, game: int) -> str:
        return f"{self.root}viewer.html?game={game}"


@dataclass
class PackLinks(Links):
    held: Collection[int]

    def _viewer(self, game: int) -> str | None:
        return f"games/{game}.html" if game in self.held else None
