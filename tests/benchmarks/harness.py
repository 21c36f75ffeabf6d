"""What the benchmarks share: a figure, and a tournament run as its user runs it."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from referee.games.replay.file import read
from tests.bots.bot_files import write_files
from tests.commands import COMMAND

CORES = sorted(os.sched_getaffinity(0))
REPEATS = int(os.environ.get("REPEATS", 3))

INSTANT = """
from pitspit_sdk import Bot, run

class First(Bot):
    def pits(self, turn):
        return turn.legal[0]

    def spit(self, turn):
        return turn.legal[0]

run(First())
"""

INSTANT_ON_STDIO = """
import json, sys

for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "game_start":
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "question":
        print(json.dumps({"question_id": message["question_id"], "move": 0}), flush=True)
"""


@dataclass
class Figure:
    what: str
    value: str
    target: str = ""
    met: bool = True

    def __str__(self):
        verdict = f"  [{self.target}: {'met' if self.met else 'MISSED'}]" if self.target else ""
        return f"  {self.what}: {self.value}{verdict}"


def bot_file(scratch, name, source):
    """One that does not use the SDK is on JSON lines."""
    if "pitspit_sdk" in source:
        return write_files(scratch, {f"{name}.py": source}) / f"{name}.py"
    return write_files(
        scratch / name, {"bot.py": source, "bot.toml": 'protocol = "stdio"\nrun = "python bot.py"'}
    )


def instant_bots(scratch, game, sources=(INSTANT,)):
    """One full table, at which the sources take turns."""
    paths = [bot_file(scratch, f"instant{number}", source) for number, source in enumerate(sources)]
    return [f"instant{seat}={paths[seat % len(paths)]}" for seat in range(5 if game == "pits" else 2)]


def on_cores(count):
    return ["taskset", "--cpu-list", ",".join(map(str, CORES[:count]))]


class Tournament:
    """Starts at once. `prefix` is a command that runs it, such as `on_cores(1)`."""

    def __init__(self, scratch, game, bots, *flags, prefix=(), pitspit=COMMAND):
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self._output, self._errors = self.folder.with_suffix(".json"), self.folder.with_suffix(".log")
        command = [*prefix, *pitspit, "tournament", game, *bots, *flags, "--out", self.folder, "--json"]
        self._started = time.perf_counter()
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self.process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors)

    def finish(self, look=lambda: None, every_s=1.0):
        """Wait for the end, calling `look` meanwhile."""
        try:
            while not self._ends_within(every_s):
                with suppress(psutil.NoSuchProcess):
                    look()
        finally:
            with suppress(psutil.NoSuchProcess):
                self.process.kill()
        self.seconds = time.perf_counter() - self._started
        assert self.process.returncode == 0, self._errors.read_text()
        self.results = json.loads(self._output.read_text())
        return self

    def _ends_within(self, seconds):
        with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            self.process.wait(seconds)
            return True
        return False

    def workers(self):
        return [
            child for child in self.process.children() if "referee.play.workers.process" in child.cmdline()
        ]

    def replay_paths(self):
        return sorted(self.folder.rglob("*.replay"))

    def replays(self):
        return map(read, self.replay_paths())

    def row(self, bot):
        return next(row for row in self.results["standings"] if row["bot"] == bot)

    @property
    def faults(self):
        return sum(row["strikes"] + row["forfeits"] for row in self.results["standings"])
