"""Test vectors: examples with which anyone can test their own copy of a game's rules.

A vector is one question, its answer, and the state that follows. Each game's folder makes up positions in
which rare things happen, and plays a few moves from each with the real rules. docs/reference/vectors.md
gives the format.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import Any

from pitspit_sdk.games import chance
from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import Move, Result
from pitspit_sdk.games.options import Options
from referee.games.json_text import compact_json, json_writer_for

_CARD_NAMES = {card: str(card) for card in DECK_WITH_JOKERS}


@dataclass(frozen=True, kw_only=True)
class Vector:
    """One question with its answer. The states and `chance` are already JSON values."""

    state: dict[str, Any]
    seat: int
    legal: tuple[Move, ...]
    move: int
    """An index into `legal`."""
    answer_details: dict[str, int] = field(default_factory=dict)
    """What else about the answer affects the game, such as its thinking time."""
    chance: dict[str, Any]
    next_state: dict[str, Any]


VectorMaker = Callable[[Any, Random], Iterator[Vector]]
"""It takes the rules, and yields vectors without end."""


def vector_lines(make_vectors: VectorMaker, rules: Options, count: int, seed: str) -> Iterator[str]:
    """Yield `count` vectors, each as one line of JSON without its line break."""
    writer = json_writer_for(rules)
    start = f'{{"game":"{game_for(rules).name}","rules":{writer.dataclass_json(rules)}'
    random = Random(chance.secret_from_seed(seed))
    for vector in islice(make_vectors(rules, random), count):
        question = {"state": vector.state, "seat": vector.seat}
        legal = ",".join(map(writer.cached_json, vector.legal))
        answer = {
            "move": vector.move,
            **vector.answer_details,
            "chance": vector.chance,
            "next": vector.next_state,
        }
        yield f'{start},{_members(question)},"legal":[{legal}],{_members(answer)}}}'


def _members(document: dict[str, Any]) -> str:
    """Return the text of a JSON object, without its braces."""
    return compact_json(document)[1:-1]


def card_names(cards: Iterable[Card]) -> list[str]:
    """Return some cards as JSON values."""
    return [_CARD_NAMES[card] for card in cards]


def result_json(result: Result | None) -> dict[str, Any] | None:
    """Return a game's scores and places as JSON values, or None if the game is not over."""
    if result is None:
        return None
    return {"scores": result.scores, "places": result.places}
