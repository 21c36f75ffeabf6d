"""A replay as one self-contained page.

The page holds no rules: it gets the table after every event, and every sentence, ready made. All that comes
from the replay is in one JSON block, which the scripts set only as text.
"""

import base64
import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from referee.disputes.asides import Asides
from referee.disputes.explain import explain
from referee.disputes.heading import heading, title
from referee.disputes.opening import history_of
from referee.disputes.overview import losses_table, overview
from referee.disputes.parting import Parting
from referee.disputes.story import Beat, beats
from referee.games.history import AnyHistory, RuledMove
from referee.games.plain import plain
from referee.replay.record import Replay

_STYLES = ("theme.css", "viewer.css", "viewer-table.css")
_SCRIPTS = ("dom", "cards", "stage", "{game}", "timeline", "playback", "panel", "controls")


@dataclass(frozen=True)
class Twin:
    """The other bot's game on the same cards, in a comparison."""

    parting: Parting
    note: str
    link: str


def viewer_page(replay: Replay, asides: Asides | None = None, twin: Twin | None = None) -> str:
    """Raises Disagreement for a replay that does not follow from the rules."""
    style = "\n".join(map(asset, _STYLES))
    script = '"use strict";\n' + "\n".join(
        asset(f"viewer-{name.format(game=replay.game)}.js") for name in _SCRIPTS
    )
    policy = (
        f"default-src 'none'; script-src {source_hash(script)}; style-src {source_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    # With no "<" in it, nothing in the block can end it or open a comment.
    own = {"asides": asdict(asides or Asides()), "twin": twin and asdict(twin)}
    data = json.dumps(_page_data(replay) | own, separators=(",", ":")).replace("<", "\\u003c")
    return Template(asset("viewer.html")).substitute(policy=policy, style=style, script=script, data=data)


@cache
def asset(name: str) -> str:
    return (files("referee.pages") / "assets" / name).read_text(encoding="utf-8")


def source_hash(source: str) -> str:
    """How a Content-Security-Policy names one inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _page_data(replay: Replay) -> dict[str, Any]:
    history = history_of(replay, filmed=True)
    summary = overview(history)
    story = list(beats(history))
    steps = {beat.move: step for step, beat in enumerate(story) if beat.move}
    event_steps = [step for step, beat in enumerate(story) if beat.public]
    # The same rule is quoted for hundreds of moves, so each paragraph is kept once.
    paragraphs: dict[str, int] = {}

    def move_data(move: RuledMove) -> dict[str, Any]:
        told = explain(history, move)
        race = told.race
        return {
            "number": move.number,
            "seat": move.seat,
            "step": steps[move],
            "title": told.title,
            "facts": [(label, paragraphs.setdefault(text, len(paragraphs))) for label, text in told.facts],
            "raceTable": race.table if race else [],
            "verdict": race.verdict if race else "",
            "fault": move.incident is not None,
            "lostRace": race is not None and race.loser is move,
            "flight": history.flight_picture(move, event_steps),
        }

    moves = [move_data(move) for move in history.moves]
    return {
        "game": replay.game,
        "title": title(history),
        "names": history.names,
        "roundWord": history.round_word,
        "deck": plain(history.deck),
        "heading": heading(history),
        "summary": {**asdict(summary), "losses": losses_table(history, summary)},
        "tables": history.tables,
        "steps": [_step_data(history, beat) for beat in story],
        "moves": moves,
        "paragraphs": list(paragraphs),
    }


def _step_data(history: AnyHistory, beat: Beat) -> dict[str, Any]:
    return {
        "kind": plain(history.events[beat.event])["type"] if beat.public else "unseen",
        "table": beat.event,
        "round": beat.round,
        "time": beat.time_us,
        "seat": beat.seat,
        "move": beat.move.number if beat.move else None,
        "text": beat.text,
        "aside": beat.aside,
    }
