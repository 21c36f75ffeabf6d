"""The viewer: as one page that holds its game, or as a site's page that loads any game's script.

All that comes from a replay is JSON, which the scripts set only as text.
"""

import base64
import gzip
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template
from typing import Any, Self

from referee.games.replay import file as replay_file
from referee.games.replay.record import GameRecord
from referee.reports.pages.rendering import asset, policy
from referee.reports.pages.viewer_data import viewer_data
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.first_difference import FirstDifference

_STYLES = ("common/theme.css", "viewer/viewer.css", "viewer/table.css", "viewer/phone.css")
_SCRIPTS = ("dom", "data", "cards", "stage", "{game}", "timeline", "playback", "panel", "address", "controls")


@dataclass(frozen=True)
class Twin:
    """The other bot's game on the same cards, in a comparison."""

    parting: FirstDifference
    note: str
    printed: str
    link: str


@dataclass(frozen=True)
class ViewerLinks:
    back: str | None = None
    back_label: str = "All games"
    download: str | None = None
    file_name: str = ""
    appeal: str | None = None
    remark: str = ""
    """On the game's standing in its event."""

    @classmethod
    def carrying(cls, replay: Path, back: str | None = None, back_label: str = "") -> Self:
        """For a page that travels alone."""
        content = base64.b64encode(replay_file.read_bytes(replay)).decode()
        return cls(back, back_label, f"data:application/octet-stream;base64,{content}", replay.name)


def viewer_page(
    replay: GameRecord,
    links: ViewerLinks | None = None,
    bot_output: BotOutput | None = None,
    twin: Twin | None = None,
    seat: int | None = None,
) -> str:
    """With `seat`, it holds only what that seat knew. Raises Disagreement."""
    around = {"links": asdict(links or ViewerLinks()), "twin": twin and asdict(twin)}
    # With no "<" in it, nothing in the block can end it or open a comment.
    return _page(
        replay.game,
        _text(viewer_data(replay, bot_output or BotOutput(), seat) | around).replace("<", "\\u003c"),
    )


def shared_viewer(game: str) -> str:
    return _page(game, "null", own_scripts=True)


def game_script(replay: GameRecord, links: ViewerLinks) -> str:
    """For `shared_viewer`. A page opened from disk may load a script, and no other file."""
    packed = gzip.compress(
        _text(viewer_data(replay, BotOutput()) | {"links": asdict(links)}).encode(), 7, mtime=0
    )
    return f'unpackFilm("{base64.b64encode(packed).decode()}");\n'


def _text(document: dict[str, Any]) -> str:
    return json.dumps(document, separators=(",", ":"))


def _page(game: str, data: str, own_scripts: bool = False) -> str:
    style = "\n".join(map(asset, _STYLES))
    script = '"use strict";\n' + "\n".join(asset(f"viewer/{name.format(game=game)}.js") for name in _SCRIPTS)
    return Template(asset("viewer/viewer.html")).substitute(
        policy=policy(style, script, own_scripts=own_scripts), style=style, script=script, data=data
    )
