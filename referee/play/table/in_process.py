"""A player that is a trusted Python bot, loaded from its script into the worker (`--in-process`).

A script expects to have some things to itself: its working folder, arguments, modules, standard streams and
logging. So each bot has an `_InterpreterState` that holds them. Before a bot's code is called, its state is
swapped into the interpreter. It stays there until another bot is called, or a bot is stopped.

docs/reference/sandbox.md lists what bots still share.
"""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from pitspit_sdk import Bot
from pitspit_sdk.protocol import calling
from pitspit_sdk.protocol.messages import GameStart
from referee.bots.runtime.capped_log import CappedLog
from referee.bots.runtime.log import LogFollower
from referee.bots.runtime.process_start import ProcessPlan
from referee.bots.runtime.program import Program
from referee.bots.runtime.python_host import shadows_a_module
from referee.games.rulings.records import Question, Reply
from referee.play.table.instance import InstancePlayer

_IN_PROCESS_NOTICE = (
    "with --in-process, a bot shares its process with other bots, and has no real standard input or output. "
    "This may be why it failed. Try it again without --in-process."
)


class _BotLoaded(BaseException):
    """Stops a bot's script at its call of `run`. In a real process, the script would stay in that call."""


class _LogStream(io.RawIOBase):
    """A binary stream that writes to a bot's log."""

    def __init__(self, log: CappedLog) -> None:
        self._log = log

    def writable(self) -> bool:
        return True

    def write(self, output: Any) -> int:
        self._log.write(bytes(output))
        return len(output)

    def close(self) -> None:
        """Do nothing. If the bot wraps this stream and then drops the wrapper, the wrapper calls this."""


class _Globals:
    """One version of the global values that a script may change, apart from its modules and working folder.

    `save` and `restore` run for nearly every question, so they name each value instead of using a loop.
    """

    def __init__(self) -> None:
        self.save()

    def save(self) -> None:
        """Read the values from the interpreter."""
        root = logging.root
        self.argv = sys.argv
        self.path = sys.path
        self.stdout = sys.stdout
        self.stderr = sys.stderr
        self.log_handlers = root.handlers
        self.loggers = root.manager.loggerDict
        self.log_level = root.level
        self.disabled_log_level = root.manager.disable

    def restore(self, current: "_Globals") -> None:
        """Put the values into the interpreter. `current` must have saved those that are there now."""
        root = logging.root
        sys.argv = self.argv
        sys.path = self.path
        sys.stdout = self.stdout
        sys.stderr = self.stderr
        root.handlers = self.log_handlers
        root.manager.loggerDict = self.loggers
        if self.log_level != current.log_level or self.disabled_log_level != current.disabled_log_level:
            root.manager.disable = self.disabled_log_level
            root.setLevel(self.log_level)  # This also empties the loggers' caches.


class _InterpreterState:
    """One bot's version of the interpreter's global state."""

    def __init__(self, program: Program, log: CappedLog) -> None:
        assert program.script is not None and program.run.script is not None
        self.main_module = ModuleType("__main__")
        self.main_module.__file__ = str(program.script)
        self._bot_path_prefix = f"{program.folder}{os.sep}"
        self._working_folder = str(program.folder)
        self._modules: dict[str, ModuleType | None] = {"__main__": self.main_module}
        """What to put in `sys.modules` at the next swap. None means that the name is to be absent."""
        self._module_count = 0
        """The size of `sys.modules` when the bot last became active."""

        stream = io.TextIOWrapper(
            cast(Any, _LogStream(log)), encoding="utf-8", errors="backslashreplace", write_through=True
        )
        script_index = program.run.words.index(program.run.script)
        self.globals = _Globals()
        self.globals.argv = list(program.run.words[script_index:])
        self.globals.path = _import_path(program)
        self.globals.stdout = stream
        self.globals.stderr = stream
        self.globals.log_handlers = []
        self.globals.loggers = {}
        self.globals.log_level = logging.WARNING
        self.globals.disabled_log_level = logging.NOTSET

    def enter(self) -> None:
        """Put the bot's modules into the interpreter, and go to its working folder."""
        self._swap_modules()
        self._module_count = len(sys.modules)
        os.chdir(self._working_folder)

    def leave(self) -> None:
        """Take the bot's modules out of the interpreter, and remember its working folder."""
        if len(sys.modules) != self._module_count:
            # The bot has imported something.
            for name in self._bot_module_names():
                if name not in self._modules:
                    self._modules[name] = None
        self._swap_modules()
        try:  # noqa: SIM105, as `suppress` is much slower.
            self._working_folder = os.getcwd()
        except OSError:
            pass

    def _swap_modules(self) -> None:
        """Exchange the modules in this object with those in the interpreter. A second swap undoes this."""
        loaded = sys.modules
        for name, module in self._modules.items():
            self._modules[name] = loaded.get(name)
            if module is None:
                loaded.pop(name, None)
            else:
                loaded[name] = module

    def _bot_module_names(self) -> Iterator[str]:
        """Yield the names of the loaded modules that come from the bot's folder.

        The packages that were installed for the bot are left out, because many cannot be loaded twice.
        """
        for name, module in list(sys.modules.items()):
            attributes = getattr(module, "__dict__", {})
            package_paths = attributes.get("__path__") or ()
            paths = (attributes.get("__file__"), *package_paths)
            if any(str(path).startswith(self._bot_path_prefix) for path in paths):
                yield name


class _Interpreter:
    """Knows whose state is in the interpreter now."""

    def __init__(self) -> None:
        self._active: _InterpreterState | None = None
        self._worker_globals = _Globals()

    def activate(self, state: _InterpreterState | None) -> None:
        """Swap out the active bot's state, and swap in this one. None stands for the worker's state."""
        active = self._active
        if active is state:
            return
        old_globals = self._worker_globals if active is None else active.globals
        new_globals = self._worker_globals if state is None else state.globals
        old_globals.save()
        if active is not None:
            active.leave()
        new_globals.restore(old_globals)
        self._active = state
        if state is not None:
            state.enter()


_INTERPRETER = _Interpreter()


def _import_path(program: Program) -> list[str]:
    """Return the bot's `sys.path`. Its folder comes first, unless its script would then shadow a module."""
    assert program.script is not None and program.run.script is not None
    script_folder = str(program.script.parent)
    package_folders = [str(folder) for folder in program.build_folder.glob("env/lib/python*/site-packages")]
    if shadows_a_module(program.run.script):
        return [*package_folders, *sys.path, script_folder]
    return [script_folder, *package_folders, *sys.path]


class ScriptPlayer(InstancePlayer):
    """Runs a bot's script to get its `Bot` object, and then plays with that object."""

    def __init__(self, plan: ProcessPlan) -> None:
        super().__init__(None)
        self._program = plan.program
        self._log = CappedLog(str(plan.log.absolute()), plan.log_limit_bytes)
        self._log_follower = LogFollower(self._log.path, "")
        self._state: _InterpreterState | None = None
        """This is None while the script is not loaded."""

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        self._log.begin_game(self._log.path, self.replay_name)
        self._log_follower = LogFollower(self._log.path, self.replay_name)
        if self._state is None:
            # The new state must start from the worker's, and not from another bot's.
            _INTERPRETER.activate(None)
            self._state = _InterpreterState(self._program, self._log)
            self._call_bot(self._load_script, self._state.main_module)
        reply = await super().begin(game_id, start)
        self._add_prints(reply)
        return reply

    async def ask(self, question: Question) -> Reply:
        reply = self._timed_reply(question)
        self._add_prints(reply)
        return reply

    async def stop_after_forfeit(self) -> None:
        _INTERPRETER.activate(None)
        if self._failure is not None:
            self._log.write_notice(_IN_PROCESS_NOTICE)
        self._bot = None
        self._failure = None
        self._state = None
        self._log.close()

    def _add_prints(self, reply: Reply) -> None:
        """Add to the reply what the bot has printed since its last one."""
        if self._log.has_new_text:
            self._log.has_new_text = False
            reply.printed = self._log_follower.read_new()

    def _before_call(self) -> None:
        _INTERPRETER.activate(self._state)

    def _load_script(self, main_module: ModuleType) -> None:
        """Run the bot's script as far as its call of `run`, and keep the `Bot` that it passes."""

        def keep_bot(bot: Bot) -> None:
            self._bot = bot
            raise _BotLoaded

        path = str(main_module.__file__)
        calling.capture = keep_bot
        try:
            with suppress(_BotLoaded):
                code = compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)
                exec(code, vars(main_module))
        finally:
            calling.capture = None
