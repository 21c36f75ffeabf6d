"""A running bot, as a table uses it: its transport, and its process if the referee started one.

Whoever opens a connection must close it. Closing finishes even if the task is cancelled.
"""

import os
import select
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import trio

from pitspit_sdk.protocol.messages import Cause
from referee.bots.runtime import launcher
from referee.bots.runtime.log import LogFollower, log_tail
from referee.bots.runtime.process_monitor import ProcessMonitor, ProcessTree
from referee.bots.runtime.process_start import ProcessPlan, StartedProcess, start_process
from referee.bots.runtime.transport import Transport
from referee.common.errors import MachineError
from referee.common.text import printable
from referee.games.rulings.records import Failure

EXIT_WAIT_S = 2.0
"""How long a bot gets to exit by itself, and how long its launcher gets to answer a request."""
_EXIT_WAIT_STEP_S = 0.05
_LAUNCHER_EXIT_WAIT_S = 10.0
# The number of processes that bubblewrap adds to a bot's.
_SANDBOX_PROCESSES = 2
# A shell and the sandbox both report a signal as an exit status: this number plus the signal's.
_SIGNAL_STATUS_BASE = 128


class Connection:
    """A connection to a bot that the user started by hand.

    The referee has only the transport, so most methods do nothing. `ProcessConnection` overrides them.
    """

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.is_greeted = False
        self.game_id = 0
        """The id of the last game that was announced to the bot."""

    async def begin_game(self, replay_name: str, log: Path | None = None) -> None:
        """Record what the bot prints from now on under this game, and in this log if one is given."""

    async def read_prints(self) -> str:
        """Return what the bot has printed in this game since the last call."""
        return ""

    def begin_turn(self) -> None:
        """Let the bot run, because it is about to be asked something."""

    def end_turn(self, was_slow: bool) -> None:
        """Record that the wait for the bot is over. After a slow wait, also check its resource limits."""

    def delay_caused_by_bot_s(self, step_s: float) -> float:
        """Return how long the bot's work kept the referee off its core, after a step of this length."""
        return 0.0

    def broken_limit(self) -> Failure | None:
        """Return the failure for a resource limit that the bot has broken, if there is one."""
        return None

    async def check_process(self) -> Failure | None:
        """Return a failure if the bot has ended or broken a limit. This is called often during a wait."""
        return None

    async def underlying_failure(self, failure: Failure) -> Failure:
        """Return what caused a failure of the transport, such as a crash, or else the failure itself."""
        return failure

    async def close(self, gently: bool) -> int | None:
        """Stop the bot.

        With `gently`, first give it time to exit by itself, and return its exit status if it does.
        """
        with trio.CancelScope(shield=True):
            self.transport.end_stream()
            await trio.sleep(0.1 if gently else 0)  # Let the last messages be sent.
            self.transport.close()
        return None


class ProcessConnection(Connection):
    """A connection to a bot that the referee started. `launcher.py` describes the launcher's messages."""

    def __init__(self, started: StartedProcess, tree: ProcessTree, monitor: ProcessMonitor) -> None:
        super().__init__(started.transport)
        self.tree = tree
        self._monitor = monitor
        self._launcher = started.launcher_process
        self._socket_folder = started.socket_folder
        self._log = started.log
        self._log_follower = started.log_follower
        self._prints_fd = started.prints_fd
        self._exit_status: int | None = None
        self._exit_report = b""
        """What the launcher has reported about how the bot ended."""
        self._unanswered_requests = 0
        self._launcher_reported_prints = False
        """Whether the launcher's last message was PRINTED, which it sends only once between two requests."""

        # The launcher sends PRINTED before it empties the pipe of prints. So if the two are registered in
        # this order, a single poll never misses a print.
        assert isinstance(self._launcher.stdout, trio.lowlevel.FdStream)
        self._prints_poller = select.poll()
        self._prints_poller.register(self._prints_fd, select.POLLIN)
        self._prints_poller.register(self._launcher.stdout.fileno(), select.POLLIN)
        monitor.add(tree)

    @classmethod
    async def open(cls, plan: ProcessPlan, monitor: ProcessMonitor) -> "ProcessConnection":
        """Start a bot's process, add it to the monitor, and return the connection to it."""
        started = await start_process(plan, monitor.core)
        tree = ProcessTree(
            root_pid=started.launcher_process.pid,
            limits=plan.config.settings.limits,
            helper_processes=_SANDBOX_PROCESSES if plan.config.sandbox else 0,
            core=monitor.core,
        )
        return cls(started, tree, monitor)

    async def begin_game(self, replay_name: str, log: Path | None = None) -> None:
        if log is not None:
            self._log = log.absolute()
        self.transport.end_game()
        await self._ask_launcher(os.fsencode(f"{self._log}\0{replay_name}\0"))
        self.transport.begin_game(self._log, replay_name)
        self._log_follower = LogFollower(self._log, replay_name)

    async def read_prints(self) -> str:
        transport_has_prints = self.transport.take_print_flag()
        launcher_has_prints = self._launcher_reported_prints or self._prints_poller.poll(0)
        # If the launcher has left a request unanswered, we do not wait for it again until the next game.
        if launcher_has_prints and not self._unanswered_requests:
            await self._ask_launcher(launcher.FLUSH)
        elif not transport_has_prints:
            return ""
        return self._log_follower.read_new()

    def begin_turn(self) -> None:
        self._monitor.check_before_question()
        if self.tree.limit_failure is None:
            self.tree.begin_turn()

    def end_turn(self, was_slow: bool) -> None:
        if was_slow:
            self.tree.check_limits()
        self.tree.end_turn()

    def delay_caused_by_bot_s(self, step_s: float) -> float:
        # The bot is to blame only as far as both are true: it used the core for longer than the step, and
        # the referee was waiting for the core.
        bot_extra_cpu_s = self.tree.count_cpu() - step_s
        referee_queued_s = self._monitor.count_queued_time()
        return max(0.0, min(bot_extra_cpu_s, referee_queued_s))

    def broken_limit(self) -> Failure | None:
        return self.tree.limit_failure

    async def check_process(self) -> Failure | None:
        self._monitor.check_while_waiting()
        if self.tree.limit_failure is None and self._launcher.returncode is not None:
            return await self._crash_failure()
        return self.tree.limit_failure

    async def underlying_failure(self, failure: Failure) -> Failure:
        if failure.cause is Cause.STREAM_CLOSED and await self._wait_for_exit():
            return await self._crash_failure()
        if self.tree.limit_failure is not None:
            return self.tree.limit_failure
        return failure

    async def close(self, gently: bool) -> int | None:
        try:
            self.transport.end_stream()
            if gently:
                self.begin_turn()  # A paused bot could not exit.
                if await self._wait_for_exit():
                    await self._read_exit_status()
        finally:
            with trio.CancelScope(shield=True):
                self.tree.count_cpu()
                self._monitor.remove(self.tree)
                await self._stop_launcher()
                os.close(self._prints_fd)
                self.transport.close()
                if self._socket_folder is not None:
                    shutil.rmtree(self._socket_folder, ignore_errors=True)
        return self._exit_status

    async def _stop_launcher(self) -> None:
        """Close the launcher's input, which makes it kill the bot and exit. Kill it if it does not exit."""
        assert self._launcher.stdin is not None and self._launcher.stdout is not None
        await self._launcher.stdin.aclose()
        with trio.move_on_after(_LAUNCHER_EXIT_WAIT_S):
            await self._launcher.wait()
        if self._launcher.returncode is None:
            self._launcher.kill()
            await self._launcher.wait()
        await self._launcher.stdout.aclose()

    async def _wait_for_exit(self) -> bool:
        """Wait up to EXIT_WAIT_S for the bot and its launcher to exit. Return whether they did.

        The wait is made of short steps. That way the limits are still checked, and a stall of the referee
        does not use up the bot's time.
        """
        for _ in range(int(EXIT_WAIT_S / _EXIT_WAIT_STEP_S)):
            with trio.move_on_after(_EXIT_WAIT_STEP_S):
                await self._launcher.wait()
                return True
            self._monitor.check_while_waiting()
        return False

    async def _ask_launcher(self, request: bytes) -> None:
        """Send the launcher a request, and wait up to EXIT_WAIT_S for it to be done."""
        assert self._launcher.stdin is not None
        # If the pipe is broken, the launcher has ended. The bot's next turn will show that.
        with suppress(trio.BrokenResourceError):
            await self._launcher.stdin.send_all(request)
            self._unanswered_requests += 1
            with trio.move_on_after(EXIT_WAIT_S):
                while self._unanswered_requests:
                    if not await self._read_from_launcher():
                        break

    async def _read_from_launcher(self) -> bool:
        """Wait for the launcher's next messages, and record them. Return False if it has ended."""
        assert self._launcher.stdout is not None
        received = await self._launcher.stdout.receive_some()
        self._launcher_reported_prints = received.endswith(launcher.PRINTED)
        self._unanswered_requests -= received.count(launcher.DONE)
        self._exit_report += received.replace(launcher.DONE, b"").replace(launcher.PRINTED, b"")
        return bool(received)

    async def _read_exit_status(self) -> None:
        """Store the bot's exit status, if the launcher reports one. Raise MachineError if it never ran."""
        while not self._exit_report:
            if not await self._read_from_launcher():
                return
        if self._exit_report == launcher.NEVER_STARTED:
            last_line = log_tail(self._log).rpartition("\n")[2]
            reason = printable(last_line, 300)
            raise MachineError(f"The sandbox or the shell for a bot failed to start ({reason}).")
        self._exit_status = int(self._exit_report)

    async def _crash_failure(self) -> Failure:
        """Return the failure of a bot that has exited. Raise MachineError if it was not the bot's fault."""
        await self._read_exit_status()
        if self._exit_status is None:
            raise MachineError(
                "Something killed the process that pitspit uses to run a bot, so no bot is to blame."
            )
        return Failure(Cause.CRASH, describe_exit(self._exit_status))


def describe_exit(status: int) -> str:
    """Describe an exit status in words that can follow a bot's name, such as "exited with status 1"."""
    signal_names = {int(number): number.name for number in signal.Signals}
    if status < 0:
        name = signal_names.get(-status, f"signal {-status}")
        return f"was killed by {name}"
    signal_number = status - _SIGNAL_STATUS_BASE
    if signal_number in signal_names:
        return f"exited with status {status} ({signal_names[signal_number]})"
    return f"exited with status {status}"
