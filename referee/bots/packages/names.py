"""Making entries' names safe to print, and impossible to mistake for one another."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from referee.common.text import printable

MAX_NAME_LENGTH = 64

# Python counts these as printable, but they are invisible: fillers, joiners and variation selectors.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
# Maps letters to the ASCII letters that they look like.
_LOOKALIKES = str.maketrans(
    "\u0430\u0432\u0441\u0501\u0435\u04bb\u043d\u0456\u0458\u043a\u04cf\u043c\u043e\u0440"
    "\u051b\u0455\u0442\u051d\u0445\u0443"  # Cyrillic
    "\u03b1\u03b2\u03b5\u03b7\u03b9\u03ba\u03bc\u03bd\u03bf\u03c1\u03c4\u03c5\u03c7\u03b6"  # Greek
    "\u0261\u0131",  # Latin
    "abcdehhijklmopqstwxy" + "abehikmvoptyxz" + "gi",
)


def clean_name(text: str) -> str:
    """Turn any text into a printable name of 1 to `MAX_NAME_LENGTH` characters."""
    visible = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    single_spaced = " ".join(visible.split())
    return printable(single_spaced, MAX_NAME_LENGTH) or "unnamed"


def distinct_names(names: Sequence[str]) -> list[str]:
    """Return these clean names, with a number on each that looks like an earlier one: greedy, greedy#2.

    A number is skipped if another of `names` already has it.
    """
    requested = {lookalike_key(name) for name in names}
    taken: set[str] = set()
    last_number: dict[str, int] = {}
    distinct = []
    for name in names:
        candidate = name
        number = last_number.get(name, 1)
        while lookalike_key(candidate) in taken or (number > 1 and lookalike_key(candidate) in requested):
            number += 1
            suffix = f"#{number}"
            candidate = name[: MAX_NAME_LENGTH - len(suffix)] + suffix
        last_number[name] = number
        taken.add(lookalike_key(candidate))
        distinct.append(candidate)
    return distinct


def without_number(name: str) -> str:
    """Return a name without the number that `distinct_names` may have added."""
    return re.sub(r"#\d+$", "", name)


def lookalike_key(name: str) -> str:
    """Return a key for comparing names.

    Two names have the same key if a reader, or a file system that ignores letter case, may confuse them.
    """
    return unicodedata.normalize("NFKD", name).casefold().translate(_LOOKALIKES)


def is_reserved_on_windows(file_name: str) -> bool:
    """Return whether Windows treats this file name as a device, as it does "aux" and "CON.html"."""
    return re.match(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", file_name, re.IGNORECASE) is not None


def path_safe_name(name: str) -> str:
    """Return an ASCII form of a name, for use in a path or a URL. Different names give different results."""
    ascii_name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    if ascii_name == name:
        return name
    short_hash = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{ascii_name}.{short_hash}"
