"""A control group for one bot or build, where systemd has delegated a subtree. The launcher loads this.

It is a net under the limits that are watched, so that the usual ruling still names the cause. Where any of it
fails, the command runs without.
"""

import os

_MOUNT, _OWN = "/sys/fs/cgroup", "/proc/self/cgroup"
_MARKS = ("user.delegate", "trusted.delegate")
_JOINING = '{ echo 0 >"$0/cgroup.procs"; } 2>/dev/null; exec "$@"'


def delegated() -> str | None:
    """The group above this process's. One with processes in it cannot limit those below it."""
    try:
        with open(_OWN) as groups:
            above = _MOUNT + os.path.dirname(groups.read().partition("0::")[2].strip())
        is_ours = any(mark in _MARKS for mark in os.listxattr(above)) and os.access(above, os.W_OK)
    except OSError:
        return None
    return above if is_ours else None


class Group:
    def __init__(self, memory_mb: int, tasks: int) -> None:
        self._path = (above := delegated()) and f"{above}/pitspit-{os.urandom(8).hex()}"
        if not self._path:
            return
        try:
            _write(f"{above}/cgroup.subtree_control", "+memory +pids")
            os.mkdir(self._path)
            _write(f"{self._path}/memory.max", str(memory_mb << 20))
            _write(f"{self._path}/pids.max", str(tasks))
            _write(f"{self._path}/memory.swap.max", "0")
        except OSError:
            return

    def holding(self, command: list[str]) -> list[str]:
        return ["/bin/sh", "-c", _JOINING, self._path, *command] if self._path else command

    def remove(self) -> None:
        try:
            os.rmdir(self._path or "")
        except OSError:
            return


def _write(path: str, value: str) -> None:
    with open(path, "w") as file:
        file.write(value)
