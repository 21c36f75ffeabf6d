"""Checking public/ against its event.json and its manifest.

Everything in the folder is untrusted. Files are looked for where the schedule puts them, never where the
manifest says, and each is read up to a limit.
"""

from collections import Counter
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
    check_against_rules,
)
from referee.tournament.verify.version_1.published import check_standings
from referee.tournament.verify.version_1.schedule import (
    FORFEITS_TO_WITHDRAW,
    PlannedGame,
    batch_id,
    planned_game,
)

MAX_EVENT_BYTES = 4 << 20


def verify_event(
    public: Path,
    commitment: str | None,
    digest: str | None,
    findings: Verification,
    track: Callable[[range], Iterable[int]],
) -> None:
    """Check a public/ of format 1, and add what is wrong to `findings`.

    `commitment` and `digest` are the published hashes, if the caller has them. Raises InputError if
    event.json or the manifest cannot be read.
    """
    event_path = public / layout.EVENT
    manifest_path = public / layout.MANIFEST
    document = read_limited(event_path, MAX_EVENT_BYTES)
    manifest = read_limited(manifest_path, MAX_MANIFEST_BYTES)
    findings.commitment = sha256_of(document)
    findings.digest = sha256_of(manifest)
    findings.expect(event_path, "commitment", findings.commitment, commitment)
    findings.expect(manifest_path, "digest", findings.digest, digest)
    if findings.problems:
        return
    hashes = read_hashes(manifest, str(manifest_path))
    event_hash = hashes.pop(layout.EVENT, None)
    if event_hash != findings.commitment:
        findings.add(event_path, "it is not the file that the manifest lists")
        return
    event = read_event(document, str(event_path))
    summaries = _verify_games(public, event, hashes, findings, track)
    if not findings.problems:
        check_standings(public, event, summaries, findings)


def _verify_games(
    public: Path,
    event: LegPlan,
    hashes: dict[str, str],
    findings: Verification,
    track: Callable[[range], Iterable[int]],
) -> list[GameSummary]:
    """Check each planned game, and that no replay was added. Return the summaries of the good games."""
    unchecked_files = {path.relative_to(public).as_posix() for path in public.rglob("*.replay")}
    unchecked_files.update(hashes)
    summaries: list[GameSummary] = []
    withdrawals = WithdrawalChecker(findings)
    for game in track(range(event.games)):
        if findings.is_full:
            return summaries
        name = layout.replay_name(game)
        unchecked_files.discard(name)
        summary = verify_game(event, planned_game(event, game), public / name, hashes.get(name), findings)
        if summary:
            withdrawals.check(batch_id(event, game), summary, public / name)
            summaries.append(summary)
    for name in sorted(unchecked_files)[: MAX_PROBLEMS - len(findings.problems)]:
        findings.add(public / name, "it was added: the schedule has no such game")
    return summaries


def verify_game(
    event: LegPlan, planned: PlannedGame, path: Path, sha256: str | None, findings: Verification
) -> GameSummary | None:
    """Check one replay against the rules, its hash in the manifest, and the plan.

    Return its summary, or None if something is wrong with it. Problems are added to `findings`.
    """
    game = planned.place.game
    if sha256 is None or not path.exists():
        where = "folder" if sha256 else "manifest"
        findings.add(path, f"game {game} was dropped: it is missing from the {where}")
        return None
    try:
        content = replay_file.read_bytes(path)
        replay = replay_file.decode(content, "it")
    except InputError as error:
        findings.add(path, str(error).rstrip("."))
        return None
    summary = check_against_rules(replay, path, findings)
    if sha256_of(content) != sha256:
        findings.add(path, "it was changed: its hash is not the one in the manifest")
        return None
    difference = _difference_from_plan(replay, event, planned)
    if difference is not None:
        findings.add(path, f"the event committed to another {difference} for game {game}")
        return None
    return summary


def _difference_from_plan(replay: GameRecord, event: LegPlan, planned: PlannedGame) -> str | None:
    """Name the first thing in a replay that differs from the plan for that game. Return None if none does."""
    settings = event.settings
    if replay.commitment != event.commitment:
        return "commitment"
    if replay.position != planned.place or replay.game_id != planned.game_id:
        return "place in the schedule"
    if replay.key != planned.key:
        return "deal"
    if (
        replay.rules != settings.rules
        or replay.limits != settings.time
        or replay.resources != settings.limits
    ):
        return "set of rules or limits"
    bots = [(seat.name, seat.sha256, seat.house, seat.mode is RunMode.HUMAN) for seat in replay.seats]
    planned_bots = [
        (entry.name, entry.sha256, entry.house, entry.kind == EntryKind.HUMAN) for entry in planned.seated
    ]
    if bots != planned_bots:
        return "bot in some seat"
    if [seat.params for seat in replay.seats] != [entry.params for entry in planned.seated]:
        return "set of parameters"
    planned_unclocked = [event.unclocked or entry.kind == EntryKind.HUMAN for entry in planned.seated]
    if [seat.unclocked for seat in replay.seats] != planned_unclocked:
        return "use of the clock"
    return None


class WithdrawalChecker:
    """Checks that a bot was withdrawn from a game only after three forfeits in a row in the same batch."""

    def __init__(self, findings: Verification) -> None:
        self._findings = findings
        self._forfeits_in_a_row: Counter[tuple[tuple[int, ...], str]] = Counter()

    def check(self, batch: tuple[int, ...], summary: GameSummary, path: Path) -> None:
        """Check the next game of a batch. The games must come in the order in which they were played."""
        if self._findings.problems:
            return  # An earlier game may not have been read, so the counts cannot be trusted.
        for fault in summary.faults:
            forfeits = self._forfeits_in_a_row[batch, fault.bot]
            if fault.cause == Cause.WITHDRAWN and forfeits < FORFEITS_TO_WITHDRAW:
                problem = f"{fault.bot} was withdrawn without three forfeits in a row"
                self._findings.add(path, problem, fault.move)
        for seat in summary.seats:
            if seat.forfeited:
                self._forfeits_in_a_row[batch, seat.bot] += 1
            else:
                self._forfeits_in_a_row.pop((batch, seat.bot), None)
