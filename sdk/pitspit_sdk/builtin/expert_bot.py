"""The built-in bot `expert`. docs/guides/search.md explains its ideas.

In Pits, a quick policy gives each move a value. The bot then guesses the hidden cards many times. It plays
each of its best moves forward on each guess, and the policy chooses for every seat. The parameter `rollouts`
is the most rounds that it plays forward for one answer.

In Spit, long thinking delays a card. So the bot uses only the face-up cards. It works out which move the
other seat may have in flight, and which card will land first. The parameter `depth` is the number of plays
that it then looks ahead.

It never reads a clock, so its games repeat. The weights were fitted in games against `lookahead`.
"""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from math import sqrt
from random import Random
from typing import NamedTuple

from pitspit_sdk import Bot, Card, Move, parse_cards, pits, run, spit

DEFAULT_ROLLOUTS = 300
MAX_ROLLOUTS = 100_000
DEFAULT_DEPTH = 5
MAX_DEPTH = 10

TWO, THREE, ACE, BLACK_JOKER = 2, 3, 14, 15

# In both games, the bot plans by ranks alone. It keeps a group of cards as one number, which is quick to
# change and to look up. Each rank has a hexadecimal digit. For example, 0x21000 is one three and two fours.
Counts = int
ONE = [16**rank for rank in range(BLACK_JOKER + 1)]
ONE_OF_CARD = {
    card: ONE[min(card.rank, BLACK_JOKER)]  # The two jokers share a digit.
    for card in parse_cards(" ".join(rank + suit for rank in "23456789TJQKA" for suit in "cdhs") + " BJ RJ")
}


def counts_of(cards: Iterable[Card]) -> Counts:
    return sum(map(ONE_OF_CARD.__getitem__, cards))


def count(hand: Counts, rank: int) -> int:
    """Return how many cards of this rank the hand has."""
    return hand >> 4 * rank & 15


# ---- Pits: what a hand is worth ----

HEIGHT = {rank: (rank - THREE) / (ACE - THREE) for rank in range(THREE, ACE + 1)}
"""This goes from 0 for a three to 1 for an ace."""
CONTROL = {rank: height**4 for rank, height in HEIGHT.items()}
"""Roughly the chance that a meld with this top rank wins its trick."""


def values_by_rank(base: float, for_height: float, for_control: float) -> dict[int, float]:
    """Return the value of holding one kind of meld, for each top rank."""
    return {rank: base + for_height * HEIGHT[rank] + for_control * CONTROL[rank] for rank in HEIGHT}


# A low meld costs about 1, because it needs a turn. A high meld costs nothing, because it also wins a turn.
SINGLE_VALUE = values_by_rank(-1.0, 0.03, 1.07)
PAIR_VALUE = values_by_rank(-1.0, -0.2, 1.37)
LARGE_SET_VALUE = values_by_rank(-1.01, -0.42, 1.16)
SET_VALUE = {1: SINGLE_VALUE, 2: PAIR_VALUE, 3: LARGE_SET_VALUE, 4: LARGE_SET_VALUE}
RUN_VALUE = values_by_rank(-1.22, 0.06, 0.64)
TWO_VALUE = 0.19
JOKER_VALUE = 0.4


@lru_cache(100_000)
def best_plan(hand: Counts) -> tuple[float, int]:
    """Return the value of the best way to split a hand into melds, and the number of those melds.

    The lowest rank is either played as a set, or starts a run. Spare wilds do not count as melds.
    """
    lowest = THREE
    while lowest <= ACE and not count(hand, lowest):
        lowest += 1
    if lowest > ACE:
        return TWO_VALUE * count(hand, TWO) + JOKER_VALUE * count(hand, BLACK_JOKER), 0

    size = count(hand, lowest)
    value, melds = best_plan(hand - size * ONE[lowest])
    best = (value + SET_VALUE[size][lowest], melds + 1)
    for width in (1, 2) if size > 1 else (1,):
        rest = hand
        for rank in range(lowest, ACE + 1):
            if count(rest, rank) >= width:
                rest -= width * ONE[rank]
            elif width == 1 and count(rest, BLACK_JOKER):
                rest -= ONE[BLACK_JOKER]
            else:
                break
            if rank >= lowest + 2:
                value, melds = best_plan(rest)
                best = max(best, (value + RUN_VALUE[rank], melds + 1))
    return best


# ---- Pits: the policy ----

GOING_OUT_VALUE = 100.0
PASS_VALUE = 0.27
PASS_DANGER = 0.98
"""This is divided by the size of the smallest other hand. Passing costs more when someone is nearly out."""
LEAD_VALUE = values_by_rank(0, -0.38, -0.23)
UNBEATABLE_VALUE = 0.24
CONTROL_VALUE = {0: 1.73, 1: 1.73, 2: 0.23}
"""What winning the trick is worth, by the number of melds that are left to play after it."""


def move_values(view: pits.Turn | pits.Position) -> list[float]:
    """Return a value for each legal move. Most of that is the value of the hand after the move."""
    hand = counts_of(view.hand)
    is_lead = view.top is None
    values = []
    for move in view.legal:
        if isinstance(move, pits.Meld):
            values.append(meld_value(move, hand - counts_of(move.cards), is_lead))
        elif isinstance(move, pits.Choice):
            change = ONE_OF_CARD[move.card] if view.phase == "pick" else -ONE_OF_CARD[move.card]
            values.append(best_plan(hand + change)[0])
        else:
            other_sizes = [size for seat, size in enumerate(view.hand_sizes) if size and seat != view.seat]
            values.append(best_plan(hand)[0] + PASS_VALUE - PASS_DANGER / min(other_sizes))
    return values


def meld_value(meld: pits.Meld, rest: Counts, is_lead: bool) -> float:
    """Return the value of playing a meld, which leaves `rest` in the hand."""
    if not rest:
        return GOING_OUT_VALUE
    value, melds_left = best_plan(rest)
    if melds_left in CONTROL_VALUE:
        value += CONTROL_VALUE[melds_left] * CONTROL[meld.top_rank]
    if is_lead:
        value += LEAD_VALUE[meld.top_rank]
    elif meld.top_rank == ACE and meld.natural:
        value += UNBEATABLE_VALUE
    return value


def policy(position: pits.Position) -> Move:
    """Return the move with the highest value."""
    values = move_values(position)
    return position.legal[values.index(max(values))]


# ---- Pits: the search ----

MAX_CANDIDATES = 5
CANDIDATE_MARGIN = 0.6
"""A move is not tried if its value is this far below the best."""
HEAD_START = 11
"""A move's total starts at this many times its value. So a few lucky rollouts do not overrule the policy."""
DROP_MARGIN = 2.0
PLACE_VALUES = (3.3, 2.2, 0.8, 0, 0)
"""A place's points, plus what the exchange and the first lead will bring in later rounds."""
LAST_ROUND_PLACE_VALUES = (2, 1, 0, 0, 0)


def candidates(turn: pits.Turn) -> dict[Move, float]:
    """Return the moves that are worth trying, with their values, from the best to the worst."""
    values: dict[Move, float] = dict(zip(turn.legal, move_values(turn), strict=True))
    if max(values.values()) == GOING_OUT_VALUE:
        return {max(values, key=values.__getitem__): GOING_OUT_VALUE}
    lowest_value = max(values.values()) - CANDIDATE_MARGIN
    by_ranks: dict[object, Move] = {}  # Of the moves that differ only in their suits, one is enough.
    for move in sorted(values, key=values.__getitem__, reverse=True):
        if values[move] >= lowest_value and len(by_ranks) < MAX_CANDIDATES:
            by_ranks.setdefault(without_suits(move), move)
    return {move: values[move] for move in by_ranks.values()}


def without_suits(move: Move) -> object:
    """Return a key that is the same for moves that differ only in their suits."""
    if isinstance(move, pits.Meld):
        return counts_of(move.cards), move.shape
    if isinstance(move, pits.Choice):
        return move.card.rank
    return move


def search(turn: pits.Turn, random: Random, rollouts: int) -> Move:
    """Return the candidate that does best in imagined games. This plays at most `rollouts` rollouts."""
    points = LAST_ROUND_PLACE_VALUES if turn.round == turn.rules.rounds else PLACE_VALUES
    totals = {move: HEAD_START * value for move, value in candidates(turn).items()}
    has_something_to_win = points[len(turn.out)] > 0
    guesses = 0
    while has_something_to_win and 1 < len(totals) <= rollouts:
        # Every move is tried on the same guess, so that the luck of the deal is the same for all.
        guess = pits.Game.imagine(turn, random, remember=True)
        for move in totals:
            totals[move] += guess.rollout(policy, (turn.seat, move), points)[turn.seat]
        rollouts -= len(totals)
        guesses += 1
        # Drop the moves that are too far behind for bad luck to explain it. Luck grows as a square root.
        lowest_total = max(totals.values()) - DROP_MARGIN * sqrt(guesses + 4)
        totals = {move: total for move, total in totals.items() if total >= lowest_total}
    return max(totals, key=totals.__getitem__)


# ---- Spit: looking ahead ----

Tops = tuple[Card | None, ...]
"""The top card of each centre pile."""
DISCOUNT = 0.8
"""A later play counts for less, because new cards will have been turned up by then."""
FLIGHT_DISCOUNT = 0.9
CACHED_TABLES = 2000
"""A larger cache would make Python's garbage collector pause for longer."""
CARD_OF_RANK = {card.rank: card for card in parse_cards("2c 3c 4c 5c 6c 7c 8c 9c Tc Jc Qc Kc Ac")}


class Aim(NamedTuple):
    """A play. Where an aim is None, the seat shifts or does nothing."""

    rank: int
    centre: int


@cache
def ranks_that_fit(top: Card | None, ace_wraps: bool) -> list[int]:
    """Return the ranks that may be played on a card."""
    rules = spit.Rules(ace_wraps=ace_wraps)
    return [rank for rank, card in CARD_OF_RANK.items() if top and spit.fits(card, top, rules)]


class Table(NamedTuple):
    """The face-up cards, as one seat sees them."""

    mine: Counts
    theirs: Counts
    tops: Tops
    ace_wraps: bool

    def flipped(self) -> "Table":
        """Return the table as the other seat sees it."""
        return Table(self.theirs, self.mine, self.tops, self.ace_wraps)

    def aims(self) -> list[Aim]:
        """Return the plays that I can make."""
        return [
            Aim(rank, centre)
            for centre, top in enumerate(self.tops)
            for rank in ranks_that_fit(top, self.ace_wraps)
            if count(self.mine, rank)
        ]

    def after_mine(self, aim: Aim | None) -> tuple[int, "Table"]:
        """Land my move. Return the number of cards played, which is 0 if I am too late, and the new table."""
        if aim is None or aim.rank not in ranks_that_fit(self.tops[aim.centre], self.ace_wraps):
            return 0, self
        tops = with_top(self.tops, aim.centre, CARD_OF_RANK[aim.rank])
        return 1, Table(self.mine - ONE[aim.rank], self.theirs, tops, self.ace_wraps)

    def after_theirs(self, aim: Aim | None) -> tuple[int, "Table"]:
        """Land the other seat's move, and return the same as `after_mine`."""
        played, table = self.flipped().after_mine(aim)
        return played, table.flipped()


def with_top(tops: Tops, centre: int, card: Card) -> Tops:
    return (tops[0], card) if centre else (card, tops[1])


@lru_cache(CACHED_TABLES)
def lead_in_turns(table: Table, depth: int) -> float:
    """Return how many more cards I play than the other seat, if we take turns and I start."""
    if depth == 0:
        return 0
    leads = []
    for aim in table.aims():
        _, after = table.after_mine(aim)
        leads.append(1 - DISCOUNT * lead_in_turns(after.flipped(), depth - 1))
    if leads:
        return max(leads)
    if table.flipped().aims():
        return -DISCOUNT * lead_in_turns(table.flipped(), depth - 1)
    return 0


@lru_cache(CACHED_TABLES)
def lead_in_flight(table: Table, their_aim: Aim | None, depth: int) -> float:
    """Return the same lead, if each seat always chooses while the other seat's move is in flight."""
    aims: list[Aim | None] = [*table.aims()]
    if not aims and their_aim is None and not table.flipped().aims():
        return 0
    played, after = table.after_theirs(their_aim)
    if depth == 0:
        return -played
    their_lead = min(lead_in_flight(after.flipped(), aim, depth - 1) for aim in aims or [None])
    return -played - FLIGHT_DISCOUNT * their_lead


# ---- Spit: choosing a move ----

IN_TURNS_WEIGHT = 0.28
IN_FLIGHT_WEIGHT = 0.25
THEIR_PLAY_VALUE = -0.5
NEIGHBOURS_VALUE = 0.15
"""This is for each two of my face-up ranks that are next to each other."""
I_CAN_PLAY_VALUE = -0.08
"""The two searches count a chance to play too highly. This corrects them."""
THEY_CAN_PLAY_VALUE = -0.13
PLAY_VALUE = 0.14
PLAY_VALUE_FOR_SIZE = 0.015
WINNING_PLAY_VALUE = 0.3
BALANCE_VALUE = 0.02
SHIFT_VALUE = -0.05
SHIFT_VALUE_FOR_SIZE = 0.03
FREE_SHIFT_VALUE = 0.15
"""A shift loses no time while the other seat cannot move."""
WAIT_VALUE = -0.15


class Moment(NamedTuple):
    """The centre piles at some time on the game clock."""

    time_us: int
    tops: Tops


class Rival(NamedTuple):
    """What the other seat is probably doing."""

    aims: list[Aim | None]
    """The moves that it may have in flight. This is empty if it cannot move."""
    my_chance: float
    """The chance that a move that I start now lands before its move."""


def face_up(row: spit.Row) -> Counts:
    return counts_of(pile.top for pile in row.stocks if pile.top)


def stock_cards(row: spit.Row) -> int:
    return sum(pile.size for pile in row.stocks)


def cards_left(row: spit.Row) -> int:
    return stock_cards(row) + row.spit_cards


def guess_rival(turn: spit.Turn, table: Table, moments: Iterable[Moment]) -> Rival:
    """Guess the other seat's move. It started at the first of these moments when that seat could move."""
    sizes = [pile.size for pile in turn.theirs.stocks]
    can_shift = min(sizes) == 0 and max(sizes) > 1
    spread_ms = max(1, turn.rules.reach_max_ms - turn.rules.reach_min_ms)
    for moment in moments:
        head_start_ms = (turn.time_us - moment.time_us) / 1000
        if head_start_ms > turn.rules.reach_max_ms:
            continue  # A move from then would have landed, so the seat chose to wait.
        aims: list[Aim | None] = [*table._replace(tops=moment.tops).flipped().aims()]
        if aims or can_shift:
            # This is the chance that one random reach is shorter than another by more than the head start.
            my_chance = max(0, 1 - head_start_ms / spread_ms) ** 2 / 2
            return Rival(aims or [None], my_chance)
    return Rival([], 1)


def table_value(table: Table, i_am_next: float, depth: int) -> float:
    """Return the value of a table. `i_am_next` is the chance that my next card lands before theirs."""
    lead = i_am_next * lead_in_turns(table, depth) - (1 - i_am_next) * lead_in_turns(table.flipped(), depth)
    value = IN_TURNS_WEIGHT * lead
    for rank, card in CARD_OF_RANK.items():
        if count(table.mine, rank):
            neighbours = [
                other for other in ranks_that_fit(card, table.ace_wraps) if count(table.mine, other)
            ]
            value += NEIGHBOURS_VALUE * len(neighbours) / 2  # Each of the two ranks gets half.
    if table.aims():
        value += I_CAN_PLAY_VALUE
    if table.flipped().aims():
        value += THEY_CAN_PLAY_VALUE
    return value


def level_value(table: Table, depth: int) -> float:
    """Return the value of a table on which both seats start their next move at the same time."""
    lead = lead_in_flight(table, None, depth) - lead_in_flight(table.flipped(), None, depth)
    return IN_FLIGHT_WEIGHT * FLIGHT_DISCOUNT * lead / 2 + table_value(table, 0.5, depth)


def wish_for_balance(turn: spit.Turn) -> float:
    """Return how much I want the centre piles to have equal sizes, from -1 to 1."""
    if turn.rules.slap == "finisher":
        # The seat that finishes takes the smaller pile, so it wants unequal piles.
        wish = (stock_cards(turn.mine) - stock_cards(turn.theirs)) / 4
    else:
        # The slap is a coin toss. With equal piles it matters less, which suits the seat that is ahead.
        wish = (cards_left(turn.theirs) - cards_left(turn.mine)) / 10
    return max(-1, min(1, wish))


def play_value(turn: spit.Turn, play: spit.Play) -> float:
    """Return the value of landing a card, apart from the chances that it opens."""
    value = PLAY_VALUE + PLAY_VALUE_FOR_SIZE * turn.mine.stocks[play.stock].size
    if cards_left(turn.mine) == 1:
        value += WINNING_PLAY_VALUE
    pile = turn.centres[play.centre]
    other_pile = turn.centres[1 - play.centre]
    if other_pile.size:
        value += BALANCE_VALUE * wish_for_balance(turn) * (other_pile.size - pile.size - 0.5)
    return value


def race_value(table: Table, aim: Aim | None, landing_value: float, rival: Rival, depth: int) -> float:
    """Return the mean value of my move, over the rival's possible moves and both orders of landing."""
    total = 0.0
    for their_aim in rival.aims:
        played, between = table.after_mine(aim)
        their_played, after = between.after_theirs(their_aim)
        if_first = landing_value * played + THEIR_PLAY_VALUE * their_played + table_value(after, 1, depth)
        if_first += IN_FLIGHT_WEIGHT * (played + lead_in_flight(between, their_aim, depth))

        their_played, between = table.after_theirs(their_aim)
        played, after = between.after_mine(aim)
        if_second = landing_value * played + THEIR_PLAY_VALUE * their_played + table_value(after, 0, depth)
        if_second -= IN_FLIGHT_WEIGHT * (their_played + lead_in_flight(between.flipped(), aim, depth))

        total += rival.my_chance * if_first + (1 - rival.my_chance) * if_second
    return total / len(rival.aims)


def spit_move_value(turn: spit.Turn, move: Move, table: Table, rival: Rival, depth: int) -> float:
    """Return the value of a play, a shift or a wait."""
    if isinstance(move, spit.Play):
        aim = Aim(move.card.rank, move.centre)
        if rival.aims:
            return race_value(table, aim, play_value(turn, move), rival, depth)
        _, after = table.after_mine(aim)
        return play_value(turn, move) + IN_FLIGHT_WEIGHT + level_value(after, depth)

    if isinstance(move, spit.Shift):
        value = SHIFT_VALUE + SHIFT_VALUE_FOR_SIZE * turn.mine.stocks[move.stock].size
        if rival.aims:
            return value + race_value(table, None, 0, rival, depth)
        return value + FREE_SHIFT_VALUE + level_value(table, depth)

    values = []
    for their_aim in rival.aims or [None]:
        their_played, after = table.after_theirs(their_aim)
        values.append((THEIR_PLAY_VALUE - IN_FLIGHT_WEIGHT) * their_played + level_value(after, depth))
    return WAIT_VALUE + sum(values) / len(values)


# ---- The bot ----


def read_count(params: Mapping[str, str], key: str, default: int, maximum: int) -> int:
    """Return the whole number that a parameter gives. Raises ValueError."""
    text = params.get(key, str(default))
    if not text.isdecimal() or int(text) > maximum:
        raise ValueError(f'The parameter {key} must be a whole number from 0 to {maximum}, not "{text}".')
    return int(text)


class ExpertBot(Bot):
    _moments: tuple[Moment, ...] = ()
    """In Spit: each change of the centre piles since the other seat's hand was last free."""

    def _remember(self, turn: spit.Turn) -> None:
        """Bring `_moments` up to date."""
        tops = self._moments[-1].tops if self._moments else (None, None)
        for event in turn.events:
            if isinstance(event, spit.LayoutStart):
                tops = (None, None)
            elif isinstance(event, spit.SpitCall):
                tops = tuple(card or top for card, top in zip(event.cards, tops, strict=True))
                self._moments = (Moment(event.time_us, tops),)
            elif isinstance(event, spit.Landing):
                if isinstance(event.move, spit.Play) and not event.too_late:
                    tops = with_top(tops, event.move.centre, event.move.card)
                earlier = self._moments if event.seat == turn.seat else ()
                self._moments = (*earlier, Moment(event.time_us, tops))

    def pits(self, turn: pits.Turn) -> Move:
        return search(turn, self.random, read_count(self.params, "rollouts", DEFAULT_ROLLOUTS, MAX_ROLLOUTS))

    def spit(self, turn: spit.Turn) -> Move:
        depth = read_count(self.params, "depth", DEFAULT_DEPTH, MAX_DEPTH)
        self._remember(turn)
        if turn.phase == "slap":
            return min(spit.Slap(0), spit.Slap(1), key=lambda slap: turn.centres[slap.centre].size)
        tops = tuple(centre.top for centre in turn.centres)
        table = Table(face_up(turn.mine), face_up(turn.theirs), tops, turn.rules.ace_wraps)
        rival = guess_rival(turn, table, [*self._moments, Moment(turn.time_us, tops)])
        return max(turn.legal, key=lambda move: spit_move_value(turn, move, table, rival, depth))


if __name__ == "__main__":
    run(ExpertBot())
