"""The routes behind `--event ADDRESS` and `pitspit fetch`: the settings, an event's record, and one's notes.

The record is sent from the files in an event's public/, so a request costs only as much as the files that it
names. While an event's first leg is played, public/ holds replays that are still secret. So nothing is sent
until that leg's manifest is there. From then on, everything in public/ is published.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from starlette.responses import PlainTextResponse, Response

from referee.bots.packages.contents import MIB
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.replay import file as replay_file
from referee.hosting.contest import ContestEvent, Refusal
from referee.hosting.routes.authentication import RequestContext
from referee.hosting.routes.contest_view import ContestView
from referee.reports.pages.game_list import NUMBER_IN_ADDRESS
from referee.reports.replays.bot_output import read_bot_output
from referee.service.fetching.notes import MAX_GAMES_PER_REQUEST, GameNotes, NotesAnswer
from referee.service.fetching.sources import CHANGING_FILES, FULL_ZIP_BYTES, MAX_FILES_PER_ZIP
from referee.service.shared_settings import settings_file
from referee.tournament.record import layout
from referee.tournament.record.event_record import EventRecord
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.verify.published_files import read_changing_files

_LEG_FILES = (layout.COMMITMENT, layout.EVENT, layout.LEG, layout.MANIFEST, layout.MATCHES)
_LEG_FILE = re.compile(rf"({layout.LEGS}/[0-9]{{3,9}}/)?({'|'.join(map(re.escape, _LEG_FILES))})")
_REPLAY = re.compile(rf"{layout.REPLAYS}/[0-9]{{3,9}}/[0-9]{{6,12}}\.replay")
_FULL_NOTES_BYTES = 2 * MIB


class RecordRoutes:
    """The handlers of the routes that pitspit's own commands download from."""

    def __init__(self, view: ContestView) -> None:
        self._view = view
        self._contest = view.contest

    def settings_file(self, context: RequestContext) -> Response:
        """Send the settings that say how the contest's games are played, as a tournament file."""
        return PlainTextResponse(settings_file(list(self._contest.settings.values())))

    def record_zip(self, context: RequestContext) -> Response:
        """Send a zip of the published files that ?files= names. Any that does not exist is left out."""
        public = self._published_folder(self._requested_event(context))
        names = _items_in_query(context, "files", MAX_FILES_PER_ZIP)
        for name in names:
            if not (name in CHANGING_FILES or _LEG_FILE.fullmatch(name) or _REPLAY.fullmatch(name)):
                raise InputError(f'"{printable(name, 80)}" is not the name of a file in a public record.')
        body = io.BytesIO()
        with zipfile.ZipFile(body, "w") as archive:
            for name, content in _read_files(public, names):
                # A ZipInfo has a fixed date, so the same files give the same zip.
                archive.writestr(zipfile.ZipInfo(name), content)
        return Response(body.getvalue(), media_type="application/zip")

    def notes_api(self, context: RequestContext) -> Response:
        """Send the entrant's own notes and prints on the published games that ?games= names, as JSON."""
        event = self._requested_event(context)
        public = self._published_folder(event)
        numbers = _items_in_query(context, "games", MAX_GAMES_PER_REQUEST)
        if not all(map(NUMBER_IN_ADDRESS.fullmatch, numbers)):
            raise InputError("?games= takes the numbers of games, with commas between them.")
        paths = {int(number): public / layout.replay_name(int(number)) for number in numbers}
        for game, path in paths.items():
            if not path.is_file():
                raise Refusal(404, f"Game {game} is not published.")
        # This comes after those checks, so that the record has the leg of each game.
        record = self._current_record(event)

        answer = NotesAnswer(games={})
        size = 0
        for game, path in paths.items():
            notes = _notes_of(context.entrant, path, record)
            answer.games[game] = notes
            size += len(notes.model_dump_json())
            if size >= _FULL_NOTES_BYTES:
                break
        return Response(answer.model_dump_json(), media_type="application/json")

    def _requested_event(self, context: RequestContext) -> ContestEvent:
        return self._view.find_event(context.request.path_params["event"])

    def _published_folder(self, event: ContestEvent) -> Path:
        """Return an event's public/. Raises Refusal if the event's first leg is not over."""
        public = self._contest.folder_of(event) / layout.PUBLIC
        is_published = (public / layout.MANIFEST).exists() and (public / layout.STANDINGS).exists()
        if not is_published:
            raise Refusal(404, f"The {event.title} has no public games yet.")
        return public

    def _current_record(self, event: ContestEvent) -> EventRecord:
        """Return an event's record as it is now. The one that the pages show may be a moment older."""
        shown = self._view.standings(event).record
        known_record = None if shown.sealed else shown  # A sealed leg has no plan there.
        with ResultsFolder(self._contest.folder_of(event), known_record=known_record) as results:
            return results.record()


def _items_in_query(context: RequestContext, key: str, max_items: int) -> list[str]:
    """Return the items of a list in the request's query, each once. Raises InputError."""
    items = context.request.query_params.get(key, "").split(",")
    if items == [""] or len(items) > max_items:
        raise InputError(f"Give ?{key}= a list of 1 to {max_items} {key}, with commas between them.")
    return list(dict.fromkeys(items))


def _read_files(public: Path, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the names and contents of those of these files that exist, until a zip of them is full.

    The chain and the standings are always sent together, so that they come from one moment.
    """
    size = 0
    if any(name in CHANGING_FILES for name in names):
        for name, content in read_changing_files(public).items():
            if name in names:
                size += len(content)
                yield name, content
    for name in names:
        if size >= FULL_ZIP_BYTES:
            return
        if name not in CHANGING_FILES and (public / name).is_file():
            content = (public / name).read_bytes()
            size += len(content)
            yield name, content


def _notes_of(entrant: str, replay_path: Path, record: EventRecord) -> GameNotes:
    """Read what this entrant's bot noted and printed in a game. It is empty if the bot had no seat."""
    replay = replay_file.read(replay_path)
    output = read_bot_output(replay_path, replay, replay.seats_of(entrant), record)
    return GameNotes(notes=output.notes, prints=output.move_prints, logs=output.prints)
