"""Wording helpers, and the one place where untrusted text is made safe for a terminal."""

import difflib
import re
from collections.abc import Iterable, Sequence


def printable(text: str, limit: int | None = None) -> str:
    """Return `text` as one safe line, cut to `limit` characters.

    Escape codes, control characters and direction marks are written out as visible text.
    """
    if not text.isprintable():
        text = "".join(
            char if char.isprintable() else char.encode("unicode_escape").decode() for char in text
        )
    if limit is not None and len(text) > limit:
        return text[: limit - 1] + "…"
    return text


def printable_lines(text: str) -> str:
    """Make text safe as `printable` does, but keep its line breaks and no-break spaces."""
    text = text.replace("\r\n", "\n").expandtabs()
    pieces = re.split("([\n\xa0\u2007\u202f])", text)
    # The pieces at odd indexes are the separators, which are kept.
    return "".join(piece if index % 2 else printable(piece) for index, piece in enumerate(pieces))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return a number with its noun, such as "1 game" or "2,000 games"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that `word` may be a misspelling of, or None."""
    matches = difflib.get_close_matches(word.lower(), list(known), n=1)
    return matches[0] if matches else None


def closest_key(key: str, known: Sequence[str]) -> str | None:
    """Return the known key, such as limits.memory_mb, that `key` may be a misspelling of, or None.

    The name after the last dot is matched first. The table before it chooses among keys with that name.
    """
    table, _, name = key.rpartition(".")
    known_names = [known_key.rpartition(".")[2] for known_key in known]
    closest_name = nearest(name, known_names)
    if closest_name is None:
        return nearest(key, known)

    keys_by_table = {}
    for known_key in known:
        known_table, _, known_name = known_key.rpartition(".")
        if known_name == closest_name:
            keys_by_table[known_table] = known_key
    first_table = next(iter(keys_by_table))
    return keys_by_table[nearest(table, keys_by_table) or first_table]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" to append to an error, or "" if no known word is close."""
    closest = nearest(word, known)
    return f" Did you mean {closest}?" if closest else ""


def duration(microseconds: float) -> str:
    """Return a time as text, such as "1.5 ms" or "3.000412 s".

    It is exact to the microsecond, so that two different times never read the same.
    """
    if microseconds < 1_000_000:
        number = f"{microseconds / 1000:.3f}"
        unit = "ms"
    else:
        number = f"{microseconds / 1e6:.6f}"
        unit = "s"
    number = number.rstrip("0").rstrip(".")
    return f"{number} {unit}"


def ordinal(place: int) -> str:
    """Return a place from 1 to 5 as a word, such as "second"."""
    return ("first", "second", "third", "fourth", "fifth")[place - 1]


def by_name(names: Sequence[str], numbers: Sequence[int]) -> str:
    """Return each name with its number, such as "alice 3, bob 5"."""
    return ", ".join(f"{name} {number}" for name, number in zip(names, numbers, strict=True))


def nth(number: int) -> str:
    """Return a number with its ordinal ending, such as "2nd" or "11th"."""
    if number % 100 in (11, 12, 13):
        return f"{number}th"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def listed(items: Sequence[str], most: int | None = None) -> str:
    """Join items as in "a, b and c". With more than `most` items, it is "a, b and 7 more"."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    if not items:
        return ""
    all_but_last = ", ".join(items[:-1])
    return " and ".join(part for part in (all_but_last, items[-1]) if part)


def percent(share: float, digits: int = 0) -> str:
    """Return a share from 0 to 1 as a percentage.

    Only exactly 0 reads "0%", and only exactly 1 reads "100%". Shares close to them read "<1%" and ">99%".
    """
    rounded = f"{share:.{digits}%}"
    if 0 < share < 1 and float(rounded.removesuffix("%")) in (0, 100):
        smallest_step = 10**-digits / 100
        if share < 0.5:
            return f"<{smallest_step:.{digits}%}"
        return f">{1 - smallest_step:.{digits}%}"
    return rounded
