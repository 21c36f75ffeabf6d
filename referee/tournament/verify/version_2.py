"""Checking public/ against its chain: every leg's plan and manifest, every ruling, and the standings.

Everything in the folder is untrusted. The cards and seats of each game are worked out here from the plans,
by the formulas of format 1. record/schedule.py is not used, so that a mistake in it would be caught.
"""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from pitspit_sdk.games import chance
from referee.common.errors import InputError
from referee.common.files import file_sha256, read_limited, sha256_of
from referee.games.replay.record import GamePosition
from referee.games.replay.summary import GameSummary
from referee.tournament.record import layout
from referee.tournament.record.chain import (
    MAX_CHAIN_BYTES,
    LegBegun,
    LegEnded,
    first_release_chain,
    read_chain,
)
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.layout import read_hashes
from referee.tournament.record.leg_files import MAX_LEG_BYTES, read_event, read_leg
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.export import RULE, standings_csv, standings_json
from referee.tournament.standings.standings import Standing, Standings, compute_standings
from referee.tournament.standings.stopping import reason_not_to_play, stopping_test_for
from referee.tournament.verify.rule_1 import standings_json_by_rule_1
from referee.tournament.verify.verification import MAX_MANIFEST_BYTES, MAX_PROBLEMS, Verification
from referee.tournament.verify.version_1.folder import WithdrawalChecker, verify_game
from referee.tournament.verify.version_1.published import MAX_STANDINGS_BYTES, first_difference
from referee.tournament.verify.version_1.schedule import PlannedGame

# These keys of standings.json hold advice, or facts that are not in the record.
_UNCHECKED_KEYS = ("warnings", "deals_to_settle", "left_out")
# These keys must be absent or null where the record does not give them.
_OPTIONAL_KEYS = ("playoff", "opponents", "params", "trial")


class BadFileError(Exception):
    """A published file is missing, damaged or changed."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.problem = problem


def read_published(public: Path) -> EventRecord:
    """Read the record from public/. Raises BadFileError unless the chain and the legs' plans agree."""
    path = public / layout.CHAIN
    with _reporting_against(path):
        chain = read_chain(read_limited(path, MAX_CHAIN_BYTES).splitlines(), "it")
    commitments = [link.commitment for link in chain.links if isinstance(link, LegBegun)]
    finished_legs = sum(isinstance(link, LegEnded) for link in chain.links)
    plans = _read_plans(public, commitments[: max(1, finished_legs)])
    with _reporting_against(path):
        record = EventRecord(chain, plans)
    if record.open_leg is not None:
        raise BadFileError(path, "it does not say that the first leg has ended")
    return record


def _read_plans(public: Path, commitments: Sequence[str]) -> dict[str, LegPlan]:
    """Read the plans of the first legs, which must have these commitments. Raises BadFileError."""
    plans: dict[str, LegPlan] = {}
    for number, commitment in enumerate(commitments, start=1):
        path = public / layout.plan_name(number)
        with _reporting_against(path):
            document = read_limited(path, MAX_LEG_BYTES)
            if sha256_of(document) != commitment:
                raise BadFileError(path, "it was changed: its hash is not the commitment in the chain")
            if number == 1:
                plans[commitment] = read_event(document, "it")
            else:
                plans[commitment] = read_leg(document, "it", event=plans[commitments[0]])
    return plans


@contextmanager
def _reporting_against(path: Path) -> Iterator[None]:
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


def verify_legs(
    public: Path, record: EventRecord, findings: Verification, track: Callable[[range], Iterable[int]]
) -> None:
    """Check every game of the finished legs, that nothing was added or dropped, and then the standings.

    Problems with replays are added to `findings`. Any other problem raises BadFileError.
    """
    # The hashes are kept by leg. Otherwise a later manifest could list another replay for an earlier game.
    hashes_by_leg = {leg.plan.number: listed_replays(public, leg) for leg in record.legs}
    unchecked_files = {str(path.relative_to(public)) for path in public.rglob("*.replay")}
    games: list[tuple[LegPlan, int]] = []
    for leg in record.legs:
        games.extend((leg.plan, game) for game in leg.numbers())

    summaries = []
    withdrawals = WithdrawalChecker(findings)
    for index in track(range(len(games))):
        if findings.is_full:
            return
        plan, game = games[index]
        name = layout.replay_name(game)
        unchecked_files.discard(name)
        listed_hash = hashes_by_leg[plan.number].pop(name, None)
        summary = verify_game(plan, _planned_game(plan, game), public / name, listed_hash, findings)
        if summary:
            withdrawals.check(_batch_id(plan, game), summary, public / name)
            summaries.append(summary)

    added_files = sorted(unchecked_files.union(*hashes_by_leg.values()))
    for name in added_files[: MAX_PROBLEMS - len(findings.problems)]:
        findings.add(public / name, "it was added: no finished leg has such a game")
    _check_no_added_legs(public, record, findings)
    if findings.problems:
        return
    for leg in record.legs:
        if leg.unplayed:
            _check_unplayed(public, record, leg, summaries)
    _check_standings(public, compute_standings(record, summaries))


def listed_replays(public: Path, leg: Leg) -> dict[str, str]:
    """Return the hashes in a finished leg's manifest, by replay name.

    Raises BadFileError unless the manifest and commitment.txt agree with the chain.
    """
    manifest_path = public / layout.leg_file(leg.plan.number, layout.MANIFEST)
    commitment_path = public / layout.leg_file(leg.plan.number, layout.COMMITMENT)
    plan_name = layout.plan_name(leg.plan.number)
    try:
        content = read_limited(manifest_path, MAX_MANIFEST_BYTES)
        hashes = read_hashes(content, "it")
        commitment = read_limited(commitment_path, 1024).strip()
    except InputError as error:
        raise BadFileError(manifest_path, str(error).rstrip(".")) from None
    if commitment != leg.plan.commitment.encode():
        raise BadFileError(commitment_path, "it was changed: it is not the commitment in the chain")
    if sha256_of(content) != leg.digest:
        raise BadFileError(manifest_path, "it was changed: its hash is not the digest in the chain")
    plan_hash = hashes.pop(plan_name, None)
    if plan_hash != leg.plan.commitment:
        raise BadFileError(public / plan_name, "it is not the file that the manifest lists")
    return hashes


def _planned_game(plan: LegPlan, game: int) -> PlannedGame:
    """Work out the cards and the seating that the plan gives this game."""
    table, slot_index, rotation = plan.locate(game)
    slot = plan.slots[table][slot_index]
    seats = plan.seats
    stride = 1 + slot % (seats - 1)
    by_seat = {}
    for index, position in enumerate(plan.tables[table]):
        by_seat[(stride * index + rotation) % seats] = plan.entries[position]
    return PlannedGame(
        place=GamePosition(game, table, slot, rotation),
        key=chance.derive(plan.secret, f"{plan.settings.game}/table/{plan.key_table(table)}/deal/{slot}"),
        game_id=1 + slot_index - plan.batch_range(slot_index).start,
        seated=[by_seat[seat] for seat in range(seats)],
    )


def _batch_id(plan: LegPlan, game: int) -> tuple[int, ...]:
    """Return a value that is equal for the games of one batch."""
    table, slot_index, rotation = plan.locate(game)
    return plan.number, table, rotation, plan.batch_range(slot_index).start


def _check_no_added_legs(public: Path, record: EventRecord, findings: Verification) -> None:
    """Note the first folder in legs/ that belongs to no leg of the chain."""
    leg_count = len(record.legs)
    if record.sealed is not None:
        leg_count += 1
    expected = {(public / layout.leg_file(number, layout.LEG)).parent for number in range(1, leg_count + 1)}
    found = {path for path in public.glob(f"{layout.LEGS}/*") if path.is_dir()}
    added = found - expected
    if added:
        findings.add(min(added), "it was added: the chain has no such leg")


def _check_unplayed(public: Path, record: EventRecord, leg: Leg, games: Sequence[GameSummary]) -> None:
    """Raise BadFileError unless an organiser ruling or a verdict explains each of a leg's unplayed games."""
    just_before_end = record.as_of(leg.chain_length_at_end - 1)
    test = stopping_test_for(just_before_end, leg.plan, games)
    example_by_table = {}
    for unplayed in leg.unplayed:
        for game in reversed(unplayed.numbers):
            table, _, _ = leg.plan.locate(game)
            example_by_table[table] = game
    for table, game in example_by_table.items():
        if reason_not_to_play(just_before_end, test, leg.plan.names(table)) is None:
            problem = f"game {game} was dropped: no ruling or verdict excuses it"
            raise BadFileError(public / layout.CHAIN, problem)


def _check_standings(public: Path, standings: Standings) -> None:
    """Raise BadFileError unless standings.json and standings.csv hold these standings."""
    path = public / layout.STANDINGS
    try:
        published = json.loads(read_limited(path, MAX_STANDINGS_BYTES))
        difference = _json_difference(published, standings)
        if difference is None:
            path = public / layout.STANDINGS_CSV
            difference = _csv_difference(path, published["standings"])
    except (InputError, ValueError, KeyError, TypeError, RecursionError, csv.Error):
        difference = "it is missing or damaged"
    if difference is not None:
        raise BadFileError(path, difference)


def _json_difference(published: Any, standings: Standings) -> str | None:
    """Describe the first way in which a published standings.json differs from these standings."""
    document = standings_json(standings) if "rule" in published else standings_json_by_rule_1(standings)
    if published["method"] > document["method"] or published.get("rule", 1) > RULE:
        return "it names a method or a rule that this pitspit lacks: upgrade pitspit"
    expected = dict.fromkeys(_OPTIONAL_KEYS) | document
    for key in _UNCHECKED_KEYS:
        del expected[key]
    return first_difference(published, expected, "")


def _csv_difference(path: Path, json_rows: Iterable[Any]) -> str | None:
    """Describe the first way in which standings.csv differs from the rows of standings.json.

    The CSV must hold the JSON's own figures, whose last digits may differ from this machine's.
    """
    rows = []
    for json_row in json_rows:
        values = {column.name: json_row[column.name] for column in fields(Standing)}
        rows.append(Standing(**values))
    found = _parse_csv(read_limited(path, MAX_STANDINGS_BYTES).decode())
    expected = _parse_csv(standings_csv(rows))
    return first_difference(found, expected, "row")


def _parse_csv(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines()))
