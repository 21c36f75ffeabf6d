"""Wording helpers, and the one place where untrusted text is made safe for a terminal."""

import difflib
import re
from collections.abc import Iterable, Sequence


def printable(text: str, limit: int | None = None) -> str:
    """One line in which escapes, controls and direction marks show as text, cut to `limit` characters."""
    shown = text
    if not text.isprintable():
        shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return shown if limit is None or len(shown) <= limit else shown[: limit - 1] + "…"


def printable_lines(text: str) -> str:
    """Like `printable`, but line breaks and no-break spaces stay."""
    pieces = re.split("([\n\xa0\u2007\u202f])", text.replace("\r\n", "\n").expandtabs())
    return "".join(piece if index % 2 else printable(piece) for index, piece in enumerate(pieces))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that this one may be a misspelling of."""
    return next(iter(difflib.get_close_matches(word.lower(), list(known), n=1)), None)


def nearest_key(key: str, known: Sequence[str]) -> str | None:
    """As `nearest`, for keys such as limits.memory_mb. The name counts first, and then its table."""
    table, _, name = key.rpartition(".")
    parts = [(*other.rpartition(".")[::2], other) for other in known]
    meant = nearest(name, [own_name for _, own_name, _ in parts])
    if not (by_table := {own_table: other for own_table, own_name, other in parts if own_name == meant}):
        return nearest(key, known)
    return by_table[nearest(table, by_table) or next(iter(by_table))]


def suggestion(word: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known word, to append to an error, or nothing."""
    return f" Did you mean {close}?" if (close := nearest(word, known)) else ""


def duration(microseconds: float) -> str:
    """A time to the microsecond, so that times that differ never read the same: "1.5 ms", "3.000412 s"."""
    amount, unit = (microseconds / 1000, "ms") if microseconds < 1_000_000 else (microseconds / 1e6, "s")
    return f"{amount:.{3 if unit == 'ms' else 6}f}".rstrip("0").rstrip(".") + f" {unit}"


def ordinal(place: int) -> str:
    return ("first", "second", "third", "fourth", "fifth")[place - 1]


def by_name(names: Sequence[str], numbers: Sequence[int]) -> str:
    return ", ".join(f"{name} {number}" for name, number in zip(names, numbers, strict=True))


def nth(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def listed(items: Sequence[str], most: int | None = None) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def percent(share: float, digits: int = 0) -> str:
    """Only all reads 100%, and only none reads 0%."""
    least = 10**-digits / 100
    rounded = f"{share:.{digits}%}"
    if 0 < share < 1 and float(rounded[:-1]) in (0, 100):
        return f"<{least:.{digits}%}" if share < 0.5 else f">{1 - least:.{digits}%}"
    return rounded
