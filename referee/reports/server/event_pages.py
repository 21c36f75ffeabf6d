"""One event's pages: its report with the list of games, each bot's page, and each game's viewer and replay.

No path comes from a request: the only files sent are replays, found by their game's number.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.replay import file
from referee.games.replay.record import GameRecord
from referee.reports.pages.bot_page import profile, profile_page
from referee.reports.pages.game_list import NUMBER, read_choice
from referee.reports.pages.links import ServedLinks, bot_page_name
from referee.reports.pages.report import report_page
from referee.reports.pages.viewer import Twin, ViewerLinks, viewer_page
from referee.reports.replays.bot_output import read_bot_output
from referee.reports.replays.first_difference import first_difference
from referee.reports.replays.loading import opened
from referee.reports.server.etags import respond_if_changed
from referee.reports.server.results_watcher import Snapshot
from referee.tournament.standings.pairing import twin_of
from referee.tournament.standings.remarks import game_remark
from referee.tournament.storage.reading import Reading


class EventPages:
    def __init__(
        self,
        latest: Callable[[], Snapshot],
        links: ServedLinks,
        own_seats: Callable[[Request, GameRecord], Collection[int]],
        appeals: str | None = None,
    ) -> None:
        """`own_seats` are those whose notes and prints the reader may see. They can appeal at `appeals`."""
        self._latest, self._links, self._own_seats, self._appeals = latest, links, own_seats, appeals
        self._last_report: tuple[object, str] = None, ""

    def routes(self) -> list[Route]:
        home = self._links.home
        return [
            Route(home, self._report),
            Route(home + "bots/{page}", self._bot),
            Route(home + "games/{game}.replay", self._download),
            Route(home + "games/{game}", self._viewer),
        ]

    def _report(self, request: Request) -> Response:
        snapshot = self._latest()
        try:
            choice = read_choice(request.query_params, snapshot.report.standings.record.known)
        except InputError as error:
            raise HTTPException(400, str(error)) from None

        def render() -> Response:
            wanted = snapshot.version, choice
            rendered, text = self._last_report
            if rendered != wanted:  # many readers ask for the same one
                text = report_page(snapshot.report, self._links, choice)
                self._last_report = wanted, text
            return HTMLResponse(text)

        return respond_if_changed(request, snapshot.version, render)

    def _bot(self, request: Request) -> Response:
        snapshot = self._latest()
        report = snapshot.report
        bots_by_page = {bot_page_name(bot): bot for bot in report.standings.record.known}
        bot = bots_by_page.get(f"bots/{request.path_params['page']}")
        if bot is None:
            raise HTTPException(404, f"This event has no such bot. The bots are listed at {self._links.home}")

        def render() -> Response:
            return HTMLResponse(profile_page(report, profile(report, bot), self._links))

        return respond_if_changed(request, snapshot.version, render)

    def _viewer(self, request: Request) -> Response:
        reading = self._latest().reading
        with opened(path := self._replay_path(request, reading)) as replay:
            seats = self._own_seats(request, replay)
            links = ViewerLinks(
                self._links.games(),
                download=self._links.replay(replay.place.game),
                file_name=path.name,
                remark=game_remark(reading.standings, replay.place.game),
            )
            if seats and self._appeals:
                links = replace(links, appeal=f"{self._appeals}&game={replay.place.game}#appeals")
            bot_output = read_bot_output(path, replay, seats) if seats else None
            return HTMLResponse(viewer_page(replay, links, bot_output, self._twin(request, reading, replay)))

    def _download(self, request: Request) -> Response:
        path = self._replay_path(request, self._latest().reading)
        attachment = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(file.read_bytes(path), headers=attachment, media_type="application/octet-stream")

    def _replay_path(self, request: Request, reading: Reading) -> Path:
        typed, standings = request.path_params["game"], reading.standings
        if NUMBER.fullmatch(typed) and reading.shows(game := int(typed)):
            if (path := reading.replay_path(game)).is_file():
                return path
            if any(summary.game == game for summary in standings.summaries):
                raise HTTPException(
                    404,
                    f"Game {game} was played, but its replay, {path.name}, is missing. Put it back.",
                )
        raise HTTPException(
            404, f"No game {printable(typed, 40)} has been played. The games are listed at {self._links.home}"
        )

    def _twin(self, request: Request, reading: Reading, replay: GameRecord) -> Twin | None:
        game = twin_of(reading.standings.record.event, replay.place.game)
        if game is None or not (path := reading.replay_path(game)).is_file():
            return None
        if (parted := first_difference(replay, other := file.read(path))) is None:
            return None
        bot_output = read_bot_output(path, other, self._own_seats(request, other))
        note = bot_output.notes.get(parted.move, "")
        printed = bot_output.move_prints.get(parted.move, "")
        return Twin(parted, note, printed, self._links.game(game) or "")
