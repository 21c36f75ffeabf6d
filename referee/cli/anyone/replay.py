"""The `pitspit replay` commands that read one game: `show`, `explain`, `export` and `view`."""

import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.terminal.output import format_table, note, quoted, say, say_json
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError
from referee.common.text import counted
from referee.games.as_json import as_json_value
from referee.games.history import AnyHistory
from referee.reports.replays import heading
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.explain import explain as explain_move
from referee.reports.replays.export import move_json, race_json, result_json
from referee.reports.replays.loading import history_of, open_replay
from referee.reports.replays.overview import losses_table, overview
from referee.reports.replays.show import lines_text
from referee.reports.replays.show import show as describe_game
from referee.reports.replays.story import reaches_the_end, story_steps
from referee.service.replays import export_games, load_bot_output, write_viewer

_TEXT_WIDTH = 100

ReplayFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="The game's .replay file.", show_default=False)
]


def show(
    file: ReplayFile,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Show only what the bot in this seat knew.")
    ] = None,
    only_round: Annotated[
        int | None,
        typer.Option("--round", metavar="N", help="Show only this round of Pits, or this layout of Spit."),
    ] = None,
    notes: options.Notes = False,
    as_json: options.Json = False,
) -> None:
    """Each move has a number. To learn more about a move, run: pitspit replay explain FILE --move N"""
    with open_replay(file) as replay:
        bot_output = load_bot_output(file, replay, seat, Reporter()) if notes else BotOutput()
        history, lines = describe_game(replay, seat, only_round, bot_output.notes)
    heading_lines = heading.heading(history, with_key=seat is None)
    if as_json:
        lines_json = [_line_json(line, with_note=notes) for line in lines]
        document = {
            "game": replay.game,
            "heading": heading_lines,
            "lines": lines_json,
            **result_json(history),
        }
        if notes:
            document["prints"] = bot_output.as_json()["prints"]
        say_json(document)
        return
    say("\n".join([heading.title(history), *heading_lines]))
    if seat is not None:
        say(f"This shows only what {history.names[seat]} (seat {seat}) knew. Its questions are numbered.")
    say(f"\n{lines_text(lines, one_seat=seat is not None)}\n")
    if reaches_the_end(history, list(story_steps(history, seat))):
        say("\n".join(heading.ending(history)))
    _show_prints(history, bot_output)


def _line_json(line: object, with_note: bool) -> dict[str, Any]:
    document = dict(vars(line))
    if not with_note:
        document.pop("note", None)
    return document


def _show_prints(history: AnyHistory, bot_output: BotOutput) -> None:
    for seat, printed in bot_output.prints.items():
        say(f"\nWhat {history.names[seat]} printed in this game:\n{quoted(printed)}")


def explain(
    file: ReplayFile,
    move: Annotated[
        int | None,
        typer.Option(metavar="N", help="The number of the move to explain, as `replay show` prints it."),
    ] = None,
    notes: options.Notes = False,
    as_json: options.Json = False,
) -> None:
    """Without --move, it explains the result and lists every strike and forfeit. With --move, it shows what
    the bot saw, what it answered and what the referee decided. In Spit, it also says who was faster.
    """
    with open_replay(file) as replay:
        history = history_of(replay)
    seat = None if move is None else history.move(move).seat
    bot_output = load_bot_output(file, replay, seat, Reporter()) if notes else None
    if as_json:
        if move is None:
            say_json(_game_explanation_json(history, bot_output))
        else:
            say_json(_move_explanation_json(history, move, bot_output))
        return
    if move is None:
        _show_game_explanation(history, bot_output)
    else:
        _show_move_explanation(history, move, bot_output)
    if bot_output:
        _show_prints(history, bot_output)


def _move_explanation_json(history: AnyHistory, number: int, bot_output: BotOutput | None) -> dict[str, Any]:
    move = history.move(number)
    explanation = explain_move(history, move)
    race = explanation.race
    sentences = {label.lower(): text for label, text in explanation.facts}
    if race:
        sentences["race"] = race.verdict
    legal_moves = move.turn.legal if move.turn else ()
    document = {
        **move_json(history, move),
        "legal": as_json_value(legal_moves),
        "race": race_json(race) if race else None,
        "explanation": sentences,
    }
    if bot_output:
        document["note"] = bot_output.notes.get(number, "")
        document["prints"] = bot_output.as_json()["prints"]
    return document


def _show_move_explanation(history: AnyHistory, number: int, bot_output: BotOutput | None) -> None:
    explanation = explain_move(history, history.move(number))
    say(explanation.title + "\n")
    for label, text in explanation.facts:
        say(_labelled_paragraph(f"{label:<8}", text))
    if bot_output and number in bot_output.notes:
        say(f"Note\n{quoted(bot_output.notes[number])}")
    race = explanation.race
    if race:
        header, *rows = race.table
        say(f"\n{format_table(header, rows)}\n")
        say(_labelled_paragraph("", race.verdict))


def _game_explanation_json(history: AnyHistory, bot_output: BotOutput | None) -> dict[str, Any]:
    details = asdict(overview(history))
    del details["ending"]
    if bot_output:
        details.update(bot_output.as_json())
    return {"game": history.replay.game, "moves": len(history.moves), **result_json(history), **details}


def _show_game_explanation(history: AnyHistory, bot_output: BotOutput | None) -> None:
    summary = overview(history)
    say("\n".join([heading.title(history), *heading.heading(history), "", *summary.ending]))
    if table := losses_table(history, summary):
        header, *rows = table
        say("\n" + format_table(header, rows))
    if not summary.faults:
        say("\nNo strikes and no forfeits.")
    for title, remarks in (("Strikes and forfeits", summary.faults), ("Slaps", summary.slaps)):
        if remarks:
            say(f"\n{title}")
        for remark in remarks:
            say(_labelled_paragraph(f"  move {remark.move:<5} ", remark.text))
    if bot_output:
        for number, text in bot_output.notes.items():
            bot = history.names[history.move(number).seat]
            say(f"\nMove {number}, {bot}:\n{quoted(text)}")
    say(f"\nAdd --move N, from 1 to {len(history.moves)}, to have one move explained.")


def _labelled_paragraph(label: str, text: str) -> str:
    """Wrap the text so that it stands to the right of the label."""
    indent = " " * len(label)
    return textwrap.fill(
        text, _TEXT_WIDTH, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False
    )


def export(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="FILE|DIR", help="A .replay file, or a folder of replays.", show_default=False
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Write to this file. [default: standard output]"),
    ] = None,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Write a table with one row for each decision, and not JSON.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Use this to study games with a program of your own."""
    if as_csv and as_json:
        raise InputError("You cannot use --csv and --json together. Choose one of them.")
    game_count = export_games(path, out or sys.stdout, as_csv)
    if out is not None:
        note(f"Wrote {counted(game_count, 'game')} to {out}")


def view(
    file: ReplayFile,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PAGE.html", help="Write the page to this file. [default: a new file in this folder]"
        ),
    ] = None,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Include only what the bot in this seat knew.")
    ] = None,
    notes: options.Notes = False,
    as_json: options.Json = False,
) -> None:
    """The page is a single file, so you can send it to someone else."""
    page = write_viewer(file, out, seat, notes, Reporter())
    if as_json:
        say_json({"page": str(page)})
    else:
        say(f"Wrote {page}. Open it in a browser: {page.resolve().as_uri()}")
