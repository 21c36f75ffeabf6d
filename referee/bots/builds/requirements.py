"""A bot's requirements.txt, made fit for pip.

`pip freeze` lists pitspit, and pip would look for it on PyPI, where the name may be anyone's, or in a folder
of the author's machine.
"""

import os
import re
from pathlib import Path

from referee.bots.packages.contents import REQUIREMENTS, shown
from referee.common.errors import BotFilesError
from referee.common.text_input import MAX_TOML_BYTES, typed_text

_MAX_FILES = 20
_OUTSIDE = r"(?:file:|/|~|\.\.[/\\]|[a-z]:[/\\])"
_EDITABLE = r"\s*(?:-e|--editable)[\s=]*"
_NAMES_PITSPIT = re.compile(
    rf"""^\s* pitspit([-_]sdk)? (?![\w.-]) | \#egg=pitspit\b
    | ^{_EDITABLE} (?={_OUTSIDE}) .* [/\\] pitspit (-main|-master|-[\d.]+)? /? \s*$""",
    re.IGNORECASE | re.VERBOSE,
)
# For an editable package with no remote, only this comment above the path says which it is.
_ANNOUNCES_PITSPIT = re.compile(r"# Editable .*\(pitspit==")
_INCLUDES = re.compile(r"\s*(?:-r|--requirement)[\s=]*([\w./-]{1,500})")
_LOCAL = re.compile(rf"(?:{_EDITABLE}|[\w.-]+\s*@\s*)?{_OUTSIDE}", re.IGNORECASE)


def prepare_requirements(bot_folder: Path) -> str | None:
    """The name of the bot's requirements.txt if it asks for anything, after taking pitspit out of it."""
    files = (path for path in sorted(bot_folder.iterdir()) if path.name.lower() == REQUIREMENTS)
    file = next(filter(os.path.isfile, files), None)
    if file is None:
        return None
    lines, home = _prepare(file), bot_folder.resolve()
    seen, waiting = {os.path.realpath(file)}, [(file, lines)]
    for includer, own in waiting:
        for match in filter(None, map(_INCLUDES.match, dict.fromkeys(own))):
            if not os.path.isfile(included := includer.parent / match[1]):
                continue
            if (real := os.path.realpath(included)) not in seen and Path(real).is_relative_to(home):
                seen.add(real)
                if len(seen) > _MAX_FILES:
                    raise BotFilesError(f"{REQUIREMENTS} is past the limit of {_MAX_FILES} files: join them.")
                waiting.append((Path(real), _prepare(Path(real))))
    return file.name if any(line.partition("#")[0].strip() for line in lines) else None


def local_path(prepared: Path) -> str | None:
    """The first line that names a path outside the bot, as `pip freeze` writes them under conda."""
    return next(filter(_LOCAL.match, prepared.read_text("utf-8").splitlines()), None)


def _prepare(file: Path) -> list[str]:
    if file.stat().st_size > MAX_TOML_BYTES:
        raise BotFilesError(
            f"{shown(file.name)} is past the limit of {MAX_TOML_BYTES // 1024} KiB: shorten it."
        )
    lines = _without_pitspit(typed_text(file.read_bytes(), errors="replace").splitlines())
    file.write_text("\n".join(lines) + "\n", "utf-8")
    return lines


def _without_pitspit(lines: list[str]) -> list[str]:
    """Lines are blanked, so that the numbers in pip's errors stay true."""
    kept = []
    announced = continued = False
    for line in lines:
        if line.startswith("#"):
            announced = announced or bool(_ANNOUNCES_PITSPIT.match(line))
            dropped = False
        else:
            dropped = bool(
                continued or _NAMES_PITSPIT.search(line) or (announced and re.match(_EDITABLE, line))
            )
            announced = False
        continued = dropped and line.endswith("\\")
        kept.append("" if dropped else line)
    return kept
