"""A worker process: one table, which plays the batches that it is sent.

    python -m referee.tournament.worker CHANNEL

CHANNEL is the descriptor of a socket that carries pickles, each after its length. In come jobs; out goes each
game as it ends, then None, or a sentence if the machine failed. It ends when its standard input closes.
"""

import os
import pickle
import socket
import struct
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from referee.bots.program import Program
from referee.errors import InputError, MachineError
from referee.tournament.batch import Batch, Conditions

LENGTH = struct.Struct("!I")


@dataclass(frozen=True)
class Job:
    batch: Batch
    conditions: Conditions
    programs: Mapping[str, Program | None]
    logs: Path


def framed(message: Any) -> bytes:
    body = pickle.dumps(message)
    return LENGTH.pack(len(body)) + body


def end_with_parent() -> None:
    """End this process when its standard input closes. The launchers then end its bots."""

    def watch(lifeline: int) -> None:
        os.read(lifeline, 1)
        os._exit(0)

    # On a thread, since a bot in this process may never return.
    threading.Thread(target=watch, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def main() -> None:
    end_with_parent()
    from referee.tournament.playing import Table
    from referee.tournament.running import run

    channel = socket.socket(fileno=int(sys.argv[1]))
    channel.set_inheritable(False)
    incoming = channel.makefile("rb")
    table = None
    try:
        while header := incoming.read(LENGTH.size):
            job: Job = pickle.loads(incoming.read(LENGTH.unpack(header)[0]))
            table = table or Table(job.conditions, job.logs)
            try:
                run(table.play, job.batch, job.programs, lambda played: channel.sendall(framed(played)))
                channel.sendall(framed(None))
            except (MachineError, InputError, OSError) as error:
                channel.sendall(framed(str(error)))
    except ConnectionError:
        return


if __name__ == "__main__":
    main()
