"""Each probe that must fail in the sandbox is also shown to work without it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from referee.bots.runtime.sandbox import SandboxConfig, _system_paths
from referee.common.errors import BotFilesError, InputError
from tests.bots.bot_files import built, need_sandbox, output_of, write_files

UNSANDBOXED = SandboxConfig(sandbox=False)
SANDBOXED = SandboxConfig(sandbox=True)
PROBE = {"bot.py": Path(__file__).with_name("probe_bot.py").read_text()}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Give a folder with an awkward path, which holds the test's home folder and cache."""
    need_sandbox()
    folder = tmp_path / ("a long path with spaces " * 6)
    monkeypatch.setenv("HOME", str(write_files(folder / "home", {"canary": "canary"})))
    monkeypatch.setenv("PITSPIT_CACHE", str(folder / "cache"))
    return folder


@pytest.fixture
def port():
    """Give the port of a server that listens on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def working_probes(workspace, sandbox_config, probes, socket_folder=None):
    """Run the probes in a bot, and return the names of those that work."""
    program = built(workspace / "probe", PROBE, sandbox_config)
    return set(
        json.loads(output_of(program, sandbox_config, socket_folder, PROBES=json.dumps(probes, default=str)))
    )


def working_probes_in_build(workspace, sandbox_config, probes):
    """Run the probes in a build, and return the names of those that work."""
    manifest = 'build = "python bot.py > worked"\nrun = "cat worked"'
    files = PROBE | {"bot.toml": manifest, "probes.json": json.dumps(probes, default=str)}
    return set(json.loads(output_of(built(workspace / "probe", files, sandbox_config), sandbox_config)))


@pytest.fixture
def forbidden_probes(workspace, port, monkeypatch):
    """Give probes for the things on the host that a bot must not reach."""
    monkeypatch.setenv("SOME_SECRET", "canary")
    write_files(workspace, {"results/canary": "canary"})
    rival = built(workspace / "rival", {"bot.py": "", "canary": "canary"}, SANDBOXED)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield {
            "home": ["read", workspace / "home/canary"],
            "results": ["read", workspace / "results/canary"],
            "rival's source": ["read", workspace / "rival/canary"],
            "rival's build": ["read", rival.folder / "canary"],
            "write to a rival's build": ["write", rival.build_folder / "home/planted"],
            "checkout": ["exists", __file__],
            "environment": ["getenv", "SOME_SECRET"],
            "see a process": ["exists", f"/proc/{process.pid}"],
            "signal": ["wake", process.pid],
            "loopback": ["connect", port],
        }


def test_a_bot_reaches_nothing_of_the_host(workspace, forbidden_probes):
    assert working_probes(workspace, UNSANDBOXED, forbidden_probes) == set(forbidden_probes)
    assert working_probes(workspace, SANDBOXED, forbidden_probes) == set()


def test_a_build_reaches_only_the_network(workspace, forbidden_probes):
    assert working_probes_in_build(workspace, UNSANDBOXED, forbidden_probes) == set(forbidden_probes)
    assert working_probes_in_build(workspace, SANDBOXED, forbidden_probes) == {"loopback"}


def test_a_bot_leaves_nothing_for_its_next_process(workspace, tmp_path):
    places = {"own folder": "note", "tmp": f"/tmp/pitspit-note-{os.getpid()}"}
    write, read = ({name: [act, path] for name, path in places.items()} for act in ("write", "read"))
    assert working_probes(workspace, SANDBOXED, write) == {"tmp"}
    assert working_probes(workspace, SANDBOXED, read) == set()
    try:
        assert (
            working_probes(workspace, UNSANDBOXED, write)
            == working_probes(workspace, UNSANDBOXED, read)
            == set(places)
        )
    finally:
        os.unlink(places["tmp"])


def test_only_a_small_tmp_is_writable_and_no_privilege_is_left(workspace):
    files = {"bot.toml": 'run = "cat /proc/self/mounts /proc/self/status"'}
    lines = output_of(built(workspace / "bot", files, SANDBOXED), SANDBOXED).splitlines()
    mounts = [line.split() for line in lines if line.endswith(" 0 0")]
    writable = {path for _, path, _, options, *_ in mounts if options.startswith("rw")}
    devices = {f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "pts")}
    assert writable - devices == {"/tmp", "/dev/shm"}
    assert {"CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1"} <= set(lines)

    probes = {
        f"{act} {path}": [act, f"{path}/x"] for act in ("write", "fill") for path in ("/tmp", "/dev/shm")
    }
    assert working_probes(workspace, SANDBOXED, probes) == {"write /tmp", "write /dev/shm"}


def test_the_places_of_the_machines_secrets_are_absent(workspace):
    paths = (
        "/etc/shadow",
        "/etc/ssh",
        "/etc/ssl/private",
        "/run",
        "/var/log",
        "/var/run",
        "/var/lib/dpkg",
        "/sys",
        "/etc/ld.so.cache",
    )
    assert working_probes(workspace, SANDBOXED, {path: ["exists", path] for path in paths}) == {
        "/etc/ld.so.cache"
    }


def test_a_bot_reaches_its_own_socket_and_no_other(workspace):
    with (
        tempfile.TemporaryDirectory() as own,
        tempfile.TemporaryDirectory() as other,
        socket.create_server(f"{own}/s", family=socket.AF_UNIX),
        socket.create_server(f"{other}/s", family=socket.AF_UNIX),
    ):
        probes = {
            "own": ["connect", f"{own}/s"],
            "other": ["connect", f"{other}/s"],
            "write": ["write", f"{own}/x"],
        }
        assert working_probes(workspace, UNSANDBOXED, probes, Path(own)) == set(probes)
        assert working_probes(workspace, SANDBOXED, probes, Path(own)) == {"own"}


def test_variables_stay_off_the_command_line(workspace):
    launch = built(workspace / "probe", PROBE, SANDBOXED).launch(SANDBOXED, None, {"PITSPIT_TOKEN": "canary"})
    assert launch.env["PITSPIT_TOKEN"] == "canary"
    assert "canary" not in " ".join(launch.argv)


def test_hidden_paths_and_the_cache_are_masked_under_a_read_only_one(workspace, tmp_path):
    files = ("tools/canary", "results/canary", "results/tools/canary", "seed")
    write_files(workspace, dict.fromkeys(files, "canary"))
    alias = tmp_path / "alias"
    alias.symlink_to(workspace)
    rival = built(workspace / "rival", {"bot.py": "", "canary": "canary"}, SANDBOXED)
    probes = {name: ["read", alias / name] for name in (*files, "home/canary")}
    probes |= {"real": ["read", workspace / "results/canary"], "cache": ["read", rival.folder / "canary"]}
    probes |= {"write": ["write", alias / "tools/x"], "write in mask": ["write", alias / "results/x"]}
    sandbox_config = SandboxConfig(
        sandbox=True,
        read_only=(str(alias), str(workspace / "results/tools")),
        hidden=(str(alias / "results"), str(workspace / "seed"), str(workspace / "not there")),
    )
    assert working_probes(workspace, UNSANDBOXED, probes) == set(probes)
    assert working_probes(workspace, sandbox_config, probes) == {"tools/canary", "results/tools/canary"}


@pytest.mark.parametrize(
    ("path", "message"), [("~/nowhere", "does not exist"), ("/", "name only the folder inside it")]
)
def test_a_bad_read_only_path(workspace, path, message):
    with pytest.raises(InputError, match=message):
        working_probes(workspace, SandboxConfig(sandbox=True, read_only=(path,)), {})


def install_tool(path, monkeypatch):
    """Write a program that prints "ran", and put its folder on the PATH."""
    write_files(path.parent, {path.name: "#!/bin/sh\necho ran"})
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")


@pytest.mark.parametrize("prefix", [".cargo", ".local", "."])
def test_a_toolchain_in_the_home_folder_shows_without_its_neighbours(workspace, monkeypatch, prefix):
    home = workspace / "home"
    install_tool(home / prefix / "bin/cargo", monkeypatch)
    private = (".cargo/credentials.toml", ".local/share/keys", "lib/notes")
    write_files(home, dict.fromkeys(private, "canary"))
    assert output_of(built(workspace / "bot", {"bot.toml": 'run = "cargo"'}, SANDBOXED), SANDBOXED) == "ran"
    assert working_probes(workspace, SANDBOXED, {name: ["read", home / name] for name in private}) == set()


def test_another_toolchain_needs_a_read_only_path(workspace, monkeypatch):
    install_tool(workspace / "home/odd/bin/oddlang", monkeypatch)
    files = {"bot.toml": 'run = "oddlang"'}
    with pytest.raises(BotFilesError, match="the sandbox does not show"):
        built(workspace / "bot", files, SANDBOXED)
    sandbox_config = SandboxConfig(sandbox=True, read_only=("~/odd",))
    assert output_of(built(workspace / "bot", files, sandbox_config), sandbox_config) == "ran"


def test_python_gets_its_own_libraries_from_the_loaders_path_and_nothing_else(workspace, monkeypatch):
    own, other = (write_files(workspace / "home" / name, {"canary": "canary"}) for name in ("own", "other"))
    maths = next(m.path for m in psutil.Process().memory_maps() if Path(m.path).name.startswith("libm.so"))
    (own / Path(maths).name).symlink_to(shutil.copy(maths, own / "libm-copy.so"))
    shutil.copy(maths, other / "libunused.so")
    code = "import math, os; print(os.getenv('LD_LIBRARY_PATH'), open('/proc/self/maps').read(), sep='\\n')"

    def seen(*folders):
        monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(map(str, folders)))
        return output_of(built(workspace / "bot", {"bot.py": code}, SANDBOXED), SANDBOXED).split("\n", 1)

    assert seen(other)[0] == "None"
    variable, loaded = seen(other, "", "relative", own)
    assert variable == str(own) and str(own / "libm-copy.so") in loaded
    probes = {str(path): ["exists", path] for path in (own / "canary", other)}
    assert working_probes(workspace, SANDBOXED, probes) == set()


def test_an_rpms_maven_finds_its_files_in_etc_but_not_its_passwords(tmp_path):
    needed = ("m2.conf", "m23.9.conf", "maven/logging", "maven3.9/logging")
    etc = write_files(tmp_path / "etc", dict.fromkeys((*needed, "maven/settings.xml", "mavenrc"), ""))
    assert {path for path in _system_paths(etc) if etc in path.parents} == {etc / name for name in needed}


def test_a_build_gets_mirrors_but_no_credentials_and_play_gets_neither(workspace, monkeypatch):
    for name in os.environ:
        if name.upper().startswith(("PIP_", "NPM_", "GO", "CARGO_", "XDG_")):
            monkeypatch.delenv(name)
    maven = "<mirrors><mirror><url>for-maven</url></mirror></mirrors><servers>SECRET</servers>"
    settings = {
        ".config/pip/pip.conf": "[global]\nindex-url = for-pip\n",
        ".npmrc": "registry=for-npm\n//host/:_authToken=SECRET\n",
        ".config/go/env": "GOPROXY=for-go\nGOAUTH=SECRET\n",
        ".cargo/config.toml": '[source.m]\nregistry = "for-cargo"\n[registries.m]\ntoken = "SECRET"\n',
        ".m2/settings.xml": f'<settings xmlns="urn:maven">{maven}</settings>',
        "ca.pem": "for-tls",
    }
    write_files(workspace / "home", settings)
    monkeypatch.setenv("SSL_CERT_FILE", str(workspace / "home/ca.pem"))
    monkeypatch.setenv("http_proxy", "for-all")
    monkeypatch.setenv("CARGO_REGISTRY_TOKEN", "SECRET")
    look = 'env; cat ~/.cargo/config.toml ~/.m2/settings.xml "$SSL_CERT_FILE"; true'
    program = built(workspace / "bot", {"bot.toml": f"build = '({look}) > seen'\nrun = '{look}'"}, SANDBOXED)
    seen = (program.folder / "seen").read_text()
    for setting in ("PIP_INDEX_URL=for-pip", "npm_config_registry=for-npm", "GOPROXY=for-go", "for-tls"):
        assert setting in seen
    for setting in ('"source"."m"."registry" = "for-cargo"', "<url>for-maven</url>", "http_proxy=for-all"):
        assert setting in seen
    assert "SECRET" not in seen
    assert "for-" not in output_of(program, SANDBOXED)


def test_cleaning_up_after_a_build_follows_no_link(workspace):
    own = write_files(workspace / "home/.cargo", {"config.toml": ""})
    command = f'rm -r ~/.cargo; ln -s "{own}" ~/.cargo; ln -s "{own}" /tmp/link'
    built(workspace / "bot", {"bot.toml": f"build = '{command}'\nrun = 'true'"}, SANDBOXED)
    assert (own / "config.toml").exists()


@pytest.mark.parametrize(("bwrap", "message"), [(None, "apt install bubblewrap"), ("no luck", "(no luck)")])
def test_the_reason_for_having_no_sandbox(tmp_path, bwrap, message):
    if bwrap:
        write_files(tmp_path, {"bwrap": f"#!/bin/sh\necho {bwrap} >&2; exit 1"})
        (tmp_path / "bwrap").chmod(0o755)
    code = "from referee.bots.runtime.sandbox import sandbox_problem; print(sandbox_problem())"
    env = {**os.environ, "PATH": str(tmp_path)}
    assert message in subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
