"""Plans a round robin, and estimates its time and disk space. Nothing is built or played."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from referee.common.errors import Warn
from referee.games.catalog import GUIDES
from referee.play.workers.cluster.access import full_address
from referee.service.durations import BotTimes, LegSize, leg_seconds
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.request import Request, RunOptions, gather_bots, local_max_jobs, only_players_of
from referee.service.tournaments import plan_round_robin
from referee.tournament.formats.designs import Balance, balance
from referee.tournament.record.plan import LegPlan

UNKNOWN_CLUSTER_SIZE = (
    "The cluster is not contacted for this estimate. To get the time there, "
    "give the cluster's number of threads as --jobs."
)
# These are for quick Python bots, rounded up from `make bench`. A file takes whole blocks of 4 KiB.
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
    warn = make_warn(on_progress)
    cores = playing_cores(request, warn)
    if cores is None:
        on_progress(Note(UNKNOWN_CLUSTER_SIZE))
        cores = local_max_jobs(None, warn)
    plan = _gather_and_plan(request, deals, on_progress)
    settings = request.settings
    size = LegSize(plan.seats, len(plan.tables), plan.deals, plan.deals_per_batch)
    table_balance = balance(plan.tables, len(plan.entries))

    quick_seconds = leg_seconds(settings, size, BotTimes(), cores)
    speedup = _IN_PROCESS_SPEEDUP if request.in_process else 1
    seconds = round(quick_seconds / speedup)

    longest_seconds = None
    one_slow_bot_seconds = None
    if not request.no_clock:
        slow_seconds = leg_seconds(settings, size, BotTimes.at_limits(settings.time), cores)
        added_seconds = slow_seconds - quick_seconds
        longest_seconds = seconds + round(added_seconds)
        share_of_seats = table_balance.most_tables / (size.tables * size.seats)
        one_slow_bot_seconds = round(added_seconds * share_of_seats)

    game_length = GUIDES[settings.game].relative_length(settings.rules)
    return Forecast(
        plan=plan,
        balance=table_balance,
        tables_at_once=min(cores, size.batches),
        seconds=seconds,
        disk_bytes=round(plan.games * _BYTES_PER_GAME * max(0.5, game_length)),
        longest_seconds=longest_seconds,
        one_slow_bot_seconds=one_slow_bot_seconds,
    )


def playing_cores(options: RunOptions, warn: Warn) -> int | None:
    """Return how many games would be played at once, or None for a cluster whose size was not given.

    No cluster is contacted. Raises InputError if the cluster's address is not valid.
    """
    if options.cluster.address is None:
        return local_max_jobs(options.jobs, warn)
    full_address(options.cluster.address)
    return options.jobs


def _gather_and_plan(request: Request, deals: int | None, on_progress: ProgressCallback) -> LegPlan:
    with tempfile.TemporaryDirectory(prefix="pitspit-") as temporary_folder:
        store = Path(temporary_folder)
        gathered = gather_bots(request, store, on_progress)
        bots = only_players_of(request.settings.game, gathered)
        for left_out in bots.left_out:
            on_progress(left_out)
        return plan_round_robin(request, request.settings, bots, store, deals)
