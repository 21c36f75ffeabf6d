"""The launcher: a small process that is the parent of one bot. It writes the bot's log and cleans up.

    python -I -S launcher.py LOG REPLAY LOG_BYTES CORE SOCKET PIPES MEMORY_MB TASKS COMMAND...

    LOG, LOG_BYTES    The path of the log, and the size at which it is cut.
    REPLAY            The name of the first game's replay, which marks that game in the log.
    CORE              The core to run on, or "".
    SOCKET            The path of the gRPC socket, to remove at the end, or "".
    PIPES             File descriptors, separated by spaces. The last two are the ends of the pipe for the
                      bot's prints. For JSON lines two more come first, which COMMAND gets as 3 and 4.
    MEMORY_MB, TASKS  The limits of the bot's control group.

How it works. The launcher starts COMMAND, and copies what it prints to the log. Meanwhile it reads requests
from the referee on standard input. A request is either FLUSH, or the LOG and REPLAY of the next game, each
followed by a null byte. On standard output it sends:

- DONE for each request;
- PRINTED before it reads the bot's first print since the last request;
- last of all, if the bot ended by itself, its exit status in digits, or NEVER_STARTED.

Invariants:

- When DONE is sent, everything that the bot printed before the request is in the log.
- No process of the bot outlives the launcher. Orphans become the launcher's children. It kills all its
  descendants when the bot ends, on SIGTERM, and when standard input closes, however the referee ended.

The launcher is a separate process for two reasons. It is unsafe to fork a process that has loaded grpcio,
and the cleanup must happen even after `kill -9` of the referee. One starts for every bot, so it must import
very little.
"""

import fcntl
import os
import select
import signal
import sys
from contextlib import suppress

if __name__ == "__main__":
    # With -I -S, the folder that holds `referee` is not on the path.
    sys.path.append(os.path.abspath(os.path.join(__file__, "../../../..")))

from referee.bots.runtime import linux, process_state
from referee.bots.runtime.capped_log import CappedLog
from referee.bots.runtime.sandbox_start import SandboxStart

# The request that names no new game.
FLUSH = b"\0\0"
# The launcher's messages to the referee.
DONE = b"."
PRINTED = b"p"
NEVER_STARTED = b"!"

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_CHUNK_BYTES = 64 * 1024


def main() -> None:
    """Run one bot until it ends or the referee lets go of it, then clean up and report."""
    log_path, replay_name, log_bytes, core, socket_path, pipes, memory_mb, tasks, *command = sys.argv[1:]
    pipe_fds = _renumber_from_3([int(fd) for fd in pipes.split()])
    *transport_fds, prints_read_fd, prints_write_fd = pipe_fds
    os.set_inheritable(prints_read_fd, False)
    os.set_inheritable(prints_write_fd, False)
    log = CappedLog(log_path, int(log_bytes), replay_name)
    process_state.unblock_signals()  # With SIGCHLD blocked, we would never learn that the bot has ended.
    linux.adopt_orphans()
    linux.pin(os.getpid(), int(core) if core else None)
    signals_fd = _open_signal_pipe()

    sandbox = SandboxStart(command, group_limits=(int(memory_mb), int(tasks)))
    bot_pid, command_started = _start_bot(sandbox.command, sandbox.pass_fds + transport_fds, prints_write_fd)
    for fd in transport_fds:
        os.close(fd)
    try:
        status = _supervise(bot_pid, prints_read_fd, signals_fd, log)
    finally:
        _kill_descendants(bot_pid)

    _copy_remaining_prints(prints_read_fd, log)
    log.close()
    _remove_socket(socket_path)
    with suppress(OSError):
        sandbox_failed = sandbox.end(status)
        if sandbox_failed or not command_started:
            _send(NEVER_STARTED)
        elif status is not None:
            _send(str(status).encode())


def _renumber_from_3(fds: list[int]) -> list[int]:
    """Move these file descriptors to 3, 4 and so on, and return their new numbers.

    A shell's redirections take only descriptors of one digit.
    """
    copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in fds]
    for fd in fds:
        os.close(fd)
    new_fds = []
    for new_fd, copy in enumerate(copies, start=3):
        os.dup2(copy, new_fd)
        os.close(copy)
        new_fds.append(new_fd)
    return new_fds


def _open_signal_pipe() -> int:
    """Return a file descriptor that gets the signal's number whenever SIGCHLD or SIGTERM arrives."""
    read_fd, write_fd = os.pipe()
    os.set_blocking(write_fd, False)
    signal.set_wakeup_fd(write_fd, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)  # Python writes to the pipe only for signals with a handler.
    return read_fd


def _start_bot(command: list[str], inherited_fds: list[int], prints_fd: int) -> tuple[int, bool]:
    """Run the command in a child process.

    Return the child's process id, and whether the command's first program (a shell or the sandbox) started.
    """
    # A successful exec closes this pipe. The child writes to it only if it fails.
    failure_read_fd, failure_write_fd = os.pipe()
    pid = os.fork()
    if pid != 0:
        os.close(failure_write_fd)
        failure_report = os.read(failure_read_fd, 1)
        return pid, not failure_report

    # The rest runs in the child, and never returns.
    try:
        for fd in inherited_fds:
            os.set_inheritable(fd, True)
        os.setpgid(0, 0)
        linux.die_with_parent()
        os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
        os.dup2(prints_fd, _STDOUT)
        os.dup2(prints_fd, _STDERR)
        process_state.reset()
        os.execvp(command[0], command)
    except OSError as error:
        os.write(prints_fd, f"Cannot run {command[0]}: {error.strerror}\n".encode(errors="replace"))
    finally:
        os.write(failure_write_fd, NEVER_STARTED)
        os._exit(1)


def _supervise(bot_pid: int, prints_fd: int, signals_fd: int, log: CappedLog) -> int | None:
    """Copy the bot's prints to the log, and answer the referee's requests, until the bot ends.

    Return the bot's exit status. Return None if standard input closes or SIGTERM arrives first.
    """
    requests = b""
    has_reported_print = False
    while True:
        readable, _, _ = select.select([_STDIN, prints_fd, signals_fd], [], [])

        # Prints are handled before requests, so that they are in the log when DONE is sent.
        if prints_fd in readable:
            if not has_reported_print:
                _send(PRINTED)
                has_reported_print = True
            log.write(os.read(prints_fd, _CHUNK_BYTES))

        input_has_closed = False
        if _STDIN in readable:
            received = os.read(_STDIN, _CHUNK_BYTES)
            if received:
                requests += received
                while requests.count(b"\0") >= 2:
                    log_path, replay_name, requests = requests.split(b"\0", 2)
                    if log_path:
                        log.begin_game(os.fsdecode(log_path), replay_name.decode())
                    _send(DONE)
                    has_reported_print = False
                continue
            input_has_closed = True

        if signals_fd in readable:
            if signal.SIGTERM in os.read(signals_fd, _CHUNK_BYTES):
                return None
            status = _reap_children(bot_pid)
            if status is not None:
                return status

        if input_has_closed:
            return None


def _reap_children(bot_pid: int) -> int | None:
    """Collect the children that have ended. Return the bot's exit status if it is one of them."""
    while True:
        pid, wait_status = os.waitpid(-1, os.WNOHANG)
        if pid == 0:
            return None
        if pid == bot_pid:
            return os.waitstatus_to_exitcode(wait_status)


def _send(message: bytes) -> None:
    """Send a message to the referee, if it is still there."""
    with suppress(OSError):
        os.write(_STDOUT, message)


def _kill_descendants(bot_pid: int) -> None:
    """Kill every process below the launcher, and wait until none is left."""
    _kill(-bot_pid)
    try:
        # The children of a killed process become ours, so each round reaches one more generation.
        while True:
            for child_pid in linux.children_of(os.getpid()):
                _kill(-child_pid)
                _kill(child_pid)
            ended_pid, _ = os.waitpid(-1, os.WNOHANG)
            if ended_pid == 0:
                select.select([], [], [], 0.001)  # Sleep for a millisecond.
    except ChildProcessError:  # There are no children left.
        return


def _kill(pid: int) -> None:
    """Kill a process, if it exists. A negative number names a process group."""
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)


def _copy_remaining_prints(prints_fd: int, log: CappedLog) -> None:
    while True:
        readable, _, _ = select.select([prints_fd], [], [], 0)
        if not readable:
            return
        log.write(os.read(prints_fd, _CHUNK_BYTES))


def _remove_socket(socket_path: str) -> None:
    """Remove the gRPC socket and its folder. If the referee has been killed, nobody else would."""
    with suppress(OSError):
        os.unlink(socket_path)
    with suppress(OSError):
        os.rmdir(os.path.dirname(socket_path))


if __name__ == "__main__":
    main()
