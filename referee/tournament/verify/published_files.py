"""Reading an event's record from public/. Everything in the folder is untrusted."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import file_sha256, read_limited, sha256_of
from referee.tournament.record import layout
from referee.tournament.record.chain import (
    MAX_CHAIN_BYTES,
    Chain,
    LadderLegBegun,
    LegBegun,
    LegEnded,
    first_release_chain,
    read_chain,
)
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.record.layout import read_hashes
from referee.tournament.record.leg_files import MAX_LEG_BYTES, read_event, read_leg
from referee.tournament.record.plan import LegPlan
from referee.tournament.verify.verification import MAX_MANIFEST_BYTES
from referee.tournament.verify.version_1.published import MAX_STANDINGS_BYTES

_MAX_READS = 40
_PAUSE_S = 0.05
_CHANGING_FILES = {
    layout.STANDINGS_CSV: MAX_STANDINGS_BYTES,
    layout.STANDINGS: MAX_STANDINGS_BYTES,
    layout.CHAIN: MAX_CHAIN_BYTES,
}


class BadFileError(Exception):
    """A published file is missing, damaged or changed."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.problem = problem


def read_changing_files(public: Path) -> dict[str, bytes]:
    """Read the chain and the standings, by name, leaving out any that are missing. Raises BadFileError.

    A ladder replaces them every few seconds. So they are read before the slow work on the replays, and read
    again if they were being replaced just then.
    """
    files = _read_each_changing_file(public)
    for _ in range(_MAX_READS):
        is_being_written = any(public.glob(".*.partial"))
        latest = _read_each_changing_file(public)
        if latest == files and not is_being_written:
            break
        time.sleep(_PAUSE_S)
        files = _read_each_changing_file(public)
    return files


def _read_each_changing_file(public: Path) -> dict[str, bytes]:
    files = {}
    for name, max_bytes in _CHANGING_FILES.items():
        if (public / name).exists():
            with reporting_against(public / name):
                files[name] = read_limited(public / name, max_bytes)
    return files


def read_published(public: Path, files: Mapping[str, bytes]) -> EventRecord:
    """Read the record from public/. Raises BadFileError unless the chain and the legs' plans agree."""
    path = public / layout.CHAIN
    with reporting_against(path):
        chain = read_chain(files[layout.CHAIN].splitlines(), "it")
    plans = _read_plans(public, chain)
    with reporting_against(path):
        record = EventRecord(chain, plans)
    if record.open_leg is not None:
        raise BadFileError(path, "it does not say that the first leg has ended")
    return record


def _read_plans(public: Path, chain: Chain) -> dict[str, LegPlan]:
    """Read the plan of the first leg, and of each fixed leg that has ended. Raises BadFileError."""
    beginnings = [link for link in chain.links if isinstance(link, LegBegun | LadderLegBegun)]
    fixed_legs = [(number, link) for number, link in enumerate(beginnings, 1) if isinstance(link, LegBegun)]
    finished_legs = sum(isinstance(link, LegEnded) for link in chain.links)
    plans: dict[str, LegPlan] = {}
    for number, link in fixed_legs[: max(1, finished_legs)]:
        path = public / layout.plan_name(number)
        with reporting_against(path):
            document = read_limited(path, MAX_LEG_BYTES)
            if sha256_of(document) != link.commitment:
                raise BadFileError(path, "it was changed: its hash is not the commitment in the chain")
            if plans:
                plans[link.commitment] = read_leg(document, "it", event=next(iter(plans.values())))
            else:
                plans[link.commitment] = read_event(document, "it")
    return plans


@contextmanager
def reporting_against(path: Path) -> Iterator[None]:
    """Turn an InputError or a ValueError in the block into a BadFileError for this path."""
    try:
        yield
    except (InputError, ValueError) as error:
        raise BadFileError(path, str(error).rstrip(".")) from None


def read_first_release(public: Path) -> EventRecord:
    """Build the record for a public/ of format 1, which has no chain. Raises BadFileError or InputError."""
    event_path = public / layout.EVENT
    event = read_event(read_limited(event_path, MAX_LEG_BYTES), str(event_path))
    digest = file_sha256(public / layout.MANIFEST)
    standings_path = public / layout.STANDINGS
    try:
        published = json.loads(read_limited(standings_path, MAX_STANDINGS_BYTES))
        if "head" in published:
            raise BadFileError(public / layout.CHAIN, "it is missing, though the standings name its head")
        rulings = [
            (str(ruling["bot"]), str(ruling.get("reason")), str(ruling.get("at")))
            for ruling in published["disqualified"]
        ]
        chain = first_release_chain(event.commitment, digest, rulings)
        return EventRecord(chain, {event.commitment: event})
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadFileError(standings_path, "it is damaged") from None


def listed_replays(public: Path, leg: Leg | LadderLeg) -> dict[str, str]:
    """Return the hashes in a finished leg's manifest, by file name, without that of its plan.

    Raises BadFileError unless the manifest and commitment.txt agree with the chain.
    """
    manifest_path = public / layout.leg_file(leg.number, layout.MANIFEST)
    commitment_path = public / layout.leg_file(leg.number, layout.COMMITMENT)
    plan_name = layout.plan_name(leg.number)
    try:
        content = read_limited(manifest_path, MAX_MANIFEST_BYTES)
        hashes = read_hashes(content, "it")
        commitment = read_limited(commitment_path, 1024).strip()
    except InputError as error:
        raise BadFileError(manifest_path, str(error).rstrip(".")) from None
    if commitment != leg.commitment.encode():
        raise BadFileError(commitment_path, "it was changed: it is not the commitment in the chain")
    if sha256_of(content) != leg.digest:
        raise BadFileError(manifest_path, "it was changed: its hash is not the digest in the chain")
    plan_hash = hashes.pop(plan_name, None)
    if plan_hash != leg.commitment:
        raise BadFileError(public / plan_name, "it is not the file that the manifest lists")
    return hashes
