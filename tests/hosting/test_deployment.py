"""The unit and the nginx configuration of docs/guides/deploying.md, with TLS and an ordinary user."""

import configparser
import gzip
import http.client
import json
import os
import re
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil
import pytest

from referee.bots.packages.contents import MIB
from referee.reports.pages.rendering import read_asset
from referee.service.contest_settings import ContestTerms
from tests.bots.bot_files import need_sandbox, write_files
from tests.commands import COMMAND, pitspit
from tests.docs.pages import FENCED, ROOT, text_of
from tests.hosting.hosted import BOT, FILE, FUTURE, PATIENCE_S, Client, until
from tests.hosting.ordinary_user import OrdinaryUser
from tests.needs import need

pytestmark = pytest.mark.slow
BLOCKS = dict(FENCED.findall(text_of(ROOT / "docs/guides/deploying.md")))
UNIT, NGINX = BLOCKS["ini"], BLOCKS["nginx"]
PROGRAM = "/opt/pitspit/bin/pitspit"
CLASSROOM = 100


class Visitor(Client):
    """A client that comes through nginx."""

    def __init__(self, home, port, plain_port):
        super().__init__(f"https://localhost:{port}")
        self.port = port
        self.plain_port = plain_port
        self.certificate = home / "fullchain.pem"
        self._tls = ssl.create_default_context(cafile=self.certificate)

    def connect(self, source="127.0.0.1"):
        """nginx has a separate rate limit for each `source`."""
        return http.client.HTTPSConnection(
            "localhost", self.port, timeout=PATIENCE_S, source_address=(source, 0), context=self._tls
        )

    def statuses_at_once(self, count, path, source):
        """Send this many requests at the same time, and return the different statuses."""
        with ExitStack() as stack:
            connections = [stack.enter_context(closing(self.connect(source))) for _ in range(count)]
            for connection in connections:
                connection.connect()
            for connection in connections:
                connection.request("GET", path)
            return {connection.getresponse().status for connection in connections}

    def submit(self, folder, status, trusts_certificate=True):
        """Run `pitspit submit` through nginx."""
        trusted = self.certificate if trusts_certificate else os.devnull
        environment = {"SSL_CERT_FILE": str(trusted), "no_proxy": "localhost"}
        return pitspit("submit", folder, "--to", self.link, status=status, env=environment)


def localised_nginx(home, port, plain_port, host_port):
    """Return the docs' configuration, with only its addresses and paths changed."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    changes = {
        "listen 80;": f"listen 127.0.0.1:{plain_port};",
        "listen 443 ssl;": f"listen 127.0.0.1:{port} ssl;",
        "listen [::]:80;": "",
        "listen [::]:443 ssl;": "",
        "127.0.0.1:8000;": f"127.0.0.1:{host_port};",
        "/etc/letsencrypt/live/cup.example.org/": f"{home}/",
        "https://cup.example.org": f"https://localhost:{port}",
        "cup.example.org": "localhost",
        "/var/log/nginx/": f"{home}/",
        "/var/www/html": f"{home}/www",
        "/run/nginx.pid": f"{home}/nginx.pid",
        "http {": "http {" + "".join(f"{kind}_temp_path {home}/{kind};" for kind in kinds),
    }
    text = NGINX
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def two_free_ports():
    """Return two ports that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def output_of(user, *command):
    """Run a command as this user, and return what it prints."""
    with user.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        output, errors = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0, errors
    return output


@contextmanager
def running_host(user):
    """Start and stop `host` as the unit does, and yield its port."""
    unit = configparser.ConfigParser()
    unit.read_string(UNIT)
    service = unit["Service"]
    program, *arguments = shlex.split(service["ExecStart"].replace("127.0.0.1:8000", "127.0.0.1:0"))
    assert program == PROGRAM
    journal = user.home / "journal"
    with (
        journal.open("w") as errors,
        user.start(
            *COMMAND, *arguments, stdout=subprocess.PIPE, stderr=errors, umask=int(service["UMask"], 8)
        ) as host,
    ):
        try:
            address = re.search(r"http://127\.0\.0\.1:(\d+)", host.stdout.readline())
            assert address, journal.read_text()
            assert set(psutil.Process(host.pid).uids()) == {user.uid} != {0}
            yield int(address[1])
            host.send_signal(signal.Signals[service["KillSignal"]])
            assert host.wait(PATIENCE_S) == 0
            assert "Traceback" not in journal.read_text()
        finally:
            host.kill()


@contextmanager
def running_nginx(user, program, configuration):
    """Run nginx as this user until the block ends."""
    home = user.home
    (home / "nginx.conf").write_text(configuration)
    with user.start(
        program, "-e", home / "error.log", "-c", home / "nginx.conf", "-g", "daemon off;"
    ) as nginx:
        try:
            until(lambda: (home / "nginx.pid").exists() or nginx.poll() is not None)
            assert nginx.poll() is None, (home / "error.log").read_text()
            yield
        finally:
            nginx.terminate()


@pytest.fixture(scope="module")
def visitor():
    """Yield a client of a contest that is deployed as the docs describe."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    need(nginx and shutil.which("openssl"), "nginx and openssl")
    need_sandbox()
    with ExitStack() as stack:
        # Other users cannot enter pytest's own folders.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pitspit-deployment-")))
        user = OrdinaryUser(home)
        output_of(
            user,
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"),
            *("-keyout", "privkey.pem", "-out", "fullchain.pem"),
        )
        port, plain_port = two_free_ports()
        # upload_mb is above nginx's limit, so that a test can meet that limit.
        more = f'url = "https://localhost:{port}"\nupload_mb = 128'
        contest = FILE.format(game='"spit"', bots='["greedy"]', deadline=FUTURE, ladder_games=4, more=more)
        write_files(
            home, {"cup.toml": contest, "gates/none": "", "www/.well-known/acme-challenge/a": "proof"}
        )
        host_port = stack.enter_context(running_host(user))
        stack.enter_context(running_nginx(user, nginx, localised_nginx(home, port, plain_port, host_port)))
        visitor = Visitor(home, port, plain_port)
        (ana,) = json.loads(output_of(user, *COMMAND, "invite", "cup", "ana", "--json"))["entrants"]
        visitor.link, visitor.tokens["ana"] = ana["link"], ana["token"]
        yield visitor


def test_systemd_knows_every_line_of_the_unit(tmp_path):
    need(shutil.which("systemd-analyze"), "systemd-analyze")
    unit = tmp_path / "pitspit.service"
    unit.write_text(UNIT.replace(PROGRAM, sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
    assert {"User=pitspit", "Delegate=yes"} < set(UNIT.splitlines())


def test_an_entrant_signs_in_from_their_link(visitor):
    assert visitor.link.startswith(f"{visitor.address}/signin#")
    signed = visitor.ask("/signin", body={"token": visitor.link}, Origin=visitor.address)
    cookie = signed.getheader("Set-Cookie")
    assert (signed.status, signed.getheader("Location")) == (303, "/me")
    assert "Secure" in cookie and "HttpOnly" in cookie
    assert visitor.ask("/api/me", Cookie=cookie.partition(";")[0]).json["name"] == "ana"


def test_a_submitted_bot_is_checked_in_the_sandbox_and_plays(visitor, tmp_path):
    source = BOT.format(name="ana", kind="Greedy", gate="/no/gate")
    write_files(tmp_path, {"bot.py": source, "table.txt": "0" * 2 * MIB})
    assert "is not trusted" in visitor.submit(tmp_path, 3, trusts_certificate=False).stderr
    receipt = visitor.submit(tmp_path, 0).stdout
    assert f"It is now your entry: {visitor.address}/uploads/1" in receipt
    assert until(lambda: visitor.ranked().get("ana")) == receipt.split()[-1]


def test_redirects_keep_tls_and_plain_http_serves_only_certbot(visitor):
    assert visitor.ask("/ladder-spit?bot=ana").getheader("Location") == "/ladder-spit/?bot=ana"
    plain = Client(f"http://127.0.0.1:{visitor.plain_port}")
    assert plain.ask("/me").getheader("Location") == f"{visitor.address}/me"
    assert plain.ask("/.well-known/acme-challenge/a").text == "proof"


def test_a_page_is_compressed_and_is_not_sent_again(visitor):
    with closing(visitor.connect()) as link:
        link.request("GET", "/signin", headers={"Accept-Encoding": "gzip"})
        first = link.getresponse()
        assert gzip.decompress(first.read()).startswith(b"<!doctype html>")
    again = visitor.ask("/signin", Accept_Encoding="gzip", If_None_Match=first.getheader("ETag"))
    assert (again.status, again.text) == (304, "")


def test_nginx_takes_the_default_upload_mb_and_submit_explains_its_refusal_of_more(visitor, tmp_path):
    limit_mb = ContestTerms().upload_mb
    assert f"client_max_body_size {limit_mb}m;" in NGINX
    write_files(tmp_path, {"bot.py": "pass"})
    (tmp_path / "weights.bin").write_bytes(os.urandom(limit_mb * MIB))
    assert "too large for the web server in front of" in visitor.submit(tmp_path, 2).stderr


def test_a_classroom_stays_under_the_rate_limit_and_a_flood_does_not(visitor):
    poll_s = int(re.search(r"POLL_MS = (\d+)", read_asset("common/live.js"))[1]) / 1000
    rate = int(re.search(r"rate=(\d+)r/s", NGINX)[1])
    assert rate >= 2 * CLASSROOM / poll_s
    for _ in range(2):  # with no pause, which is harder on the limit than a real classroom
        assert visitor.statuses_at_once(CLASSROOM, "/", "127.0.0.2") == {200}
    until(lambda: 429 in visitor.statuses_at_once(600, "/nothing", "127.0.0.3"))
    assert visitor.statuses_at_once(1, "/", "127.0.0.4") == {200}
