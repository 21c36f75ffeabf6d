"""`demo` and `play`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options

app = typer.Typer()

_DEMO_BOTS = ("lookahead", "greedy", "random")
_DEMO_DEALS = {"pits": 8, "spit": 32}


@app.command()
def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for the results. [default: under results/]"),
    ] = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    jobs: options.Jobs = None,
) -> None:
    """Play a short tournament of each game. The built-in bots take part."""
    from referee.cli import events
    from referee.cli.output import say
    from referee.cli.places import unused_name
    from referee.tournament.admission import Request
    from referee.tournament.results import check_unused, quoted_path
    from referee.tournament.settings import resolve

    requests = {game: Request(resolve(game, overrides), _DEMO_BOTS, seed) for game in _DEMO_DEALS}
    out = out or unused_name("demo")
    check_unused(out)
    for game, request in requests.items():
        venue = events.local_venue(jobs)
        events.create_event(request, _DEMO_DEALS[game], out / game, venue)
        events.play_event(out / game, venue)
        say()
        from referee.cli.publishing import show_results

        show_results(out / game, as_json=False, with_places=False)
        say()
    say(f"The standings, a report and a replay of every game are in {out}")
    say(f"Next, watch the games in a browser:\n  pitspit serve {quoted_path(out / 'spit')}")
    say("Or learn Pits by playing it:\n  pitspit play pits human")


@app.command()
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
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    in_process: options.InProcess = False,
    as_json: options.Json = False,
) -> None:
    """Play one game and save its replay.

    House bots fill the empty seats of a Pits table. Example: pitspit play spit mybot.py greedy
    """
    from referee.cli.lineup import settings_from
    from referee.cli.single_game import play_one
    from referee.tournament.admission import Request

    play_one(
        Request(settings_from(game, overrides), bots, seed, no_sandbox, in_process, no_clock), out, as_json
    )
