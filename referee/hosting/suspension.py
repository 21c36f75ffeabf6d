"""Suspending a version that keeps forfeiting, so that the ladder does not wait for it in every game.

A suspension belongs to one version on one ladder. It has no effect on the final.
"""

from contextlib import closing
from dataclasses import replace

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.protocol.messages import Cause, Ruling
from referee.common.text import printable
from referee.games.replay.summary import GameSummary
from referee.hosting.contest import Contest, ContestEvent
from referee.tournament.record import layout
from referee.tournament.storage.database import Database
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.ladder_store import LadderStore, VersionState

FORFEITS_TO_SUSPEND = 3
_MAX_EXPLANATION_LENGTH = 300
_CAUSES_OF_LATENESS = (Cause.TIMEOUT, Cause.HUNG, Cause.NO_GREETING, Cause.NOT_READY)


def state_after(state: VersionState, bot: str, game: GameSummary) -> VersionState:
    """Return a version's state after one of its games. The third forfeit in a row suspends it."""
    if state.suspended:
        return state
    faults = [fault for fault in game.faults if fault.bot == bot]
    forfeits = [fault for fault in faults if fault.ruling == Ruling.FORFEIT]
    if not forfeits:
        return replace(state, forfeits_in_a_row=0)
    forfeit = forfeits[0]
    was_late = any(fault.cause in _CAUSES_OF_LATENESS for fault in faults)
    if forfeit.cause == Cause.WITHDRAWN or (was_late and game.load.overloaded):
        return state  # The bot did not play, or the machine may have made it late.
    state = replace(state, forfeits_in_a_row=state.forfeits_in_a_row + 1)
    if state.forfeits_in_a_row < FORFEITS_TO_SUSPEND:
        return state
    explanation = printable(forfeit.explanation, _MAX_EXPLANATION_LENGTH).rstrip(".")
    reason = (
        f"It forfeited {FORFEITS_TO_SUSPEND} games in a row. The last was game {game.game}: {explanation}."
    )
    return replace(state, suspended=reason)


def suspensions(contest: Contest, ladder: ContestEvent, versions: list[int]) -> dict[int, str]:
    """Return the reason for each of these versions that is suspended, by the version's number."""
    path = contest.folder_of(ladder) / layout.PRIVATE / layout.DATABASE
    with closing(Database(path, writable=False)) as database:
        states = LadderStore(database, GAMES[ladder.game].seats).version_states(versions)
    return {version: state.suspended for version, state in states.items() if state.suspended}


def clear_suspension(contest: Contest, ladder: ContestEvent, version: int) -> None:
    """Let a version play on the ladder again. Nothing happens if it is not suspended."""
    with ResultsFolder(contest.folder_of(ladder), writable=True) as results, results.publishing():
        state = results.ladder.version_states([version])[version]
        if state.suspended:
            results.ladder.store_version_states(
                {version: replace(state, suspended=None, forfeits_in_a_row=0)}
            )
