"""Each entrant's state and results, for the organiser's page and for a gradebook."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from typing import Any, Literal

from pitspit_sdk.games.catalog import GAMES
from referee.hosting import people, uploads
from referee.hosting.contest import ContestEvent
from referee.hosting.csv_table import csv_beside_roster
from referee.hosting.database import ContestDatabase
from referee.hosting.deadline import stored_deadline
from referee.hosting.entrant_changes import begun_events
from referee.hosting.people import Entrant
from referee.hosting.phase import has_ever_finished
from referee.hosting.uploads import Upload
from referee.tournament.standings.overall import overall
from referee.tournament.standings.standings import Standings
from referee.tournament.storage.folder import ResultsFolder

State = Literal["no upload", "checking", "failing", "playing", "disqualified"]
_HEADINGS = ("name", "identifier", "state", "uploads", "uploads_passed", "last_upload", "extended_until")


@dataclass
class GameResult:
    """An entrant's results in one game. None stands for no result. The fields are keys of the JSON."""

    ladder_games: int | None = None
    ladder_faults: int | None = None
    ladder_rating: float | None = None
    ladder_place: int | None = None
    final_games: int | None = None
    final_faults: int | None = None
    final_score: float | None = None
    final_place: int | None = None


@dataclass(frozen=True)
class EntrantResult:
    """One entrant's line of the list."""

    entrant: Entrant
    state: State
    uploads: int
    uploads_passed: int
    last_upload: Upload | None
    extended_until: datetime | None
    games: dict[str, GameResult]
    overall_place: int | None

    def as_json(self) -> dict[str, Any]:
        """Return the object that `entrants list --json` has for this entrant."""
        last_upload = None
        if self.last_upload is not None:
            last_upload = datetime.fromtimestamp(self.last_upload.arrived, UTC).isoformat(timespec="seconds")
        return {
            "name": self.entrant.name,
            "identifier": self.entrant.identifier,
            "state": self.state,
            "uploads": self.uploads,
            "uploads_passed": self.uploads_passed,
            "last_upload": last_upload,
            "extended_until": self.extended_until.isoformat() if self.extended_until else None,
            "games": {game: asdict(result) for game, result in self.games.items()},
            "overall_place": self.overall_place,
            "roster": self.entrant.roster_rows,
        }


@dataclass(frozen=True)
class ClassResults:
    """The results of all the entrants, in alphabetical order."""

    games: list[str]
    entrants: list[EntrantResult]
    unfinished_finals: list[ContestEvent]
    """The finals that are being played. Nobody has a result in them yet."""

    def as_csv(self) -> str:
        """Return the table for a gradebook."""
        headings = list(_HEADINGS)
        for game in self.games:
            headings += [f"{game}_{column.name}" for column in fields(GameResult)]
        if len(self.games) > 1:
            headings.append("overall_place")
        lines = []
        for result in self.entrants:
            values = result.as_json()
            for game, figures in values["games"].items():
                values.update({f"{game}_{key}": value for key, value in figures.items()})
            lines.append((values, result.entrant.roster_rows))
        return csv_beside_roster(headings, lines)


def contest_games(database: ContestDatabase) -> list[str]:
    """Return the contest's games. An older pitspit did not store them, so there the uploads say."""
    return database.fact("games") or [game for game in GAMES if uploads.chosen_entries(database, game)]


def read_standings(database: ContestDatabase) -> dict[ContestEvent, Standings]:
    """Read the published standings of each event that has begun."""
    standings = {}
    for event, folder in begun_events(database, "ladder", "final").items():
        with ResultsFolder(folder) as results:
            standings[event] = results.published_standings(people.opponent_names(database))
    return standings


def class_results(database: ContestDatabase, standings: Mapping[ContestEvent, Standings]) -> ClassResults:
    """Put together each entrant's results. `standings` has those of each event that has begun."""
    games = contest_games(database)
    entrants = people.all_entrants(database)
    by_game = {entrant.name: {game: GameResult() for game in games} for entrant in entrants}
    finished_finals = []
    unfinished_finals = []
    for event, event_standings in standings.items():
        if event.game not in games:
            continue
        if event.kind == "final":
            if not event_standings.record.is_over or not has_ever_finished(database, event):
                unfinished_finals.append(event)
                continue
            finished_finals.append(event_standings)
        _fill_in(by_game, event, event_standings)
    overall_places = {} if unfinished_finals else {row.bot: row.rank for row in overall(finished_finals)}

    statuses = Counter(map(tuple, database.rows("SELECT entrant, status FROM uploads")))
    latest_uploads = uploads.latest_uploads(database)
    extensions = stored_deadline(database).extensions
    disqualified = {bot for each in standings.values() for bot in each.record.disqualified}
    results = []
    for entrant in entrants:
        name = entrant.name
        passed = statuses[name, "passed"]
        unchecked = statuses[name, "waiting"] + statuses[name, "checking"]
        failed = statuses[name, "failed"]
        result = EntrantResult(
            entrant=entrant,
            state="disqualified" if name in disqualified else _state(passed, unchecked, failed),
            uploads=passed + unchecked + failed,
            uploads_passed=passed,
            last_upload=latest_uploads.get(name),
            extended_until=extensions.get(name),
            games=by_game[name],
            overall_place=overall_places.get(name),
        )
        results.append(result)
    return ClassResults(games, results, unfinished_finals)


def _fill_in(results: Mapping[str, dict[str, GameResult]], event: ContestEvent, standings: Standings) -> None:
    """Copy one event's figures into `results`, which goes by entrant and then by game."""
    places = standings.entrant_places()
    for row in standings.entrants():
        if row.bot not in results:
            continue  # They were removed a moment ago.
        result = results[row.bot][event.game]
        faults = row.strikes + row.forfeits
        if event.kind == "ladder":
            result.ladder_games = row.games
            result.ladder_faults = faults
            result.ladder_rating = row.rating
            result.ladder_place = places[row.bot]
        else:
            result.final_games = row.games
            result.final_faults = faults
            result.final_score = row.score
            result.final_place = places[row.bot]


def _state(passed: int, unchecked: int, failed: int) -> State:
    """Return an entrant's state, given how many of their uploads have each status."""
    if passed:
        return "playing"
    if unchecked:
        return "checking"
    return "failing" if failed else "no upload"
