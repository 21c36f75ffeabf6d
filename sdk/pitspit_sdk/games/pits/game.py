"""A game of Pits.

Hands stay sorted. Every card is in a hand, in `played` or in `offered`. A seat with one legal move, or one
that has forfeited, is never asked, and its move makes the same event as any other.
"""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Self, cast

from pitspit_sdk.games import chance
from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card, cards_text
from pitspit_sdk.games.machine import Machine, Move, Result, Watcher, places_by
from pitspit_sdk.games.pits.listing import lister_for
from pitspit_sdk.games.pits.melds import Meld, comparison, readings
from pitspit_sdk.games.pits.rules import POINTS_BY_PLACE, SEATS, Rules
from pitspit_sdk.games.pits.values import (
    PASS,
    Choice,
    Finish,
    Pass,
    Phase,
    RoundEnd,
    RoundStart,
    Transfer,
    TrickEnd,
    TrickMove,
    Turn,
)

_PASSES = [TrickMove(seat, None) for seat in range(SEATS)]
_SEATS_AFTER = [[(seat + step) % SEATS for step in range(1, SEATS + 1)] for seat in range(SEATS)]


def deal(key: bytes, round_number: int, dealer: int) -> list[list[Card]]:
    """The five hands. Whoever deals, they differ by one card at most."""
    deck = chance.shuffle(key, f"pits/round/{round_number}", DECK_WITH_JOKERS)
    hands = [deck[10 * seat : 10 * seat + 10] for seat in range(SEATS)]
    for seat, card in enumerate(deck[50:]):
        hands[SEATS - 1 if seat == dealer else seat].append(card)
    return [sorted(hand) for hand in hands]


class Game(Machine[Rules]):
    name = "pits"
    seats = SEATS
    rules_type = Rules

    def _prepare(self, key: bytes, rules: Rules, watcher: Watcher | None) -> None:
        super()._prepare(key, rules, watcher)
        self.round = 0
        self.dealer = 0
        self.phase: Phase = "play"
        self.hands: list[list[Card]] = []
        self.scores = (0,) * SEATS
        self.top: Meld | None = None
        self.top_seat: int | None = None
        self.played: tuple[Card, ...] = ()
        self.out: tuple[int, ...] = ()
        self.last_order: tuple[int, ...] = ()
        self.offered: tuple[Card, ...] = ()
        self._lister = lister_for(rules)
        self._mover = 0
        self._choosers: tuple[int, ...] = ()
        self._chosen: dict[int, Card] = {}

    @classmethod
    def imagine(cls, turn: Turn, random: Random, known: Mapping[int, Iterable[Card]] | None = None) -> Self:
        """A game that agrees with all that `turn` shows, with the hidden cards dealt at random.

        `known` gives, by seat, cards to put in other hands: ones seen in the exchange, or your own guesses.
        """
        hands = [list((known or {}).get(seat, ())) for seat in range(SEATS)]
        hands[turn.seat] = list(turn.hand)
        placed = [card for cards in (*hands, turn.played, turn.offered) for card in cards]
        hidden = sorted(set(DECK_WITH_JOKERS).difference(placed))
        overfull = any(len(hand) > size for hand, size in zip(hands, turn.hand_sizes, strict=True))
        if overfull or len(placed) + len(hidden) != len(DECK_WITH_JOKERS):
            raise ValueError(
                "known must name each card once, only hidden cards, and no more than a hand holds"
            )
        random.shuffle(hidden)
        for hand, size in zip(hands, turn.hand_sizes, strict=True):
            hand += [hidden.pop() for _ in range(size - len(hand))]
            hand.sort()

        game = cls.__new__(cls)
        game._prepare(random.randbytes(chance.KEY_BYTES), turn.rules, None)
        game.round, game.dealer, game.phase, game.hands = turn.round, turn.dealer, turn.phase, hands
        game.scores, game.top, game.top_seat, game.played = turn.scores, turn.top, turn.top_seat, turn.played
        game.out, game.last_order, game.offered = turn.out, turn.last_order, turn.offered
        game.forfeited, game._mover = turn.forfeited, turn.seat
        pairs = {"give": turn.last_order[3:], "discard": turn.last_order[:2]}
        game._choosers = pairs.get(turn.phase, (turn.seat,))
        game._advance()
        return game

    @classmethod
    def top_score(cls, rules: Rules) -> float:
        return POINTS_BY_PLACE[0] * rules.rounds

    @property
    def stage(self) -> str:
        return f"round {self.round}"

    def turn(self, seat: int, time_left_ms: int = 0) -> Turn:
        return Turn(
            seat,
            cast("tuple[Meld | Pass | Choice, ...]", self.legal(seat)),
            self.unseen(seat),
            time_left_ms,
            self.rules,
            self.phase,
            self.round,
            self.dealer,
            tuple(self.hands[seat]),
            tuple(map(len, self.hands)),
            self.scores,
            self.top,
            self.top_seat,
            self.played,
            self.out,
            self.last_order,
            self.offered,
            self.forfeited,
        )

    def forfeit(self, seats: Sequence[int]) -> None:
        self.scores = tuple(0 if seat in seats else score for seat, score in enumerate(self.scores))
        self._mark_forfeits(seats)
        for seat in seats:
            if seat in self._open:
                self._apply(seat, self._fallback(self._close(seat)))
        self._advance()

    def _begin(self) -> None:
        self._start_round()
        self._advance()

    def _take(self, seat: int, move: Move, thinking_us: int, struck: bool) -> None:
        self._apply(seat, move)
        self._advance()

    def _fallback(self, legal: tuple[Move, ...]) -> Move:
        return PASS if legal[-1] is PASS else legal[0]

    def _advance(self) -> None:
        while not self._open and self.result is None:
            if self.phase == "play":
                melds = self._lister.melds(self.hands[self._mover], self.top)
                self._ask(self._mover, tuple(melds) if self.top is None else (*melds, PASS))
            else:
                for seat, cards in [(seat, self._cards_to_choose(seat)) for seat in self._choosers]:
                    self._ask(seat, tuple(map(Choice, cards)))

    def _ask(self, seat: int, legal: tuple[Move, ...]) -> None:
        if len(legal) == 1 or seat in self.forfeited:
            self._apply(seat, self._fallback(legal))
        else:
            self._open[seat] = legal

    def _apply(self, seat: int, move: Move) -> None:
        if type(move) is Meld:
            self._play(seat, move)
        elif type(move) is Choice:
            self._choose(seat, move.card)
        else:
            self._emit(_PASSES[seat])
            self._move_on(seat)

    def _play(self, seat: int, meld: Meld) -> None:
        hand = self.hands[seat]
        for card in meld.cards:
            hand.remove(card)
        self.played += meld.cards
        self.top, self.top_seat = meld, seat
        self._emit(TrickMove(seat, meld))
        if not hand:
            self._go_out(seat)
        if len(self.out) == SEATS - 1:
            self._end_round()
        else:
            self._move_on(seat)

    def _move_on(self, seat: int) -> None:
        """Give the turn to the next seat with cards. Coming round to the top meld's player ends the trick."""
        winner = None
        for other in _SEATS_AFTER[seat]:
            if other == self.top_seat:
                winner = other
            if self.hands[other]:
                self._mover = other
                break
        if winner is not None:
            self.top = self.top_seat = None
            self._emit(TrickEnd(winner, self._mover))

    def _go_out(self, seat: int) -> None:
        points = 0 if seat in self.forfeited else POINTS_BY_PLACE[len(self.out)]
        self.out += (seat,)
        self.scores = tuple(score + points * (other == seat) for other, score in enumerate(self.scores))
        self._emit(Finish(seat, len(self.out), points))

    def _start_round(self) -> None:
        self.round += 1
        self.hands = deal(self._key, self.round, self.dealer)
        self.top = self.top_seat = None
        self.played = self.out = ()
        self._mover = self.dealer
        self.phase, self._choosers = "give" if self.last_order else "play", self.last_order[3:]
        self._emit(RoundStart(self.round, self.dealer))

    def _end_round(self) -> None:
        self.last_order = (*self.out, next(seat for seat in range(SEATS) if self.hands[seat]))
        self._emit(RoundEnd(self.round, self.last_order, self.scores))
        if self.round == self.rules.rounds:
            standing = [-1 if seat in self.forfeited else score for seat, score in enumerate(self.scores)]
            self.result = Result(self.scores, places_by(standing), f"round {self.round} was the last")
            return
        self.dealer = self.last_order[2] if self.rules.next_dealer == "third" else (self.dealer + 1) % SEATS
        self._start_round()

    def _cards_to_choose(self, seat: int) -> Sequence[Card]:
        hand = self.hands[seat]
        if self.phase == "give":
            return [card for card in hand if card.rank == hand[-1].rank]
        return self.offered if self.phase == "pick" else hand

    def _choose(self, seat: int, card: Card) -> None:
        if self.phase == "pick":
            self._pick(seat, card)
            return
        # Neither card moves until both are chosen, so that neither seat sees the other's choice.
        self._chosen[seat] = card
        if len(self._chosen) < len(self._choosers):
            return
        for chooser in self._choosers:
            given = self._chosen.pop(chooser)
            self.hands[chooser].remove(given)
            self.offered = tuple(sorted((*self.offered, given)))
            self._emit(Transfer(chooser, self.phase, given))
        self._choosers = (self.last_order[0 if self.phase == "give" else 3],)
        self.phase = "pick"

    def _pick(self, seat: int, card: Card) -> None:
        place = self.last_order.index(seat)
        left_over = next(other for other in self.offered if other != card)
        for taker, taken in ((seat, card), (self.last_order[place + 1], left_over)):
            self.hands[taker] = sorted((*self.hands[taker], taken))
            self.offered = tuple(other for other in self.offered if other != taken)
            self._emit(Transfer(taker, "pick", taken))
        if place == 0:
            self.phase, self._choosers = "discard", self.last_order[:2]
        else:
            self.phase, self._choosers, self._mover = "play", (), self.dealer

    def _why_not(self, seat: int, move: Move) -> str:
        hand = self.hands[seat]
        if self.phase != "play":
            if not isinstance(move, Choice):
                return f"{move} is not a choice of one card to {self.phase}"
            if self.phase == "pick":
                return f"{move} is not one of the offered cards, {cards_text(self.offered)}"
            if move.card not in hand:
                return f"{move} is not in its hand"
            return f"{move} is not its highest card: {hand[-1]} is higher"
        if isinstance(move, Pass):
            return "a leader may not pass"
        if not isinstance(move, Meld):
            return f"{move} is neither a meld nor a pass"
        if missing := [card for card in move.cards if card not in hand]:
            return f"{cards_text(missing)} {'is' if len(missing) == 1 else 'are'} not in its hand"
        if self.top is None or move not in readings(move.cards):
            return f"{cards_text(move.cards)} is not the meld that those cards make"
        return f"{move} does not beat {self.top}: {comparison(move, self.top, self.rules)}"
