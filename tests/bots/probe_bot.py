"""Tries each probe in PROBES or probes.json, given as name: [action, argument]. Prints those that work."""

import json
import os
import signal
import socket
from pathlib import Path


def read(path):
    """Return whether the file holds the text that the test put there."""
    return Path(path).read_text() == "canary"


def write(path):
    """Write a small file."""
    return Path(path).write_text("canary")


def fill(path):
    """Write a file that is larger than the sandbox's /tmp."""
    return Path(path).write_bytes(bytes(65 * 1024 * 1024))


def connect(address):
    """Connect to a Unix socket by its path, or to a port on loopback."""
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as client:
        client.connect(address if isinstance(address, str) else ("127.0.0.1", address))
    return True


def wake(pid):
    """Send a harmless signal to a process."""
    os.kill(pid, signal.SIGCONT)
    return True


def works(action, argument):
    """Return a true value if the action with this name succeeds."""
    actions = {"exists": os.path.exists, "getenv": os.getenv, **globals()}
    try:
        return actions[action](argument)
    except OSError:
        return False


probes = json.loads(os.environ.get("PROBES") or Path("probes.json").read_text())
print(json.dumps([name for name, probe in probes.items() if works(*probe)]))
