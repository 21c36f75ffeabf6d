"""The chain: all that has happened in an event, in order, a line of JSON each.

Each line holds the SHA-256 of the one before it, so that of the last line, the head, stands for them all.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from referee.common.errors import InputError
from referee.common.files import sha256_of

MAX_CHAIN_BYTES = 64 << 20


@dataclass(frozen=True, kw_only=True)
class LegBegun:
    kind: Literal["leg"] = "leg"
    commitment: str
    name: str | None = None
    """The event's, in its first link."""
    at: str | None
    """ISO 8601, in UTC. The first release kept no such time."""


@dataclass(frozen=True)
class Unplayed:
    first: int
    last: int
    reason: str

    @property
    def numbers(self) -> range:
        return range(self.first, self.last + 1)


@dataclass(frozen=True, kw_only=True)
class LegEnded:
    kind: Literal["end"] = "end"
    digest: str
    unplayed: tuple[Unplayed, ...] = ()
    at: str | None


@dataclass(frozen=True, kw_only=True)
class Disqualification:
    kind: Literal["disqualification"] = "disqualification"
    bot: str
    reason: str
    at: str
    rule: Literal[1, 2] = 2
    """1 if the first release stored it."""


@dataclass(frozen=True, kw_only=True)
class Undoing:
    kind: Literal["undoing"] = "undoing"
    bot: str
    reason: str
    at: str


@dataclass(frozen=True, kw_only=True)
class Void:
    kind: Literal["void"] = "void"
    games: tuple[int, ...]
    """Every rotation of each deal."""
    reason: str
    at: str


@dataclass(frozen=True, kw_only=True)
class PlayedAgain:
    """A game that was on record and then lost. It is published, since its first result no longer counts."""

    kind: Literal["played_again"] = "played_again"
    game: int
    reason: str
    first_result: str | None
    at: str


OrganiserRuling = Disqualification | Undoing | Void
ChainLink = LegBegun | LegEnded | OrganiserRuling | PlayedAgain


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Chain:
    links: tuple[ChainLink, ...] = ()
    lines: tuple[bytes, ...] = ()

    @property
    def head(self) -> str | None:
        return sha256_of(self.lines[-1]) if self.lines else None

    @property
    def text(self) -> bytes:
        return b"".join(line + b"\n" for line in self.lines)

    def plus(self, link: ChainLink) -> "Chain":
        line = json.dumps({**asdict(link), "previous": self.head}).encode()
        return Chain((*self.links, link), (*self.lines, line))

    def first(self, count: int) -> "Chain":
        return Chain(self.links[:count], self.lines[:count])


def read_chain(lines: Iterable[bytes], name: str) -> Chain:
    """Raises InputError unless every line is a link that follows the one before."""
    links, lines, previous = [], tuple(lines), None
    for number, line in enumerate(lines, start=1):
        try:
            links.append(_link_reader().validate_json(line, strict=True))
        except ValueError:
            raise InputError(
                f"{name} is damaged, or from a newer pitspit: line {number} is no link of a chain."
            ) from None
        if json.loads(line).get("previous") != previous:
            raise InputError(f"{name} is damaged: line {number} does not follow the line before it.")
        previous = sha256_of(line)
    return Chain(tuple(links), lines)


def first_release_chain(
    commitment: str, digest: str | None, rulings: Iterable[tuple[str, str, str]]
) -> Chain:
    """What an event of format 1 amounts to. `rulings` are its disqualifications: bot, reason and time."""
    chain = Chain().plus(LegBegun(commitment=commitment, at=None))
    if digest is not None:
        chain = chain.plus(LegEnded(digest=digest, at=None))
    for bot, reason, at in rulings:
        chain = chain.plus(Disqualification(bot=bot, reason=reason, at=at, rule=1))
    return chain


@cache
def _link_reader() -> TypeAdapter[ChainLink]:
    return TypeAdapter(Annotated[ChainLink, Field(discriminator="kind")])
