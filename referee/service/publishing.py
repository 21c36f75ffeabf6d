"""Bringing public/ up to date with the record. It can be stopped at any point, and done again."""

import json

from referee.common.errors import InputError
from referee.common.files import make_folder, write_whole
from referee.reports.pages.report import read_report, report_page
from referee.tournament.record import layout
from referee.tournament.record.event_record import EventRecord
from referee.tournament.standings.export import standings_csv, standings_json
from referee.tournament.standings.standings import tally
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import Reading


def publish(results: ResultsFolder) -> bool:
    """This reveals the secret of every leg that is over. Says whether any file changed."""
    with results.publishing():
        record, summaries = results.read()
        results.prepare_to_write(record)
        standings = tally(record.published(), summaries, results.absent)
        files = {}
        for plan in (leg.plan for leg in record.legs if leg.digest):
            files[layout.leg_file(plan.number, layout.COMMITMENT)] = f"{plan.commitment}\n".encode()
            files[layout.plan_name(plan.number)] = plan.document
            files[layout.leg_file(plan.number, layout.MANIFEST)] = results.manifest(plan)
        files |= {
            layout.CHAIN: record.chain.text,
            layout.STANDINGS: (json.dumps(standings_json(standings), indent=2) + "\n").encode(),
            layout.STANDINGS_CSV: standings_csv(standings.rows).encode(),
            layout.REPORT: report_page(read_report(Reading.of(results, standings))).encode(),
        }
        _release_replays(results, record)
        return results.write_public(files)


def _release_replays(results: ResultsFolder, record: EventRecord) -> None:
    for waiting in sorted(results.private.glob(f"{layout.REPLAYS}/*/{'[0-9]' * 6}*.replay")):
        if (leg := record.leg_of(int(waiting.stem))) and leg.digest:
            place = results.public / waiting.relative_to(results.private)
            if place.exists() and place.read_bytes() != waiting.read_bytes():
                raise InputError(
                    f"{place} is in the way of this event's own game, and is never overwritten. Move it away."
                )
            make_folder(place.parent)
            write_whole(place, waiting.read_bytes())  # public/ may be on another disk
            waiting.unlink()
