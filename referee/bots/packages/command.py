"""A `run` or `build` command of a bot.toml."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`\\*?\[{#~!\n]|^\s*(\w+=|(exec|cd|\.|source|command|eval)\s)")

# In TOML's double quotes, the \b of "src\bot.py" is a backspace.
_AS_TYPED = str.maketrans({"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r"})
_PATH = re.compile(r"[\w./\\-]+")
_SEPARATOR = re.compile(r"[\w.]\\[^\W_]")


@dataclass(frozen=True)
class Command:
    """A `run` or `build` command: a line for the shell, or a program and its arguments."""

    given: str | tuple[str, ...]

    @property
    def words(self) -> tuple[str, ...]:
        """The program and its arguments; nothing where only a shell could tell."""
        if not isinstance(self.given, str):
            words = self.given
        elif _SHELL_SYNTAX.search(self.given):
            return ()
        else:
            try:
                words = tuple(shlex.split(self.given))
            except ValueError:
                return ()
        return ("python", *words) if words and words[0].endswith(".py") else words

    @property
    def program(self) -> str | None:
        return self.words[0] if self.words else None

    @property
    def script(self) -> str | None:
        """FILE, if this is `python FILE ...`."""
        if self.program not in ("python", "python3"):
            return None
        arguments = [word for word in self.words[1:] if word not in ("-u", "-B", "-O")]
        return arguments[0] if arguments and not arguments[0].startswith("-") else None

    @property
    def argv(self) -> list[str]:
        if self.words:
            # The shell finds the program on the bot's PATH, runs a script that lacks "#!", and steps aside.
            return ["/bin/sh", "-c", 'exec "$@"', "sh", *self.words]
        return ["/bin/sh", "-c", str(self)]

    def windows_path(self, exists: Callable[[str], bool]) -> str | None:
        """Its program, or a path of the bot's, if written with backslashes. Others are the shell's own."""
        text = self.given if isinstance(self.given, str) else " ".join(self.given)
        if (program := _PATH.match(text)) and _SEPARATOR.search(program[0]):
            return program[0]
        paths = filter(_SEPARATOR.search, _PATH.findall(text.translate(_AS_TYPED)))
        return next((path for path in paths if exists(path.replace("\\", "/"))), None)

    def __str__(self) -> str:
        return self.given if isinstance(self.given, str) else shlex.join(self.given)


def script_command(file_name: str) -> Command:
    return Command(("python", f"./{file_name}" if file_name.startswith("-") else file_name))
