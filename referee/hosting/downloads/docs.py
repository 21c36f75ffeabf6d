"""The docs as pages of a contest's site.

The page docs/reference/sdk.md is at /docs/reference/sdk. A source file that a page links to is under
/docs/source/. A request only chooses among the shipped files, so no path ever comes from it.
"""

import re
from dataclasses import dataclass
from functools import cache, partial
from urllib.parse import quote, urlsplit

from referee.hosting.downloads.metadata import readme
from referee.hosting.downloads.shipped_files import README, linked_name, shipped_files
from referee.reports.pages.markdown import Document, render_document

_SOURCE_FOLDERS = ("proto/", "sample_bots/", "sdk/")
_README_LINK = re.compile(r"\[([^\]]+)\]\((docs/[^)#]+\.md)\)")
# These rows of the README's table are for entrants. They come first, in this order.
_ENTRANTS_ROWS = {"Entrants": "Making a bot", "Everyone": "Rules and commands", "Disputes": "Replays"}


@dataclass(frozen=True)
class PageGroup:
    """Some pages of the docs that belong together."""

    title: str
    is_for_entrants: bool
    titles_by_address: dict[str, str]


def find_name(address: str) -> str | None:
    """Return the name of the file or folder at this address, or None. A page's address may end in ".md"."""
    names = {name_address: name for name, name_address in _addresses().items()}
    return names.get(address) or names.get(address.removesuffix(".md"))


def files_in(folder: str) -> dict[str, str]:
    """Return the address of each shipped file in a folder, by its path inside that folder."""
    prefix = f"{folder}/"
    names = [name for name in shipped_files() if name.startswith(prefix)]
    return {name.removeprefix(prefix): _addresses()[name] for name in names}


@cache
def document(name: str) -> Document:
    """Render a shipped Markdown file, with links that work on this site."""
    text = shipped_files()[name].read_text("utf-8")
    return render_document(text, partial(_address_on_site, name))


@cache
def page_groups() -> list[PageGroup]:
    """Group the pages as the table in the README does, with the entrants' groups first."""
    links_by_row: dict[str, dict[str, str]] = {}
    for line in readme().splitlines():
        links = {
            _addresses()[name]: title for title, name in _README_LINK.findall(line) if name in _addresses()
        }
        if line.startswith("|") and links:
            row = line.split("|")[1].strip()
            links_by_row.setdefault(row, {}).update(links)
    groups = []
    for row, title in _ENTRANTS_ROWS.items():
        groups.append(PageGroup(title, True, links_by_row.pop(row, {})))
    for row, links in links_by_row.items():
        groups.append(PageGroup(f"For {row.lower()}", False, links))
    return groups


@cache
def _addresses() -> dict[str, str]:
    """Return the address of each file and folder that the docs may link to, by its name."""
    addresses = {}
    for name in shipped_files():
        if name.startswith("docs/"):
            addresses[name] = f"/{name.removesuffix('.md')}"
        elif name.startswith(_SOURCE_FOLDERS):
            folder = name.rpartition("/")[0]
            addresses[name] = f"/docs/source/{name}"
            addresses[folder] = f"/docs/source/{folder}"
    return addresses


def _address_on_site(page: str, address: str) -> str | None:
    """Return where a link on this page leads on the site, or None if its file is not shipped."""
    name = linked_name(page, address)
    if name is None:
        return address
    if name == README:
        return "/docs/"
    if name not in _addresses():
        return None
    anchor = urlsplit(address).fragment
    path = quote(_addresses()[name])
    return f"{path}#{anchor}" if anchor else path
