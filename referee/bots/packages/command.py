"""The `run` and `build` commands of a bot.toml."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`\\*?\[{#~!\n]|^\s*(\w+=|(exec|cd|\.|source|command|eval)\s)")

# In TOML's double quotes, the \b of "src\bot.py" is a backspace. This table gives back what was typed.
_UNDO_TOML_ESCAPES = str.maketrans({"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r"})
_PATH = re.compile(r"[\w./\\-]+")
_WINDOWS_SEPARATOR = re.compile(r"[\w.]\\[^\W_]")


@dataclass(frozen=True)
class Command:
    """A `run` or `build` command."""

    given: str | tuple[str, ...]
    """The command as bot.toml gives it: a line for the shell, or a program and its arguments."""

    @property
    def words(self) -> tuple[str, ...]:
        """The program and its arguments. This is empty if only a shell could work them out."""
        if not isinstance(self.given, str):
            words = self.given
        elif _SHELL_SYNTAX.search(self.given):
            return ()
        else:
            try:
                words = tuple(shlex.split(self.given))
            except ValueError:
                return ()
        if words and words[0].endswith(".py"):
            return ("python", *words)
        return words

    @property
    def program(self) -> str | None:
        """The program that the command runs, or None if only a shell could work it out."""
        return self.words[0] if self.words else None

    @property
    def script(self) -> str | None:
        """FILE if the command is `python FILE ...`, and otherwise None."""
        if self.program not in ("python", "python3"):
            return None
        arguments = [word for word in self.words[1:] if word not in ("-u", "-B", "-O")]
        if not arguments or arguments[0].startswith("-"):
            return None
        return arguments[0]

    @property
    def argv(self) -> list[str]:
        """The arguments that start the command as a process."""
        if self.words:
            # The shell finds the program on the bot's PATH, and can run a script that has no "#!" line.
            # With `exec`, the program then replaces the shell.
            return ["/bin/sh", "-c", 'exec "$@"', "sh", *self.words]
        return ["/bin/sh", "-c", str(self)]

    def windows_path(self, exists: Callable[[str], bool]) -> str | None:
        """Return a path in the command that is written with backslashes, or None.

        Only the program, and paths for which `exists` is true, count. Any other backslash may be meant
        for the shell.
        """
        text = self.given if isinstance(self.given, str) else " ".join(self.given)
        program = _PATH.match(text)
        if program and _WINDOWS_SEPARATOR.search(program[0]):
            return program[0]
        paths: list[str] = _PATH.findall(text.translate(_UNDO_TOML_ESCAPES))
        for path in paths:
            if _WINDOWS_SEPARATOR.search(path) and exists(path.replace("\\", "/")):
                return path
        return None

    def __str__(self) -> str:
        return self.given if isinstance(self.given, str) else shlex.join(self.given)


def script_command(file_name: str) -> Command:
    """Return the command that runs a Python file."""
    if file_name.startswith("-"):  # Python would read this name as an option
        file_name = f"./{file_name}"
    return Command(("python", file_name))
