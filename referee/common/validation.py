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
# A whole number. A boolean is turned into text first, so that `true` is refused and not read as 1.
WholeNumber = Annotated[int, BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)]
# Text. A whole number is accepted too, so that 42 may stand for "42".
LenientText = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class BadValue(InputError):
    """One key has a wrong value, or is missing. `given` is safe to print, and is None for a missing key."""

    def __init__(self, key: str, expected: str, given: str | None) -> None:
        if given:
            message = f"{key} must be {expected}, not {given}."
        else:
            message = f"The key {key} is missing. Set it to {expected}."
        super().__init__(message)
        self.key = key
        self.expected = expected
        self.given = given


def validate_model(
    model: type[ModelT], values: Mapping[str, Any], keys: Mapping[str, str] | None = None
) -> ModelT:
    """Check `values`, and build a `model` from them. The model is a pydantic model or a dataclass.

    Raises BadValue if one value is wrong, and ValueError if the values do not fit together. `keys` maps a
    field's name to the key that the user types for it, where the two differ.
    """
    try:
        return cast(ModelT, _adapter(cast(Any, model)).validate_python(values))
    except ValidationError as error:
        problem = error.errors()[0]
    if not problem["loc"]:
        raise ValueError(problem["msg"].removeprefix("Value error, "))
    name = str(problem["loc"][0])
    key = keys.get(name, name) if keys else name
    given = _describe_value(values[name]) if name in values else None
    raise BadValue(key, _describe_expected(model, name), given)


def _describe_value(value: object) -> str:
    """Return a value as short text that is safe to print."""
    text = str(value) if isinstance(value, date) else repr(value)
    return printable(text, 80)


@cache  # An event has a document for each leg, so the same model is used many times.
def _adapter(model: Any) -> TypeAdapter[Any]:
    return TypeAdapter(model)


def _describe_expected(model: Any, name: str) -> str:
    """Return what a field accepts, in words that can follow "must be"."""
    if not is_dataclass(model):
        return str(model.model_fields[name].description)
    option = next(option for option in fields(model) if option.name == name)
    if "ge" in option.metadata:
        return f"a whole number from {option.metadata['ge']:,} to {option.metadata['le']:,}"
    if option.type is bool:
        return "true or false"
    choices = [choice for choice in get_args(option.type) if isinstance(choice, str)]
    if choices:
        return " or ".join(choices)
    return str(option.metadata.get("expected", "of another kind"))
