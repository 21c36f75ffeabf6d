"""The program that audits one event of a contest. `audits` starts it, and reads what it prints.

It prints an `AuditUpdate` as a line of JSON now and then. The last one has the result or the problem.
"""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from referee.common.errors import Error, convert_os_errors
from referee.play.workers.child_process import run_as_child
from referee.service.auditing import audit_event
from referee.service.progress import Counting, Progress
from referee.tournament.standings.audit.findings import Audit
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import EventSnapshot

_NICENESS = 10
_GAMES_PER_UPDATE = 50


class AuditUpdate(BaseModel):
    """How far an audit has come."""

    games_read: int = 0
    games: int = 0
    result: Audit | None = None
    problem: str | None = None


async def _audit(folder: Path) -> None:
    _lower_priority()
    try:
        with convert_os_errors():
            # Only published games have a page that an example can link to.
            with ResultsFolder(folder) as results:
                snapshot = EventSnapshot.finished_part(results)
            update = AuditUpdate(result=audit_event(snapshot, _print_progress))
    except Error as error:
        update = AuditUpdate(problem=str(error))
    print(update.model_dump_json(), flush=True)


def _lower_priority() -> None:
    """Let the server, the checks and the games go first on this process's core."""
    os.nice(_NICENESS)
    # Linux may share a core equally between sessions, and this process has its own. Not all kernels do.
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(_NICENESS))


def _print_progress(progress: Progress) -> None:
    if isinstance(progress, Counting) and progress.done % _GAMES_PER_UPDATE == 0:
        print(AuditUpdate(games_read=progress.done, games=progress.total).model_dump_json(), flush=True)


if __name__ == "__main__":
    run_as_child(_audit)
