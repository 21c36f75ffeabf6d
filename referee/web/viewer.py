"""A replay as one self-contained page.

The page holds no rules: it gets the table after every event, and every sentence, ready made. All that comes
from the replay is in one JSON block, which the scripts set only as text.
"""

import base64
import hashlib
import json
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from pitspit_sdk import pits, spit
from pitspit_sdk.games.cards import DECK, DECK_WITH_JOKERS, cards_text
from pitspit_sdk.games.machine import Event
from pitspit_sdk.games.pits.melds import as_laid
from referee.disputes.explain import explain, races_by_move
from referee.disputes.export import plain
from referee.disputes.heading import heading, title
from referee.disputes.history import History, RuledMove
from referee.disputes.overview import losses_table, overview
from referee.disputes.races import races
from referee.disputes.story import Beat, beats
from referee.replay.record import Replay

_STYLES = ("theme.css", "viewer.css", "viewer-table.css")
_SCRIPTS = ("dom", "cards", "stage", "pits", "spit", "timeline", "playback", "panel", "controls")


def viewer_page(replay: Replay) -> str:
    """Raises Disagreement for a replay that does not follow from the rules."""
    style = "\n".join(map(asset, _STYLES))
    script = '"use strict";\n' + "\n".join(asset(f"viewer-{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {source_hash(script)}; style-src {source_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    # With no "<" in it, nothing in the block can end it or open a comment.
    data = json.dumps(_page_data(replay), separators=(",", ":")).replace("<", "\\u003c")
    return Template(asset("viewer.html")).substitute(policy=policy, style=style, script=script, data=data)


@cache
def asset(name: str) -> str:
    return (files("referee.web") / "assets" / name).read_text(encoding="utf-8")


def source_hash(source: str) -> str:
    """How a Content-Security-Policy names one inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _page_data(replay: Replay) -> dict[str, Any]:
    camera = _Camera()
    history = History(replay, camera)
    found = races(history)
    race_of = races_by_move(found)
    summary = overview(history, found)
    story = list(beats(history))
    steps = {beat.move: step for step, beat in enumerate(story) if beat.move}
    event_steps = [step for step, beat in enumerate(story) if beat.public]
    # The same rule is quoted for hundreds of moves, so each paragraph is kept once.
    paragraphs: dict[str, int] = {}

    def move_data(move: RuledMove) -> dict[str, Any]:
        race = race_of.get(move.number)
        told = explain(history, move, race)
        return {
            "number": move.number,
            "seat": move.seat,
            "step": steps[move],
            "title": told.title,
            "facts": [(label, paragraphs.setdefault(text, len(paragraphs))) for label, text in told.facts],
            "raceTable": told.race_table,
            "verdict": told.verdict,
            "fault": move.incident is not None,
            "lostRace": race is not None and race.loser is move,
            "flight": _flight_data(move, event_steps),
        }

    moves = [move_data(move) for move in history.moves]
    return {
        "game": replay.game,
        "title": title(history),
        "names": history.names,
        "roundWord": history.round_word,
        "deck": plain(DECK_WITH_JOKERS if replay.game == "pits" else DECK),
        "heading": heading(history),
        "summary": {**asdict(summary), "losses": losses_table(history, summary)},
        "tables": camera.tables,
        "steps": [_step_data(history, beat) for beat in story],
        "moves": moves,
        "paragraphs": list(paragraphs),
    }


def _step_data(history: History, beat: Beat) -> dict[str, Any]:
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


def _flight_data(move: RuledMove, event_steps: list[int]) -> dict[str, Any] | None:
    flight, fate = move.flight, move.fate
    if flight is None or fate is None:
        return None
    return {
        **plain(flight.move),
        "askedStep": event_steps[move.events_before - 1],
        "asked": flight.asked_us,
        "reaching": flight.asked_us + flight.thinking_us,
        "stamp": flight.stamp_us,
        "outcome": fate.outcome,
    }


class _Camera:
    """A watcher that notes where every card lies after each event."""

    def __init__(self) -> None:
        self.tables: list[dict[str, Any]] = []
        self._trick: list[tuple[int, str]] = []
        self._passed: list[int] = []

    def __call__(self, game: pits.Game | spit.Game, event: Event) -> None:
        table = self._pits(game, event) if isinstance(game, pits.Game) else self._spit(game, event)
        self.tables.append({**table, "forfeited": game.forfeited})

    def _pits(self, game: pits.Game, event: Event) -> dict[str, Any]:
        match event:
            case pits.TrickMove(seat, None):
                self._passed = [*self._passed, seat]
            case pits.TrickMove(seat, pits.Meld() as meld):
                self._trick, self._passed = [*self._trick, (seat, cards_text(as_laid(meld)))], []
            case pits.TrickEnd() | pits.RoundStart():
                self._trick, self._passed = [], []
        return {
            "hands": [cards_text(hand) for hand in game.hands],
            "trick": self._trick,
            "passed": self._passed,
            "offered": cards_text(game.offered),
            "dealer": game.dealer,
            "scores": game.scores,
            "out": game.out,
        }

    def _spit(self, game: spit.Game, event: Event) -> dict[str, Any]:
        table: dict[str, Any] = {
            "stocks": [[cards_text(stock) for stock in row] for row in game.stocks],
            "spitCards": [cards_text(cards) for cards in game.spit_cards],
            "centres": [cards_text(centre) for centre in game.centres],
        }
        if isinstance(event, spit.LayoutEnd):
            table["takers"] = [event.seat if centre == event.centre else 1 - event.seat for centre in (0, 1)]
            table["counts"] = event.card_counts
        return table
