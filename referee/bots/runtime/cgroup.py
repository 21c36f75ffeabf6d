"""A control group for one bot or build, inside a systemd unit that has `Delegate=yes`.

The kernel's limits on the group lie above the limits that the referee watches, so that a ruling can still
name the cause. The launcher loads this at every start of a bot, so it imports little.
"""

import errno
import os
import time
from contextlib import suppress

_MOUNT, _OWN = "/sys/fs/cgroup", "/proc/self/cgroup"
_DELEGATION_MARKS = {"user.delegate", "trusted.delegate"}  # extended attributes that systemd sets
_CONTROLLERS = ("memory", "pids")
_OUR_SUBGROUP = "main"
_MOST_MOVING_ROUNDS = 20
_REMOVAL_ROUNDS, _REMOVAL_PAUSE_S = 100, 0.01
# The command never runs outside its group. Status 1 is also what bubblewrap gives when it cannot start.
_JOIN_AND_RUN = 'echo 0 >"$0/cgroup.procs" || exit 1; exec "$@"'
_RECIPE = "docs/reference/sandbox.md#a-control-group"


class _UnavailableError(Exception):
    """No control group can be had. The text says why, and what to do."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"No control group is in force, because {reason}. {advice}: see {_RECIPE}.")


def control_group_status() -> str:
    """Say in one or two sentences whether bots and builds get control groups, and if not, what to do."""
    return control_group_problem() or (
        "A control group is in force: the kernel limits the memory of each bot and build on this machine."
    )


def control_group_problem() -> str | None:
    """Run a program in a new control group. Return None if that works, or else why not and what to do."""
    import subprocess  # slow to load, and the launcher does not need it

    try:
        group = Group(_prepared_unit(), memory_mb=64, tasks=16)
    except _UnavailableError as error:
        return str(error)
    except OSError as error:
        return str(_refused(str(error)))
    trial = subprocess.run(group.holding(["/bin/sh", "-c", ":"]), capture_output=True, text=True)
    group.remove()
    if trial.returncode != 0:
        return str(_refused(trial.stderr.strip()))
    return None


def is_delegated() -> bool:
    """Whether this process is in a systemd unit that has Delegate=yes."""
    return _delegated_unit() is not None


class Group:
    def __init__(self, parent: str, memory_mb: int, tasks: int) -> None:
        """Create the group. Raises OSError if it cannot be given its limits."""
        self._path = f"{parent}/pitspit-{os.urandom(8).hex()}"
        os.mkdir(self._path)
        try:
            _write(f"{self._path}/memory.max", str(memory_mb << 20))
            _write(f"{self._path}/pids.max", str(tasks))
            swap_limit = f"{self._path}/memory.swap.max"
            if os.path.exists(swap_limit):  # a kernel that does not count swap has no such file
                _write(swap_limit, "0")
        except OSError:
            self.remove()
            raise

    def holding(self, command: list[str]) -> list[str]:
        """Return a command that joins the group and then runs `command`."""
        return ["/bin/sh", "-c", _JOIN_AND_RUN, self._path, *command]

    def remove(self) -> None:
        """Remove the group. Processes that were just killed may need a moment to leave it."""
        for _ in range(_REMOVAL_ROUNDS):
            try:
                return os.rmdir(self._path)
            except OSError as error:
                if error.errno != errno.EBUSY:
                    return
            time.sleep(_REMOVAL_PAUSE_S)


def new_group(memory_mb: int, tasks: int) -> Group | None:
    """Create a group, or return None if this process can have none. Raises OSError if creating it fails."""
    try:
        unit = _prepared_unit()
    except _UnavailableError:
        return None
    return Group(unit, memory_mb, tasks)


def _prepared_unit() -> str:
    """Return the folder of our systemd unit's group, after making it ready to hold groups with limits."""
    unit = _writable_unit()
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
        raise _refused(str(error)) from error
    return unit


def _writable_unit() -> str:
    """Return the folder of our systemd unit's group, if it is ours to change."""
    if not os.path.exists(f"{_MOUNT}/cgroup.controllers"):
        raise _UnavailableError(
            "this machine does not use version 2 of Linux's control groups",
            "To stop a bot that takes too much memory at once, use a machine that does",
        )
    unit = _delegated_unit()
    if unit is None:
        raise _UnavailableError(
            "pitspit was not started as a systemd system service with Delegate=yes",
            "To stop a bot that takes too much memory at once, start it that way",
        )
    if not os.access(unit, os.W_OK):
        raise _refused(f"{unit} is read-only")
    return unit


def _delegated_unit() -> str | None:
    """Return the folder of the delegated group that this process is in, directly or in a subgroup."""
    with suppress(OSError):
        own = _read(_OWN).partition("0::")[2].strip()
        for group in (own, os.path.dirname(own)):
            # The name rules out the top group of a container, which is not ours to rearrange.
            is_unit = group.endswith((".service", ".scope"))
            if is_unit and _DELEGATION_MARKS.intersection(os.listxattr(_MOUNT + group)):
                return _MOUNT + group
    return None


def _missing_controllers(path: str) -> list[str]:
    listed = _read(path).split()
    return [name for name in _CONTROLLERS if name not in listed]


def _move_processes_to_subgroup(unit: str) -> None:
    """Empty the unit's own group, because a group that holds processes cannot limit the groups below it.

    A process may start a child during a round, and other launchers may be doing the same work.
    """
    for _ in range(_MOST_MOVING_ROUNDS):
        pids = _read(f"{unit}/cgroup.procs").split()
        if not pids:
            return
        os.makedirs(f"{unit}/{_OUR_SUBGROUP}", exist_ok=True)
        for pid in pids:
            with suppress(ProcessLookupError):
                _write(f"{unit}/{_OUR_SUBGROUP}/cgroup.procs", pid)


def _refused(detail: str) -> _UnavailableError:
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
