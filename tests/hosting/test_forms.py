"""Appeals and the other forms, on a contest's real server with a ladder that was played beforehand."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.bots.packages.entry import package_path
from referee.hosting.appeals import list_appeals
from referee.hosting.phase import finalists
from referee.hosting.uploads import chosen_entries
from referee.service.ladders import make_ladder
from referee.tournament.storage.reading import read_folder
from tests.commands import pitspit
from tests.hosting.hosted import until
from tests.hosting.served import check_next, serving

BROWSER = {"Accept": "text/html"}
QUICK = "--set", "rules.max_layouts=1", "--in-process", "--jobs", 1


@pytest.fixture(scope="module")
def played_ladder(tmp_path_factory):
    """Return a results folder in which ana and bo have played two deals."""
    out = tmp_path_factory.mktemp("forms") / "ladder"
    pitspit("tournament", "spit", "ana=greedy", "bo=random", "--deals", 2, *QUICK, "--out", out)
    make_ladder(out)
    return out


@pytest.fixture
def served(tmp_path, played_ladder):
    """Yield a client of a contest that has a copy of that ladder."""
    with serving(tmp_path, 'game = "spit"') as client:
        client.ladder_folder = tmp_path / "cup/ladder-spit"
        shutil.copytree(played_ladder, tmp_path / "copy").rename(client.ladder_folder)
        yield client


def appeal(served, who, game, text="It stalled."):
    """Send the appeal form, as a browser does."""
    return served.ask("/me/appeals", who, {"event": "ladder-spit", "game": game, "text": text}, **BROWSER)


def answer(served, number, verdict, reason=""):
    """Send the organiser's answer to an appeal, as a browser does."""
    form = {"verdict": verdict, "reason": reason}
    return served.ask(f"/organiser/appeals/{number}", "organiser", form, **BROWSER)


def double_click(send):
    """Send a request twice at once, and return both statuses."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda _: send().status, range(2)))


def verdicts(served):
    """Return each appeal's verdict, with the oldest first."""
    return [
        stored.verdict for stored in sorted(list_appeals(served.contest.database), key=lambda row: row.id)
    ]


def published_reasons(served):
    """Return the reason of each organiser ruling on the ladder."""
    return [ruling.reason for ruling in read_folder(served.ladder_folder).standings.record.rulings]


@pytest.mark.parametrize(("verdict", "stored"), [("uphold", "upheld"), ("reject", "rejected")])
def test_a_double_click_saves_once_and_is_no_error(served, verdict, stored):
    assert double_click(lambda: appeal(served, "ana", 0)) == [303, 303]
    assert double_click(lambda: answer(served, 1, verdict, "Because.")) == [303, 303]
    assert verdicts(served) == [stored]
    assert published_reasons(served) == (["Because."] if verdict == "uphold" else [])


def test_a_refused_form_comes_back_with_its_text(served):
    refused = appeal(served, "ana", 99, 'My <long> "text"')
    assert refused.status == 403 and "did not play game 99" in refused.text
    assert 'value="My &lt;long&gt; &#34;text&#34;"' in refused.text and 'value="99"' in refused.text
    appeal(served, "ana", 0)
    refused = answer(served, 1, "close", "My reason")
    assert refused.status == 409 and "still counts" in refused.text and 'value="My reason"' in refused.text
    answer(served, 1, "reject", "No.")
    refused = answer(served, 1, "uphold", "From another tab")
    assert refused.status == 409 and "already rejected" in refused.text and "From another tab" in refused.text


def test_both_reasons_are_published_when_two_appeals_on_one_deal_are_upheld(served):
    appeal(served, "ana", 0)
    appeal(served, "bo", 1)
    answer(served, 1, "uphold", "First reason.")
    answer(served, 2, "uphold", "Second reason.")
    assert verdicts(served) == ["upheld", "upheld"]
    assert published_reasons(served) == ["First reason.", "Second reason."]
    until(lambda: len(served.ladder()["rulings"]) == 2)
    page = served.ask("/ladder-spit/games/0").text
    assert "First reason." in page and "Second reason." in page
    pitspit("replay", "verify", served.ladder_folder)


def test_an_appeal_on_a_game_that_no_longer_counts_is_closed_and_can_be_made_again_if_it_counts_again(served):
    appeal(served, "ana", 0)
    appeal(served, "ana", 2)
    pitspit("disqualify", served.ladder_folder, "bo", "--reason", "Copied.")
    until(lambda: served.ladder()["disqualified"])
    assert served.ask("/organiser", "organiser").text.count('value="close"') == 2
    assert double_click(lambda: answer(served, 1, "close")) == [303, 303]
    assert double_click(lambda: answer(served, 2, "uphold", "So it did.")) == [303, 303]
    assert verdicts(served) == ["closed", "closed"] and published_reasons(served) == ["Copied."]
    own_page = served.ask("/me", "ana").text
    assert "no longer counts, because one of its bots is disqualified. So it did." in own_page
    pitspit("disqualify", served.ladder_folder, "bo", "--undo", "--reason", "No copy.", "--jobs", 1)
    until(lambda: not served.ladder()["disqualified"])
    assert appeal(served, "ana", 0).status == 303 and verdicts(served) == ["closed", None]


def test_a_failed_upload_names_the_version_that_plays(served):
    for text, games in (("broken", ()), ("good", ("spit",)), ("broken again", ())):
        served.upload("ana", text, f"{text.split()[0]}.py")
        check_next(served.contest, games)
        if text == "broken":
            assert "No version of this bot plays" in served.ask("/uploads/1", "ana").text
    assert "Upload 2 (<bdi>good.py</bdi>)</a> still plays Spit." in served.ask("/uploads/3", "ana").text


@pytest.mark.parametrize("path", ["/", "/me", "/api/me", "/ladder-spit/games/0", "/me/logs/ladder-spit"])
def test_a_browser_may_not_store_what_it_is_shown_while_signed_in(served, path):
    assert served.ask(path, "ana").getheader("Cache-Control") == "no-store"


def test_an_entrant_whose_upload_has_passed_can_be_disqualified_before_the_ladder_takes_it_in(served):
    served.upload("cy", "print()")
    check_next(served.contest)
    (entry,) = chosen_entries(served.contest.database, "spit")
    package_path(served.contest.store, entry).write_bytes(b"a package")
    pitspit("disqualify", served.ladder_folder, "cy", "--reason", "It was copied.")
    assert [ruling["bot"] for ruling in until(lambda: served.ladder()["disqualified"])] == ["cy"]
    assert not finalists(served.contest, "spit")
