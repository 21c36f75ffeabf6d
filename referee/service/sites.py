"""Writing a static site from the public/ of some events. It can be stopped at any point, and done again."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from referee.bots.packages.names import is_reserved_on_windows
from referee.common.errors import InputError
from referee.common.files import (
    hash_if_present,
    make_folder,
    obstacle_to,
    read_limited,
    sha256_of,
    write_whole,
)
from referee.games.replay import file as replay_file
from referee.play.workers.function_job import run_functions
from referee.reports.pages import site
from referee.reports.pages.links import SiteLinks, bot_page_name
from referee.reports.pages.report import Report, read_report
from referee.reports.pages.viewer import ViewerLinks, game_script, shared_viewer
from referee.reports.replays.loading import opened
from referee.service.progress import Counting, ProgressCallback, warner
from referee.service.request import local_slots
from referee.tournament.record import layout
from referee.tournament.standings import overall
from referee.tournament.storage.reading import Reading, Unfinished, read_public

LEDGER = "pitspit-site.txt"
"""It lists the events' folders, and the files that were written. No other file is ever removed."""
_NO_JEKYLL = ".nojekyll"
"""Without this file, GitHub Pages leaves out every name that begins with "_". It is never removed."""
_GAMES_AN_ERRAND = 20
_GAMES_READ_IN_SILENCE = 500
_LEDGER_LINE = re.compile(r"[\w-][\w.-]*(/[\w-][\w.-]*)*(/\.gitattributes)?")
_MAX_LEDGER_BYTES = 256 << 20


@dataclass
class Site:
    index: Path
    events: dict[str, Reading]
    """By folder."""
    written: int = 0
    removed: int = 0
    kept: set[Path] = field(default_factory=set)

    def put(self, path: Path, content: bytes) -> None:
        self.kept.add(path)
        if hash_if_present(path) != sha256_of(content):
            make_folder(path.parent)
            write_whole(path, content)
            self.written += 1


async def write_site(
    folders: Sequence[Path], out: Path, jobs: int | None, on_progress: ProgressCallback
) -> Site:
    overall.check_count(folders)
    earlier = _read_ledger(out)
    built = Site(out / site.INDEX, _by_folder_name(_read_finished(folders, on_progress), out, earlier))
    _claim(out, built.events, earlier)
    reports: dict[str, Report] = {}
    for name, reading in built.events.items():
        await _put_games(built, reading, out / name, local_slots(jobs, warner(on_progress)), on_progress)
        for file in _record_files(reading):
            built.put(out / name / file, (reading.public / file).read_bytes())
        reports[name] = read_report(reading)
        for file, text in site.event_files(reports[name], has_siblings=len(built.events) > 1):
            built.put(out / name / file, text.encode())
        _keep_published_addresses(built, reports[name], out / name, earlier, on_progress)
    built.put(built.index, site.front_page(reports).encode())
    if not os.path.lexists(out / _NO_JEKYLL):
        write_whole(out / _NO_JEKYLL, b"")
    for stale in (out / name for name in earlier if out / name not in built.kept and (out / name).is_file()):
        stale.unlink()
        built.removed += 1
        with suppress(OSError):
            os.removedirs(stale.parent)
    folders_left = {name for name in earlier if (out / name).is_dir()} | built.events.keys()
    _write_ledger(out, folders_left | {path.relative_to(out).as_posix() for path in built.kept})
    return built


def _keep_published_addresses(
    built: Site, report: Report, folder: Path, earlier: set[str], on_progress: ProgressCallback
) -> None:
    """Keep up to date any page that the site already has under a name that Windows cannot store, and warn."""
    kept = [folder] if is_reserved_on_windows(folder.name) else []
    for bot, renamed in site.renamed_pages(report).items():
        usual = bot_page_name(bot)
        if f"{folder.name}/{usual}" in earlier and (folder / usual).is_file():
            built.put(folder / usual, (folder / renamed).read_bytes())
            kept.append(folder / usual)
    for path in kept:
        warner(on_progress)(
            f"{path} cannot be cloned on Windows because of its name. It is kept so that links to it work. "
            "To give it another name, delete it and publish again."
        )


def _read_finished(folders: Sequence[Path], on_progress: ProgressCallback) -> list[Reading]:
    def track(games: Sequence[int]) -> Iterator[int]:
        for done, game in enumerate(games):
            if len(games) > _GAMES_READ_IN_SILENCE:
                on_progress(Counting("Read", done, len(games), "replays"))
            yield game

    readings: list[Reading] = []
    for place, folder in enumerate(folders, start=1):
        try:
            readings.append(reading := read_public(folder, track))
        except Unfinished as error:
            if not readings and place == len(folders):
                raise
            warner(on_progress)(f"{error} It is left out.")
            continue
        if (record := reading.standings.record).sealed:
            warner(on_progress)(f"Leg {len(record.legs) + 1} of {folder} is not over, and is left out.")
    overall.check_distinct([each.folder for each in readings], [each.standings for each in readings])
    return readings


def _by_folder_name(readings: Sequence[Reading], out: Path, earlier: set[str]) -> dict[str, Reading]:
    """Addresses must outlast a new leg, so each is named after its results folder."""
    named: dict[str, Reading] = {}
    for reading in readings:
        public = Path(os.path.abspath(reading.public))
        own = (public.parent if public.name == layout.PUBLIC else public).name
        stem = "-".join(re.findall(r"[a-z0-9_]+", own.lower()))[:60] or reading.standings.game
        is_published = stem in earlier and (out / stem).is_dir()
        if is_reserved_on_windows(stem) and not is_published:
            stem += "_"
        names = (f"{stem}-{number}" if number > 1 else stem for number in range(1, len(readings) + 1))
        named[next(name for name in names if name not in named)] = reading
    return named


def _read_ledger(out: Path) -> set[str]:
    """Raises InputError unless a site may be written there."""
    if obstacle := obstacle_to(out):
        raise InputError(f"Cannot write the site: {obstacle} is not a folder that you can write to.")
    for folder in (out.resolve(), *out.resolve().parents):
        if (folder / layout.COMMITMENT).exists() or (folder / layout.DATABASE).exists():
            raise InputError(f"{out} lies in an event's record. With --out, name a folder outside it.")
    if not (out / LEDGER).exists():
        return set()
    return set(
        filter(
            _LEDGER_LINE.fullmatch,
            read_limited(out / LEDGER, _MAX_LEDGER_BYTES).decode(errors="replace").split(),
        )
    )


def _claim(out: Path, events: Mapping[str, Reading], earlier: set[str]) -> None:
    wanted = [*(events.keys() - earlier), *([] if (out / LEDGER).exists() else [site.INDEX])]
    if taken := [out / name for name in wanted if os.path.lexists(out / name)]:
        raise InputError(
            f"{taken[0]} is in the way, and is no part of a site that pitspit wrote. Name another --out."
        )
    for name in (name for name in earlier if "/" not in name):
        if (out / name / layout.PRIVATE).exists() or any(
            reading.public.resolve().is_relative_to((out / name).resolve()) for reading in events.values()
        ):
            raise InputError(f"{out / name} holds results, which a site would replace. Name another --out.")
    make_folder(out)
    _write_ledger(out, earlier | events.keys())


def _write_ledger(out: Path, names: set[str]) -> None:
    if hash_if_present(out / LEDGER) != sha256_of(
        content := "".join(f"{n}\n" for n in sorted(names)).encode()
    ):
        write_whole(out / LEDGER, content)


def _record_files(reading: Reading) -> Iterator[str]:
    for leg in (leg.plan.number for leg in reading.standings.record.legs):
        yield layout.plan_name(leg)
        yield from (layout.leg_file(leg, name) for name in (layout.COMMITMENT, layout.MANIFEST))
    names = layout.CHAIN, layout.STANDINGS, layout.STANDINGS_CSV
    yield from (name for name in names if (reading.public / name).exists())


async def _put_games(
    built: Site, reading: Reading, folder: Path, slots: int, on_progress: ProgressCallback
) -> None:
    """A game's script ends with a hash of its replay and viewer, and is made again if that differs."""
    viewer, due = sha256_of(shared_viewer(reading.standings.game).encode()).encode(), []
    for game in (summary.game for summary in reading.standings.summaries):
        content, script = (
            replay_file.read_bytes(reading.replay_path(game)),
            folder / site.game_script_name(game),
        )
        built.put(folder / layout.replay_name(game), content)
        built.kept.add(script)
        if not _ends_with(script, seal := f"// {sha256_of(content + viewer)}\n"):
            due.append((reading.replay_path(game), script, seal))
    done = 0

    def count(games: int) -> None:
        nonlocal done
        done, built.written = done + games, built.written + games
        on_progress(Counting("Drew", done, len(due), "games"))

    if due:
        count(0)
        shares = (due[start : start + _GAMES_AN_ERRAND] for start in range(0, len(due), _GAMES_AN_ERRAND))
        settings = reading.standings.record.event.settings
        await run_functions(
            (partial(_draw, share) for share in shares), slots, settings, count, warner(on_progress)
        )


def _ends_with(path: Path, seal: str) -> bool:
    with suppress(OSError), path.open("rb") as file:
        file.seek(-len(seal), os.SEEK_END)
        return file.read() == seal.encode()
    return False


def _draw(games: Sequence[tuple[Path, Path, str]]) -> int:
    """Each is a replay, the script to write, and its last line."""
    links = SiteLinks()
    for source, script, seal in games:
        with opened(source) as replay:
            around = ViewerLinks(
                links.games(), download=links.replay(replay.place.game), file_name=source.name
            )
            text = game_script(replay, around)
        make_folder(script.parent)
        write_whole(script, (text + seal).encode())
    return len(games)
