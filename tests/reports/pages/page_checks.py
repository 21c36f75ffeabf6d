"""What is asked of every page."""

from tests.docs.pages import ROOT
from tests.needs import need

DESKTOP, PHONE, SIDEWAYS = ({"width": w, "height": h} for w, h in ((1280, 800), (360, 740), (932, 380)))
AXE = ROOT / ".venv/axe/node_modules/axe-core/axe.min.js"
_CUT = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.textContent)"


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def cut_names(page):
    return page.locator(".bot").evaluate_all(_CUT)


def serious_violations(page):
    need(AXE.exists(), "axe-core, which `make test-slow` installs")
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        (rule["id"], rule["nodes"][0]["html"], rule["nodes"][0]["failureSummary"])
        for rule in found
        if rule["impact"] in ("serious", "critical")
    ]


def check_on_every_screen(page):
    for screen in (PHONE, SIDEWAYS, DESKTOP):
        page.set_viewport_size(screen)
        assert fits_its_width(page) and cut_names(page) == [], (page.url, screen)
        if screen is not SIDEWAYS:
            assert serious_violations(page) == [], (page.url, screen)
