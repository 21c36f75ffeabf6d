"""A zip for each entrant: its page, its worst games with its own notes and prints, and its logs."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from referee.bots.packages.names import distinct_names
from referee.bots.packages.submission import file_stem
from referee.common.errors import InputError
from referee.common.files import obstacle_to, replacing
from referee.play.workers.function_job import run_functions
from referee.reports.pages.bot_page import Profile, left_out_page, profile, profile_page
from referee.reports.pages.links import PackLinks
from referee.reports.pages.report import Report, read_report
from referee.reports.pages.site import INDEX
from referee.reports.pages.viewer import ViewerLinks, viewer_page
from referee.reports.replays.bot_output import logs_of, read_bot_output
from referee.reports.replays.loading import opened
from referee.service.output_paths import keep_private
from referee.service.progress import Counting, ProgressCallback, warner
from referee.service.request import local_slots
from referee.tournament.standings.remarks import game_remark
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import Reading

_MOST_GAMES_WITH_FAULTS = 5


async def write_feedback(
    folder: Path, out: Path, jobs: int | None, on_progress: ProgressCallback
) -> dict[str, Path]:
    """Gives each entrant's zip. A leg in play is left out, since its games and logs show cards."""
    with ResultsFolder(folder) as results:
        if (reading := Reading.finished_part(results)).standings.record.open_leg:
            raise InputError(f"The first leg of {folder} is not over. Wait for it, or run: pitspit resume")
        left_out = {absent.name: absent for absent in results.left_out}
    report, record = read_report(reading), reading.standings.record
    if record.sealed:
        warner(on_progress)(f"Leg {len(record.legs) + 1} is not over, and is left out.")
    entrants = [entry.name for entry in record.known.values() if not entry.house and not entry.opponent]
    names = [*entrants, *(name for name in left_out if name not in record.known)]
    packs = dict(zip(names, _places(out, names, mark := _mark(reading)), strict=True))
    for name in names[len(entrants) :]:
        _write_pack(
            packs[name], mark, [(INDEX, left_out_page(reading.standings.title, left_out[name]).encode())]
        )
    done = 0

    def count(written: int) -> None:
        nonlocal done
        on_progress(Counting("Wrote", done := done + written, len(entrants), "zips"))

    count(0)
    errands = (_errand(reading, report, profile(report, name), packs[name]) for name in entrants)
    await run_functions(
        errands, local_slots(jobs, warner(on_progress)), record.event.settings, count, warner(on_progress)
    )
    return packs


def _mark(reading: Reading) -> bytes:
    """A zip's comment, by which it is known for this event's feedback."""
    return f"pitspit feedback {reading.standings.record.event.commitment}".encode()


def _places(out: Path, names: Iterable[str], mark: bytes) -> list[Path]:
    keep_private(out, "the entrants' notes and logs")
    if obstacle := obstacle_to(out):
        raise InputError(f"Cannot write the zips: {obstacle} is not a folder that you can write to.")
    places = [out / f"{stem}.zip" for stem in distinct_names([file_stem(name) for name in names])]
    for place in places:
        if place.exists() and _comment_of(place) != mark:
            raise InputError(f"{place} is no feedback of this event, and would be lost. Name another --out.")
    out.mkdir(parents=True, exist_ok=True)
    return places


def _comment_of(path: Path) -> bytes:
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return archive.comment
    return b""


def _errand(reading: Reading, report: Report, own: Profile, pack: Path) -> partial[int]:
    first_of_cause = {fault.cause: game for game, fault in reversed(own.faults)}
    faulty = [*dict.fromkeys([*first_of_cause.values(), *(game for game, _ in own.faults)])]
    held = [*faulty[:_MOST_GAMES_WITH_FAULTS], *(game.game for game in own.worst + own.playoff_losses)]
    legs = len(reading.standings.record.legs)
    logs = {f"logs/{log.stem}.txt": log for log in logs_of(reading.folder, own.entry.name, legs)}
    index = profile_page(report, own, PackLinks(held), list(logs))
    return partial(
        _pack,
        pack,
        _mark(reading),
        own.entry.name,
        index,
        {game: (reading.replay_path(game), game_remark(reading.standings, game)) for game in held},
        logs,
    )


def _pack(
    pack: Path,
    mark: bytes,
    bot: str,
    index: str,
    games: Mapping[int, tuple[Path, str]],
    logs: Mapping[str, Path],
) -> int:
    def files() -> Iterator[tuple[str, bytes]]:
        yield INDEX, index.encode()
        for game, (path, remark) in games.items():
            with opened(path) as replay:
                bot_output = read_bot_output(path, replay, replay.seats_of(bot))
                page = viewer_page(
                    replay,
                    replace(ViewerLinks.carrying(path, f"../{INDEX}", "Your feedback"), remark=remark),
                    bot_output,
                )
            yield f"games/{game}.html", page.encode()
        yield from ((name, log.read_bytes()) for name, log in logs.items())

    _write_pack(pack, mark, files())
    return 1


def _write_pack(pack: Path, mark: bytes, files: Iterable[tuple[str, bytes]]) -> None:
    with replacing(pack) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = mark
        for name, content in files:
            archive.writestr(name, content)
