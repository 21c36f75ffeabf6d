"""Describing and drawing a recorded game of Pits."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pitspit_sdk import pits
from pitspit_sdk.games.cards import cards_text, rank_letter
from pitspit_sdk.games.machine import Event, Malformed
from pitspit_sdk.games.pits.melds import cards_in_laying_order, explain_comparison, rank_span, shape_name
from pitspit_sdk.protocol.basics import CARDS
from pitspit_sdk.protocol.moves import move_message
from referee.games.history import History, RuledMove

_MELDS = (
    "A meld is a single, a set of one rank, a run of 3 or more consecutive ranks, or such a run of equal "
    "sets. Ranks go from 3 to ace and do not wrap. Twos and jokers are wild, but a two may not stand in a "
    "run of single cards. Wilds stand as high as they can, and a move names its shape."
)
_EXCHANGE = {
    "give": "Fourth and fifth each give up their highest card: RJ, BJ, two, ace, and so down to 3.",
    "pick": "First picks one of the two cards given up, and fourth one of the two discarded.",
    "discard": "First and second each discard any one card, neither seeing the other's choice.",
}

_hand_text = lru_cache(maxsize=16)(cards_text)  # most events change no hand


class PitsHistory(History[RuledMove]):
    """A recorded game of Pits."""

    round_word = "round"
    round_start = pits.RoundStart
    made_by_a_move = (pits.TrickMove, pits.Transfer)
    forfeit_cost = ": the seat scores 0, and the referee moves for it to the end"
    _trick: tuple[tuple[int, str], ...] = ()
    _passed: tuple[int, ...] = ()

    def _on_game_event(self, game: pits.Game, event: Event) -> None:
        super()._on_game_event(game, event)
        # The hands are shown as they were dealt, and again once the last card of the exchange is taken.
        picker = event.seat if isinstance(event, pits.Transfer) and event.phase == "pick" else None
        if isinstance(event, pits.RoundStart) or picker in game.last_order[-1:]:
            self.hands[len(game.events) - 1] = [list(hand) for hand in game.hands]

    def table_for_viewer(self, game: pits.Game, event: Event) -> dict[str, Any]:
        match event:
            case pits.TrickMove(seat, None):
                self._passed = (*self._passed, seat)
            case pits.TrickMove(seat, pits.Meld() as meld):
                self._trick = (*self._trick, (seat, cards_text(cards_in_laying_order(meld))))
                self._passed = ()
            case pits.TrickEnd() | pits.RoundStart():
                self._trick = ()
                self._passed = ()
        return {
            **{f"own{seat}": _hand_text(tuple(hand)) for seat, hand in enumerate(game.hands)},
            **{f"size{seat}": len(hand) for seat, hand in enumerate(game.hands)},
            "trick": self._trick,
            "passed": self._passed,
            "offered": cards_text(game.offered),
            "dealer": game.dealer,
            "scores": game.scores,
            "out": game.out,
        }

    def saw(self, move: RuledMove) -> str:
        turn = move.turn
        names = self.names
        if turn.phase == "pick":
            task = f"It had to pick one of {cards_text(turn.offered)}."
        elif turn.phase == "give":
            task = "It had to give up its highest card."
        elif turn.phase == "discard":
            task = "It had to discard a card."
        elif turn.top is None or turn.top_seat is None:
            task = "It had the lead."
        else:
            task = f"To beat: {turn.top}, from {names[turn.top_seat]}."
        others = ", ".join(
            f"{names[seat]} {size}" for seat, size in enumerate(turn.hand_sizes) if seat != turn.seat
        )
        return f"Its hand: {cards_text(turn.hand)}. {task} Cards in the other hands: {others}."

    def rule(self, move: RuledMove) -> str:
        turn = move.turn
        sent = move.entry.reply.move
        if turn.phase != "play":
            return _EXCHANGE[turn.phase]
        if isinstance(sent, Malformed):
            return _MELDS
        if turn.top is None:
            return "A leader plays any meld from its own hand, and may not pass."
        if not isinstance(sent, pits.Meld):
            return (
                "A seat beats the top meld or passes. It may pass when it could play, and play again later."
            )
        tests = [
            "its top rank",
            "natural over a meld with a wild",
            "one suit over mixed (runs of single cards)",
        ]
        if turn.rules.suited_runs == "outrank":
            tests.insert(0, tests.pop())  # the suit is then tested first
        wilds = "rank above the ace" if turn.rules.lone_wilds == "high" else "stand for aces"
        return (
            "A meld from the seat's own hand beats one of the same shape if it is higher on the first of "
            f"these that differs: {'; '.join(tests)}. An equal meld does not beat. "
            f"Wilds with no other card {wilds}."
        )

    def why_legal(self, move: RuledMove) -> str:
        turn = move.turn
        sent = move.made
        if not isinstance(sent, pits.Meld):
            return ""
        text = f": a {shape_name(*sent.shape)}"
        if sent.ranks > 1:
            text += ", " + "-".join(map(rank_letter, rank_span(sent)))
        if turn.top is not None:
            text += f". It beats {turn.top}: {explain_comparison(sent, turn.top, turn.rules)}"
        return text

    def malformed(self, move: RuledMove) -> str:
        cards = [CARDS.get(number, number) for number in _sent_numbers(move)]
        return f"{' '.join(map(str, cards))}, as a meld." if cards else super().malformed(move)

    def hint(self, move: RuledMove) -> str:
        cards = sorted(CARDS.get(number, 0) for number in _sent_numbers(move))
        for option in move.turn.legal:
            if isinstance(option, pits.Meld) and list(option.cards) == cards:
                return f" The same cards would have been legal as a {shape_name(*option.shape)}."
        return ""


def _sent_numbers(move: RuledMove) -> Sequence[int]:
    """Return the card numbers in the bot's answer, which need not be real cards."""
    return move_message(move.entry.reply.move).meld.cards
