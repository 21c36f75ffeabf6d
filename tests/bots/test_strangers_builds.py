"""A build's limits and its network, and the kernel's bounds in play. Every server here is the test's own."""

import base64
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from referee.bots.builds.build import build
from referee.bots.builds.limit_monitor import BuildLimitMonitor, _disk_bytes_used
from referee.bots.builds.mirrors import mirrors_behind_proxy
from referee.bots.builds.registries import is_registry
from referee.bots.packages.entry import kept_build_path
from referee.bots.runtime.sandbox import SandboxConfig, with_kernel_limits
from referee.common.errors import BotFilesError, MachineError
from referee.games.rulings.records import ResourceLimits
from referee.games.settings.values import BuildOptions
from tests.bots.bot_files import need_sandbox, packed, write_files, write_zip
from tests.commands import pitspit
from tests.needs import need

pytestmark = pytest.mark.slow

SANDBOX = SandboxConfig(sandbox=True)
PASSWORD = "s3cret,word"
MAKE_DEEP_FOLDERS = 'python -c "import os; [(os.mkdir(n), os.chdir(n)) for n in [str(7**200)] * 30]"'
# This script records how each address answers: directly, through the proxy, and through a tunnel.
TRY_HOSTS_SCRIPT = """
import http.client, os, socket, sys, urllib.parse

def answer(link, path, method="GET"):
    try:
        link.request(method, path)
        return link.getresponse().status
    except OSError:
        return "no"

proxy = urllib.parse.urlsplit(os.environ.get("https_proxy", "http://127.0.0.1:3128")).netloc
with open("seen", "w") as seen:
    for host in sys.argv[1:]:
        (tunnel := http.client.HTTPConnection(proxy)).set_tunnel(host)
        direct, asking = map(http.client.HTTPConnection, (host, proxy))
        ways = (direct, "/"), (asking, f"http://{host}/"), (tunnel, "/")
        print(*(answer(*way) for way in ways), file=seen)
"""


@pytest.fixture(autouse=True)
def sandbox():
    need_sandbox()


def built(folder, command, files=None, sandbox_config=SANDBOX, **options):
    """Build a bot with this build command and these build options, and return its program."""
    package = packed(
        folder / "bot", {"bot.toml": f"run = \"true\"\nbuild = '''{command}'''", **(files or {})}
    )
    return build(package, sandbox_config, BuildOptions(**options))


@contextmanager
def file_server(folder, password=None):
    """Serve a folder on loopback. Yields the host and port, and a list of the paths that are requested."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if (
                password
                and self.headers["Authorization"] != f"Basic {base64.b64encode(password.encode()).decode()}"
            ):
                return self.send_error(401)
            super().do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as http_server:
        threading.Thread(target=http_server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{http_server.server_port}", asked
        http_server.shutdown()


@pytest.mark.parametrize(
    "sandbox_config", [SANDBOX, SandboxConfig(sandbox=False)], ids=["sandbox", "no sandbox"]
)
@pytest.mark.parametrize(
    ("command", "options", "words"),
    [
        (
            'python -c "import time; held = b\\"x\\" * (200 << 20); time.sleep(60)"',
            {"memory_mb": 64},
            "MiB of memory",
        ),
        ("head -c 9000000 /dev/zero > big", {"disk_mb": 4}, "limit of 4 MiB of disk"),
        ("for n in 1 2 3; do head -c 2000000 /dev/zero > $n; done; sleep 60", {"disk_mb": 4}, "of disk"),
        (
            "exec 5>a 6>b; rm a b; head -c 3000000 /dev/zero >&5; head -c 3000000 /dev/zero >&6; sleep 60",
            {"disk_mb": 4},
            "of disk",
        ),
        (MAKE_DEEP_FOLDERS, {"disk_mb": 64}, "nested too deep"),
        (f"{MAKE_DEEP_FOLDERS}; sleep 60", {"disk_mb": 64}, "nested too deep"),
        ("for n in $(seq 20); do sleep 60 & done; wait", {"processes": 8}, "limit of 8 processes"),
    ],
    ids=["memory", "one file", "many files", "removed files", "deep", "deep and on", "processes"],
)
def test_a_greedy_build_is_stopped_and_told_which_limit_it_broke(
    tmp_path, sandbox_config, command, options, words
):
    with pytest.raises(BotFilesError, match=f"{words}.*build.{next(iter(options))}"):
        built(tmp_path, command, sandbox_config=sandbox_config, **options)


def test_the_holes_in_a_removed_file_take_no_room(tmp_path):
    with tempfile.TemporaryFile(dir=tmp_path) as removed:
        removed.truncate(1 << 40)
        assert _disk_bytes_used(tmp_path, [os.getpid()]) < 1 << 30


def test_a_build_cannot_hide_files_in_a_locked_folder():
    own = os.geteuid()
    os.seteuid(own or 65534)  # no folder is locked to root
    try:
        with tempfile.TemporaryDirectory(dir="/tmp") as build_folder:
            (locked := Path(build_folder, "locked")).mkdir()
            limit_monitor = BuildLimitMonitor(os.getpid(), Path(build_folder), BuildOptions())
            assert limit_monitor.broken_limit(has_ended=True) is None
            locked.chmod(0)
            assert "a folder that is locked" in limit_monitor.broken_limit(has_ended=True)
    finally:
        os.seteuid(own)


@pytest.mark.parametrize(
    ("network", "seen"), [("registries", ["no 200 200", "no 403 no"]), ("none", ["no no no"] * 2)]
)
def test_a_closed_build_reaches_only_the_hosts_that_the_organiser_added(tmp_path, network, seen):
    with file_server(tmp_path) as (added, _), file_server(tmp_path) as (other, asked):
        command = f"python visit.py {added} {other}"
        program = built(tmp_path, command, {"visit.py": TRY_HOSTS_SCRIPT}, network=network, hosts=(added,))
        assert (program.folder / "seen").read_text().splitlines() == seen and asked == []
        hint = f"asked for {other}, which is not a known" if network == "registries" else "had no network"
        with pytest.raises(BotFilesError, match=hint):
            built(
                tmp_path / "again",
                f"{command}; false",
                {"visit.py": TRY_HOSTS_SCRIPT},
                network=network,
                hosts=(added,),
            )


def test_a_build_installs_from_a_mirror_whose_password_it_cannot_read(tmp_path, monkeypatch):
    wheel, info = "tiny-1.0-py3-none-any.whl", "tiny-1.0.dist-info"
    contents = {
        "tiny.py": "",
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        f"{info}/RECORD": "",
    }
    write_zip(
        tmp_path / "www" / wheel, contents | {f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"}
    )
    write_files(tmp_path, {"www/simple/tiny/index.html": f'<a href="/{wheel}">{wheel}</a>'})
    with file_server(tmp_path / "www", f"me:{PASSWORD}") as (mirror, asked):
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:{PASSWORD}@{mirror}/simple")
        command = 'python -c "import tiny"; cat /proc/*/environ /proc/*/cmdline ~/.*/* > seen; true'
        program = built(tmp_path, command, {"requirements.txt": "tiny"}, network="registries")
    seen = (program.folder / "seen").read_bytes()
    assert (
        f"/{wheel}" in asked
        and b"PIP_INDEX_URL=http://127.0.1.1:3128/simple" in seen
        and b"s3cret" not in seen
    )


def test_a_mirror_that_is_down_is_the_machine_s_fault(tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:{PASSWORD}@127.0.0.1:{deaf.getsockname()[1]}/simple")
        monkeypatch.setenv("PIP_RETRIES", "0")
        with pytest.raises(MachineError, match=r"no bot is to blame: http://127.0.0.1:\d+ cannot be reached"):
            built(tmp_path, "true", {"requirements.txt": "tiny"}, network="registries")


def test_no_tool_s_settings_carry_a_password_in(tmp_path, monkeypatch):
    address = f"https://me:{PASSWORD}@mirror.example"
    maven = f"<mirrors><mirror><url>{address}/m2</url></mirror></mirrors>"
    maven += "<proxies><proxy><password>s3cret</password></proxy></proxies>"
    files = {
        ".m2/settings.xml": f"<settings>{maven}</settings>",
        ".npmrc": f"registry={address}/npm\n@a:registry={address}/a\nhttps-proxy=me:s3cret@proxy.example",
        ".cargo/config.toml": f'source.a.registry = "sparse+{address}/"\nhttp.proxy = "s3cret@proxy.example"',
    }
    monkeypatch.setenv("HOME", str(write_files(tmp_path, files)))
    monkeypatch.delenv("CARGO_HOME", raising=False)
    monkeypatch.setenv("GOPROXY", f"https://open.example,{address}/go")
    monkeypatch.setenv("ALL_PROXY", "socks5://me:s3cret@proxy.example")
    monkeypatch.setenv("MAVEN_OPTS", "-Dhttps.proxyPassword=s3cret")
    mirrors, proxy = mirrors_behind_proxy(["Own.example"])
    assert "s3cret" not in repr(mirrors) and "proxy.example" not in repr((mirrors, proxy))
    assert mirrors.variables["GOPROXY"] == "https://open.example,http://127.0.1.1:3128/go"
    assert {"own.example", "open.example:443", "mirror.example:443"} <= set(proxy.trusted_hosts)
    assert proxy.mirrors_by_alias["127.0.1.1:3128"].password == PASSWORD


def test_the_registries_are_those_that_the_tools_name():
    from pip._internal.models.index import PyPI

    assert is_registry(PyPI.netloc) and is_registry(PyPI.file_storage_domain)
    assert not any(map(is_registry, ["", "localhost", f"{PyPI.netloc}:22", f"{PyPI.netloc}.example"]))


def test_a_kept_build_is_never_done_again(tmp_path, monkeypatch):
    manifest = 'run = "true"\nbuild = "head -c 16 /dev/urandom > made; cd ../env; rm -r bin; ln -s {0} bin"'
    (outside := tmp_path / "outside").mkdir()
    package = packed(tmp_path / "bot", {"bot.toml": manifest.format(outside)})
    made = (build(package, SANDBOX, to_keep=True).folder / "made").read_bytes()
    monkeypatch.setenv("PITSPIT_CACHE", str(tmp_path / "another cache"))
    assert (build(package, SANDBOX).folder / "made").read_bytes() == made and not any(outside.iterdir())
    kept_build_path(package).unlink()
    assert (build(package, SANDBOX).folder / "made").read_bytes() != made


def test_in_play_no_memory_can_be_held_where_no_process_is_charged(tmp_path):
    bot = """
import ctypes, errno, os
from pitspit import bots
from pitspit_sdk import run

libc = ctypes.CDLL(None, use_errno=True)
for call, *arguments in ("memfd_create", b"x", 0), ("shmget", 0, 4096, 0o600), ("msgget", 0, 0o600):
    print(getattr(libc, call)(*arguments), errno.errorcode.get(ctypes.get_errno()))
run(bots.Greedy())
"""
    write_files(tmp_path, {"hoard.py": bot})
    pitspit(
        "play",
        "spit",
        "hoard.py",
        "greedy",
        "--set",
        "rules.max_layouts=1",
        "--out",
        "g.replay",
        cwd=tmp_path,
    )
    assert (tmp_path / "g.seat0.log").read_text().count("-1 ENOSYS") == 3


def test_the_kernel_stops_a_runaway_fork_of_an_ordinary_user():
    need(shutil.which("prlimit") and shutil.which("perl"), "prlimit and perl")
    forking = "while ($n < 500 and defined($child = fork)) { $child ? $n++ : exec 'sleep', 60 } print $n"
    argv = with_kernel_limits(["perl", "-e", forking], ResourceLimits(processes=4, threads=16))
    # The sandbox's own paths may lie where only root can look.
    argv = [
        "bwrap",
        "--unshare-all",
        "--unshare-user",
        "--die-with-parent",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        *argv,
    ]
    nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    assert 16 < int(subprocess.run(argv, capture_output=True, check=True, cwd="/", **nobody).stdout) < 36
