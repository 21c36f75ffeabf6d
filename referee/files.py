"""Reading the TOML that people type, and writing files that are never seen half written."""

import codecs
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from referee.errors import InputError

MAX_TOML_BYTES = 256 * 1024
# People write True and FALSE, which TOML forbids.
_SWITCH = re.compile(r"^([ \t]*[\w.-]+[ \t]*=[ \t]*)(true|false)\b", re.IGNORECASE | re.MULTILINE)

# What comes along when a file is pasted from a page or a word processor.
_PASTED = {
    "(?m)^```": "Delete the lines that begin with ```.",
    "[\u201c\u201d\u2018\u2019]": "Use straight quotes, not curly ones.",
    "[\u00a0\u202f\u200b]": "It holds a no-break or invisible space: type plain spaces.",
}


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a reader or a killed run finds the old file or the new one."""
    partial = path.with_name(f".{path.name[:100]}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    """Parse TOML as editors save it: UTF-8 or UTF-16, with or without a BOM, with any line endings."""
    if len(content) > MAX_TOML_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TOML_BYTES // 1024} KiB.")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    try:
        return tomllib.loads(_SWITCH.sub(lambda match: match[1] + match[2].lower(), text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.{_hint(text, str(error))}") from None


def _hint(text: str, error: str) -> str:
    if re.search(r'"[^"\n]*\\', text) and re.search("escape|hex", error, re.IGNORECASE):
        return " Write paths with /, not \\."
    return next((f" {advice}" for sign, advice in _PASTED.items() if re.search(sign, text)), "")


def read_limited(path: Path, limit_bytes: int) -> bytes:
    """A regular file's bytes. Raises InputError if it is none, cannot be read or is over the limit."""
    try:
        if not path.is_file():
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        with path.open("rb") as file:
            content = file.read(min(limit_bytes, os.fstat(file.fileno()).st_size) + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > limit_bytes:
        raise InputError(f"{path} is larger than the limit of {limit_bytes // 1024:,} KiB.")
    return content
