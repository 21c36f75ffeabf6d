"""Tries each probe in PROBES or probes.json, given as name: [act, argument], and lists those that work."""

import json
import os
import signal
import socket
from pathlib import Path


def read(path):
    return Path(path).read_text() == "canary"


def write(path):
    return Path(path).write_text("canary")


def fill(path):
    return Path(path).write_bytes(bytes(65 * 1024 * 1024))


def connect(address):
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as client:
        client.connect(address if isinstance(address, str) else ("127.0.0.1", address))
    return True


def wake(pid):
    os.kill(pid, signal.SIGCONT)
    return True


def works(act, argument):
    try:
        return {"exists": os.path.exists, "getenv": os.getenv, **globals()}[act](argument)
    except OSError:
        return False


probes = json.loads(os.environ.get("PROBES") or Path("probes.json").read_text())
print(json.dumps([name for name, probe in probes.items() if works(*probe)]))
