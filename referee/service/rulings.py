"""Records the organiser's rulings: disqualifying, reinstating or removing a bot, and making games void.

A ruling may come while another process is playing the event. If a command is stopped after it has recorded
its ruling, the same call finishes the rest.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pitspit_sdk.protocol.messages import Cause
from referee.common.errors import InputError
from referee.common.text import counted, did_you_mean, listed, printable, printable_lines
from referee.service.progress import Note, ProgressCallback, report_warning
from referee.service.publishing import publish
from referee.service.request import RunOptions
from referee.service.running import open_run, require_not_trial
from referee.tournament.record.chain import Disqualification, OrganiserRuling, Removal, Undoing, Void, now
from referee.tournament.record.event_record import EventRecord, Uncounted
from referee.tournament.record.plan import MAX_ENTRANTS
from referee.tournament.standings.remarks import game_numbers
from referee.tournament.standings.standings import Standings
from referee.tournament.standings.voiding import games_of_deal, games_to_void, games_with_fault
from referee.tournament.storage.folder import FolderBusyError, ResultsFolder

MAX_REASON_LENGTH = 500
_ALREADY_VOID = "Those games are already void."

RulingMaker = Callable[[Standings], OrganiserRuling | None]
"""Returns the ruling to record, given the latest standings. It returns None if that was recorded before."""


@dataclass(frozen=True)
class VoidRequest:
    """Which games to make void: these games, or else those in which this bot had a fault of this cause."""

    games: Sequence[int] = ()
    bot: str | None = None
    cause: str | None = None


def disqualify(folder: Path, bot: str, reason: str) -> None:
    """Take a bot out of the standings. Raises InputError if it is out already."""

    def make_ruling(standings: Standings) -> OrganiserRuling | None:
        record = standings.record
        _check_bot_is_known(bot, record, folder)
        _check_bot_is_not_removed(bot, record)
        if bot in record.disqualified:
            return None
        if not any(entry.name == bot for entry in record.roster):
            raise InputError(f"The house bot {bot} has given up its seat, and none of its games counts.")
        return Disqualification(bot=bot, reason=checked_reason(reason), at=now())

    changed = _record_ruling(folder, make_ruling)
    if not changed:
        raise InputError(f"{bot} is already disqualified.")


def record_removals(results: ResultsFolder, reasons: Mapping[str, str]) -> None:
    """Record the removal of each of these entrants that is still in the event. The caller must publish.

    `reasons` holds the organiser's reason for each, by name. A bot that is disqualified stays so.
    """
    with results.publishing():
        for entry in results.record().active:
            if entry.name in reasons and not entry.house and not entry.opponent:
                results.append(
                    results.record(), Removal(bot=entry.name, reason=reasons[entry.name], at=now())
                )


async def reinstate(
    folder: Path, bot: str, reason: str, run_options: RunOptions, on_progress: ProgressCallback
) -> None:
    """Undo a bot's disqualification, and play new deals for those that it missed."""

    def make_ruling(standings: Standings) -> OrganiserRuling | None:
        record = standings.record
        _check_bot_is_known(bot, record, folder)
        _check_bot_is_not_removed(bot, record)
        if bot not in record.disqualified:
            return None
        undoing = Undoing(bot=bot, reason=checked_reason(reason), at=now())
        if len(record.plus(undoing).roster) > max(MAX_ENTRANTS, len(record.roster)):
            raise InputError(
                f"{bot} cannot come back. Another bot has replaced it, and the event is at its limit of "
                f"{MAX_ENTRANTS} bots."
            )
        return undoing

    changed = _record_ruling(folder, make_ruling)
    played = await _play_due_games(folder, run_options, on_progress)
    if not changed and not played:
        raise InputError(f"{bot} is not disqualified.")


async def void_and_replace(
    folder: Path, request: VoidRequest, reason: str, run_options: RunOptions, on_progress: ProgressCallback
) -> None:
    """Make some games void, and play new deals in their place."""
    changed = declare_void(folder, request, reason, on_progress)
    played = await _play_due_games(folder, run_options, on_progress)
    if not changed and not played:
        raise InputError(_ALREADY_VOID)


def declare_void(folder: Path, request: VoidRequest, reason: str, on_progress: ProgressCallback) -> bool:
    """Make some games void, and return whether anything changed. The next run plays the new deals."""

    def make_ruling(standings: Standings) -> OrganiserRuling | None:
        ruling = _void_ruling(standings, request, reason, folder)
        if ruling is not None:
            _report_void(ruling, standings, on_progress)
        return ruling

    return _record_ruling(folder, make_ruling)


def _report_void(ruling: Void, standings: Standings, on_progress: ProgressCallback) -> None:
    on_progress(Note(f"Void: {counted(len(ruling.games), 'game')}: {game_numbers(ruling.games)}."))
    bots: set[str] = set()
    for summary in filter(None, map(standings.summaries.find, ruling.games)):
        bots.update(seat.bot for seat in summary.seats)
    disqualified = sorted(bots.intersection(standings.record.disqualified))
    if disqualified:
        why_out = standings.record.why_out(disqualified[0])
        report_warning(
            on_progress,
            f"The tables of {listed(disqualified)} cannot play new deals, since that bot is {why_out}.",
        )


def uphold_appeal(folder: Path, game: int, reason: str, on_progress: ProgressCallback) -> None:
    """Make a game's deal void. If it is void already, publish this reason beside the earlier ones."""

    def add_reason(standings: Standings) -> OrganiserRuling | None:
        if checked_reason(reason) in standings.record.void_reasons(game):
            return None
        games = tuple(games_of_deal(standings, game))
        return Void(games=games, reason=checked_reason(reason), at=now())

    declare_void(folder, VoidRequest([game]), reason, on_progress)
    _record_ruling(folder, add_reason)


def preview_void(folder: Path, request: VoidRequest, reason: str | None) -> tuple[Void, Standings]:
    """Return the ruling that this request would make, and the standings after it. Nothing is written."""
    with ResultsFolder(folder) as results:
        require_not_trial(results)
        ruling = _void_ruling(
            results.standings(), request, "A dry run." if reason is None else reason, folder
        )
        if ruling is None:
            raise InputError(_ALREADY_VOID)
        return ruling, results.standings_with(ruling)


def _void_ruling(standings: Standings, request: VoidRequest, reason: str, folder: Path) -> Void | None:
    """Return the ruling for this request, or None if all of its games are void already."""
    reason = checked_reason(reason)
    names_games = bool(request.games)
    names_fault = bool(request.bot or request.cause)
    names_half_a_fault = (request.bot is None) != (request.cause is None)
    if names_games == names_fault or names_half_a_fault:
        raise InputError("Name the games by their numbers, or else give both --bot and --cause.")

    games = request.games
    if request.bot is not None and request.cause is not None:
        _check_bot_is_known(request.bot, standings.record, folder)
        cause = _parse_cause(request.cause)
        games = games_with_fault(standings, request.bot, cause)
        games_with_such_fault = standings.summaries.with_fault(request.bot, [cause])
        if not games and not any(_is_void(standings, summary.game) for summary in games_with_such_fault):
            raise InputError(
                f"{request.bot} has no fault of the cause {cause} in a game that counts. "
                "Games of a leg or a match that is still being played cannot be void yet."
            )
    not_yet_void = [game for game in games if not _is_void(standings, game)]
    games = games_to_void(standings, not_yet_void)
    if not games:
        return None
    return Void(games=tuple(games), reason=reason, at=now())


def _is_void(standings: Standings, game: int) -> bool:
    return standings.uncounted.get(game) is Uncounted.VOID


def _record_ruling(folder: Path, make_ruling: RulingMaker) -> bool:
    """Add a ruling to the record, and publish it. Return whether the record or a public file changed."""
    with ResultsFolder(folder, writable=True) as results:
        require_not_trial(results)
        standings = results.standings()  # This can take seconds, so it is first done without the lock.
        with results.publishing():
            if results.record().head != standings.record.head:
                standings = results.standings()
            ruling = make_ruling(standings)
            if ruling is not None:
                results.append(standings.record, ruling)
        files_changed = publish(results)
        return files_changed or ruling is not None


async def _play_due_games(folder: Path, run_options: RunOptions, on_progress: ProgressCallback) -> bool:
    """Play the games that a ruling has made due. Return whether this call played any."""
    try:
        async with open_run(folder, run_options, on_progress) as run:
            await run.finish_and_publish()
    except FolderBusyError:
        on_progress(Note("Another run is playing in this folder. It will play any games that are now due."))
        return False
    return run.legs_played > 0


def _check_bot_is_known(bot: str, record: EventRecord, folder: Path) -> None:
    if bot not in record.known:
        hint = did_you_mean(bot, record.known) or f" Its bots are {listed(list(record.known))}."
        raise InputError(f'There is no bot "{printable(bot, 80)}" in {folder}.{hint}')


def _check_bot_is_not_removed(bot: str, record: EventRecord) -> None:
    if record.is_removed(bot):
        raise InputError(f"{bot} was removed from the contest. That cannot be changed.")


def _parse_cause(text: str) -> Cause:
    """Return the cause with this name. Letter case does not matter, and a space or "-" may stand for "_"."""
    words = text.lower().replace("-", " ").split()
    try:
        return Cause("_".join(words))
    except ValueError:
        raise InputError(
            f'There is no cause "{printable(text, 80)}". The causes are {listed(list(Cause))}.'
        ) from None


def checked_reason(reason: str) -> str:
    """Return the reason for a ruling as it is published. Raises InputError if it is empty or too long."""
    reason = reason.strip()
    if not 1 <= len(reason) <= MAX_REASON_LENGTH:
        raise InputError(f"Give a reason of 1 to {MAX_REASON_LENGTH} characters: it will be published.")
    return printable_lines(reason)
