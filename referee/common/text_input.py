"""Reading the text files that people type."""

import io
import json
import re
import tomllib
from typing import Any

from referee.common.errors import InputError
from referee.common.text import printable

MAX_TOML_BYTES = 256 * 1024
MAX_TOML_LEVELS = 16
MAX_TOML_WORD = 2000
# TOML's strings and comments, to be passed over, and True or FALSE, which people write and TOML forbids.
_TEXT_OR_SWITCH = re.compile(
    r"""
      "{3} (?:\\.|[^\\])*? (?:"{3,5}|\\?\Z) | '{3} .*? (?:'{3,5}|\Z)
    | " (?:\\.|[^\\"\n])* "? | ' [^'\n]* '? | \# [^\n]*
    | (?P<switch> = [ \t]* (?:true|false) \b )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# What comes along when a file is pasted from a page or a word processor.
_PASTED = {
    "(?m)^```": "Delete the lines that begin with ```.",
    "[\u201c\u201d\u2018\u2019]": "Use straight quotes, not curly ones.",
    "[\u00a0\u202f\u200b]": "It holds a no-break or invisible space: type plain spaces.",
}


def typed_text(content: bytes, errors: str = "strict") -> str:
    """Text as editors save it: UTF-8 or UTF-16, with or without a BOM, with any line endings."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), errors).read()


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    if len(content) > MAX_TOML_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TOML_BYTES // 1024} KiB.")
    try:
        text = typed_text(content)
        _check_extent(text, name)
        return tomllib.loads(
            _TEXT_OR_SWITCH.sub(lambda found: (found["switch"] or "").lower() or found[0], text)
        )
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        cause, at, place = str(error).rpartition(" (at ")  # the cause may quote a key of any length
        problem = printable(cause, 200) + at + place
        raise InputError(f"{name} is not valid TOML: {problem}.{_hint(text, problem)}") from None


def _check_extent(text: str, name: str) -> None:
    """tomllib takes minutes over one long dotted key, and Python cannot print a huge number or nest."""
    bare = _TEXT_OR_SWITCH.sub(lambda found: found["switch"] or "\n" * found[0].count("\n"), text)
    depth = 0
    for number, line in enumerate(bare.split("\n"), start=1):
        for part in re.findall(r"[\[\]{}]|[^\[\]{}=,]+", line):
            depth += (part in "[{") - (part in "]}")
            if depth > MAX_TOML_LEVELS or part.count(".") >= MAX_TOML_LEVELS:
                limit = f"{MAX_TOML_LEVELS} levels of brackets or dots"
            elif len(part.strip()) > MAX_TOML_WORD:
                limit = f"{MAX_TOML_WORD:,} characters for a number or a key"
            else:
                continue
            raise InputError(f"{name} is past the limit of {limit} (line {number}). Text goes in quotes.")


def _hint(text: str, error: str) -> str:
    if re.search(r'"[^"\n]*\\', text) and re.search("escape|hex", error, re.IGNORECASE):
        return " Write paths with /, not \\."
    return next((f" {advice}" for sign, advice in _PASTED.items() if re.search(sign, text)), "")
