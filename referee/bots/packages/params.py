"""A bot's parameters: named texts that it is sent at each game's start."""

import re
from collections.abc import Iterable, Mapping

from referee.common.errors import InputError
from referee.common.text import printable

MAX_PARAMS = 64
MAX_VALUE = 256
_KEY = re.compile(r"[\w-]{1,64}")
_FLAG = re.compile(r"(.+?)\.([^.=\[\]]+)=(.*)", re.DOTALL)

Params = Mapping[str, str]
ParamsByBot = Mapping[str, Params]


def checked_params(given: object, where: str) -> dict[str, str]:
    """As text, in the order of their keys. Raises InputError."""
    if not isinstance(given, Mapping):
        raise InputError(f"{where} must be a table of keys and values, such as depth = 3.")
    if len(given) > MAX_PARAMS:
        raise InputError(f"{where} has {len(given):,} parameters, past the limit of {MAX_PARAMS}.")
    params = {}
    for key, value in given.items():
        if not isinstance(key, str) or not _KEY.fullmatch(key):
            raise InputError(
                f'{where} has the key "{printable(str(key), 80)}". A key is 1 to 64 letters, digits, - and _.'
            )
        if not isinstance(value, str | int | float):
            raise InputError(f"{where} must give {key} one text, number, true or false. Put it in quotes.")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if len(text) > MAX_VALUE or re.search("[\0\ud800-\udfff]", text):
            raise InputError(f"{where} must give {key} a text of at most {MAX_VALUE} characters, in UTF-8.")
        params[key] = text
    return dict(sorted(params.items()))


def checked_by_bot(given: object, where: str) -> dict[str, dict[str, str]]:
    if not isinstance(given, Mapping) or not all(isinstance(own, Mapping) for own in given.values()):
        raise InputError(f"{where} must name the bot of each parameter, as in mybot.depth = 3.")
    return {
        str(bot): checked_params(own, f"{where} for {printable(str(bot), 80)}") for bot, own in given.items()
    }


def parse_params(flags: Iterable[str] | None, defaults: ParamsByBot | None = None) -> ParamsByBot:
    """From `--param NAME.KEY=VALUE`."""
    given: dict[str, dict[str, str]] = {}
    for flag in flags or ():
        if (parts := _FLAG.fullmatch(flag)) is None:
            raise InputError(
                f'--param takes NAME.KEY=VALUE, such as mybot.depth=3, and not "{printable(flag, 80)}".'
            )
        bot, key, value = parts[1].strip(), parts[2].strip(), parts[3]
        if given.setdefault(bot, {}).setdefault(key, value) != value:
            raise InputError(f"--param gives {printable(f'{bot}.{key}', 130)} twice. Remove one.")
    for bot, own in (defaults or {}).items():
        given[bot] = {**own, **given.get(bot, {})}
    return checked_by_bot(given, "--param")


def params_text(params: Params) -> str:
    return ", ".join(f"{key}={value}" for key, value in params.items())
