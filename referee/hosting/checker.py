"""Check each upload in the queue, as `pitspit check` does. The build of a bot that passes is kept."""

import tempfile
from dataclasses import replace
from pathlib import Path

import trio

from referee.bots.packages.entry import Entry, EntryKind, kept_build_path, package_path
from referee.bots.packages.gathering import gather
from referee.common.errors import Error, describe_error
from referee.common.files import sync
from referee.hosting import uploads
from referee.hosting.contest import Contest, Refusal
from referee.hosting.uploads import Upload
from referee.play.checking.report import BUILDS, CheckReport, CheckStep, failed_build_report
from referee.service.checking import check_prepared_bots
from referee.service.preparing import prepare_bots
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.request import RunOptions

_POLL_S = 0.2
_MAX_LOG_CHARACTERS_PER_GAME = 8000


async def check_forever(contest: Contest, checker: int, on_progress: ProgressCallback) -> None:
    """Take uploads from the queue and check them, one at a time. `checker` is this checker's number."""
    database = contest.database
    warn = make_warn(on_progress)
    # The last process with this number may have died in the middle of a check.
    uploads.requeue(database, checker, "The process that was checking it ended.")
    while True:
        upload = uploads.start_next_check(database, checker)
        if upload is None:
            await trio.sleep(_POLL_S)
            continue
        try:
            await _check_and_store(contest, upload, on_progress)
        except (Error, OSError) as error:
            # The machine has failed, and that says nothing about the bot.
            warn(f"Upload {upload.id} could not be checked. It will be tried again. {describe_error(error)}")
            uploads.requeue(database, checker, describe_error(error))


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


async def _check_and_store(contest: Contest, upload: Upload, on_progress: ProgressCallback) -> None:
    """Check an upload, and store the result with the end of its log."""
    with tempfile.TemporaryDirectory(dir=contest.scratch) as temporary_folder:
        logs = Path(temporary_folder)
        report, entry = await _check(contest, upload, logs)
        uploads.finish_check(contest.database, upload, report, _read_log_tails(logs), entry)
    outcome = "passes" if entry else "fails"
    on_progress(Note(f"Upload {upload.id}, from {upload.entrant}, {outcome} the check."))


async def _check(contest: Contest, upload: Upload, logs: Path) -> tuple[CheckReport, Entry | None]:
    """Build and check an upload. Return the report, and the bot's entry if it passed."""
    all_settings = list(contest.settings.values())
    path = uploads.upload_path(contest.database, upload.sha256, upload.file_name)
    gathered = gather([str(path)], contest.store)
    if gathered.left_out:
        left_out = replace(gathered.left_out[0], name=upload.entrant)
        return failed_build_report(left_out, None, all_settings), None

    # Even a single script counts as a zip, because only the user's own bots are trusted.
    entry = replace(gathered.entries[0], name=upload.entrant, kind=EntryKind.ZIP)
    gathered = replace(gathered, entries=[entry])
    config = replace(contest.run_config(all_settings[0].game), logs=logs, keeps_builds=True)
    async with prepare_bots(gathered, config, RunOptions(jobs=1), _ignore_progress) as prepared:
        (report,) = await check_prepared_bots(prepared, all_settings, _ignore_progress)

    games = _games_in(report)
    if not games:
        report.steps.append(CheckStep(BUILDS, None, "fail", "It plays none of this contest's games."))
    if not report.passed:
        _delete_unused_build(contest, entry)
        return report, None
    # The package must be on the disk before the database says that it passed.
    sync(package_path(contest.store, entry))
    sync(contest.store)
    return report, replace(entry, games=games)


def _games_in(report: CheckReport) -> tuple[str, ...]:
    """Return the games in which the bot was checked, in order."""
    games = []
    for step in report.steps:
        if step.game and step.game not in games:
            games.append(step.game)
    return tuple(games)


def _delete_unused_build(contest: Contest, entry: Entry) -> None:
    """Delete a failed bot's kept build, unless an accepted upload or an opponent has the same package."""
    if uploads.is_accepted(contest.database, entry.sha256):
        return
    if any(opponent.sha256 == entry.sha256 for opponent in contest.opponents):
        return
    kept_build_path(package_path(contest.store, entry)).unlink(missing_ok=True)


def _read_log_tails(logs: Path) -> str:
    """Return the end of what the bot printed in each game of its check."""
    tails_by_game = {}
    for path in sorted(logs.rglob("*.log")):
        text = path.read_bytes().decode(errors="replace")
        tails_by_game[path.stem] = text[-_MAX_LOG_CHARACTERS_PER_GAME:]
    return "\n".join(f"[pitspit: in {game}]\n{tail}" for game, tail in tails_by_game.items())


def _ignore_progress(progress: object) -> None:
    pass
