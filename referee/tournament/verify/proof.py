"""Checking published results: that the deals were fixed beforehand, and that nothing was changed since."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import hash_if_present, read_limited, sha256_of
from referee.common.text import counted
from referee.games.replay import file as replay_file
from referee.tournament.record import layout
from referee.tournament.record.chain import LegBegun, OrganiserRuling, PlayedAgain
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.layout import read_hashes
from referee.tournament.standings.remarks import ruling_text
from referee.tournament.verify.verification import MAX_MANIFEST_BYTES, Verification, follows_the_rules
from referee.tournament.verify.version_1.folder import verify_event
from referee.tournament.verify.version_2 import Broken, read_first_release, read_published, verify_legs


def published_hash(typed: str | None, flag: str) -> str | None:
    if typed is None:
        return None
    if not re.fullmatch("[0-9a-f]{64}", value := typed.strip().lower()):
        raise InputError(f"{flag} takes the 64 hexadecimal digits that the tournament printed.")
    return value


def verify_file(
    path: Path, manifest: Path | None, commitment: str | None, digest: str | None
) -> Verification:
    """Raises InputError for a file that is not a replay."""
    content, findings = replay_file.read_bytes(path), Verification()
    if manifest is not None:
        listed = read_limited(manifest, MAX_MANIFEST_BYTES)
        hashes = read_hashes(listed, str(manifest))
        findings.commitment, findings.digest = next(iter(hashes.values()), None), sha256_of(listed)
        findings.expect(manifest, "digest", findings.digest, digest)
    elif digest is not None:
        raise InputError("A digest is that of a manifest: add --manifest, or name the results folder.")
    replay = replay_file.decode(content, str(path))
    follows_the_rules(replay, path, findings)
    if manifest is not None and hashes.get(layout.replay_name(replay.place.game)) != sha256_of(content):
        findings.add(path, f"it is not the official replay of game {replay.place.game}: its hash differs")
    if commitment is not None and {replay.commitment, findings.commitment or commitment} != {commitment}:
        findings.add(path, "it is not from the event with the published commitment")
    return findings


def verify_folder(
    folder: Path,
    commitment: str | None,
    digest: str | None,
    head: str | None = None,
    track: Callable[[range], Iterable[int]] = iter,
) -> Verification:
    """`track` wraps the loop over the games, to show progress."""
    public, findings = layout.public_part(folder), Verification()
    if absent := [name for name in (layout.EVENT, layout.MANIFEST) if not (public / name).exists()]:
        paths = sorted(public.rglob("*.replay"))
        if commitment or digest or head:
            findings.add(public / absent[0], "it is missing, so nothing can be proved. Is the event over?")
        elif not paths:
            raise InputError(f"{folder} holds no .replay files. Name a replay or a results folder.")
        for index in track(range(len(paths))):
            if findings.is_full:
                break
            follows_the_rules(replay_file.read(paths[index]), paths[index], findings)
        findings.uncovered.append("everything but each replay by itself")
        return findings
    before = _published_hashes(public)
    try:
        if (public / layout.CHAIN).exists():
            _compare(public, record := read_published(public), commitment, digest, head, findings)
            if not findings.problems:
                verify_legs(public, record, findings, track)
        else:
            verify_event(public, commitment, digest, findings, track)
            if not findings.problems:
                _compare(public, read_first_release(public), commitment, digest, head, findings)
    except Broken as broken:
        findings.add(*broken.args)
    if findings.problems and _published_hashes(public) != before:
        raise InputError(
            f"{public} got a leg or a ruling while it was being read. Try again, or verify a copy."
        )
    return findings


def _published_hashes(public: Path) -> list[str | None]:
    return [
        hash_if_present(path) for path in (public / layout.CHAIN, public / layout.STANDINGS) if path.is_file()
    ]


def _compare(
    public: Path,
    record: EventRecord,
    commitment: str | None,
    digest: str | None,
    head: str | None,
    findings: Verification,
) -> None:
    """Each value vouches for the chain up to some link. A later leg's plan names the head that it follows."""
    heads, links = [sha256_of(line) for line in record.chain.lines], record.chain.links
    findings.commitment, findings.digest, findings.head = (
        record.event.commitment,
        record.legs[0].digest,
        record.head,
    )
    findings.legs, findings.rulings = len(record.legs), len(record.rulings)
    findings.disqualified = list(record.out)
    findings.played_again = sorted({lost.game for lost in record.played_again})

    begins = {link.commitment: index + 1 for index, link in enumerate(links) if isinstance(link, LegBegun)}
    digested = next((leg for leg in record.legs if leg.digest == digest), None)
    if commitment not in begins:
        findings.expect(public / layout.EVENT, "commitment", record.event.commitment, commitment)
    if digested is None:
        findings.expect(public / layout.MANIFEST, "digest", str(findings.digest), digest)
    if head is not None and head not in heads:
        findings.add(
            public / layout.CHAIN, "no link has the published head: a leg or ruling was changed or dropped"
        )
    covered = max(
        heads.index(head) + 1 if head in heads else 0,
        begins.get(commitment or "", 0) if commitment != record.sealed else 0,
        begins[digested.plan.commitment] if digested else 0,
    )
    unfixed = [leg for leg in record.legs if begins[leg.plan.commitment] > covered]
    unproved = [
        leg for leg in record.legs if leg.links > covered and leg is not digested and leg not in unfixed
    ]
    findings.uncovered = [
        *(f"the games of leg {leg.plan.number}" for leg in unproved),
        *([_legs_text(unfixed)] if unfixed else []),
        *(
            f"the ruling of {link.at[:10]}: {ruling_text(link).rstrip('.')}"
            for link in links[covered:]
            if isinstance(link, OrganiserRuling)
        ),
        *["the list of games that were played again"]
        * any(isinstance(link, PlayedAgain) for link in links[covered:]),
        *[f"leg {len(record.legs) + 1}, which is not over"] * (record.sealed is not None),
    ]


def _legs_text(legs: Sequence[Leg]) -> str:
    first, last = legs[0].plan.number, legs[-1].plan.number
    which = f"leg {first}" if first == last else f"legs {first} to {last}"
    return f"{which}, with {counted(sum(leg.games for leg in legs), 'game')}"
