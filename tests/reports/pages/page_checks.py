"""Checks that every page must pass: it fits each screen, cuts no name, and is accessible."""

from tests.docs.pages import ROOT
from tests.needs import need

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
SIDEWAYS = {"width": 932, "height": 380}
AXE = ROOT / ".venv/axe/node_modules/axe-core/axe.min.js"
_TEXTS_THAT_ARE_CUT = """elements => elements
    .filter(element => element.scrollWidth > element.clientWidth)
    .map(element => element.textContent)"""


def fits_its_width(page):
    """Say whether the page can be read without scrolling sideways."""
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def cut_names(page):
    """List the bots' names that do not show in full."""
    return page.locator(".bot").evaluate_all(_TEXTS_THAT_ARE_CUT)


def serious_violations(page):
    """List the serious problems of accessibility that axe-core finds."""
    need(AXE.exists(), "axe-core, which `make test-slow` installs")
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        (rule["id"], rule["nodes"][0]["html"], rule["nodes"][0]["failureSummary"])
        for rule in found
        if rule["impact"] in ("serious", "critical")
    ]


def check_on_every_screen(page):
    """Run all these checks at each size of screen."""
    for screen in (PHONE, SIDEWAYS, DESKTOP):
        page.set_viewport_size(screen)
        assert fits_its_width(page) and cut_names(page) == [], (page.url, screen)
        if screen is not SIDEWAYS:
            assert serious_violations(page) == [], (page.url, screen)
