"""The notes and printed text that came with the bots' answers in one game.

They are stored apart from its replay.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from referee.common.files import sha256_of
from referee.games.rulings.records import RuledReply

MAX_CHARACTERS_PER_SEAT = 50_000
MAX_NOTES_BYTES = 16 << 20
_LIMIT_NOTICE = (
    f"[pitspit: this and later notes are over the limit of {MAX_CHARACTERS_PER_SEAT:,} characters a game]"
)


def notes_by_move(moves: Sequence[RuledReply]) -> dict[int, str]:
    """Return the note on each move, by the move's number.

    The note that takes a seat past its limit is replaced by a notice, and its later notes are left out.
    """
    notes = {}
    characters_by_seat = Counter[int]()
    for number, ruled in enumerate(moves, start=1):
        note = ruled.reply.note
        if not note or characters_by_seat[ruled.seat] > MAX_CHARACTERS_PER_SEAT:
            continue
        characters_by_seat[ruled.seat] += len(note)
        is_within_limit = characters_by_seat[ruled.seat] <= MAX_CHARACTERS_PER_SEAT
        notes[number] = note if is_within_limit else _LIMIT_NOTICE
    return notes


def prints_by_move(moves: Sequence[RuledReply]) -> dict[int, str]:
    """Return what was printed for each move, by the move's number."""
    prints = {}
    for number, ruled in enumerate(moves, start=1):
        text = ruled.reply.printed
        if text and not text.isspace():
            prints[number] = text
    return prints


def encode_notes(notes: Mapping[int, str], prints: Mapping[int, str], replay: bytes) -> bytes:
    """Return the bytes of a notes file. It holds the hash of the replay that it belongs to."""
    document = {"replay_sha256": sha256_of(replay), "notes": notes, "prints": prints}
    return json.dumps(document, indent=0).encode()
