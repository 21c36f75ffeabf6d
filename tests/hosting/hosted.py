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
FUTURE = "2100-06-01T12:00:00Z"
PAST = "2000-01-01T00:00:00Z"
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
ladder_games = {ladder_games}
{more}
"""
# This bot waits at the start of each game for as long as its gate file exists.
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
    """Call `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + patience_s
    while True:
        value = condition()
        if value:
            return value
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Client:
    """Sends requests to a contest. `tokens` holds each person's token, by name."""

    def __init__(self, address):
        self.address = address
        self.tokens = {}

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE_S)

    def ask(self, path, who=None, body=None, **headers):
        """Send a request as `who`, a name or a token, and return the response. With a body it is a POST."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if who:
            headers["Authorization"] = f"Bearer {self.tokens.get(who, who)}"
        with closing(self.connect()) as connection:
            connection.request(
                "GET" if body is None else "POST",
                path,
                urlencode(body) if isinstance(body, dict) else body,
                headers,
            )
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
        response.json = json.loads(response.text) if path.startswith("/api/") else None
        return response

    def upload(self, who, content, name="bot.py"):
        """Upload a file, and return the response."""
        return self.ask(
            f"/api/uploads?name={name}", who, content if isinstance(content, bytes) else content.encode()
        )

    def practise(self, who, content, *against, name="bot.py"):
        """Send a file for practice, and return the response."""
        query = urlencode({"name": name, "against": against}, doseq=True)
        return self.ask(
            f"/api/practice?{query}", who, content if isinstance(content, bytes) else content.encode()
        )

    def practice_run(self, who, number, *statuses):
        """Wait until a practice run has one of these statuses, and return its JSON."""

        def run_if_ready():
            run = self.ask(f"/api/practice/{number}", who).json
            return run["status"] in statuses and run

        return until(run_if_ready)

    def practised(self, who, content, *against, name="bot.py"):
        """Send a file for practice, wait until its run has ended, and return the run's JSON."""
        number = self.practise(who, content, *against, name=name).json["id"]
        return self.practice_run(who, number, "done", "cancelled")

    def begin_upload(self, who, content):
        """Send all of an upload except its last byte, and return the open connection."""
        connection = self.connect()
        connection.putrequest("POST", "/api/uploads?name=bot.py")
        connection.putheader("Authorization", f"Bearer {self.tokens[who]}")
        connection.putheader("Content-Length", len(content))
        connection.endheaders(content[:-1])
        return connection

    def status_of(self, who, upload):
        """Return the status of the upload with this number."""
        return self.ask(f"/api/uploads/{upload}", who).json["status"]

    def checked(self, who, upload):
        """Wait until the upload has been checked, and return its JSON."""
        until(lambda: self.status_of(who, upload) in ("passed", "failed"))
        return self.ask(f"/api/uploads/{upload}", who).json

    def ladder(self, game="spit"):
        """Return a ladder's standings, as JSON."""
        return self.ask(f"/api/standings?game={game}").json

    def games_of(self, bot, game="spit"):
        """Return the numbers of a bot's latest games on a ladder, with the newest first."""
        page = self.ask(f"/ladder-{game}/?bot={bot}").text
        return [int(number) for number in re.findall(r'<li data-game="(\d+)"', page)]

    def ranked(self, game="spit"):
        """Return the hash of each bot's version that has games that count, by name."""
        return {row["bot"]: row["sha256"] for row in self.ladder(game)["standings"] if row["games"]}


class Hosted(Client):
    """A `pitspit host` process, and a client for it. `terms` fill in the template `file`."""

    def __init__(self, folder, flags=(), file=FILE, **terms):
        super().__init__("http://127.0.0.1:0")
        self.folder = folder
        self.dir = folder / "cup"
        self.flags = flags
        self.links = {}
        self.terms = {
            "game": '"spit"',
            "bots": '["greedy"]',
            "deadline": FUTURE,
            "more": "",
            "ladder_games": 4,
        }
        self.terms |= terms
        self.process = None
        self.file = file
        (folder / "gates").mkdir(exist_ok=True)

    def start(self, **terms):
        """Write the contest's file with these changes, start `host`, and wait until it answers."""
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
        """Stop `host` with this signal, and check that nothing that it started outlives it."""
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(how)
        self.process.communicate(timeout=PATIENCE_S)
        until(lambda: not any(map(_is_alive, children)))
        assert self.process.returncode == (0 if how == signal.SIGINT else -how), self.log

    @property
    def log(self):
        """What `host` has printed on standard error."""
        return (self.folder / "host.log").read_text()

    def invite(self, *names):
        """Invite these entrants and the organiser, and keep their tokens and links."""
        given = pitspit_json("invite", self.dir, *names, "--organiser")
        for person in (*given["entrants"], {"name": "organiser", **given["organiser"]}):
            self.tokens[person["name"]] = person["token"]
            self.links[person["name"]] = person["link"]

    def bot(self, name, kind="Greedy"):
        """Return the source of a bot that prints its name and obeys its gate."""
        return BOT.format(name=name, kind=kind, gate=str(self.gate(name)))

    def gate(self, name):
        """Return the path of the file that makes this bot wait for as long as it exists."""
        return self.folder / "gates" / name

    def enter(self, name, kind="Greedy"):
        """Upload a bot for this entrant, wait until it passes, and return the upload's JSON."""
        upload = self.checked(name, self.upload(name, self.bot(name, kind)).json["id"])
        assert upload["status"] == "passed", upload
        return upload

    def idle_ladder(self, game="spit"):
        """Wait until a ladder has played all its games and ended its leg, and return its standings."""

        def standings_if_idle():
            ladder = self.ladder(game)
            games = [row["games"] for row in ladder["standings"] if not row["house"]]
            has_played = games and min(games) >= self.terms["ladder_games"]
            return has_played and ladder["legs"][-1]["digest"] and ladder

        return until(standings_if_idle)

    def champion(self):
        """Wait until the front page names the champions, and return their names as one text."""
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
    """Yield a running contest. Afterwards, stop it and check its log."""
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
