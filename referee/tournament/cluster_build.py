"""Building bots for a Dask worker, in a child process: unlike a thread, that can be stopped at any moment.

    python -m referee.tournament.cluster_build FILE

FILE holds a pickled Order, which is replaced by the answer. The process ends when its standard input closes.
"""

import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import trio

from referee.bots.entries import Entry, LeftOut
from referee.bots.errors import BotFilesError
from referee.errors import InputError, MachineError
from referee.tournament.venue import Stage, vet_here
from referee.tournament.worker import end_with_parent


@dataclass(frozen=True)
class Order:
    entries: tuple[Entry, ...]
    stage: Stage
    vet: bool
    """Also see that each starts."""


async def build_apart(order: Order, scratch: Path) -> LeftOut | None:
    """The first entry that cannot play, if any. Raises InputError and MachineError."""
    file = scratch / "order"
    file.write_bytes(pickle.dumps(order))
    process = await trio.lowlevel.open_process(
        [sys.executable, "-P", "-m", __name__, str(file)], stdin=subprocess.PIPE, process_group=0
    )
    assert process.stdin is not None
    try:
        await process.wait()
    finally:
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            await process.wait()
    if process.returncode != 0:
        raise MachineError("The process that builds bots died.")
    answer: LeftOut | Exception | None = pickle.loads(file.read_bytes())
    if isinstance(answer, Exception):
        raise answer
    return answer


def _fulfil(order: Order) -> LeftOut | None:
    from referee.tournament.seating import build_entry

    for entry in order.entries:
        try:
            build_entry(entry, order.stage.store, order.stage.conditions)
        except BotFilesError as error:
            return LeftOut(entry.name, str(error), error.output)
        if order.vet and (refusal := vet_here(entry, order.stage)) is not None:
            return refusal
    return None


def main() -> None:
    end_with_parent()
    file = Path(sys.argv[1])
    answer: object
    try:
        answer = _fulfil(pickle.loads(file.read_bytes()))
    except (InputError, MachineError, OSError) as error:
        answer = error
    file.write_bytes(pickle.dumps(answer))


if __name__ == "__main__":
    main()
