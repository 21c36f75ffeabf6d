"""The commands that play a tournament: `tournament`, `run` and `resume`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.flag_groups import BotFlags, MachineFlags, RunFlags, with_flag_groups
from referee.cli.service_call import call_service
from referee.cli.standings_text import show_results
from referee.cli.terminal.output import say, say_json
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError
from referee.common.text import counted
from referee.service.durations import rough_duration
from referee.service.forecast import Forecast, forecast_tournament
from referee.service.request import Request, resolve_settings, warn_of_unused
from referee.service.tournament_file import read_tournament_file
from referee.service.tournaments import resume_tournament, run_tournament
from referee.tournament.record.schedule import fixture


@dataclass(frozen=True, kw_only=True)
class TournamentFlags(BotFlags):
    """The flags that describe a new tournament."""

    no_clock: options.NoClock = False
    deals: options.Deals = None
    out: options.Out = None
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The tournament's name, which its pages show.")
    ] = None
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Play nothing. Print how many games there would be, and how long they take."
        ),
    ] = False


@with_flag_groups
def tournament(
    game: options.Game,
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT", help=f"The bots that play. {options.BOT_HELP} You can also name a folder of zips."
        ),
    ],
    *,
    flags: TournamentFlags,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """In Spit, every bot plays every other bot. In Pits, the bots play at tables of five.

    Example: pitspit tournament spit mybot.py greedy random
    """
    settings = resolve_settings(game, flags.overrides, Reporter())
    _play_or_forecast(Request(settings, bots), flags, run_flags, as_json)


@with_flag_groups
def run(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.toml", help="The tournament file.", show_default=False)
    ],
    *,
    flags: TournamentFlags,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """A flag overrides what the file says. If the file names a cluster, `--cluster none` plays on this
    computer instead. The file needs at least these lines:

    \b
      game = "spit"
      bots = ["mybot.py", "greedy"]
    """
    request = read_tournament_file(file, flags.overrides)
    if not request.bots:
        raise InputError(f'{file} names no bots. Above its first table, add: bots = ["entries", "greedy"]')
    warn_of_unused(request.unused_keys, request.settings.game, Reporter())
    flags = replace(flags, deals=flags.deals or request.deals, out=flags.out or request.out)
    _play_or_forecast(request, flags, run_flags, as_json)


@with_flag_groups
def resume(folder: options.Folder, *, machine_flags: MachineFlags, as_json: options.Json = False) -> None:
    """It plays the games that are missing, with the same bots and the same settings."""
    call_service(resume_tournament, folder, machine_flags.run_options())
    show_results(folder, as_json)


def _play_or_forecast(request: Request, flags: TournamentFlags, run_flags: RunFlags, as_json: bool) -> None:
    """Apply the flags to the request. Then play the tournament or, for a dry run, print its forecast."""
    request = flags.applied_to(request)
    request = run_flags.applied_to(request)
    request = request.with_flags(no_clock=flags.no_clock, name=flags.name)
    if not flags.dry_run:
        folder = call_service(run_tournament, request, flags.deals, flags.out)
        show_results(folder, as_json)
        return
    forecast = forecast_tournament(request, flags.deals, Reporter())
    if as_json:
        say_json(_forecast_json(forecast))
    else:
        _show_schedule_size(forecast)
        _show_costs(forecast)


def _forecast_json(forecast: Forecast) -> dict[str, Any]:
    plan = forecast.plan
    schedule = [
        {"game": number, "deal": number // plan.seats, "seats": fixture(plan, number).seats}
        for number in range(plan.games)
    ]
    return {
        "game": plan.settings.game,
        "games": plan.games,
        "tables": len(plan.tables),
        "deals": plan.deals,
        "balance": vars(forecast.balance),
        "estimated_seconds": forecast.seconds,
        "longest_seconds": forecast.longest_seconds,
        "estimated_bytes": forecast.disk_bytes,
        "schedule": schedule,
    }


def _show_schedule_size(forecast: Forecast) -> None:
    plan = forecast.plan
    balance = forecast.balance
    games_per_table = plan.deals * plan.seats
    fewest_games = balance.fewest_tables * games_per_table
    most_games = balance.most_tables * games_per_table
    games_per_bot = _range_text(f"{fewest_games:,}", f"{most_games:,}")
    meetings = _range_text(str(balance.fewest_meetings), str(balance.most_meetings))
    bots = counted(len(plan.entries), "bot")
    tables = counted(len(plan.tables), "table")
    deals = counted(plan.deals, "deal")
    say(f"{plan.settings.game.title()}: {bots} at {tables}.")
    say(f"Games:   {plan.games:,}. Each table plays {deals}, and plays each deal {plan.seats} times.")
    say(f"Balance: each bot plays {games_per_bot} games, equally often in each seat.")
    say(f"         Tables that each pair shares: {meetings}.")


def _show_costs(forecast: Forecast) -> None:
    usual_time = rough_duration(forecast.seconds)
    tables = counted(forecast.tables_at_once, "table")
    say(f"Time:    about {usual_time} with {tables} at once, plus the time that the bots think.")
    if forecast.longest_seconds is None or forecast.one_slow_bot_seconds is None:
        say("Longest: there is no limit, since the clock is off.")
    else:
        longest_time = rough_duration(forecast.longest_seconds)
        say(f"Longest: about {longest_time}, if every bot takes all the time allowed.")
        say(f"         One such bot adds about {rough_duration(forecast.one_slow_bot_seconds)}.")
    megabytes = max(1, round(forecast.disk_bytes / 1e6))
    say(f"Disk:    about {megabytes:,} MB, plus the bots' files and logs.")


def _range_text(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"
