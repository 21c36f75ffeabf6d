"""Running `pitspit` as its user does."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "referee.cli"]


def pitspit(*arguments, status=0, env=None, **options):
    """Run the command, and assert its exit status and that it printed no traceback of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        **{"timeout": 600, **options},
    )
    assert done.returncode == status, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "\nTraceback" not in "\n" + done.stderr, done.stderr
    return done


def pitspit_json(*arguments, **options):
    return json.loads(pitspit(*arguments, "--json", **options).stdout)
