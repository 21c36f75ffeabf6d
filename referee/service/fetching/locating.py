"""Finding an event from the address of one of its pages, or saying which addresses would work."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.contents import MIB
from referee.common.errors import InputError
from referee.service.fetching.sources import BadZipError, ContestSource, SiteSource, Source
from referee.service.shared_settings import SETTINGS_PATH
from referee.service.web_client import Address, TooLargeError, WebClient
from referee.tournament.record import layout

_HOSTED_EVENTS = [f"{kind}-{game}" for kind in ("ladder", "final") for game in GAMES]
# The end of the path of a page inside an event: the report, the viewer, or a bot's page.
# Some web hosts take ".html" off their addresses.
_PAGE_IN_EVENT = re.compile(r"(/bots/[^/]+|/viewer|/[^/]*\.html|/)$")
_EVENT_IN_SITE_LIST = re.compile(rb"^([\w-]{1,100})/commitment\.txt\r?$", re.MULTILINE)
_MAX_SITE_LIST_BYTES = 256 * MIB
_MAX_EVENTS_NAMED = 20


class FoundEvent(NamedTuple):
    """An event on the web."""

    source: Source
    commitment: str
    """The commitment of its first leg. No other event has the same one."""


def find_event(client: WebClient, page: Address) -> FoundEvent:
    """Return the event that has a page at this address. Raises InputError, or MachineError."""
    first_folder = page.path.split("/")[1]
    if first_folder in _HOSTED_EVENTS:
        hosted = _event_at(ContestSource(client, page.at(f"/{first_folder}/")))
        if hosted:
            return hosted
    folder = page.at(_PAGE_IN_EVENT.sub("", page.path) + "/")
    published = _event_at(SiteSource(client, folder))
    if published:
        return published

    site_events = _events_of_site(client, folder)
    if len(site_events) > 1:
        raise InputError(_choices_text(f"The site at {folder} has several events.", site_events))
    if site_events:
        # The front page of a site with one event is that event's page.
        published = _event_at(SiteSource(client, site_events[0]))
        if published:
            return published
    raise InputError(_why_no_event(client, page, first_folder))


def _event_at(source: Source) -> FoundEvent | None:
    """Return the event at this source, or None if there is none.

    Some web hosts answer every address with a page, so an answer of the wrong kind also means "none".
    """
    try:
        content = source.file(layout.COMMITMENT) or b""
    except (BadZipError, TooLargeError):
        return None
    if not re.fullmatch(rb"[0-9a-f]{64}\s*", content):
        return None
    return FoundEvent(source, content.strip().decode())


def _events_of_site(client: WebClient, folder: Address) -> list[Address]:
    """Return the address of each event, if this folder is the top of a published site."""
    file_list = client.download(folder.at(folder.path + layout.SITE_FILE_LIST), _MAX_SITE_LIST_BYTES)
    names = _EVENT_IN_SITE_LIST.findall(file_list or b"")
    return [folder.at(f"{folder.path}{name.decode()}/") for name in names[:_MAX_EVENTS_NAMED]]


def _why_no_event(client: WebClient, page: Address, first_folder: str) -> str:
    """Explain why there is nothing to fetch at this address. For a contest, name the events that it has."""
    sources = [ContestSource(client, page.at(f"/{name}/")) for name in _HOSTED_EVENTS]
    events = [source.address for source in sources if _event_at(source)]
    if not events and not _is_contest(client, page):
        return (
            f"There is no event at {page}. Give the address of the page with an event's standings, "
            "in a hosted contest or on a published site. A contest with an old pitspit cannot be fetched."
        )
    when_public = "A ladder's games are public once it has begun, and a final's when it is over."
    if not events:
        return f"The contest at {page.at('/')} has no public games yet. {when_public}"
    if first_folder in _HOSTED_EVENTS:
        return _choices_text(f"{page} has no public games. {when_public}", events)
    return _choices_text(f"{page} is a page of a contest, and fetch needs one of its events.", events)


def _is_contest(client: WebClient, page: Address) -> bool:
    with suppress(TooLargeError):
        settings = client.download(page.at(SETTINGS_PATH), MIB) or b""
        return b"\ngame = " in settings
    return False


def _choices_text(problem: str, events: Sequence[Address]) -> str:
    """Return a problem, followed by the command that fetches each of these events."""
    lines = [f"{problem} You can run:"]
    for event in events:
        name = event.path.split("/")[-2]
        lines.append(f"  pitspit fetch {event} --out {name}")
    return "\n".join(lines)
