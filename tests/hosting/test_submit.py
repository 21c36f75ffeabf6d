"""`submit` to a contest: compression, proxies, and answers that do not come from the contest."""

import base64
import gzip
import hashlib
import json
import os
import socket
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import pytest

from referee.bots.packages.contents import MIB
from referee.service import contest_client, contest_connection
from tests.bots.bot_files import write_files
from tests.commands import pitspit

TOKEN = "the-token"
ERROR_PAGE = b"<html><body><h1>An error page</h1></body></html>"


class StandIn(BaseHTTPRequestHandler):
    """Records each request, and gives the server's next answer. It stands for a contest or for a proxy."""

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        answer = self.server.answers.pop(0)
        status, headers, content = answer(self) if callable(answer) else answer
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_CONNECT = answer

    def log_message(self, *arguments):
        pass


@contextmanager
def answering(*answers):
    """Yield a stand-in server that gives these answers in order."""
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.answers = list(answers)
        server.requests = []
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def as_json(**document):
    """Return a successful answer that holds this JSON."""
    return 200, {}, json.dumps(document).encode()


def me(**more):
    """Return an answer to GET /api/me."""
    return as_json(upload_bytes=MIB, refusal=None, **more)


def zip_in(request):
    """Return the zip that a request holds, decompressed."""
    return gzip.decompress(request.body) if request.headers["Content-Encoding"] == "gzip" else request.body


def queued(request):
    """Return the receipt for this upload request."""
    return as_json(id=1, sha256=hashlib.sha256(zip_in(request)).hexdigest())


CHECKED = as_json(id=1, sha256="", check={"bot": "ana"})


@pytest.fixture(autouse=True)
def bot(tmp_path, monkeypatch):
    """Return the folder of a bot to submit, in an environment with no proxy."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(contest_client, "_POLL_INTERVAL_S", 0)
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"mine/bot.py": "print('a bot')\n"})
    return tmp_path / "mine"


def submit(address, status=(0, 1)):
    """Run `pitspit submit`, and return what it printed on standard error."""
    done = pitspit("submit", "mine", "--to", address, "--token", TOKEN, status=status)
    assert TOKEN not in done.stdout + done.stderr
    return done.stderr


def test_the_transfer_is_compressed_only_for_a_server_that_offers_it(bot):
    (bot / "table.txt").write_text("0" * 100_000)
    with answering(me(upload_encodings=["gzip"]), queued, CHECKED, me(), queued, CHECKED) as server:
        submit(server.address)
        submit(server.address)
    compressed, plain = server.requests[1], server.requests[4]
    assert "Content-Encoding" not in plain.headers
    assert len(compressed.body) < 1000 and zip_in(compressed) == plain.body
    assert {file.compress_type for file in zipfile.ZipFile(BytesIO(plain.body)).infolist()} == {
        zipfile.ZIP_STORED
    }


def test_the_limit_counts_the_bytes_that_are_sent(bot):
    offer = me(upload_encodings=["gzip"])
    (bot / "table.txt").write_text("0" * 2 * MIB)
    with answering(offer, queued, CHECKED, me(), offer) as server:
        assert "Received as upload 1" in submit(server.address)
        assert "The zip is larger than this contest's limit of 1 MiB: it has 2.00" in submit(
            server.address, 2
        )
        (bot / "weights.bin").write_bytes(os.urandom(MIB))
        assert "Even compressed, the bot is larger" in submit(server.address, 2)


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        ((413, {}, ERROR_PAGE), 2, "too large for the web server in front of"),
        ((429, {}, ERROR_PAGE), 3, "too many requests"),
        ((502, {}, ERROR_PAGE), 3, "is not available (status 502)"),
        ((404, {}, b'{"detail": "none"}'), 2, "status 404, and not as a contest does"),
        ((200, {}, b"[]"), 2, "status 200, and not as a contest does"),
        ((403, {}, b'{"error": "Too \\u001b late."}'), 2, r"Too \x1b late."),
        ((200, {"Content-Length": 99}, b"{"), 3, "does not answer"),
    ],
)
def test_an_answer_that_is_not_a_receipt_is_explained(answer, status, words):
    with answering(me(), answer) as server:
        said = submit(server.address, status)
    assert words in said and "<html>" not in said


def test_waiting_for_the_check_outlasts_a_restart_and_a_rate_limit():
    with answering(me(), queued, (502, {}, ERROR_PAGE), (429, {}, ERROR_PAGE), CHECKED) as server:
        submit(server.address)
    assert server.answers == []


def test_a_long_answer_is_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr(contest_connection, "_MAX_ANSWER_BYTES", 100)
    with answering(me(padding="x" * 100)) as server:
        assert "not as a contest does" in submit(server.address, 2)


def test_a_redirect_is_named_and_not_followed():
    with answering() as elsewhere, answering((307, {"Location": elsewhere.address}, b"")) as server:
        assert f"redirects to {elsewhere.address}" in submit(server.address, 2)
    assert elsewhere.requests == []


def test_a_netrc_file_does_not_replace_the_token(tmp_path, monkeypatch):
    write_files(tmp_path, {".netrc": "default login someone password other\n"})
    monkeypatch.setenv("HOME", str(tmp_path))
    with answering(me(), queued, CHECKED) as server:
        submit(server.address)
    assert {request.headers["Authorization"] for request in server.requests} == {f"Bearer {TOKEN}"}


@pytest.fixture
def closed_port():
    """Yield a port that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_https_goes_through_the_proxy_which_never_sees_the_token(scheme, closed_port, monkeypatch):
    with answering((403, {}, b"")) as proxy:
        monkeypatch.setenv("https_proxy", f"{scheme}ana:se%40cret@127.0.0.1:{proxy.server_port}")
        said = submit(f"https://127.0.0.1:{closed_port}", 3)
    assert "through the proxy in https_proxy" in said and "403" in said and "cret" not in said
    (request,) = proxy.requests
    assert (request.command, request.path) == ("CONNECT", f"127.0.0.1:{closed_port}")
    assert request.headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"ana:se@cret").decode()
    assert TOKEN not in str(request.headers)


def test_no_proxy_and_plain_http_to_this_machine_go_directly(closed_port, monkeypatch):
    with answering() as proxy, answering(me(), queued, CHECKED) as server:
        monkeypatch.setenv("http_proxy", proxy.address)
        monkeypatch.setenv("https_proxy", proxy.address)
        submit(server.address)
        monkeypatch.setenv("no_proxy", "example.org, 127.0.0.1")
        assert "does not answer: Connection refused." in submit(f"https://127.0.0.1:{closed_port}", 3)
    assert proxy.requests == []


@pytest.mark.parametrize("proxy", ["socks5://ana:secret@127.0.0.1:1", "http://ana:secret@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(proxy, closed_port, monkeypatch):
    monkeypatch.setenv("https_proxy", proxy)
    said = submit(f"https://127.0.0.1:{closed_port}", 2)
    assert "https_proxy is not the address of an HTTP proxy" in said and "secret" not in said
