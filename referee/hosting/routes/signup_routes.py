"""The routes of the sign-up link. Anyone may ask for them, but only the link's secret gives a seat."""

from starlette.responses import RedirectResponse, Response

from referee.common.errors import InputError
from referee.hosting import people, signup
from referee.hosting.routes.authentication import Authenticator, RequestContext, http_status
from referee.hosting.routes.contest_view import ContestView


class SignupRoutes:
    """The handlers of /signup."""

    def __init__(self, view: ContestView, authenticator: Authenticator) -> None:
        self._view = view
        self._contest = view.contest
        self._authenticator = authenticator

    def page(self, context: RequestContext, form_error: InputError | None = None) -> Response:
        """Show the form. Someone who has signed up, and is still signed in, sees their sign-in link.

        That link comes from the token that the browser has just sent. So a reload does not lose it.
        """
        database = self._contest.database
        own_link = None
        entrant = people.find_entrant(database, context.person or "")
        if entrant is not None and entrant.identifier is not None and form_error is None:
            own_link = people.sign_in_link(database, self._authenticator.token_in(context.request) or "")
        response = self._view.render(
            "signup",
            context.person,
            status=http_status(form_error) if form_error else 200,
            live=False,
            scripts=["contest/signup.js"],
            styles=["contest/class.css"],
            own_link=own_link,
            refusal=signup.why_cannot_sign_up(self._contest),
            form_error=str(form_error) if form_error else None,
            form_values=context.form,
            seed=people.new_token(),
            max_identifier_length=signup.MAX_IDENTIFIER_LENGTH,
        )
        # On a shared computer, the next person must not get this form back, because it has the seed.
        response.headers["Cache-Control"] = "no-store"
        return response

    def sign_up(self, context: RequestContext) -> Response:
        """Add the entrant, sign the browser in, and send it to the page that shows their link."""
        fields = context.form
        form = signup.SignupForm(
            secret=fields.get("secret", "").strip().rpartition("#")[2],
            name=fields.get("name", ""),
            identifier=fields.get("identifier", ""),
            seed=fields.get("seed", ""),
        )
        token = signup.sign_up(self._contest, form)
        response = RedirectResponse("/signup?done", 303)
        self._authenticator.set_cookie(context.request, response, token)
        return response
