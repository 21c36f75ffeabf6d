"""Stop the work on a practice run when the run is cancelled, and cancel the runs at the deadline."""

import time
from collections.abc import Awaitable, Callable

import trio

from referee.common.errors import unwrap_exception_group
from referee.hosting.contest import Contest
from referee.hosting.practice import queue
from referee.hosting.practice.receiving import is_open_for

_POLL_S = 0.25


def cancel_overdue_runs(contest: Contest) -> None:
    """Cancel each unfinished run whose entrant's deadline has passed."""
    now = time.time()
    for row in contest.database.rows(f"SELECT id, entrant FROM practice WHERE {queue.IS_UNFINISHED}"):
        if not is_open_for(contest, row["entrant"], now):
            queue.cancel(contest.database, row["id"], "It was cancelled, because the deadline has passed.")


async def run_until(should_stop: Callable[[], bool], work: Callable[[], Awaitable[None]]) -> None:
    """Run `work` to its end, but interrupt it as soon as `should_stop` returns True."""

    async def watch(scope: trio.CancelScope) -> None:
        while not should_stop():
            await trio.sleep(_POLL_S)
        scope.cancel()

    with unwrap_exception_group():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch, nursery.cancel_scope)
            await work()
            nursery.cancel_scope.cancel()
