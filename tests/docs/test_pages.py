"""The docs agree with each other and with the code."""

import hashlib
import hmac
import re

import pytest

from pitspit_sdk import parse_cards, pits, spit
from pitspit_sdk.games import chance
from pitspit_sdk.games.chance import deal_key
from pitspit_sdk.protocol.messages import Cause
from referee.tournament.record.plan import new_secret
from tests.commands import pitspit_json
from tests.docs.pages import FENCED, PAGES, ROOT, text_of


def anchors(page):
    """Return the anchors that GitHub gives to the headings of a page."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", text_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in text_of(PAGES[0])] == []


def test_every_cause_has_its_row():
    assert [cause for cause in Cause if f"`{cause}`" not in text_of(ROOT / "docs/reference/faults.md")] == []


def test_every_key_of_the_standings_is_described():
    results = pitspit_json("standings", ROOT / "tests/golden/v1/finished")
    page = text_of(ROOT / "docs/reference/results.md")
    assert [key for key in (*results, *results["standings"][0]) if f"`{key}`" not in page] == []


def test_a_deal_can_be_redone_from_the_page_alone():
    (source,) = [
        code for kind, code in FENCED.findall(text_of(ROOT / "docs/reference/replays.md")) if kind == "python"
    ]
    page = {"hmac": hmac}
    exec(source, page)
    ordered = [rank + suit for rank in "3456789TJQKA2" for suit in "cdhs"]

    def shuffled(key, label, cards):
        in_order = [card for card in (*ordered, "BJ", "RJ") if card in cards]
        return page["shuffle"](key, label, in_order)

    def number(key, label):
        return int.from_bytes(hmac.digest(key, label.encode(), "sha512"), "big")

    key = hmac.digest(hashlib.sha256(b"text").digest(), b"spit/table/0/deal/7", "sha512")[:32]
    assert key == deal_key(new_secret("text"), "spit", 0, 7)
    assert chance.bot_seed(key, 1) == number(key, "seed/1") % 2**53

    deck = shuffled(key, "pits/round/1", [*ordered, "BJ", "RJ"])
    hands = pits.Game(key, pits.Rules()).hands
    assert hands[1] == sorted(parse_cards(" ".join([*deck[10:20], deck[51]])))
    assert hands[4] == sorted(parse_cards(" ".join(deck[40:51])))

    own = shuffled(key, "spit/layout/1/0", shuffled(key, "spit/deck", ordered)[:26])
    game = spit.Game(key, spit.Rules())
    assert [list(map(str, stock)) for stock in game.stocks[0][:2]] == [own[:5], own[5:9]]
    assert str(game.centres[0][0]) == own[-1]
    seat = game.asking[0]
    game.answer(seat, game.legal(seat)[0])
    assert game.last_stamp_us == 150_000 + number(key, f"spit/reach/1/{seat}/1") % 100_001
