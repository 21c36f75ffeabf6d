"""Checking public/ against its chain: every leg's plan and manifest, every ruling, and the standings.

Everything in the folder is untrusted. Fixtures come from the plans, by the formulas of format 1.
"""

import csv
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path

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
from referee.tournament.standings.standings import Standing, tally
from referee.tournament.standings.stopping import decider_in, reason_not_to_play
from referee.tournament.verify.rule_1 import standings_json_by_rule_1
from referee.tournament.verify.verification import MAX_MANIFEST_BYTES, MAX_PROBLEMS, Verification
from referee.tournament.verify.version_1.folder import check_withdrawals, verify_game
from referee.tournament.verify.version_1.published import MAX_STANDINGS_BYTES, first_difference
from referee.tournament.verify.version_1.schedule import PlannedGame

# Advice, and what is not in the record.
_UNCHECKED = ("warnings", "deals_to_settle", "left_out")
# These must be absent where the record does not give them.
_OPTIONAL = ("playoff", "opponents", "params", "trial")


class Broken(Exception):
    """Its arguments are a file, and what is wrong with it."""


def read_published(public: Path) -> EventRecord:
    """Raises Broken unless the chain and the plans of its finished legs agree."""
    path, plans = public / layout.CHAIN, dict[str, LegPlan]()
    try:
        chain = read_chain(read_limited(path, MAX_CHAIN_BYTES).splitlines(), "it")
        ended = sum(isinstance(link, LegEnded) for link in chain.links)
        begun = [link.commitment for link in chain.links if isinstance(link, LegBegun)]
        for number, commitment in enumerate(begun[: max(1, ended)], start=1):
            path = public / layout.plan_name(number)
            if sha256_of(document := read_limited(path, MAX_LEG_BYTES)) != commitment:
                raise Broken(path, "it was changed: its hash is not the commitment in the chain")
            plans[commitment] = (
                read_leg(document, "it", plans[begun[0]]) if plans else read_event(document, "it")
            )
        path = public / layout.CHAIN
        if (record := EventRecord(chain, plans)).open_leg is not None:
            raise ValueError("it does not say that the first leg has ended")
        return record
    except (InputError, ValueError) as error:
        raise Broken(path, str(error).rstrip(".")) from None


def read_first_release(public: Path) -> EventRecord:
    """The chain that a public/ of format 1 amounts to. Raises Broken."""
    event = read_event(read_limited(public / layout.EVENT, MAX_LEG_BYTES), str(public / layout.EVENT))
    digest, path = file_sha256(public / layout.MANIFEST), public / layout.STANDINGS
    try:
        published = json.loads(read_limited(path, MAX_STANDINGS_BYTES))
        if "head" in published:
            raise Broken(public / layout.CHAIN, "it is missing, though the standings name its head")
        rulings = [
            (str(out["bot"]), str(out.get("reason")), str(out.get("at"))) for out in published["disqualified"]
        ]
        return EventRecord(first_release_chain(event.commitment, digest, rulings), {event.commitment: event})
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Broken(path, "it is damaged") from None


def verify_legs(
    public: Path, record: EventRecord, findings: Verification, track: Callable[[range], Iterable[int]]
) -> None:
    # By leg, or a later manifest could vouch for another replay than an earlier digest does.
    hashes = {leg.plan.number: listed_replays(public, leg) for leg in record.legs}
    present = {str(path.relative_to(public)) for path in public.rglob("*.replay")}
    due = [(leg.plan, game) for leg in record.legs for game in leg.numbers()]
    summaries = []
    streaks: dict[tuple[object, ...], int] = defaultdict(int)
    for plan, game in (due[index] for index in track(range(len(due)))):
        if findings.is_full:
            return
        present.discard(name := layout.replay_name(game))
        fixture, batch = _planned(plan, game)
        if summary := verify_game(
            plan, fixture, public / name, hashes[plan.number].pop(name, None), findings
        ):
            if not findings.problems:  # an earlier game that was not read would break the count
                check_withdrawals(batch, summary, streaks, public / name, findings)
            summaries.append(summary)
    for name in sorted(present.union(*hashes.values()))[: MAX_PROBLEMS - len(findings.problems)]:
        findings.add(public / name, "it was added: no finished leg has such a game")
    numbers = range(1, len(record.legs) + 1 + (record.sealed is not None))
    homes = {(public / layout.leg_file(number, layout.LEG)).parent for number in numbers}
    for stray in sorted({path for path in public.glob(f"{layout.LEGS}/*") if path.is_dir()} - homes)[:1]:
        findings.add(stray, "it was added: the chain has no such leg")
    if not findings.problems:
        for leg in (leg for leg in record.legs if leg.unplayed):
            _check_unplayed(public, record.as_of(leg.links - 1), leg, summaries)
        _check_standings(public, record, summaries)


def listed_replays(public: Path, leg: Leg) -> dict[str, str]:
    """Their hashes, by name. Raises Broken."""
    path = public / layout.leg_file(leg.plan.number, layout.MANIFEST)
    named = public / layout.leg_file(leg.plan.number, layout.COMMITMENT)
    try:
        hashes = read_hashes(content := read_limited(path, MAX_MANIFEST_BYTES), "it")
        if read_limited(named, 1024).strip() != leg.plan.commitment.encode():
            raise Broken(named, "it was changed: it is not the commitment in the chain")
    except InputError as error:
        raise Broken(path, str(error).rstrip(".")) from None
    if sha256_of(content) != leg.digest:
        raise Broken(path, "it was changed: its hash is not the digest in the chain")
    if hashes.pop(layout.plan_name(leg.plan.number), None) != leg.plan.commitment:
        raise Broken(public / layout.plan_name(leg.plan.number), "it is not the file that the manifest lists")
    return hashes


def _planned(plan: LegPlan, game: int) -> tuple[PlannedGame, tuple[int, ...]]:
    """With the batch that it belongs to."""
    (table, at, rotation), seats = plan.locate(game), plan.seats
    deal = plan.slots[table][at]
    stride = 1 + deal % (seats - 1)
    by_seat = {(stride * index + rotation) % seats: entry for index, entry in enumerate(plan.tables[table])}
    fixture = PlannedGame(
        GamePosition(game, table, deal, rotation),
        chance.derive(plan.secret, f"{plan.settings.game}/table/{plan.dealer_of(table)}/deal/{deal}"),
        1 + at - plan.batch_of(at).start,
        [plan.entries[by_seat[seat]] for seat in range(seats)],
    )
    return fixture, (plan.number, table, rotation, plan.batch_of(at).start)


def _check_unplayed(public: Path, at_its_end: EventRecord, leg: Leg, games: Sequence[GameSummary]) -> None:
    decider = decider_in(at_its_end, leg.plan, games)
    tables = {leg.plan.locate(game)[0]: game for gap in leg.unplayed for game in reversed(gap.numbers)}
    for table, game in tables.items():
        if reason_not_to_play(at_its_end, decider, leg.plan.names(table)) is None:
            raise Broken(public / layout.CHAIN, f"game {game} was dropped: no ruling or verdict excuses it")


def _check_standings(public: Path, record: EventRecord, summaries: Sequence[GameSummary]) -> None:
    path = public / layout.STANDINGS
    standings = tally(record, summaries)
    try:
        published = json.loads(read_limited(path, MAX_STANDINGS_BYTES))
        document = standings_json(standings) if "rule" in published else standings_json_by_rule_1(standings)
        expected = dict.fromkeys(_OPTIONAL) | document
        if published["method"] > expected["method"] or published.get("rule", 1) > RULE:
            raise Broken(path, "it names a method or a rule that this pitspit lacks: upgrade pitspit")
        difference = first_difference(
            published, {k: v for k, v in expected.items() if k not in _UNCHECKED}, ""
        )
        if difference is None:
            # The CSV must hold the JSON's own figures, whose last digits may differ from this machine's.
            rows = (Standing(*(row[key.name] for key in fields(Standing))) for row in published["standings"])
            path = public / layout.STANDINGS_CSV
            texts = read_limited(path, MAX_STANDINGS_BYTES).decode(), standings_csv(rows)
            found, due = (list(csv.DictReader(text.splitlines())) for text in texts)
            difference = first_difference(found, due, "row")
    except (InputError, ValueError, KeyError, TypeError, RecursionError, csv.Error):
        difference = "it is missing or damaged"
    if difference is not None:
        raise Broken(path, difference)
