"""A trusted Python bot, loaded from its file into a worker.

Each has what a script has: its folder, arguments, modules, streams and logging. Those are the worker's own
while the bot is the last that was called. docs/guides/writing-a-bot.md lists what bots still share.
"""

import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, cast

from pitspit_sdk import Bot
from pitspit_sdk.protocol import calling
from pitspit_sdk.protocol.messages import GameStart
from referee.bots.runtime.connection import ProcessPlan
from referee.bots.runtime.log import CappedLog, LogFollower
from referee.bots.runtime.program import Program
from referee.bots.runtime.python_host import hides_a_module
from referee.games.rulings.records import Question, Reply
from referee.play.table.instance import InstancePlayer

_SHARED = (
    "with --in-process a bot shares its process, and has no real standard streams. "
    "If it plays without that flag, that is why."
)


class _Loaded(BaseException):
    """Stops a bot's file at its call of `run`, where a real process would stay for good."""


class _LogFile(io.RawIOBase):
    def __init__(self, log: CappedLog) -> None:
        self._log = log

    def writable(self) -> bool:
        return True

    def write(self, output: Any) -> int:
        self._log.write(bytes(output))
        return len(output)

    def close(self) -> None:
        """A wrapper that the bot makes and drops would close it."""


class _Globals:
    """One bot's share of the interpreter. `swap` trades it with what is in force, so that twice undoes it."""

    def __init__(self, program: Program, log: CappedLog) -> None:
        assert program.script is not None and program.run.script is not None
        self.main = ModuleType("__main__")
        self.main.__file__ = str(program.script)
        self._own = f"{program.folder}{os.sep}"
        self._folder = str(program.folder)
        self._modules: dict[str, ModuleType | None] = {"__main__": self.main}
        self._module_count = 0
        stream = io.TextIOWrapper(cast(Any, _LogFile(log)), "utf-8", "backslashreplace", write_through=True)
        packages = map(str, program.slot.glob("env/lib/python*/site-packages"))
        script_folder = [str(program.script.parent)]
        hides = hides_a_module(program.run.script)
        self._values: list[tuple[object, str, object]] = [
            (sys, "argv", list(program.run.words[program.run.words.index(program.run.script) :])),
            (sys, "path", [*script_folder * (not hides), *packages, *sys.path, *script_folder * hides]),
            (sys, "stdout", stream),
            (sys, "stderr", stream),
            (logging.root, "handlers", []),
            (logging.root, "level", logging.WARNING),
            (logging.root.manager, "loggerDict", {}),
            (logging.root.manager, "disable", logging.NOTSET),
        ]

    def swap(self, leaving: bool) -> None:
        if leaving and len(sys.modules) != self._module_count:  # it has imported something since
            self._modules |= {name: None for name in self._own_modules() if name not in self._modules}
        for name, module in self._modules.items():
            self._modules[name] = sys.modules.pop(name, None)
            if module is not None:
                sys.modules[name] = module
        self._module_count = len(sys.modules)
        for index, (owner, name, value) in enumerate(self._values):
            self._values[index] = owner, name, getattr(owner, name)
            setattr(owner, name, value)
        logging.root.setLevel(logging.root.level)  # empties the loggers' caches
        if leaving:
            with suppress(OSError):
                self._folder = os.getcwd()
        else:
            os.chdir(self._folder)

    def _own_modules(self) -> Iterator[str]:
        """Its packages stay loaded, since many cannot be loaded twice."""
        for name, module in list(sys.modules.items()):
            found = getattr(module, "__dict__", {})
            places = (found.get("__file__"), *(found.get("__path__") or ()))
            if any(str(place).startswith(self._own) for place in places):
                yield name


class ScriptPlayer(InstancePlayer):
    _in_force: ClassVar[_Globals | None] = None

    def __init__(self, plan: ProcessPlan) -> None:
        super().__init__(None)
        self._program = plan.program
        self._log = CappedLog(str(plan.log.absolute()), plan.config.settings.limits.log_kb * 1024)
        self._follower = LogFollower(self._log.path, "")
        self._globals: _Globals | None = None

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        self._log.begin_game(self._log.path, self.replay_name)
        self._follower = LogFollower(self._log.path, self.replay_name)
        if self._globals is None:
            self._put_in_force(None)
            self._globals = _Globals(self._program, self._log)
            self._call(self._load, self._globals.main)
        return self._with_prints(await super().begin(game_id, start))

    async def ask(self, question: Question) -> Reply:
        return self._with_prints(await super().ask(question))

    async def dismiss(self) -> None:
        self._put_in_force(None)
        if self._failure is not None:
            self._log.write_notice(_SHARED)
        self._bot, self._failure, self._globals = None, None, None
        self._log.close()

    def _with_prints(self, reply: Reply) -> Reply:
        if self._log.has_new_text:
            self._log.has_new_text = False
            reply.printed = self._follower.read_new()
        return reply

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if ScriptPlayer._in_force is not self._globals:
            self._put_in_force(self._globals)
        return super()._call(function, *arguments)

    @staticmethod
    def _put_in_force(wanted: _Globals | None) -> None:
        if ScriptPlayer._in_force is not None:
            ScriptPlayer._in_force.swap(leaving=True)
        ScriptPlayer._in_force = wanted
        if wanted is not None:
            wanted.swap(leaving=False)

    def _load(self, main: ModuleType) -> None:
        def capture(bot: Bot) -> None:
            self._bot = bot
            raise _Loaded

        calling.capture, path = capture, str(main.__file__)
        try:
            with suppress(_Loaded):
                exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(main))
        finally:
            calling.capture = None
