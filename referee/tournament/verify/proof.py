"""Checking published results: that the deals were fixed beforehand, and that nothing was changed since.

The files can only be checked against each other. To prove that they are the real ones, the caller gives a
hash that the organiser published earlier:

- a commitment, which is the hash of a leg's plan;
- a digest, which is the hash of a leg's manifest, and so covers its replays;
- a head, which is the hash of a chain link, and so covers everything up to that link.

version_2.py checks a folder that has a chain. version_1/ checks one of the first release, which has none.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from referee.common.errors import InputError
from referee.common.files import hash_if_present, read_limited, sha256_of
from referee.common.text import counted
from referee.games.replay import file as replay_file
from referee.tournament.record import layout
from referee.tournament.record.chain import LadderLegBegun, LegBegun, OrganiserRuling, PlayedAgain
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.record.layout import read_hashes
from referee.tournament.standings.remarks import ruling_text
from referee.tournament.standings.stopping import BECAME_A_LADDER
from referee.tournament.verify.published_files import (
    BadFileError,
    read_changing_files,
    read_first_release,
    read_published,
)
from referee.tournament.verify.verification import MAX_MANIFEST_BYTES, Verification, check_against_rules
from referee.tournament.verify.version_1.folder import verify_event
from referee.tournament.verify.version_2 import verify_legs


class _GivenHashes(NamedTuple):
    """The published hashes that the caller gave."""

    commitment: str | None
    digest: str | None
    head: str | None


def parse_published_hash(typed: str | None, flag: str) -> str | None:
    """Tidy a hash that the user typed after `flag`. Raises InputError if it is not a SHA-256."""
    if typed is None:
        return None
    value = typed.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", value):
        raise InputError(f"{flag} takes the 64 hexadecimal digits that the tournament printed.")
    return value


def verify_file(
    path: Path, manifest: Path | None, commitment: str | None, digest: str | None
) -> Verification:
    """Check one replay against the rules, and against the manifest and hashes if they are given.

    Raises InputError for a file that is not a replay.
    """
    content = replay_file.read_bytes(path)
    findings = Verification()
    hashes: dict[str, str] = {}
    if manifest is not None:
        manifest_content = read_limited(manifest, MAX_MANIFEST_BYTES)
        hashes = read_hashes(manifest_content, str(manifest))
        findings.commitment = next(iter(hashes.values()), None)  # A manifest lists the leg's plan first.
        findings.digest = sha256_of(manifest_content)
        findings.expect(manifest, "digest", findings.digest, digest)
    elif digest is not None:
        raise InputError("A digest is the hash of a manifest. Add --manifest, or name the results folder.")

    replay = replay_file.decode(content, str(path))
    check_against_rules(replay, path, findings)
    game = replay.position.game
    if manifest is not None and hashes.get(layout.replay_name(game)) != sha256_of(content):
        findings.add(path, f"it is not the official replay of game {game}: its hash differs")
    if commitment is not None:
        manifest_agrees = findings.commitment in (None, commitment)
        if replay.commitment != commitment or not manifest_agrees:
            findings.add(path, "it is not from the event with the published commitment")
    return findings


def verify_folder(
    folder: Path,
    commitment: str | None,
    digest: str | None,
    head: str | None = None,
    track: Callable[[range], Iterable[int]] = iter,
) -> Verification:
    """Check a results folder, or a plain folder of replays. `track` wraps the loop over the games.

    Raises InputError if the folder has no replays, or if it changed while it was being read.
    """
    public = layout.public_part(folder)
    given = _GivenHashes(commitment, digest, head)
    findings = Verification()
    missing = [name for name in (layout.EVENT, layout.MANIFEST) if not (public / name).exists()]
    if missing:
        paths = sorted(public.rglob("*.replay"))
        if any(given):
            findings.add(public / missing[0], "it is missing, so nothing can be proved. Is the event over?")
        elif not paths:
            raise InputError(f"{folder} holds no .replay files. Name a replay or a results folder.")
        _verify_separate_replays(paths, findings, track)
        return findings

    hashes_before = _hashes_of_changing_files(public)
    try:
        _verify_published_event(public, given, findings, track)
    except BadFileError as error:
        findings.add(error.path, error.problem)
    if findings.problems and _hashes_of_changing_files(public) != hashes_before:
        raise InputError(
            f"{public} got a leg or a ruling while it was being read. Try again, or verify a copy."
        )
    return findings


def _verify_separate_replays(
    paths: Sequence[Path], findings: Verification, track: Callable[[range], Iterable[int]]
) -> None:
    """Check each replay against the rules alone, because there is no plan to check it against."""
    for index in track(range(len(paths))):
        if findings.is_full:
            break
        path = paths[index]
        check_against_rules(replay_file.read(path), path, findings)
    findings.uncovered.append("everything but each replay by itself")


def _verify_published_event(
    public: Path, given: _GivenHashes, findings: Verification, track: Callable[[range], Iterable[int]]
) -> None:
    """Check public/ with the verifier for its format. Raises BadFileError."""
    if (public / layout.CHAIN).exists():
        files = read_changing_files(public)
        record = read_published(public, files)
        _check_given_hashes(public, record, given, findings)
        if not findings.problems:
            verify_legs(public, record, files, findings, track)
    else:
        verify_event(public, given.commitment, given.digest, findings, track)
        if not findings.problems:
            _check_given_hashes(public, read_first_release(public), given, findings)


def _hashes_of_changing_files(public: Path) -> list[str | None]:
    """Hash the files that change whenever a leg or an organiser ruling is published."""
    paths = [public / layout.CHAIN, public / layout.STANDINGS]
    return [hash_if_present(path) for path in paths if path.is_file()]


def _check_given_hashes(
    public: Path, record: EventRecord, given: _GivenHashes, findings: Verification
) -> None:
    """Look for each of the caller's hashes in the record, and note what they do not prove.

    Each hash proves the chain up to some link. That holds for a later leg's commitment and digest too,
    because that leg's plan names the head that it follows.
    """
    _describe_record(record, findings)
    heads = [sha256_of(line) for line in record.chain.lines]
    lengths_at_start = _chain_lengths_at_start(record)
    leg_with_digest = next((leg for leg in _ended_legs(record) if leg.digest == given.digest), None)
    proved_links = 0

    if given.commitment not in lengths_at_start:
        findings.expect(public / layout.EVENT, "commitment", record.event.commitment, given.commitment)
    elif given.commitment in [leg.commitment for leg in _ended_legs(record)]:
        proved_links = lengths_at_start[given.commitment]

    if leg_with_digest is None:
        findings.expect(public / layout.MANIFEST, "digest", str(findings.digest), given.digest)
    else:
        proved_links = max(proved_links, lengths_at_start[leg_with_digest.commitment])

    if given.head in heads:
        proved_links = max(proved_links, heads.index(given.head) + 1)
    elif given.head is not None:
        problem = "no link has the published head: a leg or ruling was changed or dropped"
        findings.add(public / layout.CHAIN, problem)

    # Anyone could call a final a ladder, to drop some games. So its commitment alone must not accept that.
    for leg in record.legs:
        is_end_proved = leg.chain_length_at_end <= proved_links or leg is leg_with_digest
        if _games_dropped_for_ladder(leg) and leg.commitment == given.commitment and not is_end_proved:
            problem = f"games that leg {leg.number} committed to were dropped, by making the event a ladder"
            findings.add(public / layout.CHAIN, problem)

    findings.uncovered = _unproved_parts(record, proved_links, leg_with_digest)


def _describe_record(record: EventRecord, findings: Verification) -> None:
    """Copy the record's hashes and counts into the findings."""
    findings.commitment = record.event.commitment
    findings.digest = record.legs[0].digest
    findings.head = record.head
    findings.legs = len(record.all_legs)
    findings.ladder = record.is_ladder
    findings.dropped_for_ladder = sum(_games_dropped_for_ladder(leg) for leg in record.legs)
    findings.rulings = len(record.rulings)
    findings.disqualified = [bot for bot in record.disqualified if not record.is_removed(bot)]
    findings.removed = [bot for bot in record.disqualified if record.is_removed(bot)]
    findings.played_again = sorted({link.game for link in record.played_again})


def _games_dropped_for_ladder(leg: Leg) -> int:
    return sum(len(unplayed.numbers) for unplayed in leg.unplayed if unplayed.reason == BECAME_A_LADDER)


def _chain_lengths_at_start(record: EventRecord) -> dict[str, int]:
    """Return the length of the chain just after each leg began, by the leg's commitment."""
    lengths = {}
    for length, link in enumerate(record.chain.links, start=1):
        if isinstance(link, LegBegun | LadderLegBegun):
            lengths[link.commitment] = length
    return lengths


def _ended_legs(record: EventRecord) -> list[Leg | LadderLeg]:
    return [leg for leg in record.all_legs if leg.digest is not None]


def _unproved_parts(
    record: EventRecord, proved_links: int, leg_with_digest: Leg | LadderLeg | None
) -> list[str]:
    """Describe what is not proved by the first `proved_links` chain links and by this leg's digest."""
    lengths_at_start = _chain_lengths_at_start(record)
    parts = []
    later_legs = []
    for leg in _ended_legs(record):
        if lengths_at_start[leg.commitment] > proved_links:
            later_legs.append(leg)
        elif leg.chain_length_at_end > proved_links and leg is not leg_with_digest:
            parts.append(f"the games of leg {leg.number}")
    if later_legs:
        parts.append(_legs_text(later_legs))
    later_links = record.chain.links[proved_links:]
    for link in later_links:
        if isinstance(link, OrganiserRuling):
            date = link.at[:10]
            parts.append(f"the ruling of {date}: {ruling_text(link).rstrip('.')}")
    if any(isinstance(link, PlayedAgain) for link in later_links):
        parts.append("the list of games that were played again")
    if record.sealed is not None:
        parts.append(f"leg {record.next_leg}, which is not over")
    if record.open_ladder_leg is not None:
        parts.append(f"leg {record.open_ladder_leg.number}, which is not over")
    return parts


def _legs_text(legs: Sequence[Leg | LadderLeg]) -> str:
    """Describe some consecutive legs, such as "legs 2 to 3, with 40 games"."""
    first = legs[0].number
    last = legs[-1].number
    which = f"leg {first}" if first == last else f"legs {first} to {last}"
    games = sum(leg.games for leg in legs)
    return f"{which}, with {counted(games, 'game')}"
