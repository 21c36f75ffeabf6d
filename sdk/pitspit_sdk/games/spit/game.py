"""A game of Spit, on a game clock counted in microseconds.

The clock moves only when no question is open, and then jumps to the earliest stamp, so the order in which
answers arrive never matters. A seat has one move in flight at most. A pile's top card is its last.
"""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Self, cast

from pitspit_sdk.games import chance
from pitspit_sdk.games.cards import DECK, Card
from pitspit_sdk.games.machine import Machine, Move, Result, Watcher, places_by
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

_BOTH = (0, 1)
_SLAPS = (Slap(0), Slap(1))
_EMPTY = Pile(None, 0)
# Few of these exist, and finding one is quicker than making it.
_pile_of, _play, _shift = cache(Pile), cache(Play), cache(Shift)


def pile(cards: Sequence[Card]) -> Pile:
    return _pile_of(cards[-1], len(cards)) if cards else _EMPTY


class Game(Machine[Rules]):
    name = "spit"
    seats = SEATS
    rules_type = Rules

    def _prepare(self, key: bytes, rules: Rules, watcher: Watcher | None) -> None:
        super()._prepare(key, rules, watcher)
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
        self._in_flight: dict[int, Flight] = {}
        self._last_played: dict[int, Flight] = {}
        self._waiting: tuple[int, ...] = ()
        self._rows: dict[int, Row] = {}
        self._began_short = [False, False]
        self._move_counts = [0, 0]
        self._ties = 0

    @classmethod
    def imagine(cls, turn: Turn, random: Random) -> Self:
        """A game that agrees with all that `turn` shows, with the face-down cards placed at random.

        The other seat has no move in flight there, so it is asked as well if it can move.
        """
        rows = (turn.mine, turn.theirs) if turn.seat == 0 else (turn.theirs, turn.mine)
        showing = {seen.top for seen in (*rows[0].stocks, *rows[1].stocks, *turn.centres)}
        hidden = [card for card in DECK if card not in showing]
        random.shuffle(hidden)

        def cards_of(seen: Pile) -> list[Card]:
            return [*(hidden.pop() for _ in range(seen.size - 1)), seen.top] if seen.top else []

        game = cls.__new__(cls)
        game._prepare(random.randbytes(chance.KEY_BYTES), turn.rules, None)
        game.layout, game.time_us = turn.layout, turn.time_us
        game.stocks = [[cards_of(stock) for stock in row.stocks] for row in rows]
        game.centres = [cards_of(centre) for centre in turn.centres]
        game.spit_cards = [[hidden.pop() for _ in range(row.spit_cards)] for row in rows]
        game._began_short = [not centre for centre in game.centres]
        if turn.phase == "slap":
            game._end_layout(None)
        elif turn.phase == "must_move":
            game._waiting = _BOTH
        game._advance()
        return game

    @classmethod
    def top_score(cls, rules: Rules) -> float:
        return 1

    @property
    def stage(self) -> str:
        return f"layout {self.layout}"

    @property
    def last_stamp_us(self) -> int:
        return self.flights[-1].stamp_us

    def row(self, seat: int) -> Row:
        if seat not in self._rows:
            self._rows[seat] = Row(tuple(map(pile, self.stocks[seat])), len(self.spit_cards[seat]))
        return self._rows[seat]

    def turn(self, seat: int, time_left_ms: int = 0) -> Turn:
        return Turn(
            seat,
            cast("tuple[Play | Shift | Wait | Slap, ...]", self.legal(seat)),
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
        self._open.clear()
        self._drop_flights(None)
        self._mark_forfeits(seats)
        who = "both seats" if len(seats) == SEATS else f"seat {seats[0]}"
        scores = tuple(float(seat not in seats) for seat in _BOTH)
        self.result = Result(scores, tuple(1 + (seat in seats) for seat in _BOTH), f"{who} forfeited")

    def _begin(self) -> None:
        deck = chance.shuffle(self._key, "spit/deck", DECK)
        self._start_layout([deck[:26], deck[26:]])
        self._advance()

    def _fallback(self, legal: tuple[Move, ...]) -> Move:
        if self.phase == "slap":
            return _SLAPS[len(self.centres[1]) > len(self.centres[0])]
        return WAIT if legal[-1] is WAIT else legal[0]

    def _take(self, seat: int, move: Move, thinking_us: int, struck: bool) -> None:
        rules = self.rules
        counted = max(0, thinking_us - rules.free_ms * 1000) if rules.thinking == "measured" else 0
        waits = type(move) is Wait
        # A struck answer has a reach although it becomes a wait: it must be no quicker than any legal one.
        reach = 0 if waits and not struck else self._draw_reach(seat)
        if waits:
            self._waiting += (seat,)
        flight = Flight(seat, move, struck, self.time_us, counted, reach, self.time_us + counted + reach)
        self.flights.append(flight)
        self._in_flight[seat] = flight
        self._advance()

    def _draw_reach(self, seat: int) -> int:
        self._move_counts[seat] += 1
        least, most = self.rules.reach_min_ms * 1000, self.rules.reach_max_ms * 1000
        label = f"spit/reach/{self.layout}/{seat}/{self._move_counts[seat]}"
        return least + chance.draw(self._key, label, most - least + 1)

    def _advance(self) -> None:
        while not self._open and self.result is None:
            if self.phase == "slap":
                self._settle_slap()
                continue
            self.phase = "play"
            for seat in _BOTH:
                if seat not in self._in_flight and seat not in self._waiting and (moves := self._moves(seat)):
                    self._open[seat] = (*moves, WAIT)
            if self._open:
                return
            if self._in_flight:
                self._land_earliest()
            else:
                self._break_standstill()

    def _break_standstill(self) -> None:
        self._open = {
            seat: tuple(moves) for seat in _BOTH if seat in self._waiting and (moves := self._moves(seat))
        }
        self._waiting = ()
        if self._open:
            self.phase = "must_move"
        elif any(self.spit_cards):
            self._spit()
        else:
            self._end_layout(None)

    def _moves(self, seat: int) -> list[Move]:
        stocks = self.stocks[seat]
        left, right = self.centres
        on_left = self._neighbours[left[-1].rank] if left else frozenset()
        on_right = self._neighbours[right[-1].rank] if right else frozenset()
        moves: list[Move] = []
        spaces = []
        for index, stock in enumerate(stocks):
            if not stock:
                spaces.append(index)
                continue
            card = stock[-1]
            if card.rank in on_left:
                moves.append(_play(card, index, 0))
            if card.rank in on_right:
                moves.append(_play(card, index, 1))
        if spaces:
            for index, stock in enumerate(stocks):
                if len(stock) > 1:
                    moves += [_shift(stock[-1], index, space) for space in spaces]
        return moves

    def _earliest(self) -> list[Flight]:
        """The flight with the earliest stamp; on a tie both, in the order that a coin gives."""
        if len(self._in_flight) == 1:
            return [*self._in_flight.values()]
        first, second = self._in_flight[0], self._in_flight[1]
        if first.stamp_us != second.stamp_us:
            return [first if first.stamp_us < second.stamp_us else second]
        self._ties += 1
        return [second, first] if chance.draw(self._key, f"spit/tie/{self._ties}", 2) else [first, second]

    def _land_earliest(self) -> None:
        for flight in self._earliest():
            self.time_us = flight.stamp_us
            del self._in_flight[flight.seat]
            self.fates[flight] = LANDED
            if isinstance(flight.move, Play | Shift):
                self._land(flight, flight.move)
                if not any(self.stocks[flight.seat]):
                    self._end_layout(flight)
                    return

    def _land(self, flight: Flight, move: Play | Shift) -> None:
        seat = flight.seat
        if isinstance(move, Shift):
            target = self.stocks[seat][move.space]
        else:
            target = self.centres[move.centre]
            if move.card.rank not in self._neighbours[target[-1].rank]:
                self.fates[flight] = Fate("too_late", self._last_played[move.centre])
                self._emit(Landing(seat, move, True, None, self.time_us))
                return
            self._last_played[move.centre] = flight
        stock = self.stocks[seat][move.stock]
        target.append(stock.pop())
        self._waiting = ()
        self._rows.pop(seat, None)
        self._emit(Landing(seat, move, False, stock[-1] if stock else None, self.time_us))

    def _spit(self) -> None:
        turned = tuple(cards.pop() if cards else None for cards in self.spit_cards)
        for centre, card in zip(self.centres, turned, strict=True):
            if card is not None:
                centre.append(card)
        self._rows.clear()
        self._emit(SpitCall(turned, self.time_us))

    def _start_layout(self, holdings: list[list[Card]]) -> None:
        self.layout += 1
        self.phase = "play"
        for seat, cards in enumerate(holdings):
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
        self._spit()

    def _drop_flights(self, rival: Flight | None) -> None:
        for flight in self._in_flight.values():
            self.fates[flight] = Fate("dropped", rival)
        self._in_flight.clear()

    def _end_layout(self, last_move: Flight | None) -> None:
        self._drop_flights(last_move)
        slappers: Sequence[int] = _BOTH
        for seat in _BOTH:
            if any(self.stocks[seat]):
                continue
            if not self.spit_cards[seat] and (self.rules.win == "any_layout" or self._began_short[seat]):
                self._declare(seat, f"seat {seat} has no stock cards and no spit cards")
                return
            if self.rules.slap == "finisher":
                slappers = (seat,)
        self.phase = "slap"
        self._open = dict.fromkeys(slappers, _SLAPS)

    def _settle_slap(self) -> None:
        honest = [flight for flight in self._in_flight.values() if not flight.struck]
        against_a_strike = len(honest) == 1 and len(self._in_flight) == SEATS
        winner = honest[0] if against_a_strike else self._earliest()[0]
        centre = cast(Slap, winner.move).centre
        if against_a_strike and len(self.centres[centre]) > len(self.centres[1 - centre]):
            centre = 1 - centre  # the struck seat gets the larger pile, whatever the other named
        self.time_us = winner.stamp_us
        self.fates[self._in_flight.pop(winner.seat)] = LANDED
        self._drop_flights(winner)

        holdings = [
            self.centres[centre if seat == winner.seat else 1 - centre]
            + [card for stock in self.stocks[seat] for card in stock]
            + self.spit_cards[seat]
            for seat in _BOTH
        ]
        counts = tuple(map(len, holdings))
        self._emit(LayoutEnd(self.layout, winner.seat, centre, counts, self.time_us))
        fewer = counts.index(min(counts))
        if counts[fewer] == 0:
            self._declare(fewer, f"seat {fewer} has no cards after the slap")
        elif self.layout < self.rules.max_layouts:
            self._start_layout(holdings)
        elif counts[0] == counts[1]:
            self._declare(None, f"layout {self.layout} was the last, and both seats hold {counts[0]} cards")
        else:
            self._declare(fewer, f"layout {self.layout} was the last, and seat {fewer} holds fewer cards")

    def _declare(self, winner: int | None, reason: str) -> None:
        scores = tuple(0.5 if winner is None else float(seat == winner) for seat in _BOTH)
        self.result = Result(scores, places_by(scores), reason)

    def _why_not(self, seat: int, move: Move) -> str:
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
        if move.centre not in _BOTH or not self.centres[move.centre]:
            return f"there is no centre pile {move.centre}"
        return f"{move.card} is not one rank above or below {self.centres[move.centre][-1]}"
