"""The rare cases that test vectors should have. `python -m tests.games.vector_cases` prints their shares."""

import json
from collections import Counter
from functools import cache

from pitspit_sdk import pits, spit
from pitspit_sdk.games.catalog import game_for
from referee.games.catalog import GUIDES
from referee.games.vectors import vector_lines


@cache
def lines_for(rules, count):
    """Return the first vectors of the default seed, as lines."""
    make_vectors = GUIDES[game_for(rules).name].make_vectors
    return list(vector_lines(make_vectors, rules, count, ""))


def is_wild(card):
    return card[0] in "2BR"


def pits_cases(vector):
    """Return whether a vector of Pits has each case."""
    state, after, seat = vector["state"], vector["next"], vector["seat"]
    hand, top = state["hands"][seat], state["top"]
    melds = [move for move in vector["legal"] if move["type"] == "meld"]
    goes_out = vector["legal"][vector["move"]].get("cards") == hand
    return {
        "The hand has four or more wilds": sum(map(is_wild, hand)) >= 4,
        "The top meld is wilds alone": bool(top) and is_wild(top["cards"][0]),
        "The top meld is a run": bool(top) and top["cards_per_rank"] == 1 < top["ranks"],
        "The top meld is a run of sets": bool(top) and top["cards_per_rank"] > 1 and top["ranks"] > 1,
        "A legal meld has the same `top_rank` as the top meld": bool(top)
        and any(meld["top_rank"] == top["top_rank"] for meld in melds),
        "A legal meld is a run of one suit": any(meld["one_suit"] for meld in melds),
        "A leader goes out": goes_out and top is None,
        "The seat that played the top meld is out": state["top_seat"] in state["out"],
        "The exchange": state["phase"] != "play",
        "A new round begins": after["round"] > state["round"],
        "The game ends": after["phase"] == "over",
    }


def _is_too_late(vector):
    """Return whether a play landed, and left its card on its stock."""
    state, after = vector["state"], vector["next"]
    if after["phase"] not in ("play", "must_move") or state["phase"] == "slap":
        return False
    moves = [flight and flight["move"] for flight in state["in_flight"]]
    moves[vector["seat"]] = vector["legal"][vector["move"]]
    return any(
        move["card"] in after["stocks"][seat][move["stock"]]
        for seat, move in enumerate(moves)
        if move and move["type"] == "play" and not after["in_flight"][seat]
    )


def spit_cases(vector):
    """Return whether a vector of Spit has each case."""
    state, after = vector["state"], vector["next"]
    is_tie = vector["chance"]["tie_winner"] is not None
    own_tops = {stock[-1][0] for stock in state["stocks"][vector["seat"]] if stock}
    centre_tops = {centre[-1][0] for centre in state["centres"] if centre}
    return {
        "Two stamps tie": is_tie,
        "A move is too late": _is_too_late(vector),
        "A move is too late because it lost a tie": is_tie and _is_too_late(vector),
        "An ace could go on a king, or a king on an ace": any(
            {card, top} == {"A", "K"} for card in own_tops for top in centre_tops
        ),
        "There is only one centre pile": not all(state["centres"]),
        "The phase `must_move`": state["phase"] == "must_move",
        "The phase `slap`": state["phase"] == "slap",
        "A new layout begins": after["layout"] > state["layout"],
        "The game ends": after["phase"] == "over",
        "The game ends in a draw": after["result"] is not None and after["result"]["places"] == [1, 1],
    }


def shares(rules, count):
    """Return the share of the vectors that have each case."""
    cases = pits_cases if isinstance(rules, pits.Rules) else spit_cases
    totals = Counter()
    for line in lines_for(rules, count):
        for name, is_found in cases(json.loads(line)).items():
            totals[name] += is_found
    return {name: total / count for name, total in totals.items()}


if __name__ == "__main__":
    for usual_rules in (pits.Rules(), spit.Rules()):
        for case, share in shares(usual_rules, 5000).items():
            print(f"| {case} | {share:.1%} |")
        print()
