"""A published site's files survive Git, GitHub Pages and Windows."""

import re
import shutil
import subprocess

import pytest

from tests.commands import pitspit, pitspit_json
from tests.needs import need


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Play and publish an event with names that Windows cannot store.

    Its folder is aux, and one bot is Con. Its house bot is greedy, and a late entrant is Greedy.
    """
    folder = tmp_path_factory.mktemp("awkward") / "aux"
    flags = "--in-process", "--jobs", 1, "--deals", 1, "--set", "rules.rounds=1"
    pitspit("tournament", "pits", "_ace=greedy", "Con=random", *flags, "--out", folder)
    pitspit("extend", folder, "Greedy=random", "--jobs", 1)
    pitspit("publish", folder, "--out", folder.parent / "site", "--jobs", 1)
    return folder


@pytest.fixture
def site(played, tmp_path):
    """Return a copy of the published site."""
    return shutil.copytree(played.parent / "site", tmp_path / "site")


def git(*arguments):
    """Run a Git command, which must succeed."""
    subprocess.run(
        ["git", "-c", "user.name=test", "-c", "user.email=test@invalid", *arguments],
        check=True,
        capture_output=True,
    )


def test_a_clone_with_windows_line_ends_verifies(played, site, tmp_path):
    need(shutil.which("git"), "git")
    (site / ".gitattributes").write_text("* text=auto\n")
    pitspit("publish", played, "--out", site)
    assert (site / ".gitattributes").read_text() == "* text=auto\n"
    git("-C", site, "init")
    git("-C", site, "add", "--all")
    git("-C", site, "commit", "-m", "Results")
    git("-c", "core.autocrlf=true", "clone", site, tmp_path / "clone")
    assert b"\r\n" in (tmp_path / "clone/pitspit-site.txt").read_bytes()
    assert pitspit_json("replay", "verify", tmp_path / "clone/aux_")["games"] == 10
    assert (tmp_path / "clone/.nojekyll").is_file()


def test_windows_can_store_every_name_and_the_links_lead_to_them(site):
    paths = [str(path.relative_to(site)).lower() for path in site.rglob("*")]
    assert len(set(paths)) == len(paths)
    assert [path for path in paths if re.search(r"(^|/)(aux|con)([./]|$)", path)] == []
    pages = {page.name: page for page in site.glob("aux_/bots/*")}
    assert {"_ace.html", "greedy.html"} < pages.keys()
    for bot in ("Con", "Greedy"):
        (own,) = site.glob(f"aux_/bots/{bot}_.*.html")
        assert f"<h1><bdi>{bot}</bdi>" in own.read_text()
    linked = set()
    for page in (site / "index.html", site / "aux_/index.html", *pages.values()):
        for link in re.findall(r'href="([^"#]*bots/[^"#]*)', page.read_text()):
            linked.add((page.parent / link).resolve())
    assert all(page.is_file() for page in linked)
    assert {page.name.partition(".")[0] for page in linked} >= {"_ace", "Con_", "Greedy_", "greedy"}


def test_an_address_that_was_published_stays_until_it_is_deleted(played, site):
    (site / "aux_").rename(site / "aux")
    (site / "aux/bots/Con.html").write_text("as it was published")
    ledger = site / "pitspit-site.txt"
    ledger.write_text(ledger.read_text().replace("aux_", "aux") + "aux/bots/Con.html\n")
    warnings = pitspit("publish", played, "--out", site).stderr
    assert warnings.count("cannot be cloned on Windows") == 2
    assert "<h1><bdi>Con</bdi>" in (site / "aux/bots/Con.html").read_text()

    (site / "aux/bots/Con.html").unlink()
    assert pitspit("publish", played, "--out", site).stderr.count("cannot be cloned on Windows") == 1
    assert not (site / "aux/bots/Con.html").exists()
