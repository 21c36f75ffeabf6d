"""As a new user: the README in a fresh clone, and each page's `sh` blocks from an installed wheel."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from referee.bots.builds.starters import STARTERS
from referee.bots.runtime.sandbox import sandbox_problem
from tests.api.test_api import carriers
from tests.docs.pages import FENCED, PAGES, ROOT, text_of
from tests.needs import need

pytestmark = pytest.mark.slow


def run(*command, cwd, path=None):
    ours = ("PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV", "PYTHONPATH", "MAKEFLAGS", "MAKELEVEL")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    env["PATH"] = f"{path}{os.pathsep}{env['PATH']}" if path else env["PATH"]
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def follow(page, folder, path=None):
    """Save the files that the page says to save, and run its shell blocks as one script."""
    need(sandbox_problem() is None, f"a sandbox: {sandbox_problem()}")
    text = text_of(page)
    for order in re.finditer(r"Save this as `([\w./]+)`", text):
        (folder / order[1]).write_text(FENCED.search(text, order.end())[2])
    script = "".join(code for kind, code in FENCED.findall(text) if kind == "sh")
    return run("bash", "-exc", script, cwd=folder, path=path)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they stand now, committed or not."""
    need(shutil.which("git") and (ROOT / ".git").exists(), "git and a checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "-m", "All", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=repository)  # by way of the source archive
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_a_wheel(wheel):
    """The one install: the programs of a new environment, outside the checkout."""
    run(os.environ.get("WHEEL_PYTHON", sys.executable), "-m", "venv", "env", cwd=wheel.parent)
    # No release of NumPy or SciPy has wheels for both the oldest Python and the newest.
    pins = re.sub(r"(?m)^(numpy|scipy)==.*", "", (ROOT / "requirements-dev.txt").read_text())
    (wheel.parent / "pins.txt").write_text(pins)
    # Python compiles the few of SciPy's files that are used when it meets them.
    run("env/bin/pip", "install", "--no-compile", "-c", "pins.txt", wheel, cwd=wheel.parent)
    return wheel.parent / "env/bin"


def assert_demo_was_played(output, folder):
    assert "pitspit serve" in "".join(output.splitlines()[-5:])
    counts = re.findall(r"^(Pits|Spit): (\d+) games", output, re.MULTILINE)
    assert [game for game, _ in counts] == ["Pits", "Spit"]
    assert len(list(folder.glob("demo-*/**/*.replay"))) == sum(int(count) for _, count in counts)


def test_the_readme_in_a_fresh_clone(repository, from_a_wheel, tmp_path):
    """Its .venv is the wheel's. CI begins with the Makefile's own install."""
    run("git", "clone", repository, clone := tmp_path / "a clone", cwd=tmp_path)
    (clone / ".venv").symlink_to(from_a_wheel.parent)
    (clone / ".venv/installed").touch()
    output = follow(PAGES[0], clone)
    assert_demo_was_played(output.partition("First put pitspit on your PATH")[0], clone / "results")
    assert "Pits: 40 games" in output and "Verified 60 games" in output


def test_git_gives_the_same_files_as_the_source_archive(repository, wheel, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{repository.as_uri()}", cwd=tmp_path)
    ours, from_git = (
        {file.filename: file.CRC for file in zipfile.ZipFile(path).infolist()}
        for path in (wheel, tmp_path / wheel.name)
    )
    assert from_git == ours and "pitspit/py.typed" in ours


def test_a_script_from_a_wheel_finds_its_process_as_it_was(from_a_wheel, tmp_path):
    shutil.copy(ROOT / "tests/api/user_script.py", tmp_path)
    assert run(from_a_wheel / "python", "user_script.py", cwd=tmp_path) == "started\nas it was\n"


def test_from_a_wheel_a_bot_may_still_carry_protocs_folder(from_a_wheel, tmp_path):
    played = run(from_a_wheel / "pitspit", "play", "spit", *carriers(tmp_path), "--json", cwd=tmp_path)
    assert json.loads(played)["faults"] == []


def test_the_wheel_carries_the_starters_and_the_rules(from_a_wheel, tmp_path):
    assert "Ruling" in run(from_a_wheel / "pitspit", "rules", "spit", cwd=tmp_path)
    languages = [starter.language for starter in STARTERS]
    each = f"from referee.cli.new import Path, new\nfor name in {languages}: new(name, Path(name))"
    run(from_a_wheel / "python", "-c", each, cwd=tmp_path)
    for language in languages:
        for name in run("git", "ls-files", cwd=ROOT / "sample_bots" / language).splitlines():
            assert (tmp_path / language / name).is_file()


@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if "```sh\n" in text_of(page)], ids=lambda page: page.name
)
def test_a_page_from_a_wheel(page, from_a_wheel, tmp_path):
    assert follow(page, tmp_path, from_a_wheel).strip()
