"""What the record of a ladder holds beyond that of any other event.

A ladder has no fixed schedule. It is a stream of short *matches*, each chosen when a core is free. A match is
one table that plays some deals in all rotations. Matches are numbered without gaps, through the whole ladder.

Matches are grouped into *ladder legs*. Such a leg commits to a secret, but not to any table. A deal's key
comes from that secret, the match's number and the deal's number. One key reveals no other, so a match is
published as soon as it is over. When the leg ends, its secret is published too.

The chain has a link for each leg and for each version of a bot, but none for a match. So the record stays
small, however many games are played. The matches are in the database, and in each leg's matches.jsonl.

The fields of `Match` and `EndedMatch` are the keys of a line of that file.
"""

import json
from dataclasses import asdict, dataclass, field

from referee.common.validation import validate_model

MAX_MATCHES_BYTES = 256 << 20


@dataclass
class LadderLeg:
    """What the chain says about a leg of matches."""

    number: int
    commitment: str
    previous: str
    """The head of the chain just before this leg."""
    at: str
    first_game: int
    first_match: int
    newcomers: list[str] = field(default_factory=list)
    new_versions: list[str] = field(default_factory=list)
    """These two name the bots that entered or changed after the leg before had ended."""
    digest: str | None = None
    """The hash of its manifest. None until the leg is over. The fields below are 0 until then."""
    matches: int = 0
    games: int = 0
    """How many games were played in it."""
    next_game: int = 0
    versions_at_end: int = 0
    chain_length_at_end: int = 0


@dataclass(frozen=True, kw_only=True)
class Match:
    """A match that has begun. Its games are numbered by deal, and then by rotation."""

    match: int
    first_game: int
    deals: int
    versions: tuple[int, ...]
    """The number of each version at its table. See `EventRecord.versions`."""

    @property
    def numbers(self) -> range:
        """The numbers of its games."""
        return range(self.first_game, self.first_game + self.deals * len(self.versions))


@dataclass(frozen=True, kw_only=True)
class EndedMatch(Match):
    """A match of which no more games will be played."""

    replays: tuple[str | None, ...]
    """The hash of each game's replay, or None for a game that was not played."""
    unfinished: str | None
    """Why some of its games were not played. None if all were."""

    def hashes(self) -> dict[int, str]:
        """Return the hash of each played game's replay, by the game's number."""
        return {game: sha256 for game, sha256 in zip(self.numbers, self.replays, strict=True) if sha256}

    def line(self) -> str:
        """Return its line of matches.jsonl."""
        return json.dumps(asdict(self)) + "\n"


def read_match(line: str | bytes) -> EndedMatch:
    """Parse a line of matches.jsonl. Raises InputError or ValueError if it has the wrong keys or values."""
    return validate_model(EndedMatch, json.loads(line))
