"""Groups of settings that check their own values, wherever those came from."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args, get_origin


def between(least: int, most: int, *, default: int) -> Any:
    """Declare a whole-number field with bounds. The metadata keys are the ones that pydantic reads."""
    return field(default=default, metadata={"ge": least, "le": most})


@dataclass(frozen=True)
class Options:
    """The base class of a group of settings.

    Creating one raises ValueError for a number outside its bounds, or a word that its Literal type lacks.
    """

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if "ge" in option.metadata:
                least = option.metadata["ge"]
                most = option.metadata["le"]
                if not least <= value <= most:
                    raise ValueError(f"{option.name} must be from {least} to {most}, not {value}")
            if get_origin(option.type) is Literal:
                choices = get_args(option.type)
                if value not in choices:
                    raise ValueError(f"{option.name} must be {' or '.join(choices)}, not {value!r}")
