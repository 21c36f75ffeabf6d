"""The notes and prints that came with the bots' answers in one game. They are kept apart from its replay."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from referee.common.files import sha256_of
from referee.games.rulings.records import RuledReply

MAX_CHARACTERS_A_SEAT = 50_000
MAX_NOTES_BYTES = 16 << 20
_NO_MORE = (
    f"[pitspit: this and later notes are past the limit of {MAX_CHARACTERS_A_SEAT:,} characters a game]"
)


def notes_of(entries: Sequence[RuledReply]) -> dict[int, str]:
    """By move."""
    notes, used = {}, Counter[int]()
    for move, entry in enumerate(entries, start=1):
        if (note := entry.reply.note) and used[entry.seat] <= MAX_CHARACTERS_A_SEAT:
            used[entry.seat] += len(note)
            notes[move] = note if used[entry.seat] <= MAX_CHARACTERS_A_SEAT else _NO_MORE
    return notes


def prints_of(entries: Sequence[RuledReply]) -> dict[int, str]:
    """Return what was printed for each move, by the move's number."""
    printed = enumerate((entry.reply.printed for entry in entries), start=1)
    return {move: text for move, text in printed if text and not text.isspace()}


def encode_notes(notes: Mapping[int, str], prints: Mapping[int, str], replay: bytes) -> bytes:
    document = {"replay_sha256": sha256_of(replay), "notes": notes, "prints": prints}
    return json.dumps(document, indent=0).encode()
