"""Scheduling a playoff's next leg.

Every deal up to the limit is planned at once. A table stops playing as soon as its result is decided.
"""

from collections.abc import Sequence
from itertools import combinations

from referee.common.errors import InputError
from referee.common.text import counted
from referee.tournament.record.plan import MAX_ENTRANTS, LegSchedule, check_game_count
from referee.tournament.standings.playoff import Playoff, playoff_legs
from referee.tournament.standings.standings import Standings
from referee.tournament.standings.statistics.sequential import DEFAULT_ERROR

# A deal counts only once all its rotations are in, so long batches would play far past the verdict.
PLAYOFF_DEALS_PER_BATCH = 12


def playoff_size(ranks: Sequence[int], wanted: int, max_size: int) -> int:
    """Return how many bots play off, given their ranks, best first.

    Bots with equal scores are never separated. If they tie for the last place, all join or none does.
    """
    top_ranks = ranks[:wanted]
    if not top_ranks:
        return 0
    with_equals = sum(rank <= top_ranks[-1] for rank in ranks)
    if with_equals <= max_size:
        return with_equals
    return sum(rank < top_ranks[-1] for rank in ranks)


def choose_contenders(standings: Standings, top: int) -> list[str]:
    """Choose the bots for a playoff of the `top` best. A tie for the last place can change their number.

    Raises InputError if there are too few entrants, or if too many of them are tied.
    """
    rows = standings.entrants()
    if len(rows) < top:
        verb = "is" if len(rows) == 1 else "are"
        raise InputError(
            f"A playoff of the top {top} needs {top} entrants with games that count, and "
            f"there {verb} {len(rows)}."
        )
    seats = standings.record.event.seats
    max_size = max(seats, top) if _is_at_one_table(seats) else MAX_ENTRANTS
    size = playoff_size([row.rank for row in rows], top, max_size)
    if size < 2:
        tied = [row for row in rows if row.rank == rows[top - 1].rank]
        raise InputError(
            f"{len(tied)} bots are tied for the last place in the playoff, and its table has only {seats} "
            "seats. Play more deals to separate them, with: pitspit extend"
        )
    return [row.bot for row in rows[:size]]


def schedule_playoff(standings: Standings, top: int, max_deals: int) -> LegSchedule | None:
    """Schedule the deals that a playoff of the `top` best still needs.

    Return None if it is decided, or has had `max_deals` deals. Raises InputError if it cannot be played.
    """
    record = standings.record
    seats = record.event.seats
    contenders = set(choose_contenders(standings, top))
    # Equal scores go in the order of the roster, so that a bot's name has no effect on the seating.
    ranks = {row.bot: row.rank for row in standings.rows}
    by_score = sorted((entry.name for entry in record.active), key=ranks.__getitem__)
    seated = [bot for bot in by_score if bot in contenders]
    earlier_games = [game for leg in reversed(playoff_legs(record)) for game in leg.plan.numbers]
    played = filter(None, map(standings.summaries.find, earlier_games))
    playoff = Playoff(record, tuple(seated), DEFAULT_ERROR, played)
    others = [bot for bot in by_score if bot not in contenders]
    seated += others[: max(0, seats - len(contenders))]
    if playoff.is_finished(max_deals):
        return None
    if len(seated) < seats:
        raise InputError(
            f"A table has {seats} seats, and only {counted(len(seated), 'bot')} can play. "
            "Let house bots fill the others first, with: pitspit extend"
        )
    tables = list(combinations(range(len(seated)), seats))
    check_game_count(len(tables) * max_deals * seats)
    to_play = {}
    for table in tables:
        names = [seated[position] for position in table]
        slots = playoff.missing_slots(names, max_deals)
        if slots:
            to_play[table] = slots
    if not to_play:
        return None
    return LegSchedule(
        entries=tuple(record.known[name] for name in seated),
        tables=tuple(to_play),
        slots=tuple(to_play.values()),
        deals=max_deals,
        deals_per_batch=PLAYOFF_DEALS_PER_BATCH,
        playoff=playoff.terms,
    )


def check_top(game: str, seats: int, top: int) -> None:
    """Raise InputError if a playoff of this game cannot have `top` contenders."""
    if _is_at_one_table(seats) and top > seats:
        raise InputError(f"A playoff of {game.title()} is at one table, so --top is {seats} at most.")


def _is_at_one_table(seats: int) -> bool:
    """Say whether all contenders share one table. With two seats, each pair has its own table instead."""
    return seats > 2
