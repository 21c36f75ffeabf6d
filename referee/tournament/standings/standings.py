"""Standings, with their uncertainty: a pure function of the record, whatever order its games finished in."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry, EntryKind
from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.chain import Disqualification, LegBegun, LegEnded
from referee.tournament.record.event_record import EventRecord, Uncounted
from referee.tournament.record.plan import DEALS_PER_CYCLE, LegPlan
from referee.tournament.standings.comparison import ComparisonTest, comparison_in
from referee.tournament.standings.pairing import like_games
from referee.tournament.standings.playoff import PlayoffResult, standing_playoff
from referee.tournament.standings.statistics.intervals import (
    Estimate,
    Gap,
    doubt_of_gap,
    paired_gap,
    steadiness,
    told_apart,
)
from referee.tournament.standings.statistics.ratings import ratings


@dataclass(frozen=True)
class Standing:
    """docs/reference/results.md describes each field: they are the keys of the JSON and the columns of the CSV."""

    bot: str
    rank: int
    games: int
    score: float
    low: float
    high: float
    clear_of_next: bool | None
    rating: float
    strikes: int
    forfeits: int
    mean_thinking_ms: float
    max_thinking_ms: float
    house: bool
    author: str
    sha256: str
    best_rank: int
    worst_rank: int
    previous_rank: int | None


@dataclass(frozen=True)
class Standings:
    record: EventRecord
    method: int
    summaries: Sequence[GameSummary]
    """Of every game that was played."""
    uncounted: dict[int, Uncounted]
    """Those of them that count for no score."""
    rows: list[Standing]
    head_to_head: dict[str, dict[str, float]]
    """The share of their common games in which one bot finished above the other; a tie is half."""
    is_even: bool
    deals_to_settle: int | None
    """About how many more a table would tell the first two apart. None if that is done, or they are level."""
    playoff: PlayoffResult | None
    """The playoff that decides the top places, if there is one."""
    opponents: frozenset[str]
    """The organiser's own opponents. Like house bots, they get a rank but cannot win."""
    clear_leads: frozenset[tuple[str, str]]
    """The pairs in which the first bot has the higher score, and the two can be told apart."""
    left_out: list[tuple[str, str]]
    """Names and reasons."""
    gaps: dict[str, Gap]
    """In a trial, each other candidate's score less that of the best."""
    comparison: ComparisonTest | None

    @property
    def game(self) -> str:
        return self.record.event.settings.game

    @property
    def title(self) -> str:
        kind = "comparison" if self.comparison else "gauntlet" if self.record.event.trial else "tournament"
        return self.record.name or f"{self.game.title()} {kind}"

    @property
    def top_score(self) -> float:
        return _top_score(self.record)

    @property
    def games(self) -> int:
        return len(self.summaries)

    @property
    def games_scheduled(self) -> int:
        return sum(leg.games for leg in self.record.legs)

    @property
    def overloaded_games(self) -> int:
        return sum(summary.load.overloaded for summary in self.summaries)

    @property
    def has_submissions(self) -> bool:
        return any(entry.kind == EntryKind.ZIP for entry in self.record.active)

    def entrants(self) -> list[Standing]:
        """List the rows of the bots that can win, by score: the entrants with a game that counts."""
        return _entrants(self.rows, self.opponents)

    def games_lost_to(self, bot: str) -> int:
        """Count the games of a disqualified bot that counted until the ruling, and no longer do."""
        before = self.record.before(self.record.out[bot])
        _, uncounted_before = _sorted_out(before, self.summaries)
        count = 0
        for game in self.summaries:
            if game.game in self.uncounted and game.game not in uncounted_before:
                count += any(seat.bot == bot for seat in game.seats)
        return count

    def placed(self) -> list[tuple[int, Standing]]:
        """List each row with its place: the playoff's bots, the others by score, then those with no game."""
        playoff_places = self.playoff.places if self.playoff else {}
        by_name = {row.bot: row for row in self.rows}
        placed = [(place, by_name[bot]) for bot, place in playoff_places.items()]
        rest = [row for row in self.rows if row.bot not in playoff_places]
        for row in sorted(rest, key=lambda row: not row.games):
            above = len(playoff_places) + sum(other.rank < row.rank for other in rest)
            placed.append((above + 1, row))
        return placed

    def entrant_places(self) -> dict[str, int]:
        """Return each entrant's place among the entrants alone, best first."""
        entrants = {row.bot for row in self.entrants()}
        places = {row.bot: place for place, row in self.placed() if row.bot in entrants}
        return {bot: 1 + sum(other < place for other in places.values()) for bot, place in places.items()}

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
        """The disqualified bots that were in first place until their ruling."""
        leaders = []
        for bot, ruling in self.record.out.items():
            before = tally(self.record.before(ruling), self.summaries, opponents=self.opponents)
            if before.entrant_places().get(bot) == 1:
                leaders.append(bot)
        return leaders


def tally(
    record: EventRecord,
    summaries: Iterable[GameSummary],
    left_out: Sequence[tuple[str, str]] = (),
    opponents: Collection[str] = (),
) -> Standings:
    """Work out the standings. Games that are beyond the record's legs are passed over.

    `opponents` names the organiser's own opponents, for a record that is too old to mark them.
    """
    event, seats, method = record.event, record.event.seats, method_of(record)
    entries = _ranked_entries(record)
    played, uncounted = _sorted_out(record, summaries)
    by_deal: dict[str, dict[int, list[SeatSummary]]] = {entry.name: defaultdict(list) for entry in entries}
    counting = [summary for summary in played if summary.game not in uncounted]
    for summary in counting:
        for seat in (seat for seat in summary.seats if seat.bot in by_deal):
            by_deal[seat.bot][event.cards_of(summary.game)].append(seat)
    above = _times_above(event, counting)

    most = _top_score(record)
    tosses = 1 if method == 1 else steadiness(seats, most)
    # The rotations of one deal are one sample.
    estimates = {
        bot: Estimate({deal: _mean_score(own) for deal, own in deals.items()}, most, tosses)
        for bot, deals in by_deal.items()
    }
    games = {bot: [seat for deal in deals.values() for seat in deal] for bot, deals in by_deal.items()}
    strengths = ratings([[above[a, b] for b in games] for a in games])

    def gap(one: str, other: str) -> Gap:
        return paired_gap(estimates[one].samples, estimates[other].samples, most, seats)

    def are_apart(one: str, other: str) -> bool:
        return gap(one, other).is_clear if event.trial else told_apart(estimates[one], estimates[other])

    rated = zip(entries, strengths, strict=True)
    rows, clear_leads = _rows(rated, games, estimates, are_apart, _previous_ranks(record, played))
    names = [row.bot for row in rows]
    all_opponents = frozenset(
        entry.name for entry in record.known.values() if entry.opponent or entry.name in opponents
    )
    entrants = _entrants(rows, all_opponents)
    meetings = {above[a, b] + above[b, a] for a, b in combinations(names, 2)}
    return Standings(
        record=record,
        method=method,
        summaries=played,
        uncounted=uncounted,
        rows=rows,
        head_to_head={
            a: {b: above[a, b] / met for b in names if (met := above[a, b] + above[b, a])} for a in names
        },
        is_even=len({row.games for row in rows}) < 2 and (seats > 2 or len(meetings) < 2),
        deals_to_settle=None
        if event.trial
        else _deals_to_settle([estimates[row.bot] for row in entrants], record.deals),
        playoff=standing_playoff(record, {row.bot: row.rank for row in entrants}, played),
        opponents=all_opponents,
        clear_leads=clear_leads,
        left_out=[(bot, reason) for bot, reason in left_out if bot not in record.known],
        gaps={bot: gap(bot, names[0]) for bot in names[1:]} if event.trial else {},
        comparison=comparison_in(event, played),
    )


def _ranked_entries(record: EventRecord) -> list[Entry]:
    return record.active[: record.event.trial.candidates if record.event.trial else None]


def _times_above(event: LegPlan, games: Sequence[GameSummary]) -> dict[tuple[str, str], float]:
    """A tie is half. A trial's candidates are held against each other by their scores in like games."""
    merits = ({seat.bot: -float(seat.place) for seat in game.seats} for game in games)
    if event.trial:
        merits = (
            {bot: seat.score for bot, (_, seat) in like.items()} for like in like_games(event, games).values()
        )
    above: dict[tuple[str, str], float] = defaultdict(float)
    for merit in merits:
        for (one, own), (other, theirs) in permutations(merit.items(), 2):
            above[one, other] += 0.5 if own == theirs else own > theirs
    return above


def method_of(record: EventRecord) -> int:
    """An event that is just as the first release left it keeps the intervals that it was published with."""
    is_old = all(
        (isinstance(link, LegBegun | LegEnded) and link.at is None)
        or (isinstance(link, Disqualification) and link.rule == 1)
        for link in record.chain.links
    )
    return 1 if is_old else 2


def _entrants(rows: Iterable[Standing], opponents: Collection[str]) -> list[Standing]:
    return [row for row in rows if row.games and not row.house and row.bot not in opponents]


def _top_score(record: EventRecord) -> float:
    return GAMES[record.event.settings.game].top_score(record.event.settings.rules)


def _sorted_out(
    record: EventRecord, summaries: Iterable[GameSummary]
) -> tuple[list[GameSummary], dict[int, Uncounted]]:
    end, seats, deals = record.legs[-1].plan.numbers.stop, record.event.seats, record.uncounted()
    played = sorted((summary for summary in summaries if summary.game < end), key=lambda game: game.game)
    return played, {game.game: why for game in played if (why := deals.get(game.game // seats))}


def _previous_ranks(record: EventRecord, summaries: Sequence[GameSummary]) -> dict[str, int]:
    """As they stood when the leg before the last ended. A playoff changes none, and is passed over."""
    last = max(leg.plan.number for leg in record.legs if not leg.plan.playoff)
    if last == 1:
        return {}
    before = record.as_of(record.legs[last - 2].links)
    played, uncounted = _sorted_out(before, summaries)
    games: dict[str, list[SeatSummary]] = {entry.name: [] for entry in before.active}
    for seat in (seat for summary in played if summary.game not in uncounted for seat in summary.seats):
        games.get(seat.bot, []).append(seat)
    scores = {bot: _mean_score(own) for bot, own in games.items() if own}
    return {bot: _rank(score, scores.values()) for bot, score in scores.items()}


def _rank(score: float, scores: Iterable[float]) -> int:
    return 1 + sum(other > score for other in scores)


def _rows(
    rated: Iterable[tuple[Entry, float]],
    games: Mapping[str, list[SeatSummary]],
    estimates: Mapping[str, Estimate],
    are_apart: Callable[[str, str], bool],
    previous_ranks: Mapping[str, int],
) -> tuple[list[Standing], frozenset[tuple[str, str]]]:
    """Return the rows, best first, and the pairs in which the first bot has a clear lead."""
    scores = {bot: _mean_score(own) for bot, own in games.items()}
    ranked = sorted(rated, key=lambda pair: (-scores[pair[0].name], pair[0].name))
    names = [entry.name for entry, _ in ranked]
    apart = {(a, b) for a, b in combinations(names, 2) if are_apart(a, b)}
    clear = [(a, b) for a, b in apart if scores[a] > scores[b]]
    surely_above, surely_below = Counter(a for a, _ in clear), Counter(b for _, b in clear)
    rows = []
    for (entry, rating), following in zip(ranked, [*names[1:], None], strict=False):
        bot = entry.name
        own, score = games[bot], scores[bot]
        questions = sum(seat.questions for seat in own)
        rows.append(
            Standing(
                bot=bot,
                rank=_rank(score, scores.values()),
                games=len(own),
                score=score,
                low=min(estimates[bot].low, score),  # during a run, deals have different numbers of games
                high=max(estimates[bot].high, score),
                clear_of_next=None if following is None else (bot, following) in apart,
                rating=round(rating, 1) + 0.0,
                strikes=sum(seat.strikes for seat in own),
                forfeits=sum(seat.forfeited for seat in own),
                mean_thinking_ms=round(sum(seat.thinking_us for seat in own) / max(1, questions)) / 1000,
                max_thinking_ms=max((seat.slowest_us for seat in own), default=0) / 1000,
                house=entry.house,
                author=entry.author,
                sha256=entry.sha256,
                best_rank=1 + surely_below[bot],
                worst_rank=len(names) - surely_above[bot],
                previous_rank=previous_ranks.get(bot),
            )
        )
    return rows, frozenset(clear)


def _deals_to_settle(best_first: Sequence[Estimate], deals: int) -> int | None:
    """If the gap holds. The doubt about it shrinks as the root of the deals."""
    if len(best_first) < 2 or not all(estimate.samples for estimate in best_first[:2]):
        return None
    first, second = best_first[:2]
    if told_apart(first, second) or (gap := abs(first.mean - second.mean)) < 1e-9:
        return None
    more = deals * ((doubt_of_gap(first, second) / gap) ** 2 - 1)
    return DEALS_PER_CYCLE * max(1, math.ceil(more / DEALS_PER_CYCLE))


def _mean_score(games: Collection[SeatSummary]) -> float:
    # Scores are whole numbers and halves, so their sum is exact in any order.
    return sum(seat.score for seat in games) / max(1, len(games))
