"""What a bot or a build inherits: its resource limits, umask and signals. None comes from the user's shell.

    python -I -S process_state.py [COMMAND...]

This resets them and runs the command. The launcher loads this file too, so it imports little.
"""

import os
import resource
import signal
import sys

_UMASK = 0o022
_UNLIMITED = resource.RLIM_INFINITY
_KIB, _MIB = 1024, 1024 * 1024
# Each limit's name, with its soft and hard values. A program may raise its soft limit up to the hard one.
_LIMITS = {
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
_SHARED_LIMITS = ("NPROC", "SIGPENDING")
# What each is called in words, and its flag for bash's ulimit.
_WORDS = {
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
    """Give this process the standard state, just before it becomes a bot or a build. Raises OSError."""
    os.umask(_UMASK)
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    unblock_signals()
    if sys.platform != "linux":
        return
    for name, (soft, hard) in _LIMITS.items():
        try:
            resource.setrlimit(_kind(name), (soft, hard))
        except ValueError as error:  # the hard limit here is lower, and may not be raised
            if _is_below(_hard_limit(name), soft):
                raise PermissionError(0, _too_low(name, soft)) from error
            resource.setrlimit(_kind(name), (soft, _hard_limit(name)))
    for name in _SHARED_LIMITS:
        hard = _hard_limit(name)
        resource.setrlimit(_kind(name), (hard, hard))


def unblock_signals() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def after_reset(command: list[str]) -> list[str]:
    """Return a command that resets its own state and then runs `command`."""
    return [sys.executable, "-I", "-S", __file__, *command]


def limits_problem(tasks: int) -> str | None:
    """Say which hard limit is too low for a program with this many processes and threads, if any is."""
    import subprocess  # slow to load, and the launcher does not need it

    if sys.platform != "linux":
        return None
    for name in _SHARED_LIMITS:
        if _is_below(_hard_limit(name), tasks):
            return _too_low(name, tasks)
    if not any(_is_below(_hard_limit(name), soft) for name, (soft, _) in _LIMITS.items()):
        return None
    # Root can usually raise a hard limit, but not in every container. Only a trial can tell.
    trial = subprocess.run(after_reset([]), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return trial.stderr.strip() if trial.returncode != 0 else None


def limits_warning() -> str | None:
    """Say which limits a bot starts with as usual, but may be unable to raise as far as on other machines."""
    if sys.platform != "linux":
        return None
    lowered = []
    for name, (soft, hard) in _LIMITS.items():
        if _is_below(_hard_limit(name), hard) and not _is_below(_hard_limit(name), soft):
            words, flag = _WORDS[name]
            lowered.append(f"{words} (ulimit -H {flag})")
    if not lowered:
        return None
    return (
        f"This shell has a low hard limit on {' and '.join(lowered)}. Bots start as usual, but a bot that "
        "raises its own limit may fail here. See docs/reference/sandbox.md#the-same-start-from-every-shell."
    )


def _kind(name: str) -> int:
    return int(getattr(resource, f"RLIMIT_{name}"))


def _hard_limit(name: str) -> int:
    return resource.getrlimit(_kind(name))[1]


def _is_below(limit: int, wanted: int) -> bool:
    if limit == _UNLIMITED:
        return False
    return wanted == _UNLIMITED or limit < wanted


def _too_low(name: str, wanted: int) -> str:
    words, flag = _WORDS[name]
    if wanted == _UNLIMITED:
        needed = "unlimited"
    elif name in ("STACK", "MEMLOCK", "MSGQUEUE"):
        needed = f"at least {wanted // _KIB} KiB"
    else:
        needed = f"at least {wanted}"
    return (
        f"Bots and builds need the hard limit on {words} (ulimit -H {flag}) to be {needed}, and here it is "
        f"lower. Start pitspit from a shell that has not lowered it, or set Limit{name} in its systemd unit: "
        "see docs/reference/sandbox.md#the-same-start-from-every-shell."
    )


def main() -> None:
    command = sys.argv[1:]
    try:
        reset()
    except OSError as error:
        sys.exit(error.strerror)
    if command:
        os.execv(command[0], command)


if __name__ == "__main__":
    main()
