"""Starting a sandbox, and telling its own failure from its program's. The launcher loads this."""

import os

from referee.bots.runtime.cgroup import Group, new_group
from referee.bots.runtime.seccomp import call_filter

# Fails as bubblewrap does when it cannot start, so that the failure is reported in the same way.
_FAIL = 'echo "$0" >&2; exit 1'


class SandboxStart:
    """A command that is no sandbox is left as it is."""

    def __init__(self, command: list[str], group_limits: tuple[int, int] | None) -> None:
        """`group_limits` is the MiB and the threads that its control group allows, or None for no group."""
        self._is_sandbox = os.path.basename(command[0]) == "bwrap"
        self._reports, writer = os.pipe()  # only the first can be 3, which a build's shell takes
        os.set_blocking(self._reports, False)
        self._handed = {"--json-status-fd": writer}
        self.command = command
        self.passed: list[int] = []
        """The command must inherit these descriptors."""
        self._group: Group | None = None
        if not self._is_sandbox:
            return
        if program := call_filter():
            self._handed["--seccomp"], feeder = os.pipe()
            os.write(feeder, program)
            os.close(feeder)
        self.passed = list(self._handed.values())
        options = [word for option, descriptor in self._handed.items() for word in (option, str(descriptor))]
        self.command = [command[0], *options, *command[1:]]
        if group_limits is None:
            return
        try:
            self._group = new_group(*group_limits)
        except OSError as error:
            self.command = ["/bin/sh", "-c", _FAIL, f"cannot create a control group: {error}"]
        if self._group is not None:
            self.command = self._group.holding(self.command)

    def end(self, status: int | None) -> bool:
        """Call it once, when the command has ended. Says whether the sandbox never started.

        bubblewrap reports an exit code only for a program that it started, and out of that program's reach.
        A signal proves nothing: a bot can send one itself.
        """
        for descriptor in self._handed.values():
            os.close(descriptor)
        try:
            reports = os.read(self._reports, 1 << 16)
        except BlockingIOError:
            reports = b""
        finally:
            os.close(self._reports)
        if self._group is not None:
            self._group.remove()
        return self._is_sandbox and status == 1 and b'"exit-code"' not in reports
