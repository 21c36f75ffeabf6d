"""Where a page's links lead.

The same templates make report.html, the served pages, a static site and an entrant's zip of feedback.
Only the addresses differ, so each of the four has its own class here.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from referee.bots.packages.names import path_safe_name
from referee.tournament.record import layout


class Links:
    """The links of a page that stands alone, such as report.html. An address of None means "no link"."""

    home: str | None = None
    """The address of the event's report."""
    front_page: str | None = None
    """The address of the front page, which lists all the events."""

    def game(self, game: int, move: int | None = None) -> str | None:
        """Return the address of a game in the viewer, opened at `move` if that is given."""
        address = self._viewer(game)
        if address and move:
            return f"{address}#move={move}"
        return address

    def games(self, bot: str = "", fault: str = "", page: int | None = None) -> str | None:
        """Return the address of the list of games, with this filter and page."""
        if not self.home:
            return None
        parameters = {"bot": bot, "fault": fault, "page": page}
        query = urlencode({name: value for name, value in parameters.items() if value})
        if query:
            return f"{self.home}?{query}#games"
        return f"{self.home}#games"

    def bot(self, name: str) -> str | None:
        """Return the address of a bot's page."""
        return None

    def _viewer(self, game: int) -> str | None:
        """Return the address of a game in the viewer."""
        return None


def bot_page_name(bot: str) -> str:
    """Return the usual path of a bot's page, relative to its event's report."""
    return f"bots/{path_safe_name(bot)}.html"


@dataclass
class ServedLinks(Links):
    """The links of a page that comes from `pitspit serve` or from a hosted contest."""

    home: str = "/"
    front_page: str | None = None
    origin: str = ""
    """The address of a hosted contest, such as "https://cup.example.org", for the commands on its pages."""

    def bot(self, name: str) -> str:
        """Return the address of a bot's page."""
        return self.home + bot_page_name(name)

    def replay(self, game: int) -> str:
        """Return the address from which a game's replay file is downloaded."""
        return f"{self._viewer(game)}.replay"

    def _viewer(self, game: int) -> str:
        return f"{self.home}games/{game}"


@dataclass
class SiteLinks(Links):
    """The links of a page of a static site. All of them are relative, so the site can be moved."""

    root: str = ""
    """The path from the page to its event's folder."""
    home: str = "index.html"
    front_page: str | None = None
    renamed_pages: Mapping[str, str] = field(default_factory=dict)
    """The paths of the bots' pages that cannot have their usual names, by bot."""

    def bot(self, name: str) -> str:
        """Return the address of a bot's page."""
        return self.root + self.renamed_pages.get(name, bot_page_name(name))

    def replay(self, game: int) -> str:
        """Return the address from which a game's replay file is downloaded."""
        return self.root + layout.replay_name(game)

    def _viewer(self, game: int) -> str:
        return f"{self.root}viewer.html?game={game}"


@dataclass
class FeedbackLinks(Links):
    """The links of the page in an entrant's zip of feedback."""

    included_games: Collection[int]
    """The games that have a page in the zip. No other game gets a link."""

    def _viewer(self, game: int) -> str | None:
        if game in self.included_games:
            return f"games/{game}.html"
        return None
