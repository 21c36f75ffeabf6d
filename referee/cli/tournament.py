"""`tournament` and `resume`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options

app = typer.Typer()

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A new folder for the results. [default: under results/]")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Print the schedule's size and balance, and play nothing.")
]


@app.command()
def tournament(
    game: options.Game,
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT...", help=f"{options.BOT_HELP} Or a folder of zips.")
    ],
    deals: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Deals a table, each played once per rotation of the seats. "
            "[default: enough for 100 games of Pits a bot, or 200 of Spit]",
        ),
    ] = None,
    jobs: options.Jobs = None,
    out: Out = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    dry_run: DryRun = False,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    in_process: options.InProcess = False,
    as_json: options.Json = False,
) -> None:
    """Play a round-robin tournament.

    Every pair meets in Spit, and tables of five in Pits.

    Example: pitspit tournament spit mybot.py greedy random
    """
    from referee.cli import events
    from referee.cli.lineup import settings_from
    from referee.cli.places import unused_name
    from referee.tournament.admission import Request

    request = Request(settings_from(game, overrides), bots, seed, no_sandbox, in_process, no_clock)
    venue = events.local_venue(jobs)
    if dry_run:
        from referee.cli.dry_run import dry_run as describe

        return describe(request, deals, venue.slots, as_json)
    out = out or unused_name(request.settings.game)
    events.create_event(request, deals, out, venue)
    events.play_event(out, venue)
    from referee.cli.publishing import show_results

    show_results(out, as_json)


@app.command()
def resume(folder: options.Folder, jobs: options.Jobs = None, as_json: options.Json = False) -> None:
    """Play the games that a stopped tournament lacks, with the same bots."""
    from referee.cli import events

    events.play_event(folder, events.local_venue(jobs))
    from referee.cli.publishing import show_results

    show_results(folder, as_json)
