"""The notes that bots gave with their answers in one game. They lie apart from its public replay."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from referee.files import sha256_of
from referee.rulings.records import RuledReply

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


def encode_notes(notes: Mapping[int, str], replay: bytes) -> bytes:
    return json.dumps({"replay_sha256": sha256_of(replay), "notes": notes}, indent=0).encode()
