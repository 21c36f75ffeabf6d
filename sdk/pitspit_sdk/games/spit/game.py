"""A game of Spit, as a state machine with a game clock. docs/reference/spit.md gives the rules.

Both seats play at once, so an answer does not take effect straight away. It becomes a flight, with a stamp:
the time on the game clock when it will land. The stamp is the time of the question, plus the counted thinking
time, plus a random time to reach the pile. `_advance` repeats these steps:
- Ask every seat that can move, unless it is waiting or has a move in flight.
- If there is no seat to ask, land the earliest flight. A card that no longer fits is too late, and stays
  where it was.
- If nothing is in flight either, the game is at a standstill. Seats that waited must now move. If none can,
  spit cards are turned up. If there are none, the layout ends.

A layout also ends when a seat has emptied its stocks. Unless that wins the game, the seats slap to share out
the centre piles, and the next layout is dealt.

Invariants:
- The clock counts microseconds. It moves only when no question is open, and then jumps to the earliest stamp.
  So the order in which answers arrive never matters.
- A seat has at most one move in flight.
- A pile is a list, and its top card is the last one.
"""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Self, cast

from pitspit_sdk.games import chance
from pitspit_sdk.games.cards import DECK, Card
from pitspit_sdk.games.machine import GameStateMachine, Move, Result, Watcher, places_from_scores, unfrozen
from pitspit_sdk.games.spit.flight import LANDED, Fate, Flight
from pitspit_sdk.games.spit.rules import NEIGHBOURS, SEATS, STOCK_SIZES, Rules
from pitspit_sdk.games.spit.values import (
    WAIT,
    Landing,
    LayoutEnd,
    LayoutStart,
    Phase,
    Pile,
    Play,
    Row,
    Shift,
    Slap,
    SpitCall,
    Turn,
    Wait,
)

_BOTH_SEATS = (0, 1)
_SLAPS = (Slap(0), Slap(1))
_CARD_MOVES = (Play, Shift)
_EMPTY_PILE = Pile(None, 0)
# Only a few different piles and moves exist, and finding one in a cache is quicker than creating it.
_cached_pile = cache(Pile)
_cached_play = cache(Play)
_cached_shift = cache(Shift)
_UnfrozenLanding = unfrozen(Landing)


def pile(cards: Sequence[Card]) -> Pile:
    """Return what the seats can see of a pile of cards."""
    return _cached_pile(cards[-1], len(cards)) if cards else _EMPTY_PILE


def _landing(seat: int, move: Play | Shift, too_late: bool, revealed: Card | None, time_us: int) -> Landing:
    """Return a Landing. This is quicker than calling the class."""
    landing = _UnfrozenLanding()
    landing.seat = seat
    landing.move = move
    landing.too_late = too_late
    landing.revealed = revealed
    landing.time_us = time_us
    landing.__class__ = Landing
    return landing  # type: ignore[no-any-return]


class Game(GameStateMachine[Rules]):
    """A game of Spit that you can step through. Make one with `Game.new` or `Game.imagine`."""

    name = "spit"
    seats = SEATS
    rules_type = Rules

    def _init_state(self, key: bytes, rules: Rules, watcher: Watcher | None) -> None:
        super()._init_state(key, rules, watcher)
        self.layout = 0
        self.time_us = 0
        self.phase: Phase = "play"
        self.stocks: list[list[list[Card]]] = [[], []]
        self.spit_cards: list[list[Card]] = [[], []]
        self.centres: list[list[Card]] = [[], []]
        self.flights: list[Flight] = []
        """One for each answer taken, in order."""
        self.fates: dict[Flight, Fate] = {}
        self._neighbours = NEIGHBOURS[rules.ace_wraps]
        self._in_flight: dict[int, Flight] = {}  # By seat.
        self._last_played: dict[int, Flight] = {}  # By centre pile: the latest play that landed on it.
        self._waiting: tuple[int, ...] = ()  # The seats that have waited since a card last moved.
        self._rows: dict[int, Row] = {}  # By seat: a cache for `row`.
        self._began_short = [False, False]  # By seat: whether it began this layout with no spit cards.
        # These counts give each random reach, and each tie-break, a label of its own.
        self._move_counts = [0, 0]
        self._ties = 0

    @classmethod
    def imagine(cls, turn: Turn, random: Random) -> Self:
        """Return a game that matches everything `turn` shows. The face-down cards are placed at random.

        In that game the other seat has no move on its way to the table, so it is asked too if it can move.
        """
        rows = (turn.mine, turn.theirs) if turn.seat == 0 else (turn.theirs, turn.mine)
        showing = {seen.top for seen in (*rows[0].stocks, *rows[1].stocks, *turn.centres)}
        hidden = [card for card in DECK if card not in showing]
        random.shuffle(hidden)

        def cards_of(seen: Pile) -> list[Card]:
            """Return a pile's cards, with hidden cards under its top card."""
            if seen.top is None:
                return []
            cards = [hidden.pop() for _ in range(seen.size - 1)]
            cards.append(seen.top)
            return cards

        game = cls.__new__(cls)
        game._init_state(random.randbytes(chance.KEY_BYTES), turn.rules, None)
        game.layout = turn.layout
        game.time_us = turn.time_us
        for seat, row in enumerate(rows):
            game.stocks[seat] = [cards_of(stock) for stock in row.stocks]
        game.centres = [cards_of(centre) for centre in turn.centres]
        for seat, row in enumerate(rows):
            game.spit_cards[seat] = [hidden.pop() for _ in range(row.spit_cards)]
        game._began_short = [not centre for centre in game.centres]
        if turn.phase == "slap":
            game._end_layout(None)
        elif turn.phase == "must_move":
            game._waiting = _BOTH_SEATS
        game._advance()
        return game

    @classmethod
    def top_score(cls, rules: Rules) -> float:
        """Return the score for a win."""
        return 1

    @property
    def stage(self) -> str:
        return f"layout {self.layout}"

    @property
    def last_stamp_us(self) -> int:
        return self.flights[-1].stamp_us

    def row(self, seat: int) -> Row:
        """Return what the seats can see of this seat's cards."""
        if seat not in self._rows:
            self._rows[seat] = Row(tuple(map(pile, self.stocks[seat])), len(self.spit_cards[seat]))
        return self._rows[seat]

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
            self.layout,
            self.time_us,
            self.row(seat),
            self.row(1 - seat),
            (pile(self.centres[0]), pile(self.centres[1])),
        )

    def forfeit(self, seats: Sequence[int]) -> None:
        """End the game. These seats lose."""
        self._open.clear()
        self._drop_flights(None)
        self._mark_forfeits(seats)
        who = "both seats" if len(seats) == SEATS else f"seat {seats[0]}"
        scores = tuple(0.0 if seat in seats else 1.0 for seat in _BOTH_SEATS)
        places = tuple(2 if seat in seats else 1 for seat in _BOTH_SEATS)
        self.result = Result(scores, places, f"{who} forfeited")

    def _start_game(self) -> None:
        deck = chance.shuffle(self._key, "spit/deck", DECK)
        self._start_layout([deck[:26], deck[26:]])
        self._advance()

    def _fallback_move(self, legal: tuple[Move, ...]) -> Move:
        """Return a slap of the larger pile, or a wait if that is legal, or else the first legal move."""
        if self.phase == "slap":
            larger_centre = 1 if len(self.centres[1]) > len(self.centres[0]) else 0
            return _SLAPS[larger_centre]
        return WAIT if legal[-1] is WAIT else legal[0]

    def _take_move(self, seat: int, move: Move, thinking_us: int, struck: bool) -> None:
        """Stamp the move and put it in flight, then play on."""
        rules = self.rules
        counted_us = 0
        if rules.thinking == "measured":
            counted_us = max(0, thinking_us - rules.free_ms * 1000)
        is_wait = type(move) is Wait
        # A wait needs no time to reach a pile. But a wait that comes from a strike gets that time, because a
        # strike must be no quicker than any legal answer.
        reach_us = 0 if is_wait and not struck else self._random_reach_us(seat)
        if is_wait:
            self._waiting += (seat,)
        stamp_us = self.time_us + counted_us + reach_us
        flight = Flight(seat, move, struck, self.time_us, counted_us, reach_us, stamp_us)
        self.flights.append(flight)
        self._in_flight[seat] = flight
        self._advance()

    def _random_reach_us(self, seat: int) -> int:
        """Return the random time that this seat's next move takes to reach its pile."""
        self._move_counts[seat] += 1
        min_us = self.rules.reach_min_ms * 1000
        max_us = self.rules.reach_max_ms * 1000
        label = f"spit/reach/{self.layout}/{seat}/{self._move_counts[seat]}"
        return min_us + chance.random_below(self._key, label, max_us - min_us + 1)

    def _advance(self) -> None:
        """Play on until a seat must be asked, or the game is over."""
        while not self._open and self.result is None:
            if self.phase == "slap":
                self._settle_slap()
                continue
            self.phase = "play"
            for seat in _BOTH_SEATS:
                if seat in self._in_flight or seat in self._waiting:
                    continue
                moves = self._card_moves(seat)
                if moves:
                    self._open[seat] = (*moves, WAIT)
            if self._open:
                return
            if self._in_flight:
                self._land_earliest()
            else:
                self._break_standstill()

    def _break_standstill(self) -> None:
        """Make the waiting seats move. If none can, turn up spit cards, or else end the layout."""
        for seat in _BOTH_SEATS:
            if seat in self._waiting:
                moves = self._card_moves(seat)
                if moves:
                    self._open[seat] = tuple(moves)
        self._waiting = ()
        if self._open:
            self.phase = "must_move"
        elif any(self.spit_cards):
            self._turn_up_spit_cards()
        else:
            self._end_layout(None)

    def _card_moves(self, seat: int) -> list[Move]:
        """Return the plays and then the shifts that this seat can make."""
        stocks = self.stocks[seat]
        left, right = self.centres
        on_left = self._neighbours[left[-1].rank] if left else ()
        on_right = self._neighbours[right[-1].rank] if right else ()
        moves: list[Move] = []
        spaces = []
        for index, stock in enumerate(stocks):
            if not stock:
                spaces.append(index)
                continue
            card = stock[-1]
            rank = card.rank
            if rank in on_left:
                moves.append(_cached_play(card, index, 0))
            if rank in on_right:
                moves.append(_cached_play(card, index, 1))
        if spaces:
            for index, stock in enumerate(stocks):
                if len(stock) > 1:
                    for space in spaces:
                        moves.append(_cached_shift(stock[-1], index, space))
        return moves

    def _earliest_flights(self) -> list[Flight]:
        """Return the flight with the earliest stamp. On a tie, return both, in a random order."""
        if len(self._in_flight) == 1:
            return [*self._in_flight.values()]
        first = self._in_flight[0]
        second = self._in_flight[1]
        if first.stamp_us < second.stamp_us:
            return [first]
        if second.stamp_us < first.stamp_us:
            return [second]
        self._ties += 1
        coin = chance.random_below(self._key, f"spit/tie/{self._ties}", 2)
        return [second, first] if coin else [first, second]

    def _land_earliest(self) -> None:
        """Move the clock to the earliest stamp, and land the flights that have it."""
        for flight in self._earliest_flights():
            self.time_us = flight.stamp_us
            del self._in_flight[flight.seat]
            self.fates[flight] = LANDED
            if isinstance(flight.move, _CARD_MOVES):
                self._land(flight, flight.move)
                if not any(self.stocks[flight.seat]):
                    self._end_layout(flight)
                    return

    def _land(self, flight: Flight, move: Play | Shift) -> None:
        """Move the flight's card, unless it no longer fits its centre pile."""
        seat = flight.seat
        if isinstance(move, Shift):
            target = self.stocks[seat][move.space]
        else:
            target = self.centres[move.centre]
            if move.card.rank not in self._neighbours[target[-1].rank]:
                self.fates[flight] = Fate("too_late", self._last_played[move.centre])
                self._emit(_landing(seat, move, True, None, self.time_us))
                return
            self._last_played[move.centre] = flight
        stock = self.stocks[seat][move.stock]
        target.append(stock.pop())
        self._waiting = ()
        self._update_row(seat, move)
        revealed = stock[-1] if stock else None
        self._emit(_landing(seat, move, False, revealed, self.time_us))

    def _update_row(self, seat: int, move: Play | Shift) -> None:
        """Bring the seat's cached row up to date after its move. Only one or two of its piles changed."""
        row = self._rows.get(seat)
        if row is None:
            return
        stocks = self.stocks[seat]
        piles = list(row.stocks)
        piles[move.stock] = pile(stocks[move.stock])
        if isinstance(move, Shift):
            piles[move.space] = pile(stocks[move.space])
        self._rows[seat] = Row(tuple(piles), row.spit_cards)

    def _turn_up_spit_cards(self) -> None:
        """Turn each seat's next spit card, if it has one, onto its centre pile."""
        turned = tuple(cards.pop() if cards else None for cards in self.spit_cards)
        for centre, card in zip(self.centres, turned, strict=True):
            if card is not None:
                centre.append(card)
        for seat, row in self._rows.items():
            self._rows[seat] = Row(row.stocks, len(self.spit_cards[seat]))
        self._emit(SpitCall(turned, self.time_us))

    def _start_layout(self, cards_by_seat: list[list[Card]]) -> None:
        """Shuffle each seat's cards, deal its stocks, and turn up the first spit cards."""
        self.layout += 1
        self.phase = "play"
        for seat, cards in enumerate(cards_by_seat):
            deck = chance.shuffle(self._key, f"spit/layout/{self.layout}/{seat}", cards)
            self.stocks[seat] = []
            for size in STOCK_SIZES:
                self.stocks[seat].append(deck[:size])
                del deck[:size]
            self.spit_cards[seat] = deck
            self._began_short[seat] = not deck
        self.centres = [[], []]
        self._move_counts = [0, 0]
        self._waiting = ()
        self._rows.clear()
        self._emit(LayoutStart(self.layout, (self.row(0), self.row(1)), self.time_us))
        self._turn_up_spit_cards()

    def _drop_flights(self, rival: Flight | None) -> None:
        """Cancel the moves that are still in flight. `rival` is the move that came first, if any."""
        for flight in self._in_flight.values():
            self.fates[flight] = Fate("dropped", rival)
        self._in_flight.clear()

    def _end_layout(self, last_move: Flight | None) -> None:
        """End the game if a seat has won. Otherwise ask for the slap."""
        self._drop_flights(last_move)
        slappers: Sequence[int] = _BOTH_SEATS
        for seat in _BOTH_SEATS:
            if any(self.stocks[seat]):
                continue
            may_win_now = self.rules.win == "any_layout" or self._began_short[seat]
            if may_win_now and not self.spit_cards[seat]:
                self._end_game(seat, f"seat {seat} has no stock cards and no spit cards")
                return
            if self.rules.slap == "finisher":
                slappers = (seat,)
        self.phase = "slap"
        self._open = dict.fromkeys(slappers, _SLAPS)

    def _settle_slap(self) -> None:
        """Share out the centre piles. Then start the next layout, or end the game."""
        winner, centre = self._slap_winner()
        self.time_us = winner.stamp_us
        del self._in_flight[winner.seat]
        self.fates[winner] = LANDED
        self._drop_flights(winner)

        cards_by_seat = []
        for seat in _BOTH_SEATS:
            taken_centre = centre if seat == winner.seat else 1 - centre
            cards = self.centres[taken_centre] + self.spit_cards[seat]
            for stock in self.stocks[seat]:
                cards += stock
            cards_by_seat.append(cards)
        counts = tuple(map(len, cards_by_seat))
        self._emit(LayoutEnd(self.layout, winner.seat, centre, counts, self.time_us))

        leader = counts.index(min(counts))
        if counts[leader] == 0:
            self._end_game(leader, f"seat {leader} has no cards after the slap")
        elif self.layout < self.rules.max_layouts:
            self._start_layout(cards_by_seat)
        elif counts[0] == counts[1]:
            self._end_game(None, f"layout {self.layout} was the last, and both seats hold {counts[0]} cards")
        else:
            self._end_game(leader, f"layout {self.layout} was the last, and seat {leader} holds fewer cards")

    def _slap_winner(self) -> tuple[Flight, int]:
        """Return the slap that wins, and the centre pile that its seat takes."""
        without_strike = [flight for flight in self._in_flight.values() if not flight.struck]
        only_one_struck = len(without_strike) == 1 and len(self._in_flight) == SEATS
        winner = without_strike[0] if only_one_struck else self._earliest_flights()[0]
        centre = cast(Slap, winner.move).centre
        # A seat with a strike gets the larger pile, whichever pile the other seat named.
        if only_one_struck and len(self.centres[centre]) > len(self.centres[1 - centre]):
            centre = 1 - centre
        return winner, centre

    def _end_game(self, winner: int | None, reason: str) -> None:
        """Set the result. `winner` is None for a draw."""
        scores = [0.5, 0.5]
        if winner is not None:
            scores = [1.0 if seat == winner else 0.0 for seat in _BOTH_SEATS]
        self.result = Result(tuple(scores), places_from_scores(scores), reason)

    def _explain_illegal(self, seat: int, move: Move) -> str:
        if self.phase == "slap":
            return f"{move} is not a slap of centre 0 or centre 1"
        if isinstance(move, Wait):
            return "it may not wait when every seat that could move has waited"
        if not isinstance(move, Play | Shift):
            return f"{move} is not a play, a shift or a wait"
        stocks = self.stocks[seat]
        if move.stock not in range(len(stocks)) or stocks[move.stock][-1:] != [move.card]:
            return f"{move.card} is not the face-up card of its stock {move.stock}"
        if isinstance(move, Shift):
            if len(stocks[move.stock]) == 1:
                return f"{move.card} may not shift, since no card lies under it"
            return f"its stock {move.space} is not a space"
        if move.centre not in _BOTH_SEATS or not self.centres[move.centre]:
            return f"there is no centre pile {move.centre}"
        return f"{move.card} is not one rank above or below {self.centres[move.centre][-1]}"
