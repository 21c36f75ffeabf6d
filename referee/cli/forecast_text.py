"""What `--dry-run` prints."""

from referee.cli.terminal.output import say, say_json
from referee.common.text import counted
from referee.service.forecast import Forecast
from referee.tournament.record.schedule import fixture


def show_forecast(forecast: Forecast, as_json: bool) -> None:
    event, spread = forecast.event, forecast.balance
    if as_json:
        fixtures = (fixture(event, game) for game in range(event.games))
        return say_json(
            {
                "game": event.settings.game,
                "games": event.games,
                "tables": len(event.tables),
                "deals": event.deals,
                "balance": vars(spread),
                "estimated_seconds": forecast.seconds,
                "longest_seconds": forecast.longest_seconds,
                "estimated_bytes": forecast.bytes,
                "schedule": [
                    {"game": game.place.game, "deal": game.place.game // event.seats, "seats": game.seats}
                    for game in fixtures
                ],
            }
        )
    games_each = sorted(
        {tables * event.deals * event.seats for tables in (spread.fewest_tables, spread.most_tables)}
    )
    each = " to ".join(f"{games:,}" for games in games_each)
    meetings = " to ".join(map(str, sorted({spread.fewest_meetings, spread.most_meetings})))
    bots, tables = counted(len(event.entries), "bot"), counted(len(event.tables), "table")
    at_once = counted(forecast.tables_at_once, "table")
    say(f"{event.settings.game.title()}: {bots} at {tables}.")
    say(f"Games:   {event.games:,}: {counted(event.deals, 'deal')} a table, each in {event.seats} rotations.")
    say(f"Balance: each bot plays {each} games, equally often in each seat.")
    say(f"         Tables that each pair shares: {meetings}.")
    say(f"Time:    about {_roughly(forecast.seconds)} with {at_once} at once, plus the bots' thinking.")
    if forecast.longest_seconds is None or forecast.one_slow_bot_seconds is None:
        say("Longest: there is no limit, since the clock is off.")
    else:
        say(f"Longest: about {_roughly(forecast.longest_seconds)}, if every bot takes all the time allowed.")
        say(f"         One such bot adds about {_roughly(forecast.one_slow_bot_seconds)}.")
    say(f"Disk:    about {max(1, round(forecast.bytes / 1e6)):,} MB, plus the bots' files and logs.")


def _roughly(seconds: int) -> str:
    if seconds < 100:
        return counted(max(1, seconds), "second")
    return counted(round(seconds / 60), "minute") if seconds < 6000 else f"{seconds / 3600:,.1f} hours"
