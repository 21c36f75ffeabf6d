"""The wheel, the starters and the version, which a contest gives to its entrants."""

import base64
import csv
import hashlib
import shutil
import subprocess
import sys
import tomllib
import urllib.request

import pytest

from referee.bots.builds.starters import STARTERS, copy_starter
from referee.hosting.downloads.shipped_files import name_in_wheel
from referee.hosting.downloads.wheel import wheel_name
from tests.docs.pages import ROOT
from tests.hosting.served import serving
from tests.hosting.wheels import wheel_contents, zip_files
from tests.needs import need

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SHIPPED_FOLDERS = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
STRAY_FILES = [
    ".env",
    "cup.toml",
    "docs/marks.md",
    "docs/images/class.png",
    "proto/notes.txt",
    "referee/cup/private/contest.sqlite",
    "referee/cup/private/bots/bot.py",
    "referee/hosting/contest.py.orig",
    "referee/hosting/contest copy.py",
    "referee/reports/pages/assets/contest/.home.html",
    "sample_bots/c/bot",
    "sample_bots/mine/bot.py",
    "sample_bots/python/solution.py",
    "sdk/solution.py",
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("downloads"), 'game = "spit"') as client:
        yield client


def download(client, path):
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(client.address + path, timeout=300) as response:
        return response.read()


def git(*arguments, cwd=ROOT):
    need(shutil.which("git") and (ROOT / ".git").exists(), "git and a checkout")
    identity = ["-c", "user.name=test", "-c", "user.email=test@invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=cwd, text=True)


def repository_files():
    """List the files that hatchling would put in the wheel."""
    names = git("ls-files", "--cached", "--others", "--exclude-standard", *SHIPPED_FOLDERS).splitlines()
    return [name for name in names if (ROOT / name).exists()]


def test_the_wheel_has_exactly_the_files_of_the_repository(client):
    """If this fails for a new file, see shipped_files.py and sample_files.py."""
    wheel = wheel_contents(download(client, f"/download/{wheel_name()}"))
    names = repository_files()
    assert sorted(wheel["files"]) == sorted(map(name_in_wheel, names))
    assert [name for name in names if wheel["files"][name_in_wheel(name)] != (ROOT / name).read_bytes()] == []
    assert wheel["headers"] == ["pitspit", PYPROJECT["project"]["version"], ">=3.11"]


def test_the_record_has_the_hash_and_the_size_of_every_file(client):
    files = zip_files(download(client, f"/download/{wheel_name()}"))
    (record_name,) = [name for name in files if name.endswith(".dist-info/RECORD")]
    rows = {name: rest for name, *rest in csv.reader(files.pop(record_name).decode().splitlines())}
    assert rows.pop(record_name) == ["", ""] and rows.keys() == files.keys()
    for name, (digest, size) in rows.items():
        stated = base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
        assert (stated, int(size)) == (hashlib.sha256(files[name]).digest(), len(files[name]))


def test_a_checkout_gives_its_present_version_and_none_of_its_other_files(tmp_path):
    for name in [*repository_files(), "README.md"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, tmp_path / name)
    for name in STRAY_FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("A PRIVATE TEXT")
    settings = (ROOT / "pyproject.toml").read_text()
    (tmp_path / "pyproject.toml").write_text(settings.replace(PYPROJECT["project"]["version"], "77.1", 1))
    script = "from referee.hosting.downloads.wheel import *; open(wheel_name(), 'wb').write(wheel_bytes())"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, env={"PATH": ""})
    files = zip_files((tmp_path / "pitspit-77.1-py3-none-any.whl").read_bytes())
    assert "referee/_bundled/sample_bots/python/bot.py" in files
    assert [name for name, content in files.items() if b"A PRIVATE TEXT" in content] == []


def test_an_old_address_of_the_wheel_names_the_new_one(client, monkeypatch):
    monkeypatch.setenv("PATH", "")  # So no time is spent on asking for the version of each tool.
    answer = client.ask("/download/pitspit-0.1.0-py3-none-any.whl")
    assert answer.status == 404 and f"/download/{wheel_name()}" in answer.text
    assert f'href="/download/{wheel_name()}"' in client.ask("/download/").text


@pytest.mark.parametrize("starter", STARTERS, ids=lambda starter: starter.language)
def test_a_starters_zip_has_the_files_that_new_copies(starter, client, tmp_path):
    """tests/starters shows that those files pass the check."""
    folder = tmp_path / f"{starter.language}-starter"
    copy_starter(starter, folder)
    paths = [path for path in folder.rglob("*") if path.is_file()]
    copied = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    assert zip_files(download(client, f"/starters/{starter.language}.zip")) == copied


@pytest.mark.parametrize("language", ["cobol", "learner", ".."])
def test_an_unknown_starter_is_told_the_choices(language, client):
    answer = client.ask(f"/starters/{language}.zip")
    assert answer.status == 404 and "python, javascript" in answer.text


def test_a_released_version_cannot_change(tmp_path):
    def make(target):
        done = subprocess.run(["make", "--silent", target], cwd=tmp_path, capture_output=True, text=True)
        return "" if done.returncode == 0 else done.stdout + done.stderr

    need(shutil.which("make"), "make")
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "pyproject.toml").write_text('version = "1.0"  # a remark\n')
    (tmp_path / "README.md").write_text("One")
    git("init", "--quiet", cwd=tmp_path)
    assert "Commit your changes first" in make("release")
    git("add", "--all", cwd=tmp_path)
    git("commit", "--message", "One", cwd=tmp_path)
    assert make("release") == make("check-version") == ""

    (tmp_path / "README.md").write_text("Two")
    git("commit", "--all", "--message", "Two", cwd=tmp_path)
    assert "Raise the version" in make("check-version") and "Raise the version" in make("release")
    (tmp_path / "pyproject.toml").write_text('version = "1.1"\n')
    git("commit", "--all", "--message", "Three", cwd=tmp_path)
    assert make("release") == ""
    assert git("tag", cwd=tmp_path).split() == ["v1.0", "v1.1"]
