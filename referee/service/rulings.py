"""The organiser's rulings. Each may come during a run, and if one is stopped, the same call finishes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pitspit_sdk.protocol.messages import Cause
from referee.common.errors import InputError
from referee.common.text import counted, listed, printable, printable_lines, suggestion
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.publishing import publish
from referee.service.request import RunOptions
from referee.service.running import refuse_a_trial, running
from referee.tournament.record.chain import Disqualification, OrganiserRuling, Undoing, Void, now
from referee.tournament.record.event_record import EventRecord, Uncounted
from referee.tournament.record.plan import MOST_ENTRANTS
from referee.tournament.standings.remarks import game_numbers
from referee.tournament.standings.standings import Standings, tally
from referee.tournament.standings.voiding import games_to_void, games_with_fault
from referee.tournament.storage.folder import Busy, ResultsFolder

MAX_REASON_LENGTH = 500
_ALREADY_VOID = "Those games are already void."


@dataclass(frozen=True)
class VoidRequest:
    """About these games, or else about those in which this bot had a fault of this cause."""

    games: Sequence[int] = ()
    bot: str | None = None
    cause: str | None = None


def disqualify(folder: Path, bot: str, reason: str) -> None:
    def ruling(standings: Standings) -> OrganiserRuling | None:
        _check_bot(bot, standings.record, folder)
        if bot in standings.record.out:
            return None
        if bot not in (entry.name for entry in standings.record.roster):
            raise InputError(f"The house bot {bot} has given up its seat, and none of its games counts.")
        return Disqualification(bot=bot, reason=tidy_reason(reason), at=now())

    if not _rule(folder, ruling):
        raise InputError(f"{bot} is already disqualified.")


async def reinstate(
    folder: Path, bot: str, reason: str, run_options: RunOptions, on_progress: ProgressCallback
) -> None:
    def ruling(standings: Standings) -> OrganiserRuling | None:
        _check_bot(bot, record := standings.record, folder)
        if bot not in record.out:
            return None
        undoing = Undoing(bot=bot, reason=tidy_reason(reason), at=now())
        if len(record.plus(undoing).roster) > MOST_ENTRANTS:
            raise InputError(
                f"Another bot has the place of {bot}, and the event is at its limit of {MOST_ENTRANTS}."
            )
        return undoing

    changed = _rule(folder, ruling)
    if not await _make_up(folder, run_options, on_progress) and not changed:
        raise InputError(f"{bot} is not disqualified.")


async def void(
    folder: Path, appeal: VoidRequest, reason: str, run_options: RunOptions, on_progress: ProgressCallback
) -> None:
    changed = declare_void(folder, appeal, reason, on_progress)
    if not await _make_up(folder, run_options, on_progress) and not changed:
        raise InputError(_ALREADY_VOID)


def declare_void(folder: Path, appeal: VoidRequest, reason: str, on_progress: ProgressCallback) -> bool:
    """The next run in the folder plays the fresh deals. Says whether anything changed."""

    def ruling(standings: Standings) -> OrganiserRuling | None:
        if (found := _void_ruling(standings, appeal, reason, folder)) is not None:
            on_progress(Note(f"Void: {counted(len(found.games), 'game')}: {game_numbers(found.games)}."))
            seats = (seat for game in standings.summaries if game.game in found.games for seat in game.seats)
            if out := sorted({seat.bot for seat in seats} & standings.record.out.keys()):
                warner(on_progress)(
                    f"The tables of {listed(out)} cannot play fresh deals, since that bot is disqualified."
                )
        return found

    return _rule(folder, ruling)


def uphold_appeal(folder: Path, game: int, reason: str, on_progress: ProgressCallback) -> None:
    """Make a game's deal void. If it is void already, publish this reason beside the earlier ones."""

    def another_reason(standings: Standings) -> OrganiserRuling | None:
        if tidy_reason(reason) in standings.record.void_reasons(game):
            return None
        seats = standings.record.event.seats
        games = tuple(each.game for each in standings.summaries if each.game // seats == game // seats)
        return Void(games=games, reason=tidy_reason(reason), at=now())

    declare_void(folder, VoidRequest([game]), reason, on_progress)
    _rule(folder, another_reason)


def try_void(folder: Path, appeal: VoidRequest, reason: str | None) -> tuple[Void, Standings]:
    """The ruling, and the standings without its games. Nothing is written."""
    with ResultsFolder(folder) as results:
        refuse_a_trial(results)
        standings = results.standings()
    if (
        ruling := _void_ruling(standings, appeal, "A dry run." if reason is None else reason, folder)
    ) is None:
        raise InputError(_ALREADY_VOID)
    return ruling, tally(standings.record.plus(ruling), standings.summaries, standings.left_out)


def _void_ruling(standings: Standings, appeal: VoidRequest, reason: str, folder: Path) -> Void | None:
    """None if it has been made before."""
    reason, games = tidy_reason(reason), list(appeal.games)
    if bool(games) == bool(appeal.bot or appeal.cause) or (appeal.bot is None) != (appeal.cause is None):
        raise InputError("Name the games by their numbers, or else give both --bot and --cause.")
    void = {game for game, why in standings.uncounted.items() if why is Uncounted.VOID}
    if appeal.bot is not None and appeal.cause is not None:
        _check_bot(appeal.bot, standings.record, folder)
        fault = appeal.bot, _cause(appeal.cause)
        games = games_with_fault(standings, *fault)
        had_it = (game.game for game in standings.summaries for f in game.faults if (f.bot, f.cause) == fault)
        if not games and void.isdisjoint(had_it):
            raise InputError(
                f"{appeal.bot} has no fault of the cause {fault[1]} in a finished leg's game that counts."
            )
    games = games_to_void(standings, [game for game in games if game not in void])
    return Void(games=tuple(games), reason=reason, at=now()) if games else None


def _rule(folder: Path, ruling: Callable[[Standings], OrganiserRuling | None]) -> bool:
    """Says whether that changed anything."""
    with ResultsFolder(folder, writable=True) as results:
        refuse_a_trial(results)
        with results.publishing():
            standings = results.standings()
            if (link := ruling(standings)) is not None:
                results.append(standings.record, link)
        return publish(results) or link is not None


async def _make_up(folder: Path, run_options: RunOptions, on_progress: ProgressCallback) -> bool:
    """Says whether there was anything to play."""
    try:
        async with running(folder, run_options, on_progress) as run:
            await run.finish_and_publish()
    except Busy:
        on_progress(Note("Another run is playing in this folder. It will play the games that are now due."))
        return False
    return run.legs_played > 0


def _check_bot(bot: str, record: EventRecord, folder: Path) -> None:
    if bot not in record.known:
        hint = suggestion(bot, record.known) or f" Its bots are {listed(list(record.known))}."
        raise InputError(f'There is no bot "{printable(bot, 80)}" in {folder}.{hint}')


def _cause(typed: str) -> Cause:
    try:
        return Cause("_".join(typed.lower().replace("-", " ").split()))
    except ValueError:
        raise InputError(
            f'There is no cause "{printable(typed, 80)}". The causes are {listed(list(Cause))}.'
        ) from None


def tidy_reason(reason: str) -> str:
    if not 0 < len(reason.strip()) <= MAX_REASON_LENGTH:
        raise InputError(f"Give a reason of 1 to {MAX_REASON_LENGTH} characters: it will be published.")
    return printable_lines(reason.strip())
