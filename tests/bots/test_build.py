import os
import pickle
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.bots.builds import cache
from referee.bots.builds.build import build
from referee.bots.runtime.sandbox import SandboxConfig
from referee.common.errors import BotFilesError, MachineError
from referee.games.settings.values import BuildOptions
from tests.bots.bot_files import built, need_sandbox, output_of, packed, write_files, write_zip

pytestmark = pytest.mark.slow

PLAIN = SandboxConfig(sandbox=False)
SANDBOXED = SandboxConfig(sandbox=True)
BUILD_IN_A_PROCESS = (
    "import sys, pathlib; from referee.bots.builds.build import build\n"
    "from referee.bots.runtime.sandbox import SandboxConfig\n"
    "build(pathlib.Path(sys.argv[1]), SandboxConfig(sys.argv[2] == 'True', read_only=(sys.argv[3],)))"
)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PITSPIT_CACHE", str(tmp_path / ("a long path " * 10) / "cache"))


@pytest.fixture(params=[PLAIN, SANDBOXED], ids=["plain", "sandboxed"])
def sandbox_config(request):
    if request.param.sandbox:
        need_sandbox()
    return request.param


def shell_bot(build_command, run="cat made"):
    """Return the files of a bot that has only a bot.toml with these two commands."""
    return {"bot.toml": f"build = '''{build_command}'''\nrun = '''{run}'''"}


def test_a_build_happens_once_in_a_copy_and_keeps_its_absolute_paths(tmp_path, sandbox_config):
    files = shell_bot('echo once >> log; ln -s "$PWD/log" made; date +%N > when')
    package = packed(tmp_path / "bot", files)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(build, [package] * 2, [sandbox_config] * 2)
    when = (first.folder / "when").read_text()
    assert first == second == build(package, sandbox_config) == pickle.loads(pickle.dumps(first))
    assert (first.folder / "when").read_text() == when
    assert output_of(first, sandbox_config) == "once"
    assert os.listdir(tmp_path / "bot") == ["bot.toml"]
    assert (
        output_of(built(tmp_path / "bot", shell_bot("echo new > made"), sandbox_config), sandbox_config)
        == "new"
    )


def test_a_failed_build_shows_the_end_of_its_output_as_text(tmp_path, sandbox_config):
    with pytest.raises(BotFilesError, match="failed with exit status 3") as failure:
        built(tmp_path / "bot", shell_bot(r"seq 100000; printf 'bad\033[2J' >&2; exit 3"), sandbox_config)
    assert failure.value.output.endswith("100000\nbad\\x1b[2J")
    assert len(failure.value.output.splitlines()) == 60


@pytest.mark.parametrize(
    ("build_command", "run", "message"),
    [
        ("no-such-tool x", "true", "needs no-such-tool, which is not installed"),
        ("true && no-such-tool x", "true", "needs no-such-tool, which is not installed"),
        ("", "no-such-tool", "needs no-such-tool, which is not installed"),
        ("touch bot", "bot", r"write it as \./bot"),
        ("true", "./bot", "the build did not make"),
        ("", "python main.py", "main.py, which is not among"),
        ("", ".venv/bin/python main.py", "write python in"),
    ],
)
def test_what_is_missing_is_named(tmp_path, sandbox_config, build_command, run, message):
    with pytest.raises(BotFilesError, match=message):
        built(tmp_path / "bot", shell_bot(build_command, run), sandbox_config)


def test_a_missing_toolchain_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BotFilesError, match="install Rust"):
        built(tmp_path / "bot", shell_bot("cargo build"), PLAIN)


def test_a_build_is_stopped_at_its_time_limit(tmp_path, sandbox_config):
    with pytest.raises(BotFilesError, match="longer than its limit of 1 s"):
        built(tmp_path / "bot", shell_bot("yes"), sandbox_config, options=BuildOptions(timeout_s=1))


def read_pipe(pipe):
    """Wait for a pipe to have bytes or to be closed, and return what it holds."""
    assert select.select([pipe], [], [], 60)[0], "the pipe is still held open"
    return os.read(pipe, 100)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_build_and_the_next_one_starts_afresh(tmp_path, sandbox_config, ending):
    signs = write_files(tmp_path / "signs", {"wait": ""} if ending else {"none": ""})
    os.mkfifo(signs / "pipe")
    pipe = os.open(signs / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    command = f"""
        exec >'{signs}/pipe'
        echo once >> made
        python -c 'import subprocess; subprocess.Popen(["sleep", "100"], start_new_session={not ending})'
        echo up
        if [ -e '{signs}/wait' ]; then sleep 100; fi
    """
    package = packed(tmp_path / "bot", shell_bot(command))
    argv = [sys.executable, "-c", BUILD_IN_A_PROCESS, package, str(sandbox_config.sandbox), signs]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as referee:
        assert read_pipe(pipe) == b"up\n"
        if ending:
            referee.send_signal(ending)
    assert read_pipe(pipe) == b""

    (signs / "wait").unlink(missing_ok=True)
    sandbox_config = SandboxConfig(sandbox_config.sandbox, read_only=(str(signs),))
    assert output_of(build(package, sandbox_config), sandbox_config) == "once"
    os.close(pipe)


@pytest.mark.parametrize("run", ["python random.py", "random.py"])
def test_a_python_bot_gets_the_sdk_even_if_named_like_a_standard_module(tmp_path, sandbox_config, run):
    source = "import random, grpc, google.protobuf, pitspit_sdk, helper; print(random.choice([helper.X]))"
    files = shell_bot("", run) | {"random.py": source, "helper.py": "X = hash('a')"}
    program = built(tmp_path / "bot", files, sandbox_config)
    assert program.script == program.folder / "random.py"
    assert list(program.folder.glob("__pycache__/helper.*.pyc"))
    assert output_of(program, sandbox_config) == output_of(program, sandbox_config) != ""


def test_python_in_a_script_is_the_referees_too(tmp_path, sandbox_config):
    script = "#!/bin/sh\r\npython3 -c 'import pitspit_sdk, sys; print(sys.version)'\r\n"
    package = write_zip(tmp_path / "bot.zip", {"bot.toml": 'run = ["./run me"]', "run me": script})
    assert output_of(build(package, sandbox_config), sandbox_config) == sys.version


def offer_wheel(folder, monkeypatch, name, files):
    """Write a wheel in `folder`, and make that folder the only place where pip looks."""
    metadata = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    files = files | {f"{name}-1.dist-info/{file}": text for file, text in metadata.items()}
    write_zip(folder / f"{name}-1-py3-none-any.whl", files)
    monkeypatch.setenv("PIP_FIND_LINKS", folder.as_uri())
    monkeypatch.setenv("PIP_NO_INDEX", "1")


def test_requirements_go_into_the_bots_own_environment(tmp_path, monkeypatch, sandbox_config):
    offer_wheel(tmp_path / "wheels", monkeypatch, "tiny", {"tiny.py": "X = 7"})
    frozen = "pitspit==99\r\ntiny\r\n".encode("utf-16")
    program = built(
        tmp_path / "a", {"bot.py": "import tiny; print(tiny.X)", "requirements.txt": frozen}, sandbox_config
    )
    assert output_of(program, sandbox_config) == "7"
    other = built(
        tmp_path / "b", {"bot.py": "import importlib.util as u; print(u.find_spec('tiny'))"}, sandbox_config
    )
    assert output_of(other, sandbox_config) == "None"


def test_requirements_that_break_the_sdk_fail_the_build(tmp_path, monkeypatch):
    offer_wheel(
        tmp_path / "wheels", monkeypatch, "grpcio", {"grpc/__init__.py": "raise ImportError('too old')"}
    )
    with pytest.raises(BotFilesError, match="break pitspit_sdk") as failure:
        built(tmp_path / "bot", {"bot.py": "", "requirements.txt": "grpcio==1"}, PLAIN)
    assert "too old" in failure.value.output


def test_a_run_without_the_sandbox_leaves_the_sandboxed_copy_alone(tmp_path):
    need_sandbox()
    package = packed(tmp_path / "bot", shell_bot("echo clean > made", "cat made; echo changed > made; true"))
    sandboxed, plain = build(package, SANDBOXED), build(package, PLAIN)
    assert [output_of(plain, PLAIN), output_of(plain, PLAIN)] == ["clean", "changed"]
    assert output_of(build(package, SANDBOXED), SANDBOXED) == "clean"
    with pytest.raises(ValueError, match="built once for the sandbox"):
        sandboxed.launch(PLAIN, None, {})


@pytest.mark.parametrize(
    "mischief",
    [
        "chmod -R 0 /sandbox/env/lib /sandbox/bot",
        'python -c \'import os\nfor _ in range(3000): os.mkdir("d"); os.chdir("d")\'',
    ],
)
def test_what_a_build_does_to_its_folders_is_never_the_machines_fault(tmp_path, mischief):
    need_sandbox()
    package = packed(tmp_path / "bot", shell_bot(f"{mischief}; true", "./not-made"))
    for _ in range(2):
        with pytest.raises(BotFilesError):
            build(package, SANDBOXED)


def test_a_build_that_locks_its_own_folder_cannot_make_the_sandbox_fail(tmp_path):
    need_sandbox()
    package = packed(tmp_path / "bot", shell_bot("echo open > made; chmod 0 ."))
    assert output_of(build(package, SANDBOXED), SANDBOXED) == "open"


def test_an_unsandboxed_bot_that_removes_its_own_file_has_not_damaged_the_cache(tmp_path):
    program = build(packed(tmp_path / "bot", shell_bot("touch made", "rm made")), PLAIN)
    output_of(program, PLAIN)
    assert not (program.folder / "made").exists() and cache.build_time(program.build_folder) is not None


def test_builds_unused_for_a_month_are_removed():
    def make(build_folder):
        write_files(build_folder, {"locked/file": ""})
        (build_folder / "locked").chmod(0o500)

    old, recent = cache.cached_folder("old", make), cache.cached_folder("recent", make)
    os.utime(old / "last-used", (0, 0))
    cache.cached_folder("new", make)
    assert (old.exists(), recent.exists()) == (False, True)


def test_an_unusable_cache_is_the_machines_fault(tmp_path, monkeypatch):
    monkeypatch.setenv("PITSPIT_CACHE", str(write_files(tmp_path, {"file": ""}) / "file"))
    with pytest.raises(MachineError, match="Set PITSPIT_CACHE"):
        built(tmp_path / "bot", {"bot.py": ""}, PLAIN)


def test_workers_do_not_load_pydantic():
    imports = "import sys, referee.play.workers.job_loop, referee.play.workers.batch"
    code = f"{imports}; print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
