"""Groups of settings that check their own values, wherever those came from."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args, get_origin


def between(least: int, most: int, *, default: int) -> Any:
    """A whole-number field with bounds. The metadata keys are the ones that pydantic reads."""
    return field(default=default, metadata={"ge": least, "le": most})


@dataclass(frozen=True)
class Options:
    """Raises ValueError for a number out of its bounds, or a word that its Literal type does not list."""

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if "ge" in (bounds := option.metadata) and not bounds["ge"] <= value <= bounds["le"]:
                raise ValueError(f"{option.name} must be from {bounds['ge']} to {bounds['le']}, not {value}")
            if get_origin(option.type) is Literal and value not in (words := get_args(option.type)):
                raise ValueError(f"{option.name} must be {' or '.join(words)}, not {value!r}")
