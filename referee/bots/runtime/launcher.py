"""The parent of one bot. It keeps the bot's log, and leaves no process of the bot's behind.

    python -I -S launcher.py LOG REPLAY LOG_BYTES CORE SOCKET PIPES MEMORY_MB TASKS COMMAND...

PIPES ends with the descriptors of both ends of the pipe for the bot's prints. Before those it may have two
that the command gets as 3 and 4.

Standard input is a pipe of orders from the referee. An order is the LOG and REPLAY of a further game, each
ending in a null, or FLUSH. It is answered NOTED once all that the bot printed before it is in the log. The
launcher says PRINTED before it takes the first print after each order.

When standard input closes, however the referee ended, the bot and all its descendants are killed. If the bot
ends first, its exit status is printed, or NEVER_STARTED. This is a process apart because forking one that has
loaded grpcio is unsafe, and because it must outlive `kill -9` of the referee.
"""

import fcntl
import os
import select
import signal
import sys
from contextlib import suppress

if __name__ == "__main__":
    sys.path.append(os.path.abspath(os.path.join(__file__, "../../../..")))  # the folder that holds `referee`

from referee.bots.runtime import linux, process_state
from referee.bots.runtime.log import CappedLog
from referee.bots.runtime.sandbox_start import SandboxStart

_CHUNK_BYTES = 1 << 16
NEVER_STARTED, NOTED, PRINTED = b"!", b".", b"p"
FLUSH = b"\0\0"


def _renumbered(descriptors: list[int]) -> list[int]:
    """From 3, since a shell takes only one digit."""
    copies = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, 10) for descriptor in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for number, copy in enumerate(copies, start=3):
        os.dup2(copy, number)
        os.close(copy)
    return list(range(3, 3 + len(copies)))


def _start(command: list[str], passed: list[int], output: int) -> tuple[int, bool]:
    """The bot's process id, and whether the shell or sandbox that it begins with could be run."""
    failures, failure = os.pipe()  # a successful exec closes it
    if pid := os.fork():
        os.close(failure)
        return pid, not os.read(failures, 1)
    try:
        for descriptor in passed:
            os.set_inheritable(descriptor, True)
        os.setpgid(0, 0)
        linux.die_with_parent()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        process_state.reset()
        os.execvp(command[0], command)
    except OSError as error:
        os.write(output, f"Cannot run {command[0]}: {error.strerror}\n".encode(errors="replace"))
    finally:
        os.write(failure, NEVER_STARTED)
        os._exit(1)


def _report(word: bytes) -> None:
    with suppress(OSError):
        os.write(1, word)


def _supervise(bot: int, output: int, wakeups: int, log: CappedLog) -> int | None:
    """The bot's exit status, or None if the referee let go first."""
    order = b""
    has_reported_print = False
    while True:
        readable = select.select([0, output, wakeups], [], [])[0]
        if output in readable:
            if not has_reported_print:
                _report(PRINTED)
                has_reported_print = True
            log.write(os.read(output, _CHUNK_BYTES))
        if 0 in readable and (more := os.read(0, _CHUNK_BYTES)):
            order += more
            while order.count(b"\0") >= 2:
                path, replay_name, order = order.split(b"\0", 2)
                if path:
                    log.begin_game(os.fsdecode(path), replay_name.decode())
                _report(NOTED)
                has_reported_print = False
            continue
        if wakeups in readable:
            if signal.SIGTERM in os.read(wakeups, _CHUNK_BYTES):
                return None
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == bot:
                    return os.waitstatus_to_exitcode(ended[1])
        if 0 in readable:
            return None


def _kill(target: int) -> None:
    with suppress(OSError):
        os.kill(target, signal.SIGKILL)


def _kill_descendants(bot: int) -> None:
    _kill(-bot)
    try:
        # A killed process's children become ours, so each round reaches one generation further.
        while True:
            for child in linux.children_of(os.getpid()):
                _kill(-child)
                _kill(child)
            if not os.waitpid(-1, os.WNOHANG)[0]:
                select.select([], [], [], 0.001)
    except ChildProcessError:
        return


def main() -> None:
    log_path, replay_name, log_bytes, core, socket_path, pipes, memory_mb, tasks, *command = sys.argv[1:]
    *bots_pipes, output, bot_output = _renumbered([int(descriptor) for descriptor in pipes.split()])
    for descriptor in (output, bot_output):
        os.set_inheritable(descriptor, False)
    log = CappedLog(log_path, int(log_bytes), replay_name)
    process_state.unblock_signals()  # with SIGCHLD blocked, it would never hear that the bot has ended
    linux.adopt_orphans()
    linux.pin(os.getpid(), int(core) if core else None)
    wakeups, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)

    sandbox = SandboxStart(command, (int(memory_mb), int(tasks)))
    bot, ran = _start(sandbox.command, sandbox.passed + bots_pipes, bot_output)
    for descriptor in bots_pipes:
        os.close(descriptor)
    try:
        status = _supervise(bot, output, wakeups, log)
    finally:
        _kill_descendants(bot)
    while select.select([output], [], [], 0)[0]:
        log.write(os.read(output, _CHUNK_BYTES))
    log.close()
    # The referee may be gone, and then nobody else would tidy up.
    with suppress(OSError):
        os.unlink(socket_path)
    with suppress(OSError):
        os.rmdir(os.path.dirname(socket_path))
    with suppress(OSError):
        failed = sandbox.end(status) or not ran
        os.write(1, NEVER_STARTED if failed else b"" if status is None else str(status).encode())


if __name__ == "__main__":
    main()
