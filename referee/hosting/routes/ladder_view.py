"""What the pages and the API say about an upload's results on the ladders."""

from dataclasses import asdict, dataclass
from typing import Any

from referee.bots.packages.entry import Entry
from referee.hosting import uploads
from referee.hosting.contest import ContestEvent
from referee.hosting.database import ContestDatabase
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.suspension import suspensions
from referee.tournament.standings.ladder_figures import VersionRating


@dataclass(frozen=True)
class LadderResult:
    """How one upload has done on one ladder."""

    rating: VersionRating
    suspended: str | None
    """Why it gets no more games, if it is suspended."""

    def as_json(self) -> dict[str, Any]:
        """Return the object that an upload's JSON has for this ladder."""
        return {**asdict(self.rating), "suspended": self.suspended}


@dataclass(frozen=True)
class SuspendedBot:
    """A bot whose current version is suspended from a ladder."""

    ladder: ContestEvent
    version: int
    name: str
    reason: str


ResultsByGame = dict[str, dict[int, LadderResult]]
"""The results of one entrant's uploads, by game and then by the upload's number."""


def upload_results(view: ContestView, entrant: str) -> ResultsByGame:
    """Return the results of each of an entrant's uploads that has been on a ladder."""
    entries = uploads.entries_by_upload(view.contest.database, entrant)
    results = {}
    for ladder in view.contest.begun_events("ladder"):
        standings = view.standings(ladder)
        assert standings.ladder is not None
        numbers = standings.record.version_numbers
        versions = {upload: numbers[entry] for upload, entry in entries.items() if entry in numbers}
        reasons = suspensions(view.contest, ladder, list(versions.values()))
        results[ladder.game] = {
            upload: LadderResult(standings.ladder.versions[version], reasons.get(version))
            for upload, version in versions.items()
        }
    return results


def results_of(upload: int, results: ResultsByGame) -> dict[str, LadderResult]:
    """Return one upload's results, by game."""
    return {game: by_upload[upload] for game, by_upload in results.items() if upload in by_upload}


def suspended_bots(view: ContestView) -> list[SuspendedBot]:
    """List the bots that are suspended from a ladder now."""
    bots = []
    for ladder in view.contest.begun_events("ladder"):
        current_versions = view.standings(ladder).record.current_versions
        for version, reason in suspensions(view.contest, ladder, list(current_versions)).items():
            bots.append(SuspendedBot(ladder, version, current_versions[version].name, reason))
    return bots


def upload_number(database: ContestDatabase, entry: Entry) -> int:
    """Return the number of the upload that an entry came from, or 0 if it is not an entrant's."""
    if entry.upload:
        return entry.upload
    # An older pitspit did not put the number in the entry.
    entries = uploads.entries_by_upload(database, entry.name)
    return min((upload for upload, stored in entries.items() if stored == entry), default=0)
