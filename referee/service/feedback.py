"""Writes a zip for each entrant: their bot's page, its worst games with its notes and prints, and its logs.

Each zip has a comment that names its event. Only a file with that comment is ever overwritten.
"""

import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from referee.bots.packages.names import distinct_names
from referee.bots.packages.submission import file_stem
from referee.common.errors import InputError
from referee.common.files import blocking_path, open_replacement
from referee.play.workers.function_job import run_functions
from referee.reports.pages.bot_page import BotDetails, bot_page, collect_bot_details, left_out_page
from referee.reports.pages.links import FeedbackLinks
from referee.reports.pages.report import Report, read_report
from referee.reports.pages.site import INDEX
from referee.reports.pages.viewer import ViewerLinks, viewer_page
from referee.reports.replays.bot_output import published_logs, read_bot_output
from referee.reports.replays.loading import open_replay
from referee.service.output_paths import check_not_public
from referee.service.progress import Counting, ProgressCallback, make_warn
from referee.service.request import local_max_jobs
from referee.tournament.standings.remarks import game_remark
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import EventSnapshot

_MAX_GAMES_WITH_FAULTS = 5


async def write_feedback(
    folder: Path, out: Path, jobs: int | None, on_progress: ProgressCallback
) -> dict[str, Path]:
    """Write the zips to `out`, and return the path of each entrant's zip.

    A leg that is still being played is left out, because its games and logs show cards.
    """
    warn = make_warn(on_progress)
    with ResultsFolder(folder) as results:
        reading = EventSnapshot.finished_part(results)
        record = reading.standings.record
        if record.open_leg:
            raise InputError(f"The first leg of {folder} is not over. Wait for it, or run: pitspit resume")
        never_played = {bot.name: bot for bot in results.left_out if bot.name not in record.known}
    report = read_report(reading)
    if record.sealed:
        warn(f"Leg {record.next_leg} is not over, and is left out.")

    entrants = [entry.name for entry in record.known.values() if not entry.house and not entry.opponent]
    comment = _zip_comment(reading)
    zip_paths = _choose_zip_paths(out, [*entrants, *never_played], comment)
    for name, left_out in never_played.items():
        page = left_out_page(reading.standings.title, left_out)
        _write_zip(zip_paths[name], comment, [(INDEX, page.encode())])

    zips_written = 0

    def count_zips(count: int) -> None:
        nonlocal zips_written
        zips_written += count
        on_progress(Counting("Wrote", zips_written, len(entrants), "zips"))

    count_zips(0)
    writers = (_plan_zip(reading, report, name, zip_paths[name]).write for name in entrants)
    await run_functions(writers, local_max_jobs(jobs, warn), record.event.settings, count_zips, warn)
    return zip_paths


@dataclass(frozen=True)
class _FeedbackZip:
    """What a worker process needs to write one entrant's zip."""

    path: Path
    comment: bytes
    bot: str
    index_page: str
    games: Mapping[int, tuple[Path, str]]
    """By game number: the path of its replay, and a remark on whether it counts."""
    logs: Mapping[str, Path]
    """By name in the zip."""

    def write(self) -> int:
        """Write the zip. Return 1, which the caller adds to its count."""
        _write_zip(self.path, self.comment, self._files())
        return 1

    def _files(self) -> Iterator[tuple[str, bytes]]:
        yield INDEX, self.index_page.encode()
        for game, (replay_path, remark) in self.games.items():
            yield f"games/{game}.html", self._game_page(replay_path, remark).encode()
        for name, log in self.logs.items():
            yield name, log.read_bytes()

    def _game_page(self, replay_path: Path, remark: str) -> str:
        with open_replay(replay_path) as replay:
            bot_output = read_bot_output(replay_path, replay, replay.seats_of(self.bot))
            links = ViewerLinks.with_embedded_replay(replay_path, f"../{INDEX}", "Your feedback")
            return viewer_page(replay, replace(links, remark=remark), bot_output)


def _plan_zip(reading: EventSnapshot, report: Report, bot: str, path: Path) -> _FeedbackZip:
    bot_profile = collect_bot_details(report, bot)
    games = _games_to_include(bot_profile)
    logs = {f"logs/{log.stem}.txt": log for log in published_logs(reading.folder, reading.standings, bot)}
    return _FeedbackZip(
        path=path,
        comment=_zip_comment(reading),
        bot=bot,
        index_page=bot_page(report, bot_profile, FeedbackLinks(games), list(logs)),
        games={game: (reading.replay_path(game), game_remark(reading.standings, game)) for game in games},
        logs=logs,
    )


def _games_to_include(bot_profile: BotDetails) -> list[int]:
    """Return a few games with faults, the worst games, and the playoff losses.

    The first game with each cause of fault is chosen before any other game with a fault.
    """
    first_game_by_cause = {fault.cause: game for game, fault in reversed(bot_profile.faults)}
    all_fault_games = [game for game, _ in bot_profile.faults]
    fault_games = list(dict.fromkeys([*first_game_by_cause.values(), *all_fault_games]))
    bad_games = [summary.game for summary in bot_profile.worst_games + bot_profile.playoff_losses]
    return fault_games[:_MAX_GAMES_WITH_FAULTS] + bad_games


def _zip_comment(reading: EventSnapshot) -> bytes:
    """Return the comment that marks a zip as feedback from this event."""
    return f"pitspit feedback {reading.standings.record.event.commitment}".encode()


def _choose_zip_paths(out: Path, bots: Sequence[str], comment: bytes) -> dict[str, Path]:
    """Create the folder, and return each bot's path in it. Raises InputError if a file would be lost."""
    check_not_public(out, "the entrants' notes and logs")
    if obstacle := blocking_path(out):
        raise InputError(f"Cannot write the zips: {obstacle} is not a folder that you can write to.")
    stems = distinct_names([file_stem(bot) for bot in bots])
    paths = {bot: out / f"{stem}.zip" for bot, stem in zip(bots, stems, strict=True)}
    for path in paths.values():
        if path.exists() and _read_zip_comment(path) != comment:
            raise InputError(
                f"{path} is not feedback from this event, and would be lost. Name another --out."
            )
    out.mkdir(parents=True, exist_ok=True)
    return paths


def _read_zip_comment(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment
    except (zipfile.BadZipFile, OSError):
        return b""


def _write_zip(path: Path, comment: bytes, files: Iterable[tuple[str, bytes]]) -> None:
    with open_replacement(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = comment
        for name, content in files:
            archive.writestr(name, content)
