"""Repairing a results folder before a run, so that its replays and its database rows agree.

A crash, a power cut or a person may have damaged either of them. The replays are the truth, and the rows can
be rebuilt from them. For each game, `repair` compares the replay's hash with the expected one. That comes
from the leg's published manifest if there is one, and otherwise from the game's row. Then:

- If the replay and the row agree with it, nothing is done.
- If the replay is valid, and no other hash is expected, the row is rebuilt from the replay.
- If the replay is valid but another hash is expected, `repair` stops and asks the organiser to decide.
- If the replay is missing or damaged, the game is played again. So is any later game from which a bot was
  withdrawn because of a forfeit in the lost game.

Three rules keep a repair from being a way to change a result:

- A replay is never deleted or overwritten. One that cannot be used is moved to private/set-aside/.
- Each game that must be played again gets a chain link with its first result, and that link is published.
- Once a leg is over, its secret is public and its cards are known. None of its games is ever played again.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pitspit_sdk.protocol.messages import Cause
from referee.common.errors import InputError
from referee.common.files import hash_if_present, make_folder, numbered_paths, read_limited, sha256_of
from referee.games.replay import file as replay_file
from referee.games.replay.retrace import Disagreement, verify
from referee.games.replay.summary import GameSummary, summarise
from referee.tournament.record import layout, schedule
from referee.tournament.record.chain import PlayedAgain, now
from referee.tournament.record.event_record import Leg
from referee.tournament.record.layout import read_hashes
from referee.tournament.record.plan import LegPlan
from referee.tournament.record.schedule import Fixture, is_withdrawn
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.verify.verification import MAX_MANIFEST_BYTES


@dataclass
class RepairCounts:
    """How many games needed each kind of repair."""

    rows_rebuilt: int = 0
    to_play_again: int = 0


def repair(results: ResultsFolder, legs: Iterable[Leg]) -> RepairCounts:
    """Make the rows and the replays of these legs agree, and count what that took.

    Raises InputError for damage that only the organiser can fix, such as a lost replay of a finished leg.
    """
    counts = RepairCounts()
    for leg in legs:
        summaries = {summary.game: summary for summary in results.database.summaries(leg.plan.numbers)}
        is_over = leg.digest is not None or (leg.plan.number == 1 and results.is_revealed)
        _repair_games(results, leg, summaries, counts, is_over=is_over)
        if is_over:
            continue
        for summary in _games_with_unjustified_withdrawals(results, leg.plan):
            reason = "a bot was withdrawn in it for a forfeit that was lost"
            _set_aside(results, summary.game, reason, summary)
            counts.to_play_again += 1
    return counts


def check_match_replays(results: ResultsFolder) -> None:
    """Raise InputError if the replay of a game of a ladder's ended match is missing or changed."""
    for leg in results.record().ladder_legs:
        for match in results.ladder.ended_matches(leg):
            for game, sha256 in match.hashes().items():
                path = results.replay_path(game)
                if hash_if_present(path) != sha256:
                    raise _lost_replay_error(path, "match")


def _lost_replay_error(path: Path, what: str) -> InputError:
    return InputError(
        f"{path} is missing or changed. Its {what} is over and its cards are public, so the game "
        "cannot be played again. Restore the file from a copy."
    )


def _repair_games(
    results: ResultsFolder,
    leg: Leg,
    summaries: Mapping[int, GameSummary],
    counts: RepairCounts,
    *,
    is_over: bool,
) -> None:
    """Compare each replay of a leg with its row, repair what differs, and add to `counts`."""
    row_hashes = results.database.hashes(leg.plan.numbers)
    expected_hashes = _manifest_hashes(results, leg)
    if not expected_hashes:
        expected_hashes = row_hashes
    for game in leg.numbers():
        path = results.replay_path(game)
        file_hash = hash_if_present(path)
        expected_hash = expected_hashes.get(game)
        has_whole_row = game in row_hashes and len(summaries[game].seats) == leg.plan.seats
        if has_whole_row and file_hash == expected_hash and file_hash == row_hashes[game]:
            continue

        summary = None if file_hash is None else summary_if_valid(path, leg.plan, game)
        if summary and file_hash and expected_hash in (None, file_hash):
            results.database.add_game(summary, file_hash)
            counts.rows_rebuilt += 1
        elif is_over:
            raise _lost_replay_error(path, "leg")
        elif summary:
            raise InputError(
                f"{path} is not the replay that was recorded for game {game}. Restore the recorded one, or "
                "move this file away. The game is then played again, and the public results say so."
            )
        elif file_hash or expected_hash:
            reason = "its replay was damaged" if file_hash else "its replay was missing"
            _set_aside(results, game, reason, summaries.get(game))
            counts.to_play_again += 1


def _manifest_hashes(results: ResultsFolder, leg: Leg) -> dict[int, str]:
    """Return the hash of each of a leg's replays, by game, from the published manifest.

    Return an empty dict if the manifest is missing, incomplete, or not this leg's.
    """
    path = results.public / layout.leg_file(leg.plan.number, layout.MANIFEST)
    with suppress(InputError, KeyError):
        content = read_limited(path, MAX_MANIFEST_BYTES)
        hashes = read_hashes(content, str(path))
        lists_this_plan = hashes[layout.plan_name(leg.plan.number)] == leg.plan.commitment
        matches_chain = leg.digest is None or leg.digest == sha256_of(content)
        if lists_this_plan and matches_chain:
            return {game: hashes[layout.replay_name(game)] for game in leg.numbers()}
    return {}


def summary_if_valid(path: Path, plan: LegPlan, game: int) -> GameSummary | None:
    """Summarise a replay. Return None unless it is of this planned game, and follows the rules."""
    planned = schedule.fixture(plan, game)
    with suppress(InputError, Disagreement):
        replay = replay_file.read(path)
        names = tuple(seat.name for seat in replay.seats)
        played = Fixture(replay.position, replay.key, replay.game_id, names)
        if replay.commitment == plan.commitment and played == planned:
            return summarise(replay, verify(replay))
    return None


def _games_with_unjustified_withdrawals(results: ResultsFolder, plan: LegPlan) -> Iterator[GameSummary]:
    """Yield the games from which a bot was withdrawn for forfeits that are no longer on record."""
    played = {summary.game: summary for summary in results.database.summaries(plan.numbers)}
    for batch in schedule.batches(plan):
        forfeiters: dict[int, Collection[str]] = {}
        for fixture in batch.fixtures:
            summary = played.get(fixture.place.game)
            if summary is None:
                continue
            withdrawn = [fault.bot for fault in summary.faults if fault.cause == Cause.WITHDRAWN]
            if all(is_withdrawn(bot, fixture, forfeiters) for bot in withdrawn):
                forfeiters[fixture.game_id] = summary.forfeiters
            else:
                yield summary


def _set_aside(results: ResultsFolder, game: int, reason: str, first_result: GameSummary | None) -> None:
    """Put in the chain that a game will be played again. Then delete its row and move its replay away."""
    link = PlayedAgain(game=game, reason=reason, first_result=_scores_text(first_result), at=now())
    # The chain link comes first, so that no result disappears without a trace.
    with results.publishing():
        record = results.record()
        last_link = record.chain.links[-1]
        # An earlier repair may have been stopped just after it added this same link.
        is_in_chain = isinstance(last_link, PlayedAgain) and replace(last_link, at=link.at) == link
        if not is_in_chain:
            results.append(record, link)
    results.database.delete_game(game)
    path = results.replay_path(game)
    if os.path.lexists(path):
        folder = results.private / layout.SET_ASIDE
        make_folder(folder)
        free_path = next(name for name in numbered_paths(folder, path.stem, path.suffix) if not name.exists())
        shutil.move(path, free_path)


def _scores_text(summary: GameSummary | None) -> str | None:
    """Return a game's scores as the chain stores them, such as "a 1, b 0 (forfeit)"."""
    if summary is None or not summary.seats:
        return None
    scores = []
    for seat in summary.seats:
        suffix = " (forfeit)" if seat.forfeited else ""
        scores.append(f"{seat.bot} {seat.score:g}{suffix}")
    return ", ".join(scores)
