"""`pitspit replay`: tell, explain, export, view and rerun a recorded game."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli import options
from referee.cli.output import columns, note, say, say_json
from referee.errors import InputError

if TYPE_CHECKING:
    from referee.disputes.history import History
    from referee.disputes.rerun import Rerun
    from referee.replay.record import Replay
    from referee.tournament.admission import Request

app = typer.Typer(
    help="Settle a dispute from a game's replay, or watch the game. Move N is the replay's Nth entry.",
    no_args_is_help=True,
)

WIDTH = 100

File = Annotated[Path, typer.Argument(metavar="FILE", help="A .replay file.", show_default=False)]


@app.command()
def show(
    file: File,
    seat: Annotated[int | None, typer.Option(metavar="N", help="Only what this seat knew.")] = None,
    only_round: Annotated[
        int | None, typer.Option("--round", metavar="N", help="Only this round, or this layout in Spit.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print the game as a person would tell it."""
    from referee.disputes import heading
    from referee.disputes import show as story
    from referee.disputes.export import result_json

    with _opened(file) as replay:
        history, lines = story.show(replay, seat, only_round)
    about = heading.heading(history, with_key=seat is None)
    if as_json:
        told = [vars(line) for line in lines]
        say_json({"game": replay.game, "heading": about, "lines": told, **result_json(history)})
        return
    say("\n".join([heading.title(history), *about]))
    if seat is not None:
        say(f"Told as {history.names[seat]} (seat {seat}) knew it, with its own questions numbered.")
    say(f"\n{story.lines_text(lines, one_seat=seat is not None)}\n")
    say("\n".join(heading.ending(history)))


@app.command()
def explain(
    file: File,
    move: Annotated[
        int | None, typer.Option(metavar="N", help="The move to explain, as `replay show` numbers it.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Explain a move, a race, or how the game was decided."""
    from referee.disputes.history import History

    with _opened(file) as replay:
        history = History(replay)
    if move is None:
        _explain_game(history, as_json)
    else:
        _explain_move(history, move, as_json)


def _explain_move(history: "History", number: int, as_json: bool) -> None:
    from referee.disputes import explain, export
    from referee.disputes.races import races

    move = history.move(number)
    race = explain.races_by_move(races(history)).get(number)
    told = explain.explain(history, move, race)
    if as_json:
        words = {label.lower(): text for label, text in told.facts} | ({"race": told.verdict} if race else {})
        legal = export.plain(move.turn.legal if move.turn else ())
        raced = export.race_json(race) if race else None
        say_json({**export.move_json(move), "legal": legal, "race": raced, "explanation": words})
        return
    say(told.title + "\n")
    for label, text in told.facts:
        say(_hanging(f"{label:<8}", text))
    if race:
        say(f"\n{columns(told.race_table[0], told.race_table[1:])}\n\n{_hanging('', told.verdict)}")


def _explain_game(history: "History", as_json: bool) -> None:
    from dataclasses import asdict

    from referee.disputes import heading
    from referee.disputes.export import result_json
    from referee.disputes.overview import losses_table, overview
    from referee.disputes.races import races

    summary = overview(history, races(history))
    if as_json:
        lists = {key: value for key, value in asdict(summary).items() if key != "ending"}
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
    say(f"\nAdd --move N, from 1 to {len(history.moves)}, to have one move explained.")


@app.command()
def export(
    path: Annotated[
        Path, typer.Argument(metavar="FILE|DIR", help="A replay, or a folder of them.", show_default=False)
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The file to write. [default: standard output]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Write one game, or a folder of games, as JSON."""
    import shutil
    import tempfile

    from referee.disputes.export import export, replay_files
    from referee.text import counted

    files = replay_files(path)
    if out is not None:
        _check_out(out, files)
    # Spooled, so that a bad replay halfway leaves no half of a document.
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        spool.writelines(export(files, path if path.is_dir() else path.parent))
        spool.seek(0)
        if out is None:
            shutil.copyfileobj(spool, sys.stdout)
            return
        with out.open("w", encoding="ascii") as target:
            shutil.copyfileobj(spool, target)
    note(f"Wrote {counted(len(files), 'game')} to {out}")


@app.command()
def view(
    file: File,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PAGE.html", help="The page to write. [default: a new file in this folder]"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Make one web page that plays the game back, offline."""
    from referee.web.viewer import viewer_page

    with _opened(file) as replay:
        page = viewer_page(replay).encode()
    if out is None:
        out = _write_new(file.stem[:200], page)
    else:
        _check_out(out, [file])
        out.write_bytes(page)
    if as_json:
        say_json({"page": str(out)})
    else:
        say(f"Wrote {out}. Open it in a browser: {out.resolve().as_uri()}")


@app.command()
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
    no_clock: options.NoClock = False,
    no_sandbox: options.NoSandbox = False,
    as_json: options.Json = False,
) -> None:
    """Feed a bot one seat's messages, and compare its answers.

    The exit status is 0 if all are the same, and 1 if not. An external bot has no time limit.
    """
    from referee.cli.output import quoted
    from referee.disputes.history import check_seat
    from referee.disputes.rerun import findings, rerun_json
    from referee.disputes.retrace import verify

    with _opened(file) as replay:
        check_seat(replay, seat)
        verify(replay)
    name, outcome, tail = _rerun_bot(replay, seat, _request(replay, bot, overrides, no_sandbox, no_clock))
    if as_json:
        say_json({"bot": name, **rerun_json(outcome), "log": tail})
    else:
        say("\n".join(findings(outcome, name)))
        if tail:
            say(f"The end of its log:\n{quoted(tail)}")
    raise typer.Exit(0 if outcome.same else 1)


def _request(
    replay: "Replay", bot: str, overrides: list[str] | None, no_sandbox: bool, no_clock: bool
) -> "Request":
    from referee.disputes.heading import settings
    from referee.tournament.admission import Request
    from referee.tournament.settings import parse_overrides, resolve

    chosen = resolve(replay.game, overrides, base=settings(replay))
    for key in parse_overrides(overrides):
        if key.startswith(("rules.", "spit.", "time.")):
            raise InputError(
                f"A rerun takes {key} from the replay. Leave it out; --no-clock lifts the limits."
            )
    return Request(chosen, [bot], no_sandbox=no_sandbox, no_clock=no_clock)


def _rerun_bot(replay: "Replay", seat: int, request: "Request") -> tuple[str, "Rerun", str]:
    """The bot's name, the outcome, and the end of its log if it broke down."""
    from dataclasses import replace

    from referee.bots.log import log_tail
    from referee.bots.watch import Watch
    from referee.cli.lineup import lineup
    from referee.cli.watching import announce_build
    from referee.disputes.rerun import rerun
    from referee.tournament.running import run
    from referee.tournament.seating import build_entry, new_player

    with lineup(request) as (entries, stage):
        if len(entries) != 1:
            raise InputError(f"{request.bots[0]} holds {len(entries)} bots. Give --bot one of them.")
        entry, log = entries[0], stage.logs / "rerun.log"
        announce_build(entry)
        program = build_entry(entry, stage.store, stage.conditions)
        conditions = replace(stage.conditions, unclocked=request.no_clock or program is None)
        if entry.sha256 and entry.sha256 != replay.seats[seat].sha256:
            note(f"The files of {entry.name} are not those that played in seat {seat}.")

        async def feed() -> "Rerun":
            player, gently = new_player(entry, program, conditions, log, Watch(None)), False
            try:
                outcome = await rerun(replay, seat, player, clocked=not conditions.unclocked)
                gently = outcome.breakdown is None
                return outcome
            finally:
                await player.close(gently)

        outcome = run(feed)
        return entry.name, outcome, log_tail(log) if outcome.breakdown else ""


@contextmanager
def _opened(file: Path) -> Iterator["Replay"]:
    """The replay in `file`. Inside the block, a disagreement with the rules becomes bad input."""
    from referee.disputes.history import refusal
    from referee.disputes.retrace import Disagreement
    from referee.replay.file import read

    try:
        yield read(file)
    except Disagreement as disagreement:
        raise refusal(file, disagreement) from None


def _hanging(lead: str, text: str) -> str:
    import textwrap

    indent = " " * len(lead)
    return textwrap.fill(text, WIDTH, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False)


def _check_out(out: Path, replays: list[Path]) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    if not out.parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Make it, or give --out another path.")
    if out.exists() and (out.suffix == ".replay" or any(map(out.samefile, filter(Path.exists, replays)))):
        raise InputError(f"{out} is a replay, and would be lost. Give --out another name.")


def _write_new(stem: str, page: bytes) -> Path:
    """Write STEM.html, or STEM-2.html and so on: never over a file that the user did not name."""
    number = 1
    while True:
        path = Path(f"{stem}.html" if number == 1 else f"{stem}-{number}.html")
        try:
            with path.open("xb") as target:
                target.write(page)
        except FileExistsError:
            number += 1
        else:
            return path
