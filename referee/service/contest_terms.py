"""The [contest] table of a tournament file."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field

from referee.packages.contents import MAX_BYTES, MIB
from referee.validation import Count, Words

_MOST_DEALS = 100_000
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d[ t]\d\d:\d\d(?::[\d.]+)?) *(.*)", re.IGNORECASE)


def _moment(typed: object) -> object:
    """Only year, month, day is read: 03/04 is two different days."""
    if isinstance(typed, str) and (found := _MOMENT.fullmatch(typed.strip())):
        clock, zone = found[1].upper(), found[2]
        # Names such as EST keep no summer time, which their users may not mean.
        named = {name.lower(): name for name in available_timezones() if "/" in name or name == "UTC"}
        with suppress(ValueError):
            if zone.lower() in named:
                return datetime.fromisoformat(clock).replace(tzinfo=ZoneInfo(named[zone.lower()]))
            return datetime.fromisoformat(clock + zone.upper())
    return typed if isinstance(typed, date) else "no time"


def _whole(least: int, most: int) -> str:
    return f"a whole number from {least} to {most:,}"


class ContestTerms(BaseModel, frozen=True):
    name: Words | None = Field(None, description="text in quotes")
    deadline: Annotated[AwareDatetime, BeforeValidator(_moment)] | None = Field(
        None,
        description="a date and a time with its time zone, such as 2027-03-01T17:00:00+01:00 or "
        '"2027-03-01 17:00 Europe/Berlin"',
    )
    url: str | None = Field(
        None,
        pattern=r"^https?://[A-Za-z0-9.:\[\]-]{1,260}/?$",
        description='an address with no path, such as "https://cup.example.org"',
    )
    uploads_per_day: Count = Field(20, ge=1, le=1000, description=_whole(1, 1000))
    upload_mb: Count = Field(64, ge=1, le=MAX_BYTES // MIB, description=_whole(1, MAX_BYTES // MIB))
    ladder_deals: Count | None = Field(None, ge=1, le=_MOST_DEALS, description=_whole(1, _MOST_DEALS))
    playoff_top: Count = Field(3, ge=0, le=5, description=_whole(0, 5))
    playoff_deals: Count | None = Field(None, ge=1, le=_MOST_DEALS, description=_whole(1, _MOST_DEALS))
