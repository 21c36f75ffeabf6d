"""A game of Pits, as a state machine. docs/reference/pits.md gives the rules.

Every round but the first starts with the exchange, which uses the places of the round before:
- give: the fourth and the fifth each give up a card of their highest rank.
- pick: the first picks one of those two cards, and the second gets the other.
- discard: the first and the second each give up any card.
- pick: the fourth picks one of those two cards, and the fifth gets the other.

Then the phase is "play": the seats play tricks, until only one of them has cards left.

Invariants:
- Hands stay sorted.
- Every card is in a hand, in `played` or in `offered`.
- A seat that has only one legal move, or has forfeited, is never asked. The move that is made for it gives
  the same event as any other move.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random
from typing import Self

from pitspit_sdk.games import chance
from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card, cards_text
from pitspit_sdk.games.machine import (
    GameStateMachine,
    IllegalMove,
    Move,
    Result,
    Watcher,
    is_among,
    places_from_scores,
)
from pitspit_sdk.games.pits.guessing import guess_hands
from pitspit_sdk.games.pits.listing import ONLY_PASS, SINGLES, Leads, lister_for
from pitspit_sdk.games.pits.melds import Meld, explain_comparison, readings
from pitspit_sdk.games.pits.position import Position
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

# Only a few of these values exist, and finding one is quicker than creating it.
_CHOICES = {card: Choice(card) for card in DECK_WITH_JOKERS}
_TRICK_ENDS = [[TrickEnd(winner, leader) for leader in range(SEATS)] for winner in range(SEATS)]
_PASSES = [TrickMove(seat, None) for seat in range(SEATS)]
_SINGLES_PLAYED = [{card: TrickMove(seat, meld) for card, meld in SINGLES.items()} for seat in range(SEATS)]
# For each seat, all the seats in the order of play: from the next one, round to that seat itself.
_SEATS_AFTER = [[*range(seat + 1, SEATS), *range(seat + 1)] for seat in range(SEATS)]


def deal(key: bytes, round_number: int, dealer: int) -> list[list[Card]]:
    """Return the five sorted hands of a round.

    Each seat gets ten cards, and each seat but the dealer gets one more. A different dealer changes a hand by
    one card at most.
    """
    deck = chance.shuffle(key, f"pits/round/{round_number}", DECK_WITH_JOKERS)
    hands = [deck[10 * seat : 10 * seat + 10] for seat in range(SEATS)]
    for seat, card in enumerate(deck[50:]):
        receiver = SEATS - 1 if seat == dealer else seat
        hands[receiver].append(card)
    return [sorted(hand) for hand in hands]


class Game(GameStateMachine[Rules]):
    """A game of Pits that you can step through. Make one with `Game.new` or `Game.imagine`."""

    name = "pits"
    seats = SEATS
    rules_type = Rules

    # These have their first values here, because a game that an older version pickled lacks them.
    exchange: tuple[Transfer, ...] = ()
    _is_rollout = False  # A rollout builds no events for its tricks, and does not start another round.

    def _init_state(self, key: bytes, rules: Rules, watcher: Watcher | None) -> None:
        super()._init_state(key, rules, watcher)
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
        self._is_rollout = False
        self._mover = 0  # The seat whose turn it is in a trick.
        self._choosers: tuple[int, ...] = ()  # The seats that choose a card in this step of the exchange.
        self._chosen: dict[int, Card] = {}  # Their choices so far, which are still secret.

    @classmethod
    def imagine(
        cls,
        turn: Turn,
        random: Random,
        known: Mapping[int, Iterable[Card]] | None = None,
        *,
        remember: bool = False,
    ) -> Self:
        """Return a game that matches everything `turn` shows. The hidden cards are dealt at random.

        With `remember`, the hands also match the exchange: a seat holds the card that it picked, and no
        other card above the one that it gave. `known` maps other seats to cards that they must hold, such as
        your own guesses. Raises ValueError if those seats cannot hold those cards.
        """
        hands = guess_hands(turn, random, known or {}, remember)
        game = cls.__new__(cls)
        game._init_state(random.randbytes(chance.KEY_BYTES), turn.rules, None)
        game.round = turn.round
        game.dealer = turn.dealer
        game.phase = turn.phase
        game.hands = hands
        game.scores = turn.scores
        game.top = turn.top
        game.top_seat = turn.top_seat
        game.played = turn.played
        game.out = turn.out
        game.last_order = turn.last_order
        game.offered = turn.offered
        game.forfeited = turn.forfeited
        game.exchange = turn.exchange
        game._mover = turn.seat
        if turn.phase == "give":
            game._choosers = turn.last_order[3:]
        elif turn.phase == "discard":
            game._choosers = turn.last_order[:2]
        else:
            game._choosers = (turn.seat,)
        game._advance()
        return game

    @classmethod
    def top_score(cls, rules: Rules) -> float:
        """Return the score of a seat that wins every round."""
        return POINTS_BY_PLACE[0] * rules.rounds

    @property
    def stage(self) -> str:
        return f"round {self.round}"

    def turn(self, seat: int, time_left_ms: int = 0) -> Turn:
        """Return this seat's question. A seat that is not being asked gets its view, with no legal moves."""
        # This runs for every question, so the arguments go by position.
        return Turn(
            seat,
            self._open.get(seat, ()),  # type: ignore[arg-type]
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
            self.exchange,
        )

    def rollout(
        self,
        policy: Callable[[Position], Move],
        first: tuple[int, Move] | None = None,
        points: Sequence[float] = POINTS_BY_PLACE,
    ) -> tuple[float, ...]:
        """Play the rest of this round in a copy of the game, and return each seat's points for the round.

        `first` is a seat and the move that it makes first. `policy` chooses all the other moves. `points` is
        what each of the five places is worth. Play stops when the places that are left are all worth the
        same. Raises IllegalMove.
        """
        if len(points) != SEATS:
            raise ValueError(f"points must have a number for each of the {SEATS} places, not {points!r}")
        places = SEATS - 1
        while places and points[places - 1] == points[-1]:
            places -= 1

        game = self.copy()
        game._is_rollout = True
        if first is not None:
            game.answer(*first)
        game._follow_policy(policy, places)

        won = [points[-1]] * SEATS
        for seat, worth in zip(game.out, points, strict=False):
            won[seat] = worth
        for seat in game.forfeited:
            won[seat] = 0
        return tuple(won)

    def forfeit(self, seats: Sequence[int]) -> None:
        """Set these seats' scores to 0. The game goes on, and makes fallback moves for them."""
        self.scores = tuple(0 if seat in seats else score for seat, score in enumerate(self.scores))
        self._mark_forfeits(seats)
        for seat in seats:
            if seat in self._open:
                legal = self._close_question(seat)
                self._apply_move(seat, self._fallback_move(legal))
        self._advance()

    def _start_game(self) -> None:
        self._start_round()
        self._advance()

    def _take_move(self, seat: int, move: Move, thinking_us: int, struck: bool) -> None:
        self._apply_move(seat, move)
        self._advance()

    def _fallback_move(self, legal: tuple[Move, ...]) -> Move:
        """Return a pass if that is legal, and otherwise the first legal move."""
        return PASS if legal[-1] is PASS else legal[0]

    def _advance(self) -> None:
        """Play on until a seat must be asked, or the game is over."""
        while not self._open and self.result is None:
            if self.phase == "play":
                seat = self._mover
                legal = self._lister.moves(self.hands[seat], self.top, seat)
                if legal is ONLY_PASS:  # This is the most common case, so it skips `_ask`.
                    self._apply_move(seat, PASS)
                else:
                    self._ask(seat, legal)
            else:
                # List all the options first, because `_ask` may make a move, which can change the phase.
                options = [(seat, self._cards_to_choose(seat)) for seat in self._choosers]
                for seat, cards in options:
                    self._ask(seat, tuple(map(_CHOICES.__getitem__, cards)))

    def _follow_policy(self, policy: Callable[[Position], Move], places: int) -> None:
        """Make the moves that the policy chooses, until this many seats are out."""
        position = Position(self)
        while self.phase != "play":
            seat = position.seat = self.asking[0]
            position.legal = self._open[seat]  # type: ignore[assignment]
            self.answer(seat, policy(position))

        # Nearly all the time of a rollout is spent in this loop. It opens no questions.
        self._open.clear()
        lister = self._lister
        legal: Sequence[Meld | Pass]
        while len(self.out) < places:
            seat = self._mover
            hand = self.hands[seat]
            if self.top is None:
                legal = Leads(lister, hand, seat)
                has_choice = len(hand) > 1
            else:
                legal = lister.moves(hand, self.top)
                has_choice = legal is not ONLY_PASS
            if not has_choice:
                self._apply_move(seat, legal[0])
            elif seat in self.forfeited:
                self._apply_move(seat, self._fallback_move(tuple(legal)))
            else:
                position.seat = seat
                position.legal = legal
                move = policy(position)
                is_legal = move in legal if self.top is None else is_among(move, legal)
                if not is_legal:
                    raise IllegalMove(self._explain_illegal(seat, move))
                self._apply_move(seat, move)

    def _ask(self, seat: int, legal: tuple[Move, ...]) -> None:
        """Open a question, or move for the seat at once if it has no choice or has forfeited."""
        if len(legal) == 1:
            self._apply_move(seat, legal[0])
        elif seat in self.forfeited:
            self._apply_move(seat, self._fallback_move(legal))
        else:
            self._open[seat] = legal

    def _apply_move(self, seat: int, move: Move) -> None:
        """Make one legal move, without asking the next seat. This may finish a trick, a hand or the round."""
        hands = self.hands
        if type(move) is Meld:
            hand = hands[seat]
            cards = move.cards
            for card in cards:
                hand.remove(card)
            self.played += cards
            self.top = move
            self.top_seat = seat
            if not self._is_rollout:
                self._emit(_SINGLES_PLAYED[seat][card] if len(cards) == 1 else TrickMove(seat, move))
            if not hand:
                self._go_out(seat)
                if len(self.out) == SEATS - 1:
                    self._end_round()
                    return
        elif type(move) is Choice:
            self._choose(seat, move.card)
            return
        elif not self._is_rollout:
            self._emit(_PASSES[seat])

        # The next seat that has cards gets the turn. The trick ends if the turn reaches or passes the seat
        # that played the top meld.
        winner = None
        for other in _SEATS_AFTER[seat]:
            if other == self.top_seat:
                winner = other
            if hands[other]:
                self._mover = other
                break
        if winner is not None:
            self.top = None
            self.top_seat = None
            if not self._is_rollout:
                self._emit(_TRICK_ENDS[winner][self._mover])

    def _go_out(self, seat: int) -> None:
        """Give a seat that has played its last card its place and its points."""
        points = 0 if seat in self.forfeited else POINTS_BY_PLACE[len(self.out)]
        self.out += (seat,)
        scores = list(self.scores)
        scores[seat] += points
        self.scores = tuple(scores)
        self._emit(Finish(seat, len(self.out), points))

    def _start_round(self) -> None:
        self.round += 1
        self.hands = deal(self._key, self.round, self.dealer)
        self.top = None
        self.top_seat = None
        self.played = ()
        self.out = ()
        self.exchange = ()
        self._mover = self.dealer
        self.phase = "give" if self.last_order else "play"  # The first round has no exchange.
        self._choosers = self.last_order[3:]
        self._emit(RoundStart(self.round, self.dealer))

    def _end_round(self) -> None:
        """Record the places of the round. Then start the next round, or end the game."""
        last_seat = next(seat for seat in range(SEATS) if self.hands[seat])
        self.last_order = (*self.out, last_seat)
        self._emit(RoundEnd(self.round, self.last_order, self.scores))
        if self.round == self.rules.rounds or self._is_rollout:
            # A seat that forfeited ranks below a seat that scored 0.
            ranking = [-1 if seat in self.forfeited else score for seat, score in enumerate(self.scores)]
            self.result = Result(self.scores, places_from_scores(ranking), f"round {self.round} was the last")
            return
        if self.rules.next_dealer == "third":
            self.dealer = self.last_order[2]
        else:
            self.dealer = (self.dealer + 1) % SEATS
        self._start_round()

    def _cards_to_choose(self, seat: int) -> Sequence[Card]:
        """Return the cards that a seat may choose from in this step of the exchange."""
        hand = self.hands[seat]
        if self.phase == "give":
            return [card for card in hand if card.rank == hand[-1].rank]
        return self.offered if self.phase == "pick" else hand

    def _choose(self, seat: int, card: Card) -> None:
        """Take a seat's choice in the exchange."""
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
            self._record_transfer(Transfer(chooser, self.phase, given))
        picker = self.last_order[0] if self.phase == "give" else self.last_order[3]
        self._choosers = (picker,)
        self.phase = "pick"

    def _pick(self, seat: int, card: Card) -> None:
        """Give a seat the offered card that it picked. The seat one place below it gets the other card."""
        picker_index = self.last_order.index(seat)
        seat_below = self.last_order[picker_index + 1]
        other_card = next(other for other in self.offered if other != card)
        for receiver, received in ((seat, card), (seat_below, other_card)):
            self.hands[receiver] = sorted((*self.hands[receiver], received))
            self.offered = tuple(other for other in self.offered if other != received)
            self._record_transfer(Transfer(receiver, "pick", received))
        if picker_index == 0:
            self.phase = "discard"
            self._choosers = self.last_order[:2]
        else:
            self.phase = "play"
            self._choosers = ()
            self._mover = self.dealer

    def _record_transfer(self, transfer: Transfer) -> None:
        self.exchange += (transfer,)
        self._emit(transfer)

    def _explain_illegal(self, seat: int, move: Move) -> str:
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
        missing = [card for card in move.cards if card not in hand]
        if missing:
            verb = "is" if len(missing) == 1 else "are"
            return f"{cards_text(missing)} {verb} not in its hand"
        if self.top is None or move not in readings(move.cards):
            return f"{cards_text(move.cards)} is not the meld that those cards make"
        return f"{move} does not beat {self.top}: {explain_comparison(move, self.top, self.rules)}"
