"""A real `pitspit host`, and the requests that its users make."""

import http.client
import json
import re
import signal
import subprocess
import time
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

import psutil

from tests.bots.bot_files import need_sandbox
from tests.commands import COMMAND, pitspit_json

PATIENCE_S = 300
FUTURE, PAST = "2100-06-01T12:00:00Z", "2000-01-01T00:00:00Z"
FILE = """
game = {game}
bots = {bots}
deals = 1
[rules]
max_layouts = 1
rounds = 1
[time]
start_ms = 600000
ready_ms = 600000
move_ms = 60000
[sandbox]
read_only = ["gates"]
[contest]
name = "The <i>cup</i>"
deadline = {deadline}
playoff_deals = 2
{more}
"""
# It waits at the start of a game while its gate is shut.
BOT = """
import os, time
from pitspit import bots
from pitspit_sdk import run

class Talking(bots.{kind}):
    def on_game_start(self, start):
        while os.path.exists({gate!r}):
            time.sleep(0.05)
        print("<b>PRINT OF {name}</b>")

    def spit(self, turn):
        self.note("NOTE OF {name}")
        return super().spit(turn)

run(Talking())
"""
BROKEN = 'print("<b>it fell over</b>")\nraise SystemExit(7)\n'


def until(condition, patience_s=PATIENCE_S):
    """Gives its first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Client:
    def __init__(self, address):
        self.address, self.tokens = address, {}

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE_S)

    def ask(self, path, who=None, body=None, **headers):
        """With a body, which may be a form, it is a POST."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": f"Bearer {self.tokens.get(who, who)}"} if who else {}
        with closing(self.connect()) as link:
            link.request(
                "GET" if body is None else "POST",
                path,
                urlencode(body) if isinstance(body, dict) else body,
                headers,
            )
            response = link.getresponse()
            response.text = response.read().decode(errors="replace")
        response.json = json.loads(response.text) if path.startswith("/api/") else None
        return response

    def upload(self, who, content, name="bot.py"):
        return self.ask(
            f"/api/uploads?name={name}", who, content if isinstance(content, bytes) else content.encode()
        )

    def begin_upload(self, who, content):
        """All but the last byte."""
        link = self.connect()
        link.putrequest("POST", "/api/uploads?name=bot.py")
        link.putheader("Authorization", f"Bearer {self.tokens[who]}")
        link.putheader("Content-Length", len(content))
        link.endheaders(content[:-1])
        return link

    def status_of(self, who, upload):
        return self.ask(f"/api/uploads/{upload}", who).json["status"]

    def checked(self, who, upload):
        until(lambda: self.status_of(who, upload) in ("passed", "failed"))
        return self.ask(f"/api/uploads/{upload}", who).json

    def ladder(self, game="spit"):
        return self.ask(f"/api/standings?game={game}").json

    def ranked(self, game="spit"):
        """The hash of each bot's version that has games that count."""
        return {row["bot"]: row["sha256"] for row in self.ladder(game)["standings"] if row["games"]}


class Hosted(Client):
    def __init__(self, folder, flags=(), file=FILE, **terms):
        super().__init__("http://127.0.0.1:0")
        self.folder, self.dir, self.flags, self.links = folder, folder / "cup", flags, {}
        self.terms = {"game": '"spit"', "bots": '["greedy"]', "deadline": FUTURE, "more": "", **terms}
        self.process, self.file = None, file
        (folder / "gates").mkdir(exist_ok=True)

    def start(self, **terms):
        self.terms |= terms
        (self.folder / "cup.toml").write_text(self.file.format(**self.terms))
        command = [
            *COMMAND,
            "host",
            "cup.toml",
            "--dir",
            "cup",
            "--listen",
            urlsplit(self.address).netloc,
            *self.flags,
        ]
        with (self.folder / "host.log").open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.PIPE, stderr=log, text=True
            )
        found = re.search(r"http://127\.0\.0\.1:\d+", self.process.stdout.readline())
        assert found, self.log
        self.address = found[0]
        self.ask("/")

    def stop(self, how=signal.SIGINT):
        """Nothing that it started may outlive it."""
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(how)
        self.process.communicate(timeout=PATIENCE_S)
        until(lambda: not any(map(_is_alive, children)))
        assert self.process.returncode == (0 if how == signal.SIGINT else -how), self.log

    @property
    def log(self):
        return (self.folder / "host.log").read_text()

    def invite(self, *names):
        given = pitspit_json("invite", self.dir, *names, "--organiser")
        for person in (*given["entrants"], {"name": "organiser", **given["organiser"]}):
            self.tokens[person["name"]], self.links[person["name"]] = person["token"], person["link"]

    def bot(self, name, kind="Greedy"):
        return BOT.format(name=name, kind=kind, gate=str(self.gate(name)))

    def gate(self, name):
        return self.folder / "gates" / name

    def enter(self, name, kind="Greedy"):
        upload = self.checked(name, self.upload(name, self.bot(name, kind)).json["id"])
        assert upload["status"] == "passed", upload
        return upload

    def champion(self):
        return until(
            lambda: re.search(r"<bdi>(?:Champion|Joint champions): (.*)\.</bdi>", self.ask("/").text)
        )[1]


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def hosting(folder, *flags, **terms):
    need_sandbox()
    hosted = Hosted(folder, flags, **terms)
    try:
        hosted.start()
        yield hosted
        hosted.stop()
        assert "Traceback" not in hosted.log and "held up" not in hosted.log, hosted.log
        assert not any(token in hosted.log for token in hosted.tokens.values())
    finally:
        hosted.process.kill()
        hosted.process.wait()
