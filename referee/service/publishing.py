"""Brings an event's public/ up to date with its record. This can be stopped at any point, and done again."""

import json

from referee.common.errors import InputError
from referee.common.files import make_folder, write_atomically
from referee.reports.pages.report import read_report, report_page
from referee.tournament.record import layout
from referee.tournament.record.event_record import EventRecord
from referee.tournament.standings.export import standings_csv, standings_json
from referee.tournament.standings.standings import compute_standings
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import EventSnapshot

_SIX_DIGITS = "[0-9]" * 6


def publish(results: ResultsFolder) -> bool:
    """Write the public files, and return whether any of them changed.

    This reveals the secret and the replays of every leg that is over.
    """
    with results.publishing():
        record, summaries = results.read()
        results.prepare_to_write(record)
        standings = compute_standings(record.published(), summaries, results.left_out_reasons)
        files = _files_of_finished_legs(results, record)
        files[layout.CHAIN] = record.chain.text
        files[layout.STANDINGS] = (json.dumps(standings_json(standings), indent=2) + "\n").encode()
        files[layout.STANDINGS_CSV] = standings_csv(standings.rows).encode()
        report = read_report(EventSnapshot.of(results, standings))
        files[layout.REPORT] = report_page(report).encode()
        _release_replays(results, record)
        return results.write_public(files)


def _files_of_finished_legs(results: ResultsFolder, record: EventRecord) -> dict[str, bytes]:
    """Return the commitment, the plan and the manifest of each finished leg, by their names in public/."""
    files = {}
    for leg in record.legs:
        if not leg.digest:
            continue
        plan = leg.plan
        files[layout.leg_file(plan.number, layout.COMMITMENT)] = f"{plan.commitment}\n".encode()
        files[layout.plan_name(plan.number)] = plan.document
        files[layout.leg_file(plan.number, layout.MANIFEST)] = results.manifest(plan)
    return files


def _release_replays(results: ResultsFolder, record: EventRecord) -> None:
    """Move the replays of each leg that is over from private/ to public/."""
    for private_path in sorted(results.private.glob(f"{layout.REPLAYS}/*/{_SIX_DIGITS}*.replay")):
        leg = record.leg_of(int(private_path.stem))
        if leg is None or not leg.digest:
            continue
        content = private_path.read_bytes()
        public_path = results.public / private_path.relative_to(results.private)
        if public_path.exists() and public_path.read_bytes() != content:
            raise InputError(
                f"{public_path} is in the way of this event's own game, and is never overwritten. "
                "Move it away."
            )
        make_folder(public_path.parent)
        write_atomically(
            public_path, content
        )  # It is copied, not renamed, as public/ may be on another disk.
        private_path.unlink()
