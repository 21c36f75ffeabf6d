"""Starting `pitspit` in the background, and finding every process that came of it."""

import os
import subprocess
import time
import uuid
from contextlib import contextmanager, suppress

import psutil

from tests.commands import COMMAND


def wait_until(condition, what, seconds=120):
    """Call `condition` until it gives a true value, and return that. `what` describes it for a failure."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


def is_alive(process):
    """Return whether a psutil process is still running, and is not a zombie."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class BackgroundRun:
    """One run of the command. It leads a new process group, like a job in a shell."""

    def __init__(self, arguments, env):
        self._marker = uuid.uuid4().hex
        self._seen = set()
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
            env={**os.environ, "PITSPIT_TEST_MARK": self._marker, **env},
        )

    def living_processes(self):
        """Return its living processes: those seen below it so far, and any that have its environment."""
        with suppress(psutil.NoSuchProcess):
            if self.process.returncode is None:
                self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("PITSPIT_TEST_MARK") == self._marker:
                    self._seen.add(process)
        return [process for process in self._seen if is_alive(process)]

    def running(self, word):
        """Return those of its living processes that have `word` as an argument."""
        found = []
        for process in self.living_processes():
            with suppress(psutil.Error):
                if word in process.cmdline():
                    found.append(process)
        return found

    def finish(self):
        """Wait for the command to end, check that it printed no traceback, and return its result."""
        stdout, stderr = self.process.communicate(timeout=600)
        assert "\nTraceback" not in "\n" + stderr, stderr
        return subprocess.CompletedProcess([], self.process.returncode, stdout, stderr)


@contextmanager
def run_in_background(*arguments, env=None):
    """Run `pitspit` in the background. At the end of the block, kill every process that came from it."""
    run = BackgroundRun(arguments, env or {})
    try:
        yield run
    finally:
        for process in run.living_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        run.process.kill()
        run.process.communicate()
