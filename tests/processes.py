"""Starting `pitspit` in the background, and finding every process that came of it."""

import os
import subprocess
import time
import uuid
from contextlib import contextmanager, suppress

import psutil

from tests.commands import COMMAND


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Run:
    """One run of the command, as the leader of its own process group, like a job in a shell."""

    def __init__(self, arguments, env):
        self._mark = uuid.uuid4().hex
        self._seen = set()
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
            env={**os.environ, "PITSPIT_TEST_MARK": self._mark, **env},
        )

    def family(self):
        """Its living processes: those seen below it so far, and any that inherited its environment."""
        with suppress(psutil.NoSuchProcess):
            if self.process.returncode is None:
                self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("PITSPIT_TEST_MARK") == self._mark:
                    self._seen.add(process)
        return [process for process in self._seen if is_alive(process)]

    def running(self, word):
        """Those of its processes that have `word` as an argument."""
        found = []
        for process in self.family():
            with suppress(psutil.Error):
                found += [process] * (word in process.cmdline())
        return found

    def finish(self):
        stdout, stderr = self.process.communicate(timeout=600)
        assert "\nTraceback" not in "\n" + stderr, stderr
        return subprocess.CompletedProcess([], self.process.returncode, stdout, stderr)


@contextmanager
def started(*arguments, env=None):
    run = Run(arguments, env or {})
    try:
        yield run
    finally:
        for process in run.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        run.process.kill()
        run.process.communicate()
