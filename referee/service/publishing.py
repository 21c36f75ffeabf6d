"""Brings an event's public/ up to date with its record. This can be stopped at any point, and done again."""

import json
from collections.abc import Iterable

from referee.common.errors import InputError
from referee.common.files import make_folder, write_atomically
from referee.reports.pages.report import read_report, report_page
from referee.tournament.record import layout
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.standings.export import standings_csv, standings_json
from referee.tournament.standings.standings import Standings, compute_standings
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import EventSnapshot

_SIX_DIGITS = "[0-9]" * 6


def publish(results: ResultsFolder) -> bool:
    """Write the public files, and return whether any of them changed.

    This reveals the secret of every leg that is over, and the replays of every leg and match that is over.
    """
    with results.publishing():
        if not results.record().is_ladder:
            record, summaries = results.read()
            standings = compute_standings(record.published(), summaries, results.left_out_reasons)
            results.prepare_to_write(record)
            _release_replays(results, record)
            return _write_files(results, record.legs, _standings_files(results, standings))
    return _publish_ladder(results)


def _publish_ladder(results: ResultsFolder) -> bool:
    """Store a ladder's standings, and write its public files.

    The ratings may take seconds. So they are worked out without the lock, which the end of each match needs.
    """
    while True:
        standings = results.standings()
        figures = standings.ladder
        assert figures is not None
        files = _standings_files(results, standings)
        with results.publishing():
            record = results.record()
            stored = results.ladder.stored_figures()
            is_overtaken = stored is not None and stored.matches > figures.matches
            if record.head != standings.record.head or is_overtaken:
                continue
            results.prepare_to_write(record)
            if figures != stored:
                results.ladder.store_figures(figures)
            _release_replays(results, record)
            publish_matches(results, games=[])
            # The manifest is a leg's last file, so the legs that have one are complete.
            new_legs = [
                leg
                for leg in record.all_legs
                if not (results.public / layout.leg_file(leg.number, layout.MANIFEST)).exists()
            ]
            return _write_files(results, new_legs, files)


def publish_matches(results: ResultsFolder, games: Iterable[int]) -> None:
    """Publish these games, whose match has ended, and then the open leg's list of matches.

    The caller must hold the lock `publishing`.
    """
    leg = results.record().open_ladder_leg
    if leg is None:
        return
    name = layout.leg_file(leg.number, layout.MATCHES)
    path = results.public / name
    content = results.ladder.matches_text(leg)
    if path.exists() and not content.startswith(path.read_bytes()):
        raise InputError(
            f"{path} holds a match that {results.database.path} lacks. Restore the database from a newer "
            f"copy. Or, if this {layout.MATCHES} is damaged, remove it."
        )
    for game in games:
        _release_replay(results, game)
    results.write_public({name: content})


def restore_ladder_legs(results: ResultsFolder) -> None:
    """Write any missing or changed file of a ladder's finished legs. `publish` looks only at new legs."""
    with results.publishing():
        record = results.record()
        results.prepare_to_write(record)
        for leg in record.all_legs:
            _write_files(results, [leg], {})


def _standings_files(results: ResultsFolder, standings: Standings) -> dict[str, bytes]:
    """Return the chain, the standings and the report, by their names in public/."""
    report = read_report(EventSnapshot.of(results, standings))
    return {
        layout.CHAIN: standings.record.chain.text,
        layout.STANDINGS: (json.dumps(standings_json(standings), indent=2) + "\n").encode(),
        layout.STANDINGS_CSV: standings_csv(standings.rows).encode(),
        layout.REPORT: report_page(report).encode(),
    }


def _write_files(
    results: ResultsFolder, legs: Iterable[Leg | LadderLeg], standings_files: dict[str, bytes]
) -> bool:
    """Write the files of those of these legs that are over, and then the standings."""
    files: dict[str, bytes] = {}
    for leg in legs:
        if leg.digest:
            files |= _files_of_leg(results, leg)
    return results.write_public(files | standings_files)


def _files_of_leg(results: ResultsFolder, leg: Leg | LadderLeg) -> dict[str, bytes]:
    """Return the commitment, the plan and the manifest of a finished leg, by their names in public/."""
    files = {layout.leg_file(leg.number, layout.COMMITMENT): f"{leg.commitment}\n".encode()}
    if isinstance(leg, Leg):
        files[layout.plan_name(leg.number)] = leg.plan.document
        manifest = results.manifest(leg.plan)
    else:
        files[layout.plan_name(leg.number)] = results.ladder.leg_document(leg)
        files[layout.leg_file(leg.number, layout.MATCHES)] = results.ladder.matches_text(leg)
        manifest = results.ladder_manifest(leg, range(leg.first_game, leg.next_game))
    files[layout.leg_file(leg.number, layout.MANIFEST)] = manifest
    return files


def _release_replays(results: ResultsFolder, record: EventRecord) -> None:
    """Publish the replays that are still in private/, if their leg or their match is over."""
    for private_path in sorted(results.private.glob(f"{layout.REPLAYS}/*/{_SIX_DIGITS}*.replay")):
        game = int(private_path.stem)
        leg = record.leg_of(game)
        if isinstance(leg, LadderLeg):
            is_over = bool(results.database.hashes(range(game, game + 1)))  # Only then has it a row.
        else:
            is_over = leg is not None and leg.digest is not None
        if is_over:
            _release_replay(results, game)


def _release_replay(results: ResultsFolder, game: int) -> None:
    """Move a replay from private/ to public/. It is copied, because public/ may be on another disk."""
    private_path = results.private / layout.replay_name(game)
    public_path = results.public / layout.replay_name(game)
    content = private_path.read_bytes()
    if public_path.exists() and public_path.read_bytes() != content:
        raise InputError(
            f"{public_path} is in the way of this event's own game, and is never overwritten. Move it away."
        )
    make_folder(public_path.parent)
    write_atomically(public_path, content)
    private_path.unlink()
