"""A Linux control group for one bot or build, inside a systemd unit that has `Delegate=yes`.

The kernel's limits on the group are higher than the limits that the referee checks. So the referee usually
sees a broken limit first, and its ruling can name the cause.

The launcher imports this module every time a bot starts, so it must import very little.
"""

import errno
import os
import sys
import time
from contextlib import suppress

_CGROUP_MOUNT = "/sys/fs/cgroup"
_PROC_SELF_CGROUP = "/proc/self/cgroup"
# systemd sets these extended attributes on the group of a unit that has Delegate=yes.
_DELEGATION_ATTRIBUTES = {"user.delegate", "trusted.delegate"}
_CONTROLLERS = ("memory", "pids")
_REFEREE_SUBGROUP = "main"
_MAX_MOVE_ATTEMPTS = 20
_MAX_REMOVE_ATTEMPTS = 100
_REMOVE_PAUSE_S = 0.01
_MIB = 1024 * 1024
# This script never runs the command outside its group. If it cannot join, it exits with status 1, which is
# also what bubblewrap gives when it cannot start.
_JOIN_AND_RUN = 'echo 0 >"$0/cgroup.procs" || exit 1; exec "$@"'
_DOCS_LINK = "docs/reference/sandbox.md#a-control-group"


class _UnavailableError(Exception):
    """Control groups cannot be used here. The message says why, and what to do."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(
            f"No control group is in force, because {reason}. You can go on without one, but a bot that uses "
            f"too much memory is then stopped a little later. {advice}: see {_DOCS_LINK}."
        )


def control_group_status() -> str:
    """Say in one or two sentences whether bots and builds get control groups, and if not, what to do."""
    problem = control_group_problem()
    if problem is not None:
        return problem
    return "A control group is in force: the kernel limits the memory of each bot and build on this machine."


def control_group_problem() -> str | None:
    """Run a program in a new control group. Return None if that works, or else why not and what to do."""
    import subprocess  # It is slow to import, and the launcher does not need it.

    try:
        group = ControlGroup(_prepare_unit(), memory_mb=64, tasks=16)
    except _UnavailableError as error:
        return str(error)
    except OSError as error:
        return str(_setup_error(str(error)))
    command = group.wrap_command(["/bin/sh", "-c", ":"])
    result = subprocess.run(command, capture_output=True, text=True)
    group.remove()
    if result.returncode != 0:
        return str(_setup_error(result.stderr.strip()))
    return None


def is_delegated() -> bool:
    """Return whether this process is in a systemd unit that has Delegate=yes."""
    return _find_delegated_unit() is not None


class ControlGroup:
    """One control group, with a limit on memory and a limit on tasks (processes and threads)."""

    def __init__(self, parent: str, memory_mb: int, tasks: int) -> None:
        """Create the group in the folder `parent`. Raise OSError if it cannot be given its limits."""
        self._path = f"{parent}/pitspit-{os.urandom(8).hex()}"
        os.mkdir(self._path)
        try:
            _write(f"{self._path}/memory.max", str(memory_mb * _MIB))
            _write(f"{self._path}/pids.max", str(tasks))
            swap_limit_path = f"{self._path}/memory.swap.max"
            if os.path.exists(swap_limit_path):  # A kernel that does not count swap has no such file.
                _write(swap_limit_path, "0")
        except OSError:
            self.remove()
            raise

    def wrap_command(self, command: list[str]) -> list[str]:
        """Return a command that joins the group and then runs `command`."""
        return ["/bin/sh", "-c", _JOIN_AND_RUN, self._path, *command]

    def remove(self) -> None:
        """Remove the group. Processes that were just killed may need a moment to leave it."""
        for _ in range(_MAX_REMOVE_ATTEMPTS):
            try:
                os.rmdir(self._path)
                return
            except OSError as error:
                if error.errno != errno.EBUSY:
                    return
            time.sleep(_REMOVE_PAUSE_S)


def new_group(memory_mb: int, tasks: int) -> ControlGroup | None:
    """Create a control group, or return None if this process cannot use control groups.

    Raise OSError if it can use them, but creating this one fails.
    """
    try:
        unit = _prepare_unit()
    except _UnavailableError:
        return None
    return ControlGroup(unit, memory_mb, tasks)


def _prepare_unit() -> str:
    """Make our systemd unit's group ready to hold groups with limits, and return its folder."""
    unit = _find_writable_unit()
    try:
        if not _missing_controllers(f"{unit}/cgroup.subtree_control"):
            return unit
        missing = _missing_controllers(f"{unit}/cgroup.controllers")
        if missing:
            raise _UnavailableError(
                f"the systemd unit was not given the {missing[0]} controller",
                "Use Delegate=yes, and check that the kernel has this controller switched on",
            )
        _move_processes_to_subgroup(unit)
        _write(f"{unit}/cgroup.subtree_control", " ".join(f"+{name}" for name in _CONTROLLERS))
    except OSError as error:
        raise _setup_error(str(error)) from error
    return unit


def _find_writable_unit() -> str:
    """Return the folder of our systemd unit's group. Raise _UnavailableError unless we may change it."""
    if not os.path.exists(f"{_CGROUP_MOUNT}/cgroup.controllers"):
        raise _UnavailableError(
            "this machine does not use version 2 of Linux's control groups",
            "To stop a bot that takes too much memory at once, use a machine that does",
        )
    unit = _find_delegated_unit()
    if unit is None:
        raise _UnavailableError(
            "pitspit was not started as a systemd system service with Delegate=yes",
            "To stop a bot that takes too much memory at once, start it that way",
        )
    if not os.access(unit, os.W_OK):
        raise _setup_error(f"{unit} is read-only")
    return unit


def _find_delegated_unit() -> str | None:
    """Return the folder of the delegated group that this process is in, directly or in a subgroup."""
    if sys.platform != "linux":
        return None
    with suppress(OSError):
        current_group = _read(_PROC_SELF_CGROUP).partition("0::")[2].strip()
        for group in (current_group, os.path.dirname(current_group)):
            # Checking the name rules out the top group of a container, which we must not rearrange.
            if not group.endswith((".service", ".scope")):
                continue
            folder = _CGROUP_MOUNT + group
            if _DELEGATION_ATTRIBUTES.intersection(os.listxattr(folder)):
                return folder
    return None


def _missing_controllers(path: str) -> list[str]:
    """Return the controllers that we need and that this file does not list."""
    listed = _read(path).split()
    return [name for name in _CONTROLLERS if name not in listed]


def _move_processes_to_subgroup(unit: str) -> None:
    """Empty the unit's group, because a group that holds processes cannot limit the groups below it.

    This may take several attempts. A process may start a child during one, and other launchers may be doing
    the same work.
    """
    for _ in range(_MAX_MOVE_ATTEMPTS):
        pids = _read(f"{unit}/cgroup.procs").split()
        if not pids:
            return
        os.makedirs(f"{unit}/{_REFEREE_SUBGROUP}", exist_ok=True)
        for pid in pids:
            with suppress(ProcessLookupError):
                _write(f"{unit}/{_REFEREE_SUBGROUP}/cgroup.procs", pid)


def _setup_error(detail: str) -> _UnavailableError:
    return _UnavailableError(
        f"pitspit cannot set one up in its systemd unit ({detail})",
        "Check that the unit has Delegate=yes and does not have ProtectControlGroups=yes",
    )


def _read(path: str) -> str:
    with open(path) as file:
        return file.read()


def _write(path: str, value: str) -> None:
    with open(path, "w") as file:
        file.write(value)
