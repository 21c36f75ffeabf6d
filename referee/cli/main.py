"""The `pitspit` command: finds the command that was named, and turns errors into one message and a status.

Only that command's module is imported, so that `--help` is quick.
"""

import inspect
import logging
import os
import shlex
import sys
import traceback
import warnings
from collections import Counter
from importlib import import_module

import typer

from referee.cli.help import PlainCommand
from referee.cli.process import take_over_process
from referee.cli.terminal.output import note, quoted, warn
from referee.common.errors import Error, MachineError, as_our_errors

# Each command's module, and its summary. Its function's docstring is the rest of its help.
_COMMANDS = {
    "demo": ("tournament", "Play a short tournament of each game."),
    "play": ("play", "Play one game and save its replay."),
    "tournament": ("tournament", "Play a round-robin tournament."),
    "run": ("tournament", "Play the tournament that a file describes."),
    "resume": ("tournament", "Finish a stopped tournament."),
    "compare": ("trials", "Is NEW better than OLD? Plays until it can tell."),
    "gauntlet": ("trials", "Rank several bots, or values, against one field."),
    "standings": ("results", "Print a tournament's standings, during its run or after."),
    "extend": ("event_changes", "Add late entries, new versions or more deals."),
    "void": ("event_changes", "Uphold an appeal: replace some games with fresh deals."),
    "disqualify": ("event_changes", "Take a bot out of the standings, or let it back in."),
    "playoff": ("event_changes", "Play the best bots on until their order is settled."),
    "overall": ("results", "Name a champion over several events."),
    "serve": ("serve", "Show a tournament's report and games in a browser."),
    "publish": ("publishing", "Write a static site with the standings and every game."),
    "feedback": ("publishing", "Write each entrant a zip of their faults, games and logs."),
    "host": ("hosting", "Host a contest: uploads, a ladder, appeals and a final."),
    "invite": ("inviting", "Give a contest's entrants their tokens and sign-in links."),
    "new": ("new", "Start a bot of your own."),
    "check": ("checking", "See that a bot builds, and plays legally and in time."),
    "submit": ("checking", "Pack a bot as a zip, and enter it in a folder or a contest."),
    "judge": ("judge", "Say whether cards are a Pits meld, or beat another, and why."),
    "rules": ("rules", "Print the rules of a game."),
}
_REPLAY_COMMANDS = {
    "show": ("replay", "Print the game as a person would tell it."),
    "explain": ("replay", "Explain a move, a race, or how the game was decided."),
    "export": ("replay", "Write one game, or a folder of games, as JSON."),
    "view": ("replay", "Make one web page that plays the game back, offline."),
    "rerun": ("replay", "Feed a bot one seat's messages, and compare its answers."),
    "verify": ("verify", "Play games again through the rules, and check an event's proof."),
}
_EVENTS = {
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
_REPEATABLE = ("--set", "--event", "--on", "--param", "--field")
_ABOUT = "Referee games and tournaments of Pits and Spit between bots. New here? Run: pitspit demo"
_ABOUT_REPLAY = "Settle a dispute from a game's replay, or watch the game. Move N is the replay's Nth entry."


def main() -> None:
    # gRPC's and Dask's own log lines would otherwise land in the middle of a table.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    logging.disable()
    warnings.filterwarnings("ignore", module="distributed")
    take_over_process(outlives_terminal=bool(_EVENTS.intersection(sys.argv[1:2])))
    try:
        run_command(sys.argv[1:])
    except Exception:
        traceback.print_exc()
        sys.exit(3)  # Python's own 1 would mean "no"


def run_command(arguments: list[str]) -> None:
    """Ends with SystemExit."""
    words = [word for word in arguments if word != "--"]
    app = _group(_ABOUT, _COMMANDS, words[:1])
    app.add_typer(
        _group(_ABOUT_REPLAY, _REPLAY_COMMANDS, words[1:2] if "replay" in words[:1] else []), name="replay"
    )
    flags = Counter(word.partition("=")[0] for word in arguments if word.startswith("--") and word != "--")
    for flag in (flag for flag, times in flags.items() if times > 1 and flag not in _REPEATABLE):
        warn(f"{flag} is given more than once, and only the last counts.")
    try:
        with as_our_errors():
            try:
                app(arguments, prog_name="pitspit")
            finally:
                sys.stdout.flush()
    except Error as error:
        output = getattr(error, "output", "").strip()  # what a failed build printed
        again = f" Mend that, then run: {shlex.join(['pitspit', *arguments])}"
        remedy = again if isinstance(error, MachineError) and error.remedy is None else ""
        note(f"error: {error}{remedy}" + (f"\n{quoted(output)}" if output else ""))
        sys.exit(3 if isinstance(error, MachineError) else 2)


def _group(about: str, commands: dict[str, tuple[str, str]], named: list[str]) -> typer.Typer:
    app = typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name, (home, summary) in commands.items():
        module = import_module(f"referee.cli.{home}") if name in named else None
        function = getattr(module, name, lambda: None)
        more = inspect.getdoc(function) or ""
        app.command(name, cls=getattr(module, "Parser", PlainCommand), help=f"{summary}\n\n{more}")(function)
    return app
