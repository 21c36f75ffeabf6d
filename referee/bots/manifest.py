"""bot.toml: what a bot is called, what it plays, and how it is built and run."""

import re
import shlex
from dataclasses import dataclass, field

from referee.bots.errors import BotFilesError
from referee.errors import InputError
from referee.files import parse_toml
from referee.text import printable

MANIFEST = "bot.toml"
GAMES = ("pits", "spit")
MAX_NAME = 64

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`\\*?\[{#~!\n]|^\s*(\w+=|(exec|cd|\.|source|command|eval)\s)")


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

    def __str__(self) -> str:
        return self.given if isinstance(self.given, str) else shlex.join(self.given)


@dataclass(frozen=True)
class Manifest:
    """A checked bot.toml. Its texts are still a stranger's: pass them through `printable`."""

    run: Command
    build: Command | None = None
    name: str = ""
    author: str = ""
    games: tuple[str, ...] = GAMES
    exclude: tuple[str, ...] = ()
    lists_games: bool = field(default=False, compare=False)
    """False where `games` is only the default."""


def parse_manifest(content: bytes) -> Manifest:
    # Imported here so that worker processes, which never read a manifest, do not load pydantic.
    from referee.bots.manifest_schema import validate

    try:
        return validate(parse_toml(content, MANIFEST))
    except InputError as error:
        raise BotFilesError(printable(str(error), 500)) from None


def find_manifest(names: list[str]) -> str | None:
    """Which of one folder's files is its bot.toml, in whatever letter case."""
    return MANIFEST if MANIFEST in names else min((n for n in names if n.lower() == MANIFEST), default=None)


def script_command(file_name: str) -> Command:
    return Command(("python", f"./{file_name}" if file_name.startswith("-") else file_name))


def implied_manifest(names: list[str]) -> Manifest:
    """The manifest of a bot that has none, given the files at its top: there must be one Python file."""
    scripts = [name for name in names if name.lower().endswith(".py")]
    near_misses = [name for name in names if name.lower().startswith(MANIFEST) or name == "bot.tml"]
    if near_misses:
        raise BotFilesError(f"There is no {MANIFEST}: rename {printable(near_misses[0], 80)} to {MANIFEST}.")
    if len(scripts) != 1:
        raise BotFilesError(
            f'There is no {MANIFEST}: add one that says how the bot starts, such as run = "python bot.py".'
        )
    return Manifest(run=script_command(scripts[0]))
