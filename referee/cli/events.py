"""The work of `tournament`, `run`, `resume` and `demo`: from a request to published results."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import typer

from referee.bots.entries import Entry
from referee.bots.linux import available_cores
from referee.cli.output import note, warn
from referee.cli.watching import FaultTeller, announce_build, progress_bar, show_left_out
from referee.errors import MachineError
from referee.text import counted
from referee.tournament import layout, schedule
from referee.tournament.admission import Request, choose_conditions, fill_table, gather_field, vet_field
from referee.tournament.batch import Played
from referee.tournament.dispatch import dispatch
from referee.tournament.event import Event, new_event, new_secret
from referee.tournament.results import Results, check_unused, create_results, quoted_path
from referee.tournament.running import run
from referee.tournament.settings import Settings
from referee.tournament.venue import LocalWorkers, Stage, ThisProcess, Venue

INTERRUPTED = 130


def local_venue(jobs: int | None) -> LocalWorkers:
    cores = available_cores()
    if jobs is not None and jobs > cores:
        warn(f"--jobs {jobs} is more than the {counted(cores, 'core')} here: bots will slow each other down.")
    return LocalWorkers(jobs or cores)


def plan_event(request: Request, settings: Settings, entries: Sequence[Entry], deals: int | None) -> Event:
    tables = schedule.choose_tables(settings, len(entries))
    deals = schedule.choose_deals(tables, deals)
    return new_event(settings, new_secret(request.seed), entries, tables, deals, request.no_clock)


def create_event(request: Request, deals: int | None, out: Path, venue: Venue) -> None:
    """Vet the bots and make the results folder. Bad input leaves no folder behind."""
    check_unused(out)
    game = request.settings.game
    with tempfile.TemporaryDirectory(prefix="pitspit-") as scratch:
        store = Path(scratch)
        field = gather_field(request, store)
        for remark in field.notes:
            note(remark)
        local = isinstance(venue, LocalWorkers)
        conditions = choose_conditions(request, field.entries, warn, [out], on_this_machine=local)
        if len(field.entries) > 1:  # an event past the limits is refused before anything is built
            plan_event(request, conditions.settings, fill_table(game, field.entries, store), deals)
        field = vet_field(field, venue, Stage(conditions, store, store), announce_build)
        show_left_out(field)
        event = plan_event(request, conditions.settings, fill_table(game, field.entries, store), deals)
        create_results(out, event, conditions, store, field.left_out)


def play_event(folder: Path, venue: Venue, resume_flags: str = "") -> None:
    """Play the games that `folder` lacks, and publish its results."""
    with Results(folder, writable=True) as results:
        resume = f"pitspit resume {quoted_path(results.folder)}{resume_flags}"
        try:
            with results.sole_run():
                _play_missing(results, venue)
                from referee.cli.publishing import publish  # loads SciPy, which need not delay the first game

                publish(results)
        except KeyboardInterrupt:
            note(f"\nStopped after {counted(results.database.count(), 'game')}. To go on: {resume}")
            raise typer.Exit(INTERRUPTED) from None
        except (OSError, MachineError) as error:
            cause = f"Cannot write the results: {error.strerror}." if isinstance(error, OSError) else error
            raise MachineError(f"{cause} Finished games are kept. Mend that, then run: {resume}") from None


def _play_missing(results: Results, venue: Venue) -> None:
    event = results.event
    if lost := results.forget_lost_games():
        warn(f"Playing {counted(lost, 'game')} again, since a replay is missing or damaged.")
    done = results.database.count()
    if done == event.games:
        return note("Every game has been played.")
    results.check_packages()
    note(
        f"{event.settings.game.title()}: {counted(len(event.entries), 'bot')}, "
        f"{counted(len(event.tables), 'table')}, "
        f"{counted(event.deals, 'deal')} a table, {counted(event.games, 'game')}"
        + (f", of which {done:,} are played." if done else ".")
    )
    note(f"Commitment: {event.commitment}")
    at_this_terminal = any(not entry.sha256 for entry in event.entries)
    if at_this_terminal and isinstance(venue, LocalWorkers):
        venue = ThisProcess()
    private = results.private.absolute()
    venue.prepare(
        list(event.entries), Stage(results.conditions, private / layout.BOTS, private / layout.LOGS)
    )
    faults = FaultTeller()
    with progress_bar(done, event.games, quiet=at_this_terminal) as advance:

        def on_played(played: Played) -> None:
            results.record(played)
            faults.tell(played, f"game {played.summary.game}, ")
            advance()

        run(dispatch, venue, results.missing_batches(), on_played, warn)
