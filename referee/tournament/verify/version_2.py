"""Checking public/ against its chain: every leg's plan and manifest, every ruling, and the standings.

Everything in the folder is untrusted. The cards and seats of each game are worked out here from the plans,
by the formulas of format 1. record/schedule.py is not used, so that a mistake in it would be caught.
"""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pitspit_sdk.games import chance
from referee.games.replay.record import GamePosition
from referee.games.replay.summary import GameSummary
from referee.tournament.record import layout
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.export import RULE, standings_csv, standings_json
from referee.tournament.standings.ladder import recompute_standings
from referee.tournament.standings.ladder_figures import LadderStanding
from referee.tournament.standings.standings import Standing, Standings, compute_standings
from referee.tournament.standings.stopping import BECAME_A_LADDER, reason_not_to_play, stopping_test_for
from referee.tournament.verify.ladder import PublishedMatch, UnprovedKeys, check_rulings, read_matches
from referee.tournament.verify.published_files import BadFileError, listed_replays
from referee.tournament.verify.rule_1 import standings_json_by_rule_1
from referee.tournament.verify.verification import MAX_PROBLEMS, Verification
from referee.tournament.verify.version_1.folder import WithdrawalChecker, verify_game
from referee.tournament.verify.version_1.published import first_difference
from referee.tournament.verify.version_1.schedule import PlannedGame

# These keys of standings.json hold advice, or facts that are not in the record.
_UNCHECKED_KEYS = ("warnings", "deals_to_settle", "left_out")
# These keys must be absent or null where the record does not give them.
_OPTIONAL_KEYS = ("playoff", "opponents", "params", "trial", "removed")

_ListedGame = tuple[LegPlan, int, str | None]
"""A game's plan, its number, and the hash that is listed for its replay."""


def verify_legs(
    public: Path,
    record: EventRecord,
    files: dict[str, bytes],
    findings: Verification,
    track: Callable[[range], Iterable[int]],
) -> None:
    """Check every published game, that nothing was added or dropped, and then the standings.

    `files` come from `read_changing_files`. Problems with replays are added to `findings`. Any other problem
    raises BadFileError.
    """
    matches = read_matches(public, record, files)
    findings.unfinished_matches = sum(bool(published.match.unfinished) for published in matches)
    findings.unproved_keys = [published.match.match for published in matches if not published.plan.secret]
    games, added_files = _listed_games(public, record, matches)
    summaries = _verify_games(public, games, findings, track)
    for name in added_files[: max(0, MAX_PROBLEMS - len(findings.problems))]:
        findings.add(public / name, "it was added: no finished leg has such a game")
    _check_no_added_legs(public, record, findings)
    if findings.problems:
        return
    for leg in record.legs:
        if leg.unplayed:
            _check_unplayed(public, record, leg, summaries)
    if record.is_ladder:
        check_rulings(public, record, summaries)
    if record.open_ladder_leg is not None:
        matches = _matches_in_standings(matches, files)
    _check_standings(public, files, standings_of(record, matches, summaries))


def standings_of(
    record: EventRecord,
    matches: Sequence[PublishedMatch],
    summaries: Iterable[GameSummary],
    left_out: Sequence[tuple[str, str]] = (),
) -> Standings:
    """Work out the standings of any event from what it has published."""
    if not record.is_ladder:
        return compute_standings(record, summaries, left_out)
    plans = [published.plan for published in matches]
    return recompute_standings(record, plans, {summary.game: summary for summary in summaries}, left_out)


def _listed_games(
    public: Path, record: EventRecord, matches: Sequence[PublishedMatch]
) -> tuple[list[_ListedGame], list[str]]:
    """List the games that should have a replay. Also list the names of any replays that were added."""
    games: list[_ListedGame] = []
    other_files = {path.relative_to(public).as_posix() for path in public.rglob("*.replay")}
    wrongly_listed: set[str] = set()
    for leg in record.legs:
        # Each leg's own manifest is used, so a later one cannot list another replay for an earlier game.
        hashes = listed_replays(public, leg)
        for game in leg.numbers():
            games.append((leg.plan, game, hashes.pop(layout.replay_name(game), None)))
        wrongly_listed.update(hashes)
    for published in matches:
        games.extend((published.plan, game, sha256) for game, sha256 in published.match.hashes().items())
    other_files.difference_update(layout.replay_name(game) for _, game, _ in games)
    if record.open_ladder_leg is not None:
        # More matches may have been published since the list was read.
        first_game = record.open_ladder_leg.first_game
        other_files = {name for name in other_files if not _is_replay_from(name, first_game)}
    return games, sorted(other_files | wrongly_listed)


def _is_replay_from(name: str, first_game: int) -> bool:
    """Say whether this is the name of the replay of `first_game`, or of a later game."""
    number = Path(name).stem
    return number.isdecimal() and int(number) >= first_game and name == layout.replay_name(int(number))


def _verify_games(
    public: Path,
    games: Sequence[_ListedGame],
    findings: Verification,
    track: Callable[[range], Iterable[int]],
) -> list[GameSummary]:
    """Check each game's replay, and return the summaries of the good ones."""
    summaries = []
    withdrawals = WithdrawalChecker(findings)
    unproved_keys = UnprovedKeys()
    for index in track(range(len(games))):
        if findings.is_full:
            break
        plan, game, listed_hash = games[index]
        path = public / layout.replay_name(game)
        planned = _planned_game(plan, game)
        if not plan.secret:
            planned = replace(planned, key=unproved_keys.key_of(game // plan.seats, path))
        summary = verify_game(plan, planned, path, listed_hash, findings)
        if summary:
            withdrawals.check(_batch_id(plan, game), summary, path)
            summaries.append(summary)
    return summaries


def _matches_in_standings(matches: list[PublishedMatch], files: Mapping[str, bytes]) -> list[PublishedMatch]:
    """Return the matches that standings.json covers. It may not have the latest ones of an open leg yet."""
    try:
        count = int(json.loads(files[layout.STANDINGS])["matches"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return matches  # The check of the standings will say what is wrong.
    in_ended_legs = sum(bool(published.plan.secret) for published in matches)
    return matches[: max(count, in_ended_legs)]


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
        place=GamePosition(game, plan.first_table + table, slot, rotation),
        key=chance.derive(plan.secret, f"{plan.settings.game}/table/{plan.key_table(table)}/deal/{slot}"),
        game_id=1 + slot_index - plan.batch_range(slot_index).start,
        seated=[by_seat[seat] for seat in range(seats)],
    )


def _batch_id(plan: LegPlan, game: int) -> tuple[int, ...]:
    """Return a value that is equal for the games of one batch."""
    table, slot_index, rotation = plan.locate(game)
    return plan.number, plan.first_table + table, rotation, plan.batch_range(slot_index).start


def _check_no_added_legs(public: Path, record: EventRecord, findings: Verification) -> None:
    """Note the first folder in legs/ that belongs to no leg of the chain."""
    leg_count = len(record.all_legs)
    if record.sealed is not None:
        leg_count += 1
    expected = {(public / layout.leg_file(number, layout.LEG)).parent for number in range(1, leg_count + 1)}
    found = {path for path in public.glob(f"{layout.LEGS}/*") if path.is_dir()}
    added = found - expected
    if added and record.open_ladder_leg is None:  # A ladder that is playing may have begun another leg since.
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
        reason = reason_not_to_play(just_before_end, test, leg.plan.names(table))
        hides_the_ladder = reason == BECAME_A_LADDER and any(gap.reason != reason for gap in leg.unplayed)
        if reason is None or hides_the_ladder:
            problem = f"game {game} was dropped: no ruling or verdict excuses it"
            raise BadFileError(public / layout.CHAIN, problem)


def _check_standings(public: Path, files: Mapping[str, bytes], standings: Standings) -> None:
    """Raise BadFileError unless standings.json and standings.csv hold these standings."""
    path = public / layout.STANDINGS
    try:
        published = json.loads(files[layout.STANDINGS])
        difference = _json_difference(published, standings)
        if difference is None:
            path = public / layout.STANDINGS_CSV
            difference = _csv_difference(files[layout.STANDINGS_CSV], published["standings"], standings)
    except (ValueError, KeyError, TypeError, RecursionError, csv.Error):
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
    if standings.record.open_ladder_leg is not None:
        del expected["games_scheduled"]  # The matches that are being played are not public.
    return first_difference(published, expected, "")


def _csv_difference(content: bytes, json_rows: Iterable[Any], standings: Standings) -> str | None:
    """Describe the first way in which standings.csv differs from the rows of standings.json.

    The CSV must hold the JSON's own figures, whose last digits may differ from this machine's.
    """
    row_type = LadderStanding if standings.ladder else Standing
    rows = []
    for json_row in json_rows:
        values = {column.name: json_row[column.name] for column in fields(row_type)}
        rows.append(row_type(**values))
    found = _parse_csv(content.decode())
    expected = _parse_csv(standings_csv(rows))
    return first_difference(found, expected, "row")


def _parse_csv(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines()))
