"""Judging whether some cards are a Pits meld, and whether they beat another meld."""

from dataclasses import dataclass
from typing import Any

from pitspit_sdk.games.cards import Card, cards_text, parse_cards, rank_letter
from pitspit_sdk.games.pits.melds import (
    cards_in_laying_order,
    explain_comparison,
    explain_no_meld,
    rank_span,
    shape_name,
)
from pitspit_sdk.pits import Meld, Rules, beats, readings
from referee.common.errors import InputError


@dataclass(frozen=True)
class Judgement:
    """The answer of `pitspit judge`. `yes` says whether the cards are a meld, or beat `on` if it is given."""

    yes: bool
    reason: str
    readings: list[Meld]
    on: list[Meld]
    rules: Rules

    def lines(self) -> list[str]:
        """Return the judgement as lines for a terminal."""
        lines = []
        for label, melds in (("Cards:", self.readings), ("On:", self.on)):
            for index, meld in enumerate(melds):
                start = label if index == 0 else "or"
                lines.append(f"{start:<7}{_describe(meld, self.rules)}")
        answer = "Yes" if self.yes else "No"
        lines.append(f"{answer}: {self.reason}.")
        return lines

    def document(self) -> dict[str, Any]:
        """Return the judgement as JSON values."""
        return {
            "verdict": self.yes,
            "reason": self.reason,
            "readings": [_reading_document(meld, self.rules) for meld in self.readings],
            "on": [_reading_document(meld, self.rules) for meld in self.on],
        }


def judge(typed: str, typed_on: str | None, rules: Rules) -> Judgement:
    """Judge the cards that a user typed, alone or against the meld `typed_on`.

    Raises InputError if the cards cannot be on one table, or if `typed_on` is no meld.
    """
    cards = _read_cards(typed)
    melds = readings(cards)
    tops = [] if typed_on is None else _melds_to_beat(_read_cards(typed_on), cards)
    if not melds:
        yes = False
        reason = explain_no_meld(cards)
    elif not tops:
        yes = True
        reason = f"{cards_text(cards)} may be played as {_shapes(melds)}"
    else:
        yes, reason = _compare(melds, tops, rules)
    return Judgement(yes=yes, reason=reason, readings=melds, on=tops, rules=rules)


def _read_cards(typed: str) -> tuple[Card, ...]:
    """Read one or more different cards. Raises InputError."""
    try:
        cards = parse_cards(typed)
    except ValueError as error:
        raise InputError(str(error)) from None
    if not cards:
        raise InputError("Name at least one card, as in: pitspit judge 9h 9s --on 8c 8d")
    repeated = sorted({card for card in cards if cards.count(card) > 1})
    if repeated:
        raise InputError(f"Each card exists once: name {cards_text(repeated)} only once.")
    return cards


def _melds_to_beat(top_cards: tuple[Card, ...], played_cards: tuple[Card, ...]) -> list[Meld]:
    """Return each meld that the cards on the table can be. Raises InputError if there is none."""
    shared = sorted(set(played_cards) & set(top_cards))
    if shared:
        raise InputError(f"Both melds have {cards_text(shared)}, but each card exists once. Change a suit.")
    tops = readings(top_cards)
    if not tops:
        raise InputError(f"--on needs a meld to beat, and {explain_no_meld(top_cards)}.")
    return tops


def _compare(melds: list[Meld], tops: list[Meld], rules: Rules) -> tuple[bool, str]:
    """Say whether the cards win in some shape, and give the reason for each shape, the winning ones first."""
    pairs = [(meld, top) for meld in melds for top in tops if meld.shape == top.shape]
    if not pairs:
        return False, f"{_shapes(melds)} cannot be played on {_shapes(tops)}, since the shapes must match"
    wins = []
    losses = []
    for meld, top in pairs:
        why = explain_comparison(meld, top, rules)
        if beats(meld, top, rules):
            wins.append(f"{meld} beats {top}: {why}")
        else:
            losses.append(f"{meld} does not beat {top}: {why}")
    return bool(wins), ". In another shape, ".join(wins + losses)


def _shapes(melds: list[Meld]) -> str:
    return " or ".join(f"a {shape_name(*meld.shape)}" for meld in melds)


def _ranks_of_wilds(meld: Meld, rules: Rules) -> dict[str, str | None]:
    """Return the rank that each wild card stands for, or None for one that ranks above the ace."""
    above_ace = rules.lone_wilds == "high" and meld.cards[0].is_wild
    ranks = [rank for rank in rank_span(meld) for _ in range(meld.cards_per_rank)]
    laid_out = zip(cards_in_laying_order(meld), ranks, strict=True)
    return {str(card): None if above_ace else rank_letter(rank) for card, rank in laid_out if card.is_wild}


def _describe(meld: Meld, rules: Rules) -> str:
    """Describe a meld in one line."""
    wilds = _ranks_of_wilds(meld, rules)
    facts = [shape_name(*meld.shape)]
    if None in wilds.values():
        facts.append("wild and alone, so above the ace")
    else:
        span = [rank_letter(rank) for rank in rank_span(meld)]
        facts.append(f"{span[0]} to {span[-1]}" if meld.ranks > 1 else f"rank {span[0]}")
        facts += [f"{wild} stands for {rank}" for wild, rank in wilds.items()]
        if not wilds:
            facts.append("natural")
    if meld.cards_per_rank == 1 and meld.ranks > 1:
        facts.append("one suit" if meld.one_suit else "mixed suits")
    return f"{cards_text(cards_in_laying_order(meld))}: {', '.join(facts)}"


def _reading_document(meld: Meld, rules: Rules) -> dict[str, Any]:
    wilds = _ranks_of_wilds(meld, rules)
    return {
        "cards": [str(card) for card in cards_in_laying_order(meld)],
        "shape": shape_name(*meld.shape),
        "cards_per_rank": meld.cards_per_rank,
        "ranks": meld.ranks,
        "top_rank": None if None in wilds.values() else rank_letter(meld.top_rank),
        "natural": meld.natural,
        "one_suit": meld.one_suit,
        "wilds": wilds,
    }
