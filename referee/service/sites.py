"""Writes a static site from the public/ of some events. This can be stopped at any point, and done again.

The site has a *file list*, which names its events' folders and every file that was written. A later run
removes only files on that list, and refuses to write over a folder that is not on it. A file is written
only if its content has changed.
"""

import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from referee.bots.packages.names import is_reserved_on_windows
from referee.common.errors import InputError
from referee.common.files import (
    blocking_path,
    hash_if_present,
    make_folder,
    read_limited,
    sha256_of,
    write_atomically,
)
from referee.games.replay import file as replay_file
from referee.play.workers.function_job import run_functions
from referee.reports.pages import site
from referee.reports.pages.links import SiteLinks, bot_page_name
from referee.reports.pages.report import Report, read_report
from referee.reports.pages.viewer import ViewerLinks, game_script, shared_viewer
from referee.reports.replays.loading import open_replay
from referee.service.progress import Counting, ProgressCallback, make_warn, report_warning
from referee.service.request import local_max_jobs
from referee.tournament.record import layout
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.standings import overall
from referee.tournament.storage.reading import EventSnapshot, FirstLegNotOverError, read_public

_FILE_LIST_LINE = re.compile(r"[\w-][\w.-]*(/[\w-][\w.-]*)*(/\.gitattributes)?")
_MAX_FILE_LIST_BYTES = 256 << 20
_NO_JEKYLL = ".nojekyll"
"""Without this file, GitHub Pages leaves out every name that begins with "_". It is never removed."""
_GAMES_PER_JOB = 20
_MAX_GAMES_WITHOUT_PROGRESS = 500
_MAX_FOLDER_NAME_LENGTH = 60


@dataclass
class Site:
    """A site that is being written, with counts of the files that were written and removed."""

    index: Path
    events: dict[str, EventSnapshot]
    """By the name of the event's folder in the site."""
    written: int = 0
    removed: int = 0
    files: set[Path] = field(default_factory=set)
    """Every file that belongs to the site, whether or not it had to be written."""

    def add_file(self, path: Path, content: bytes) -> None:
        """Make this file part of the site, and write it if its content has changed."""
        self.files.add(path)
        if hash_if_present(path) != sha256_of(content):
            make_folder(path.parent)
            write_atomically(path, content)
            self.written += 1


@dataclass(frozen=True)
class _GameScript:
    """A script that must be written for the viewer to show one game."""

    replay_path: Path
    path: Path
    last_line: str
    """A comment with a hash of the replay and the viewer. It shows a later run that the script is current."""


async def write_site(
    folders: Sequence[Path], out: Path, jobs: int | None, on_progress: ProgressCallback
) -> Site:
    """Write or update the site of these events in `out`."""
    overall.check_count(folders)
    _check_site_folder(out)
    listed_before = _read_file_list(out)
    readings = _read_finished_events(folders, on_progress)
    events = _name_event_folders(readings, out, listed_before)
    _check_nothing_is_in_the_way(out, events, listed_before)
    # The folders are listed before they are written, so that a run that is stopped can be repeated.
    make_folder(out)
    _write_file_list(out, listed_before | events.keys())

    new_site = Site(out / site.INDEX, events)
    reports: dict[str, Report] = {}
    for name, reading in events.items():
        folder = out / name
        max_jobs = local_max_jobs(jobs, make_warn(on_progress))
        await _add_games(new_site, reading, folder, max_jobs, on_progress)
        for file in _files_of_finished_legs(reading):
            new_site.add_file(folder / file, (reading.public / file).read_bytes())
        for file, content in reading.changing_files.items():
            new_site.add_file(folder / file, content)
        report = read_report(reading)
        for file, text in site.event_files(report, has_siblings=len(events) > 1):
            new_site.add_file(folder / file, text.encode())
        _keep_published_addresses(new_site, report, folder, listed_before, on_progress)
        reports[name] = report
    new_site.add_file(new_site.index, site.front_page(reports).encode())
    if not os.path.lexists(out / _NO_JEKYLL):
        write_atomically(out / _NO_JEKYLL, b"")

    _remove_stale_files(new_site, out, listed_before)
    old_folders = {name for name in listed_before if (out / name).is_dir()}
    file_names = {path.relative_to(out).as_posix() for path in new_site.files}
    _write_file_list(out, old_folders | events.keys() | file_names)
    return new_site


def _check_site_folder(out: Path) -> None:
    """Raise InputError unless a site may be written to this folder."""
    if obstacle := blocking_path(out):
        raise InputError(f"Cannot write the site: {obstacle} is not a folder that you can write to.")
    for folder in (out.resolve(), *out.resolve().parents):
        if (folder / layout.COMMITMENT).exists() or (folder / layout.DATABASE).exists():
            raise InputError(f"{out} lies in an event's record. With --out, name a folder outside it.")


def _read_file_list(out: Path) -> set[str]:
    """Return the names that an earlier run listed. A line that could lead out of the site is ignored."""
    path = out / layout.SITE_FILE_LIST
    if not path.exists():
        return set()
    text = read_limited(path, _MAX_FILE_LIST_BYTES).decode(errors="replace")
    return {name for name in text.split() if _FILE_LIST_LINE.fullmatch(name)}


def _write_file_list(out: Path, names: set[str]) -> None:
    path = out / layout.SITE_FILE_LIST
    content = "".join(f"{name}\n" for name in sorted(names)).encode()
    if hash_if_present(path) != sha256_of(content):
        write_atomically(path, content)


def _read_finished_events(folders: Sequence[Path], on_progress: ProgressCallback) -> list[EventSnapshot]:
    """Read the finished part of each event. Raises Unfinished only if no event has such a part."""

    def with_progress(games: Sequence[int]) -> Iterator[int]:
        for done, game in enumerate(games):
            if len(games) > _MAX_GAMES_WITHOUT_PROGRESS:
                on_progress(Counting("Read", done, len(games), "replays"))
            yield game

    readings: list[EventSnapshot] = []
    for number, folder in enumerate(folders, start=1):
        try:
            reading = read_public(folder, with_progress)
        except FirstLegNotOverError as error:
            is_last = number == len(folders)
            if is_last and not readings:
                raise
            report_warning(on_progress, f"{error} It is left out.")
            continue
        readings.append(reading)
        record = reading.standings.record
        if record.sealed:
            report_warning(on_progress, f"Leg {record.next_leg} of {folder} is not over, and is left out.")
    read_folders = [reading.folder for reading in readings]
    overall.check_distinct(read_folders, [reading.standings for reading in readings])
    return readings


def _name_event_folders(
    readings: Sequence[EventSnapshot], out: Path, listed_before: set[str]
) -> dict[str, EventSnapshot]:
    """Name each event's folder after its results folder, so that its addresses outlast a new leg."""
    events: dict[str, EventSnapshot] = {}
    for reading in readings:
        results_folder = Path(os.path.abspath(reading.public))
        if results_folder.name == layout.PUBLIC:
            results_folder = results_folder.parent
        words = re.findall(r"[a-z0-9_]+", results_folder.name.lower())
        stem = "-".join(words)[:_MAX_FOLDER_NAME_LENGTH] or reading.standings.game
        is_published = stem in listed_before and (out / stem).is_dir()
        if is_reserved_on_windows(stem) and not is_published:
            stem += "_"
        events[_first_free_name(stem, events)] = reading
    return events


def _first_free_name(stem: str, taken: Container[str]) -> str:
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _check_nothing_is_in_the_way(
    out: Path, events: Mapping[str, EventSnapshot], listed_before: set[str]
) -> None:
    """Raise InputError if the site would replace files that pitspit did not write, or an event's results."""
    new_names = [name for name in events if name not in listed_before]
    if not (out / layout.SITE_FILE_LIST).exists():
        new_names.append(site.INDEX)
    for name in new_names:
        if os.path.lexists(out / name):
            raise InputError(
                f"{out / name} is in the way, and is not part of a site that pitspit wrote. "
                "Name another --out."
            )
    top_level_paths = [out / name for name in listed_before if "/" not in name]
    sources = [reading.public.resolve() for reading in events.values()]
    for path in top_level_paths:
        holds_a_source = any(source.is_relative_to(path.resolve()) for source in sources)
        if (path / layout.PRIVATE).exists() or holds_a_source:
            raise InputError(f"{path} holds results, which a site would replace. Name another --out.")


def _files_of_finished_legs(reading: EventSnapshot) -> Iterator[str]:
    """Yield the names of the finished legs' files in public/, apart from the replays."""
    for leg in reading.standings.record.all_legs:
        if leg.digest is None:
            continue
        yield layout.plan_name(leg.number)
        yield layout.leg_file(leg.number, layout.COMMITMENT)
        yield layout.leg_file(leg.number, layout.MANIFEST)
        if isinstance(leg, LadderLeg):
            yield layout.leg_file(leg.number, layout.MATCHES)


def _keep_published_addresses(
    new_site: Site, report: Report, folder: Path, listed_before: set[str], on_progress: ProgressCallback
) -> None:
    """Keep up to date any page that the site already has under a name that Windows cannot store, and warn."""
    kept = [folder] if is_reserved_on_windows(folder.name) else []
    for bot, new_name in site.renamed_pages(report).items():
        old_name = bot_page_name(bot)
        if f"{folder.name}/{old_name}" in listed_before and (folder / old_name).is_file():
            new_site.add_file(folder / old_name, (folder / new_name).read_bytes())
            kept.append(folder / old_name)
    for path in kept:
        report_warning(
            on_progress,
            f"{path} cannot be cloned on Windows because of its name. It is kept so that links to it work. "
            "To give it another name, delete it and publish again.",
        )


def _remove_stale_files(new_site: Site, out: Path, listed_before: set[str]) -> None:
    """Remove the files that an earlier run wrote and the site no longer needs, and any emptied folders."""
    for name in listed_before:
        path = out / name
        if path in new_site.files or not path.is_file():
            continue
        path.unlink()
        new_site.removed += 1
        with suppress(OSError):
            os.removedirs(path.parent)


async def _add_games(
    new_site: Site, reading: EventSnapshot, folder: Path, max_jobs: int, on_progress: ProgressCallback
) -> None:
    """Copy each game's replay, and have workers write the scripts that are missing or out of date."""
    viewer_hash = sha256_of(shared_viewer(reading.standings.game).encode()).encode()
    scripts = []
    for summary in reading.standings.summaries:
        replay_path = reading.replay_path(summary.game)
        content = replay_file.read_bytes(replay_path)
        new_site.add_file(folder / layout.replay_name(summary.game), content)
        script_path = folder / site.game_script_name(summary.game)
        new_site.files.add(script_path)
        last_line = f"// {sha256_of(content + viewer_hash)}\n"
        if not _file_ends_with(script_path, last_line):
            scripts.append(_GameScript(replay_path, script_path, last_line))
    if not scripts:
        return

    scripts_written = 0

    def count_scripts(count: int) -> None:
        nonlocal scripts_written
        scripts_written += count
        new_site.written += count
        on_progress(Counting("Wrote", scripts_written, len(scripts), "games"))

    count_scripts(0)
    starts = range(0, len(scripts), _GAMES_PER_JOB)
    writers = (partial(_write_scripts, scripts[start : start + _GAMES_PER_JOB]) for start in starts)
    settings = reading.standings.record.event.settings
    await run_functions(writers, max_jobs, settings, count_scripts, make_warn(on_progress))


def _file_ends_with(path: Path, text: str) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-len(text), os.SEEK_END)
            return file.read() == text.encode()
    except OSError:
        return False


def _write_scripts(scripts: Sequence[_GameScript]) -> int:
    """Write these scripts, and return how many there were. This runs in a worker process."""
    site_links = SiteLinks()
    for script in scripts:
        with open_replay(script.replay_path) as replay:
            viewer_links = ViewerLinks(
                site_links.games(),
                download=site_links.replay(replay.position.game),
                file_name=script.replay_path.name,
            )
            text = game_script(replay, viewer_links)
        make_folder(script.path.parent)
        write_atomically(script.path, (text + script.last_line).encode())
    return len(scripts)
