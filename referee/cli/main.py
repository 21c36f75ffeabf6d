"""The `pitspit` command: finds the command that was named, and turns an error into a message and a status.

Only the module of the named command is imported, so that `--help` is quick.
"""

import atexit
import gc
import inspect
import logging
import os
import re
import signal
import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from importlib import import_module
from typing import NamedTuple

import typer

from referee.cli.help import PlainCommand, SectionedGroup
from referee.cli.process_setup import exit_for_signal, set_up_process
from referee.cli.terminal.output import note, quoted, warn
from referee.common.errors import Error, MachineError, convert_os_errors
from referee.common.files import quoted_command
from referee.common.importing import importing
from referee.common.platforms import IS_WINDOWS, needs_wsl_error


class Command(NamedTuple):
    """A command in the list that `--help` prints."""

    name: str
    module: str
    """The module under `referee.cli` that has a function of this name. Its docstring continues the help."""
    summary: str
    function: str | None = None
    """The function's name, if it is not the command's."""


_ENTRANT_COMMANDS = [
    Command("demo", "entrants.playing", "Play a short tournament of each game, as an example."),
    Command("rules", "entrants.starting", "Print the rules of a game."),
    Command("judge", "entrants.judge", "Say whether some cards are a legal play in Pits, and why."),
    Command("new", "entrants.starting", "Create the files for a new bot."),
    Command("play", "entrants.playing", "Play one game and save its replay."),
    Command("check", "entrants.checking", "Check that a bot builds, follows the rules and is fast enough."),
    Command("compare", "entrants.trials", "Find out whether a new bot is better than an old one."),
    Command("gauntlet", "entrants.trials", "Rank several bots by playing each against the same opponents."),
    Command("submit", "entrants.checking", "Check a bot, and send it to a contest or a folder of entries."),
]
_ORGANISER_COMMANDS = [
    Command("tournament", "organisers.tournaments", "Play a tournament between the bots that you name."),
    Command("run", "organisers.tournaments", "Play the tournament that a file describes."),
    Command("resume", "organisers.tournaments", "Finish a tournament that was stopped."),
    Command("extend", "organisers.event_changes", "Add late entries, new versions or more deals."),
    Command("playoff", "organisers.event_changes", "Play more games to decide the order of the best bots."),
    Command("void", "organisers.event_changes", "Cancel some games, and play new deals in their place."),
    Command("audit", "organisers.auditing", "Look for bots that help each other in Pits."),
    Command("disqualify", "organisers.event_changes", "Take a bot out of the standings, or let it back in."),
    Command("publish", "organisers.publishing", "Write a web site with the standings and every game."),
    Command("feedback", "organisers.publishing", "Write a zip for each entrant, with their games and logs."),
    Command("host", "organisers.hosting", "Run a contest's web server: uploads, a ladder and a final."),
    Command("invite", "organisers.invitations", "Create tokens and sign-in links for a contest's entrants."),
]
_COMMANDS_FOR_ANYONE = [
    Command("standings", "anyone.results", "Print a tournament's standings, while it runs or afterwards."),
    Command("fetch", "anyone.fetch", "Download an event's games from a contest or a published site."),
    Command("overall", "anyone.results", "Find the champion of several tournaments together."),
    Command("serve", "anyone.results", "Show a tournament's report and games in a browser."),
]
REPLAY_COMMANDS = [
    Command("show", "anyone.replay", "Print a game in words, move by move."),
    Command("explain", "anyone.replay", "Explain one move, or how the game was decided."),
    Command("export", "anyone.replay", "Write one game, or a folder of games, as JSON or CSV."),
    Command("view", "anyone.replay", "Write a web page that shows the game. It works offline."),
    Command("rerun", "anyone.rerun", "Ask a bot the same questions again, and compare its answers."),
    Command("verify", "anyone.verify", "Check that games follow the rules, and that nobody changed them."),
]

ENTRANTS_COMMANDS = [
    Command("list", "organisers.entrants", "Print each entrant's state and results.", "list_entrants"),
    Command("remove", "organisers.entrants", "Remove an entrant from the contest."),
    Command("rename", "organisers.entrants", "Give an entrant another name."),
    Command("extend", "organisers.entrants", "Give one entrant a later deadline."),
    Command("download", "organisers.entrants", "Copy each entrant's playing bot into a folder."),
]

_SECTION_FOR_ORGANISERS = "Commands for organisers"
_SECTION_FOR_ANYONE = "Commands for anyone who checks a game or a result"
COMMANDS_BY_SECTION = {
    "Commands for entrants": _ENTRANT_COMMANDS,
    _SECTION_FOR_ORGANISERS: _ORGANISER_COMMANDS,
    _SECTION_FOR_ANYONE: _COMMANDS_FOR_ANYONE,
}

_ABOUT = (
    "pitspit referees games and tournaments between bots that play the card games Pits and Spit.\n\n"
    "{first_step}\n\n"
    "To learn about one command, run: pitspit COMMAND --help"
)
_ABOUT_REPLAY = (
    "Read, watch or verify a game that was played.\n\n"
    "A replay is the file that records one game. All of these commands number its moves in the same way, "
    "starting from 1."
)
_ABOUT_ENTRANTS = (
    "List, remove, rename or extend entrants, or get their bots.\n\n"
    "These commands are for a hosted contest. You can run them while `host` is running."
)
_COMMAND_GROUPS = [
    ("entrants", _ABOUT_ENTRANTS, ENTRANTS_COMMANDS, _SECTION_FOR_ORGANISERS),
    ("replay", _ABOUT_REPLAY, REPLAY_COMMANDS, _SECTION_FOR_ANYONE),
]

# Only these commands work on Windows. Their modules must not import the code that starts bots.
WINDOWS_COMMANDS = (
    "rules",
    "judge",
    "new",
    "submit",
    "fetch",
    "standings",
    "replay show",
    "replay explain",
    "replay export",
    "replay view",
    "replay verify",
)
# These commands can run for hours, so they keep running when their terminal is closed.
_LONG_RUNNING_COMMANDS = {
    "demo",
    "tournament",
    "run",
    "resume",
    "extend",
    "void",
    "disqualify",
    "playoff",
    "gauntlet",
    "host",
}
_REPEATABLE_FLAGS = ("--set", "--event", "--on", "--param", "--field", "--against", "--column", "--skip")

_STATUS_BAD_INPUT = 2
_STATUS_FAILURE = 3


def main() -> None:
    """Set up this process, and run the command on the command line."""
    # Log lines from gRPC and Dask would otherwise appear in the middle of a table.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    logging.disable()
    warnings.filterwarnings("ignore", module="distributed")
    arguments = sys.argv[1:]
    if _first(arguments) == "audit":
        # Its matrices are small, so NumPy's threads would only wait for each other.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    set_up_process(outlives_terminal=_first(arguments) in _LONG_RUNNING_COMMANDS)
    atexit.register(gc.freeze)  # Without this, Python would spend a tenth of a second on freeing memory.
    try:
        run_command(arguments, partial(_loading, _first(arguments)))
    except KeyboardInterrupt:  # Ctrl-C came while the command was still being loaded.
        exit_for_signal(signal.SIGINT, None)
    except Exception:
        traceback.print_exc()
        sys.exit(_STATUS_FAILURE)  # Python would exit with 1, which our commands use for the answer "no".


@contextmanager
def _loading(command: str | None) -> Iterator[None]:
    """Speed up the block in which the command's code is imported."""
    with importing():
        if command == "play" and not IS_WINDOWS:
            # A single game is short, so most of its time would go on waiting for the worker to load.
            from referee.service.early_worker import start_worker_early

            start_worker_early()
        yield


def run_command(
    arguments: list[str], around_imports: Callable[[], AbstractContextManager[None]] = nullcontext
) -> None:
    """Run one command. This always ends by raising SystemExit."""
    try:
        with around_imports():
            app = _build_app(arguments)
        _warn_of_repeated_flags(arguments)
        with convert_os_errors():
            try:
                app(arguments, prog_name="pitspit")
            finally:
                sys.stdout.flush()
    except Error as error:
        _print_error(error, arguments)
        sys.exit(_STATUS_FAILURE if isinstance(error, MachineError) else _STATUS_BAD_INPUT)


def _first(words: list[str]) -> str | None:
    return words[0] if words else None


def _build_app(arguments: list[str]) -> typer.Typer:
    """Build the Typer application. It lists every command, but can run only the one in `arguments`."""
    words = [word for word in arguments if word != "--"]
    chosen = _first(words)
    app = _new_group(_ABOUT.format(first_step=_first_step()))
    for section, commands in COMMANDS_BY_SECTION.items():
        for command in commands:
            is_chosen = command.name == chosen
            if is_chosen:
                _check_platform(command.name)
            _add_command(app, command, section, is_chosen)

    for name, about, commands, section in _COMMAND_GROUPS:
        chosen_in_group = _first(words[1:]) if chosen == name else None
        group = _new_group(about)
        for command in commands:
            is_chosen = command.name == chosen_in_group
            if is_chosen:
                _check_platform(f"{name} {command.name}")
            _add_command(group, command, "Commands", is_chosen)
        app.add_typer(group, name=name, rich_help_panel=section)
    return app


def _first_step() -> str:
    """Return the paragraph of the help that tells a new user where to start."""
    if IS_WINDOWS:
        return f"On Windows, these commands work: {', '.join(WINDOWS_COMMANDS)}. The others need WSL2."
    return "If you are new here, run: pitspit demo"


def _check_platform(full_name: str) -> None:
    """Raise InputError if this command does not work on this system."""
    if IS_WINDOWS and full_name not in WINDOWS_COMMANDS:
        raise needs_wsl_error(f"pitspit {full_name}")


def _new_group(about: str) -> typer.Typer:
    return typer.Typer(
        cls=SectionedGroup,
        help=about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def _add_command(app: typer.Typer, command: Command, section: str, is_chosen: bool) -> None:
    """Add a command to a section of the help. Its module is imported only if the user chose it."""
    if not is_chosen:
        app.command(command.name, help=command.summary, rich_help_panel=section)(_do_nothing)
        return
    module = import_module(f"referee.cli.{command.module}")
    function = getattr(module, command.function or command.name)
    parser = getattr(module, "Parser", PlainCommand)  # A module may read its arguments in a special way.
    details = inspect.getdoc(function) or ""
    help_text = f"{command.summary}\n\n{details}"
    app.command(command.name, cls=parser, help=help_text, rich_help_panel=section)(function)


def _do_nothing() -> None:
    """Stand in for a command that is only listed."""


def _warn_of_repeated_flags(arguments: list[str]) -> None:
    flags = [word.partition("=")[0] for word in arguments if word.startswith("--") and word != "--"]
    for flag, times in Counter(flags).items():
        if times > 1 and flag not in _REPEATABLE_FLAGS:
            warn(f"{flag} is given more than once, and only the last counts.")


def _print_error(error: Error, arguments: list[str]) -> None:
    message = f"error: {error}"
    if isinstance(error, MachineError) and error.remedy is None:
        # A sign-in link may stand for a contest's address. Its token, after the "#", must not be printed.
        words = [re.sub(r"(?is)(https?://[^#]*)#.*", r"\1", word) for word in arguments]
        command_line = quoted_command("pitspit", *words)
        message += f" Fix this problem, then run: {command_line}"
    build_output = getattr(error, "output", "").strip()
    if build_output:
        message += f"\n{quoted(build_output)}"
    note(message)
