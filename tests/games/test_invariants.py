"""What holds for every game, under every switch."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitspit_sdk import IllegalMove, pits, spit
from pitspit_sdk.games.cards import DECK, DECK_WITH_JOKERS
from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.protocol.questions import question_bytes
from tests.games.positions import PITS_RULES, RULES, SEEDS, SPIT_RULES, all_cards, new_game, seeded, walk

MORE_THAN_ANY_GAME = 20_000


def deck_of(game):
    """Return all the cards that this game is played with."""
    return list(DECK_WITH_JOKERS if isinstance(game, pits.Game) else DECK)


def question_sent_to(game, seat):
    """Return the bytes of the question that the seat would be sent now."""
    return question_bytes(1, 1, game.turn(seat))


def walk_with_samples(game, random, share=0.1):
    """Play as `walk` does, but yield at only a share of the ordinary questions, and at all the rarer ones."""
    return (seat for seat in walk(game, random) if game.phase != "play" or random.random() < share)


def finish(game, seed):
    """Play at random to the end, and return the game's events and its result."""
    for _ in walk(game, Random(seed)):
        pass
    return game.events, game.result


@seeded(40)
@given(RULES, SEEDS)
def test_no_card_is_made_or_lost(rules, seed):
    def check(game, event):
        assert all_cards(game) == deck_of(game)

    assert finish(new_game(rules, seed, check), seed)[1] is not None


@seeded(80)
@given(RULES, SEEDS, st.sampled_from(["first", "last", "shift", "struck", "forfeit"]))
def test_every_game_ends(rules, seed, habit):
    game = new_game(rules, seed)
    random = Random(seed)
    for _ in range(MORE_THAN_ANY_GAME):
        if not game.asking:
            break
        seat = game.asking[0]
        legal = game.legal(seat)
        assert seat not in game.forfeited
        if habit == "struck":
            assert game.strike(seat) in legal
        elif habit == "forfeit" and random.random() < (0.02 if game.phase == "play" else 0.3):
            staying = [other for other in range(game.seats) if other not in game.forfeited]
            game.forfeit(random.sample(staying, random.randint(1, min(2, len(staying)))))
        else:
            # The last move is pass or wait, and the one before it a shift, if there is one.
            game.answer(seat, legal[{"last": -1, "shift": -min(2, len(legal))}.get(habit, 0)])
    assert game.result is not None and not game.asking
    assert all_cards(game) == deck_of(game)
    assert all(game.result.scores[seat] == 0 for seat in game.forfeited)


def moves_near(game, seat, random):
    """Return moves of both games, many of which are nearly legal."""
    cards = random.sample(DECK_WITH_JOKERS, 2)
    moves = [pits.PASS, spit.WAIT, Malformed("it is garbage"), *map(spit.Slap, (-1, 0, 1, 2))]
    if isinstance(game, pits.Game):
        melds = pits.legal_melds([*game.hands[seat][:10], cards[0]])
        moves += random.sample(melds, min(len(melds), 25))
        moves += [replace(melds[0], top_rank=15), spit.Play(cards[0], 0, 0)]
        return moves + [pits.Choice(card) for card in (*cards, *game.hands[seat], *game.offered)]
    moves += [pits.Choice(cards[0]), pits.Meld.of(cards[:1])]
    for index, stock in enumerate(game.stocks[seat]):
        for card in (*stock[-2:], cards[0]):
            for kind in (spit.Play, spit.Shift):
                moves += [kind(card, index, target) for target in range(-1, 6)] + [kind(card, index - 5, 0)]
    return moves


@seeded(24)
@given(RULES, SEEDS)
def test_each_listed_move_is_accepted_and_any_other_is_refused_and_changes_nothing(rules, seed):
    game = new_game(rules, seed)
    random = Random(seed)
    for seat in walk_with_samples(game, random):
        legal = game.legal(seat)
        before = vars(game.copy())
        assert len(set(legal)) == len(legal)
        for move in legal:
            twin = game.copy()
            twin.answer(seat, move)
            assert all_cards(twin) == deck_of(game)
        wrong = [(seat, move) for move in moves_near(game, seat, random) if move not in legal]
        for mover, move in wrong + [(other, legal[0]) for other in range(5) if other not in game.asking]:
            with pytest.raises(IllegalMove) as refusal:
                game.answer(mover, move)
            assert len(str(refusal.value).split()) >= 3
        assert vars(game) == before


def with_hidden_cards_swapped(game, seat, random):
    """Return a copy of the game with a new key, in which the cards that the seat cannot see are shuffled."""
    twin = game.copy()
    twin._key = random.randbytes(32)
    if isinstance(game, pits.Game):
        piles = [(hand, len(hand)) for other, hand in enumerate(twin.hands) if other != seat]
    else:
        piles = [(stock, len(stock) - 1) for stock in (*twin.stocks[0], *twin.stocks[1])]
        piles += [(cards, len(cards)) for cards in twin.spit_cards]
        twin._rows.clear()
    places = [(pile, index) for pile, hidden in piles for index in range(hidden)]
    cards = random.sample([pile[index] for pile, index in places], len(places))
    for (pile, index), card in zip(places, cards, strict=True):
        pile[index] = card
    if isinstance(game, pits.Game):
        twin.hands = [sorted(hand) for hand in twin.hands]
    if game.phase == "play" or isinstance(game, pits.Game):
        twin._open.clear()
        twin._advance()
    return twin


@seeded(30)
@given(RULES, SEEDS)
def test_a_question_does_not_depend_on_hidden_cards(rules, seed):
    game = new_game(rules, seed)
    random = Random(seed)
    for seat in walk_with_samples(game, random, 0.3):
        assert question_sent_to(with_hidden_cards_swapped(game, seat, random), seat) == question_sent_to(
            game, seat
        )


@seeded(30)
@given(RULES, SEEDS)
def test_a_question_does_not_depend_on_the_other_open_answer(rules, seed):
    game = new_game(rules, seed)
    random = Random(seed)
    pairs = 0
    for seat in walk(game, random):
        for other in set(game.asking) - {seat}:
            pairs += 1
            for move in game.legal(other):
                twin = game.copy()
                twin.answer(other, move, random.randrange(50_000))
                assert question_sent_to(twin, seat) == question_sent_to(game, seat)
    assert pairs


@seeded(20)
@given(SPIT_RULES, SEEDS)
def test_later_questions_do_not_depend_on_a_move_that_is_still_in_flight(rules, seed):
    game = new_game(replace(rules, thinking="measured"), seed)
    random = Random(seed)
    slow_us = 10**9
    for seat in walk(game, random):
        if len(game.asking) < 2 or game.phase == "slap":
            continue
        histories = set()
        for move in game.legal(1 - seat):
            twin = game.copy()
            questions = []
            twin.answer(1 - seat, move, slow_us)
            while twin.asking == (seat,) and twin.time_us < slow_us / 2:
                questions.append(question_sent_to(twin, seat))
                twin.answer(seat, twin.legal(seat)[0])
            histories.add(tuple(questions))
        assert len(histories) == 1 and questions


@seeded(20)
@given(RULES, SEEDS)
def test_each_seat_is_told_every_event_once(rules, seed):
    game = new_game(rules, seed)
    told = [[] for _ in range(game.seats)]
    for seat in walk(game, Random(seed)):
        told[seat] += game.turn(seat).events
    assert all([*told[seat], *game.unseen(seat)] == game.events for seat in range(game.seats))


@seeded(20)
@given(RULES, SEEDS)
def test_a_copy_plays_on_like_the_game_and_apart_from_it(rules, seed):
    game = new_game(rules, seed)
    untouched = new_game(rules, seed)
    for step, _ in enumerate(zip(walk(game, Random(seed)), walk(untouched, Random(seed)), strict=True)):
        if step == seed % 20:
            assert finish(game.copy(), 1) == finish(game.copy(), 1)
            twin = game.copy()
            original = new_game(rules, seed)
            for _ in zip(range(step + 1), walk(original, Random(seed)), strict=False):
                pass
            assert finish(twin, 2) == finish(original, 2)
    assert (game.events, game.result) == (untouched.events, untouched.result)


@seeded(30)
@given(RULES, SEEDS)
def test_an_imagined_game_puts_the_same_question_and_can_be_played_out(rules, seed):
    game = new_game(rules, seed)
    random = Random(seed)
    for seat in walk_with_samples(game, random):
        turn = game.turn(seat)
        imagined = type(game).imagine(turn, random)
        assert imagined.turn(seat) == replace(turn, events=())
        assert all_cards(imagined) == deck_of(game)
        if random.random() < 0.15:
            assert finish(imagined, seed)[1] is not None


@seeded(10)
@given(PITS_RULES, SEEDS)
def test_with_every_hand_known_an_imagined_round_goes_like_the_real_one(rules, seed):
    def rest_of_round(game):
        start = len(game.events)
        number = game.round
        while game.asking and game.round == number:
            game.answer(min(game.asking), game.legal(min(game.asking))[0])
        return game.events[start:][: [type(event) for event in game.events[start:]].index(pits.RoundEnd) + 1]

    game = new_game(rules, seed)
    random = Random(seed)
    for seat in walk_with_samples(game, random):
        if not game._chosen:
            imagined = pits.Game.imagine(game.turn(seat), random, dict(enumerate(game.hands)))
            assert rest_of_round(imagined) == rest_of_round(game.copy())


def test_known_cards_must_be_possible():
    game = new_game(pits.Rules())
    turn = game.turn(0)
    hands = game.hands
    for known in ({1: hands[0][:1]}, {1: hands[1][:1], 2: hands[1][:1]}, {1: hands[1] + hands[2]}):
        with pytest.raises(ValueError, match="The cards in known are not possible"):
            pits.Game.imagine(turn, Random(0), known)
