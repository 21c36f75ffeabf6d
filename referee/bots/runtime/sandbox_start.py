"""The last steps of starting a sandbox, and finding out afterwards whether it really started.

These steps need open file descriptors, so they happen in the process that runs the command. The launcher
imports this module every time a bot starts, so it must import very little.
"""

import os

from referee.bots.runtime.cgroup import ControlGroup, new_group
from referee.bots.runtime.seccomp import system_call_filter

# This script fails in the same way as bubblewrap does when it cannot start, so it is reported the same way.
_PRINT_AND_FAIL = 'echo "$0" >&2; exit 1'
_MAX_STATUS_BYTES = 64 * 1024


class SandboxStart:
    """One run of a bubblewrap command, with a status pipe, a seccomp filter and a control group added.

    Run `command`, let it inherit `pass_fds`, and call `end` when it has ended. A command that is not
    bubblewrap is left as it is.
    """

    def __init__(self, command: list[str], group_limits: tuple[int, int] | None) -> None:
        """Prepare the command. `group_limits` is its control group's MiB and tasks, or None for no group."""
        self.command = command
        self.pass_fds: list[int] = []
        """The file descriptors that the command must inherit."""
        self._is_sandbox = os.path.basename(command[0]) == "bwrap"
        self._group: ControlGroup | None = None
        # A build's shell uses descriptor 3 itself. Only the first one that we open can be 3, and that is the
        # end that the command does not inherit.
        self._status_read_fd, status_write_fd = os.pipe()
        os.set_blocking(self._status_read_fd, False)
        self._fds_by_option = {"--json-status-fd": status_write_fd}
        if not self._is_sandbox:
            return

        self._open_seccomp_filter()
        options = []
        for option, fd in self._fds_by_option.items():
            options += [option, str(fd)]
            self.pass_fds.append(fd)
        self.command = [command[0], *options, *command[1:]]
        if group_limits is not None:
            self._add_control_group(*group_limits)

    def end(self, status: int | None) -> bool:
        """Clean up, and return True if the sandbox failed to start. Call this once, after the command ends.

        bubblewrap reports an exit code only for a program that it started, and the program cannot reach that
        report. An end by a signal proves nothing, because a bot can send one itself.
        """
        for fd in self._fds_by_option.values():
            os.close(fd)
        try:
            status_report = os.read(self._status_read_fd, _MAX_STATUS_BYTES)
        except BlockingIOError:
            status_report = b""
        finally:
            os.close(self._status_read_fd)
        if self._group is not None:
            self._group.remove()
        return self._is_sandbox and status == 1 and b'"exit-code"' not in status_report

    def _open_seccomp_filter(self) -> None:
        """Put the seccomp filter in a pipe for bubblewrap to read, if there is a filter for this machine."""
        filter_program = system_call_filter()
        if not filter_program:
            return
        read_fd, write_fd = os.pipe()
        self._fds_by_option["--seccomp"] = read_fd
        os.write(write_fd, filter_program)
        os.close(write_fd)

    def _add_control_group(self, memory_mb: int, tasks: int) -> None:
        """Make the command run in a new control group, if this process can use control groups."""
        try:
            self._group = new_group(memory_mb, tasks)
        except OSError as error:
            self.command = ["/bin/sh", "-c", _PRINT_AND_FAIL, f"cannot create a control group: {error}"]
            return
        if self._group is not None:
            self.command = self._group.wrap_command(self.command)
