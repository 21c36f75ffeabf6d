"""Preparing a bot's requirements.txt for pip, by taking pitspit itself out of it.

`pip freeze` lists pitspit. pip would then look for it on PyPI, where anyone may own that name, or in a folder
that exists only on the author's machine.
"""

import os
import re
from collections import deque
from pathlib import Path

from referee.bots.packages.contents import REQUIREMENTS, printable_short
from referee.common.errors import BotFilesError
from referee.common.text_input import MAX_TOML_BYTES, decode_text

_MAX_FILES = 20
_OUTSIDE_PATH_START = r"(?:file:|/|~|\.\.[/\\]|[a-z]:[/\\])"
_EDITABLE_FLAG = r"\s*(?:-e|--editable)[\s=]*"
_PITSPIT_LINE = re.compile(
    rf"""^\s* pitspit([-_]sdk)? (?![\w.-]) | \#egg=pitspit\b
    | ^{_EDITABLE_FLAG} (?={_OUTSIDE_PATH_START}) .* [/\\] pitspit (-main|-master|-[\d.]+)? /? \s*$""",
    re.IGNORECASE | re.VERBOSE,
)
# For an editable package with no remote, only this comment above the path says which package it is.
_EDITABLE_PITSPIT_COMMENT = re.compile(r"# Editable .*\(pitspit==")
_INCLUDE_LINE = re.compile(r"\s*(?:-r|--requirement)[\s=]*([\w./-]{1,500})")
_OUTSIDE_PATH_LINE = re.compile(rf"(?:{_EDITABLE_FLAG}|[\w.-]+\s*@\s*)?{_OUTSIDE_PATH_START}", re.IGNORECASE)


def prepare_requirements(bot_folder: Path) -> str | None:
    """Take pitspit out of the bot's requirements.txt, and out of the bot's files that it includes.

    Returns the file's name, or None if there is nothing to install. Raises BotFilesError.
    """
    file = _find_requirements(bot_folder)
    if file is None:
        return None
    lines = _rewrite_without_pitspit(file)
    _prepare_included_files(file, lines, bot_folder.resolve())
    asks_for_something = any(line.partition("#")[0].strip() for line in lines)
    return file.name if asks_for_something else None


def find_outside_path(prepared_file: Path) -> str | None:
    """Return the first line that names a path outside the bot, as `pip freeze` does under conda, or None."""
    for line in prepared_file.read_text("utf-8").splitlines():
        if _OUTSIDE_PATH_LINE.match(line):
            return line
    return None


def _find_requirements(bot_folder: Path) -> Path | None:
    """Return the bot's requirements.txt, in any letter case, or None."""
    for path in sorted(bot_folder.iterdir()):
        if path.name.lower() == REQUIREMENTS and os.path.isfile(path):
            return path
    return None


def _prepare_included_files(top_file: Path, top_lines: list[str], bot_folder: Path) -> None:
    """Rewrite each file in the bot's folder that `-r` lines include, directly or through each other."""
    seen = {Path(os.path.realpath(top_file))}
    queue = deque([(top_file, top_lines)])
    while queue:
        file, lines = queue.popleft()
        for line in dict.fromkeys(lines):  # a repeated line is looked at only once
            include = _INCLUDE_LINE.match(line)
            if include is None or not os.path.isfile(file.parent / include[1]):
                continue
            included = Path(os.path.realpath(file.parent / include[1]))
            if included in seen or not included.is_relative_to(bot_folder):
                continue
            seen.add(included)
            if len(seen) > _MAX_FILES:
                raise BotFilesError(
                    f"{REQUIREMENTS} and the files that it includes are over the limit of "
                    f"{_MAX_FILES} files. Join them into fewer files."
                )
            queue.append((included, _rewrite_without_pitspit(included)))


def _rewrite_without_pitspit(file: Path) -> list[str]:
    """Rewrite one requirements file in UTF-8 and without pitspit, and return its new lines."""
    if file.stat().st_size > MAX_TOML_BYTES:
        raise BotFilesError(
            f"{printable_short(file.name)} is over the limit of {MAX_TOML_BYTES // 1024} KiB. "
            "Make it shorter."
        )
    text = decode_text(file.read_bytes(), errors="replace")
    lines = _blank_pitspit_lines(text.splitlines())
    file.write_text("\n".join(lines) + "\n", "utf-8")
    return lines


def _blank_pitspit_lines(lines: list[str]) -> list[str]:
    """Replace the lines that ask for pitspit with empty ones, so that pip's line numbers stay correct."""
    result = []
    follows_pitspit_comment = False
    continues_pitspit_line = False
    for line in lines:
        is_pitspit = False
        if line.startswith("#"):
            if _EDITABLE_PITSPIT_COMMENT.match(line):
                follows_pitspit_comment = True
        else:
            is_editable_pitspit = follows_pitspit_comment and re.match(_EDITABLE_FLAG, line)
            if continues_pitspit_line or is_editable_pitspit or _PITSPIT_LINE.search(line):
                is_pitspit = True
            follows_pitspit_comment = False
        continues_pitspit_line = is_pitspit and line.endswith("\\")
        result.append("" if is_pitspit else line)
    return result
