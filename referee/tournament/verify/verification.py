"""What a verification found, and the check of one replay against the rules."""

from dataclasses import dataclass, field
from pathlib import Path

from referee.games.replay.record import GameRecord
from referee.games.replay.retrace import Disagreement, verify
from referee.games.replay.summary import GameSummary, summarise

MAX_MANIFEST_BYTES = 256 << 20
MAX_PROBLEMS = 20


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with a file. The fields are keys of the JSON that `verify` prints."""

    file: str
    move: int | None
    problem: str


@dataclass
class Verification:
    """What a verification has found so far. The checks add to it as they go."""

    games: int = 0
    """How many replays follow from the rules."""
    problems: list[Problem] = field(default_factory=list)
    commitment: str | None = None
    digest: str | None = None
    head: str | None = None
    """These three hashes are those found in the files. They are None where there is no proof to check."""
    legs: int = 0
    rulings: int = 0
    uncovered: list[str] = field(default_factory=list)
    """The parts of the record that none of the caller's hashes proves."""
    disqualified: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    played_again: list[int] = field(default_factory=list)
    ladder: bool = False
    """Whether the event is a ladder, whose pairings cannot be proved to be fair."""
    dropped_for_ladder: int = 0
    """How many planned games were left unplayed when the event became a ladder."""
    unfinished_matches: int = 0
    """How many of a ladder's matches ended with games that were not played."""
    unproved_keys: list[int] = field(default_factory=list)
    """The numbers of the matches of a ladder's open leg. Their keys can be proved only when it has ended."""

    def add(self, file: object, problem: str, move: int | None = None) -> None:
        """Note a problem with a file, or with one of its moves."""
        self.problems.append(Problem(str(file), move, problem))

    def expect(self, file: object, what: str, found: str, published: str | None) -> None:
        """Note a problem if the caller gave a published hash, and the file's hash is another one."""
        if published is not None and found != published:
            self.add(file, f"its SHA-256 is {found}, which is not the published {what}")

    @property
    def is_full(self) -> bool:
        """Whether so many problems were found that the checks should stop."""
        return len(self.problems) >= MAX_PROBLEMS


def check_against_rules(replay: GameRecord, path: Path, findings: Verification) -> GameSummary | None:
    """Check that a replay follows the rules, and return its summary. If not, note that and return None."""
    try:
        summary = summarise(replay, verify(replay))
    except Disagreement as disagreement:
        findings.add(path, disagreement.problem, disagreement.move)
        return None
    findings.games += 1
    return summary
