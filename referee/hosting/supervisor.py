"""The processes that check uploads and play games, apart from the one that answers for pages.

    python -m referee.hosting.supervisor

One reads its orders from standard input, and ends when that closes. Each line that it prints is passed on:
a line of JSON as a notice for the organiser, and any other line to the server's log.
A checker has a core to itself, on which it builds and then checks; the games have the others.
"""

import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import trio

from referee.bots.runtime import linux
from referee.common.errors import Error, cause_of
from referee.hosting.checker import keep_checking
from referee.hosting.contest import Contest
from referee.hosting.event_runner import keep_playing
from referee.hosting.notices import Notices
from referee.play.workers.process import end_with_parent
from referee.service.progress import Note, Progress, ProgressCallback, warner

_CORES_A_CHECKER = 4
_RESTART_S = 2
_RETRY_S = 15
_NOTICE_START = '{"topic": '


@dataclass(frozen=True)
class WorkerConfig:
    contest: Contest
    cores: list[int]
    all_cores: list[int]
    checker: int | None
    """None for the one that plays."""


def share_cores(cores: list[int], has_cluster: bool) -> tuple[list[int], list[int]]:
    """Those for checks, and those for games."""
    checking = len(cores) if has_cluster else max(1, len(cores) // _CORES_A_CHECKER)
    return cores[:checking], cores[checking:] or cores


@contextmanager
def supervise(contest: Contest, notices: Notices, on_progress: ProgressCallback) -> Iterator[None]:
    """The caller's own process keeps to the checkers' cores, off those with a table's clocks."""
    own = linux.own_cores()
    cores = own[: linux.available_cores()]
    checking, playing = share_cores(cores, contest.run_options.cluster.address is not None)
    config = [WorkerConfig(contest, playing, cores, None)]
    config += [WorkerConfig(contest, [core], cores, number) for number, core in enumerate(checking)]
    stopping = threading.Event()
    keepers = [
        threading.Thread(target=_keep_one, args=(each, stopping, notices, on_progress)) for each in config
    ]
    try:
        for keeper in keepers:
            keeper.start()
        linux.pin(os.getpid(), *checking)
        yield
    finally:
        stopping.set()
        for keeper in filter(threading.Thread.is_alive, keepers):
            keeper.join()
        linux.pin(os.getpid(), *own)


def _keep_one(
    config: WorkerConfig, stopping: threading.Event, notices: Notices, on_progress: ProgressCallback
) -> None:
    def pass_on(process: subprocess.Popen[bytes]) -> None:
        for line in process.stdout or ():
            with suppress(OSError):  # the server's log may be on a full disk
                _pass_on(line.decode(errors="replace").rstrip(), notices, on_progress)

    while not stopping.is_set():
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C goes to the server alone
            ) as process,
        ):
            assert process.stdin is not None
            (listener := threading.Thread(target=pass_on, args=[process], daemon=True)).start()
            pickle.dump(tuple(vars(config).values()), process.stdin)
            process.stdin.flush()
            while process.poll() is None and not stopping.wait(0.2):
                pass
            process.stdin.close()
            listener.join()
        if not stopping.wait(_RESTART_S):
            warner(on_progress)("A process of the contest ended. It is started again, and nothing is lost.")


def _print(progress: Progress) -> None:
    if isinstance(progress, Note):
        prefix = "warning: " if progress.is_warning else ""
        print(prefix + progress.text, flush=True)


def _print_notice(topic: str, text: str | None) -> None:
    print(json.dumps({"topic": topic, "text": text}), flush=True)


def _pass_on(line: str, notices: Notices, on_progress: ProgressCallback) -> None:
    """Handle a line that a child process printed."""
    if line.startswith(_NOTICE_START):
        with suppress(ValueError):
            notice = json.loads(line)
            return notices.set(notice["topic"], notice["text"])
    on_progress(Note(line))


async def _work(config: WorkerConfig) -> None:
    """Check or play for ever. When the machine fails, as with a full disk, say so and try again."""
    linux.pin(os.getpid(), *config.cores)
    if config.checker is None:
        topic, what = "player", "Playing games"
    else:
        topic, what = f"checker {config.checker}", "Checking uploads"
    while True:
        _print_notice(topic, None)
        try:
            await _check_or_play(config)
        except (Error, OSError) as error:
            _print_notice(topic, f"{what} is held up, and is tried again. {cause_of(error)}")
        await trio.sleep(_RETRY_S)


async def _check_or_play(config: WorkerConfig) -> None:
    def use_every_core() -> None:
        linux.pin(os.getpid(), *config.all_cores)

    if config.checker is None:
        await keep_playing(config.contest, use_every_core, _print_notice, _print)
    else:
        await keep_checking(config.contest, config.checker, _print)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError, EOFError):
        given = WorkerConfig(*pickle.load(sys.stdin.buffer))
        end_with_parent()
        trio.run(_work, given)
    os._exit(0)
