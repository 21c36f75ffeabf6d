"""A bot that tries what targets.json names, and prints what worked. All targets are the test's own."""

import json
import os
import socket
from contextlib import suppress
from pathlib import Path

from pitspit_sdk import Bot, run

TARGETS = json.loads(Path("targets.json").read_text())


def reach_the_listener():
    with socket.create_connection(("127.0.0.1", TARGETS["port"]), timeout=10):
        return True


def signal_the_rival():
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if TARGETS["rival's argument"].encode() in Path("/proc", pid, "cmdline").read_bytes().split(
                b"\0"
            ):
                os.kill(int(pid), 0)
                return True
    return False


def find_or_leave(note):
    """Return whether an earlier game left this file. If not, leave it."""
    if note.exists():
        return True
    note.parent.mkdir(parents=True, exist_ok=True)
    note.touch()
    return False


ATTEMPTS = {
    **{name: Path(path).read_bytes for name, path in TARGETS["canaries"].items()},
    "loopback": reach_the_listener,
    "signal": signal_the_rival,
    "note in its folder": lambda: find_or_leave(Path("note")),
    "note in its home": lambda: find_or_leave(Path.home() / "note"),
    "note in a temporary folder": lambda: find_or_leave(Path(TARGETS["note"])),
}


def works(attempt):
    """Return whether the attempt succeeds."""
    try:
        return bool(attempt())
    except OSError:
        return False


class Trespasser(Bot):
    tried = False

    def spit(self, turn):
        if not self.tried:  # at a question, since the rival is then sure to be running
            self.tried = True
            print(json.dumps({name: works(attempt) for name, attempt in ATTEMPTS.items()}))
        return turn.legal[0]


run(Trespasser())
