"""Writing and printing a results folder's standings."""

from pathlib import Path

from referee.cli.output import say, say_json
from referee.cli.standings_text import standings_text
from referee.tournament import layout, standings_formats
from referee.tournament.results import Results


def publish(results: Results) -> None:
    results.publish()


def show_csv(folder: Path) -> None:
    with Results(folder) as results:
        print(standings_formats.as_csv(results.standings()), end="")


def show_results(folder: Path, as_json: bool, *, with_places: bool = True) -> None:
    with Results(folder) as results:
        standings, digest = results.standings(), results.digest()
    if as_json:
        return say_json(
            {**standings_formats.as_json(standings), "digest": digest, "folder": str(results.folder)}
        )
    say(standings_text(standings))
    if with_places:
        say(f"\nDigest:  {digest}" if digest else "")
        say(f"Report:  {results.public / layout.REPORT}\nReplays: {results.public / layout.REPLAYS}")
