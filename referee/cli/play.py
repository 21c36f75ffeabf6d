"""`play`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.service_call import call
from referee.cli.terminal.output import columns, say, say_json
from referee.cli.terminal.progress import Reporter
from referee.common.files import quoted_path
from referee.play.workers.batch import Played
from referee.service.output_paths import check_new_file, usual_file
from referee.service.request import Request, settings_from
from referee.service.single_game import play_single_game


def play(
    game: options.Game,
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT",
            help=f"By seat: {options.BOT_HELP} Also human (you) and external (a bot started by hand).",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file for the replay. [default: under results/]")
    ] = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    params: options.Param = None,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    in_process: options.InProcess = False,
    as_json: options.Json = False,
) -> None:
    """House bots fill the empty seats of a Pits table. Example: pitspit play spit mybot.py greedy"""
    settings = settings_from(game, overrides, Reporter())
    if out is not None:
        check_new_file(out)
    request = Request(
        settings,
        bots,
        seed=seed,
        no_sandbox=no_sandbox,
        in_process=in_process,
        no_clock=no_clock,
        params=parse_params(params),
    )
    single = call(play_single_game, request)
    out = single.save(out or usual_file(settings.game, ".replay"), Reporter())
    _show(settings.game, single.played, [entry.house for entry in single.entries], out, as_json)


def _show(game: str, played: Played, house: list[bool], out: Path, as_json: bool) -> None:
    seats = list(enumerate(played.summary.seats))
    if as_json:
        shown = "score", "place", "strikes", "forfeited"
        rows = [
            {
                "seat": number,
                "bot": seat.bot,
                "house": house[number],
                **{key: getattr(seat, key) for key in shown},
            }
            for number, seat in seats
        ]
        faults = [asdict(fault) for fault in played.summary.faults]
        return say_json({"game": game, "replay": str(out), "seats": rows, "faults": faults})
    table = [
        [
            seat.place,
            seat.bot + " (house)" * house[number],
            number,
            f"{seat.score:g}",
            seat.strikes,
            "forfeited" * seat.forfeited,
        ]
        for number, seat in sorted(seats, key=lambda pair: pair[1].place)
    ]
    say(columns(["Place", "Bot", "Seat", "Score", "Strikes", ""], table, left=(1, 5)))
    say(f"\nRead the game:  pitspit replay show {quoted_path(out)}")
    say(f"Watch it:       pitspit replay view {quoted_path(out)}")
