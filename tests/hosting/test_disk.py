"""How often a contest stores an upload, which builds it keeps, and what the organiser is told."""

import os
import re
import shutil
import threading

import pytest

from referee.bots.builds.build import build
from referee.bots.packages.entry import kept_build_path
from referee.bots.runtime.sandbox import SandboxConfig
from referee.common.files import link_or_copy
from referee.hosting import disk_space
from referee.hosting.build_cleanup import delete_old_builds
from referee.hosting.disk_space import DiskMeter
from tests.bots.bot_files import need_sandbox, packed
from tests.commands import pitspit
from tests.hosting.checked import GREEDY, accept, checking, contest_file, send, zipped
from tests.hosting.hosted import PAST, PATIENCE_S, hosting, until
from tests.hosting.served import serving

LARGE_BYTES = 3 << 20
SPIT_ONLY = """
from pitspit_sdk import Bot, run

class SpitOnly(Bot):
    def spit(self, turn):
        return turn.legal[0]

run(SpitOnly())
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Give the test a build cache of its own."""
    monkeypatch.setenv("PITSPIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def large_copies(*folders):
    """Count the large files in these folders. The hard links to one file count once."""
    statuses = [path.lstat() for folder in folders for path in folder.rglob("*")]
    return len({status.st_ino for status in statuses if status.st_size >= LARGE_BYTES})


def builds_in(folder):
    """Return the packages that have a kept build anywhere in this folder."""
    names = [name for _, _, files in os.walk(folder) for name in files]
    return {name.removesuffix(".built.tar.gz") for name in names if name.endswith(".built.tar.gz")}


def test_a_kept_build_leaves_out_unchanged_files_and_comes_back_as_it_was_built(tmp_path, cache):
    need_sandbox()
    command = (
        "echo new > changed; rm removed; chmod 700 dated; touch -d @86400 dated; "
        "mv folder moved; ln -s moved folder; chmod 555 locked"
    )
    names = ["changed", "removed", "dated", "folder/file", "locked/file"]
    files = {"bot.toml": f'run = "true"\nbuild = "{command}"', "model": os.urandom(LARGE_BYTES)}
    package = packed(tmp_path / "bot", files | dict.fromkeys(names, "old\n"))
    folder = build(package, SandboxConfig(sandbox=True), to_keep=True).folder
    assert kept_build_path(package).stat().st_size < LARGE_BYTES / 10 and large_copies(cache) == 1
    assert (folder / "model").read_bytes() == files["model"]
    assert (folder / "changed").read_text() == "new\n" and not (folder / "removed").exists()
    dated = (folder / "dated").stat()
    assert (dated.st_mode & 0o777, dated.st_mtime) == (0o700, 86400)
    assert (folder / "folder").is_symlink()
    assert (folder / "moved/file").read_text() == (folder / "locked/file").read_text() == "old\n"


def test_a_file_is_copied_where_it_cannot_be_linked(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (tmp_path / "source").write_text("content")
    monkeypatch.setattr(os, "link", refuse)
    link_or_copy(tmp_path / "source", tmp_path / "copy")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["content", "content"]


def test_the_organiser_sees_the_space_and_a_hard_link_counts_once(tmp_path):
    with serving(tmp_path, 'game = "spit"') as client:
        (tmp_path / "cup/large").write_bytes(os.urandom(10 << 20))
        os.link(tmp_path / "cup/large", tmp_path / "cup/link")
        sentences = r"uses <b>([\d.]+) MiB</b>\.\s*Its disk has <b>[\d.]+ .iB</b> left"
        found = until(lambda: re.search(sentences, client.ask("/organiser", "organiser").text))
    assert 10 <= float(found[1]) < 12


def test_a_long_measurement_holds_up_no_reader_and_no_second_one_starts(tmp_path, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr(disk_space, "_REFRESH_S", 0)
    monkeypatch.setattr(DiskMeter, "_measure", lambda meter: may_end.wait(PATIENCE_S))
    meter = DiskMeter(tmp_path)
    threads_before = set(threading.enumerate())
    assert [meter.read().used for _ in range(3)] == [None] * 3
    assert len(set(threading.enumerate()) - threads_before) == 1
    may_end.set()


@pytest.mark.slow
def test_the_builds_of_the_newest_versions_and_of_those_that_play_are_kept(tmp_path, cache):
    def spit_only(name):
        return zipped(tmp_path, SPIT_ONLY, version=name)

    def kept_names():
        delete_old_builds(client.contest)
        in_cache = {path.read_text() for path in cache.glob("builds/*/bot/version")}
        assert builds_in(client.contest.folder) == {packages[name] for name in in_cache}
        return in_cache

    files = {"both": zipped(tmp_path, GREEDY, version="both")}
    files |= {name: spit_only(name) for name in ("shared", "old", "a", "b", "c")}
    with checking(tmp_path, contest_file(game='["spit", "pits"]')) as client:
        accept(client, "bo", files["shared"])
        packages = {name: accept(client, "ana", content)["sha256"] for name, content in files.items()}
        failed = client.checked("cy", send(client, "cy", zipped(tmp_path, "exit(7)", version="failed")))
        assert failed["status"] == "failed"
        assert kept_names() == {"both", "shared", "a", "b", "c"}
        for name in "abc":
            accept(client, "bo", files[name])
        assert kept_names() == {"both", "a", "b", "c"}
        assert all((client.contest.store / f"{sha256}.zip").exists() for sha256 in packages.values())


@pytest.mark.slow
def test_a_contest_stores_an_upload_twice_and_its_results_folders_work_alone(tmp_path, cache, monkeypatch):
    script = "assert open('built').read() and open('model', 'rb').read()\n" + GREEDY
    large = zipped(tmp_path, script, "echo yes > built", model=os.urandom(LARGE_BYTES))
    with hosting(tmp_path, game='["spit", "pits"]') as hosted:
        hosted.invite("ana", "bo")
        old = accept(hosted, "ana", zipped(tmp_path, version="old"))["sha256"]
        until(lambda: all(hosted.ranked(game).get("ana") == old for game in ("spit", "pits")))
        assert old in builds_in(hosted.dir / "ladder-spit")
        for name in "ab":
            accept(hosted, "ana", zipped(tmp_path, version=name))
        for who in ("ana", "bo"):
            newest = accept(hosted, who, large)["sha256"]
            until(lambda who=who, newest=newest: hosted.ranked().get(who) == newest)
        until(lambda: all(hosted.ranked("pits").get(who) == newest for who in ("ana", "bo")))
        hosted.stop()
        hosted.start(deadline=PAST)
        hosted.champion()
        until(lambda: old not in builds_in(hosted.dir))

    events = sorted(hosted.dir.glob("*-*"))
    assert len(events) == 4 and all(newest in builds_in(folder) for folder in events)
    assert large_copies(hosted.dir, cache) == 2

    monkeypatch.setenv("PITSPIT_CACHE", str(tmp_path / "empty cache"))
    for name in ("ladder-spit", "final-spit"):
        shutil.copytree(hosted.dir / name, tmp_path / name)
    shutil.rmtree(hosted.dir)
    pitspit("replay", "verify", tmp_path / "ladder-spit")
    replay = min((tmp_path / "final-spit/public").rglob("*.replay"))
    pitspit(
        "replay", "rerun", replay, "--seat", 0, "--bot", tmp_path / f"final-spit/private/bots/{newest}.zip"
    )
    pitspit("extend", tmp_path / "final-spit", "--deals", 1)
    pitspit("replay", "verify", tmp_path / "final-spit")
