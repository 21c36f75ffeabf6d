"""Questions: a seat's view, its events and its legal moves."""

from typing import Any, cast

from pitspit_sdk._codec.basics import EnumWords, card_numbers, known_cards
from pitspit_sdk._codec.events import (
    PITS_PHASES,
    event_message,
    pile_message,
    read_events,
    read_piles,
    read_row,
    row_message,
)
from pitspit_sdk._codec.moves import move_message, read_meld, read_move
from pitspit_sdk._messages import GameStart
from pitspit_sdk._wire import pits_pb2, referee_pb2, spit_pb2
from pitspit_sdk.games.machine import Turn
from pitspit_sdk.games.pits import values as pits
from pitspit_sdk.games.spit import values as spit

_SPIT_PHASES = EnumWords(spit_pb2.SpitPhase.DESCRIPTOR)


def question_message(game_id: int, question_id: int, turn: Turn) -> referee_pb2.PlayResponse:
    message = referee_pb2.PlayResponse(game_id=game_id)
    question = message.question
    question.question_id = question_id
    question.time_left_ms = turn.time_left_ms
    question.events.extend(map(event_message, turn.events))
    question.legal.extend(map(move_message, turn.legal))
    if isinstance(turn, pits.Turn):
        question.pits.CopyFrom(_pits_view(turn))
    elif isinstance(turn, spit.Turn):
        question.spit.CopyFrom(_spit_view(turn))
    return message


def _pits_view(turn: pits.Turn) -> pits_pb2.PitsView:
    return pits_pb2.PitsView(
        phase=PITS_PHASES.numbers[turn.phase],
        round=turn.round,
        dealer=turn.dealer,
        hand=card_numbers(turn.hand),
        hand_sizes=turn.hand_sizes,
        scores=turn.scores,
        top=None if turn.top is None else move_message(turn.top).meld,
        top_seat=turn.top_seat,
        played=card_numbers(turn.played),
        out=turn.out,
        last_order=turn.last_order,
        offered=card_numbers(turn.offered),
        forfeited=turn.forfeited,
    )


def _spit_view(turn: spit.Turn) -> spit_pb2.SpitView:
    return spit_pb2.SpitView(
        phase=_SPIT_PHASES.numbers[turn.phase],
        layout=turn.layout,
        time_us=turn.time_us,
        mine=row_message(turn.mine),
        theirs=row_message(turn.theirs),
        centres=map(pile_message, turn.centres),
    )


def read_question(question: referee_pb2.Question, start: GameStart) -> Turn:
    # A slice of a repeated field is a list made in one call, and much quicker to walk than the field.
    legal = cast(Any, tuple(map(read_move, question.legal[:])))
    shared = (
        start.seat,
        legal,
        read_events(question.events[:]),
        question.time_left_ms,
        cast(Any, start.rules),
    )
    if question.HasField("spit"):
        table = question.spit
        rows = read_row(table.mine), read_row(table.theirs)
        phase = _SPIT_PHASES.words[table.phase]
        return spit.Turn(*shared, phase, table.layout, table.time_us, *rows, read_piles(table.centres))
    view = question.pits
    leads = not view.HasField("top")
    return pits.Turn(
        *shared,
        PITS_PHASES.words[view.phase],
        view.round,
        view.dealer,
        known_cards(view.hand[:]),
        tuple(view.hand_sizes[:]),
        tuple(view.scores[:]),
        None if leads else read_meld(view.top),
        None if leads else view.top_seat,
        known_cards(view.played[:]),
        tuple(view.out[:]),
        tuple(view.last_order[:]),
        known_cards(view.offered[:]),
        tuple(view.forfeited[:]),
    )
