"""A worker process: one table on one core, since spreading a table over more gains nothing.

    python -m referee.play.workers.process CHANNEL

CHANNEL is the descriptor of a socket. In come jobs, each with its stage and programs; out goes each result
as it comes, then None, or a MachineError. When the socket closes, it lets its bots exit, and ends. When its
standard input closes, it is interrupted, whatever it is doing.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import trio

from referee.bots.runtime import linux
from referee.bots.runtime.process_monitor import ProcessMonitor
from referee.bots.runtime.process_pool import BotProcessPool
from referee.common.errors import Error, MachineError, cause_of
from referee.play.table.table import Table

PARTING_S = 3


def end_with_parent() -> None:
    def watch(lifeline: int, main_thread: int) -> None:
        os.read(lifeline, 1)
        signal.pthread_kill(main_thread, signal.SIGINT)
        time.sleep(PARTING_S)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    # On a thread, since a bot in this process may never return.
    threading.Thread(target=watch, args=(os.dup(0), threading.get_ident()), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


async def _serve(channel: Connection) -> None:
    os.set_inheritable(channel.fileno(), False)
    watch = ProcessMonitor()
    linux.pin(os.getpid(), watch.core)
    pool = BotProcessPool(watch)
    try:
        while True:
            job, config, programs = channel.recv()  # it may block, since nothing else has work to do
            try:
                await job.run(Table(config, programs, watch, pool=pool), channel.send)
                channel.send(None)
            except (Error, OSError) as error:
                channel.send(MachineError(cause_of(error).rstrip(".") + "."))
    except EOFError:
        await pool.close(gently=True)
    finally:
        await pool.close(gently=False)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, Error, ConnectionError, EOFError):
        end_with_parent()
        trio.run(_serve, Connection(int(sys.argv[1])))
    os._exit(0)  # a bot in this process may have left threads running
