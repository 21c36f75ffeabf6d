"""A running bot and its stream. Whoever opens a connection closes it; closing survives cancellation."""

import errno
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from pitspit_sdk.protocol.messages import Cause
from referee.bots.runtime import launcher
from referee.bots.runtime.line_transport import LineTransport
from referee.bots.runtime.log import LogFollower, log_tail
from referee.bots.runtime.process_monitor import ProcessMonitor, Tree
from referee.bots.runtime.program import Program
from referee.bots.runtime.run_config import RunConfig
from referee.bots.runtime.sandbox import kernel_bounds
from referee.bots.runtime.transport import Transport
from referee.common.errors import MachineError
from referee.common.text import printable
from referee.games.rulings.records import Failure

EXIT_WAIT_S = 2.0
_LAUNCHER_WAIT_S = 10.0
_SANDBOX_PROCESSES = 2
_SIGNAL_STATUS = 128
# A socket's path holds about 100 bytes, and an address must survive being read as a URI.
_MAX_TEMP_BYTES = 60


class Connection:
    """A stream with no process of ours behind it: a bot started by hand."""

    def __init__(self, link: Transport) -> None:
        self.link = link
        self.is_greeted = False
        self.game_id = 0
        """The last that it was sent."""

    async def begin_game(self, replay_name: str, log: Path | None = None) -> None:
        """What the bot prints from now on belongs to this game, and to this log if one is given."""

    async def read_prints(self) -> str:
        """Return what the bot has printed in this game since the last call."""
        return ""

    def begin_turn(self) -> None:
        """The bot is about to be asked something."""

    def end_turn(self, was_slow: bool) -> None:
        """Its reply has come."""

    def crowding_s(self, step_s: float) -> float:
        """Called after each step of a wait: how much of its overrun the bot's own work caused."""
        return 0.0

    def broken_limit(self) -> Failure | None:
        return None

    async def check(self) -> Failure | None:
        """Called again and again during a wait: has the bot ended, or broken a limit?"""
        return None

    async def explain(self, failure: Failure) -> Failure:
        """The cause behind a failure of the stream, if there is a better one."""
        return failure

    async def close(self, gently: bool) -> int | None:
        """End the bot. `gently` lets it exit by itself first, and returns its exit status if it does."""
        with trio.CancelScope(shield=True):
            self.link.end_stream()
            await trio.sleep(0.1 if gently else 0)  # for the last messages to leave
            self.link.close()
        return None


@dataclass(frozen=True)
class ProcessPlan:
    """All that is needed to start a bot's process, as often as need be."""

    program: Program
    config: RunConfig
    log: Path
    replay_name: str = ""
    """Of its first game."""


class ProcessConnection(Connection):
    def __init__(
        self,
        link: Transport,
        process: trio.Process,
        tree: Tree,
        watch: ProcessMonitor,
        folder: Path | None,
        log: Path,
        follower: LogFollower,
        prints_pipe: int,
    ) -> None:
        """`prints_pipe` is the pipe that the launcher reads the bot's prints from. It is only polled here."""
        super().__init__(link)
        assert isinstance(process.stdout, trio.lowlevel.FdStream)
        self._process = process
        self.tree = tree
        self._watch = watch
        self._folder, self._log = folder, log
        self._status: int | None = None
        self._report = b""
        """What the launcher has printed of the bot's end."""
        self._unanswered_orders = 0
        self._heard_of_prints = False
        """Whether the launcher's last word was PRINTED, which it says only once between two orders."""
        self._follower = follower
        self._prints_pipe = prints_pipe
        # The launcher says PRINTED before it empties the pipe. So in this order, one poll misses no print.
        self._print_signs = select.poll()
        self._print_signs.register(prints_pipe, select.POLLIN)
        self._print_signs.register(process.stdout.fileno(), select.POLLIN)
        watch.add(tree)

    @classmethod
    async def open(cls, plan: ProcessPlan, watch: ProcessMonitor) -> "ProcessConnection":
        settings = plan.config.settings
        log = plan.log.absolute()
        log_bytes = settings.limits.log_kb * 1024
        link: Transport
        follower = LogFollower(log, plan.replay_name)
        with ExitStack() as undoing, ExitStack() as closing:
            prints_pipe, bots_prints = os.pipe()
            undoing.callback(os.close, prints_pipe)
            closing.callback(os.close, bots_prints)
            if plan.program.stdio:
                link = lines = LineTransport(log, log_bytes, plan.replay_name)
                folder, pipes, variables = None, lines.bots_ends, {}
            else:
                from referee.bots.runtime.grpc_transport import (
                    GrpcTransport,  # slow to load, and not always needed
                )

                folder, pipes = Path(tempfile.mkdtemp(prefix="pitspit-", dir=_socket_parent())), []
                undoing.callback(shutil.rmtree, folder, ignore_errors=True)
                link = stream = GrpcTransport(str(folder / "socket"), settings.game)
                variables = {"PITSPIT_ADDRESS": stream.address, "PITSPIT_TOKEN": stream.token}
            undoing.callback(link.close)
            pipes = [*pipes, prints_pipe, bots_prints]
            launch = plan.program.launch(plan.config.sandbox_config, folder, variables, settings.limits)
            core, socket = "" if watch.core is None else watch.core, folder / "socket" if folder else ""
            arguments = (
                launcher.__file__,
                log,
                plan.replay_name,
                log_bytes,
                core,
                socket,
                " ".join(map(str, pipes)),
                *kernel_bounds(settings.limits),
            )
            # Away from the terminal and its Ctrl-C. A session for each bot slows every question by a tenth.
            new_session = _has_terminal()
            process = await trio.lowlevel.open_process(
                [sys.executable, "-I", "-S", *map(str, arguments), *launch.argv],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=launch.env,
                cwd=launch.cwd,
                pass_fds=pipes,
                start_new_session=new_session,
                process_group=None if new_session else 0,
            )
            undoing.pop_all()
        if isinstance(link, LineTransport):
            link.release_bots_ends()
        helpers = _SANDBOX_PROCESSES if plan.config.sandbox else 0
        tree = Tree(process.pid, settings.limits, helpers, watch.core)
        return cls(link, process, tree, watch, folder, log, follower, prints_pipe)

    async def begin_game(self, replay_name: str, log: Path | None = None) -> None:
        self._log = log.absolute() if log else self._log
        self.link.end_game()
        await self._order(os.fsencode(f"{self._log}\0{replay_name}\0"))
        self.link.begin_game(self._log, replay_name)
        self._follower = LogFollower(self._log, replay_name)

    async def read_prints(self) -> str:
        link_has_prints = self.link.take_print_flag()
        launcher_has_prints = self._heard_of_prints or self._print_signs.poll(0)
        # A launcher that has missed an order is not waited for again until the next game.
        if launcher_has_prints and not self._unanswered_orders:
            await self._order(launcher.FLUSH)
        elif not link_has_prints:
            return ""
        return self._follower.read_new()

    def begin_turn(self) -> None:
        self._watch.glance()
        if self.tree.breach is None:
            self.tree.begin_turn()

    def end_turn(self, was_slow: bool) -> None:
        if was_slow:
            self.tree.survey()
        self.tree.end_turn()

    def crowding_s(self, step_s: float) -> float:
        return max(0.0, min(self.tree.count_cpu() - step_s, self._watch.time_queued_s()))

    def broken_limit(self) -> Failure | None:
        return self.tree.breach

    async def check(self) -> Failure | None:
        self._watch.look()
        if self.tree.breach is None and self._process.returncode is not None:
            return await self._crash()
        return self.tree.breach

    async def explain(self, failure: Failure) -> Failure:
        if failure.cause is Cause.STREAM_CLOSED and await self._exits_in_time():
            return await self._crash()
        return self.tree.breach or failure

    async def close(self, gently: bool) -> int | None:
        assert self._process.stdin is not None and self._process.stdout is not None
        try:
            self.link.end_stream()
            if gently:
                self.begin_turn()
                if await self._exits_in_time():
                    await self._read_status()
        finally:
            with trio.CancelScope(shield=True):
                self.tree.count_cpu()
                self._watch.remove(self.tree)
                await self._process.stdin.aclose()
                with trio.move_on_after(_LAUNCHER_WAIT_S):
                    await self._process.wait()
                if self._process.returncode is None:
                    self._process.kill()
                    await self._process.wait()
                await self._process.stdout.aclose()
                os.close(self._prints_pipe)
                self.link.close()
                if self._folder is not None:
                    shutil.rmtree(self._folder, ignore_errors=True)
        return self._status

    async def _exits_in_time(self) -> bool:
        step_s = 0.05
        # In steps, so that the limits still hold, and a referee that stood still does not cut the wait short.
        for _ in range(int(EXIT_WAIT_S / step_s)):
            with trio.move_on_after(step_s):
                await self._process.wait()
                return True
            self._watch.look()
        return False

    async def _order(self, order: bytes) -> None:
        """Send the launcher an order, and wait until it has been carried out."""
        assert self._process.stdin is not None
        with suppress(trio.BrokenResourceError):  # it has ended, which its next turn will show
            await self._process.stdin.send_all(order)
            self._unanswered_orders += 1
            with trio.move_on_after(EXIT_WAIT_S):
                while self._unanswered_orders and await self._hear_launcher():
                    pass

    async def _hear_launcher(self) -> bool:
        """False once it has ended."""
        assert self._process.stdout is not None
        printed = await self._process.stdout.receive_some()
        self._heard_of_prints = printed.endswith(launcher.PRINTED)
        self._unanswered_orders -= printed.count(launcher.NOTED)
        self._report += printed.replace(launcher.NOTED, b"").replace(launcher.PRINTED, b"")
        return bool(printed)

    async def _read_status(self) -> None:
        while not self._report and await self._hear_launcher():
            pass
        if printed := self._report:
            if printed == launcher.NEVER_STARTED:
                said = printable(log_tail(self._log).rpartition("\n")[2], 300)
                raise MachineError(f"The sandbox or the shell for a bot failed to start ({said}).")
            self._status = int(printed)

    async def _crash(self) -> Failure:
        await self._read_status()
        if self._status is None:
            raise MachineError("The process that looks after a bot was killed, so no bot is to blame.")
        return Failure(Cause.CRASH, describe_exit(self._status))


def describe_exit(status: int) -> str:
    names = {int(number): number.name for number in signal.Signals}
    if status < 0:
        return f"was killed by {names.get(-status, f'signal {-status}')}"
    # A shell and the sandbox both report a signal as a status.
    signalled = names.get(status - _SIGNAL_STATUS)
    return f"exited with status {status}" + (f" ({signalled})" if signalled else "")


def _has_terminal() -> bool:
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return error.errno != errno.ENXIO
    return True


def _socket_parent() -> str:
    usual = tempfile.gettempdir()
    plain = usual.isascii() and all(letter.isalnum() or letter in "/_-." for letter in usual)
    return usual if plain and len(usual) <= _MAX_TEMP_BYTES else "/tmp"
