"""Check each upload in the queue, as `pitspit check` does. The build of a bot that passes is kept.

A checker is one process on one core. Each of its checks is a trio task, and `shared_core` decides when one
may start and play. A check has a worker process only once its bot is built. Anything that may block for long
runs on a thread, so that it does not hold up the other checks.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import trio

from referee.bots.packages.entry import Entry, package_path
from referee.bots.packages.gathering import GatheredBots, gather
from referee.common.errors import Error, describe_error, unwrap_exception_group
from referee.common.files import link_or_copy, sync
from referee.hosting import uploads
from referee.hosting.bot_check import build_and_check
from referee.hosting.build_cleanup import delete_old_builds, reserve_build
from referee.hosting.contest import Contest, Refusal
from referee.hosting.practice import queue as practice_queue
from referee.hosting.practice.cancelling import cancel_overdue_runs
from referee.hosting.practice.checking import PracticeCheck
from referee.hosting.practice.cleanup import delete_practice_files
from referee.hosting.shared_core import MAX_TRIES, RunningCheck, SharedCore
from referee.hosting.uploads import Upload
from referee.play.checking.report import BUILDS, CheckReport, CheckStep
from referee.service.checking import check_built_bot
from referee.service.preparing import PreparedBots
from referee.service.progress import Note, ProgressCallback, make_warn

_IDLE_POLL_S = 0.2
# A busy checker looks at the queue less often, so that an idle one usually gets the next upload.
_BUSY_POLL_S = 0.5
# A build can become old without any check, when a ladder stops playing it.
_BUILD_CLEANUP_S = 30
_PRACTICE_CLEANUP_S = 3
_MAX_LOG_CHARACTERS_PER_GAME = 8000


async def check_forever(contest: Contest, checker: int, on_progress: ProgressCallback) -> None:
    """Check the uploads and the practice runs, several at once. `checker` is this checker's number."""
    # The last process with this number may have died in the middle of its checks.
    uploads.requeue(contest.database, checker, "The process that was checking it ended.")
    practice_queue.requeue(contest.database, checker)
    core = SharedCore()
    with unwrap_exception_group():
        async with trio.open_nursery() as nursery:
            if checker == 0:
                nursery.start_soon(_repeat, delete_old_builds, _BUILD_CLEANUP_S, contest, on_progress)
                nursery.start_soon(_repeat, delete_practice_files, _PRACTICE_CLEANUP_S, contest, on_progress)
            while True:
                if checker == 0:
                    cancel_overdue_runs(contest)
                check = _next_check(contest, checker, core, on_progress)
                if check is not None:
                    nursery.start_soon(check.run)
                await trio.sleep(_IDLE_POLL_S if core.is_idle else _BUSY_POLL_S)


def _next_check(
    contest: Contest, checker: int, core: SharedCore, on_progress: ProgressCallback
) -> "_UploadCheck | PracticeCheck | None":
    """Take the next upload that this core has room for. If there is none, take a practice run."""
    if not core.has_room():
        return None
    # Half of the places are only for uploads, from entrants who have no other check under way.
    upload = uploads.start_next_check(contest.database, checker, core.is_half_full)
    if upload is not None:
        return _UploadCheck(contest, upload, core, on_progress)
    if core.is_half_full or core.has_repeat:
        return None
    run = practice_queue.start_next_check(contest.database, checker)
    return PracticeCheck(contest, run, core, on_progress) if run else None


def give_up(contest: Contest, upload: Upload) -> None:
    """Fail an upload that cannot be checked, so that the final can start. Raises Refusal for any other.

    A second call does nothing.
    """
    detail = "The server could not check this upload, so the organiser marked it as failed."
    step = CheckStep(BUILDS, None, "fail", detail)
    report, _ = uploads.stored_check(contest.database, upload)
    if report is not None and report.steps == [step]:
        return
    if not upload.is_unchecked or not upload.machine_failure:
        raise Refusal(409, "You can mark an upload as failed only if the server could not check it.")
    report = CheckReport(upload.entrant, steps=[step])
    uploads.finish_check(contest.database, upload, report, log="", entry=None)


class _UploadCheck:
    """The check of one upload, from its file to its stored result."""

    def __init__(
        self, contest: Contest, upload: Upload, core: SharedCore, on_progress: ProgressCallback
    ) -> None:
        self._contest = contest
        self._upload = upload
        self._core = core
        self._on_progress = on_progress
        self._all_settings = list(contest.settings.values())

    async def run(self) -> None:
        """Check the upload and store the result. If the machine fails, put the upload back in the queue."""
        contest = self._contest
        upload = self._upload
        try:
            with self._core.place() as place, tempfile.TemporaryDirectory(dir=contest.scratch) as folder:
                logs = Path(folder)
                report, entry = await self._build_and_check(place, logs)
                uploads.finish_check(contest.database, upload, report, _read_log_tails(logs), entry)
        except (Error, OSError) as error:
            # The machine has failed, and that says nothing about the bot.
            warn = make_warn(self._on_progress)
            warn(f"Upload {upload.id} could not be checked. It will be tried again. {describe_error(error)}")
            uploads.requeue_upload(contest.database, upload, describe_error(error))
            return
        self._say("passes the check" if entry else "fails the check")
        await _clean_up(delete_old_builds, contest, self._on_progress)

    async def _build_and_check(self, place: RunningCheck, logs: Path) -> tuple[CheckReport, Entry | None]:
        """Build and check the upload. Return the report, and the bot's version if it passed."""
        contest = self._contest
        upload = self._upload
        gathered = await trio.to_thread.run_sync(_store_package, contest, upload)
        play = partial(self._play_check_games, place)
        report, entry = await build_and_check(contest, upload.entrant, gathered, logs, play)
        if entry is None or not report.passed:
            return report, None
        return report, uploads.version_of(contest.database, upload, entry)

    async def _play_check_games(
        self, place: RunningCheck, prepared: PreparedBots, entry: Entry
    ) -> CheckReport:
        """Check the built bot, and again if other work may have made it late. Return the last report."""
        try_number = 1
        while True:
            async with self._core.turn_to_play(place, try_number):
                outcome = await check_built_bot(prepared, entry, self._all_settings)
            if not outcome.other_work_may_be_to_blame or try_number == MAX_TRIES:
                return outcome.report
            self._say("was late while other work had its core, so it is checked again")
            for log in prepared.config.logs.rglob("*.log"):
                log.unlink()
            try_number += 1

    def _say(self, predicate: str) -> None:
        """Write a sentence about the upload in the server's log."""
        self._on_progress(Note(f"Upload {self._upload.id}, from {self._upload.entrant}, {predicate}."))


def _store_package(contest: Contest, upload: Upload) -> GatheredBots:
    """Put an upload's package in the store, and reserve its build. The package is on the disk on return."""
    path = uploads.upload_path(contest.database, upload.sha256, upload.file_name)
    gathered = gather([str(path)], contest.store)
    if gathered.left_out:
        return gathered
    (entry,) = gathered.entries
    package = package_path(contest.store, entry)
    sync(package)
    sync(contest.store)
    if entry.sha256 == upload.sha256:
        link_or_copy(package, path)  # A zip is its own package, so one copy is enough.
    reserve_build(contest, upload, entry.sha256)
    return gathered


async def _repeat(
    delete_files: Callable[[Contest], None],
    interval_s: float,
    contest: Contest,
    on_progress: ProgressCallback,
) -> None:
    """Call `delete_files` again and again, with this pause in between."""
    while True:
        await _clean_up(delete_files, contest, on_progress)
        await trio.sleep(interval_s)


async def _clean_up(
    delete_files: Callable[[Contest], None], contest: Contest, on_progress: ProgressCallback
) -> None:
    """Call `delete_files` on a thread. A failure gives only a warning, because checks can go on."""
    try:
        await trio.to_thread.run_sync(delete_files, contest)
    except (Error, OSError) as error:
        warn = make_warn(on_progress)
        warn(f"Old files could not be deleted. It will be tried again. {describe_error(error)}")


def _read_log_tails(logs: Path) -> str:
    """Return the end of what the bot printed in each game of its check."""
    tails_by_game = {}
    for path in sorted(logs.rglob("*.log")):
        text = path.read_bytes().decode(errors="replace")
        tails_by_game[path.stem] = text[-_MAX_LOG_CHARACTERS_PER_GAME:]
    return "\n".join(f"[pitspit: in {game}]\n{tail}" for game, tail in tails_by_game.items())
