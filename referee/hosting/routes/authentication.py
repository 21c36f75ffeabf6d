"""Who is asking, and whether they may."""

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
from referee.hosting.contest import Contest
from referee.hosting.uploads import Refusal
from referee.reports.pages.game_list import NUMBER

_MAX_FORM_BYTES = 16 * 1024
_COOKIE_S = 180 * 24 * 3600


class Open(Enum):
    TO_ALL = auto()
    TO_ENTRANTS = auto()
    TO_THE_ORGANISER = auto()
    TO_BOTH = auto()


@dataclass(frozen=True)
class RequestContext:
    request: Request
    person: str | None
    """An entrant's name, people.ORGANISER, or None for anyone else."""
    form: dict[str, str]

    @property
    def entrant(self) -> str:
        assert self.person
        return self.person

    @property
    def number(self) -> int:
        """The one in its path."""
        if not NUMBER.fullmatch(typed := self.request.path_params["number"]):
            raise Refusal(404, "There is no such page.")
        return int(typed)


def status_of(error: Exception) -> int:
    """Return the HTTP status for a request that was refused with this error."""
    return error.status if isinstance(error, Refusal) else 400


def wants_a_page(request: Request) -> bool:
    """Say whether the request comes from a browser that will show the answer."""
    return "text/html" in request.headers.get("Accept", "")


class Authenticator:
    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        # Browsers share a host's cookies between its ports.
        self._cookie = f"pitspit-{sha256_of(bytes(contest.folder))[:8]}"

    def person(self, request: Request) -> str | None:
        token = self._token(request)
        return people.holder_of(self._contest.database, token) if token else None

    def without_storing(self, app: ASGIApp) -> ASGIApp:
        """Wrap `app`, so that a browser keeps no copy of what it was shown while it was signed in.

        On a shared computer, the Back button would otherwise show those pages to the next user.
        """

        async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_unstored(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message)["Cache-Control"] = "no-store"
                await send(message)

            is_signed_in = scope["type"] == "http" and self._token(Request(scope))
            await app(scope, receive, send_unstored if is_signed_in else send)

        return wrapped

    async def admit(self, request: Request, to: Open) -> str | None:
        """Raises Refusal."""
        if request.method not in ("GET", "HEAD") and self._is_from_another_site(request):
            raise Refusal(403, "That came from another site's page, so nothing was changed.")
        person = await run_in_threadpool(self.person, request)
        if to is not Open.TO_ALL and person is None:
            raise Refusal(
                401, "This needs your token, or the link that holds it. The organiser can give you a new one."
            )
        if to is Open.TO_ENTRANTS and person == people.ORGANISER:
            raise Refusal(403, "This is for entrants, and that is the organiser's token.")
        if to is Open.TO_THE_ORGANISER and person != people.ORGANISER:
            raise Refusal(403, "This is for the organiser.")
        return person

    def guarded(
        self, to: Open, answer: Callable[[RequestContext], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            person, body = await self.admit(request, to), b""
            async for chunk in request.stream():
                if len(body := body + chunk) > _MAX_FORM_BYTES:
                    raise Refusal(413, f"The form is larger than the limit of {_MAX_FORM_BYTES // 1024} KiB.")
            form = dict(parse_qsl(body.decode(errors="replace")))
            return await run_in_threadpool(answer, RequestContext(request, person, form))

        return endpoint

    def remember(self, request: Request, response: Response, token: str | None) -> Response:
        """With no token, it signs the browser out."""
        is_secure = request.headers.get("Origin", "").startswith("https:")
        lasts = _COOKIE_S if token else 0
        response.set_cookie(self._cookie, token or "", lasts, secure=is_secure, httponly=True, samesite="lax")
        return response

    def _token(self, request: Request) -> str | None:
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        return bearer if scheme.lower() == "bearer" else request.cookies.get(self._cookie)

    def _is_from_another_site(self, request: Request) -> bool:
        """A browser sends one of the two headers with every form. Other programs have no cookie of ours."""
        if site := request.headers.get("Sec-Fetch-Site"):
            return site != "same-origin"
        if origin := request.headers.get("Origin"):
            own = request.headers.get("Host"), urlsplit(self._contest.terms.url or "").netloc or None
            return origin.partition("://")[2] not in own
        return False
