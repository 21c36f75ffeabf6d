"""Downloading an entrant's own notes and prints. They go beside each replay, where `--notes` finds them."""

import json
from collections.abc import Sequence
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from pitspit_sdk.games.catalog import GAMES
from referee.common.errors import InputError
from referee.service.contest_connection import ContestConnection
from referee.service.fetching.local_copy import LocalCopy
from referee.service.fetching.record import ListedGame
from referee.service.fetching.sources import Source
from referee.service.progress import Counting, ProgressCallback
from referee.tournament.record import layout

MAX_GAMES_PER_REQUEST = 50

_Seat = Annotated[int, Field(ge=0, lt=max(game.seats for game in GAMES.values()))]
ModelT = TypeVar("ModelT", bound=BaseModel)


class GameNotes(BaseModel):
    """What one entrant's bot noted and printed in one game."""

    notes: dict[int, str]
    """By move."""
    prints: dict[int, str]
    """By move."""
    logs: dict[_Seat, str]
    """All that it printed, by seat."""


class NotesAnswer(BaseModel):
    """A contest's answer to a request for notes. It may leave out the last games, if they would not fit."""

    games: dict[int, GameNotes]


class _Account(BaseModel):
    name: str


class _StoredNotes(BaseModel):
    """A file of notes, as `pitspit play` writes it, with one more key."""

    replay_sha256: str
    notes: dict[int, str] = {}
    prints: dict[int, str] = {}
    entrants: list[str] = []
    """Those whose notes have been fetched. Two people who share a folder may have met in this game."""


class NotesDownload:
    """Fetches the notes of the entrant who owns a token."""

    def __init__(self, source: Source, token: str, on_progress: ProgressCallback) -> None:
        """Ask the contest whose token this is. Raises InputError if it does not know the token."""
        self._source = source
        self._on_progress = on_progress
        self._connection = ContestConnection(source.address.origin, token, on_progress)
        self.entrant = self._get(_Account, "/api/me").name

    def add_to(self, copy: LocalCopy, games: Sequence[ListedGame]) -> int:
        """Fetch the notes that the copy lacks on the entrant's own games. Return how many games got notes."""
        own_games = [game for game in games if self.entrant in game.bots]
        wanted = [game for game in own_games if self.entrant not in _stored_notes(copy, game).entrants]
        event = self._source.address.path.strip("/")
        done = 0
        while done < len(wanted):
            self._on_progress(Counting("Fetched the notes of", done, len(wanted), "games"))
            batch = wanted[done : done + MAX_GAMES_PER_REQUEST]
            numbers = ",".join(str(game.number) for game in batch)
            answer = self._get(NotesAnswer, f"/api/notes/{event}?games={numbers}")
            if batch[0].number not in answer.games:
                raise InputError(f"{self._source.address} did not send the notes of game {batch[0].number}.")
            for game in batch:
                if game.number not in answer.games:
                    break
                self._store(copy, game, answer.games[game.number])
                done += 1
        return done

    def _get(self, model: type[ModelT], path: str) -> ModelT:
        document = self._connection.get(path)
        self._source.count_bytes(len(json.dumps(document)))
        try:
            return model.model_validate(document)
        except ValidationError:
            raise InputError(f"{self._source.address} does not answer as a contest does.") from None

    def _store(self, copy: LocalCopy, game: ListedGame, new: GameNotes) -> None:
        """Write one game's logs, and then its notes, which show that the game is done."""
        replay = copy.replay_path(game.number)
        for seat, text in new.logs.items():
            copy.write(layout.log_beside(replay, seat), text.encode(errors="replace"))
        stored = _stored_notes(copy, game)
        stored.notes.update(new.notes)
        stored.prints.update(new.prints)
        stored.entrants.append(self.entrant)
        copy.write(layout.notes_beside(replay), json.dumps(stored.model_dump(), indent=0).encode())


def _stored_notes(copy: LocalCopy, game: ListedGame) -> _StoredNotes:
    """Read a game's file of notes. One that is missing, damaged or for another replay counts as empty."""
    empty = _StoredNotes(replay_sha256=game.sha256)
    path = layout.notes_beside(copy.replay_path(game.number))
    try:
        stored = _StoredNotes.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return empty
    return stored if stored.replay_sha256 == game.sha256 else empty
