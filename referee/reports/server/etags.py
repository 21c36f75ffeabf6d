"""Answering "304 Not Modified" to a browser that already has the current page."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response


def respond_if_changed(request: Request, version: str, respond: Callable[[], Response]) -> Response:
    """Return status 304 if the browser has this version, or else call `respond`. Either gets an ETag.

    The tag is weak, because a proxy that compresses the page would make a strong tag weak or change it.
    """
    tag = f'"{version}"'
    known_tags = request.headers.get("If-None-Match", "").split(",")
    if any(known.strip().removeprefix("W/") in (tag, "*") for known in known_tags):
        response = Response(status_code=304)
    else:
        response = respond()
    response.headers["ETag"] = f"W/{tag}"
    return response
