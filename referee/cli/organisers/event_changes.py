"""The commands that add to an event: `extend`, `playoff`, `void` and `disqualify`."""

from typing import Annotated

import typer

from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.cluster_flags import NO_CLUSTER, with_cluster_flags
from referee.cli.service_call import call
from referee.cli.standings_text import show_results, standings_table
from referee.cli.terminal.output import say, say_json, wrapped
from referee.common.errors import InputError
from referee.common.text import counted
from referee.play.workers.cluster.access import ClusterAccess
from referee.service import rulings
from referee.service.extending import extend_event, play_off
from referee.service.request import RunOptions
from referee.tournament.record.plan import MAX_GAMES, MOST_ENTRANTS
from referee.tournament.standings.export import standings_json
from referee.tournament.standings.remarks import top_text

_WHY = "Why. It is published with the standings."


@with_cluster_flags
def extend(
    folder: options.Folder,
    bots: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BOT]", help="Late entries and new versions, or the folder of entries again."
        ),
    ] = None,
    deals: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_GAMES,
            help="With no BOT, this many more a table. With one, deals at its tables.",
        ),
    ] = None,
    params: options.Param = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let zips join an event that was begun with no sandbox.")
    ] = False,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """It plays only what is missing. With no BOT and no --deals, it fills the holes that a disqualification
    left or, if there are none, plays as many deals again as the first leg had.
    """
    run_options = RunOptions(jobs=jobs, cluster=cluster.over(NO_CLUSTER), seed=seed)
    call(extend_event, folder, bots or [], parse_params(params), deals, no_sandbox, run_options)
    show_results(folder, as_json)


@with_cluster_flags
def playoff(
    folder: options.Folder,
    top: Annotated[
        int,
        typer.Option(
            metavar="K", min=2, max=MOST_ENTRANTS, help="How many of the best bots. In Pits, 5 at most."
        ),
    ],
    max_deals: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_GAMES,
            help="The cap for a table, in all. [default: 200 in Pits, 400 in Spit]",
        ),
    ] = None,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """The order that it settles is wrong at most 5% of the time. Its games change no score."""
    run_options = RunOptions(jobs=jobs, cluster=cluster.over(NO_CLUSTER), seed=seed)
    call(play_off, folder, top, max_deals, run_options)
    show_results(folder, as_json)


@with_cluster_flags
def void(
    folder: options.Folder,
    games: Annotated[
        list[int] | None, typer.Argument(metavar="[GAME]", help="Games, by their numbers.")
    ] = None,
    bot: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="In place of numbers: this bot's games with a fault ..."),
    ] = None,
    cause: Annotated[
        str | None,
        typer.Option("--cause", metavar="CAUSE", help="... of this cause, such as timeout or crash."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help=_WHY)] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show which games would go, and the standings without them.")
    ] = False,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """Their deals stop counting, in all rotations, and fresh ones are played at the same tables."""
    appeal = rulings.VoidRequest(games or (), bot, cause)
    if dry_run:
        ruling, standings = rulings.try_void(folder, appeal, reason)
        if as_json:
            return say_json(
                {"dry_run": True, "void": ruling.games, **standings_json(standings), "head": None}
            )
        numbers = ", ".join(map(str, ruling.games))
        say(wrapped(f"Nothing is changed. {counted(len(ruling.games), 'game')} would be void: {numbers}."))
        playoff = f"\n\n{wrapped(top_text(standings, '')[0])}" if standings.playoff else ""
        return say(f"Without them, and before any fresh deal:\n\n{standings_table(standings)}{playoff}")
    if reason is None:
        raise InputError("Give the reason with --reason: it will be published.")
    run_options = RunOptions(jobs=jobs, cluster=cluster.over(NO_CLUSTER), seed=seed)
    call(rulings.void, folder, appeal, reason, run_options)
    show_results(folder, as_json)


@with_cluster_flags
def disqualify(
    folder: options.Folder,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The bot, as the standings name it.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help=_WHY)],
    undo: Annotated[
        bool, typer.Option("--undo", help="Let it back in, and play fresh deals for those that it missed.")
    ] = False,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """Its games stop counting for everyone, and those still to come are not played. Nothing is deleted."""
    run_options = RunOptions(jobs=jobs, cluster=cluster.over(NO_CLUSTER), seed=seed)
    if undo:
        call(rulings.reinstate, folder, name, reason, run_options)
    else:
        rulings.disqualify(folder, name, reason)
    show_results(folder, as_json)
