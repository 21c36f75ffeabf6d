"""Downloading an event's record, apart from its replays, and listing the games in it.

A ladder may be playing meanwhile. So the chain and the standings are read first, and they decide what else
is taken. A finished leg's files never change. The open leg's list of matches only grows, and it is cut to
the matches that those standings count.

The files go to the work folder. There they are read by the same code as in `replay verify`.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from referee.common.errors import InputError
from referee.common.files import hash_if_present, sha256_of
from referee.common.text import printable
from referee.service.fetching.local_copy import LocalCopy
from referee.service.fetching.sources import Source
from referee.tournament.record import layout
from referee.tournament.record.chain import (
    Chain,
    LadderLegBegun,
    LadderLegEnded,
    LegBegun,
    LegEnded,
    read_chain,
)
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import MAX_GAMES
from referee.tournament.verify.ladder import read_matches
from referee.tournament.verify.published_files import (
    BadFileError,
    listed_replays,
    read_first_release,
    read_published,
)

MAX_LEGS = 50_000
_ADVICE = "If the site is being updated, try again in a few minutes."


class ListedGame(NamedTuple):
    """A game that the record lists."""

    number: int
    sha256: str
    """The hash of its replay."""
    bots: tuple[str, ...]


@dataclass(frozen=True)
class FetchedRecord:
    """An event's record, as it was at one moment."""

    record: EventRecord
    games: list[ListedGame]
    leg_files: list[str]
    """The names of the finished legs' files, which are in the work folder."""
    changing_files: dict[str, bytes]
    """The chain, the standings and an open leg's list of matches, by name."""


def fetch_record(source: Source, copy: LocalCopy) -> FetchedRecord:
    """Download what the work folder lacks of the record. Raises InputError unless its files agree."""
    try:
        return _RecordDownload(source, copy).run()
    except BadFileError as error:
        name = error.path.relative_to(copy.work).as_posix()
        raise InputError(
            f"{source.address}{name} cannot be used: {printable(error.problem, 300)}. {_ADVICE}"
        ) from None


class _RecordDownload:
    """One download of a record. A bad file raises BadFileError with its path in the work folder."""

    def __init__(self, source: Source, copy: LocalCopy) -> None:
        self._source = source
        self._copy = copy
        self._work = copy.work
        self._leg_files: list[str] = []

    def run(self) -> FetchedRecord:
        """Download the record, and list its games."""
        files = self._source.changing_files()
        for name in (layout.STANDINGS, layout.STANDINGS_CSV):
            if name not in files:
                raise BadFileError(self._work / name, "it is missing. The event may not be over yet")
        standings = self._parse_standings(files[layout.STANDINGS])
        if layout.CHAIN in files:
            record = self._record_with_chain(files, standings.get("head"))
        else:
            record = self._record_of_first_release(files)
        self._fetch_open_matches(record, standings.get("matches"))
        games = self._list_games(record, files)
        for leg in record.ladder_legs:
            name = layout.leg_file(leg.number, layout.MATCHES)
            self._check_continues(self._copy.folder / name, (self._work / name).read_bytes())
        self._copy.write(self._work / layout.CHAIN, record.chain.text)
        return FetchedRecord(record, games, self._leg_files, files)

    def _parse_standings(self, content: bytes) -> dict[str, Any]:
        try:
            standings = json.loads(content)
        except (ValueError, RecursionError):
            standings = None
        if not isinstance(standings, dict):
            raise BadFileError(self._work / layout.STANDINGS, "it is damaged")
        return standings

    def _record_with_chain(self, files: Mapping[str, bytes], head_in_standings: object) -> EventRecord:
        """Download the files of the chain's finished legs, and read the record."""
        chain = read_chain(files[layout.CHAIN].splitlines(), f"{self._source.address}{layout.CHAIN}")
        if chain.head != head_in_standings:
            raise BadFileError(self._work / layout.STANDINGS, "it does not belong to the chain beside it")
        self._check_continues(self._work / layout.CHAIN, chain.text)
        self._fetch_finished_legs(chain)
        return read_published(self._work, files)

    def _record_of_first_release(self, files: Mapping[str, bytes]) -> EventRecord:
        """Download and read a record of format 1, which has one leg and no chain."""
        self._copy.write(self._work / layout.STANDINGS, files[layout.STANDINGS])
        self._leg_files.append(layout.COMMITMENT)
        self._fetch_by_hash({layout.EVENT: self._copy.commitment})
        self._copy.write(self._work / layout.MANIFEST, self._required_file(layout.MANIFEST))
        self._leg_files.append(layout.MANIFEST)
        record = read_first_release(self._work)
        self._check_continues(self._work / layout.CHAIN, record.chain.text)
        return record

    def _fetch_finished_legs(self, chain: Chain) -> None:
        """Download the plan and the manifest of each finished leg, and a ladder leg's list of matches."""
        beginnings = [link for link in chain.links if isinstance(link, LegBegun | LadderLegBegun)]
        endings = [link for link in chain.links if isinstance(link, LegEnded | LadderLegEnded)]
        if not endings or not beginnings or beginnings[0].commitment != self._copy.commitment:
            raise BadFileError(self._work / layout.CHAIN, "it does not hold this event's finished first leg")
        if len(beginnings) > MAX_LEGS:
            raise BadFileError(self._work / layout.CHAIN, f"it is over the limit of {MAX_LEGS:,} legs")
        finished_legs = list(enumerate(zip(beginnings, endings, strict=False), start=1))

        hashes = {}
        for number, (beginning, ending) in finished_legs:
            hashes[layout.plan_name(number)] = beginning.commitment
            hashes[layout.leg_file(number, layout.MANIFEST)] = ending.digest
        self._fetch_by_hash(hashes)

        hashes = {}
        for number, (beginning, _) in finished_legs:
            name = layout.leg_file(number, layout.COMMITMENT)
            self._copy.write(self._work / name, f"{beginning.commitment}\n".encode())
            self._leg_files.append(name)
            if isinstance(beginning, LadderLegBegun):
                hashes[layout.leg_file(number, layout.MATCHES)] = self._hash_of_matches(number)
        self._fetch_by_hash(hashes)

    def _hash_of_matches(self, leg: int) -> str:
        """Return the hash that a finished leg's manifest gives its list of matches."""
        name = layout.leg_file(leg, layout.MANIFEST)
        hashes = layout.read_hashes((self._work / name).read_bytes(), f"{self._source.address}{name}")
        return hashes.get(layout.leg_file(leg, layout.MATCHES), "")

    def _fetch_by_hash(self, hashes: Mapping[str, str]) -> None:
        """Download those of these files that the work folder lacks. Each must have its hash."""
        self._leg_files.extend(hashes)
        wanted = [name for name, sha256 in hashes.items() if hash_if_present(self._work / name) != sha256]
        for name, content in self._source.files(wanted):
            if content is None:
                raise BadFileError(self._work / name, "it is missing")
            if sha256_of(content) != hashes[name]:
                raise BadFileError(self._work / name, "it does not have the hash that the record gives it")
            self._copy.write(self._work / name, content)

    def _fetch_open_matches(self, record: EventRecord, matches_in_standings: object) -> None:
        """Download the list of matches of a ladder's open leg, up to the last that the standings count."""
        leg = record.open_ladder_leg
        if leg is None:
            return
        name = layout.leg_file(leg.number, layout.MATCHES)
        lines = self._required_file(name).splitlines(keepends=True)
        if not isinstance(matches_in_standings, int):
            raise BadFileError(self._work / layout.STANDINGS, "it does not count the matches")
        count = matches_in_standings - leg.first_match
        if not 0 <= count <= len(lines):
            raise BadFileError(self._work / name, "it lacks matches that the standings count")
        self._copy.write(self._work / name, b"".join(lines[:count]))

    def _required_file(self, name: str) -> bytes:
        content = self._source.file(name)
        if content is None:
            raise BadFileError(self._work / name, "it is missing")
        return content

    def _check_continues(self, earlier: Path, content: bytes) -> None:
        """Raise InputError unless this content begins with that of a file from an earlier fetch."""
        if earlier.exists() and not content.startswith(earlier.read_bytes()):
            raise InputError(
                f"The {earlier.name} at {self._source.address} does not continue the one that you fetched "
                "before. The server has an older copy, or its history was changed. "
                f"{self._copy.folder} is kept as it was. To fetch what is there now, name a new folder."
            )

    def _list_games(self, record: EventRecord, files: dict[str, bytes]) -> list[ListedGame]:
        """List the record's games. This adds an open leg's list of matches to `files`."""
        games = []
        for game in self._each_game(record, files):
            games.append(game)
            if len(games) > MAX_GAMES:
                raise BadFileError(self._work / layout.CHAIN, f"it is over the limit of {MAX_GAMES:,} games")
        return games

    def _each_game(self, record: EventRecord, files: dict[str, bytes]) -> Iterator[ListedGame]:
        for leg in record.legs:
            hashes = listed_replays(self._work, leg)
            for number in leg.numbers():
                sha256 = hashes.get(layout.replay_name(number))
                if sha256 is None:
                    manifest = self._work / layout.leg_file(leg.number, layout.MANIFEST)
                    raise BadFileError(manifest, f"it does not list game {number}")
                table, _, _ = leg.plan.locate(number)
                yield ListedGame(number, sha256, tuple(leg.plan.names(table)))
        for published in read_matches(self._work, record, files):
            bots = tuple(entry.name for entry in published.plan.entries)
            for number, sha256 in published.match.hashes().items():
                yield ListedGame(number, sha256, bots)
