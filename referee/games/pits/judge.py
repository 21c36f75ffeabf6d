"""Whether some cards are a Pits meld, whether they beat another, and why."""

from dataclasses import dataclass
from typing import Any

from pitspit_sdk.games.cards import Card, cards_text, parse_cards, rank_letter
from pitspit_sdk.games.pits.melds import as_laid, comparison, rank_span, shape_name, why_no_meld
from pitspit_sdk.pits import Meld, Rules, beats, readings
from referee.common.errors import InputError


@dataclass(frozen=True)
class Judgement:
    """`yes` says whether the cards are a meld or, given `on`, whether they beat it in some shape."""

    yes: bool
    reason: str
    readings: list[Meld]
    on: list[Meld]
    rules: Rules

    def lines(self) -> list[str]:
        lines = []
        for label, melds in (("Cards", self.readings), ("On", self.on)):
            for index, meld in enumerate(melds):
                lines.append(f"{'or' if index else label + ':':<7}{_describe(meld, self.rules)}")
        return [*lines, f"{'Yes' if self.yes else 'No'}: {self.reason}."]

    def document(self) -> dict[str, Any]:
        return {
            "verdict": self.yes,
            "reason": self.reason,
            "readings": [_reading_document(meld, self.rules) for meld in self.readings],
            "on": [_reading_document(meld, self.rules) for meld in self.on],
        }


def judge(typed: str, typed_on: str | None, rules: Rules) -> Judgement:
    """Raises InputError for cards that cannot be on one table, or an `on` that is no meld."""
    cards = _cards(typed)
    melds, tops = readings(cards), []
    if typed_on is not None:
        top_cards = _cards(typed_on)
        if shared := sorted(set(cards) & set(top_cards)):
            raise InputError(
                f"Both melds have {cards_text(shared)}, but each card exists once. Change a suit."
            )
        if not (tops := readings(top_cards)):
            raise InputError(f"--on needs a meld to beat, and {why_no_meld(top_cards)}.")
    if not melds:
        yes, reason = False, why_no_meld(cards)
    elif not tops:
        yes, reason = True, f"{cards_text(cards)} may be played as {_shapes(melds)}"
    else:
        yes, reason = _contest(melds, tops, rules)
    return Judgement(yes, reason, melds, tops, rules)


def _cards(typed: str) -> tuple[Card, ...]:
    try:
        cards = parse_cards(typed)
    except ValueError as error:
        raise InputError(str(error)) from None
    if not cards:
        raise InputError("Name at least one card, as in: pitspit judge 9h 9s --on 8c 8d")
    if twice := sorted({card for card in cards if cards.count(card) > 1}):
        raise InputError(f"Each card exists once: name {cards_text(twice)} only once.")
    return cards


def _contest(melds: list[Meld], tops: list[Meld], rules: Rules) -> tuple[bool, str]:
    pairs = [(meld, top) for meld in melds for top in tops if meld.shape == top.shape]
    if not pairs:
        return False, f"{_shapes(melds)} cannot be played on {_shapes(tops)}, since the shapes must match"
    winning = [pair for pair in pairs if beats(*pair, rules)]
    reasons = [
        f"{meld} {'beats' if (meld, top) in winning else 'does not beat'} {top}: "
        + comparison(meld, top, rules)
        for meld, top in sorted(pairs, key=lambda pair: pair not in winning)
    ]
    return bool(winning), ". In another shape, ".join(reasons)


def _shapes(melds: list[Meld]) -> str:
    return " or ".join(f"a {shape_name(*meld.shape)}" for meld in melds)


def _stand_ins(meld: Meld, rules: Rules) -> dict[str, str | None]:
    """The rank that each wild stands for. None for lone wilds that rank above the ace."""
    above_ace = rules.lone_wilds == "high" and meld.cards[0].is_wild
    ranks = [rank for rank in rank_span(meld) for _ in range(meld.cards_per_rank)]
    places = zip(as_laid(meld), ranks, strict=True)
    return {str(card): None if above_ace else rank_letter(rank) for card, rank in places if card.is_wild}


def _describe(meld: Meld, rules: Rules) -> str:
    stand_ins = _stand_ins(meld, rules)
    facts = [shape_name(*meld.shape)]
    if None in stand_ins.values():
        facts.append("wild and alone, so above the ace")
    else:
        span = [rank_letter(rank) for rank in rank_span(meld)]
        facts.append(f"{span[0]} to {span[-1]}" if meld.ranks > 1 else f"rank {span[0]}")
        facts += [f"{wild} stands for {rank}" for wild, rank in stand_ins.items()] or ["natural"]
    if meld.cards_per_rank == 1 and meld.ranks > 1:
        facts.append("one suit" if meld.one_suit else "mixed suits")
    return f"{cards_text(as_laid(meld))}: {', '.join(facts)}"


def _reading_document(meld: Meld, rules: Rules) -> dict[str, Any]:
    stand_ins = _stand_ins(meld, rules)
    return {
        "cards": [str(card) for card in as_laid(meld)],
        "shape": shape_name(*meld.shape),
        "cards_per_rank": meld.cards_per_rank,
        "ranks": meld.ranks,
        "top_rank": None if None in stand_ins.values() else rank_letter(meld.top_rank),
        "natural": meld.natural,
        "one_suit": meld.one_suit,
        "wilds": stand_ins,
    }
