from random import Random

import pytest
from hypothesis import given

from pitspit_sdk import Fault, GameEnd, GameStart, pits, spit
from pitspit_sdk._wire.referee_pb2 import Move, PlayResponse
from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.protocol import notices, shallow
from pitspit_sdk.protocol.messages import Cause, Ruling, TimeLimits
from pitspit_sdk.protocol.moves import move_message, read_move
from pitspit_sdk.protocol.questions import question_bytes, read_question
from tests.games.positions import RULES, SEEDS, new_game, seeded, walk


def over_the_wire(message):
    """Return the message as the other end would decode it."""
    return PlayResponse.FromString(message.SerializeToString())


@seeded(30)
@given(RULES, SEEDS)
def test_a_whole_game_reads_back_as_it_was_written(rules, seed):
    game = new_game(rules, seed)
    random = Random(seed)
    starts = [GameStart(game.name, seat, seed, rules, TimeLimits(move_ms=7)) for seat in range(game.seats)]
    for start in starts:
        assert notices.read_start(over_the_wire(notices.start_message(1, start)).game_start) == start
    for seat in walk(game, random):
        if game.name == "pits" and not game.forfeited and game.round == 2 and game.phase == "play":
            game.forfeit([(seat + 1) % game.seats])
        turn = game.turn(seat, 1234)
        wire = question_bytes(1, 1, turn)
        assert read_question(shallow.PlayResponse.FromString(wire).question, starts[seat]) == turn
        # Another language's generated code must find nothing missing or unknown in it.
        generated = PlayResponse.FromString(wire)
        generated.DiscardUnknownFields()
        assert generated.SerializeToString() == wire
    end = GameEnd(game.result.scores, game.result.places, tuple(game.events))
    assert notices.read_end(over_the_wire(notices.end_message(1, end, rules)).game_end) == end


@pytest.mark.parametrize("cause", Cause)
def test_a_fault_reads_back(cause):
    for ruling in Ruling:
        fault = Fault(3, ruling, cause, "why", 2)
        assert notices.read_fault(over_the_wire(notices.fault_message(1, fault)).fault) == fault


def test_a_meld_is_its_cards_in_any_order_and_its_shape_whatever_else_is_claimed():
    sent = Move(
        meld={"cards": [160, 83, 101], "cards_per_rank": 1, "ranks": 3, "top_rank": 14, "natural": True}
    )
    assert read_move(sent) == pits.Meld.of("8h RJ Tc")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "holds no move"),
        ({"meld": {}}, "at least one card"),
        ({"meld": {"cards": [93, 93], "cards_per_rank": 2, "ranks": 1}}, "9h more than once"),
        ({"meld": {"cards": [93, 94]}}, "does not have the shape named"),
        ({"meld": {"cards": [93, 104], "cards_per_rank": 2, "ranks": 1}}, "its ranks differ"),
        ({"meld": {"cards": [93] * 5000}}, "larger than any hand"),
        ({"choice": {"card": 95}}, "95 is not the number of a card"),
        ({"play": {}}, "0 is not the number of a card"),
    ],
)
def test_an_answer_that_is_no_move_is_kept_small_and_reads_the_same_again(fields, reason):
    move = read_move(Move(**fields))
    assert isinstance(move, Malformed) and reason in move.reason
    assert len(move.wire) < 100
    assert read_move(move_message(move)) == move


def test_a_move_that_holds_a_text_for_a_card_names_the_cause():
    with pytest.raises(TypeError, match="A card must be a Card"):
        move_message(spit.Play("7H", 0, 0))
