"""The server's background task for the deadline. It follows the contest's file, and closes the uploads."""

import asyncio
import time
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from referee.common.errors import Error
from referee.hosting.contest import Contest
from referee.hosting.contest_file import ContestFile
from referee.hosting.deadline import close_if_passed, record_heartbeat, stored_deadline
from referee.hosting.notices import Notices
from referee.hosting.routes.upload_receiver import UploadReceiver
from referee.service.progress import ProgressCallback

_POLL_S = 0.2
_OUTAGE_NOTICE = (
    "The server was down for more than five minutes just before the deadline, so entrants could not upload. "
    "The final will not start by itself. You can write a later deadline in the contest's file. "
    "Or, after the deadline, start the final from the organiser's page or with `pitspit host --start-final`."
)


class DeadlineWatcher:
    """Closes the uploads when the deadline has passed, and every upload that met it has been stored."""

    def __init__(
        self,
        contest: Contest,
        file: ContestFile,
        upload_receiver: UploadReceiver,
        notices: Notices,
        on_progress: ProgressCallback,
    ) -> None:
        self._contest = contest
        self._file = file
        self._upload_receiver = upload_receiver
        self._notices = notices
        self._on_progress = on_progress

    async def run(self) -> None:
        """Watch for ever. A step that fails, as on a full disk, is tried again."""
        while True:
            # Both are read on the event loop, so no upload can arrive between the two.
            now = time.time()
            is_storing = self._upload_receiver.is_storing
            with suppress(Error, OSError):
                await run_in_threadpool(self._step, now, is_storing)
            await asyncio.sleep(_POLL_S)

    def _step(self, now: float, is_storing: bool) -> None:
        """Apply edits to the file, record that the server is running, and close the uploads if it is time."""
        database = self._contest.database
        is_file_applied = self._file.apply_edits(self._contest, self._notices, self._on_progress)
        record_heartbeat(database, now)
        if is_file_applied and not is_storing:
            close_if_passed(database, now)
        had_outage = stored_deadline(database).outage is not None
        self._notices.set("outage", _OUTAGE_NOTICE if had_outage else None)
