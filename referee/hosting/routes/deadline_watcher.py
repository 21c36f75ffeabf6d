"""The server's background task for the deadline. It follows the contest's file, and closes the uploads."""

import asyncio
import time
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from referee.common.errors import Error
from referee.hosting.contest import Contest
from referee.hosting.contest_file import ContestFile
from referee.hosting.deadline import close_if_passed, note_running, stored_deadline
from referee.hosting.notices import Notices
from referee.hosting.routes.upload_receiver import UploadReceiver
from referee.service.progress import ProgressCallback

_POLL_S = 0.2
_HELD = (
    "The server was down for more than five minutes just before the deadline, so entrants could not upload. "
    "The final will not start by itself. Put the deadline off in the contest's file, or start the final "
    "after the deadline: from the organiser's page, or with `pitspit host --start-final`."
)


class DeadlineWatcher:
    def __init__(
        self,
        contest: Contest,
        file: ContestFile,
        intake: UploadReceiver,
        notices: Notices,
        on_progress: ProgressCallback,
    ) -> None:
        self._contest = contest
        self._file = file
        self._intake = intake
        self._notices = notices
        self._on_progress = on_progress

    async def run(self) -> None:
        """Watch for ever. A step that fails, as on a full disk, is tried again."""
        while True:
            # Both are read on the event loop, so no upload can arrive between the two.
            now = time.time()
            is_storing = self._intake.is_storing
            with suppress(Error, OSError):
                await run_in_threadpool(self._step, now, is_storing)
            await asyncio.sleep(_POLL_S)

    def _step(self, now: float, is_storing: bool) -> None:
        database = self._contest.database
        is_file_applied = self._file.follow(self._contest, self._notices, self._on_progress)
        note_running(database, now)
        if is_file_applied and not is_storing:
            close_if_passed(database, now)
        self._notices.set("outage", _HELD if stored_deadline(database).outage else None)
