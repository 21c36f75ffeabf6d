"""`tournament`, `run`, `resume` and `demo`."""

from pathlib import Path
from typing import Annotated

import typer

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.cluster_flags import NO_CLUSTER, with_cluster_flags
from referee.cli.forecast_text import show_forecast
from referee.cli.service_call import call
from referee.cli.standings_text import show_results
from referee.cli.terminal.output import say
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError
from referee.common.files import quoted_path
from referee.games.catalog import GUIDES
from referee.games.settings.resolving import resolve
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.forecast import forecast
from referee.service.output_paths import new_results_folder
from referee.service.request import Request, RunOptions, settings_from, warn_of_unused
from referee.service.tournament_file import read_tournament_file
from referee.service.tournaments import resume_tournament, run_tournament
from referee.tournament.record.plan import new_secret
from referee.tournament.storage.folder import check_unused

Name = Annotated[str | None, typer.Option(metavar="TEXT", help="The event's name, for its pages.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Print the schedule's size and balance, and play nothing.")
]

_DEMO_BOTS = ("lookahead", "greedy", "random")


@with_cluster_flags
def tournament(
    game: options.Game,
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT", help=f"{options.BOT_HELP} Or a folder of zips.")
    ],
    deals: options.Deals = None,
    jobs: options.Jobs = None,
    out: options.Out = None,
    name: Name = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    params: options.Param = None,
    dry_run: DryRun = False,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    in_process: options.InProcess = False,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """Every pair meets in Spit, and tables of five in Pits.

    Example: pitspit tournament spit mybot.py greedy random
    """
    settings = settings_from(game, overrides, Reporter())
    access = cluster.over(NO_CLUSTER)
    request = Request(
        settings,
        bots,
        seed=seed,
        no_sandbox=no_sandbox,
        in_process=in_process,
        no_clock=no_clock,
        jobs=jobs,
        cluster=access,
        name=name,
        params=parse_params(params),
    )
    _play_or_forecast(request, deals, out, dry_run, as_json)


@with_cluster_flags
def run(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="A tournament file.", show_default=False)],
    deals: options.Deals = None,
    jobs: options.Jobs = None,
    out: options.Out = None,
    name: Name = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    params: options.Param = None,
    dry_run: DryRun = False,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    in_process: options.InProcess = False,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """Flags override the file, and `--cluster none` plays here. The least that a file holds:

    \b
      game = "spit"
      bots = ["mybot.py", "greedy"]
    """
    event = read_tournament_file(file, overrides)
    if not event.bots:
        raise InputError(f'{file} names no bots. Above its first table, add: bots = ["entries", "greedy"]')
    warn_of_unused(event.unused_keys, event.settings.game, Reporter())
    access = cluster.over(event.cluster)
    request = event.with_flags(
        seed=seed,
        no_sandbox=no_sandbox,
        in_process=in_process,
        no_clock=no_clock,
        jobs=jobs,
        cluster=access,
        name=name,
        params=parse_params(params, event.params),
    )
    _play_or_forecast(request, deals or event.deals, out or event.out, dry_run, as_json)


@with_cluster_flags
def resume(
    folder: options.Folder,
    jobs: options.Jobs = None,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """It plays the missing games, with the same bots."""
    access = cluster.over(NO_CLUSTER)
    call(resume_tournament, folder, RunOptions(jobs=jobs, cluster=access))
    show_results(folder, as_json)


def demo(
    out: options.Out = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    jobs: options.Jobs = None,
) -> None:
    """The built-in bots take part."""
    requests = [Request(resolve(game, overrides), _DEMO_BOTS, seed=seed, jobs=jobs) for game in GAMES]
    new_secret(seed)  # bad input leaves no folder behind
    check_unused(out := out or new_results_folder("demo"))
    for request in requests:
        game = request.settings.game
        call(run_tournament, request, GUIDES[game].demo_deals, out / game)
        say()
        show_results(out / game, as_json=False, with_places=False)
        say()
    say(f"The standings, a report and a replay of every game are in {out}")
    say(f"Next, watch the games in a browser:\n  pitspit serve {quoted_path(out / 'spit')}")
    say("Or learn Pits by playing it:\n  pitspit play pits human")


def _play_or_forecast(
    request: Request, deals: int | None, out: Path | None, dry_run: bool, as_json: bool
) -> None:
    if dry_run:
        return show_forecast(forecast(request, deals, Reporter()), as_json)
    show_results(call(run_tournament, request, deals, out), as_json)
