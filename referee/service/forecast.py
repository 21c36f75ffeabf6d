"""Plans a round robin, and estimates its time and disk space. Nothing is built or played."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from referee.games.catalog import GUIDES
from referee.play.workers.cluster.access import full_address
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.request import Request, gather_bots, local_max_jobs, only_players_of
from referee.service.tournaments import plan_round_robin
from referee.tournament.formats.designs import Balance, balance
from referee.tournament.record.plan import LegPlan
from referee.tournament.record.schedule import batch_count

# These are for quick Python bots, rounded up from `make bench`. A file takes whole blocks of 4 KiB.
_SECONDS_TO_START_A_BOT = 0.25
_BYTES_PER_GAME = 8500
_IN_PROCESS_SPEEDUP = 10


@dataclass(frozen=True)
class Forecast:
    """A tournament's plan, and what it is likely to cost."""

    plan: LegPlan
    balance: Balance
    tables_at_once: int
    seconds: int
    """The time that it takes if the bots answer at once."""
    disk_bytes: int
    longest_seconds: int | None
    """The time if every bot takes all its time, in games of the usual length. None with no clock."""
    one_slow_bot_seconds: int | None
    """The time that one such bot adds. None with no clock."""


def forecast_tournament(request: Request, deals: int | None, on_progress: ProgressCallback) -> Forecast:
    """Return the forecast for the tournament that this request would play."""
    max_jobs = _max_jobs(request, on_progress)
    plan = _gather_and_plan(request, deals, on_progress)
    guide = GUIDES[request.settings.game]
    game_length = guide.relative_length(request.settings.rules)
    batches = batch_count(plan)
    tables_at_once = min(max_jobs, batches)
    table_balance = balance(plan.tables, len(plan.entries))

    playing_seconds = plan.games * guide.seconds_a_game * game_length
    starting_seconds = batches * plan.seats * _SECONDS_TO_START_A_BOT
    speedup = _IN_PROCESS_SPEEDUP if request.in_process else 1
    seconds = round((playing_seconds + starting_seconds) / tables_at_once / speedup)

    longest_seconds = None
    one_slow_bot_seconds = None
    if not request.no_clock:
        limits = request.settings.time
        questions_per_seat = guide.questions_a_game * game_length / plan.seats
        ms_per_game = questions_per_seat * limits.move_ms + limits.bank_ms + limits.ready_ms
        ms_at_all_tables = plan.games * ms_per_game + batches * limits.start_ms
        # This is what the event takes longer for each seat, at one table, that holds a slow bot.
        seconds_per_slow_seat = ms_at_all_tables / len(plan.tables) / 1000 / tables_at_once
        longest_seconds = seconds + round(seconds_per_slow_seat * plan.seats * len(plan.tables))
        one_slow_bot_seconds = round(seconds_per_slow_seat * table_balance.most_tables)

    return Forecast(
        plan=plan,
        balance=table_balance,
        tables_at_once=tables_at_once,
        seconds=seconds,
        disk_bytes=round(plan.games * _BYTES_PER_GAME * max(0.5, game_length)),
        longest_seconds=longest_seconds,
        one_slow_bot_seconds=one_slow_bot_seconds,
    )


def _max_jobs(request: Request, on_progress: ProgressCallback) -> int:
    """Return how many jobs would run at once, without contacting any cluster."""
    if request.cluster.address is not None:
        full_address(request.cluster.address)  # This refuses a bad address.
        on_progress(
            Note(
                "A dry run does not contact the cluster. To estimate the time there, "
                "give the cluster's number of threads as --jobs."
            )
        )
        if request.jobs:
            return request.jobs
    return local_max_jobs(request.jobs, make_warn(on_progress))


def _gather_and_plan(request: Request, deals: int | None, on_progress: ProgressCallback) -> LegPlan:
    with tempfile.TemporaryDirectory(prefix="pitspit-") as temporary_folder:
        store = Path(temporary_folder)
        gathered = gather_bots(request, store, on_progress)
        bots = only_players_of(request.settings.game, gathered)
        for left_out in bots.left_out:
            on_progress(left_out)
        return plan_round_robin(request, request.settings, bots, store, deals)
