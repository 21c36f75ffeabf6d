"""`pitspit replay`: tell, explain, export, view and rerun a recorded game."""

import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.service_call import call
from referee.cli.terminal.output import columns, note, quoted, say, say_json
from referee.cli.terminal.progress import Reporter
from referee.common.text import counted
from referee.games.as_json import plain
from referee.games.history import AnyHistory
from referee.reports.replays import explain as explaining
from referee.reports.replays import heading
from referee.reports.replays import show as story
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.export import move_json, race_json, result_json
from referee.reports.replays.loading import history_of, opened
from referee.reports.replays.overview import losses_table, overview
from referee.reports.replays.rerun import findings, rerun_json
from referee.reports.replays.story import beats, reaches_the_end
from referee.service.replays import bot_output_for, export_games, rerun_bot, write_viewer

WIDTH = 100

File = Annotated[Path, typer.Argument(metavar="FILE", help="A .replay file.", show_default=False)]


def show(
    file: File,
    seat: Annotated[int | None, typer.Option(metavar="N", help="Only what this seat knew.")] = None,
    only_round: Annotated[
        int | None, typer.Option("--round", metavar="N", help="Only this round, or this layout in Spit.")
    ] = None,
    notes: options.Notes = False,
    as_json: options.Json = False,
) -> None:
    with opened(file) as replay:
        bot_output = bot_output_for(file, replay, seat, Reporter()) if notes else BotOutput()
        history, lines = story.show(replay, seat, only_round, bot_output.notes)
    about = heading.heading(history, with_key=seat is None)
    if as_json:
        told = [{key: value for key, value in vars(line).items() if notes or key != "note"} for line in lines]
        prints = {"prints": bot_output.as_json()["prints"]} if notes else {}
        say_json({"game": replay.game, "heading": about, "lines": told, **result_json(history), **prints})
        return
    say("\n".join([heading.title(history), *about]))
    if seat is not None:
        say(f"Told as {history.names[seat]} (seat {seat}) knew it, with its own questions numbered.")
    say(f"\n{story.lines_text(lines, one_seat=seat is not None)}\n")
    if reaches_the_end(history, list(beats(history, seat))):
        say("\n".join(heading.ending(history)))
    _say_prints(history, bot_output)


def _say_prints(history: AnyHistory, bot_output: BotOutput) -> None:
    for seat, printed in bot_output.prints.items():
        say(f"\nWhat {history.names[seat]} printed in this game:\n{quoted(printed)}")


def explain(
    file: File,
    move: Annotated[
        int | None, typer.Option(metavar="N", help="The move to explain, as `replay show` numbers it.")
    ] = None,
    notes: options.Notes = False,
    as_json: options.Json = False,
) -> None:
    with opened(file) as replay:
        history = history_of(replay)
    seat = None if move is None else history.move(move).seat
    bot_output = bot_output_for(file, replay, seat, Reporter()) if notes else None
    if move is None:
        _explain_game(history, bot_output, as_json)
    else:
        _explain_move(history, move, bot_output, as_json)
    if bot_output and not as_json:
        _say_prints(history, bot_output)


def _explain_move(history: AnyHistory, number: int, bot_output: BotOutput | None, as_json: bool) -> None:
    move = history.move(number)
    told = explaining.explain(history, move)
    race = told.race
    if as_json:
        words = {label.lower(): text for label, text in told.facts} | ({"race": race.verdict} if race else {})
        legal = plain(move.turn.legal if move.turn else ())
        raced = race_json(race) if race else None
        own = (
            {"note": bot_output.notes.get(number, ""), "prints": bot_output.as_json()["prints"]}
            if bot_output
            else {}
        )
        say_json({**move_json(history, move), "legal": legal, "race": raced, "explanation": words, **own})
        return
    say(told.title + "\n")
    for label, text in told.facts:
        say(_hanging(f"{label:<8}", text))
    if bot_output and number in bot_output.notes:
        say(f"Note\n{quoted(bot_output.notes[number])}")
    if race:
        say(f"\n{columns(race.table[0], race.table[1:])}\n\n{_hanging('', race.verdict)}")


def _explain_game(history: AnyHistory, bot_output: BotOutput | None, as_json: bool) -> None:
    summary = overview(history)
    if as_json:
        lists = {key: value for key, value in asdict(summary).items() if key != "ending"}
        lists |= bot_output.as_json() if bot_output else {}
        say_json({"game": history.replay.game, "moves": len(history.moves), **result_json(history), **lists})
        return
    say("\n".join([heading.title(history), *heading.heading(history), "", *summary.ending]))
    if table := losses_table(history, summary):
        say("\n" + columns(table[0], table[1:]))
    if not summary.faults:
        say("\nNo strikes and no forfeits.")
    for title, remarks in (("Strikes and forfeits", summary.faults), ("Slaps", summary.slaps)):
        if remarks:
            say(f"\n{title}")
        for remark in remarks:
            say(_hanging(f"  move {remark.move:<5} ", remark.text))
    for number, text in bot_output.notes.items() if bot_output else ():
        say(f"\nMove {number}, {history.names[history.move(number).seat]}:\n{quoted(text)}")
    say(f"\nAdd --move N, from 1 to {len(history.moves)}, to have one move explained.")


def export(
    path: Annotated[
        Path, typer.Argument(metavar="FILE|DIR", help="A replay, or a folder of them.", show_default=False)
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The file to write. [default: standard output]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    games = export_games(path, out or sys.stdout)
    if out is not None:
        note(f"Wrote {counted(games, 'game')} to {out}")


def view(
    file: File,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PAGE.html", help="The page to write. [default: a new file in this folder]"),
    ] = None,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Put in the page only what this seat knew.")
    ] = None,
    notes: options.Notes = False,
    as_json: options.Json = False,
) -> None:
    out = write_viewer(file, out, seat, notes, Reporter())
    if as_json:
        say_json({"page": str(out)})
    else:
        say(f"Wrote {out}. Open it in a browser: {out.resolve().as_uri()}")


def rerun(
    file: File,
    seat: Annotated[int, typer.Option(metavar="N", help="The seat whose messages the bot gets.")],
    bot: Annotated[
        str,
        typer.Option("--bot", metavar="BOT", help=f"{options.BOT_HELP} Or external, to start it by hand."),
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a limits, build or sandbox setting."),
    ] = None,
    params: options.Param = None,
    no_clock: options.NoClock = False,
    no_sandbox: options.NoSandbox = False,
    as_json: options.Json = False,
) -> None:
    """The exit status is 0 if all are the same, and 1 if not. An external bot has no time limit."""
    outcome = call(rerun_bot, file, seat, bot, overrides, parse_params(params), no_sandbox, no_clock)
    if as_json:
        say_json(rerun_json(outcome))
    else:
        say("\n".join(findings(outcome)))
        if outcome.log:
            say(f"The end of its log:\n{quoted(outcome.log)}")
    raise typer.Exit(0 if outcome.same else 1)


def _hanging(lead: str, text: str) -> str:
    indent = " " * len(lead)
    return textwrap.fill(text, WIDTH, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False)
