"""The routes of one event: its report, each bot's page, and each game's viewer and replay.

No file path comes from a request. The only files that are sent are replays, found by their game's number.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from referee.bots.packages.entry import Entry
from referee.common.errors import Error, InputError
from referee.common.text import listed, printable
from referee.games.replay import file as replay_file
from referee.games.replay.record import GameRecord
from referee.reports.pages.bot_page import bot_page, collect_bot_details
from referee.reports.pages.game_list import NUMBER_IN_ADDRESS, GameFilter, parse_filter
from referee.reports.pages.links import ServedLinks, bot_page_name
from referee.reports.pages.report import report_page
from referee.reports.pages.viewer import TwinGame, ViewerLinks, viewer_page
from referee.reports.replays.bot_output import read_bot_output
from referee.reports.replays.first_difference import first_difference
from referee.reports.replays.loading import open_replay
from referee.reports.server.etags import respond_if_changed
from referee.reports.server.results_watcher import Snapshot
from referee.tournament.record import layout
from referee.tournament.standings.pairing import paired_game
from referee.tournament.standings.remarks import game_remark
from referee.tournament.standings.standings import Standings
from referee.tournament.storage.reading import EventSnapshot


class EventPages:
    """Serves the pages of one event, for `pitspit serve` and for a hosted contest."""

    def __init__(
        self,
        latest_snapshot: Callable[[], Snapshot],
        links: ServedLinks,
        seats_with_notes: Callable[[Request, GameRecord], Collection[int]],
        appeal_address: str | None = None,
        upload_of: Callable[[Entry], int] = lambda entry: entry.upload,
    ) -> None:
        """Prepare the pages, which lie under `links.home`.

        `seats_with_notes` returns the seats of a game whose notes and prints the reader may see.
        A reader who has such a seat also gets a link to `appeal_address`, if that is given.
        `upload_of` returns the number of the upload that an entry came from, or 0 if there is none.
        """
        self._latest_snapshot = latest_snapshot
        self._links = links
        self._seats_with_notes = seats_with_notes
        self._appeal_address = appeal_address
        self._upload_of = upload_of
        # The key and the text are one tuple, so that another thread never sees one without the other.
        self._cached_report: tuple[object, str] = (None, "")

    def routes(self) -> list[Route]:
        """Return the routes to add to an application."""
        home = self._links.home
        return [
            Route(home, self._get_report),
            Route(home + "bots/{page}", self._get_bot_page),
            Route(home + "games/{game}.replay", self._get_replay),
            Route(home + "games/{game}", self._get_viewer),
        ]

    def _get_report(self, request: Request) -> Response:
        """Answer with the report, and the page of games that the query asks for."""
        snapshot = self._latest_snapshot()
        try:
            game_filter = parse_filter(request.query_params, snapshot.report.standings.record.known)
        except InputError as error:
            raise HTTPException(400, str(error)) from None

        def respond() -> Response:
            return HTMLResponse(self._render_report(snapshot, game_filter))

        try:
            return respond_if_changed(request, snapshot.version, respond)
        except (Error, OSError):
            # A ladder's games are read from its database. If that fails, the standings can still be shown.
            return HTMLResponse((snapshot.reading.public / layout.REPORT).read_bytes())

    def _render_report(self, snapshot: Snapshot, game_filter: GameFilter) -> str:
        """Render the report. The last result is kept, because many readers ask for the same page."""
        key = (snapshot.version, game_filter)
        cached_key, text = self._cached_report
        if cached_key != key:
            text = report_page(snapshot.report, self._links, game_filter)
            self._cached_report = (key, text)
        return text

    def _get_bot_page(self, request: Request) -> Response:
        """Answer with one bot's page."""
        snapshot = self._latest_snapshot()
        report = snapshot.report
        bots_by_page = {bot_page_name(bot): bot for bot in report.standings.record.known}
        bot = bots_by_page.get(f"bots/{request.path_params['page']}")
        if bot is None:
            raise HTTPException(404, f"This event has no such bot. The bots are listed at {self._links.home}")

        def respond() -> Response:
            return HTMLResponse(bot_page(report, collect_bot_details(report, bot), self._links))

        return respond_if_changed(request, snapshot.version, respond)

    def _get_viewer(self, request: Request) -> Response:
        """Answer with one game in the viewer."""
        reading = self._latest_snapshot().reading
        path = self._replay_path(request, reading)
        with open_replay(path) as replay:
            game = replay.position.game
            seats = self._seats_with_notes(request, replay)
            links = ViewerLinks(
                back=self._links.games(),
                download=self._links.replay(game),
                file_name=path.name,
                remark=game_remark(reading.standings, game),
                uploads=self._uploads_text(reading.standings, game),
            )
            if seats and self._appeal_address:
                links = replace(links, appeal=f"{self._appeal_address}&game={game}#appeals")
            bot_output = read_bot_output(path, replay, seats) if seats else None
            twin = self._twin_game(request, reading, replay)
            return HTMLResponse(viewer_page(replay, links, bot_output, twin))

    def _uploads_text(self, standings: Standings, game: int) -> str:
        """Say which upload played for each entrant in a game. Return an empty string if none did."""
        names = []
        for entry in standings.entries_in(game):
            upload = self._upload_of(entry)
            if upload:
                names.append(f"upload {upload} by {entry.name}")
        return f"Played by {listed(names)}." if names else ""

    def _get_replay(self, request: Request) -> Response:
        """Answer with one game's replay file, as a download."""
        path = self._replay_path(request, self._latest_snapshot().reading)
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(replay_file.read_bytes(path), headers=headers, media_type="application/octet-stream")

    def _replay_path(self, request: Request, reading: EventSnapshot) -> Path:
        """Return the path of the replay that `request` names. Raises HTTPException 404 if there is none."""
        game_text = request.path_params["game"]
        if NUMBER_IN_ADDRESS.fullmatch(game_text) and reading.shows(int(game_text)):
            game = int(game_text)
            path = reading.replay_path(game)
            if path.is_file():
                return path
            if reading.standings.summaries.find(game):
                raise HTTPException(
                    404,
                    f"Game {game} was played, but its replay, {path.name}, is missing. "
                    "The organiser must put that file back in the results folder.",
                )
        raise HTTPException(
            404,
            f"No game {printable(game_text, 40)} has been played. The games are listed at {self._links.home}",
        )

    def _twin_game(self, request: Request, reading: EventSnapshot, replay: GameRecord) -> TwinGame | None:
        """In a comparison, find the other bot's game with the same cards.

        Returns None if there is no such game, or if the two games do not differ.
        """
        twin_number = paired_game(reading.standings.record.event, replay.position.game)
        if twin_number is None:
            return None
        path = reading.replay_path(twin_number)
        if not path.is_file():
            return None
        twin_replay = replay_file.read(path)
        difference = first_difference(replay, twin_replay)
        if difference is None:
            return None
        bot_output = read_bot_output(path, twin_replay, self._seats_with_notes(request, twin_replay))
        return TwinGame(
            difference=difference,
            note=bot_output.notes.get(difference.move, ""),
            printed=bot_output.move_prints.get(difference.move, ""),
            link=self._links.game(twin_number) or "",
        )
