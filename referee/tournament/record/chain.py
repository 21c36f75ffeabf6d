"""The chain: everything that has happened in an event, in order, as one line of JSON for each step.

A line is called a chain link. Each link holds the SHA-256 of the line before it. So the hash of the last
line, called the head, changes if any line changes.

The names of the links' fields, and their order, are part of the stored format. Every `at` is a time in
ISO 8601, in UTC.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from referee.bots.packages.entry import Entry
from referee.common.errors import InputError
from referee.common.files import sha256_of

MAX_CHAIN_BYTES = 64 << 20


@dataclass(frozen=True, kw_only=True)
class LegBegun:
    """A leg has begun. `commitment` is the hash of its plan."""

    kind: Literal["leg"] = "leg"
    commitment: str
    name: str | None = None
    """The event's name. Only the first link has it."""
    at: str | None
    """None in an event of the first release, which did not store the time."""


@dataclass(frozen=True)
class Unplayed:
    """A range of games that were planned but not played. It includes both `first` and `last`."""

    first: int
    last: int
    reason: str

    @property
    def numbers(self) -> range:
        """The numbers of these games."""
        return range(self.first, self.last + 1)


@dataclass(frozen=True, kw_only=True)
class LegEnded:
    """The open leg has ended. `digest` is the hash of its manifest."""

    kind: Literal["end"] = "end"
    digest: str
    unplayed: tuple[Unplayed, ...] = ()
    at: str | None


@dataclass(frozen=True, kw_only=True)
class Disqualification:
    """The organiser has disqualified a bot."""

    kind: Literal["disqualification"] = "disqualification"
    bot: str
    reason: str
    at: str
    rule: Literal[1, 2] = 2
    """1 if the first release stored it. That release had another rule for which games still count."""


@dataclass(frozen=True, kw_only=True)
class Removal:
    """The organiser has removed a bot's entrant from a hosted contest. It does not say that they cheated."""

    kind: Literal["removal"] = "removal"
    bot: str
    reason: str
    at: str


@dataclass(frozen=True, kw_only=True)
class Undoing:
    """The organiser has let a disqualified bot back in."""

    kind: Literal["undoing"] = "undoing"
    bot: str
    reason: str
    at: str


@dataclass(frozen=True, kw_only=True)
class Void:
    """The organiser has made some games void, so that they do not count."""

    kind: Literal["void"] = "void"
    games: tuple[int, ...]
    """The games' numbers. They include every rotation of each deal."""
    reason: str
    at: str


@dataclass(frozen=True, kw_only=True)
class PlayedAgain:
    """A game must be played again, because its replay was lost.

    This is published, because the game's first result no longer counts.
    """

    kind: Literal["played_again"] = "played_again"
    game: int
    reason: str
    first_result: str | None
    at: str


@dataclass(frozen=True, kw_only=True)
class LadderBegun:
    """From here on, the event is a ladder. If a leg is open, its remaining games are not played."""

    kind: Literal["ladder"] = "ladder"
    at: str


@dataclass(frozen=True, kw_only=True)
class VersionEntered:
    """A bot has joined a ladder, or another of its versions plays from now on."""

    kind: Literal["version"] = "version"
    entry: Entry
    at: str


@dataclass(frozen=True, kw_only=True)
class LadderLegBegun:
    """A leg of matches has begun. `commitment` is the hash of the document that holds its secret."""

    kind: Literal["ladder_leg"] = "ladder_leg"
    commitment: str
    at: str


@dataclass(frozen=True, kw_only=True)
class LadderLegEnded:
    """The open leg of matches has ended. `digest` is the hash of its manifest."""

    kind: Literal["ladder_end"] = "ladder_end"
    digest: str
    matches: int
    games: int
    """How many games were played in it."""
    next_game: int
    """The first game number that none of its matches has."""
    at: str


OrganiserRuling = Disqualification | Removal | Undoing | Void
LadderLink = LadderBegun | VersionEntered | LadderLegBegun | LadderLegEnded
ChainLink = LegBegun | LegEnded | OrganiserRuling | PlayedAgain | LadderLink


def now() -> str:
    """Return the current time, in the form that chain links store."""
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Chain:
    """An immutable list of chain links, with the exact bytes of each link's line."""

    links: tuple[ChainLink, ...] = ()
    lines: tuple[bytes, ...] = ()

    @property
    def head(self) -> str | None:
        """The hash of the last line, or None if the chain is empty."""
        return sha256_of(self.lines[-1]) if self.lines else None

    @property
    def text(self) -> bytes:
        """The content of chain.jsonl."""
        return b"".join(line + b"\n" for line in self.lines)

    def plus(self, link: ChainLink) -> "Chain":
        """Return a new chain that has one more link at its end."""
        line = json.dumps({**asdict(link), "previous": self.head}).encode()
        return Chain((*self.links, link), (*self.lines, line))

    def head_before(self, index: int) -> str | None:
        """Return the head as it was just before the link with this index was added."""
        return sha256_of(self.lines[index - 1]) if index else None

    def first(self, count: int) -> "Chain":
        """Return the chain as it was when it had `count` links."""
        return Chain(self.links[:count], self.lines[:count])


def read_chain(lines: Iterable[bytes], name: str) -> Chain:
    """Parse the lines of a chain. `name` says where they came from, for error messages.

    Raises InputError unless every line is a chain link that holds the hash of the line before it.
    """
    lines = tuple(lines)
    links = []
    previous_hash = None
    for number, line in enumerate(lines, start=1):
        try:
            links.append(_link_reader().validate_json(line, strict=True))
        except ValueError:
            raise InputError(
                f"{name} is damaged, or from a newer pitspit: line {number} is not a valid chain link."
            ) from None
        if json.loads(line).get("previous") != previous_hash:
            raise InputError(f"{name} is damaged: line {number} does not follow the line before it.")
        previous_hash = sha256_of(line)
    return Chain(tuple(links), lines)


def first_release_chain(
    commitment: str, digest: str | None, rulings: Iterable[tuple[str, str, str]]
) -> Chain:
    """Build the chain for an event of the first release (format 1), which stored none.

    `digest` is None if the event is not over. `rulings` are its disqualifications: bot, reason and time.
    """
    chain = Chain().plus(LegBegun(commitment=commitment, at=None))
    if digest is not None:
        chain = chain.plus(LegEnded(digest=digest, at=None))
    for bot, reason, at in rulings:
        chain = chain.plus(Disqualification(bot=bot, reason=reason, at=at, rule=1))
    return chain


@cache
def _link_reader() -> TypeAdapter[ChainLink]:
    """Return the parser of chain links. It is built on first use."""
    return TypeAdapter(Annotated[ChainLink, Field(discriminator="kind")])
