"""Spit: how the referee describes it, lets a person play it, and checks a bot in it."""

from dataclasses import replace

from referee.games.guide import Guide
from referee.games.spit import columns, words
from referee.games.spit.check_games import CHECK_GAMES
from referee.games.spit.history import SpitHistory
from referee.games.spit.vectors import make_vectors

# About this share of games goes on after each layout. It is fitted to games between two `greedy` bots.
_SHARE_THAT_GO_ON = 0.81

GUIDE = Guide(
    usual_games=200,
    demo_deals=32,
    seconds_a_game=0.2,
    questions_a_game=250,
    relative_length=lambda rules: 1 - _SHARE_THAT_GO_ON**rules.max_layouts,
    own_settings=("thinking", "free_ms", "reach_min_ms", "reach_max_ms"),
    free_ms=lambda rules: rules.free_ms if rules.thinking == "measured" else None,
    without_thinking=lambda rules: replace(rules, thinking="ignored"),
    aim=(
        "Play all the cards of your five piles, called stocks, onto the centre piles. A card must be one "
        "rank above or below the card that it covers. The game waits for you."
    ),
    event_text=words.event_text,
    table_lines=words.table_lines,
    moves_for_cards=words.moves_for_cards,
    check_games=CHECK_GAMES,
    history=SpitHistory,
    make_vectors=make_vectors,
    view_columns=columns.view_columns,
    move_columns=columns.move_columns,
)
