"""A bot's parameters: named text values that it is sent at the start of each game."""

import re
from collections.abc import Iterable, Mapping

from referee.common.errors import InputError
from referee.common.text import printable

MAX_PARAMS = 64
MAX_VALUE_LENGTH = 256
_KEY = re.compile(r"[\w-]{1,64}")
_FLAG = re.compile(r"(?P<bot>.+?)\.(?P<key>[^.=\[\]]+)=(?P<value>.*)", re.DOTALL)

Params = Mapping[str, str]
ParamsByBot = Mapping[str, Params]


def checked_params(given: object, where: str) -> dict[str, str]:
    """Check one bot's parameters, and return them as text, sorted by key.

    Raises InputError, with a message that starts with `where`.
    """
    if not isinstance(given, Mapping):
        raise InputError(f"{where} must be a table of keys and values, such as depth = 3.")
    if len(given) > MAX_PARAMS:
        raise InputError(
            f"{where} has {len(given):,} parameters, over the limit of {MAX_PARAMS}. Remove some."
        )
    params = {}
    for key, value in given.items():
        if not isinstance(key, str) or not _KEY.fullmatch(key):
            raise InputError(
                f'{where} has the key "{printable(str(key), 80)}", which is not allowed. '
                "A key is 1 to 64 letters, digits, - and _."
            )
        if not isinstance(value, str | int | float):
            raise InputError(
                f"{where} must give {key} one text, number, true or false. Put any other value in quotes."
            )
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if len(text) > MAX_VALUE_LENGTH or re.search("[\0\ud800-\udfff]", text):
            raise InputError(
                f"{where} must give {key} a text of at most {MAX_VALUE_LENGTH} characters, in UTF-8."
            )
        params[key] = text
    return dict(sorted(params.items()))


def checked_params_by_bot(given: object, where: str) -> dict[str, dict[str, str]]:
    """Check a table that has parameters for each bot's name, as `checked_params` does for one bot."""
    if not isinstance(given, Mapping) or not all(isinstance(params, Mapping) for params in given.values()):
        raise InputError(f"{where} must name the bot of each parameter, as in mybot.depth = 3.")
    checked = {}
    for bot, params in given.items():
        checked[str(bot)] = checked_params(params, f"{where} for {printable(str(bot), 80)}")
    return checked


def parse_params(flags: Iterable[str] | None, defaults: ParamsByBot | None = None) -> ParamsByBot:
    """Parse the values of `--param NAME.KEY=VALUE` flags, which override `defaults`. Raises InputError."""
    params_by_bot: dict[str, dict[str, str]] = {}
    for flag in flags or ():
        match = _FLAG.fullmatch(flag)
        if match is None:
            raise InputError(
                f'--param takes NAME.KEY=VALUE, such as mybot.depth=3, and not "{printable(flag, 80)}".'
            )
        bot = match["bot"].strip()
        key = match["key"].strip()
        params = params_by_bot.setdefault(bot, {})
        if key in params and params[key] != match["value"]:
            raise InputError(f"--param gives {printable(f'{bot}.{key}', 130)} twice. Remove one.")
        params[key] = match["value"]
    for bot, default_params in (defaults or {}).items():
        params_by_bot[bot] = {**default_params, **params_by_bot.get(bot, {})}
    return checked_params_by_bot(params_by_bot, "--param")


def params_text(params: Params) -> str:
    """Return parameters as one line, such as "depth=3, style=bold"."""
    return ", ".join(f"{key}={value}" for key, value in params.items())
