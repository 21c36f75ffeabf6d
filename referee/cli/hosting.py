"""What `tournament`, `run` and `resume` share: choosing between this machine and a cluster, and playing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from referee.cli import events
from referee.cli.lineup import warn_of_unused
from referee.cli.output import note, warn
from referee.cli.places import unused_name
from referee.errors import InputError
from referee.tournament.admission import Request
from referee.tournament.cluster_access import ClusterAccess, full_address
from referee.tournament.venue import Venue

if TYPE_CHECKING:
    from referee.tournament.event_file import EventFile


def read_for_running(file: Path, overrides: list[str] | None) -> "EventFile":
    from referee.tournament.event_file import read_event_file  # pydantic is slow to load

    event = read_event_file(file, overrides)
    if not event.bots:
        raise InputError(f'{file} names no bots. Above its first table, add: bots = ["entries", "greedy"]')
    warn_of_unused(event.unused_keys, event.settings.game)
    return event


def host(
    request: Request,
    deals: int | None,
    jobs: int | None,
    out: Path | None,
    access: ClusterAccess,
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Play a new event and show its results."""
    if dry_run:
        return _describe(request, deals, jobs, access, as_json)
    out = out or unused_name(request.settings.game)
    with _venue(jobs, access) as venue:
        events.create_event(request, deals, out, venue)
        events.play_event(out, venue, access.as_flags())
    _show(out, as_json)


def finish(folder: Path, jobs: int | None, access: ClusterAccess, as_json: bool) -> None:
    with _venue(jobs, access) as venue:
        events.play_event(folder, venue, access.as_flags())
    _show(folder, as_json)


def _show(folder: Path, as_json: bool) -> None:
    from referee.cli.publishing import show_results  # loads SciPy, which need not delay the first game

    show_results(folder, as_json)


def _describe(
    request: Request, deals: int | None, jobs: int | None, access: ClusterAccess, as_json: bool
) -> None:
    from referee.cli.dry_run import dry_run

    if access.address is not None:
        full_address(access.address)
        note("A dry run does not contact the cluster. For its time, give its number of threads as --jobs.")
    slots = jobs if access.address and jobs else events.local_venue(jobs).slots
    dry_run(request, deals, slots, as_json)


@contextmanager
def _venue(jobs: int | None, access: ClusterAccess) -> Iterator[Venue]:
    if access.address is None:
        if access != ClusterAccess():
            raise InputError("There are settings for a cluster, but no address. Add --cluster ADDRESS.")
        yield events.local_venue(jobs)
        return
    try:
        from referee.tournament.cluster import Cluster
    except ModuleNotFoundError as error:
        raise InputError(
            f"A cluster needs Dask, and {error.name} is not installed. "
            'In the folder of pitspit, run: pip install ".[cluster]"'
        ) from None
    with Cluster(access, jobs, warn) as cluster:
        yield cluster
