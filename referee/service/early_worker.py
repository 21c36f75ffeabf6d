"""Lets a command start its first worker before it loads the rest of the service. Keep its imports few."""

import atexit
from contextlib import suppress

import trio

from referee.play.workers.worker import Worker


def start_worker_early() -> None:
    """Start the worker that the first job will get. It loads its code while the caller loads its own.

    The worker is killed at exit if no job has taken it. So use this only in a process that is pitspit's own.
    """
    with suppress(OSError):  # The first job then tries again, and reports the error.
        trio.run(Worker.start_spare)
        atexit.register(Worker.kill_spare)
