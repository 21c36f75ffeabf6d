"""Running a command as an ordinary user, even when root runs the tests from a Python under /root."""

import os
import pwd
import shlex
import stat
import subprocess
import sys
from pathlib import Path

from tests.docs.pages import ROOT
from tests.needs import need

PARTS_OF_THE_CHECKOUT = ("referee", "sdk", "sample_bots", "proto", "docs")


class OrdinaryUser:
    """The user `nobody` if the tests run as root, or else the user who runs them.

    Some folders above Python or the checkout may be closed to `nobody`. Each command therefore gets a
    private mount namespace. In it, an empty folder covers each closed one, and only what the command needs
    is mounted there again. No permission changes, and no other process sees these mounts.
    """

    def __init__(self, home):
        self.home = home
        self.uid = os.getuid()
        self._prefix = []
        if self.uid == 0:
            can_unshare = subprocess.run(["unshare", "--mount", "true"]).returncode == 0
            need(can_unshare, "a private mount namespace")
            nobody = pwd.getpwnam("nobody")
            self.uid = nobody.pw_uid
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            self._prefix = [
                *("unshare", "--mount", "--propagation", "private"),
                *("sh", "-ec", _mount_script(home) + '\nexec "$@"', "sh"),
                *("setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"),
            ]

    def start(self, *command, **options):
        """Start a command as this user, and return its process."""
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "LANG": "C.UTF-8"}
        words = [*self._prefix, *map(str, command)]
        return subprocess.Popen(words, cwd=self.home, env=environment, text=True, **options)


def _mount_script(home):
    """Return the shell commands that let `nobody` reach Python and the checkout."""
    needed = [Path(sys.base_prefix), Path(sys.prefix), *(ROOT / part for part in PARTS_OF_THE_CHECKOUT)]
    hidden = [path.resolve() for path in needed if _closed_folder_above(path.resolve())]
    spares = {path: home / "mounts" / str(number) for number, path in enumerate(hidden)}
    commands = []
    for path, spare in spares.items():
        spare.mkdir(parents=True)
        commands.append(["mount", "--no-mtab", "--bind", path, spare])
    for closed in {_closed_folder_above(path) for path in hidden}:
        commands.append(["mount", "--no-mtab", "-t", "tmpfs", "-o", "mode=755", "tmpfs", closed])
    for path, spare in spares.items():
        commands.append(["install", "--directory", "--mode=755", path])
        commands.append(["mount", "--no-mtab", "--move", spare, path])
    return "\n".join(shlex.join(map(str, command)) for command in commands)


def _closed_folder_above(path):
    """Return the highest folder above this path that other users cannot enter, or None."""
    for folder in reversed(path.parents):
        if not folder.stat().st_mode & stat.S_IXOTH:
            return folder
    return None
