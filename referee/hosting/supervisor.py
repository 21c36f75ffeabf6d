"""Start a contest's background processes, and start each one again if it ends. They run `process.py`.

Each checker has one core, on which it builds and checks. With three or more cores, the web server has one on
which nothing is timed. The games have the other cores.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import trio

from referee.bots.runtime import linux
from referee.hosting.contest import Contest
from referee.hosting.notices import Notices, decode_notice
from referee.hosting.process import WorkerConfig
from referee.play.workers.child_process import ChildProcess
from referee.service.progress import Note, ProgressCallback, make_warn

_CORES_PER_CHECKER = 4
_POLL_S = 0.2
_RESTART_DELAY_S = 2


@dataclass(frozen=True)
class CoreShares:
    """The cores for each kind of work."""

    server: list[int]
    checks: list[int]
    ladder: list[int]
    final: list[int]


def share_cores(cores: list[int], has_cluster: bool) -> CoreShares:
    """Divide the cores. With a cluster, the game runner plays no game here, so it joins the server."""
    if len(cores) == 1 or (len(cores) == 2 and has_cluster):
        return CoreShares(server=cores, checks=cores, ladder=cores, final=cores)
    first = cores[:1]
    others = cores[1:]
    if len(cores) == 2:
        return CoreShares(server=first, checks=first, ladder=others, final=cores)
    if has_cluster:
        return CoreShares(server=first, checks=others, ladder=first, final=cores)
    checker_count = max(1, len(cores) // _CORES_PER_CHECKER)
    return CoreShares(
        server=first, checks=others[:checker_count], ladder=others[checker_count:], final=others
    )


@contextmanager
def supervise(contest: Contest, notices: Notices, on_progress: ProgressCallback) -> Iterator[None]:
    """Keep the game runner and the checkers running until the block ends.

    Meanwhile the caller's process uses only the server's cores, so that it takes no time from a game.
    """
    original_cores = linux.allowed_cores()
    all_cores = original_cores[: linux.available_cores()]
    has_cluster = contest.run_options.cluster.address is not None
    shares = share_cores(all_cores, has_cluster)
    configs = [WorkerConfig(contest, shares.ladder, shares.final, shares.server, checker=None)]
    for number, core in enumerate(shares.checks):
        configs.append(WorkerConfig(contest, [core], shares.final, shares.server, checker=number))

    stopping = threading.Event()
    threads = []
    try:
        for config in configs:
            thread = threading.Thread(target=_keep_running, args=(config, stopping, notices, on_progress))
            threads.append(thread)
            thread.start()
        linux.pin(os.getpid(), *shares.server)
        yield
    finally:
        stopping.set()
        for thread in threads:
            if thread.is_alive():
                thread.join()
        linux.pin(os.getpid(), *original_cores)


def _keep_running(
    config: WorkerConfig, stopping: threading.Event, notices: Notices, on_progress: ProgressCallback
) -> None:
    """Run one background process, and start it again whenever it ends, until `stopping` is set."""
    warn = make_warn(on_progress)
    while not stopping.is_set():
        trio.run(_run_once, config, stopping, notices, on_progress)
        if not stopping.wait(_RESTART_DELAY_S):
            with suppress(OSError):  # The log may be on a full disk.
                warn("A process of the contest ended. It is started again, and nothing is lost.")


async def _run_once(
    config: WorkerConfig, stopping: threading.Event, notices: Notices, on_progress: ProgressCallback
) -> None:
    """Run a background process and pass on what it prints, until it ends or `stopping` is set."""
    child = await ChildProcess.start("referee.hosting.process", config, capture_output=True)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(child.read_lines, lambda line: _handle_line(line, notices, on_progress))
        try:
            while child.is_running and not stopping.is_set():
                await trio.sleep(_POLL_S)
        finally:
            await child.stop()


def _handle_line(line: str, notices: Notices, on_progress: ProgressCallback) -> None:
    """Show a line from a background process: as a notice if it is one, and otherwise in the server's log."""
    notice = decode_notice(line)
    with suppress(OSError):  # The server's log may be on a full disk.
        if notice is None:
            on_progress(Note(line.rstrip()))
        else:
            topic, text = notice
            notices.set(topic, text)
