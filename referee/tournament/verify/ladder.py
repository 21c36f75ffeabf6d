"""Reading and checking the lists of a ladder's matches in public/. Everything in the folder is untrusted.

This proves that no match of a finished leg was dropped without a stated reason, and gives each match the plan
that its replays must follow. It cannot prove that the tables were chosen fairly.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import read_limited, sha256_of
from referee.games.replay import file as replay_file
from referee.games.replay.summary import GameSummary
from referee.tournament.record import layout
from referee.tournament.record.chain import Void
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.ladder import MAX_MATCHES_BYTES, EndedMatch, LadderLeg, read_match
from referee.tournament.record.leg_files import MAX_LEG_BYTES, match_plan, read_ladder_secret
from referee.tournament.record.plan import DEALS_PER_BATCH, LegPlan
from referee.tournament.verify.published_files import BadFileError, listed_replays, reporting_against


@dataclass(frozen=True)
class PublishedMatch:
    """A line of matches.jsonl, with the plan of its games. That has no secret if its leg is open."""

    match: EndedMatch
    plan: LegPlan


def read_matches(public: Path, record: EventRecord, files: dict[str, bytes]) -> list[PublishedMatch]:
    """Read all the published matches, in the order in which they ended. Raises BadFileError.

    The open leg's list is added to `files`, because it changes while the ladder plays.
    """
    published = []
    for leg in record.ladder_legs:
        name = layout.leg_file(leg.number, layout.MATCHES)
        with reporting_against(public / name):
            content = read_limited(public / name, MAX_MATCHES_BYTES)
            matches = _parse_matches(content, record, leg)
            _check_numbers(matches, leg)
        if leg.digest is None:
            files[name] = content
            secret = b""
        else:
            _check_manifest(public, leg, content, matches)
            secret = _read_secret(public, leg)
        published += [PublishedMatch(match, match_plan(record, leg, secret, match)) for match in matches]
    return published


def _parse_matches(content: bytes, record: EventRecord, leg: LadderLeg) -> list[EndedMatch]:
    """Parse a leg's matches.jsonl. Raises ValueError unless each line is a match that could be played."""
    version_count = len(record.versions) if leg.digest is None else leg.versions_at_end
    matches = []
    for number, line in enumerate(content.splitlines(), start=1):
        try:
            match = read_match(line)
        except (InputError, ValueError, TypeError, RecursionError):
            raise ValueError(f"line {number} is not a match") from None
        names = {record.versions[one].name for one in match.versions if 0 <= one < version_count}
        if not len(names) == len(match.versions) == record.event.seats:
            # The list of an open leg may be newer than the chain that was read just before it.
            if leg.digest is None and max(match.versions, default=0) >= version_count:
                break
            raise ValueError(f"match {match.match} does not name {record.event.seats} different bots")
        if not 1 <= match.deals <= DEALS_PER_BATCH or len(match.replays) != len(match.numbers):
            raise ValueError(f"match {match.match} does not list each of its games")
        if all(match.replays) == bool(match.unfinished):
            raise ValueError(f"match {match.match} must give a reason if, and only if, it is unfinished")
        matches.append(match)
    return matches


def _check_numbers(matches: Sequence[EndedMatch], leg: LadderLeg) -> None:
    """Raise ValueError unless the matches and their games are numbered in order, and without gaps.

    An open leg may have gaps, because some of its matches are still being played.
    """
    next_match = leg.first_match
    next_game = leg.first_game
    for match in sorted(matches, key=lambda match: match.match):
        if match.match > next_match and leg.digest is not None:
            raise ValueError(f"match {next_match} was dropped")
        if match.match > next_match:
            is_in_order = match.first_game > next_game and match.first_game % len(match.versions) == 0
        else:
            is_in_order = match.match == next_match and match.first_game == next_game
        if not is_in_order:
            raise ValueError(f"match {match.match} or its games have the wrong numbers")
        next_match = match.match + 1
        next_game = match.numbers.stop
    games = sum(len(match.hashes()) for match in matches)
    if leg.digest is not None and (len(matches), games, next_game) != (leg.matches, leg.games, leg.next_game):
        raise ValueError("it does not have the matches and games that the chain counts")


def _check_manifest(public: Path, leg: LadderLeg, content: bytes, matches: Iterable[EndedMatch]) -> None:
    """Raise BadFileError unless a finished leg's manifest lists its matches.jsonl, and the same replays."""
    name = layout.leg_file(leg.number, layout.MATCHES)
    expected = {name: sha256_of(content)}
    for match in matches:
        expected.update({layout.replay_name(game): sha256 for game, sha256 in match.hashes().items()})
    if listed_replays(public, leg) != expected:
        raise BadFileError(public / name, "it was changed: it does not agree with the manifest")


def _read_secret(public: Path, leg: LadderLeg) -> bytes:
    path = public / layout.plan_name(leg.number)
    with reporting_against(path):
        secret = read_ladder_secret(read_limited(path, MAX_LEG_BYTES), "it", leg)
    if not secret:
        raise BadFileError(path, "it has no secret")
    return secret


def check_rulings(public: Path, record: EventRecord, summaries: Iterable[GameSummary]) -> None:
    """Raise BadFileError if a game of a ladder leg was made void that has not been published."""
    played = {summary.game for summary in summaries}
    for ruling in record.rulings:
        if not isinstance(ruling, Void):
            continue
        for game in ruling.games:
            if game not in played and isinstance(record.leg_of(game), LadderLeg):
                raise BadFileError(public / layout.CHAIN, f"it voids game {game}, which is not published")


class UnprovedKeys:
    """Gives the keys of an open leg's deals, so that each rotation can be checked against the first one."""

    def __init__(self) -> None:
        self._keys: dict[int, bytes] = {}

    def key_of(self, deal: int, replay: Path) -> bytes:
        """Return the key of the first replay of this deal that could be read."""
        if deal not in self._keys:
            with suppress(InputError):  # The check of the replay will report this.
                self._keys[deal] = replay_file.read(replay).key
        return self._keys.get(deal, b"")
