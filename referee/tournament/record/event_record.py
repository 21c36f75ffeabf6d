"""What an event's chain and its legs' plans amount to: who is in, and which games count. No I/O.

A game counts while every bot at its table is in the event, as the version that played it, and its deal is
whole and not void. A playoff's games decide its order, and count for no score.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto

from referee.bots.packages.entry import Entry
from referee.common.text import printable
from referee.tournament.record.chain import (
    Chain,
    ChainLink,
    Disqualification,
    LegBegun,
    LegEnded,
    OrganiserRuling,
    PlayedAgain,
    Undoing,
    Unplayed,
    Void,
)
from referee.tournament.record.plan import LegPlan


class Uncounted(StrEnum):
    VOID = auto()
    DISQUALIFIED = auto()
    REPLACED = auto()
    """A new version, or a bot that displaced a house bot, has taken over the table."""
    INCOMPLETE = auto()
    """Another rotation of its deal was not played."""
    PLAYOFF = auto()


@dataclass
class Leg:
    plan: LegPlan
    at: str | None
    disqualified: frozenset[str]
    """The bots that were disqualified when it was drawn."""
    newcomers: list[str] = field(default_factory=list)
    new_versions: list[str] = field(default_factory=list)
    more_deals: int = 0
    digest: str | None = None
    unplayed: tuple[Unplayed, ...] = ()
    links: int = 0
    """The length of the chain at its end."""

    @property
    def games(self) -> int:
        """Without those that it ended with unplayed."""
        return self.plan.games - sum(len(gap.numbers) for gap in self.unplayed)

    def numbers(self) -> list[int]:
        unplayed = {game for gap in self.unplayed for game in gap.numbers}
        return [game for game in self.plan.numbers if game not in unplayed]


class EventRecord:
    def __init__(self, chain: Chain, plans: Mapping[str, LegPlan]) -> None:
        """`plans` are by commitment. Raises ValueError for a chain that no event can have."""
        self.chain, self._plans = chain, plans
        self.legs: list[Leg] = []
        self.sealed: str | None = None
        """The commitment of a leg in play whose plan is still secret."""
        self.name: str | None = None
        self.roster: list[Entry] = []
        """A disqualified bot keeps its place until another takes it."""
        self.deals = 0
        self.known: dict[str, Entry] = {}
        """The last version of every bot that has been in the roster."""
        self.out: dict[str, Disqualification] = {}
        self.returned: set[str] = set()
        """Bots that were disqualified when the roster was last drawn, and have been let back in since."""
        self.history: list[Leg | OrganiserRuling] = []
        self.played_again: list[PlayedAgain] = []
        self.lost: dict[int, Uncounted] = {}
        """The deals that are void or incomplete."""
        self._void_reasons: dict[int, list[str]] = {}
        self._spared: set[str] = set()
        self._since: dict[str, int] = {}
        self._places: dict[str, int] = {}
        self._first_games: list[int] = []
        if (
            not chain.links
            or not isinstance(first := chain.links[0], LegBegun)
            or first.commitment not in plans
        ):
            raise ValueError("it does not begin with this event")
        for index, link in enumerate(chain.links):
            self._take(link, index)

    @property
    def event(self) -> LegPlan:
        return self.legs[0].plan

    @property
    def head(self) -> str:
        assert self.chain.head is not None
        return self.chain.head

    @property
    def open_leg(self) -> Leg | None:
        return self.legs[-1] if self.legs and self.legs[-1].digest is None else None

    @property
    def is_over(self) -> bool:
        return self.open_leg is None and self.sealed is None

    @property
    def active(self) -> list[Entry]:
        return [entry for entry in self.roster if entry.name not in self.out]

    @property
    def rulings(self) -> list[OrganiserRuling]:
        return [step for step in self.history if not isinstance(step, Leg)]

    @property
    def spared(self) -> list[str]:
        """Disqualified bots whose games in the first leg count for the others."""
        return sorted(self._spared)

    def before(self, ruling: OrganiserRuling) -> "EventRecord":
        """Return the record as it was just before this ruling."""
        index = next(index for index, link in enumerate(self.chain.links) if link is ruling)
        return self.as_of(index)

    def void_reasons(self, game: int) -> list[str]:
        """List the organiser's reasons for making this game void, in the order of the rulings."""
        return self._void_reasons.get(game, [])

    def plus(self, link: ChainLink) -> "EventRecord":
        return EventRecord(self.chain.plus(link), self._plans)

    def as_of(self, links: int) -> "EventRecord":
        return EventRecord(self.chain.first(links), self._plans)

    def published(self) -> "EventRecord":
        """As public/ shows it, where a later leg is sealed until it is over."""
        if self.open_leg in (None, self.legs[0]):
            return self
        return EventRecord(self.chain, {leg.plan.commitment: leg.plan for leg in self.legs[:-1]})

    def leg_of(self, game: int) -> Leg | None:
        leg = self.legs[bisect_right(self._first_games, game) - 1]
        return leg if game in leg.plan.numbers else None

    def absentee(self, plan: LegPlan, names: Sequence[str]) -> str | None:
        """A bot at this table of that leg whose games no longer count."""
        fillers = [entry.name for entry in plan.entries[plan.playoff.top :]] if plan.playoff else []
        for name in names:
            if name in self.out:
                is_in = plan.number == 1 and name in self._spared
            elif name in fillers:  # a playoff is not about them
                continue
            else:
                is_in = self.roster[self._places[name]].name == name
            if not is_in or self._since[name] > plan.number:
                return name
        return None

    def uncounted(self) -> dict[int, Uncounted]:
        """By deal, for every deal that counts for no score."""
        found = {}
        for plan in (leg.plan for leg in self.legs if leg.plan.trial is None):
            for table in range(len(plan.tables)):
                why = Uncounted.PLAYOFF if plan.playoff else None
                if (bot := self.absentee(plan, plan.names(table))) is not None:
                    is_out = bot in self.out and self._since[bot] <= plan.number
                    why = Uncounted.DISQUALIFIED if is_out else Uncounted.REPLACED
                for _, deal in plan.deals_at(table):
                    lost = self.lost.get(deal)
                    if reason := lost if lost is Uncounted.VOID else why or lost:
                        found[deal] = reason
        return found

    def standing_tables(self, playoff: bool = False) -> Iterator[tuple[LegPlan, int]]:
        """The tables at which nobody is absent, of the playoffs or of the other legs."""
        for plan in (leg.plan for leg in self.legs if bool(leg.plan.playoff) == playoff):
            for table in range(len(plan.tables)):
                if self.absentee(plan, plan.names(table)) is None:
                    yield plan, table

    def slots(self) -> dict[frozenset[str], dict[int, bool]]:
        """By table and slot, whether a deal that counts fills it. False means that its deal was lost."""
        found: dict[frozenset[str], dict[int, bool]] = defaultdict(dict)
        for plan, table in self.standing_tables():
            if (names := frozenset(plan.names(table))).isdisjoint(self.out):
                for slot, deal in plan.deals_at(table):
                    found[names][slot] = found[names].get(slot, False) or deal not in self.lost
        return found

    def _take(self, link: ChainLink, index: int) -> None:
        if self.legs and self.event.trial and not isinstance(link, LegEnded | PlayedAgain):
            raise ValueError("a gauntlet or a comparison has one leg, and no rulings")
        match link:
            case LegBegun():
                self._begin(link, index)
            case LegEnded():
                self._end(link, index)
            case PlayedAgain():
                self.played_again.append(link)
            case Disqualification():
                self._disqualify(link)
            case Undoing():
                self._reinstate(link)
            case Void():
                self._void(link)

    def _begin(self, link: LegBegun, index: int) -> None:
        if not self.is_over:
            raise ValueError("a leg begins before the last one has ended")
        self.name = self.name or link.name
        if (plan := self._plans.get(link.commitment)) is None:
            self.sealed = link.commitment
            return
        due = len(self.legs) + 1, self.legs[-1].plan.numbers.stop if self.legs else 0
        if (plan.number, plan.first_game, plan.previous) != (*due, self.chain.first(index).head):
            raise ValueError(f"leg {due[0]} was drawn for another record")
        leg = Leg(plan, link.at, frozenset(self.out))
        self.legs.append(leg)
        self.history.append(leg)
        self._first_games.append(plan.first_game)
        if plan.playoff:
            if any(entry not in self.active for entry in plan.entries):
                raise ValueError(f"leg {plan.number} seats a bot that is not in the event")
            return
        for place, entry in enumerate(plan.entries):
            is_in = entry.name in self.known and self.roster[self._places[entry.name]].name == entry.name
            if not is_in or entry != self.known[entry.name]:
                self._since[entry.name] = plan.number
                is_version = is_in and not self.known[entry.name].house
                (leg.new_versions if is_version else leg.newcomers).append(entry.name)
            self.known[entry.name], self._places[entry.name] = entry, place
        if len(plan.entries) < len(self.roster):
            raise ValueError(f"leg {plan.number} drops a bot from the roster")
        leg.more_deals, self.deals = plan.deals - self.deals, plan.deals
        self.roster, self.returned = list(plan.entries), set()

    def _end(self, link: LegEnded, index: int) -> None:
        if (leg := self.open_leg) is None:
            raise ValueError("a leg ends that has not begun")
        after, seats = leg.plan.first_game, leg.plan.seats
        for gap in link.unplayed:
            if not after <= gap.first <= gap.last < leg.plan.numbers.stop:
                raise ValueError(f"leg {leg.plan.number} lists unplayed games that are not its own")
            after = gap.last + 1
            if leg.plan.trial is None:  # a comparison keeps whole deals only
                self.lost |= dict.fromkeys(
                    range(gap.first // seats, gap.last // seats + 1), Uncounted.INCOMPLETE
                )
        leg.digest, leg.unplayed, leg.links = link.digest, link.unplayed, index + 1

    def _disqualify(self, ruling: Disqualification) -> None:
        if ruling.bot not in self.known and self.sealed is None:
            raise ValueError(f"it disqualifies {printable(ruling.bot, 80)}, which did not play")
        if ruling.rule == 1 and (len(self.legs) > 1 or self.legs[0].at is not None):
            raise ValueError("it has a disqualification of format 1 in an event of a later one")
        self.out[ruling.bot] = ruling
        self.history.append(ruling)
        if ruling.rule == 1:
            # The first release let such games count for the others if some bot would be left with none.
            tables = (set(self.event.names(table)) for table in range(len(self.event.tables)))
            still_playing = set().union(*(table for table in tables if table.isdisjoint(self.out)))
            self._spared = set(self.out) if len(still_playing) + len(self.out) < len(self.roster) else set()

    def _reinstate(self, ruling: Undoing) -> None:
        bot = ruling.bot
        if self.out.pop(bot, None) is None:
            raise ValueError(f"it lets {printable(bot, 80)} back in, which was not disqualified")
        self.history.append(ruling)
        self._spared.discard(bot)
        last_scoring_leg = next(leg for leg in reversed(self.legs) if not leg.plan.playoff)
        if bot in last_scoring_leg.disqualified:
            self.returned.add(bot)
        if bot not in self.known or self.roster[own := self._places[bot]].name == bot:
            return
        house = [place for place, entry in enumerate(self.roster) if entry.house]
        place = self._places[bot] = own if own in house else house[-1] if house else len(self.roster)
        self.roster[place : place + 1] = [self.known[bot]]

    def _void(self, ruling: Void) -> None:
        for game in ruling.games:
            if (leg := self.leg_of(game)) is None or leg.digest is None:
                raise ValueError(f"it voids game {game}, which is in no finished leg")
            self.lost[game // leg.plan.seats] = Uncounted.VOID
            self._void_reasons.setdefault(game, []).append(ruling.reason)
        self.history.append(ruling)
