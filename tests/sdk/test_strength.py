"""A meld's strength: in the SDK, on gRPC and on JSON lines, but never in a replay."""

import json
from dataclasses import replace
from itertools import product

import pytest

from pitspit_sdk import parse_cards, pits
from pitspit_sdk._wire.referee_pb2 import PlayResponse
from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.protocol.moves import move_message, read_move
from pitspit_sdk.protocol.questions import question_bytes
from referee.bots.runtime.line_messages import JSON_LINES

HIGH = pits.Rules(lone_wilds="high")
OUTRANK = pits.Rules(suited_runs="outrank")


@pytest.mark.parametrize(
    ("cards", "usual", "high", "outrank"),
    [
        ("As", 58, 58, 58),
        ("2c", 56, 60, 56),
        ("BJ", 56, 64, 56),
        ("RJ", 56, 68, 56),
        ("2c RJ", 56, 60, 56),
        ("2c 2d", 56, 64, 56),
        ("BJ RJ", 56, 68, 56),
        ("5h 6h 7s", 30, 30, 30),
        ("5h 6h RJ", 29, 29, 1028),
    ],
)
def test_each_transport_sends_the_documented_number_for_the_games_own_rules(cards, usual, high, outrank):
    """The same meld is sent under three sets of rules, so a cache that they shared would show."""
    meld = pits.Meld.of(cards)
    for rules, due in ((pits.Rules(), usual), (HIGH, high), (OUTRANK, outrank)):
        turn = pits.Game.new(1, rules).turn(0)
        turn = replace(turn, legal=(meld,), top=meld, top_seat=1, events=(pits.TrickMove(1, meld),))
        question = PlayResponse.FromString(question_bytes(1, 1, turn)).question
        on_grpc = [question.legal[0].meld, question.pits.top, question.events[0].trick_move.meld]
        line = json.loads(JSON_LINES.question(1, 1, turn))
        on_lines = [line["legal"][0], line["view"]["top"], line["events"][0]["meld"]]
        assert meld.strength(rules) == due
        assert [sent.strength for sent in on_grpc] == [sent["strength"] for sent in on_lines] == [due] * 3


@pytest.mark.parametrize("rules", [pits.Rules(), HIGH, OUTRANK])
def test_a_greater_strength_is_what_makes_a_meld_legal(rules):
    hand = parse_cards("Qh Kh Ks Ah As 2c 2d BJ RJ")
    melds = pits.legal_melds(hand, None, rules)
    answers = {top: set(pits.legal_melds(hand, top, rules)) for top in melds}
    for top, meld in product(melds, melds):
        if meld.shape == top.shape:
            assert (meld in answers[top]) == (meld.strength(rules) > top.strength(rules))


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_replay_never_stores_the_strength_that_a_bot_sends(ranks):
    plain = type(move_message(pits.PASS))()
    plain.CopyFrom(move_message(pits.Meld.of("9h")))
    plain.meld.ranks = ranks
    stored = plain.SerializeToString()
    plain.meld.strength = 99
    move = read_move(plain)
    assert isinstance(move, Malformed) == (ranks == 3)
    assert move_message(move).SerializeToString() == stored
