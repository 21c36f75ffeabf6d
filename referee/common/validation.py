"""Checking values that people typed against a model: the one place that reads pydantic's errors."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from functools import cache
from typing import Annotated, Any, TypeVar, cast, get_args

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from referee.common.errors import InputError
from referee.common.text import printable

ModelT = TypeVar("ModelT")
# `true` must not pass for the number 1, but 42 may stand for the text "42".
Count = Annotated[int, BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)]
Words = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class BadValue(InputError):
    def __init__(self, key: str, expected: str, given: str | None) -> None:
        """`given` is safe to print, and None for a key that is missing."""
        super().__init__(
            f"{key} must be {expected}, not {given}."
            if given
            else f"The key {key} is missing. Set it to {expected}."
        )
        self.key, self.expected, self.given = key, expected, given


def validated(
    model: type[ModelT], values: Mapping[str, Any], keys: Mapping[str, str] | None = None
) -> ModelT:
    """`model` is a pydantic model or a dataclass. `keys` are its fields' names as they are typed.

    Raises BadValue for one value, and ValueError for values that do not fit together.
    """
    try:
        return cast(ModelT, _adapter(cast(Any, model)).validate_python(values))
    except ValidationError as error:
        problem = error.errors()[0]
    if not problem["loc"]:
        raise ValueError(problem["msg"].removeprefix("Value error, "))
    name = str(problem["loc"][0])
    spell = str if isinstance(values.get(name), date) else repr
    given = printable(spell(values[name]), 80) if name in values else None
    raise BadValue((keys or {}).get(name, name), _expected(model, name), given)


@cache  # an event has a document for each leg
def _adapter(model: Any) -> TypeAdapter[Any]:
    return TypeAdapter(model)


def _expected(model: Any, name: str) -> str:
    if not is_dataclass(model):
        return str(model.model_fields[name].description)
    option = next(option for option in fields(model) if option.name == name)
    if "ge" in option.metadata:
        return f"a whole number from {option.metadata['ge']:,} to {option.metadata['le']:,}"
    if option.type is bool:
        return "true or false"
    words = [word for word in get_args(option.type) if isinstance(word, str)]
    return " or ".join(words) or str(option.metadata.get("expected", "of another kind"))
