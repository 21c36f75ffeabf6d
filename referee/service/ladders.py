"""Changes a ladder's record: who is in it, its legs, and its matches.

tournament/record/ladder.py says what those are. A hosted contest decides when each change is made, and plays
the games (hosting/ladder.py). Only `enter_versions` may be called without the folder's `exclusive_run` lock.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from referee.bots.packages.entry import Entry
from referee.bots.packages.names import without_number
from referee.common.files import sha256_of
from referee.play.open_match import OpenMatch
from referee.play.pending_games import PendingGames
from referee.service.publishing import publish, publish_matches
from referee.service.request import gather_house_bot, unused_names
from referee.tournament.record.chain import LadderBegun, LadderLegBegun, LadderLegEnded, VersionEntered, now
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.ladder import Match
from referee.tournament.record.leg_files import match_plan, new_ladder_leg, read_ladder_secret
from referee.tournament.record.plan import new_secret
from referee.tournament.storage.creating import keep_packages
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.repair import repair

STOPPED = "the ladder was stopped"
"""The reason for a match that was unfinished when its leg had to end."""


def make_ladder(folder: Path) -> None:
    """Make an event a ladder, if it is not one yet. A leg that is open ends with the games that it has.

    The event is new, or it is the ladder of an older pitspit, which played a leg for each upload.
    """
    with ResultsFolder(folder, writable=True) as results:
        record = results.record()
        if record.is_ladder and not _has_leg_from_before(record):
            return
        with results.exclusive_run():
            with results.publishing():
                if not results.record().is_ladder:
                    results.append(results.checked_record(), LadderBegun(at=now()))
            if _has_leg_from_before(results.record()):
                repair(results, results.record().legs[-1:])
                PendingGames(results).end_leg_if_done()
            publish(results)


def _has_leg_from_before(record: EventRecord) -> bool:
    """Say whether the leg that was open when the event became a ladder is still open."""
    return record.open_leg is not None and record.open_leg.number == record.last_leg_before_ladder


def enter_versions(results: ResultsFolder, entries: Sequence[Entry], store: Path) -> None:
    """Make these entries the versions that play, except those of disqualified bots.

    Their packages are in `store`. Nothing is done while a leg with a fixed schedule is open.
    """
    with results.publishing():
        record = results.record()
        if record.open_leg is not None:
            return
        roster = {entry.name: entry for entry in record.roster}
        for entry in entries:
            current = roster.get(entry.name)
            is_entered = entry == current and entry.opponent == current.opponent
            if not is_entered and entry.name not in record.disqualified:
                # If its package is missing, only this bot cannot be prepared. The others play on.
                with suppress(FileNotFoundError):
                    keep_packages([entry], store, results.config.store)
                results.append(results.record(), VersionEntered(entry=entry, at=now()))


def house_bot(results: ResultsFolder, record: EventRecord) -> Entry | None:
    """Return the bot that fills empty seats, or None in a game for two.

    An event keeps the house bot that it has had, because the built-in bots may differ between releases.
    """
    if record.event.seats == 2:
        return None
    for entry in record.known.values():
        if entry.house:
            return replace(entry, name=without_number(entry.name))
    return gather_house_bot(results.config.store)


def house_versions(results: ResultsFolder, count: int) -> list[int]:
    """Return the version numbers of this many house bots. More are entered if the ladder has too few."""
    record = results.record()
    missing = count - sum(entry.house for entry in record.active)
    if missing > 0:
        bot = house_bot(results, record)
        assert bot is not None
        names = unused_names([bot.name] * missing, list(record.known))
        enter_versions(results, [replace(bot, name=name, house=True) for name in names], results.config.store)
    current_versions = results.record().current_versions
    return [version for version, entry in current_versions.items() if entry.house][:count]


def begin_leg(results: ResultsFolder) -> None:
    """Begin a leg of matches. Publish it before any of its games is played."""
    with results.publishing():
        record = results.record()
        document = new_ladder_leg(new_secret(None), record)
        results.append(record, LadderLegBegun(commitment=sha256_of(document), at=now()), ladder_leg=document)


def begin_match(results: ResultsFolder, versions: Sequence[int], deals: int) -> OpenMatch:
    """Begin a match in the open leg. It gets the next number, which decides its cards."""
    leg = results.record().open_ladder_leg
    assert leg is not None
    number, first_game = results.ladder.next_numbers(leg)
    match = Match(match=number, first_game=first_game, deals=deals, versions=tuple(versions))
    results.ladder.begin_match(match)
    return _open_match(results, match)


def open_matches(results: ResultsFolder) -> list[OpenMatch]:
    """List the matches that have begun and not ended, oldest first."""
    return [_open_match(results, match) for match in results.ladder.open_matches()]


def _open_match(results: ResultsFolder, match: Match) -> OpenMatch:
    record = results.record()
    leg = record.open_ladder_leg
    assert leg is not None
    name = f"Leg {leg.number} in {results.database.path}"
    secret = read_ladder_secret(results.ladder.leg_document(leg), name, leg)
    return OpenMatch(results, match, match_plan(record, leg, secret, match))


def end_match(results: ResultsFolder, match: OpenMatch, unfinished: str | None) -> None:
    """End a match, and publish its games. `unfinished` says why any that are left were not played."""
    with results.publishing():
        ended = match.end(unfinished)
        publish_matches(results, ended.hashes())


def end_leg(results: ResultsFolder) -> None:
    """End the open leg of matches, if there is one. Any match that is still open ends unfinished."""
    leg = results.record().open_ladder_leg
    if leg is None:
        return
    for match in open_matches(results):
        end_match(results, match, match.why_not_to_play() or STOPPED)
    with results.publishing():
        next_match, next_game = results.ladder.next_numbers(leg)
        games = range(leg.first_game, next_game)
        link = LadderLegEnded(
            digest=sha256_of(results.ladder_manifest(leg, games)),
            matches=next_match - leg.first_match,
            games=len(results.database.hashes(games)),
            next_game=next_game,
            at=now(),
        )
        results.append(results.record(), link)
