"""Pits: how the referee describes it, lets a person play it, and checks a bot in it."""

from pitspit_sdk import pits
from referee.games.guide import Guide
from referee.games.pits import columns, words
from referee.games.pits.check_games import CHECK_GAMES
from referee.games.pits.favours import FAVOURS
from referee.games.pits.history import PitsHistory
from referee.games.pits.vectors import make_vectors

GUIDE = Guide(
    usual_games=100,
    demo_deals=8,
    seconds_a_game=0.4,
    questions_a_game=400,
    relative_length=lambda rules: rules.rounds / pits.Rules().rounds,
    aim="Be the first to shed your cards: first out scores 2, second 1. Twos, RJ and BJ are wild.",
    event_text=words.event_text,
    table_lines=words.table_lines,
    moves_for_cards=words.moves_for_cards,
    moves_to_show=words.moves_to_show,
    moves_side_by_side=True,
    check_games=CHECK_GAMES,
    history=PitsHistory,
    make_vectors=make_vectors,
    view_columns=columns.view_columns,
    move_columns=columns.move_columns,
    favours=FAVOURS,
)
