"""The [contest] table of a tournament file."""

from datetime import date
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field

from referee.bots.packages.contents import MAX_BYTES, MIB
from referee.common.date_input import parse_datetime
from referee.common.validation import LenientText, WholeNumber

_MAX_DEALS = 100_000
_MAX_LADDER_GAMES = 100_000
_MAX_ABOUT_LENGTH = 10_000


def _parse_deadline(value: object) -> date:
    """Read a deadline. TOML has already read one that is not in quotes."""
    if isinstance(value, date):
        return value
    return parse_datetime(str(value))


def _number_range(low: int, high: int) -> str:
    return f"a whole number from {low} to {high:,}"


class ContestTerms(BaseModel, frozen=True):
    """The keys under [contest]. An error about a value quotes the field's description."""

    name: LenientText | None = Field(None, description="text in quotes")
    about: str = Field(
        "",
        max_length=_MAX_ABOUT_LENGTH,
        description=f"text in quotes, with up to {_MAX_ABOUT_LENGTH:,} characters",
    )
    deadline: Annotated[AwareDatetime, BeforeValidator(_parse_deadline)] | None = Field(
        None,
        description='a date and a time with its time zone, such as "2027-03-01 17:00 Europe/Berlin", '
        '"2027-03-01 17:00 UTC+1" or "2027-03-01 23:59 AoE" (a short name such as EST works only if it '
        "has one meaning on that day)",
    )
    url: str | None = Field(
        None,
        pattern=r"^https?://[A-Za-z0-9.:\[\]-]{1,260}/?$",
        description='an address with no path, such as "https://cup.example.org"',
    )
    uploads_per_day: WholeNumber = Field(20, ge=1, le=1000, description=_number_range(1, 1000))
    practice_per_day: WholeNumber = Field(50, ge=0, le=1000, description=_number_range(0, 1000))
    upload_mb: WholeNumber = Field(
        64, ge=1, le=MAX_BYTES // MIB, description=_number_range(1, MAX_BYTES // MIB)
    )
    ladder_deals: WholeNumber | None = Field(
        None, ge=1, le=_MAX_DEALS, description=_number_range(1, _MAX_DEALS)
    )
    ladder_games: WholeNumber | None = Field(
        None, ge=1, le=_MAX_LADDER_GAMES, description=_number_range(1, _MAX_LADDER_GAMES)
    )
    playoff_top: WholeNumber = Field(3, ge=0, le=5, description=_number_range(0, 5))
    playoff_deals: WholeNumber | None = Field(
        None, ge=1, le=_MAX_DEALS, description=_number_range(1, _MAX_DEALS)
    )
