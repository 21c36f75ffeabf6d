"""Running `pitspit`: in this process, which saves its start-up, unless the process is the point."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout

from referee.cli.main import run_command

COMMAND = [sys.executable, "-m", "referee.cli"]


def pitspit(*arguments, status=0, cwd=None, **options):
    """Run the command, and assert its exit status and that it printed no traceback of its own.

    It runs in a new process if it uses a cluster, or if `env` or another option of subprocess.run is given.
    `status` may be a tuple of the statuses that are allowed.
    """
    words = [str(argument) for argument in arguments]
    if options or "--cluster" in words:
        done = _run_in_new_process(words, cwd, **options)
    else:
        with chdir(cwd or os.curdir):
            done = _run_in_this_process(words)
    allowed_statuses = status if isinstance(status, tuple) else [status]
    assert done.returncode in allowed_statuses, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "\nTraceback" not in "\n" + done.stderr, done.stderr
    return done


def pitspit_json(*arguments, **options):
    """Run the command with --json, and return the document that it prints."""
    return json.loads(pitspit(*arguments, "--json", **options).stdout)


def _run_in_new_process(words, cwd, env=None, timeout=600, **options):
    """Run the command with `env` added to this process's environment."""
    full_env = {**os.environ, **(env or {})}
    return subprocess.run(
        [*COMMAND, *words], capture_output=True, text=True, cwd=cwd, env=full_env, timeout=timeout, **options
    )


def _run_in_this_process(words):
    """Run the command, and return its status and output as subprocess.run would."""
    with tempfile.TemporaryFile("a+") as stdout, tempfile.TemporaryFile("a+") as stderr:
        original_stderr = os.dup(2)
        os.dup2(stderr.fileno(), 2)  # This also captures what a worker process prints.
        try:
            with redirect_stdout(stdout), redirect_stderr(stderr):
                run_command(words)
        except SystemExit as system_exit:
            status = system_exit.code
        finally:
            os.dup2(original_stderr, 2)
            os.close(original_stderr)
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(words, status, stdout.read(), stderr.read())
