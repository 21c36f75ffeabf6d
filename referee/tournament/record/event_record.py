"""The record of an event: who is in it, and which games count. Nothing here reads or writes a file.

Two things are stored about an event, and neither is ever edited:

- the plan of each leg (plan.py), which fixes a set of games before they are played;
- the chain (chain.py), which lists in order each leg that began or ended, and each organiser ruling.

chain_state.py reads the chain, and says what the roster is, when a bot starts, and when it is out.
`EventRecord` adds the rule for which games count.

A bot that played a game can later become "absent" from it. That happens if the bot is now out, if it has left
the roster, or if it last started in a later leg than the game's. For a bot that only fills a playoff's table,
only being out matters.

A game counts for the scores unless one of these holds. The first that holds is given as the reason.

1. The organiser made its deal void.
2. One of its bots is absent. The game then counts for none of the bots at its table.
3. It is part of a playoff. Such games decide the order of the top places, but change no score.
4. Another rotation of its deal was never played.

So all the rotations of a deal count, or none does. Every game is judged by the end of the chain: it can stop
counting, and count again when a disqualification is undone. No game is ever deleted.

There are two exceptions. In a trial (a gauntlet or a comparison), every game that was played counts. And a
disqualification by the first release may leave the bot's games counting for the others: see `spared`.

A ladder counts its games by another rule: see standings/ladder_totals.py.

docs/reference/record.md gives the same rules for people who write their own verifier.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from referee.tournament.record.chain import ChainLink, OrganiserRuling
from referee.tournament.record.chain_state import ChainState
from referee.tournament.record.chain_state import Leg as Leg
from referee.tournament.record.chain_state import Uncounted as Uncounted
from referee.tournament.record.plan import LegPlan


class EventRecord(ChainState):
    """The state of an event at the end of a chain. It does not change once it is built."""

    def before(self, ruling: OrganiserRuling) -> "EventRecord":
        """Return the record as it was just before this organiser ruling."""
        index = next(index for index, link in enumerate(self.chain.links) if link is ruling)
        return self.as_of(index)

    def as_of(self, chain_length: int) -> "EventRecord":
        """Return the record as it was when the chain had this many links."""
        return EventRecord(self.chain.first(chain_length), self._plans)

    def plus(self, link: ChainLink, plan: LegPlan | None = None) -> "EventRecord":
        """Return the record as it would be with one more chain link. A `LegBegun` comes with its plan."""
        plans = {**self._plans, plan.commitment: plan} if plan else self._plans
        return EventRecord(self.chain.plus(link), plans)

    def published(self) -> "EventRecord":
        """Return the record as public/ shows it. There, a leg after the first is sealed until it is over."""
        if self.open_leg is None or len(self.legs) == 1:
            return self
        finished_plans = {leg.plan.commitment: leg.plan for leg in self.legs[:-1]}
        return EventRecord(self.chain, finished_plans)

    # Which games count

    def uncounted_deals(self) -> dict[int, Uncounted]:
        """Return each deal that counts for no score, by its number in the event, with the reason."""
        reasons = {}
        for leg in self.legs:
            plan = leg.plan
            if plan.trial is not None:
                continue
            for table in range(len(plan.tables)):
                table_reason = self._why_table_does_not_count(plan, table)
                for _, deal in plan.deals_at(table):
                    if self.lost_deals.get(deal) is Uncounted.VOID:
                        reasons[deal] = Uncounted.VOID
                    elif table_reason is not None:
                        reasons[deal] = table_reason
                    elif deal in self.lost_deals:
                        reasons[deal] = Uncounted.INCOMPLETE
        return reasons

    def first_absent_bot(self, plan: LegPlan, names: Sequence[str]) -> str | None:
        """Return the first of these bots that is absent from the games of that leg, or None if none is."""
        fillers = []
        if plan.playoff:
            fillers = [entry.name for entry in plan.entries[plan.playoff.top :]]
        for name in names:
            if name in self.disqualified:
                is_in_event = plan.number == 1 and name in self._spared
            elif name in fillers:
                continue  # A playoff does not rank them, so it does not matter if they are replaced.
            else:
                is_in_event = self._is_in_roster(name)
            if not is_in_event or self._start_legs[name] > plan.number:
                return name
        return None

    def intact_tables(self, playoff: bool = False) -> Iterator[tuple[LegPlan, int]]:
        """Yield the plan and the number of each table from which no bot is absent.

        If `playoff` is true, look only at the playoffs. Otherwise look only at the other legs.
        """
        for leg in self.legs:
            plan = leg.plan
            if bool(plan.playoff) != playoff:
                continue
            for table in range(len(plan.tables)):
                if self.first_absent_bot(plan, plan.names(table)) is None:
                    yield plan, table

    def slots_by_table(self) -> dict[frozenset[str], dict[int, bool]]:
        """Return the slots that each table has been given so far. A table's key is the set of its bots.

        A slot maps to True if a deal that counts fills it. It maps to False if every deal in it was lost.
        """
        tables: dict[frozenset[str], dict[int, bool]] = defaultdict(dict)
        for plan, table in self.intact_tables():
            names = frozenset(plan.names(table))
            if not names.isdisjoint(self.disqualified):
                continue  # The table of a spared bot is intact, but it cannot play again.
            for slot, deal in plan.deals_at(table):
                if deal in self.lost_deals:
                    tables[names].setdefault(slot, False)
                else:
                    tables[names][slot] = True
        return tables

    def _why_table_does_not_count(self, plan: LegPlan, table: int) -> Uncounted | None:
        """Return the reason that holds for every deal at this table, if there is one."""
        absent_bot = self.first_absent_bot(plan, plan.names(table))
        if absent_bot is None:
            return Uncounted.PLAYOFF if plan.playoff else None
        if absent_bot in self.disqualified and self._start_legs[absent_bot] <= plan.number:
            return Uncounted.REMOVED if self.is_removed(absent_bot) else Uncounted.DISQUALIFIED
        return Uncounted.REPLACED
