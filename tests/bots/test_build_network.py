"""Which hosts a build may reach. Names, tools and connections are faked, and every server is on loopback."""

import http.client
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest

from referee.bots.builds import addresses, mirrors, python_env, registries
from referee.bots.builds import proxy as proxy_module
from referee.bots.builds.build import build
from referee.bots.builds.proxy import BuildProxy
from referee.bots.builds.registries import is_registry
from referee.bots.runtime.sandbox import SandboxConfig
from referee.common.errors import BotFilesError, MachineError
from referee.games.settings.values import BuildOptions
from tests.bots.bot_files import need_sandbox, packed, write_files

REGISTRY = "registry.example"
# From the ranges for examples. No test connects to them.
OUTSIDE, OUTSIDE_IPV6 = "203.0.113.7", "2001:db8:ffff::7"
OWN, NEIGHBOUR, OWN_IPV6, NEIGHBOUR_IPV6 = "198.51.100.5", "198.51.100.9", "2001:db8:1::5", "2001:db8:1::9"
LOCAL = [
    *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "100.64.0.1"),
    *("169.254.1.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fd12::1", "fe80::1", "fec0::1", "ff02::1"),
    *("::ffff:127.0.0.1", "::ffff:0.0.0.0", "::ffff:10.0.0.1", "::127.0.0.1", "64:ff9b::10.0.0.1"),
    *("2002:c0a8:101::1", OWN, NEIGHBOUR, f"::ffff:{OWN}", OWN_IPV6, NEIGHBOUR_IPV6),
]


@pytest.fixture(autouse=True)
def interfaces(monkeypatch):
    """Give this machine one fake network interface."""
    entries = [
        SimpleNamespace(family=socket.AF_INET, address=OWN, netmask="255.255.255.0"),
        SimpleNamespace(family=socket.AF_INET6, address=OWN_IPV6, netmask="ffff:ffff:ffff:ffff::"),
        SimpleNamespace(family=socket.AF_INET6, address="fe80::5%eth0", netmask=None),
        SimpleNamespace(family=psutil.AF_LINK, address="02:00:00:00:00:01", netmask=None),
    ]
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"eth0": entries})


class FakeNetwork:
    """Answers look-ups from `answers`, in turn. Notes each connection, and sends nothing anywhere."""

    def __init__(self):
        self.answers = []
        self.connections = []
        self.down = set()

    def resolve(self, host, port):
        if not self.answers:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return self.answers.pop(0)

    def connect(self, address, *_):
        self.connections.append(address)
        if address[0] in self.down:
            raise ConnectionRefusedError
        near, far = socket.socketpair()
        far.close()
        return near


@pytest.fixture
def network(monkeypatch):
    """Replace name look-ups, connections and the list of registries with fakes."""
    fake = FakeNetwork()
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr(addresses, "resolve", fake.resolve)
    monkeypatch.setattr(socket, "create_connection", fake.connect)
    monkeypatch.setattr(proxy_module, "is_registry", lambda host: host == REGISTRY)
    return fake


def send_request(proxy, request_line):
    """Send one request to the proxy, and return the head of its answer."""
    builds_end, proxys_end = socket.socketpair()
    with builds_end, proxys_end:
        builds_end.sendall(f"{request_line} HTTP/1.1\r\n\r\n".encode())
        builds_end.shutdown(socket.SHUT_WR)
        proxy_module._ProxyRequestHandler(proxys_end, ("", 0), proxy)
        answer = http.client.HTTPResponse(builds_end, method="HEAD")
        answer.begin()
        answer.close()
    return answer


@pytest.mark.parametrize("address", LOCAL)
def test_a_registry_with_a_local_address_is_refused(network, address):
    network.answers = [[OUTSIDE, address]]
    proxy = BuildProxy((), {})
    assert send_request(proxy, f"CONNECT {REGISTRY}:443").status == 502
    assert network.connections == []
    assert address in proxy.failure and "build.hosts" in proxy.failure


@pytest.mark.parametrize("address", [OUTSIDE, OUTSIDE_IPV6, f"::ffff:{OUTSIDE}", f"64:ff9b::{OUTSIDE}"])
def test_a_tunnel_goes_to_the_address_that_was_checked(network, address):
    network.answers = [[address], ["127.0.0.1"]]
    assert send_request(BuildProxy((), {}), f"CONNECT {REGISTRY}:443").status == 200
    assert network.connections == [(address, 443)]


def test_the_next_address_is_tried_when_one_is_down(network):
    network.answers, network.down = [[OUTSIDE_IPV6, OUTSIDE]], {OUTSIDE_IPV6}
    assert send_request(BuildProxy((), {}), f"CONNECT {REGISTRY}:443").status == 200
    assert network.connections == [(OUTSIDE_IPV6, 443), (OUTSIDE, 443)]


@pytest.mark.parametrize(
    ("chosen", "asked"),
    [(REGISTRY, f"{REGISTRY}:443"), ("cache.example:8443", "Cache.example:8443"), ("[::1]:443", "[::1]:443")],
)
def test_a_host_that_the_organiser_chose_may_be_local(network, chosen, asked):
    network.answers = [["127.0.0.1"]]
    assert send_request(BuildProxy({chosen}, {}), f"CONNECT {asked}").status == 200


@pytest.mark.parametrize(
    "request_line",
    [
        f"CONNECT {REGISTRY}:22",
        "CONNECT cache.example:22",
        f"CONNECT sub.{REGISTRY}:443",
        f"CONNECT {REGISTRY}@127.0.0.1:443",
        "GET http://0.0.0.0/",
        f"GET http://{REGISTRY}:8000/",
        "GET ftp://cache.example/",
    ],
)
def test_other_hosts_and_ports_are_refused_without_a_look_up(network, request_line):
    network.answers = [[OUTSIDE]]
    proxy = BuildProxy({"cache.example"}, {})
    assert send_request(proxy, request_line).status == 403
    assert len(proxy.refused_hosts) == 1 and network.answers and not network.connections


def test_a_plain_request_for_a_registry_is_sent_on_to_tls(network):
    answer = send_request(BuildProxy((), {}), f"GET http://{REGISTRY}/a/b?c=d")
    assert (answer.status, answer.headers["Location"]) == (301, f"https://{REGISTRY}/a/b?c=d")
    assert network.connections == []


@contextmanager
def upstream_proxy():
    """Yield the port of a proxy that grants one tunnel to nowhere, and the list of what it was asked."""
    asked = []

    def answer_once():
        with listener.accept()[0] as connection, connection.makefile("rb") as lines:
            first_line = lines.readline()
            if first_line:
                asked.append(first_line.decode().split()[1])
                while lines.readline().strip():
                    pass
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as waker:
        thread = threading.Thread(target=answer_once)
        thread.start()
        try:
            yield listener.getsockname()[1], asked
        finally:
            waker.connect(listener.getsockname())
            waker.close()
            thread.join()


@pytest.mark.parametrize(
    ("answers", "is_passed_on"),
    [([[OUTSIDE]], True), ([], True), ([["127.0.0.1"]], False)],
    ids=["outside", "known only to the proxy", "local"],
)
def test_the_organisers_proxy_is_not_asked_for_a_local_registry(network, monkeypatch, answers, is_passed_on):
    network.answers = list(answers)
    with upstream_proxy() as (port, asked):

        def connect_to_proxy(address, *_):
            assert address == ("127.0.0.1", port)
            connection = socket.socket()
            connection.connect(address)
            return connection

        monkeypatch.setattr(socket, "create_connection", connect_to_proxy)
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
        status = send_request(BuildProxy((), {}), f"CONNECT {REGISTRY}:443").status
    assert (status, asked) == ((200, [f"{REGISTRY}:443"]) if is_passed_on else (502, []))


def test_a_registry_that_bypasses_the_organisers_proxy_is_still_checked(network, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.example:3128")
    monkeypatch.setenv("no_proxy", REGISTRY)
    network.answers = [["10.0.0.1"]]
    assert send_request(BuildProxy((), {}), f"CONNECT {REGISTRY}:443").status == 502
    assert network.connections == []


@pytest.mark.parametrize("file", [".m2/settings.xml", "system.xml"])
@pytest.mark.parametrize(
    "mirror",
    [
        "<url>http://0.0.0.0/</url><blocked>true</blocked>",
        "<url>http://shut.example:81/</url><blocked> True </blocked>",
        "<url>http://0.0.0.0/</url><mirrorOf>dummy</mirrorOf>",
        "<url>file:///m2</url><name>A copy of http://shut.example/</name>",
    ],
)
def test_only_an_address_that_maven_downloads_from_is_opened(tmp_path, monkeypatch, file, mirror):
    used = "<mirror><url>http://used.example/</url><blocked>false</blocked></mirror>"
    write_files(tmp_path, {file: f"<settings><mirrors><mirror>{mirror}</mirror>{used}</mirrors></settings>"})
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(mirrors, "_SYSTEM_MAVEN", tmp_path / "system.xml")
    settings, proxy = mirrors.mirrors_behind_proxy([])
    opened = repr((proxy.trusted_hosts, proxy.mirrors_by_alias))
    assert "used.example" in opened and "0.0.0.0" not in opened and "shut.example" not in opened
    assert repr(settings).count("<blocked>") == mirror.count("<blocked>") + 1


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Return a function that installs a script as a tool. No other tool is on the PATH."""

    def install(name, script):
        write_files(tmp_path, {name: f"#!/bin/sh\n{script}\n"})
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(registries, "_hosts_from", registries.cache(registries._hosts_from.__wrapped__))
    return install


def test_each_tool_has_only_its_own_second_host(tools):
    tools("gem", "echo https://gems.example/")
    tools("ruby", "echo https://stock-gems.example/")
    tools("cargo", "echo 'failed to download https://index.crates.example/config.json' >&2")
    tools("npm", "echo https://index.Node.example:443/")
    allowed = ["gems", "index.gems", "index.stock-gems", "index.crates", "static.crates", "index.node"]
    refused = ["static.gems", "other.gems", "crates", "static.node", "index.index.node"]
    assert [name for name in allowed + refused if is_registry(f"{name}.example")] == allowed


def test_pythons_own_pip_names_the_registry_when_the_referee_has_none(tools, tmp_path, monkeypatch):
    from pip._internal.models.index import PyPI

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare/bin/python"))
    assert not is_registry(PyPI.netloc)
    monkeypatch.setattr(python_env.importlib.util, "find_spec", lambda name: None)
    assert is_registry(PyPI.netloc) and is_registry(PyPI.file_storage_domain)


def test_a_tool_that_did_not_answer_is_asked_again(tools, monkeypatch):
    tools("npm", f"echo https://{REGISTRY}/")

    def never_answer(command, **options):
        raise subprocess.TimeoutExpired(command, options["timeout"])

    with monkeypatch.context() as slow_machine:
        slow_machine.setattr(subprocess, "run", never_answer)
        proxy = BuildProxy((), {})
        assert send_request(proxy, f"CONNECT {REGISTRY}:443").status == 502
        assert "did not name its registry" in proxy.failure and not proxy.refused_hosts
    assert is_registry(REGISTRY)


TUNNEL = """
import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1:3128")
connection.set_tunnel(sys.argv[1], 443)
connection.connect()
"""


def build_with(tmp_path, command):
    """Build a bot with this build command, in the sandbox and behind the proxy."""
    need_sandbox()
    package = packed(tmp_path / "bot", {"bot.toml": f"run = 'true'\nbuild = '{command}'", "get.py": TUNNEL})
    build(package, SandboxConfig(sandbox=True), BuildOptions(network="registries"))


def test_no_bot_is_blamed_for_a_registry_with_a_local_address(network, tmp_path):
    network.answers = [["10.0.0.1"]]
    with pytest.raises(MachineError, match=rf"no bot is to blame.*{REGISTRY}.*10\.0\.0\.1.*build\.hosts"):
        build_with(tmp_path, f"python get.py {REGISTRY}")


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("python get.py plugins.example", "asked for plugins.example, .* add it to build.hosts"),
        ("echo java.net.UnknownHostException: plugins.example; false", "https_proxy.*build.hosts"),
        ("echo syntax error; false", r"exit status 1\.$"),
    ],
)
def test_a_failed_build_names_build_hosts_when_it_wanted_another_host(network, tmp_path, command, hint):
    with pytest.raises(BotFilesError, match=hint):
        build_with(tmp_path, command)


@pytest.mark.parametrize(
    ("host", "error", "words"),
    [
        (REGISTRY, MachineError, "cannot be reached"),
        ("plugins.example", BotFilesError, "longer.*build.hosts"),
    ],
)
def test_a_build_that_retries_until_its_time_is_over_names_the_host(
    network, tmp_path, monkeypatch, host, error, words
):
    """The clock jumps past the deadline once the proxy has answered."""
    real_clock, jumps = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: real_clock() + sum(jumps))
    monkeypatch.setattr(proxy_module._ProxyRequestHandler, "send_error", lambda *_: jumps.append(1000))
    with pytest.raises(error, match=words):
        build_with(tmp_path, f"python get.py {host}; sleep 600")
