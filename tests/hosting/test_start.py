"""The Start page and the docs, as a contest serves them."""

from dataclasses import fields, replace
from typing import get_args
from urllib.parse import urldefrag

import pytest

from pitspit_sdk.games.catalog import GAMES
from referee.hosting.downloads.wheel import wheel_name
from referee.reports.pages.markdown import render_document
from referee.reports.pages.rendering import _environment
from tests.docs.pages import PAGES, ROOT
from tests.hosting.html_pages import Page
from tests.hosting.served import serving

BOTH_GAMES = """
game = ["spit", "pits"]
[rules]
ace_wraps = false
rounds = 3
[time]
move_ms = 250
bank_ms = 0
strikes = 1
[limits]
memory_mb = 2048
[build]
hosts = ["secret.example"]
[contest]
url = "https://cup.example.org/"
uploads_per_day = 7
"""


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    """Leave only Node, npm and Ruby on the PATH. Their programs print nothing."""
    folder = tmp_path / "tools"
    folder.mkdir()
    for name in ("node", "npm", "ruby"):
        (folder / name).write_text("#!/bin/sh\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def starters_offered(page):
    return [link.removeprefix("/starters/") for link in page.values_of("href") if link.endswith(".zip")]


def test_start_has_this_contests_rules_limits_and_commands(tmp_path):
    with serving(tmp_path, BOTH_GAMES) as client:
        text = Page(client.ask("/start").text).text
    for expected in (
        "The ace is next to the two only",
        "rules.ace_wraps is false (usually true)",
        "A game has 3 rounds",
        "250 ms for each answer",
        "1 strike in",
        "2,048 MiB",
        "7 times in any 24 hours",
        f"pip install https://cup.example.org/download/{wheel_name()} ",
        "pitspit play spit mybot greedy --event https://cup.example.org pitspit play pits mybot",
        "--token TOKEN --practice",
        "pitspit fetch https://cup.example.org/ladder-spit/ ",
    ):
        assert expected in text
    assert "extra time" not in text and "secret.example" not in text


def test_without_a_url_the_commands_use_the_visitors_address(tmp_path):
    with serving(tmp_path, 'game = "pits"\n[contest]\npractice_per_day = 0') as client:
        text = Page(client.ask("/start").text).text
    assert f"pitspit submit mybot --to {client.address} " in text
    assert "This contest uses the default rules." in text and "Spit" not in text
    assert "--practice" not in text and "Try it" not in text


def other_values(option):
    """List some values of a rule that are not its default."""
    if option.type is bool:
        return [not option.default]
    if option.type is int:
        return [option.default + 1]
    return [value for value in get_args(option.type) if value != option.default]


@pytest.mark.parametrize("game", GAMES)
def test_every_house_rule_changes_the_rules_that_start_gives(game):
    rules_text = _environment().get_template(f"games/{game}.html").module.rules
    default = GAMES[game].rules_type()
    texts = [rules_text(default)]
    for option in fields(default):
        texts += [rules_text(replace(default, **{option.name: value})) for value in other_values(option)]
    assert len(set(texts)) == len(texts) > len(fields(default))


def test_a_starter_is_offered_only_if_the_server_has_its_tools(tmp_path):
    with serving(tmp_path, 'game = "spit"') as client:
        page = Page(client.ask("/start").text)
    assert starters_offered(page) == ["python.zip", "javascript.zip", "ruby.zip", "other.zip"]
    assert "can also download packages with npm. It can reach only the usual package registries" in page.text
    assert "Go The organiser would have to install Go 1.24" in page.text and " numpy, " in page.text


def test_with_no_network_a_starter_that_downloads_is_not_offered(tmp_path):
    with serving(tmp_path, 'game = "spit"\nbuild.network = "none"') as client:
        page = Page(client.ask("/start").text)
    assert starters_offered(page) == ["python.zip", "ruby.zip", "other.zip"]
    assert "JavaScript Its build downloads packages with npm, which this contest does not allow." in page.text
    assert "A build cannot download anything." in page.text and "requirements.txt" not in page.text


def test_every_link_anchor_and_image_of_the_public_pages_works(tmp_path):
    pages = {}
    links = [("", "/")]
    with serving(tmp_path, BOTH_GAMES) as client:
        for source, link in links:  # The list grows as pages are read.
            path, anchor = urldefrag(link)
            path = path or source
            if path not in pages:
                answer = client.ask(path, "ana")
                assert answer.status == 200, (source, link)
                is_html = answer.getheader("Content-Type").startswith("text/html")
                pages[path] = Page(answer.text if is_html else "")
                found = [
                    link for link in pages[path].values_of("href") if not link.startswith(("https:", "data:"))
                ]
                links += [(path, link) for link in found + pages[path].values_of("src")]
            assert path.startswith("/") and not path.startswith("//"), (source, link)
            assert not anchor or anchor in pages[path].values_of("id"), (source, link)
    docs = {f"/{page.relative_to(ROOT).with_suffix('')}" for page in PAGES[1:]}
    assert docs | {"/docs/images/viewer.png", "/docs/source/proto/pitspit/v1/spit.proto"} <= pages.keys()
    for path in docs:
        page = pages[path]
        assert all("href" in attributes for tag, attributes in page.elements if tag == "a"), path
        assert len(set(page.values_of("id"))) == len(page.values_of("id")), path
        assert page.values_of("style") == [], path


def test_the_docs_serve_nothing_else(tmp_path):
    with serving(tmp_path, 'game = "spit"') as client:
        for path in (
            "../pyproject.toml",
            "%2e%2e/README.md",
            "source/../Makefile",
            "source/tests",
            "%00",
            "x",
        ):
            answer = client.ask(f"/docs/{path}")
            assert answer.status == 404 and "listed at /docs/" in answer.text
        assert client.ask("/docs/reference/sdk.md").status == 200


def test_a_document_has_the_anchors_of_github_and_no_dead_link():
    text = "# The `Bot`\n## It's on, too\n## It's on, too\n[here](a.md) [gone](b.md) <b>\n"
    document = render_document(text, {"a.md": "/docs/a"}.get)
    page = Page(document.html)
    assert (document.title, document.title_anchor) == ("The Bot", "the-bot")
    assert page.values_of("id") == ["its-on-too", "its-on-too-1"]
    assert page.values_of("href") == ["/docs/a"] and page.text.endswith("here gone <b>")
