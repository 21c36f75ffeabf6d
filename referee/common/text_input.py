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
MAX_TOML_TOKEN_LENGTH = 2000
# This finds booleans in any letter case, because people write True or FALSE and TOML forbids that.
# It also matches strings and comments, so that nothing inside them is taken for a boolean.
_STRING_COMMENT_OR_BOOLEAN = re.compile(
    r"""
      "{3} (?:\\.|[^\\])*? (?:"{3,5}|\\?\Z) | '{3} .*? (?:'{3,5}|\Z)
    | " (?:\\.|[^\\"\n])* "? | ' [^'\n]* '? | \# [^\n]*
    | (?P<boolean> = [ \t]* (?:true|false) \b )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# Patterns that show that a file was pasted from a web page or a word processor, with advice for each.
_ADVICE_FOR_PASTED_TEXT = {
    "(?m)^```": "Delete the lines that begin with ```.",
    "[\u201c\u201d\u2018\u2019]": "Use straight quotes, not curly ones.",
    "[\u00a0\u202f\u200b]": "The file has a no-break or invisible space. Type plain spaces instead.",
}


def decode_text(content: bytes, errors: str = "strict") -> str:
    """Decode text as editors save it: UTF-8 or UTF-16, with or without a BOM, with any line endings."""
    encoding = json.detect_encoding(content)
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors).read()


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    """Parse a TOML file that a person wrote. Raises InputError, whose message calls the file `name`."""
    if len(content) > MAX_TOML_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TOML_BYTES // 1024} KiB.")
    try:
        text = decode_text(content)
        _check_limits(text, name)
        return tomllib.loads(_STRING_COMMENT_OR_BOOLEAN.sub(_lower_case_boolean, text))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        # The cause may quote a key of any length, so it is cut. The line and column after it are kept.
        cause, separator, location = str(error).rpartition(" (at ")
        problem = printable(cause, 200) + separator + location
        raise InputError(f"{name} is not valid TOML: {problem}.{_hint(text, problem)}") from None


def _lower_case_boolean(match: re.Match[str]) -> str:
    """Return a matched boolean in lower case, or a matched string or comment unchanged."""
    if match["boolean"]:
        return match["boolean"].lower()
    return match[0]


def _blank_string_or_comment(match: re.Match[str]) -> str:
    """Return only the line breaks of a matched string or comment, or a matched boolean unchanged."""
    if match["boolean"]:
        return match["boolean"]
    return "\n" * match[0].count("\n")


def _check_limits(text: str, name: str) -> None:
    """Raise InputError if the TOML is nested too deeply, or has a very long key or number.

    tomllib takes minutes to read one long dotted key, and Python cannot print a huge number or a very deeply
    nested value.
    """
    without_strings = _STRING_COMMENT_OR_BOOLEAN.sub(_blank_string_or_comment, text)
    depth = 0
    for line_number, line in enumerate(without_strings.split("\n"), start=1):
        # A token is one bracket, or a key or a value.
        for token in re.findall(r"[\[\]{}]|[^\[\]{}=,]+", line):
            if token in ("[", "{"):
                depth += 1
            elif token in ("]", "}"):
                depth -= 1
            if depth > MAX_TOML_LEVELS or token.count(".") >= MAX_TOML_LEVELS:
                limit = f"{MAX_TOML_LEVELS} levels of brackets or dots"
            elif len(token.strip()) > MAX_TOML_TOKEN_LENGTH:
                limit = f"{MAX_TOML_TOKEN_LENGTH:,} characters for a number or a key"
            else:
                continue
            raise InputError(
                f"{name} is over the limit of {limit} (line {line_number}). "
                "If that value is text, put it in quotes."
            )


def _hint(text: str, error: str) -> str:
    """Return advice to append to a TOML error, or "" if the text shows no common mistake."""
    has_backslash_in_string = re.search(r'"[^"\n]*\\', text)
    if has_backslash_in_string and re.search("escape|hex", error, re.IGNORECASE):
        return " Write paths with /, not \\."
    for pattern, advice in _ADVICE_FOR_PASTED_TEXT.items():
        if re.search(pattern, text):
            return f" {advice}"
    return ""
