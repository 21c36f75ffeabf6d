"""Games set up in a given position, and ways to walk through random ones."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from pitspit_sdk import parse_cards, pits, spit
from pitspit_sdk.games.catalog import game_for
from tests.simulate import key_of

SEEDS = st.integers(0, 2**32)
PITS_RULES = st.builds(
    pits.Rules,
    rounds=st.integers(2, 3),
    next_dealer=st.sampled_from(["third", "left"]),
    suited_runs=st.sampled_from(["tiebreak", "outrank"]),
    lone_wilds=st.sampled_from(["aces", "high"]),
)
SPIT_RULES = st.builds(
    lambda reach, **house_rules: spit.Rules(reach_min_ms=reach[0], reach_max_ms=reach[1], **house_rules),
    reach=st.sampled_from([(150, 250), (200, 200), (0, 0)]),
    ace_wraps=st.booleans(),
    win=st.sampled_from(["any_layout", "short_layout"]),
    slap=st.sampled_from(["race", "finisher"]),
    max_layouts=st.sampled_from([4, 1, 8]),
    thinking=st.sampled_from(["measured", "ignored"]),
    free_ms=st.sampled_from([10, 0]),
)
RULES = PITS_RULES | SPIT_RULES


def seeded(examples):
    """Return settings under which Hypothesis tries the same examples on every run."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


def new_game(rules, seed=0, watcher=None):
    """Return a game of Pits or Spit, as the rules say, at its first question."""
    return game_for(rules)(key_of(seed), rules, watcher)


def walk(game, random):
    """Play at random to the end, with a few strikes. Yields the seat that is about to answer."""
    while game.asking:
        seat = random.choice(game.asking)
        yield seat
        thinking_us = random.choice((0, 0, random.randrange(100_000)))
        if random.random() < 0.03:
            game.strike(seat, thinking_us)
        else:
            game.answer(seat, random.choice(game.legal(seat)), thinking_us)


def all_cards(game):
    """Return all the cards in the game's hands and piles, sorted."""
    if isinstance(game, pits.Game):
        piles = [*game.hands, game.played, game.offered]
    else:
        piles = [*game.stocks[0], *game.stocks[1], *game.spit_cards, *game.centres]
    return sorted(card for pile in piles for card in pile)


def pits_position(*hands, last_order=(), seed=0, **house_rules):
    """Return a game of Pits in which seat 0 dealt these five hands.

    With `last_order`, the exchange comes first.
    """
    game = new_game(pits.Rules(**house_rules), seed)
    game.hands = [sorted(parse_cards(hand)) for hand in hands]
    if last_order:
        game.last_order = last_order
        game.phase = "give"
        game._choosers = last_order[3:]
    return _resume(game)


def spit_position(row_0, row_1, centres, spit_cards=("9c", "9d"), seed=0, **house_rules):
    """Return a game of Spit with these piles, in which every reach takes 200 ms.

    Piles are separated by bars, and the top card comes last, as in "3c 4d|5h||Ks".
    """

    def piles(text, count):
        return [list(parse_cards(pile)) for pile in (text + "|" * count).split("|")[:count]]

    game = new_game(spit.Rules(**{"reach_min_ms": 200, "reach_max_ms": 200, **house_rules}), seed)
    game.stocks = [piles(row_0, 5), piles(row_1, 5)]
    game.centres = piles(centres, 2)
    game.spit_cards = [list(parse_cards(cards)) for cards in spit_cards]
    game._began_short = [not centre for centre in game.centres]
    game._rows.clear()
    return _resume(game)


def _resume(game):
    """Forget the game's events and questions, and let it ask again from the position that was set up."""
    game.events.clear()
    game._open.clear()
    game._advance()
    return game


def legal_move_texts(game, seat):
    """Return the seat's legal moves as text."""
    return [str(move) for move in game.legal(seat)]


def move(game, seat, text, thinking_ms=0):
    """Make the first legal move whose text starts like this."""
    chosen = next(legal for legal in game.legal(seat) if str(legal).startswith(text))
    game.answer(seat, chosen, thinking_ms * 1000)


def events(game, kind):
    """Return the game's events of one kind."""
    return [event for event in game.events if isinstance(event, kind)]
