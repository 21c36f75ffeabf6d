"""Replays as JSON. docs/export.md lists every key; a change that is not an addition needs a new version."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

from pitspit_sdk import pits, spit
from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Forfeit, Malformed, Move
from referee.disputes.heading import settings
from referee.disputes.history import History, RuledMove, refusal
from referee.disputes.races import Race, races
from referee.disputes.retrace import Disagreement
from referee.errors import InputError
from referee.replay.file import read
from referee.replay.record import Replay
from referee.tournament.layout import public_part

EXPORT_VERSION = 1

# Spelt out, so that renaming a class cannot change the format.
_TYPES: dict[type, str] = {
    Forfeit: "forfeit",
    Malformed: "malformed",
    pits.Meld: "meld",
    pits.Pass: "pass",
    pits.Choice: "choice",
    pits.RoundStart: "round_start",
    pits.Transfer: "transfer",
    pits.TrickMove: "trick_move",
    pits.TrickEnd: "trick_end",
    pits.Finish: "finish",
    pits.RoundEnd: "round_end",
    spit.Play: "play",
    spit.Shift: "shift",
    spit.Wait: "wait",
    spit.Slap: "slap",
    spit.LayoutStart: "layout_start",
    spit.SpitCall: "spit_call",
    spit.Landing: "landing",
    spit.LayoutEnd: "layout_end",
}


def replay_files(path: Path) -> list[Path]:
    """The file itself, or the replays below a folder. A results folder's private/ holds bots' own files."""
    if not path.is_dir():
        return [path]
    if not (found := sorted(public_part(path).rglob("*.replay"))):
        raise InputError(f"{path} holds no .replay file. Name a replay, or a results folder.")
    return found


def export(files: Iterable[Path], root: Path) -> Iterator[str]:
    """One JSON document in pieces, a game on each line, with one game in memory at a time."""
    yield f'{{"export_version": {EXPORT_VERSION}, "games": ['
    for index, path in enumerate(files):
        try:
            game = {"file": path.relative_to(root).as_posix(), **game_json(read(path))}
        except Disagreement as disagreement:
            raise refusal(path, disagreement) from None
        yield (",\n" if index else "\n") + json.dumps(game, allow_nan=False)
    yield "\n]}\n"


def game_json(replay: Replay) -> dict[str, Any]:
    hands: list[Any] = []

    def note_deal(game: object, event: Event) -> None:
        if isinstance(game, pits.Game) and isinstance(event, pits.RoundStart):
            hands.append(plain(game.hands))

    history = History(replay, note_deal)
    events = plain(history.events)
    for start, dealt in zip(
        (event for event in events if event["type"] == "round_start"), hands, strict=True
    ):
        start["hands"] = dealt
    return {
        "game": replay.game,
        "settings": settings(replay),
        "commitment": replay.commitment or None,
        "schedule": asdict(replay.place),
        "key": replay.key.hex(),
        "game_id": replay.game_id,
        "seats": [asdict(seat) for seat in replay.seats],
        **result_json(history),
        "load": {**asdict(replay.load), "overloaded": replay.load.overloaded},
        "moves": [move_json(move) for move in history.moves],
        "events": events,
        "races": [race_json(race) for race in races(history)],
    }


def result_json(history: History) -> dict[str, Any]:
    replay = history.replay
    return {"scores": replay.scores, "places": replay.places, "reason": history.result.reason}


def move_json(move: RuledMove) -> dict[str, Any]:
    entry, reply = move.entry, move.entry.reply
    document = {
        "move": move.number,
        "seat": move.seat,
        "question": entry.question_id,
        "round": move.round,
        "sent": plain(reply.move),
        "made": plain(move.made),
        "measured_us": reply.measured_us,
        "charged_us": reply.charged_us,
        "bank_us": entry.bank_us,
        "strays": reply.strays,
        "ruling": entry.ruling,
        "cause": entry.cause,
        "fault": move.incident.explanation if move.incident else None,
        "event": move.event,
    }
    if move.flight and move.fate:
        times = {
            name: getattr(move.flight, name) for name in ("asked_us", "thinking_us", "reach_us", "stamp_us")
        }
        document |= {**times, "outcome": move.fate.outcome}
    return document


def race_json(race: Race) -> dict[str, Any]:
    return {**vars(race), "winner": race.winner.number, "loser": race.loser.number}


def plain(value: Any) -> Any:
    """Cards, moves and events, and lists of them, as JSON."""
    if isinstance(value, Card):
        return str(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not is_dataclass(value):
        return value
    named: dict[str, Any] = {"type": _TYPES[type(value)]} if isinstance(value, Move | Event) else {}
    return named | {
        field.name: plain(getattr(value, field.name)) for field in fields(value) if field.name != "wire"
    }
