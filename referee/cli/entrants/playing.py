"""`compare` and `gauntlet`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.cluster_flags import NO_CLUSTER, with_cluster_flags
from referee.cli.comparison_text import show_comparison
from referee.cli.service_call import call
from referee.cli.standings_text import show_results
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError
from referee.games.settings.resolving import resolve
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.request import Request, settings_from
from referee.service.tournament_file import conditions_of
from referee.service.trials import MOST_DEALS_TO_COMPARE, compare_bots, run_gauntlet

_FIELD = "A bot, or a folder of entries. Repeatable."
EventFile = Annotated[
    list[Path] | None,
    typer.Option("--event", metavar="FILE.toml", help="Play under this tournament file's settings."),
]


@with_cluster_flags
def compare(
    game: options.Game,
    new: Annotated[str, typer.Argument(metavar="NEW", help=f"The changed bot: {options.BOT_HELP}")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to compare it with.")],
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT", help=f"In Pits, the other seats. {_FIELD} [default: greedy]"),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(metavar="X", help="A share this near to 0.5 is no difference. [default: 0.03]"),
    ] = None,
    max_deals: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=MOST_DEALS_TO_COMPARE, help="Then say undecided. [default: 4000]"
        ),
    ] = None,
    jobs: options.Jobs = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the games, notes and logs in this new folder.")
    ] = None,
    seed: options.Seed = None,
    events: EventFile = None,
    overrides: options.Set = None,
    params: options.Param = None,
    no_sandbox: options.NoSandbox = False,
    in_process: options.InProcess = False,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """Example: pitspit compare spit mybot.py mybot_old.py"""
    access = cluster.over(NO_CLUSTER)
    request = _conditions(game, events, overrides, no_sandbox).with_flags(
        bots=[new, old],
        seed=seed,
        in_process=in_process,
        jobs=jobs,
        cluster=access,
        params=parse_params(params),
    )
    show_comparison(call(compare_bots, request, field or [], margin, max_deals, out), out, as_json)


@with_cluster_flags
def gauntlet(
    game: options.Game,
    bots: Annotated[list[str], typer.Argument(metavar="BOT", help=f"The candidates: {options.BOT_HELP}")],
    field: Annotated[list[str], typer.Option(metavar="BOT", help=f"Whom they play. {_FIELD}")],
    deals: options.Deals = None,
    jobs: options.Jobs = None,
    out: options.Out = None,
    seed: options.Seed = None,
    events: EventFile = None,
    overrides: options.Set = None,
    params: options.Param = None,
    no_sandbox: options.NoSandbox = False,
    in_process: options.InProcess = False,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """Each plays the same deals in the same seats. Values separated by commas make a candidate each.

    Example: pitspit gauntlet pits mybot --param mybot.wild=0.2,0.5,0.8 --field greedy
    """
    access = cluster.over(NO_CLUSTER)
    request = _conditions(game, events, overrides, no_sandbox).with_flags(
        bots=bots, seed=seed, in_process=in_process, jobs=jobs, cluster=access, params=parse_params(params)
    )
    show_results(call(run_gauntlet, request, field, deals, out), as_json)


def _conditions(
    game: str, events: list[Path] | None, overrides: list[str] | None, no_sandbox: bool
) -> Request:
    if not events:
        return Request(settings_from(game, overrides, Reporter()), (), no_sandbox=no_sandbox)
    if len(events) > 1:
        raise InputError("Games are played under one tournament file. Give --event once.")
    for request in (by_game := conditions_of(events[0], overrides, no_sandbox, Reporter())):
        if request.settings.game == resolve(game).game:
            return request.with_flags(no_sandbox=no_sandbox)
    raise InputError(f"{events[0]} is for {by_game[0].settings.game}, and you named {game}.")
