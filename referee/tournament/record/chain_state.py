"""Read an event's chain from its first link to its last, and work out its legs, its roster and its rulings.

The roster is the list of the event's entries. Each leg, unless it is a playoff, sets the roster to its own
entries. A bot "starts" in a leg if it was not in the roster just before, or if it has a new version there.

A bot is "out" if it is disqualified, or if its entrant was removed from a hosted contest. Both have the same
effect, but only a disqualification can be undone. A bot that is out stays in the roster until another bot
takes its position. The roster never gets shorter.

A ladder's legs of matches are in `ladder_legs`, and `legs` holds only those with a fixed schedule. The two
kinds share one numbering.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property

from referee.bots.packages.entry import Entry
from referee.common.text import printable
from referee.tournament.record.chain import (
    Chain,
    ChainLink,
    Disqualification,
    LadderBegun,
    LadderLegBegun,
    LadderLegEnded,
    LegBegun,
    LegEnded,
    OrganiserRuling,
    PlayedAgain,
    Removal,
    Undoing,
    Unplayed,
    VersionEntered,
    Void,
)
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.record.plan import LegPlan


class Uncounted(StrEnum):
    """Why a game counts for no score. The values are keys in standings.json."""

    VOID = auto()
    DISQUALIFIED = auto()
    REPLACED = auto()
    """One of its bots has a new version, or has lost its position to another bot."""
    INCOMPLETE = auto()
    """Another rotation of its deal was not played."""
    PLAYOFF = auto()
    REMOVED = auto()


@dataclass
class Leg:
    """A leg's plan, together with what the chain says about the leg."""

    plan: LegPlan
    at: str | None
    """When the leg began. None in an event of the first release."""
    disqualified_at_start: frozenset[str]
    newcomers: list[str] = field(default_factory=list)
    """The bots that started in this leg, other than `new_versions`."""
    new_versions: list[str] = field(default_factory=list)
    """The entrants that started in this leg, and were in the roster just before it."""
    more_deals: int = 0
    """How much this leg raised the number of deals that each table should have."""
    digest: str | None = None
    """The hash of its manifest. None until the leg is over."""
    unplayed: tuple[Unplayed, ...] = ()
    chain_length_at_end: int = 0

    @property
    def number(self) -> int:
        """Its number in the event."""
        return self.plan.number

    @property
    def commitment(self) -> str:
        """The hash of its plan."""
        return self.plan.commitment

    @property
    def first_game(self) -> int:
        """The number of its first game."""
        return self.plan.first_game

    @property
    def next_game(self) -> int:
        """The first game number after its own."""
        return self.plan.numbers.stop

    @property
    def games(self) -> int:
        """How many games it has, without those that it left unplayed when it ended."""
        return self.plan.games - sum(len(unplayed.numbers) for unplayed in self.unplayed)

    def numbers(self) -> list[int]:
        """List the numbers of its games, without those that it left unplayed when it ended."""
        skipped: set[int] = set()
        for unplayed in self.unplayed:
            skipped.update(unplayed.numbers)
        return [game for game in self.plan.numbers if game not in skipped]


class ChainState:
    """The legs, the roster and the rulings at the end of a chain. It does not change once it is built."""

    def __init__(self, chain: Chain, plans: Mapping[str, LegPlan]) -> None:
        """Apply each link of the chain in turn. `plans` holds the legs' plans by their commitments.

        Raises ValueError for a chain that no event can have.
        """
        self.chain = chain
        self._plans = plans
        self.name: str | None = None
        self.legs: list[Leg] = []
        """The legs that have a fixed schedule."""
        self.ladder_legs: list[LadderLeg] = []
        self.all_legs: list[Leg | LadderLeg] = []
        self.last_leg_before_ladder: int | None = None
        """The number of the last leg that had begun when the event became a ladder."""
        self.sealed: str | None = None
        """The commitment of a leg that is being played, if its plan is still secret. It is not in `legs`."""
        self.roster: list[Entry] = []
        self.deals = 0
        """How many deals each table should have by now."""
        self.known: dict[str, Entry] = {}
        """The last version of every bot that has ever been in the roster, by name."""
        self.versions: list[Entry] = []
        """Every version of every bot, in the order in which they came. A version's number is its index."""
        self.version_numbers: dict[Entry, int] = {}
        self.gone_back: set[str] = set()
        """The bots whose current version had played before, and was chosen again."""
        self.disqualified: dict[str, Disqualification | Removal] = {}
        """The ruling on each bot that is out. This includes the bots that were removed."""
        self.reinstated: set[str] = set()
        """The bots that were disqualified when a leg last set the roster, and have been let back in since."""
        self.history: list[Leg | LadderLeg | OrganiserRuling] = []
        self.played_again: list[PlayedAgain] = []
        self.lost_deals: dict[int, Uncounted] = {}
        """The deals that are void or incomplete, by their number in the event."""
        self._void_reasons: dict[int, list[str]] = {}
        self._spared: set[str] = set()
        self._start_legs: dict[str, int] = {}
        """The number of the leg in which each known bot last started."""
        self._positions: dict[str, int] = {}
        """The last position of each known bot. Another bot may have taken it since."""
        self._first_games: list[int] = []
        """The number of the first game of each leg in `all_legs`."""
        self._newcomers: list[str] = []
        self._new_versions: list[str] = []
        """These two name the bots that have entered a ladder, or changed, since its last leg ended."""

        first_link = chain.links[0] if chain.links else None
        if not isinstance(first_link, LegBegun) or first_link.commitment not in plans:
            raise ValueError("it does not begin with this event")
        for index, link in enumerate(chain.links):
            self._apply(link, index)

    @property
    def event(self) -> LegPlan:
        """The plan of the first leg. Its game and settings hold for the whole event."""
        return self.legs[0].plan

    @property
    def head(self) -> str:
        """The hash of the chain's last link."""
        assert self.chain.head is not None
        return self.chain.head

    @property
    def open_leg(self) -> Leg | None:
        """The leg with a fixed schedule that has begun but not ended, unless it is sealed."""
        if self.legs and self.legs[-1].digest is None:
            return self.legs[-1]
        return None

    @property
    def is_over(self) -> bool:
        """Whether every leg that has begun has also ended."""
        return self.open_leg is None and self.sealed is None and self.open_ladder_leg is None

    @property
    def is_ladder(self) -> bool:
        """Whether the event is a ladder."""
        return self.last_leg_before_ladder is not None

    @property
    def open_ladder_leg(self) -> LadderLeg | None:
        """The leg of matches that has begun but not ended, if there is one."""
        if self.ladder_legs and self.ladder_legs[-1].digest is None:
            return self.ladder_legs[-1]
        return None

    @property
    def next_leg(self) -> int:
        """The number that the next leg will have."""
        return len(self.all_legs) + 1

    @property
    def next_game(self) -> int:
        """The number of the next leg's first game. It is not known while a leg of matches is open."""
        return self.all_legs[-1].next_game if self.all_legs else 0

    @cached_property
    def current_versions(self) -> dict[int, Entry]:
        """The entries in `active`, by the numbers of their versions."""
        return {self.version_numbers[entry]: entry for entry in self.active}

    @property
    def active(self) -> list[Entry]:
        """The entries in the roster that are not out."""
        return [entry for entry in self.roster if entry.name not in self.disqualified]

    @property
    def rulings(self) -> list[OrganiserRuling]:
        """The organiser rulings, oldest first."""
        return [step for step in self.history if not isinstance(step, Leg | LadderLeg)]

    @property
    def spared(self) -> list[str]:
        """The disqualified bots whose games in the first leg still count for the other bots.

        The first release did this when some other bot would otherwise have been left with no games.
        """
        return sorted(self._spared)

    def is_removed(self, bot: str) -> bool:
        """Say whether this bot is out because its entrant was removed."""
        return isinstance(self.disqualified.get(bot), Removal)

    def why_out(self, bot: str) -> str:
        """Return "removed" or "disqualified", for a bot that is out."""
        return "removed" if self.is_removed(bot) else "disqualified"

    def leg_of(self, game: int) -> Leg | LadderLeg | None:
        """Return the leg that has a game with this number, or None if no leg has.

        An open leg of matches has all the numbers from its first game on.
        """
        leg = self.all_legs[bisect_right(self._first_games, game) - 1]
        if game >= leg.first_game and (game < leg.next_game or leg is self.open_ladder_leg):
            return leg
        return None

    def void_reasons(self, game: int) -> list[str]:
        """List the organiser's reasons for making this game void, in the order of the rulings."""
        return self._void_reasons.get(game, [])

    def _is_in_roster(self, name: str) -> bool:
        return name in self._positions and self.roster[self._positions[name]].name == name

    # Reading the chain

    def _apply(self, link: ChainLink, index: int) -> None:
        """Update the record for one chain link. `index` is its index in the chain."""
        if self.legs and self.event.trial and not isinstance(link, LegEnded | PlayedAgain):
            raise ValueError("a gauntlet or a comparison has one leg, and no rulings")
        match link:
            case LegBegun():
                self._begin_leg(link, index)
            case LegEnded():
                self._end_leg(link, index)
            case PlayedAgain():
                self.played_again.append(link)
            case Disqualification():
                self._disqualify(link)
            case Removal():
                self._remove(link)
            case Undoing():
                self._reinstate(link)
            case Void():
                self._void(link)
            case LadderBegun():
                self._begin_ladder()
            case VersionEntered():
                self._enter_version(link.entry)
            case LadderLegBegun():
                self._begin_ladder_leg(link, index)
            case LadderLegEnded():
                self._end_ladder_leg(link, index)

    def _begin_leg(self, link: LegBegun, index: int) -> None:
        if not self.is_over:
            raise ValueError("a leg begins before the last one has ended")
        if not self.name:
            self.name = link.name
        plan = self._plans.get(link.commitment)
        if plan is None:
            self.sealed = link.commitment
            return

        is_next = plan.number == self.next_leg and plan.first_game == self.next_game
        if not is_next or plan.previous != self.chain.head_before(index):
            raise ValueError(f"leg {self.next_leg} was planned for another record")
        leg = Leg(plan, at=link.at, disqualified_at_start=frozenset(self.disqualified))
        self.legs.append(leg)
        self._add_leg(leg)
        if plan.playoff is None:
            self._set_roster(leg)
        elif any(entry not in self.active for entry in plan.entries):
            raise ValueError(f"leg {plan.number} seats a bot that is not in the event")

    def _add_leg(self, leg: Leg | LadderLeg) -> None:
        self.all_legs.append(leg)
        self.history.append(leg)
        self._first_games.append(leg.first_game)

    def _set_roster(self, leg: Leg) -> None:
        """Make a leg's entries the roster, and note which bots start in that leg."""
        plan = leg.plan
        if len(plan.entries) < len(self.roster):
            raise ValueError(f"leg {plan.number} drops a bot from the roster")
        for position, entry in enumerate(plan.entries):
            if self._is_start(entry):
                starters = leg.new_versions if self._is_entrant(entry.name) else leg.newcomers
                starters.append(entry.name)
                self._start(entry, plan.number)
            self.known[entry.name] = entry
            self._positions[entry.name] = position
        leg.more_deals = plan.deals - self.deals
        self.deals = plan.deals
        self.roster = list(plan.entries)
        self.reinstated = set()

    def _is_start(self, entry: Entry) -> bool:
        """Say whether this entry would be new in the roster, as a bot or as a version."""
        return not self._is_in_roster(entry.name) or entry != self.known[entry.name]

    def _is_entrant(self, name: str) -> bool:
        """Say whether a bot with this name is in the roster, and is not a house bot."""
        return self._is_in_roster(name) and not self.known[name].house

    def _start(self, entry: Entry, leg_number: int) -> None:
        """Note that this entry starts in that leg, and give it a version's number if it has none."""
        self._start_legs[entry.name] = leg_number
        if entry in self.version_numbers:
            self.gone_back.add(entry.name)
        else:
            self.gone_back.discard(entry.name)
            self.version_numbers[entry] = len(self.versions)
            self.versions.append(entry)

    def _end_leg(self, link: LegEnded, index: int) -> None:
        leg = self.open_leg
        if leg is None:
            raise ValueError("a leg ends that has not begun")
        plan = leg.plan
        # The ranges of unplayed games must be in order, must not overlap, and must be inside the leg.
        lowest_allowed = plan.first_game
        for unplayed in link.unplayed:
            if not lowest_allowed <= unplayed.first <= unplayed.last < plan.numbers.stop:
                raise ValueError(f"leg {plan.number} lists unplayed games that are not its own")
            lowest_allowed = unplayed.last + 1
            if plan.trial is None:  # A comparison keeps only whole deals, so none of them is incomplete.
                for deal in range(unplayed.first // plan.seats, unplayed.last // plan.seats + 1):
                    self.lost_deals[deal] = Uncounted.INCOMPLETE
        leg.digest = link.digest
        leg.unplayed = link.unplayed
        leg.chain_length_at_end = index + 1

    def _disqualify(self, ruling: Disqualification) -> None:
        # A sealed leg may have brought in a bot that this record does not know yet.
        if ruling.bot not in self.known and self.sealed is None:
            raise ValueError(f"it disqualifies {printable(ruling.bot, 80)}, which did not play")
        if self.is_removed(ruling.bot):
            raise ValueError(f"it disqualifies {printable(ruling.bot, 80)}, which was removed")
        if ruling.rule == 1 and (len(self.legs) > 1 or self.legs[0].at is not None):
            raise ValueError("it has a disqualification of format 1 in an event of a later one")
        self.disqualified[ruling.bot] = ruling
        self.history.append(ruling)
        if ruling.rule == 1:
            self._spared = self._bots_to_spare()

    def _remove(self, ruling: Removal) -> None:
        is_unknown = ruling.bot not in self.known and self.sealed is None
        if is_unknown or ruling.bot in self.disqualified:
            raise ValueError(f"it removes {printable(ruling.bot, 80)}, which is not in the event")
        self.disqualified[ruling.bot] = ruling
        self.history.append(ruling)

    def _bots_to_spare(self) -> set[str]:
        """Return all the disqualified bots if some other bot has no table without them. Else return none."""
        bots_with_a_table: set[str] = set()
        for table in range(len(self.event.tables)):
            names = set(self.event.names(table))
            if names.isdisjoint(self.disqualified):
                bots_with_a_table.update(names)
        if len(bots_with_a_table) + len(self.disqualified) < len(self.roster):
            return set(self.disqualified)
        return set()

    def _reinstate(self, ruling: Undoing) -> None:
        bot = ruling.bot
        if bot not in self.disqualified or self.is_removed(bot):
            raise ValueError(f"it lets {printable(bot, 80)} back in, which was not disqualified")
        del self.disqualified[bot]
        self.history.append(ruling)
        self._spared.discard(bot)
        last_scoring_leg = next(leg for leg in reversed(self.legs) if not leg.plan.playoff)
        if bot in last_scoring_leg.disqualified_at_start:
            self.reinstated.add(bot)
        if bot in self.known and not self._is_in_roster(bot):
            self._put_back_in_roster(bot)

    def _put_back_in_roster(self, bot: str) -> None:
        """Give a bot a house bot's position, its old one if possible. If there is none, add it last."""
        house_positions = [position for position, entry in enumerate(self.roster) if entry.house]
        if not house_positions:
            self._positions[bot] = len(self.roster)
            self.roster.append(self.known[bot])
            return
        if self._positions[bot] not in house_positions:
            self._positions[bot] = house_positions[-1]
        self.roster[self._positions[bot]] = self.known[bot]

    def _void(self, ruling: Void) -> None:
        for game in ruling.games:
            leg = self.leg_of(game)
            if leg is None or leg is self.open_leg:
                raise ValueError(f"it voids game {game}, which is in no finished leg")
            self.lost_deals[game // self.event.seats] = Uncounted.VOID
            self._void_reasons.setdefault(game, []).append(ruling.reason)
        self.history.append(ruling)

    # Reading a ladder's links

    def _begin_ladder(self) -> None:
        if self.is_ladder:
            raise ValueError("it makes the event a ladder twice")
        self.last_leg_before_ladder = len(self.legs) + (self.sealed is not None)

    def _enter_version(self, entry: Entry) -> None:
        """Put an entry in the roster: in the position of the bot with its name, or else at the end."""
        if not self.is_ladder or self.open_leg is not None or self.sealed is not None:
            raise ValueError("a version enters outside a ladder, or during a leg with a fixed schedule")
        name = entry.name
        if self._is_start(entry):
            starters = self._new_versions if self._is_entrant(name) else self._newcomers
            if name not in starters:
                starters.append(name)
            self._start(entry, self.next_leg)
        if self._is_in_roster(name):
            self.roster[self._positions[name]] = entry
        else:
            self._positions[name] = len(self.roster)
            self.roster.append(entry)
        self.known[name] = entry

    def _begin_ladder_leg(self, link: LadderLegBegun, index: int) -> None:
        if not self.is_ladder or not self.is_over:
            raise ValueError("a leg of matches begins outside a ladder, or before the last leg has ended")
        first_match = 0
        if self.ladder_legs:
            first_match = self.ladder_legs[-1].first_match + self.ladder_legs[-1].matches
        leg = LadderLeg(
            number=self.next_leg,
            commitment=link.commitment,
            previous=str(self.chain.head_before(index)),
            at=link.at,
            first_game=self.next_game,
            first_match=first_match,
            # The leg shares these lists, so it also gets the bots that enter while it is open.
            newcomers=self._newcomers,
            new_versions=self._new_versions,
        )
        self.ladder_legs.append(leg)
        self._add_leg(leg)

    def _end_ladder_leg(self, link: LadderLegEnded, index: int) -> None:
        leg = self.open_ladder_leg
        if leg is None or link.next_game < leg.first_game:
            raise ValueError("a leg of matches ends that has not begun")
        leg.digest = link.digest
        leg.matches = link.matches
        leg.games = link.games
        leg.next_game = link.next_game
        leg.versions_at_end = len(self.versions)
        leg.chain_length_at_end = index + 1
        self._newcomers = []
        self._new_versions = []
