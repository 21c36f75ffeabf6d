"""Checking public/ against its event.json and its manifest.

Everything in the folder is untrusted. Files are looked for where the schedule puts them, never where the
manifest says, and each is read up to a limit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from pitspit_sdk.protocol.messages import Cause
from referee.bots.packages.entry import EntryKind
from referee.common.errors import InputError
from referee.common.files import read_limited, sha256_of
from referee.games.replay import file as replay_file
from referee.games.replay.record import GameRecord, RunMode
from referee.games.replay.summary import GameSummary
from referee.tournament.record import layout
from referee.tournament.record.layout import read_hashes
from referee.tournament.record.leg_files import read_event
from referee.tournament.record.plan import LegPlan
from referee.tournament.verify.verification import (
    MAX_MANIFEST_BYTES,
    MAX_PROBLEMS,
    Verification,
    follows_the_rules,
)
from referee.tournament.verify.version_1.published import check_standings
from referee.tournament.verify.version_1.schedule import FORFEITS_TO_WITHDRAW, PlannedGame, batch_of, planned

MAX_EVENT_BYTES = 4 << 20


def verify_event(
    public: Path,
    commitment: str | None,
    digest: str | None,
    findings: Verification,
    track: Callable[[range], Iterable[int]],
) -> None:
    document = read_limited(public / layout.EVENT, MAX_EVENT_BYTES)
    listed = read_limited(public / layout.MANIFEST, MAX_MANIFEST_BYTES)
    findings.commitment, findings.digest = sha256_of(document), sha256_of(listed)
    findings.expect(public / layout.EVENT, "commitment", findings.commitment, commitment)
    findings.expect(public / layout.MANIFEST, "digest", findings.digest, digest)
    if findings.problems:
        return
    hashes = read_hashes(listed, str(public / layout.MANIFEST))
    if hashes.pop(layout.EVENT, None) != findings.commitment:
        return findings.add(public / layout.EVENT, "it is not the file that the manifest lists")
    event = read_event(document, str(public / layout.EVENT))

    present = {str(path.relative_to(public)) for path in public.rglob("*.replay")}
    summaries = []
    streaks: dict[tuple[object, ...], int] = defaultdict(int)
    for game in track(range(event.games)):
        if findings.is_full:
            return
        name = layout.replay_name(game)
        present.discard(name)
        if summary := verify_game(
            event, planned(event, game), public / name, hashes.pop(name, None), findings
        ):
            if not findings.problems:  # an earlier game that was not read would break the count
                check_withdrawals(batch_of(event, game), summary, streaks, public / name, findings)
            summaries.append(summary)
    for name in sorted({*present, *hashes})[: MAX_PROBLEMS - len(findings.problems)]:
        findings.add(public / name, "it was added: the schedule has no such game")
    if not findings.problems:
        findings.disqualified, problem = check_standings(public, event, summaries)
        if problem is not None:
            findings.add(*problem)


def verify_game(
    event: LegPlan, fixture: PlannedGame, path: Path, sha256: str | None, findings: Verification
) -> GameSummary | None:
    game = fixture.place.game
    if sha256 is None or not path.exists():
        findings.add(
            path, f"game {game} was dropped: it is missing from the {'folder' if sha256 else 'manifest'}"
        )
        return None
    try:
        content = replay_file.read_bytes(path)
        replay = replay_file.decode(content, "it")
    except InputError as error:
        findings.add(path, str(error).rstrip("."))
        return None
    summary = follows_the_rules(replay, path, findings)
    if sha256_of(content) != sha256:
        findings.add(path, "it was changed: its hash is not the one in the manifest")
    elif (difference := _departure(replay, event, fixture)) is not None:
        findings.add(path, f"the event committed to another {difference} for game {game}")
    else:
        return summary
    return None


def _departure(replay: GameRecord, event: LegPlan, fixture: PlannedGame) -> str | None:
    """What in the replay differs from the event's plan for that game."""
    settings = event.settings
    pairs = {
        "commitment": (replay.commitment, event.commitment),
        "place in the schedule": ((replay.place, replay.game_id), (fixture.place, fixture.game_id)),
        "deal": (replay.key, fixture.key),
        "set of rules or limits": (
            (replay.rules, replay.limits, replay.resources),
            (settings.rules, settings.time, settings.limits),
        ),
        "bot in some seat": (
            [(seat.name, seat.sha256, seat.house, seat.mode is RunMode.HUMAN) for seat in replay.seats],
            [
                (entry.name, entry.sha256, entry.house, entry.kind == EntryKind.HUMAN)
                for entry in fixture.seated
            ],
        ),
        "set of parameters": ([s.params for s in replay.seats], [entry.params for entry in fixture.seated]),
        "use of the clock": (
            [seat.unclocked for seat in replay.seats],
            [event.unclocked or entry.kind == EntryKind.HUMAN for entry in fixture.seated],
        ),
    }
    return next((what for what, (found, due) in pairs.items() if found != due), None)


def check_withdrawals(
    batch: tuple[int, ...],
    summary: GameSummary,
    streaks: dict[tuple[object, ...], int],
    path: Path,
    findings: Verification,
) -> None:
    for fault in summary.faults:
        if fault.cause == Cause.WITHDRAWN and streaks[*batch, fault.bot] < FORFEITS_TO_WITHDRAW:
            findings.add(path, f"{fault.bot} was withdrawn without three forfeits in a row", fault.move)
    for seat in summary.seats:
        if seat.forfeited:
            streaks[*batch, seat.bot] += 1
        else:
            streaks.pop((*batch, seat.bot), None)
