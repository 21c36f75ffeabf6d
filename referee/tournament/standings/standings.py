"""The standings of an event: each bot's score and place, and how sure they are.

`compute_standings` works them out from the record and the summaries of the games, in these steps. Steps 2 to
4 are in scoreboard.py.

1. It keeps only the games that count. record/event_record.py says which those are.
2. A bot's score is its mean score in those games. Its rank is 1, plus the number of bots with a higher score.
3. All the rotations of one deal make one sample, because they share their cards. The samples give each score
   a 95% interval, and show which pairs of bots can be told apart (statistics/intervals.py).
4. How often each bot finished above each other bot gives the ratings (statistics/ratings.py).
5. A playoff, if there is one, puts the top bots in order (playoff.py).

So a rank goes by score alone, and a place (`Standings.placed`) also takes the playoff into account. House
bots and the organiser's opponents get a rank, but cannot win.

A ladder has too many games for that, so its standings come from running totals (ladder.py). Those of any
other event are never updated, only worked out again. Neither kind depends on the order in which the games
finished. `verify` works them out again from the replays, so a change to any figure here makes published
events fail that check.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry, EntryKind
from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.chain import ChainLink, Disqualification, LegBegun, LegEnded
from referee.tournament.record.event_record import EventRecord, Leg, Uncounted
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.standings.comparison import ComparisonTest, comparison_for
from referee.tournament.standings.ladder_figures import LadderFigures
from referee.tournament.standings.played_games import GamesInMemory, PlayedGames
from referee.tournament.standings.playoff import PlayoffResult, deciding_playoff
from referee.tournament.standings.scoreboard import Scoreboard, mean_score, rank_among
from referee.tournament.standings.scoreboard import Standing as Standing
from referee.tournament.standings.statistics.intervals import (
    Gap,
)


@dataclass(frozen=True)
class Standings:
    """The standings of an event, together with the record and the games that they come from."""

    record: EventRecord
    method: int
    """The version of the statistics: 1 for an unchanged event of the first release, and otherwise 2."""
    summaries: PlayedGames
    """The summary of every game that was played, in the order of their numbers."""
    uncounted: Mapping[int, Uncounted]
    """The games that were played but count for no score, by number, with the reason."""
    rows: list[Standing]
    """One row for each ranked bot, best first."""
    head_to_head: dict[str, dict[str, float]]
    """The share of their common games in which one bot finished above the other. A tie counts as half."""
    is_even: bool
    """Whether all bots have equally many games and, with two seats, all pairs have met equally often."""
    deals_to_settle: int | None
    """About how many more deals per table would tell the top two apart. None if they are apart, or tied."""
    playoff: PlayoffResult | None
    """The playoff that decides the top places, if there is one."""
    opponents: frozenset[str]
    """The organiser's own opponents. Like house bots, they get a rank but cannot win."""
    clear_leads: frozenset[tuple[str, str]]
    """The pairs in which the first bot has the higher score, and the two can be told apart."""
    left_out: list[tuple[str, str]]
    """The name of each bot that could not take part, with the reason."""
    gaps: dict[str, Gap]
    """In a trial, each other candidate's score minus that of the best candidate."""
    comparison: ComparisonTest | None
    ladder: LadderFigures | None = None
    """A ladder's totals and ratings. They spare the reader from going through all its games."""

    @property
    def game(self) -> str:
        """The name of the card game."""
        return self.record.event.settings.game

    @property
    def title(self) -> str:
        """The event's name, or a description such as "Spit tournament" if it has none."""
        if self.record.name:
            return self.record.name
        if self.comparison:
            return f"{self.game.title()} comparison"
        if self.record.event.trial:
            return f"{self.game.title()} gauntlet"
        return f"{self.game.title()} tournament"

    @property
    def top_score(self) -> float:
        """The highest score that one game can give."""
        return _top_score(self.record)

    @property
    def games(self) -> int:
        """How many games were played, whether or not they count."""
        return self.ladder.games if self.ladder else len(self.summaries)

    @property
    def games_scheduled(self) -> int:
        """How many games were played or are still to be played."""
        if self.ladder:
            return self.ladder.games_scheduled
        return sum(leg.games for leg in self.record.legs)

    @property
    def questions(self) -> int:
        """How many questions the bots were asked in all the games."""
        if self.ladder:
            return self.ladder.questions
        return sum(seat.questions for summary in self.summaries for seat in summary.seats)

    @property
    def uncounted_totals(self) -> Counter[Uncounted]:
        """How many games count for no score, by the reason."""
        if self.ladder:
            return Counter({reason: games for reason, games in self.ladder.uncounted.items() if games})
        return Counter(self.uncounted.values())

    @property
    def overloaded_games(self) -> int:
        """How many games were played while the machine was too busy."""
        if self.ladder:
            return self.ladder.overloaded_games
        return sum(summary.load.overloaded for summary in self.summaries)

    @property
    def has_submissions(self) -> bool:
        """Whether any bot that is still in the event was given as a zip."""
        return any(entry.kind == EntryKind.ZIP for entry in self.record.active)

    def games_of(self, leg: Leg | LadderLeg) -> int:
        """Count a leg's games. For an open leg of matches, count those that are published."""
        if leg is self.record.open_ladder_leg:
            return self.games - sum(earlier.games for earlier in self.record.all_legs)
        return leg.games

    def entries_in(self, game: int) -> list[Entry]:
        """List the entries at the table of a game that has been played."""
        leg = self.record.leg_of(game)
        if not isinstance(leg, Leg):
            return [self.record.versions[version] for version in self.summaries.deal_of(game).versions]
        table, _, _ = leg.plan.locate(game)
        return [leg.plan.entries[position] for position in leg.plan.tables[table]]

    def entrants(self) -> list[Standing]:
        """List the rows of the bots that can win, by score: the entrants with a game that counts."""
        return _entrant_rows(self.rows, self.opponents)

    def games_uncounted_by_disqualifying(self, bot: str) -> int:
        """Count the games of a bot that is out, which counted until the ruling, and no longer do."""
        if self.ladder:
            return self.ladder.disqualified_games.get(bot, 0)
        before = self.record.before(self.record.disqualified[bot])
        uncounted_before = _uncounted_games(before, _played_games(before, self.summaries))
        count = 0
        for summary in self.summaries:
            stopped_counting = summary.game in self.uncounted and summary.game not in uncounted_before
            if stopped_counting and any(seat.bot == bot for seat in summary.seats):
                count += 1
        return count

    def placed(self) -> list[tuple[int, Standing]]:
        """List each row with its place: the playoff's bots, the others by rank, then those with no game."""
        playoff_places = self.playoff.places if self.playoff else {}
        by_name = {row.bot: row for row in self.rows}
        placed = [(place, by_name[bot]) for bot, place in playoff_places.items()]
        rest = [row for row in self.rows if row.bot not in playoff_places]
        for row in sorted(rest, key=lambda row: (not row.games, row.rank_for_place)):
            bots_above = len(playoff_places) + sum(
                other.rank_for_place < row.rank_for_place for other in rest
            )
            placed.append((bots_above + 1, row))
        return placed

    def entrant_places(self) -> dict[str, int]:
        """Return each entrant's place among the entrants alone, best first."""
        entrants = {row.bot for row in self.entrants()}
        places = {row.bot: place for place, row in self.placed() if row.bot in entrants}
        entrant_places = {}
        for bot, place in places.items():
            entrant_places[bot] = 1 + sum(other < place for other in places.values())
        return entrant_places

    def is_surely_above(self, one: str, other: str) -> bool:
        """Say whether one entrant is placed above another by more than luck would explain."""
        if self.playoff is None or {one, other}.isdisjoint(self.playoff.places):
            return (one, other) in self.clear_leads
        for duel in self.playoff.duels:
            if set(duel.bots) == {one, other}:
                return duel.winner == one
        return one in self.playoff.places

    @cached_property
    def former_leaders(self) -> list[str]:
        """The bots that are out, and were in first place until their ruling. A ladder lists none."""
        if self.ladder:
            return []
        leaders = []
        for bot, ruling in self.record.disqualified.items():
            before = compute_standings(self.record.before(ruling), self.summaries, opponents=self.opponents)
            if before.entrant_places().get(bot) == 1:
                leaders.append(bot)
        return leaders


def compute_standings(
    record: EventRecord,
    summaries: Iterable[GameSummary],
    left_out: Sequence[tuple[str, str]] = (),
    opponents: Collection[str] = (),
) -> Standings:
    """Work out the standings of an event that is not a ladder.

    Games of legs that the record does not have are ignored.
    `opponents` names the organiser's own opponents, for a record that is too old to mark them.
    """
    event = record.event
    method = _statistics_method(record)
    played = _played_games(record, summaries)
    uncounted = _uncounted_games(record, played)
    counting = [summary for summary in played if summary.game not in uncounted]

    scoreboard = Scoreboard(event, _ranked_entries(record), counting, method)
    rows = scoreboard.rows(_previous_ranks(record, played))
    all_opponents = frozenset(
        entry.name for entry in record.known.values() if entry.opponent or entry.name in opponents
    )
    entrants = _entrant_rows(rows, all_opponents)
    if event.trial:
        deals_to_settle = None
        gaps = {row.bot: scoreboard.gap(row.bot, rows[0].bot) for row in rows[1:]}
    else:
        deals_to_settle = scoreboard.deals_to_settle([row.bot for row in entrants], record.deals)
        gaps = {}
    return Standings(
        record=record,
        method=method,
        summaries=GamesInMemory(played),
        uncounted=uncounted,
        rows=rows,
        head_to_head=scoreboard.head_to_head(),
        is_even=scoreboard.is_even(),
        deals_to_settle=deals_to_settle,
        playoff=deciding_playoff(record, {row.bot: row.rank for row in entrants}, played),
        opponents=all_opponents,
        clear_leads=scoreboard.clear_leads,
        left_out=[(bot, reason) for bot, reason in left_out if bot not in record.known],
        gaps=gaps,
        comparison=comparison_for(event, played),
    )


def _statistics_method(record: EventRecord) -> int:
    """Return 1 if the event is just as the first release left it, and otherwise 2.

    Such an event keeps the intervals that it was published with.
    """
    return 1 if all(_is_from_first_release(link) for link in record.chain.links) else 2


def _is_from_first_release(link: ChainLink) -> bool:
    if isinstance(link, LegBegun | LegEnded):
        return link.at is None
    return isinstance(link, Disqualification) and link.rule == 1


def _played_games(record: EventRecord, summaries: Iterable[GameSummary]) -> list[GameSummary]:
    """List the games that belong to the record's legs, in the order of their numbers."""
    end = record.legs[-1].plan.numbers.stop
    played = [summary for summary in summaries if summary.game < end]
    return sorted(played, key=lambda summary: summary.game)


def _uncounted_games(record: EventRecord, played: Iterable[GameSummary]) -> dict[int, Uncounted]:
    """Return those of these games that count for no score, by number, with the reason."""
    seats = record.event.seats
    reasons_by_deal = record.uncounted_deals()
    uncounted = {}
    for summary in played:
        reason = reasons_by_deal.get(summary.game // seats)
        if reason is not None:
            uncounted[summary.game] = reason
    return uncounted


def _ranked_entries(record: EventRecord) -> list[Entry]:
    """List the bots that get a row: the candidates of a trial, or else all that are not disqualified."""
    trial = record.event.trial
    return record.active[: trial.candidates] if trial else record.active


def _entrant_rows(rows: Iterable[Standing], opponents: Collection[str]) -> list[Standing]:
    return [row for row in rows if row.games and not row.house and row.bot not in opponents]


def _top_score(record: EventRecord) -> float:
    settings = record.event.settings
    return GAMES[settings.game].top_score(settings.rules)


def _previous_ranks(record: EventRecord, summaries: Sequence[GameSummary]) -> dict[str, int]:
    """Return the ranks as they were before the last leg. Playoffs are skipped, as they change no rank."""
    last_leg_number = max(leg.plan.number for leg in record.legs if not leg.plan.playoff)
    if last_leg_number == 1:
        return {}
    previous_leg = record.legs[last_leg_number - 2]  # Legs are numbered from 1.
    before = record.as_of(previous_leg.chain_length_at_end)
    played = _played_games(before, summaries)
    uncounted = _uncounted_games(before, played)
    results: dict[str, list[SeatSummary]] = {entry.name: [] for entry in before.active}
    for summary in played:
        if summary.game in uncounted:
            continue
        for seat in summary.seats:
            if seat.bot in results:
                results[seat.bot].append(seat)
    scores = {bot: mean_score(seats) for bot, seats in results.items() if seats}
    return {bot: rank_among(score, scores.values()) for bot, score in scores.items()}
