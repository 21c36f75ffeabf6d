"""The steps of a fetch, and the download of the replays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from referee.common.errors import InputError, MachineError, convert_os_errors
from referee.common.files import sha256_of
from referee.common.text import counted, did_you_mean, listed, printable
from referee.service.contest_connection import parse_token
from referee.service.fetching.local_copy import LocalCopy, check_folder
from referee.service.fetching.locating import find_event
from referee.service.fetching.notes import NotesDownload
from referee.service.fetching.record import FetchedRecord, ListedGame, fetch_record
from referee.service.fetching.sources import ContestSource, Source
from referee.service.progress import Counting, ProgressCallback, report_warning
from referee.service.web_client import Address, WebClient, parse_address
from referee.tournament.record import layout

MAX_MISSING_REPLAYS = 20


@dataclass(frozen=True)
class Fetched:
    """What a fetch did."""

    address: Address
    """The address of the event's own page."""
    game: str
    head: str
    bot: str | None
    """The bot whose games were taken, or None if the whole event was."""
    games: int
    new_games: int
    entrant: str | None
    """The entrant whose notes were taken, if a token was given."""
    new_notes: int
    """How many games got their notes in this fetch."""


def fetch_event(
    url: str, out: Path, bot: str | None, token: str | None, on_progress: ProgressCallback
) -> Fetched:
    """Bring the folder `out` up to date with the event that has a page at `url`.

    With `bot`, take only that bot's replays. With `token`, add that entrant's notes. Raises InputError, or
    MachineError if another try could succeed.
    """
    page = parse_address(url)
    if page is None:
        raise InputError("fetch needs the address of an event's page. It begins with http:// or https://.")
    if token is not None and parse_token(token) is None:
        raise InputError("--token takes the code after the # in your sign-in link, or the whole link.")
    check_folder(out, bot)
    try:
        with convert_os_errors(), WebClient() as client:
            return _fetch(client, page, out, bot, token, on_progress)
    except MachineError as error:
        advice = "Nothing that was downloaded is lost. To go on, run the same command again."
        failure = MachineError(f"{error} {advice}")
        failure.remedy = ""  # Otherwise the command would be printed again, with its token.
        raise failure from None


def _fetch(
    client: WebClient,
    page: Address,
    out: Path,
    bot: str | None,
    token: str | None,
    on_progress: ProgressCallback,
) -> Fetched:
    source, commitment = find_event(client, page)
    notes = None
    if token is not None:
        if not isinstance(source, ContestSource):
            raise InputError(
                f"{source.address} is a published site, which has no notes. Your token was not sent. "
                "Leave out --token."
            )
        notes = NotesDownload(source, token, on_progress)

    copy = LocalCopy(out, commitment)
    fetched = fetch_record(source, copy)
    games = fetched.games
    if bot is not None:
        bot = _known_bot(fetched, bot)
        games = [game for game in games if bot in game.bots]
    new_games = [game for game in games if not copy.has_replay(game.number, game.sha256)]
    _set_aside_wrong_replays(copy, new_games, on_progress)
    missing = _download_replays(source, copy, new_games, on_progress)
    copy.place_replays(game.number for game in new_games if game.number not in missing)
    if bot is None:
        copy.place_record(fetched.leg_files, fetched.changing_files)

    new_notes = 0
    if notes is not None:
        new_notes = notes.add_to(copy, [game for game in games if game.number not in missing])
    if missing:
        raise InputError(f"{_missing_text(source, missing)} All the other games are in {out}.")
    return Fetched(
        address=source.address,
        game=fetched.record.event.settings.game,
        head=fetched.record.head,
        bot=bot,
        games=len(games),
        new_games=len(new_games),
        entrant=notes.entrant if notes else None,
        new_notes=new_notes,
    )


def _known_bot(fetched: FetchedRecord, name: str) -> str:
    """Return a bot's name as the record spells it. Raises InputError if the event has no such bot."""
    known = list(fetched.record.known)
    if name in known:
        return name
    in_other_case = [bot for bot in known if bot.casefold() == name.casefold()]
    if len(in_other_case) == 1:
        return in_other_case[0]
    advice = did_you_mean(name, known) or f" Its bots are {listed(sorted(known), 20)}."
    raise InputError(f'This event has no bot "{printable(name, 80)}".{printable(advice, 2000)}')


def _set_aside_wrong_replays(
    copy: LocalCopy, new_games: Sequence[ListedGame], on_progress: ProgressCallback
) -> None:
    """Move away any file that has the name of one of these replays. It is kept, and the user is told."""
    for game in new_games:
        path = copy.replay_path(game.number)
        if path.exists():
            new_path = copy.set_aside(game.number)
            report_warning(on_progress, f"{path} was not the replay in the record. It is now {new_path}")


def _download_replays(
    source: Source, copy: LocalCopy, games: Sequence[ListedGame], on_progress: ProgressCallback
) -> list[int]:
    """Download these games' replays, unless they are waiting already. Return the games that the server lacks.

    Raises InputError if a replay has the wrong hash, or if too many are missing.
    """
    wanted = {
        layout.replay_name(game.number): game
        for game in games
        if not copy.has_waiting_replay(game.number, game.sha256)
    }
    if not wanted:
        return []
    missing = []
    on_progress(Counting("Fetched", 0, len(wanted), "games"))
    for done, (name, content) in enumerate(source.files(list(wanted)), start=1):
        game = wanted[name]
        if content is None:
            missing.append(game.number)
            if len(missing) > MAX_MISSING_REPLAYS:
                raise InputError(f"{_missing_text(source, missing)} There may be more, so the fetch stopped.")
        elif sha256_of(content) == game.sha256:
            copy.add_replay(game.number, content)
        else:
            raise InputError(
                f"The replay of game {game.number} at {source.address} does not have the hash that the "
                "record gives it, so it was not saved. Tell the organiser."
            )
        on_progress(Counting("Fetched", done, len(wanted), "games"))
    return missing


def _missing_text(source: Source, games: Sequence[int]) -> str:
    numbers = listed([str(game) for game in games], 5)
    return (
        f"{source.address} lacks the replays of {counted(len(games), 'game')} in its record: {numbers}. "
        "Tell the organiser."
    )
