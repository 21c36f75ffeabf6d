"""Turning Markdown into HTML that is safe in a page. HTML in the Markdown is shown as text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from referee.common.text import printable_lines

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_ADDRESS_ATTRIBUTES = {"link_open": "href", "image": "src"}
_LOWEST_HEADING = 6


@dataclass(frozen=True)
class Document:
    """A rendered page of the docs."""

    title: str
    title_anchor: str
    html: Markup
    """Everything after the title."""


def link_addresses(text: str) -> list[str]:
    """List the addresses of the links and the images in Markdown text."""
    addresses = []
    for token in _inline_tokens(_PARSER.parse(text)):
        if token.type in _ADDRESS_ATTRIBUTES:
            addresses.append(str(token.attrs[_ADDRESS_ATTRIBUTES[token.type]]))
    return addresses


def render_untrusted(text: str) -> Markup:
    """Render text that goes inside a section of a page. An image is replaced by its description."""
    tokens = _PARSER.parse(printable_lines(text))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            level = int(token.tag.removeprefix("h"))
            token.tag = f"h{min(level + 2, _LOWEST_HEADING)}"
    for token in _inline_tokens(tokens):
        if token.type == "image":
            token.type = "text"
    return _to_html(tokens)


def render_document(text: str, new_address: Callable[[str], str | None]) -> Document:
    """Render a page whose first line is its title. Its headings get the same anchors as on GitHub.

    `new_address` gives the address to use for each link and image. If it gives None, only the text is shown.
    """
    tokens = _PARSER.parse(text)
    _add_anchors(tokens)
    for token in _inline_tokens(tokens):
        if token.type not in _ADDRESS_ATTRIBUTES:
            continue
        attribute = _ADDRESS_ATTRIBUTES[token.type]
        address = new_address(str(token.attrs.pop(attribute)))
        if address is not None:
            token.attrSet(attribute, address)
    title_start, title, _title_end, *body = tokens
    return Document(_plain_text(title), str(title_start.attrs.get("id", "")), _to_html(body))


def _add_anchors(tokens: Sequence[Token]) -> None:
    """Give each heading an id. The second heading with the same words gets "-1" at the end, and so on."""
    uses: Counter[str] = Counter()
    for index, token in enumerate(tokens):
        if token.type != "heading_open":
            continue
        words = _plain_text(tokens[index + 1]).lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        token.attrSet("id", f"{anchor}-{uses[anchor]}" if uses[anchor] else anchor)
        uses[anchor] += 1


def _plain_text(inline: Token) -> str:
    return "".join(child.content for child in inline.children or [])


def _inline_tokens(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from token.children or []


def _to_html(tokens: Sequence[Token]) -> Markup:
    for token in tokens:
        token.attrs.pop("style", None)  # It aligns a table's column, but a page's policy forbids it.
    html: str = _PARSER.renderer.render(tokens, _PARSER.options, {})
    # Wide tables and code scroll sideways, and the keyboard must be able to scroll them too.
    return Markup(re.sub(r"<(table|pre)>", r'<\1 tabindex="0">', html))
