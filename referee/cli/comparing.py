"""The work of `pitspit compare`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import trio
import typer
from rich.console import Console

from pitspit_sdk.games.catalog import GAMES
from referee.bots.entries import BUILT_IN, Entry, Field
from referee.cli.events import INTERRUPTED, local_venue
from referee.cli.lineup import lineup
from referee.cli.output import columns, note, say, say_json, warn
from referee.cli.watching import FaultTeller, announce_build
from referee.errors import InputError
from referee.text import counted
from referee.tournament import layout
from referee.tournament.admission import Request, require_all, vet_field
from referee.tournament.batch import Played
from referee.tournament.comparison import Comparison
from referee.tournament.dispatch import dispatch
from referee.tournament.event import new_secret
from referee.tournament.results import check_unused, write_replay
from referee.tournament.running import run
from referee.tournament.sequential import DEFAULT_MARGIN, DEFAULT_MAX_DEALS, SequentialTest, Verdict
from referee.tournament.venue import Venue

_USUAL_FIELD = "greedy"
_FIRST_PLAIN_LINE = 10


def field_for(game: str, typed: str | None) -> list[str]:
    """The BOT that fills the other seats, if the game has any."""
    if GAMES[game].seats == 2:
        if typed is not None:
            warn(f"--field has no effect in {game}: the two bots play each other.")
        return []
    bot = _USUAL_FIELD if typed is None else typed
    return [f"field-{bot}={bot}" if bot in BUILT_IN else bot]


def new_test(margin: float | None, max_deals: int | None) -> SequentialTest:
    try:
        return SequentialTest(
            DEFAULT_MARGIN if margin is None else margin, max_deals=max_deals or DEFAULT_MAX_DEALS
        )
    except ValueError as error:
        raise InputError(f"{str(error).capitalize()}. For 47% to 53%, pass --margin 0.03.") from None


def compare(
    request: Request, test: SequentialTest, jobs: int | None, out: Path | None, as_json: bool
) -> None:
    """The request's bots are the new one, the old one and, in Pits, the field."""
    secret = new_secret(request.seed)
    if out is not None:
        check_unused(out)
    with lineup(request) as (entries, stage):
        _check_entries(entries, request)
        venue = local_venue(jobs)
        if out is not None:
            hidden = (*stage.conditions.hidden, str(out.absolute()))
            conditions = replace(stage.conditions, hidden=hidden)
            stage = replace(stage, conditions=conditions, logs=out.absolute() / layout.LOGS)
        require_all(vet_field(Field(entries, [], []), venue, stage, announce_build))
        comparison = Comparison(request.settings.game, secret, entries, test)
        venue.prepare(comparison.entries, stage)
        stage.logs.mkdir(parents=True, exist_ok=True)
        note(f"Comparing {comparison.new.name} (new) with {comparison.old.name} (old) ...")
        try:
            run(_play, comparison, venue, out)
        except KeyboardInterrupt:
            note(f"\nStopped with no verdict. {_so_far(test)}")
            raise typer.Exit(INTERRUPTED) from None
    if as_json:
        say_json(_as_json(comparison, out))
    else:
        say(_as_text(comparison, out))


def _check_entries(entries: list[Entry], request: Request) -> None:
    if len(entries) != len(request.bots):
        raise InputError("compare takes single bots, not a folder of entries. Name one zip in it.")
    for entry in entries:
        if not entry.sha256:
            raise InputError(
                f"compare cannot use {entry.kind}, who would see each deal again. Name a bot's files."
            )


async def _play(comparison: Comparison, venue: Venue, out: Path | None) -> None:
    faults = FaultTeller()
    with _progress(comparison.test) as show, trio.CancelScope() as until_verdict:

        def on_played(played: Played) -> None:
            if comparison.test.verdict is None:
                faults.tell(played, f"game {played.summary.game}, ")
            games = comparison.add(played)
            show()
            if out is not None:
                for game in games:
                    write_replay(out, game)
            if comparison.test.verdict is not None:
                until_verdict.cancel()

        await dispatch(venue, comparison.batches(), on_played, warn)


@contextmanager
def _progress(test: SequentialTest) -> Iterator[Callable[[], None]]:
    """Gives a function to call after a game. With no terminal it prints a line each time the deals double."""
    if sys.stderr.isatty():
        games = count(1)
        with Console(stderr=True).status("Starting the bots", refresh_per_second=4) as status:
            yield lambda: status.update(f"Played {counted(next(games), 'game')}. {_so_far(test)}")
        return
    due = _FIRST_PLAIN_LINE

    def print_if_due() -> None:
        nonlocal due
        if test.deals >= due and test.verdict is None:
            note(_so_far(test))
            due = 2 * test.deals

    yield print_if_due


def _so_far(test: SequentialTest) -> str:
    if not test.deals:
        return "No deal is complete yet."
    low, high = test.interval
    share = f"{test.mean:.1%} ({low:.1%} to {high:.1%})"
    return f"After {counted(test.deals, 'deal')} the new bot's share is {share}."


def _as_json(comparison: Comparison, out: Path | None) -> dict[str, Any]:
    test = comparison.test
    low, high = test.interval
    bots = {
        role: {"bot": own.bot, "score": own.score, "strikes": own.strikes, "forfeits": own.forfeits}
        for role, own in comparison.records.items()
    }
    return {
        "game": comparison.game,
        "verdict": test.verdict,
        "deals": test.deals,
        "games": test.deals * comparison.games_a_deal,
        "share": test.mean,
        "low": low,
        "high": high,
        "margin": test.margin,
        "error_rate": test.error,
        "field": None,
        **bots,
        "folder": None if out is None else str(out),
    }


def _as_text(comparison: Comparison, out: Path | None) -> str:
    test, new, old = comparison.test, comparison.new.name, comparison.old.name
    band = f"{0.5 - test.margin:.1%} to {0.5 + test.margin:.1%}"
    verdicts = {
        Verdict.BETTER: f"Better: {new} is stronger than {old}.",
        Verdict.WORSE: f"Worse: {new} is weaker than {old}.",
        Verdict.SAME: f"No difference beyond the margin: the share of {new} against {old} is within {band}.",
        Verdict.UNDECIDED: "Undecided: the deals ran out first. Raise --max-deals, or widen --margin.",
    }
    assert test.verdict is not None
    heading, style, share = "Won", ".1%", f"won {test.mean:.1%} of the games"
    if "field" in comparison.records:
        heading, style, share = "Mean points", ".2f", f"outscored {old} in {test.mean:.1%} of paired games"
    rows = [
        [role.title(), own.bot, format(own.score, style), own.strikes, own.forfeits]
        for role, own in comparison.records.items()
    ]
    low, high = test.interval
    lines = [
        verdicts[test.verdict],
        "",
        f"Share:  {new} {share}, counting a tie as half.",
        f"        Its {1 - test.error:.0%} interval is {low:.1%} to {high:.1%}, where 50% is equal.",
        f"Played: {counted(test.deals, 'deal')}, {counted(test.deals * comparison.games_a_deal, 'game')}.",
        f"Error:  equal bots are called better or worse at most {test.error:.0%} of the time.",
        "",
        columns(["", "Bot", heading, "Strikes", "Forfeits"], rows, left=(0, 1)),
    ]
    if out is not None:
        lines += ["", f"Replays: {out / layout.REPLAYS}", f"Logs:    {out / layout.LOGS}"]
    return "\n".join(lines)
