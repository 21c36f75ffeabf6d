"""Exporting replays as JSON.

docs/reference/export.md lists every key. Any change other than a new key needs a new version.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from referee.common.errors import InputError
from referee.games.as_json import as_json_value
from referee.games.history import AnyHistory, Race, RuledMove
from referee.games.replay.record import GameRecord
from referee.reports.replays.heading import recorded_settings
from referee.reports.replays.loading import history_of, open_replay
from referee.tournament.record.layout import public_part

EXPORT_VERSION = 1


def replay_files(path: Path) -> list[Path]:
    """List the replays at a path: the file itself, or those in a folder. private/ is left out."""
    if not path.is_dir():
        return [path]
    found = sorted(public_part(path).rglob("*.replay"))
    if not found:
        raise InputError(f"{path} holds no .replay file. Name a replay, or a results folder.")
    return found


def export(files: Iterable[Path], root: Path) -> Iterator[str]:
    """Yield one JSON document in pieces, with a game on each line. Only one game is in memory at a time."""
    yield f'{{"export_version": {EXPORT_VERSION}, "games": ['
    for index, path in enumerate(files):
        with open_replay(path) as replay:
            game = {"file": path.relative_to(root).as_posix(), **game_json(replay)}
        separator = "\n" if index == 0 else ",\n"
        yield separator + json.dumps(game, allow_nan=False)
    yield "\n]}\n"


def game_json(replay: GameRecord) -> dict[str, Any]:
    """Return a whole game as JSON values."""
    history = history_of(replay)
    events = as_json_value(history.events)
    for index, hands in history.hands.items():
        if isinstance(history.events[index], history.round_start):
            events[index]["hands"] = as_json_value(hands)
    return {
        "game": replay.game,
        "settings": recorded_settings(replay),
        "commitment": replay.commitment or None,
        "schedule": asdict(replay.position),
        "key": replay.key.hex(),
        "game_id": replay.game_id,
        "seats": [asdict(seat) for seat in replay.seats],
        **result_json(history),
        "load": {**asdict(replay.load), "overloaded": replay.load.overloaded},
        "moves": [move_json(history, move) for move in history.moves],
        "events": events,
        "races": [race_json(race) for race in history.races],
    }


def result_json(history: AnyHistory) -> dict[str, Any]:
    """Return a game's scores, its places and why it ended, as JSON values."""
    replay = history.replay
    return {"scores": replay.scores, "places": replay.places, "reason": history.result.reason}


def move_json(history: AnyHistory, move: RuledMove) -> dict[str, Any]:
    """Return one move as JSON values."""
    entry = move.entry
    reply = entry.reply
    return {
        "move": move.number,
        "seat": move.seat,
        "question": entry.question_id,
        "round": move.round,
        "sent": as_json_value(reply.move),
        "made": as_json_value(move.made),
        "measured_us": reply.measured_us,
        "charged_us": reply.charged_us,
        "bank_us": entry.bank_us,
        "strays": reply.strays,
        "ruling": entry.ruling,
        "cause": entry.cause,
        "fault": move.incident.explanation if move.incident else None,
        "event": move.event,
        **history.stamp_json(move),
    }


def race_json(race: Race) -> dict[str, Any]:
    """Return one race as JSON values."""
    return {
        "kind": race.kind,
        "winner": race.winner.number,
        "loser": race.loser.number,
        "margin_us": race.margin_us,
        "quicker_by_us": race.quicker_by_us,
        "lost_to": race.lost_to,
    }
