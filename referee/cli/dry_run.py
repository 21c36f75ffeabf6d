"""The work of `--dry-run`: the schedule and what it will cost. Nothing is built or played."""

import tempfile
from pathlib import Path

from referee.cli.events import plan_event
from referee.cli.output import note, say, say_json
from referee.cli.watching import show_left_out
from referee.text import counted
from referee.tournament import schedule
from referee.tournament.admission import Request, fill_table, gather_field
from referee.tournament.designs import balance

# For quick Python bots, rounded up from `make bench`. A file takes whole blocks of 4 KiB.
_SECONDS_A_GAME = {"pits": 0.4, "spit": 0.2}
_SECONDS_A_START = 0.25
_BYTES_A_GAME = 8500
_IN_PROCESS_GAIN = 10
_USUAL_ROUNDS = 10


def dry_run(request: Request, deals: int | None, slots: int, as_json: bool) -> None:
    settings = request.settings
    with tempfile.TemporaryDirectory(prefix="pitspit-") as store:
        field = gather_field(request, Path(store))
        for remark in field.notes:
            note(remark)
        show_left_out(field)
        event = plan_event(request, settings, fill_table(settings.game, field.entries, Path(store)), deals)
    spread = balance(event.tables, len(event.entries))
    games_each = sorted(
        {tables * event.deals * event.seats for tables in (spread.fewest_tables, spread.most_tables)}
    )
    length = getattr(settings.rules, "rounds", _USUAL_ROUNDS) / _USUAL_ROUNDS
    batches = schedule.batch_count(event)
    work = event.games * _SECONDS_A_GAME[settings.game] * length + batches * event.seats * _SECONDS_A_START
    seconds = round(work / min(slots, batches) / (_IN_PROCESS_GAIN if request.in_process else 1))
    size = round(event.games * _BYTES_A_GAME * max(0.5, length))
    if as_json:
        fixtures = (schedule.fixture(event, game) for game in range(event.games))
        return say_json(
            {
                "game": settings.game,
                "games": event.games,
                "tables": len(event.tables),
                "deals": event.deals,
                "balance": vars(spread),
                "estimated_seconds": seconds,
                "estimated_bytes": size,
                "schedule": [
                    {"game": game.place.game, "deal": game.place.game // event.seats, "seats": game.seats}
                    for game in fixtures
                ],
            }
        )
    each = " to ".join(f"{games:,}" for games in games_each)
    meetings = " to ".join(map(str, sorted({spread.fewest_meetings, spread.most_meetings})))
    bots, tables = counted(len(event.entries), "bot"), counted(len(event.tables), "table")
    at_once = counted(min(slots, batches), "table")
    say(f"{settings.game.title()}: {bots} at {tables}.")
    say(f"Games:   {event.games:,}: {counted(event.deals, 'deal')} a table, each in {event.seats} rotations.")
    say(f"Balance: each bot plays {each} games, equally often in each seat.")
    say(f"         Tables that each pair shares: {meetings}.")
    say(f"Time:    about {_roughly(seconds)} with {at_once} at once, plus the bots' thinking.")
    say(f"Disk:    about {max(1, round(size / 1e6)):,} MB, plus the bots' files and logs.")


def _roughly(seconds: int) -> str:
    if seconds < 100:
        return counted(max(1, seconds), "second")
    return counted(round(seconds / 60), "minute") if seconds < 6000 else f"{seconds / 3600:,.1f} hours"
