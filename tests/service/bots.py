"""Small Python bots for the tests of `check`, `submit` and strangers' zips."""

import textwrap

from tests.bots.bot_files import write_files

SHORT_PITS = ("--set", "rules.rounds=2")
ONE_SHORT_DEAL = ("--deals", 1, "--jobs", 1, "--set", "rules.max_layouts=1")


def source(on_question="", *, games=("pits", "spit"), before="", after=""):
    """Return a bot's code. It runs `on_question` with `self` and `turn`, and then plays the first move."""
    return "\n".join(
        [
            "import os, subprocess, sys, time",
            "from pitspit_sdk import Bot, run",
            before,
            "class Sample(Bot):",
            "    games = 0",
            "    def on_game_start(self, start):",
            "        self.games += 1",
            "    def answer(self, turn):",
            textwrap.indent(on_question, " " * 8),
            "        return turn.legal[0]",
            *(f"    {game} = answer" for game in games),
            "run(Sample())",
            after,
        ]
    )


def files(code=None, **keys):
    """Return a bot's files, with `keys` in its bot.toml."""
    lines = (f"{key} = {value!r}\n" for key, value in {"run": "python bot.py", **keys}.items())
    return {"bot.py": code or source(), "bot.toml": "".join(lines)}


def script(folder, code, name="sample.py"):
    """Write a bot that is a single file, and return its path."""
    return write_files(folder, {name: code}) / name


def event_file(folder, game, more=""):
    """Write a tournament file for this game, ending with the lines in `more`. Return its path."""
    return write_files(folder, {"event.toml": f'game = "{game}"\nbots = ["absent"]\n{more}'}) / "event.toml"


def by_bot(results):
    """Return the rows of the standings by the bot's name."""
    return {row["bot"]: row for row in results["standings"]}
