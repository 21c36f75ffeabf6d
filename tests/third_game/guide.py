"""All of the referee's folder for Highs."""

import importlib

from referee.games.check_games import CheckGamePlanner
from referee.games.guide import Guide
from referee.games.history import History

highs = importlib.import_module("pitspit_sdk.games.highs.game")


class HighsHistory(History):
    round_word, round_start, made_by_a_move, forfeit_cost = (
        "round",
        highs.Opened,
        (highs.Called,),
        "",
    )

    def table_for_viewer(self, game, event):
        return {}

    def saw(self, move):
        return "It had to bid."

    def rule(self, move):
        return "A bid is a number below the top."


GUIDE = Guide(
    usual_games=8,
    demo_deals=1,
    questions_a_game=10,
    seconds_a_game=0.1,
    aim="Bid high.",
    event_text=lambda event, names: f"{names[event.seat]} bids {event.number}." if vars(event) else "Bid!",
    table_lines=lambda turn, names: ["Bid."],
    moves_for_cards=lambda cards, turn: turn.legal,
    check_games=CheckGamePlanner(
        lambda turn: "bid",
        lambda rules: {"bid": "a bid"},
        lambda kind, rules: iter(()),
        lambda game, seat, bot: game.legal(seat)[0],
    ),
    history=HighsHistory,
)
