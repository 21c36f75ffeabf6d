"""The commands that change an event after it has begun: `extend`, `playoff`, `void` and `disqualify`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.flag_groups import RunFlags, with_flag_groups
from referee.cli.service_call import call_service
from referee.cli.standings_text import show_results, standings_table
from referee.cli.terminal.output import say, say_json, wrapped
from referee.common.errors import InputError
from referee.common.text import counted
from referee.hosting.ladder_folders import enter_passed_uploads
from referee.service import rulings
from referee.service.extending import extend_event, run_playoff
from referee.tournament.record.plan import MAX_ENTRANTS, MAX_GAMES
from referee.tournament.standings.export import standings_json
from referee.tournament.standings.remarks import top_text

_REASON_HELP = "The reason for your decision. It is published with the standings."


@with_flag_groups
def extend(
    folder: options.Folder,
    bots: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BOT]",
            help="The late entries and the new versions. You can also name the folder of entries again.",
        ),
    ] = None,
    *,
    deals: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_GAMES,
            help="Without BOT, each table plays this many more deals. With BOT, each table of the new bots "
            "plays this many deals.",
        ),
    ] = None,
    params: options.Param = None,
    no_sandbox: Annotated[
        bool,
        typer.Option("--no-sandbox", help="Let zipped bots join a tournament that began without a sandbox."),
    ] = False,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """It plays only the games that are missing.

    If you give no BOT and no --deals, it replaces the games that were lost when a bot was disqualified. If
    no games were lost, it adds as many deals as the tournament began with.
    """
    run_options = run_flags.run_options()
    call_service(extend_event, folder, bots or [], parse_params(params), deals, no_sandbox, run_options)
    show_results(folder, as_json)


@with_flag_groups
def playoff(
    folder: options.Folder,
    *,
    top: Annotated[
        int,
        typer.Option(
            metavar="K",
            min=2,
            max=MAX_ENTRANTS,
            help="How many of the best bots take part. In Pits, the limit is 5.",
        ),
    ],
    max_deals: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_GAMES,
            help="The most deals that a table plays in the playoff. [default: 200 in Pits, 400 in Spit]",
        ),
    ] = None,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """The best bots play until their order is clear. That order is wrong at most 5% of the time. These games
    do not change any bot's score.
    """
    call_service(run_playoff, folder, top, max_deals, run_flags.run_options())
    show_results(folder, as_json)


@with_flag_groups
def void(
    folder: options.Folder,
    games: Annotated[
        list[int] | None, typer.Argument(metavar="[GAME]", help="The numbers of the games to cancel.")
    ] = None,
    *,
    bot: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Cancel the games in which this bot had a fault. Use it with --cause, instead of numbers.",
        ),
    ] = None,
    cause: Annotated[
        str | None,
        typer.Option("--cause", metavar="CAUSE", help="The cause of that fault, such as timeout or crash."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help=_REASON_HELP)] = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Change nothing. Show which games would be cancelled, and the standings without them.",
        ),
    ] = False,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """Use this when you accept an appeal. A cancelled game is called void. The other games of its deal, in
    which the same bots had other seats, become void too. The same table then plays a new deal.
    """
    void_request = rulings.VoidRequest(games or (), bot, cause)
    if dry_run:
        _show_void_preview(folder, void_request, reason, as_json)
        return
    if reason is None:
        raise InputError("Give the reason with --reason. It will be published with the standings.")
    call_service(rulings.void_and_replace, folder, void_request, reason, run_flags.run_options())
    show_results(folder, as_json)


def _show_void_preview(
    folder: Path, void_request: rulings.VoidRequest, reason: str | None, as_json: bool
) -> None:
    ruling, standings = rulings.preview_void(folder, void_request, reason)
    if as_json:
        say_json({"dry_run": True, "void": ruling.games, **standings_json(standings), "head": None})
        return
    numbers = ", ".join(str(game) for game in ruling.games)
    say(wrapped(f"Nothing is changed. {counted(len(ruling.games), 'game')} would be void: {numbers}."))
    say("These are the standings without them, before any new deal is played:\n")
    say(standings_table(standings))
    if standings.playoff:
        top_places, _ = top_text(standings, "")
        say(f"\n{wrapped(top_places)}")


@with_flag_groups
def disqualify(
    folder: options.Folder,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The bot's name in the standings.")],
    *,
    reason: Annotated[str, typer.Option(metavar="TEXT", help=_REASON_HELP)],
    undo: Annotated[
        bool,
        typer.Option("--undo", help="Let the bot back in. New deals replace the deals that it missed."),
    ] = False,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """The bot's games stop counting, also for its opponents. Its remaining games are not played. Nothing is
    deleted, so you can undo this.
    """
    run_options = run_flags.run_options()
    if undo:
        call_service(rulings.reinstate, folder, name, reason, run_options)
    else:
        enter_passed_uploads(folder)
        rulings.disqualify(folder, name, reason)
    show_results(folder, as_json)
