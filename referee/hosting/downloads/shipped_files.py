"""Finding the files that belong to pitspit, in a checkout or in an installed wheel.

Anyone can download these files from a contest, and a checkout may also hold an organiser's private files. So
no folder is taken whole. A file is shipped only if it is one of these:

- a module of one of the three packages, or a page's template, style or script;
- a file of the protocol;
- a listed file of a sample bot;
- a file in docs/ that can be reached by links from the README.

A file's name is always its path in the repository, such as "sdk/pitspit/bots.py".
"""

import posixpath
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from referee.bots.builds.sample_files import SAMPLE_FILES
from referee.hosting.downloads.metadata import IS_CHECKOUT, ROOT, readme
from referee.reports.pages.markdown import link_addresses

README = "README.md"
_PACKAGES = ("referee", "sdk/pitspit", "sdk/pitspit_sdk")
_PATTERNS_BY_FOLDER = {
    "referee/reports/pages/assets": ("**/*.html", "**/*.css", "**/*.js"),
    "proto": ("pitspit/*/*.proto",),
}


@cache
def shipped_files() -> dict[str, Path]:
    """Return the path of each of pitspit's files, by its name in the repository."""
    names = _linked_docs()
    for package in _PACKAGES:
        names.update(_modules_of(package))
    for folder, patterns in _PATTERNS_BY_FOLDER.items():
        for pattern in patterns:
            names.update(_matching(folder, pattern))
    for folder, file_names in SAMPLE_FILES.items():
        names.update(f"sample_bots/{folder}/{name}" for name in file_names)
    return {name: _path_of(name) for name in sorted(names)}


def name_in_wheel(name: str) -> str:
    """Return where a file of the repository is in the wheel. pyproject.toml tells hatchling the same."""
    if name.partition("/")[0] in ("referee", "sdk"):
        return name.removeprefix("sdk/")
    return f"referee/_bundled/{name}"


def linked_name(page: str, address: str) -> str | None:
    """Return the name of the file that a link on this page leads to, or None if it leads to another site."""
    parts = urlsplit(address)
    if parts.scheme or parts.netloc:
        return None
    if not parts.path:
        return page
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(parts.path)))


def _path_of(name: str) -> Path:
    return ROOT / (name if IS_CHECKOUT else name_in_wheel(name))


def _matching(folder: str, pattern: str) -> Iterator[str]:
    """Yield the names of a folder's files that match a pattern, apart from hidden ones."""
    root = _path_of(folder)
    for path in root.glob(pattern):
        if path.is_file() and not path.name.startswith("."):
            yield f"{folder}/{path.relative_to(root).as_posix()}"


def _modules_of(package: str) -> Iterator[str]:
    """Yield the names of a package's modules and type information, and those of the packages inside it."""
    for path in _path_of(package).iterdir():
        name = f"{package}/{path.name}"
        is_module = path.suffix in (".py", ".pyi") and path.stem.isidentifier()
        if is_module or path.name == "py.typed":
            yield name
        elif path.name.isidentifier() and (path / "__init__.py").is_file():
            yield from _modules_of(name)


def _linked_docs() -> set[str]:
    """Return the names of the files in docs/ that the README links to, directly or through other pages."""
    found: set[str] = set()
    unread = [(README, readme())]
    while unread:
        page, text = unread.pop()
        for address in link_addresses(text):
            name = linked_name(page, address) or ""
            if name in found or not name.startswith("docs/") or not _path_of(name).is_file():
                continue
            found.add(name)
            if name.endswith(".md"):
                unread.append((name, _path_of(name).read_text("utf-8")))
    return found
