"""Print the forecast of a contest's final, for `host --dry-run` and for the first start of `host`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

from referee.cli.flag_groups import MachineFlags
from referee.cli.terminal.output import format_table, note, say, say_json, warn, wrapped
from referee.common.errors import InputError
from referee.common.text import counted
from referee.hosting import people
from referee.hosting.database import ContestDatabase, is_contest_folder
from referee.hosting.final_forecast import NIGHT_HOURS, FinalForecast
from referee.hosting.final_size import MIN_ENTRANTS
from referee.service.durations import rough_duration
from referee.service.forecast import UNKNOWN_CLUSTER_SIZE, playing_cores
from referee.service.request import RunOptions
from referee.service.tournament_file import TournamentFile

_USUAL_CLASS_SIZE = 30
_LIMITS_ARE_FIXED = (
    "The time limits cannot change once a ladder has begun. A ladder begins as soon as it has two bots, "
    "and your own opponents count. After that, new limits need a new --dir."
)


@dataclass(frozen=True)
class _Figures:
    """The figures of one game's final, or of all the finals. The fields are also the keys of --json."""

    tables: int
    games: int
    playoff_games: int
    longest_core_seconds: int
    longest_seconds: int | None
    move_ms_to_fit: int | None


def show_dry_run(
    files: Sequence[TournamentFile],
    folder: Path | None,
    entrants: int | None,
    machine_flags: MachineFlags,
    as_json: bool,
) -> None:
    """Print the forecast for this many entrants, or else for those invited in `folder`. Raises InputError."""
    if entrants is None:
        if folder is None:
            raise InputError(
                "A dry run needs the number of entrants. Give it with --entrants N, "
                "or give the --dir in which you invited them."
            )
        entrants = _count_invited(folder)
        if entrants < MIN_ENTRANTS:
            raise InputError(
                f"Fewer than {MIN_ENTRANTS} entrants are invited in {folder}. "
                "Give the number that you expect with --entrants N."
            )
    cluster = machine_flags.cluster.with_defaults(files[0].cluster)
    cores = playing_cores(RunOptions(jobs=machine_flags.jobs or files[0].jobs, cluster=cluster), warn)
    forecast = FinalForecast.from_files(files, entrants)
    if as_json:
        say_json(_forecast_json(forecast, cores))
    else:
        say(_forecast_text(forecast, cores))


def show_first_start(files: Sequence[TournamentFile], folder: Path, cores: int | None) -> None:
    """Print the forecast on standard error. A final that is too large gives only a warning."""
    entrants = _count_invited(folder)
    note()
    if entrants < MIN_ENTRANTS:
        entrants = _USUAL_CLASS_SIZE
        note(f"The entrants are not invited yet, so this forecast is for a class of {entrants}.")
        note("For another number, add --dry-run --entrants N to this command.")
    try:
        note(_forecast_text(FinalForecast.from_files(files, entrants), cores))
    except InputError as error:
        warn(f"A final of {entrants} entrants cannot be played. {error}")
    note()


def _count_invited(folder: Path) -> int:
    """Return how many entrants are invited in this folder, without creating a contest there."""
    if not is_contest_folder(folder):
        return 0
    return len(people.entrants(ContestDatabase(folder)))


def _figures(forecast: FinalForecast, cores: int | None) -> _Figures:
    sizes = forecast.sizes()
    return _Figures(
        tables=sum(size.round_robin.tables for size in sizes),
        games=sum(size.round_robin.games for size in sizes),
        playoff_games=sum(size.playoff.games for size in sizes),
        longest_core_seconds=round(forecast.longest_seconds(cores=1)),
        longest_seconds=round(forecast.longest_seconds(cores)) if cores else None,
        move_ms_to_fit=forecast.move_ms_to_fit(cores) if cores else None,
    )


def _forecast_json(forecast: FinalForecast, cores: int | None) -> dict[str, object]:
    finals = []
    for game, final in forecast.by_game().items():
        (size,) = final.sizes()
        finals.append({"game": game, "deals": size.round_robin.deals, **asdict(_figures(final, cores))})
    changes = forecast.changes_to_fit(cores) if cores else None
    return {
        "entrants": forecast.entrants,
        "cores": cores,
        "night_hours": NIGHT_HOURS,
        "move_ms": forecast.limits.move_ms,
        **asdict(_figures(forecast, cores)),
        "cores_to_fit": forecast.cores_to_fit(),
        "changes_to_fit": asdict(changes) if changes else None,
        "finals": finals,
    }


def _forecast_text(forecast: FinalForecast, cores: int | None) -> str:
    machine = counted(cores, "core") if cores else "a cluster"
    heading = f"The final of {forecast.entrants} entrants on {machine}, if every bot uses all its time:"
    advice = _advice(forecast, cores) if cores else _cluster_advice(forecast)
    lines = [heading, "", _table(forecast, cores), "", *advice, wrapped(_LIMITS_ARE_FIXED)]
    return "\n".join(lines)


def _table(forecast: FinalForecast, cores: int | None) -> str:
    finals = {game.title(): final for game, final in forecast.by_game().items()}
    if len(finals) > 1:
        finals["In all"] = forecast
    header = ["Game", "Tables", "Games", "Playoff games", "Core-hours"]
    if cores:
        header += ["Longest", "move_ms for a night"]
    rows = []
    for title, final in finals.items():
        figures = _figures(final, cores)
        playoff = f"up to {figures.playoff_games:,}" if figures.playoff_games else "none"
        core_hours = figures.longest_core_seconds / 3600
        row = [title, f"{figures.tables:,}", f"{figures.games:,}", playoff, f"{core_hours:,.1f}"]
        if figures.longest_seconds is not None:
            row += [rough_duration(figures.longest_seconds), str(figures.move_ms_to_fit or "none")]
        rows.append(row)
    return format_table(header, rows)


def _advice(forecast: FinalForecast, cores: int) -> list[str]:
    """Return lines that say whether the final fits into a night, and what would make it fit."""
    night = f"a night of {NIGHT_HOURS} hours"
    move_ms = forecast.limits.move_ms
    if forecast.fits_night(cores):
        return [f"With time.move_ms = {move_ms}, it fits into {night}."]
    if forecast.move_ms_to_fit(cores) is None:
        lines = [f"No time.move_ms is low enough to fit it into {night}."]
    else:
        lines = [f"With time.move_ms = {move_ms}, it does not fit into {night}."]

    changes = forecast.changes_to_fit(cores)
    if changes is None:
        lines.append("Lower limits, fewer deals and more cores are not enough. Shorten the games' rules.")
    else:
        if changes.cores > cores:
            lines.append(f"Lower limits and fewer deals are not enough on {counted(cores, 'core')}.")
        lines.append(f"It fits on {counted(changes.cores, 'core')} with these values in the contest's file:")
        lines += _toml_lines(changes.settings)
    cores_to_fit = forecast.cores_to_fit()
    if cores_to_fit:
        lines.append(f"With no change to the file, it fits on {counted(cores_to_fit, 'core')}.")
    return lines


def _toml_lines(settings: dict[str, int]) -> list[str]:
    """Return the settings as indented lines of TOML, each under its table."""
    lines_by_table: dict[str, list[str]] = {"": []}
    for key, value in settings.items():
        table, _, name = key.rpartition(".")
        table_lines = lines_by_table.setdefault(table, [f"  [{table}]"])
        table_lines.append(f"  {name} = {value}")
    return list(chain.from_iterable(lines_by_table.values()))


def _cluster_advice(forecast: FinalForecast) -> list[str]:
    cores_to_fit = forecast.cores_to_fit()
    if cores_to_fit:
        verdict = f"It fits into a night of {NIGHT_HOURS} hours on {counted(cores_to_fit, 'core')}."
    else:
        verdict = f"More cores alone cannot fit it into a night of {NIGHT_HOURS} hours."
    return [verdict, wrapped(UNKNOWN_CLUSTER_SIZE)]
