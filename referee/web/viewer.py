"""A replay as one self-contained page."""

from html import escape

from referee.disputes.retrace import verify
from referee.replay.record import Replay
from referee.table.narration import narrate
from referee.text import printable


def viewer_page(replay: Replay) -> str:
    """Raises Disagreement for a replay that does not follow from the rules."""
    names = [printable(seat.name) for seat in replay.seats]
    story = "\n".join(narrate(event, names) for event in verify(replay).game.events)
    return f'<!doctype html><meta charset="utf-8"><title>pitspit</title><pre>{escape(story)}</pre>'
