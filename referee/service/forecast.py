"""A round robin's schedule and what it will cost. Nothing is built or played."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from referee.games.catalog import GUIDES
from referee.play.workers.cluster.access import full_address
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.request import Request, gather_field, local_slots, playing
from referee.service.tournaments import plan_round_robin
from referee.tournament.formats.designs import Balance, balance
from referee.tournament.record.plan import LegPlan
from referee.tournament.record.schedule import batch_count

# For quick Python bots, rounded up from `make bench`. A file takes whole blocks of 4 KiB.
_SECONDS_A_START = 0.25
_BYTES_A_GAME = 8500
_IN_PROCESS_GAIN = 10


@dataclass(frozen=True)
class Forecast:
    event: LegPlan
    balance: Balance
    tables_at_once: int
    seconds: int
    bytes: int
    longest_seconds: int | None
    """If every bot takes all its time, in games of the usual length. None with no clock."""
    one_slow_bot_seconds: int | None
    """What one such bot adds."""


def forecast(request: Request, deals: int | None, on_progress: ProgressCallback) -> Forecast:
    settings, address = request.settings, request.cluster.address
    if address is not None:
        full_address(address)
        on_progress(
            Note(
                "A dry run does not contact the cluster. For its time, give its number of threads as --jobs."
            )
        )
    slots = request.jobs if address and request.jobs else local_slots(request.jobs, warner(on_progress))
    with tempfile.TemporaryDirectory(prefix="pitspit-") as store:
        field = playing(settings.game, gather_field(request, Path(store), on_progress))
        for absent in field.left_out:
            on_progress(absent)
        event = plan_round_robin(request, settings, field, Path(store), deals)
    guide, batches = GUIDES[settings.game], batch_count(event)
    length, at_once = guide.relative_length(settings.rules), min(slots, batches)
    work = event.games * guide.seconds_a_game * length + batches * event.seats * _SECONDS_A_START
    seconds = round(work / at_once / (_IN_PROCESS_GAIN if request.in_process else 1))
    size = round(event.games * _BYTES_A_GAME * max(0.5, length))
    spread, time = balance(event.tables, len(event.entries)), settings.time
    if request.no_clock:
        return Forecast(event, spread, at_once, seconds, size, None, None)
    seat_ms = guide.questions_a_game * length / event.seats * time.move_ms + time.bank_ms + time.ready_ms
    table_s = (event.games * seat_ms + batches * time.start_ms) / len(event.tables) / 1000 / at_once
    longest = seconds + round(table_s * event.seats * len(event.tables))
    return Forecast(event, spread, at_once, seconds, size, longest, round(table_s * spread.most_tables))
