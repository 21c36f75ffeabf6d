"""What a worker process does.

It runs one table on one core, because spreading a table over more cores gains nothing.

It talks to its parent over a socket. The parent sends a job, with its `RunConfig` and its bots' programs.
The worker sends back each result as it comes, and then None, or a MachineError if the job failed. When the
socket closes, the worker lets its bots exit, and ends.
"""

import os
from multiprocessing.connection import Connection

from referee.bots.runtime import linux
from referee.bots.runtime.process_monitor import ProcessMonitor
from referee.bots.runtime.process_pool import BotProcessPool
from referee.common.errors import Error, MachineError, describe_error
from referee.play.table.table import Table


async def run_jobs(socket_descriptor: int) -> None:
    """Run the jobs that come in on the socket, until it closes."""
    os.set_inheritable(socket_descriptor, False)
    channel = Connection(socket_descriptor)
    monitor = ProcessMonitor()
    linux.pin(os.getpid(), monitor.core)
    pool = BotProcessPool(monitor)
    try:
        while True:
            job, config, programs = channel.recv()  # This may block, because no other task has work to do.
            try:
                await job.run(Table(config, programs, monitor, pool=pool), channel.send)
                channel.send(None)
            except (Error, OSError) as error:
                cause = describe_error(error).rstrip(".")
                channel.send(MachineError(f"{cause}."))
    except EOFError:
        await pool.close(gently=True)
    finally:
        await pool.close(gently=False)
