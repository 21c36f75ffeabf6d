"""Find out who sent a request, and whether they may use its route.

A program sends its token in the Authorization header. A browser keeps the token in a cookie.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import parse_qsl, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from referee.common.files import sha256_of
from referee.hosting import people
from referee.hosting.contest import Contest, Refusal
from referee.reports.pages.game_list import NUMBER_IN_ADDRESS

_MAX_FORM_BYTES = 16 * 1024
_COOKIE_MAX_AGE_S = 180 * 24 * 3600


class Access(Enum):
    """Who may use a route."""

    ANYONE = auto()
    ENTRANTS = auto()
    ORGANISER = auto()
    SIGNED_IN = auto()
    """The entrants and the organiser."""


@dataclass(frozen=True)
class RequestContext:
    """A request that is allowed, with its sender and its form."""

    request: Request
    person: str | None
    """An entrant's name, `people.ORGANISER`, or None for a visitor who is not signed in."""
    form: dict[str, str]

    @property
    def entrant(self) -> str:
        """The entrant's name. Use this only on a route that is for entrants."""
        assert self.person
        return self.person

    @property
    def path_number(self) -> int:
        """The {number} in the request's path. Raises Refusal if it is not a number."""
        text = self.request.path_params["number"]
        if not NUMBER_IN_ADDRESS.fullmatch(text):
            raise Refusal(404, "There is no such page.")
        return int(text)


Handler = Callable[[RequestContext], Response]
"""A function that answers a request. It runs on a thread, so it may block."""


def http_status(error: Exception) -> int:
    """Return the HTTP status for a request that was refused with this error."""
    return error.status if isinstance(error, Refusal) else 400


def accepts_html(request: Request) -> bool:
    """Return whether the request comes from a browser that will show the answer as a page."""
    return "text/html" in request.headers.get("Accept", "")


class Authenticator:
    """Checks each request's token, and manages the cookie that holds it."""

    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        # Browsers share a host's cookies between its ports, so each contest needs its own cookie name.
        self._cookie_name = f"pitspit-{sha256_of(bytes(contest.folder))[:8]}"

    def identify(self, request: Request) -> str | None:
        """Return the name of the person who sent the request, or None if it has no valid token."""
        token = self.token_in(request)
        if not token:
            return None
        return people.find_token_owner(self._contest.database, token)

    async def authorise(self, request: Request, access: Access) -> str | None:
        """Return who sent the request, as `identify` does. Raises Refusal if they do not have this access."""
        if request.method not in ("GET", "HEAD") and self._is_from_another_site(request):
            raise Refusal(403, "This request came from another site's page, so nothing was changed.")
        person = await run_in_threadpool(self.identify, request)
        if access is not Access.ANYONE and person is None:
            if "Authorization" in request.headers:
                raise Refusal(
                    401,
                    "This needs your token, and the one that you gave is wrong or has been replaced. Copy "
                    "everything after the # in your sign-in link, or ask the organiser for a new link.",
                )
            raise Refusal(
                401,
                "This needs your token, which is the secret code at the end of your sign-in link. "
                "If you have lost the link, ask the organiser for a new one.",
            )
        if access is Access.ENTRANTS and person == people.ORGANISER:
            raise Refusal(403, "Only an entrant can do this. You are using the organiser's token.")
        if access is Access.ORGANISER and person != people.ORGANISER:
            raise Refusal(403, "Only the organiser can do this.")
        return person

    def protect(self, access: Access, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        """Return an endpoint that checks the sender's access, reads the form, and then calls `handler`."""

        async def endpoint(request: Request) -> Response:
            person = await self.authorise(request, access)
            form = await _read_form(request)
            return await run_in_threadpool(handler, RequestContext(request, person, form))

        return endpoint

    def no_store_middleware(self, app: ASGIApp) -> ASGIApp:
        """Wrap `app`, so that a browser keeps no copy of what it was shown while it was signed in.

        On a shared computer, the Back button would otherwise show those pages to the next user.
        """

        async def wrapped_app(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_no_store(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message)["Cache-Control"] = "no-store"
                await send(message)

            if scope["type"] == "http" and self.token_in(Request(scope)):
                await app(scope, receive, send_with_no_store)
            else:
                await app(scope, receive, send)

        return wrapped_app

    def set_cookie(self, request: Request, response: Response, token: str | None) -> None:
        """Make the response sign the browser in with this token. With None, it signs the browser out."""
        response.set_cookie(
            self._cookie_name,
            token or "",
            max_age=_COOKIE_MAX_AGE_S if token else 0,
            secure=request.headers.get("Origin", "").startswith("https:"),
            httponly=True,
            samesite="lax",
        )

    def token_in(self, request: Request) -> str | None:
        """Return the token that the request carries, whether or not it is valid."""
        scheme, _, bearer_token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return bearer_token
        return request.cookies.get(self._cookie_name)

    def _is_from_another_site(self, request: Request) -> bool:
        """Return whether a page of another site made the browser send this request (CSRF).

        A browser sends one of these two headers with every form. Other programs do not have our cookie.
        """
        fetch_site = request.headers.get("Sec-Fetch-Site")
        if fetch_site:
            return fetch_site != "same-origin"
        origin = request.headers.get("Origin")
        if not origin:
            return False
        our_hosts = [request.headers.get("Host")]
        public_host = urlsplit(self._contest.terms.url or "").netloc
        if public_host:
            our_hosts.append(public_host)
        origin_host = origin.partition("://")[2]
        return origin_host not in our_hosts


async def read_body(request: Request, max_bytes: int, too_large_message: str) -> bytes:
    """Return a request's body. Raises Refusal with this message if it is too large."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise Refusal(413, too_large_message)
    return body


async def _read_form(request: Request) -> dict[str, str]:
    """Return the fields of the form in the request's body. Raises Refusal if it is too large."""
    too_large = f"The form is larger than the limit of {_MAX_FORM_BYTES // 1024} KiB. Make your text shorter."
    body = await read_body(request, _MAX_FORM_BYTES, too_large)
    return dict(parse_qsl(body.decode(errors="replace")))
