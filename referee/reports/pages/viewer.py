"""The replay viewer: either one page that holds its game, or a site's page that loads any game's script.

Everything that comes from a replay reaches the page as JSON, and the scripts show it only as text.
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
from referee.reports.pages.rendering import join_scripts, read_asset, security_policy
from referee.reports.pages.viewer_data import viewer_data
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.first_difference import FirstDifference

_STYLES = (
    "common/theme.css",
    "common/controls.css",
    "viewer/viewer.css",
    "viewer/table.css",
    "viewer/phone.css",
)
# The order matters: a script's top-level code may use only the scripts before it.
_SCRIPTS = (
    "viewer/dom.js",
    "viewer/data.js",
    "viewer/cards.js",
    "viewer/card-table.js",
    "viewer/{game}.js",
    "viewer/timeline.js",
    "viewer/playback.js",
    "viewer/panel.js",
    "viewer/address.js",
    "viewer/commands.js",
    "viewer/controls.js",
)


@dataclass(frozen=True)
class TwinGame:
    """In a comparison, the game that the other bot played with the same cards."""

    difference: FirstDifference
    note: str
    """The other bot's note on the first move that differs."""
    printed: str
    """What the other bot printed while it chose that move."""
    link: str
    """The address of the other game in the viewer."""


@dataclass(frozen=True)
class ViewerLinks:
    """The links and the remark around a game. address.js reads these fields by name."""

    back: str | None = None
    back_label: str = "All games"
    download: str | None = None
    file_name: str = ""
    """The name under which the download is saved."""
    appeal: str | None = None
    remark: str = ""
    """Why the game does not count in its event. It is empty for a game that counts."""
    uploads: str = ""
    """In a hosted contest, which upload played for each entrant."""

    @classmethod
    def with_embedded_replay(cls, replay: Path, back: str | None = None, back_label: str = "") -> Self:
        """Build links whose download holds the replay itself, for a page that is passed on as one file."""
        content = base64.b64encode(replay_file.read_bytes(replay)).decode()
        return cls(
            back=back,
            back_label=back_label,
            download=f"data:application/octet-stream;base64,{content}",
            file_name=replay.name,
        )


def viewer_page(
    replay: GameRecord,
    links: ViewerLinks | None = None,
    bot_output: BotOutput | None = None,
    twin: TwinGame | None = None,
    seat: int | None = None,
) -> str:
    """Render a viewer that holds its game. With `seat`, the page holds only what that seat knew.

    Raises Disagreement if the replay does not follow from the rules.
    """
    data = viewer_data(replay, bot_output or BotOutput(), seat)
    data["links"] = asdict(links or ViewerLinks())
    data["twin"] = _twin_data(twin) if twin else None
    # With no "<" in the JSON, nothing in it can end its <script> element or open a comment.
    return _render_viewer(replay.game, _compact_json(data).replace("<", "\\u003c"))


def shared_viewer(game: str) -> str:
    """Render a site's viewer for the game "pits" or "spit". It loads the script that its address names."""
    return _render_viewer(game, "null", may_load_scripts=True)


def game_script(replay: GameRecord, links: ViewerLinks) -> str:
    """Return the script that gives one game to `shared_viewer`.

    It is a script because a page that is opened from disk may load a script, but no other file.
    """
    data = viewer_data(replay, BotOutput())
    data["links"] = asdict(links)
    compressed = gzip.compress(_compact_json(data).encode(), compresslevel=7, mtime=0)
    return f'openCompressedGame("{base64.b64encode(compressed).decode()}");\n'


def _twin_data(twin: TwinGame) -> dict[str, Any]:
    """Return what panel.js shows about the other game of a comparison."""
    return {
        "game": twin.difference.twin,
        "link": twin.link,
        "moveNumber": twin.difference.move,
        "thisMove": twin.difference.here,
        "otherMove": twin.difference.there,
        "note": twin.note,
        "printed": twin.printed,
    }


def _compact_json(data: dict[str, Any]) -> str:
    return json.dumps(data, separators=(",", ":"))


def _render_viewer(game: str, data: str, may_load_scripts: bool = False) -> str:
    """Fill viewer.html with the styles, the scripts for `game`, and `data`, which is JSON."""
    style = "\n".join(read_asset(name) for name in _STYLES)
    script = join_scripts([name.format(game=game) for name in _SCRIPTS])
    policy = security_policy(style, script, may_load_scripts=may_load_scripts)
    template = Template(read_asset("viewer/viewer.html"))
    return template.substitute(policy=policy, style=style, script=script, data=data)
