"""A playoff's next leg: every deal up to the cap is fixed at once, and a table stops when it is decided."""

from collections.abc import Sequence
from itertools import combinations

from referee.common.errors import InputError
from referee.common.text import counted
from referee.tournament.record.plan import MOST_ENTRANTS, LegSchedule, check_size
from referee.tournament.standings.playoff import Playoff
from referee.tournament.standings.standings import Standings
from referee.tournament.standings.statistics.sequential import DEFAULT_ERROR

# A deal counts only once all its rotations are in, so long batches would play far past the verdict.
_DEALS_PER_BATCH = 12


def playoff_size(ranks: Sequence[int], wanted: int, most: int) -> int:
    """Return how many bots play off, given their ranks, best first.

    Bots with equal scores are never parted. At the cut they all join if there is room, or else none does.
    """
    top_ranks = ranks[:wanted]
    if not top_ranks:
        return 0
    with_equals = sum(rank <= top_ranks[-1] for rank in ranks)
    if with_equals <= most:
        return with_equals
    return sum(rank < top_ranks[-1] for rank in ranks)


def choose_contenders(standings: Standings, top: int) -> list[str]:
    """Choose the bots for a playoff of the `top` best. Equal scores at the cut can change their number."""
    rows = standings.entrants()
    if len(rows) < top:
        raise InputError(
            f"A playoff of the top {top} needs {top} entrants with games that count, and "
            f"there {'is' if len(rows) == 1 else 'are'} {len(rows)}."
        )
    seats = standings.record.event.seats
    most = MOST_ENTRANTS if seats == 2 else max(seats, top)
    size = playoff_size([row.rank for row in rows], top, most)
    if size < 2:
        level = [row for row in rows if row.rank == rows[top - 1].rank]
        raise InputError(
            f"{len(level)} bots have the same score at the cut, and the playoff's table has only {seats} "
            "seats. Play more deals to part them, with: pitspit extend"
        )
    return [row.bot for row in rows[:size]]


def playoff_draw(standings: Standings, top: int, max_deals: int) -> LegSchedule | None:
    """Plan the deals that the playoff still needs. Return None if it is decided, or has had that many."""
    record = standings.record
    seats = record.event.seats
    contenders = set(choose_contenders(standings, top))
    # Equal scores go in the order of the roster, so that a bot's name has no effect on the seating.
    ranks = {row.bot: row.rank for row in standings.rows}
    by_score = sorted((entry.name for entry in record.active), key=ranks.__getitem__)
    seated = [bot for bot in by_score if bot in contenders]
    playoff = Playoff(record, tuple(seated), DEFAULT_ERROR, standings.summaries)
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
    check_size(len(tables) * max_deals * seats)
    lacking = {table: playoff.lacking([seated[index] for index in table], max_deals) for table in tables}
    wanted = {table: slots for table, slots in lacking.items() if slots}
    if not wanted:
        return None
    return LegSchedule(
        entries=tuple(record.known[name] for name in seated),
        tables=tuple(wanted),
        slots=tuple(wanted.values()),
        deals=max_deals,
        deals_per_batch=_DEALS_PER_BATCH,
        playoff=playoff.terms,
    )


def check_top(game: str, seats: int, top: int) -> None:
    if 2 < seats < top:
        raise InputError(f"A playoff of {game.title()} is at one table, so --top is {seats} at most.")
