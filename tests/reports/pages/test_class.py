"""A class in a browser, from the sign-up link to the marks."""

import csv
import zipfile

import pytest
from playwright.sync_api import expect

from referee.hosting import people
from tests.commands import pitspit_json
from tests.hosting.hosted import FUTURE, PAST, hosting, until
from tests.hosting.served import serving
from tests.reports.pages.page_checks import check_on_every_screen
from tests.reports.pages.test_serve import PATIENCE_MS, wait_for_text

pytestmark = pytest.mark.slow
STUDENTS = {"Ana Núñez": "=0071", "<b>Bo": "0072", "Cy": "0073", "Dee": "0074"}


def sign_out(page, hosted):
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url(f"{hosted.address}/")


def open_entrant(page, name):
    """Go from any of the organiser's pages to the page about one entrant."""
    page.get_by_role("link", name="Organiser", exact=True).click()
    page.locator("#class").get_by_role("link", name=name).click()
    wait_for_text(page.locator("h1"), name)


def download(page, link):
    """Follow a link to a file, and return the file's path."""
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    return started.value.path()


def test_from_the_sign_up_link_through_a_removal_an_extension_and_the_final_to_the_marks(page, tmp_path):
    page.set_default_timeout(PATIENCE_MS)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with hosting(tmp_path, more="playoff_top = 0") as hosted:
        hosted.invite()
        page.goto(hosted.links["organiser"])
        page.get_by_role("link", name="Invite entrants").click()
        page.get_by_label("Seats").fill("4")
        page.get_by_role("button", name="Create the link").click()
        link = page.locator("#links pre").inner_text()
        hosted.tokens["the sign-up link"] = link.partition("#")[2]
        sign_out(page, hosted)

        for name, identifier in STUDENTS.items():
            page.goto(link)
            expect(page.get_by_label("Sign-up code")).to_be_hidden()
            page.get_by_label("Public name").fill(name)
            page.get_by_label("Identifier").fill(identifier)
            page.get_by_role("button", name="Sign up").dblclick()
            own_link = page.locator("#own-link").inner_text()
            page.reload()
            assert page.locator("#own-link").inner_text() == own_link
            hosted.tokens[name] = own_link.partition("#")[2]
            sign_out(page, hosted)
        page.goto(link)
        wait_for_text(page.locator("#refusal"), "All the seats are taken.")
        for name, kind in (("Ana Núñez", "Greedy"), ("<b>Bo", "Random"), ("Dee", "Random")):
            hosted.enter(name, kind)
        hosted.idle_ladder()

        page.goto(hosted.links["organiser"])
        wait_for_text(page.locator("#signup-state"), "4 of 4")
        open_entrant(page, "<b>Bo")
        page.get_by_label("Reason for the removal").fill("Left the course.")
        page.get_by_label("cannot be undone").check()
        page.get_by_role("button", name="Remove").click()
        wait_for_text(page.locator("#removed"), "<b>Bo Left the course.")
        wait_for_text(page.locator("#signup-state"), "3 of 4")
        assert hosted.ask("/api/me", "<b>Bo").status == 401
        until(lambda: "Removed</b>" in hosted.ask("/ladder-spit/").text)

        open_entrant(page, "Dee")
        page.get_by_label("Reason for the disqualification").fill("A copy.")
        page.get_by_role("button", name="Disqualify").click()
        wait_for_text(page.locator("#disqualify"), "undo")
        until(lambda: hosted.ladder()["disqualified"])

        open_entrant(page, "Cy")
        page.get_by_label("Until").fill("2101-01-01 12:00 UTC")
        page.get_by_role("button", name="Extend").click()
        wait_for_text(page.locator("#extend"), "Their extension ends on")
        page.goto("about:blank")
        hosted.stop()
        hosted.start(deadline=PAST)
        assert hosted.upload("Ana Núñez", "late").status == 403
        hosted.enter("Cy", "Random")
        until(lambda: "Cy" in hosted.ranked())
        assert not (hosted.dir / "final-spit").exists()

        page.goto(f"{hosted.address}/organiser")
        wait_for_text(page.locator("#warnings"), "The final waits")
        open_entrant(page, "Cy")
        page.get_by_label("Until").fill("none")
        page.get_by_role("button", name="Extend").click()
        hosted.champion()
        page.goto(f"{hosted.address}/organiser")
        marks = download(page, "Download the results").read_text(encoding="utf-8-sig")
        with zipfile.ZipFile(download(page, "Download the bots")) as archive:
            archive.extractall(tmp_path / "bots")
            assert sorted(archive.namelist()) == ["Ana Núñez.zip", "Cy.zip", "disqualified/Dee.zip"]
        page.goto("about:blank")

    assert not any(token in url.partition("#")[0] for url in requested for token in hosted.tokens.values())
    ranks = {
        row["bot"]: row["rank"] for row in pitspit_json("standings", hosted.dir / "final-spit")["standings"]
    }
    rows = list(csv.DictReader(marks.splitlines()))
    assert [(row["name"], row["identifier"], row["state"], row["spit_final_place"]) for row in rows] == [
        ("Ana Núñez", "'=0071", "playing", str(ranks["Ana Núñez"])),
        ("Cy", "0073", "playing", str(ranks["Cy"])),
        ("Dee", "0074", "disqualified", ""),
    ]
    assert all(row["spit_ladder_rating"] and row["spit_final_faults"] == "0" for row in rows[:2])
    verified = pitspit_json("replay", "verify", hosted.dir / "ladder-spit")
    assert (verified["removed"], verified["disqualified"]) == (["<b>Bo"], ["Dee"])
    flags = "--deals", 1, "--set", "rules.max_layouts=1", "--out", tmp_path / "again"
    again = pitspit_json("tournament", "spit", tmp_path / "bots", *flags)
    assert {row["bot"] for row in again["standings"]} == {"Ana Núñez", "Cy"}


def test_the_pages_for_a_class_of_100_fit_every_screen(page, tmp_path):
    page.set_default_timeout(PATIENCE_MS)
    with serving(tmp_path, f'game = ["pits", "spit"]\n[contest]\ndeadline = {FUTURE}') as client:
        database = client.contest.database
        people.invite(database, [f"Student {number}" for number in range(96)], replacing=True)
        secret = pitspit_json("invite", tmp_path / "cup", "--signup")["signup"]["link"].partition("#")[2]
        client.ask("/signup", body={"secret": secret, "name": "W" * 64, "identifier": "9" * 100})
        pitspit_json("entrants", "extend", tmp_path / "cup", "W" * 64, "--until", "2101-01-01 12:00 UTC")
        page.goto(f"{client.address}/signup#{secret}")
        check_on_every_screen(page)

        page.goto(f"{client.address}/signin#{client.tokens['organiser']}")
        expect(page.locator("#class tbody tr")).to_have_count(100, timeout=PATIENCE_MS)
        expect(page.get_by_role("link", name="collusion")).to_have_attribute("href", "/organiser/audit")
        check_on_every_screen(page)
        open_entrant(page, "W" * 64)
        check_on_every_screen(page)
        page.goto(f"{client.address}/organiser/invite")
        check_on_every_screen(page)
        page.get_by_label("Names").fill("Dee\nEve")
        page.get_by_role("button", name="Invite").click()
        expect(page.locator("#links pre")).to_have_count(2, timeout=PATIENCE_MS)
        check_on_every_screen(page)
        page.goto("about:blank")
