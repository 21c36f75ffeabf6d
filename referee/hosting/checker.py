"""Checking each upload in turn, as `check` does, and keeping the build of one that passes."""

import tempfile
from dataclasses import replace
from pathlib import Path

import trio

from referee.bots.packages.entry import Entry, EntryKind, kept_build_of, package_path
from referee.bots.packages.gathering import gather
from referee.common.errors import Error, cause_of
from referee.common.files import sync
from referee.hosting import uploads
from referee.hosting.contest import Contest
from referee.hosting.uploads import Upload
from referee.play.checking.report import BUILDS, CheckReport, CheckStep, unbuilt
from referee.service.checking import examine
from referee.service.preparing import prepare_bots
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.request import RunOptions

_POLL_S = 0.2
_LOG_KEPT = 8000  # characters for each game


async def keep_checking(contest: Contest, checker: int, on_progress: ProgressCallback) -> None:
    database = contest.database
    uploads.put_back(database, checker, "The process that was checking it ended.")
    while True:
        if (upload := uploads.take_for_a_check(database, checker)) is None:
            await trio.sleep(_POLL_S)
            continue
        try:
            with tempfile.TemporaryDirectory(dir=database.private / "scratch") as logs:
                report, entry = await _check(contest, upload, Path(logs))
                uploads.conclude(database, upload, report, _printed(Path(logs)), entry)
            on_progress(
                Note(
                    f"Upload {upload.id}, from {upload.entrant}, {'passes' if entry else 'fails'} the check."
                )
            )
        except (Error, OSError) as error:  # the machine's, and so no verdict
            warner(on_progress)(
                f"Upload {upload.id} could not be checked, and is tried again. {cause_of(error)}"
            )
            uploads.put_back(database, checker, cause_of(error))


async def _check(contest: Contest, upload: Upload, logs: Path) -> tuple[CheckReport, Entry | None]:
    games = list(contest.settings.values())
    field = gather([str(uploads.file_of(contest.database, upload.sha256, upload.file_name))], contest.store)
    for absent in field.left_out:
        return unbuilt(replace(absent, name=upload.entrant), None, games), None
    entry = replace(field.entries[0], name=upload.entrant, kind=EntryKind.ZIP)
    config = replace(contest.config(games[0].game), logs=logs, keeps_builds=True)
    async with prepare_bots(replace(field, entries=[entry]), config, RunOptions(jobs=1), _untold) as prepared:
        (report,) = await examine(prepared, games, _untold)
    played = tuple(dict.fromkeys(step.game for step in report.steps if step.game))
    if not played:
        report.steps.append(CheckStep(BUILDS, None, "fail", "It plays none of this contest's games."))
    if report.passed:
        sync(package_path(contest.store, entry))
        sync(contest.store)
        return report, replace(entry, games=played)
    if not uploads.is_accepted(contest.database, entry.sha256) and all(
        entry.sha256 != opponent.sha256 for opponent in contest.opponents
    ):
        kept_build_of(package_path(contest.store, entry)).unlink(missing_ok=True)
    return report, None


def give_up(contest: Contest, upload: Upload) -> None:
    """Fail an upload that cannot be checked, so that the final can start. A second call does nothing."""
    step = CheckStep(BUILDS, None, "fail", "The server could not check it, and the organiser gave it up.")
    report, _ = uploads.check_of(contest.database, upload)
    if report is not None and report.steps == [step]:
        return
    if not (upload.is_unchecked and upload.trouble):
        raise uploads.Refusal(409, "Only an upload that could not be checked can be given up.")
    uploads.conclude(contest.database, upload, CheckReport(upload.entrant, steps=[step]), "", None)


def _printed(logs: Path) -> str:
    texts = {log.stem: log.read_bytes().decode(errors="replace") for log in sorted(logs.rglob("*.log"))}
    return "\n".join(f"[pitspit: in {game}]\n{text[-_LOG_KEPT:]}" for game, text in texts.items())


def _untold(progress: object) -> None:
    pass
