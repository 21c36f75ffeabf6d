"""The commands that play games straight away: `demo` and `play`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from pitspit_sdk.games.catalog import GAMES
from referee.cli import options
from referee.cli.flag_groups import EventFlags, with_flag_groups
from referee.cli.service_call import call_service
from referee.cli.terminal.output import format_table, say, say_json
from referee.cli.terminal.progress import Reporter
from referee.common.files import quoted_path
from referee.games.catalog import GUIDES
from referee.games.settings.resolving import resolve
from referee.service.output_paths import check_new_file, default_file_path, new_results_folder
from referee.service.request import Request
from referee.service.single_game import SingleGame, play_single_game

_DEMO_BOTS = ("lookahead", "greedy", "random")


def demo(
    out: options.Out = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    jobs: options.Jobs = None,
) -> None:
    """The built-in bots play each other, so you do not need a bot of your own."""
    # These are slow to import, and `play` does not need them.
    from referee.cli.standings_text import show_results
    from referee.service.tournaments import run_tournament
    from referee.tournament.storage.creating import check_unused

    # The requests are made first, so that bad input leaves no folder behind.
    requests = [Request(resolve(game, overrides), _DEMO_BOTS, seed=seed, jobs=jobs) for game in GAMES]
    if out is None:
        out = new_results_folder("demo")
    check_unused(out)
    for request in requests:
        game = request.settings.game
        call_service(run_tournament, request, GUIDES[game].demo_deals, out / game)
        say()
        show_results(out / game, as_json=False, with_footer=False)
        say()
    say(f"The standings, a report and a replay of every game are in {out}")
    say(f"Next, watch the games in a browser:\n  pitspit serve {quoted_path(out / 'spit')}")
    say("Or learn Pits by playing it:\n  pitspit play pits human")


@with_flag_groups
def play(
    game: options.Game,
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT",
            help=f"The bots, in the order of their seats. {options.BOT_HELP} "
            "Write human to play yourself, or external for a bot that you start by hand.",
        ),
    ],
    *,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the replay to this new file. [default: under results/]"),
    ] = None,
    seed: options.Seed = None,
    event_flags: EventFlags,
    no_clock: options.NoClock = False,
    as_json: options.Json = False,
) -> None:
    """Pits needs five players. If you name fewer, built-in bots ("house bots") take the empty seats.

    Example: pitspit play spit mybot.py greedy
    """
    request = event_flags.request(game, bots).with_flags(seed=seed, no_clock=no_clock)
    settings = request.settings
    if out is not None:
        check_new_file(out)
    single_game = call_service(play_single_game, request)
    replay_path = single_game.save(out or default_file_path(settings.game, ".replay"), Reporter())
    if as_json:
        say_json(_game_json(settings.game, single_game, replay_path))
    else:
        say(_game_table(single_game))
        say(f"\nRead the game:  pitspit replay show {quoted_path(replay_path)}")
        say(f"Watch it:       pitspit replay view {quoted_path(replay_path)}")


def _game_json(game: str, single_game: SingleGame, replay_path: Path) -> dict[str, Any]:
    summary = single_game.played.summary
    seats = [
        {
            "seat": number,
            "bot": seat.bot,
            "house": single_game.entries[number].house,
            "score": seat.score,
            "place": seat.place,
            "strikes": seat.strikes,
            "forfeited": seat.forfeited,
        }
        for number, seat in enumerate(summary.seats)
    ]
    faults = [asdict(fault) for fault in summary.faults]
    return {"game": game, "replay": str(replay_path), "seats": seats, "faults": faults}


def _game_table(single_game: SingleGame) -> str:
    """Return the result of a game as a table, with the winner first."""
    seats = single_game.played.summary.seats
    rows = []
    for number in sorted(range(len(seats)), key=lambda number: seats[number].place):
        seat = seats[number]
        name = f"{seat.bot} (house)" if single_game.entries[number].house else seat.bot
        remark = "forfeited" if seat.forfeited else ""
        rows.append([seat.place, name, number, f"{seat.score:g}", seat.strikes, remark])
    return format_table(["Place", "Bot", "Seat", "Score", "Strikes", ""], rows, left=(1, 5))
