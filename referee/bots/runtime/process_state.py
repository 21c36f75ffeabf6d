"""The state that a bot or a build starts in: its resource limits, umask and signals.

A process normally inherits these, but here none may come from the user's shell. Run as a script, this file
resets them and then runs the command:

    python -I -S process_state.py [COMMAND...]

The launcher also imports this module every time a bot starts, so it must import very little.
"""

import os
import resource
import signal
import sys

_UMASK = 0o022
_UNLIMITED = resource.RLIM_INFINITY
_KIB = 1024
_MIB = 1024 * 1024
_DOCS_LINK = "docs/reference/sandbox.md#the-same-start-from-every-shell"
# Each limit's name, with its soft and hard values. A program may raise its soft limit up to the hard one.
_STANDARD_LIMITS = {
    "STACK": (8 * _MIB, _UNLIMITED),
    "NOFILE": (1024, 4096),
    "AS": (_UNLIMITED, _UNLIMITED),
    "DATA": (_UNLIMITED, _UNLIMITED),
    "CPU": (_UNLIMITED, _UNLIMITED),
    "RTTIME": (_UNLIMITED, _UNLIMITED),
    "FSIZE": (_UNLIMITED, _UNLIMITED),
    "CORE": (0, 0),
    "MEMLOCK": (64 * _KIB, 64 * _KIB),
    "MSGQUEUE": (800 * _KIB, 800 * _KIB),
    "NICE": (0, 0),
    "RTPRIO": (0, 0),
}
# The kernel counts these over all of the user's processes, so no fixed value would suit every machine.
_PER_USER_LIMITS = ("NPROC", "SIGPENDING")
# What each limit is called in messages, and its flag for bash's ulimit.
_DESCRIPTIONS = {
    "STACK": ("stack size", "-s"),
    "NOFILE": ("open files", "-n"),
    "AS": ("address space", "-v"),
    "DATA": ("data size", "-d"),
    "CPU": ("processor time", "-t"),
    "RTTIME": ("real-time processor time", "-R"),
    "FSIZE": ("file size", "-f"),
    "MEMLOCK": ("locked memory", "-l"),
    "MSGQUEUE": ("message queues", "-q"),
    "NPROC": ("processes", "-u"),
    "SIGPENDING": ("pending signals", "-i"),
}


def reset() -> None:
    """Give this process the standard state, just before it becomes a bot or a build.

    Raise OSError if a hard limit is too low and cannot be raised.
    """
    os.umask(_UMASK)
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    unblock_signals()
    if sys.platform != "linux":
        return
    for name, (soft, hard) in _STANDARD_LIMITS.items():
        try:
            _set_limit(name, soft, hard)
        except ValueError as error:  # The hard limit here is lower, and we may not raise it.
            if _hard_limit_is_below(name, soft):
                raise PermissionError(0, _too_low_message(name, soft)) from error
            _set_limit(name, soft, _hard_limit(name))
    for name in _PER_USER_LIMITS:
        hard = _hard_limit(name)
        _set_limit(name, hard, hard)


def unblock_signals() -> None:
    """Unblock every signal for this thread, and for the processes that it starts."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def with_state_reset(command: list[str]) -> list[str]:
    """Return a command that resets its state and then runs `command`."""
    return [sys.executable, "-I", "-S", __file__, *command]


def limits_problem(tasks: int) -> str | None:
    """Say which hard limit is too low for a program with this many processes and threads.

    Return None if all of them are high enough.
    """
    import subprocess  # It is slow to import, and the launcher does not need it.

    if sys.platform != "linux":
        return None
    for name in _PER_USER_LIMITS:
        if _hard_limit_is_below(name, tasks):
            return _too_low_message(name, tasks)
    if not any(_hard_limit_is_below(name, soft) for name, (soft, _) in _STANDARD_LIMITS.items()):
        return None
    # Root can usually raise a hard limit, but not in every container. The only way to know is to try.
    result = subprocess.run(with_state_reset([]), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode != 0:
        return result.stderr.strip()
    return None


def limits_warning() -> str | None:
    """Return a warning about hard limits that are lower than usual, or None if there are none.

    With such a limit a bot starts as usual, but cannot raise its soft limit as far as on other machines.
    """
    if sys.platform != "linux":
        return None
    low_limits = []
    for name, (soft, hard) in _STANDARD_LIMITS.items():
        if _hard_limit_is_below(name, hard) and not _hard_limit_is_below(name, soft):
            low_limits.append(_describe_limit(name))
    if not low_limits:
        return None
    return (
        f"This shell has a low hard limit on {' and '.join(low_limits)}. Bots start as usual, but a bot that "
        f"raises its own limit may fail here. See {_DOCS_LINK}."
    )


def _resource_number(name: str) -> int:
    return int(getattr(resource, f"RLIMIT_{name}"))


def _set_limit(name: str, soft: int, hard: int) -> None:
    resource.setrlimit(_resource_number(name), (soft, hard))


def _hard_limit(name: str) -> int:
    _, hard = resource.getrlimit(_resource_number(name))
    return hard


def _hard_limit_is_below(name: str, needed: int) -> bool:
    hard = _hard_limit(name)
    if hard == _UNLIMITED:
        return False
    return needed == _UNLIMITED or hard < needed


def _describe_limit(name: str) -> str:
    description, flag = _DESCRIPTIONS[name]
    return f"{description} (ulimit -H {flag})"


def _too_low_message(name: str, needed: int) -> str:
    if needed == _UNLIMITED:
        amount = "unlimited"
    elif name in ("STACK", "MEMLOCK", "MSGQUEUE"):
        amount = f"at least {needed // _KIB} KiB"
    else:
        amount = f"at least {needed}"
    return (
        f"Bots and builds need the hard limit on {_describe_limit(name)} to be {amount}, and here it is "
        f"lower. Start pitspit from a shell that has not lowered it, or set Limit{name} in its systemd unit: "
        f"see {_DOCS_LINK}."
    )


def main() -> None:
    """Reset this process's state, then become the command on the command line, if there is one."""
    command = sys.argv[1:]
    try:
        reset()
    except OSError as error:
        sys.exit(error.strerror)
    if command:
        os.execv(command[0], command)


if __name__ == "__main__":
    main()
