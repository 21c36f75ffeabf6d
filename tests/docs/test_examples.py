"""As a new user: the README in a fresh clone, and each page's `sh` blocks from an installed wheel."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import urllib.request
import zipfile

import pytest

from referee.bots.builds.starters import C_SEARCH, STARTERS
from referee.bots.runtime.sandbox import sandbox_problem
from referee.hosting.downloads.wheel import wheel_bytes
from tests.api.test_api import bots_with_generated_code
from tests.docs.pages import FENCED, PAGES, ROOT, text_of
from tests.hosting.wheels import wheel_contents
from tests.needs import need
from tests.processes import wait_until

pytestmark = pytest.mark.slow

FIRST_BOT = ROOT / "docs/tutorials/first-bot.md"
SAVE_INSTRUCTION = re.compile(r"Save this as `([\w./]+)`")


def user_environment(path=None):
    """Return our environment without the variables of a test run, and with `path` first on the PATH."""
    test_variables = ("PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV", "PYTHONPATH", "MAKEFLAGS", "MAKELEVEL")
    env = {name: value for name, value in os.environ.items() if name not in test_variables}
    if path:
        env["PATH"] = f"{path}{os.pathsep}{env['PATH']}"
    return env


def run(*command, cwd, path=None):
    """Run a command as a user would, assert that it succeeds, and return its standard output."""
    arguments = [str(argument) for argument in command]
    env = user_environment(path)
    done = subprocess.run(arguments, cwd=cwd, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def script_of(page):
    """Return a shell script that saves the page's files and runs its `sh` blocks, in the page's order."""
    text = text_of(page)
    steps = []
    prose_start = 0
    for block in FENCED.finditer(text):
        kind, code = block.groups()
        instruction = SAVE_INSTRUCTION.search(text, prose_start, block.start())
        if instruction:
            steps.append(f"cat > {instruction[1]} <<'END_OF_FILE'\n{code}END_OF_FILE\n")
        elif kind == "sh":
            steps.append(code)
        prose_start = block.end()
    return "".join(steps)


def follow(page, folder, path=None):
    """Do what the page says in `folder`, and return what its commands printed."""
    need(sandbox_problem() is None, f"a sandbox: {sandbox_problem()}")
    return run("bash", "-exc", script_of(page), cwd=folder, path=path)


def console_arguments(page, command):
    """Return the arguments of the one `$ pitspit COMMAND ...` line on a page, beginning with COMMAND."""
    (line,) = re.findall(rf"^\$ pitspit ({command} .*)", text_of(page), re.MULTILINE)
    return line.split()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Return a new Git repository that holds the checkout's files as they are now, committed or not."""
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
    """Build the project's wheel, and return its path."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=repository)  # by way of the source archive
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_a_wheel(wheel):
    """Install the wheel in a new environment outside the checkout, and return its folder of programs."""
    run(os.environ.get("WHEEL_PYTHON", sys.executable), "-m", "venv", "env", cwd=wheel.parent)
    # No release of NumPy or SciPy has wheels for both the oldest Python and the newest.
    pins = re.sub(r"(?m)^(numpy|scipy)==.*", "", (ROOT / "requirements-dev.txt").read_text())
    (wheel.parent / "pins.txt").write_text(pins)
    # Python compiles the few of SciPy's files that are used when it meets them.
    run("env/bin/pip", "install", "--no-compile", "-c", "pins.txt", wheel, cwd=wheel.parent)
    return wheel.parent / "env/bin"


def assert_demo_was_played(output, folder):
    """Assert that the demo reported both games, and left a replay in `folder` for each game it counted."""
    assert "pitspit serve" in "".join(output.splitlines()[-5:])
    counts = re.findall(r"^(Pits|Spit): (\d+) games", output, re.MULTILINE)
    assert [game for game, _ in counts] == ["Pits", "Spit"]
    assert len(list(folder.glob("demo-*/**/*.replay"))) == sum(int(count) for _, count in counts)


def test_the_readme_in_a_fresh_clone(repository, from_a_wheel, tmp_path):
    """Its .venv is the wheel's. CI begins with the Makefile's own install."""
    clone = tmp_path / "a clone"
    run("git", "clone", repository, clone, cwd=tmp_path)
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


def test_an_installed_pitspit_packs_the_wheel_that_it_came_from(wheel, from_a_wheel, tmp_path):
    """This is the wheel that a contest offers. A checkout must pack the same one."""
    script = "from referee.hosting.downloads.wheel import *; open(wheel_name(), 'wb').write(wheel_bytes())"
    run(from_a_wheel / "python", "-c", script, cwd=tmp_path)
    built = wheel_contents(wheel.read_bytes())
    assert wheel_contents((tmp_path / wheel.name).read_bytes()) == built
    assert wheel_contents(wheel_bytes()) == built


def test_a_script_from_a_wheel_finds_its_process_as_it_was(from_a_wheel, tmp_path):
    shutil.copy(ROOT / "tests/api/user_script.py", tmp_path)
    assert run(from_a_wheel / "python", "user_script.py", cwd=tmp_path) == "started\nas it was\n"


def test_from_a_wheel_a_bot_may_still_carry_protocs_folder(from_a_wheel, tmp_path):
    played = run(
        from_a_wheel / "pitspit", "play", "spit", *bots_with_generated_code(tmp_path), "--json", cwd=tmp_path
    )
    assert json.loads(played)["faults"] == []


def test_the_wheel_carries_the_starters_and_the_rules(from_a_wheel, tmp_path):
    assert "Ruling" in run(from_a_wheel / "pitspit", "rules", "spit", cwd=tmp_path)
    languages = [starter.language for starter in (*STARTERS, C_SEARCH)]
    each = (
        f"from referee.cli.entrants.starting import Path, new\nfor name in {languages}: new(name, Path(name))"
    )
    run(from_a_wheel / "python", "-c", each, cwd=tmp_path)
    for language in languages:
        for name in run("git", "ls-files", cwd=ROOT / "sample_bots" / language).splitlines():
            assert (tmp_path / language / name).is_file()


PAGES_WITH_COMMANDS = [page for page in PAGES[1:] if "```sh\n" in text_of(page) and page != FIRST_BOT]


@pytest.mark.parametrize("page", PAGES_WITH_COMMANDS, ids=lambda page: page.name)
def test_a_page_from_a_wheel(page, from_a_wheel, tmp_path):
    assert follow(page, tmp_path, from_a_wheel).strip()


def test_the_first_bot_gets_better_and_reaches_a_hosted_ladder(from_a_wheel, tmp_path):
    """The last step needs two terminals, so its commands are in `console` blocks. We use any free port."""
    verdict = "Better: mybot is stronger than old."
    assert verdict in text_of(FIRST_BOT)
    assert verdict in follow(FIRST_BOT, tmp_path, from_a_wheel)

    program = from_a_wheel / "pitspit"
    host = [program, *console_arguments(FIRST_BOT, "host"), "--listen", "127.0.0.1:0"]
    env = user_environment(from_a_wheel)
    with subprocess.Popen(host, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stdout.readline()
            address = re.fullmatch(r"Hosting Practice at (\S+)/ until Ctrl-C\.\n", greeting)[1]
            invitation = run(program, *console_arguments(FIRST_BOT, "invite"), cwd=tmp_path)
            link = re.search(r"http://\S+", invitation)[0]
            actual = {"http://127.0.0.1:8000": address, "TOKEN": link.rpartition("#")[2]}
            submit = [actual.get(word, word) for word in console_arguments(FIRST_BOT, "submit")]
            run(program, *submit, cwd=tmp_path)
            wait_until(lambda: "ana" in bots_on_ladder(address), "ana is on the ladder")
        finally:
            server.send_signal(signal.SIGINT)
            try:
                server.wait(timeout=60)
            finally:
                server.kill()


def bots_on_ladder(address):
    """Return the names of the bots that have played on the ladder of the contest at `address`."""
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(f"{address}/api/standings", timeout=60) as response:
        return [row["bot"] for row in json.load(response)["standings"] if row["games"]]
