"""The program of a contest's background process: a checker, or the game runner. `supervisor` starts it.

The supervisor reads what it prints. A line from `encode_notice` becomes a notice for the organiser, and any
other line goes to the server's log.
"""

import os
from dataclasses import dataclass

import trio

from referee.bots.runtime import linux
from referee.common.errors import Error
from referee.hosting.checker import check_forever
from referee.hosting.contest import Contest
from referee.hosting.event_runner import play_forever
from referee.hosting.notices import encode_notice, held_up_text
from referee.play.workers.child_process import run_as_child
from referee.service.progress import Note, Progress

_RETRY_S = 15


@dataclass(frozen=True)
class WorkerConfig:
    """What a background process should do, and on which cores."""

    contest: Contest
    cores: list[int]
    all_cores: list[int]
    """All the cores that may play games. The final uses them, when no more uploads have to be built."""
    server_cores: list[int]
    """The cores that the web server is pinned to."""
    checker: int | None
    """The checker's number, or None for the game runner."""


async def _work_forever(config: WorkerConfig) -> None:
    """Check uploads or play games. When the machine fails, as with a full disk, say so and try again."""
    linux.pin(os.getpid(), *config.cores)
    if config.checker is None:
        topic = "player"
        activity = "Playing games"
    else:
        topic = f"checker {config.checker}"
        activity = "Checking uploads"
    while True:
        _print_notice(topic, None)
        try:
            await _check_or_play(config)
        except (Error, OSError) as error:
            _print_notice(topic, held_up_text(activity, error))
        await trio.sleep(_RETRY_S)


async def _check_or_play(config: WorkerConfig) -> None:
    def use_every_core() -> None:
        linux.pin(os.getpid(), *config.all_cores)

    if config.checker is None:
        await play_forever(
            config.contest, config.server_cores, use_every_core, _print_notice, _print_progress
        )
    else:
        await check_forever(config.contest, config.checker, _print_progress)


def _print_progress(progress: Progress) -> None:
    if isinstance(progress, Note):
        prefix = "warning: " if progress.is_warning else ""
        print(prefix + progress.text, flush=True)


def _print_notice(topic: str, text: str | None) -> None:
    print(encode_notice(topic, text), flush=True)


if __name__ == "__main__":
    run_as_child(_work_forever)
