"""Bringing a results folder's rows and replays to agree before a run, whatever befell either.

A replay is never deleted or replaced. One that cannot stay is moved to private/, and its game is played
again, which is published. Once a leg is over, nothing of it is played again.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pitspit_sdk.protocol.messages import Cause
from referee.common.errors import InputError
from referee.common.files import hash_if_present, make_folder, numbered_names, read_limited, sha256_of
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
    rows_rebuilt: int = 0
    to_play_again: int = 0


def repair(results: ResultsFolder, legs: Iterable[Leg]) -> RepairCounts:
    """Raises InputError for a loss that only a copy can make good."""
    mended, summaries = RepairCounts(), {summary.game: summary for summary in results.database.summaries()}
    for leg in legs:
        over = leg.digest is not None or (leg.plan.number == 1 and results.is_revealed)
        _mend_games(results, leg, summaries, over, mended)
        for summary in [] if over else _unfounded_withdrawals(results, leg.plan):
            _set_aside(
                results, summary.game, "a bot was withdrawn in it for a forfeit that was lost", summary
            )
            mended.to_play_again += 1
    return mended


def _mend_games(
    results: ResultsFolder, leg: Leg, summaries: Mapping[int, GameSummary], over: bool, mended: RepairCounts
) -> None:
    rows, official = results.database.hashes(leg.plan.numbers), _official_hashes(results, leg)
    for game in leg.numbers():
        path = results.replay_path(game)
        found, due = hash_if_present(path), (official or rows).get(game)
        has_row = game in rows and len(summaries[game].seats) == leg.plan.seats
        if found is not None and found == due == rows.get(game) and has_row:
            continue
        summary = None if found is None else _summary_in(path, leg.plan, game)
        if summary and found and due in (None, found):
            results.database.add_game(summary, found)
            mended.rows_rebuilt += 1
        elif over:
            raise InputError(
                f"{path} is missing or changed, but its leg is over and its secret is out, so the game "
                "cannot be played again. Restore the file from a copy."
            )
        elif summary:
            raise InputError(
                f"{path} is not the replay that was recorded for game {game}. Restore that one, or move this "
                "one away to have the game played again, which is published."
            )
        elif found or due:
            _set_aside(
                results, game, f"its replay was {'damaged' if found else 'missing'}", summaries.get(game)
            )
            mended.to_play_again += 1


def _official_hashes(results: ResultsFolder, leg: Leg) -> dict[int, str]:
    """By game, from the published manifest. Nothing if there is none, or it is not this leg's whole one."""
    path = results.public / layout.leg_file(leg.plan.number, layout.MANIFEST)
    with suppress(InputError, KeyError):
        content = read_limited(path, MAX_MANIFEST_BYTES)
        hashes = read_hashes(content, str(path))
        if hashes[layout.plan_name(leg.plan.number)] == leg.plan.commitment and leg.digest in (
            None,
            sha256_of(content),
        ):
            return {game: hashes[layout.replay_name(game)] for game in leg.numbers()}
    return {}


def _summary_in(path: Path, plan: LegPlan, game: int) -> GameSummary | None:
    """None unless this is a true replay of that game."""
    fixture = schedule.fixture(plan, game)
    with suppress(InputError, Disagreement):
        replay = replay_file.read(path)
        played = Fixture(replay.place, replay.key, replay.game_id, tuple(seat.name for seat in replay.seats))
        if (replay.commitment, played) == (plan.commitment, fixture):
            return summarise(replay, verify(replay))
    return None


def _unfounded_withdrawals(results: ResultsFolder, plan: LegPlan) -> Iterator[GameSummary]:
    played = {summary.game: summary for summary in results.database.summaries()}
    for batch in schedule.batches(plan):
        forfeiters: dict[int, Collection[str]] = {}
        for fixture in batch.fixtures:
            if (summary := played.get(fixture.place.game)) is None:
                continue
            withdrawn = (fault.bot for fault in summary.faults if fault.cause == Cause.WITHDRAWN)
            if all(is_withdrawn(bot, fixture, forfeiters) for bot in withdrawn):
                forfeiters[fixture.game_id] = summary.forfeiters
            else:
                yield summary


def _set_aside(results: ResultsFolder, game: int, reason: str, first: GameSummary | None) -> None:
    scores = ", ".join(
        f"{seat.bot} {seat.score:g}{' (forfeit)' * seat.forfeited}" for seat in (first.seats if first else ())
    )
    lost = PlayedAgain(game=game, reason=reason, first_result=scores or None, at=now())
    with results.publishing():  # the link comes first, so that no result goes without a trace
        last = (record := results.record()).chain.links[-1]
        if not isinstance(last, PlayedAgain) or replace(last, at=lost.at) != lost:  # or a stop came between
            results.append(record, lost)
    results.database.forget_game(game)
    if os.path.lexists(path := results.replay_path(game)):
        make_folder(folder := results.private / layout.SET_ASIDE)
        shutil.move(
            path, next(name for name in numbered_names(folder, path.stem, path.suffix) if not name.exists())
        )
