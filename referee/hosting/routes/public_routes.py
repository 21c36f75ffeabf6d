"""The routes that anyone may use: the front page, the standings, and signing in and out."""

from starlette.responses import JSONResponse, RedirectResponse, Response

from referee.common.errors import InputError
from referee.hosting import people
from referee.hosting.contest import ContestEvent, Refusal
from referee.hosting.routes.authentication import Authenticator, RequestContext
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.routes.front_page import FrontPage
from referee.tournament.standings.export import standings_json


class PublicRoutes:
    """The handlers of the routes that need no token."""

    def __init__(self, view: ContestView, authenticator: Authenticator) -> None:
        self._view = view
        self._contest = view.contest
        self._authenticator = authenticator
        self._front_page = FrontPage(view)
        self._standings_bodies: dict[str, tuple[str, bytes]] = {}
        """The last answer about each game's ladder, with the version of the standings that it holds."""

    def home_page(self, context: RequestContext) -> Response:
        """Show the front page."""
        return self._front_page.render(context.person)

    def standings_api(self, context: RequestContext) -> Response:
        """Send a ladder's standings as JSON. A contest with two games needs ?game= to say which ladder."""
        games = list(self._contest.settings)
        default_game = games[0] if len(games) == 1 else ""
        game = context.request.query_params.get("game", default_game).lower()
        if game not in games:
            choices = " or ".join(f"?game={name}" for name in games)
            raise InputError(f"Name the game, with {choices}.")
        ladder = ContestEvent("ladder", game)
        if not self._contest.has_begun(ladder):
            return JSONResponse({"game": game, "games": 0, "standings": [], "legs": [], "rulings": []})
        snapshot = self._view.snapshot(ladder)
        version, body = self._standings_bodies.get(game, ("", b""))
        if version != snapshot.version:
            body = bytes(JSONResponse(standings_json(snapshot.report.standings)).body)
            self._standings_bodies[game] = (snapshot.version, body)
        return Response(body, media_type=JSONResponse.media_type)

    def sign_in_page(self, context: RequestContext) -> Response:
        """Show the form for a token."""
        return self._view.render("signin", context.person, live=False)

    def sign_in(self, context: RequestContext) -> Response:
        """Sign the browser in, and send it to that person's page. The form may hold a whole sign-in link."""
        token_or_link = context.form.get("token", "").strip()
        token = token_or_link.rpartition("#")[2]
        person = people.find_token_owner(self._contest.database, token)
        if person is None:
            raise Refusal(
                401, "That token is not known here, or has been replaced. Ask the organiser for a new one."
            )
        next_page = "/organiser" if person == people.ORGANISER else "/me"
        response = RedirectResponse(next_page, 303)
        self._authenticator.set_cookie(context.request, response, token)
        return response

    def sign_out(self, context: RequestContext) -> Response:
        """Sign the browser out, and send it to the front page."""
        response = RedirectResponse("/", 303)
        self._authenticator.set_cookie(context.request, response, token=None)
        return response
