"""Headless Chromium, for the tests of every page."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.needs import need

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome")
NO_NETWORK_FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright keeps an asyncio loop running in this thread, so it must not outlast the tests that use it.
@pytest.fixture(scope="module")
def browser():
    """Start a headless Chromium."""
    installed = [name for name in BROWSER_NAMES if shutil.which(name)]
    need(installed, "chromium on PATH")
    path = shutil.which(installed[0])
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=NO_NETWORK_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A page that may load files and reach 127.0.0.1. Any other request, error or dialog fails the test."""
    problems = []

    def is_outside(url):
        parts = urlsplit(url)
        return parts.scheme not in ("file", "data", "blob", "about") and parts.hostname != "127.0.0.1"

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    def on_console(message):
        if message.type == "error":
            problems.append(f"console: {message.text}")

    def on_dialog(dialog):
        problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.route(is_outside, refuse)
    context.on("console", on_console)
    context.on("dialog", on_dialog)
    context.on("weberror", lambda error: problems.append(f"uncaught: {error.error}"))
    yield context.new_page()
    context.close()
    assert problems == []
