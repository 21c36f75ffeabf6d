"""The sign-up link."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.hosting import people
from tests.commands import pitspit, pitspit_json
from tests.hosting.hosted import FUTURE, PAST
from tests.hosting.served import serving

FILE = 'game = "spit"\n[contest]\ndeadline = {}\n'


@pytest.fixture
def served(tmp_path):
    """Yield a contest whose sign-up link has three seats."""
    with serving(tmp_path, FILE.format(FUTURE)) as client:
        client.secret = new_secret(client, "--seats", 3)
        yield client


def new_secret(client, *flags):
    """Make a new sign-up link, and return its secret."""
    link = pitspit_json("invite", client.contest.folder, "--signup", *flags)["signup"]["link"]
    address, _, secret = link.partition("#")
    assert address.endswith("/signup")
    return secret


def sign_up(client, name, identifier, **fields):
    """Send the sign-up form."""
    form = {"secret": client.secret, "name": name, "identifier": identifier, **fields}
    return client.ask("/signup", body=form)


def token_of(response):
    """Return the token with which a response signs the browser in."""
    assert response.status == 303, response.text
    return re.search("=([0-9a-f]+);", response.getheader("Set-Cookie"))[1]


def test_a_sign_up_gives_a_link_and_only_the_organiser_sees_the_identifier(served):
    token = token_of(sign_up(served, " Dee  Dee ", "S-4711"))
    assert served.ask("/api/me", token).json["name"] == "Dee Dee"
    assert f"/signin#{token}" in served.ask("/signup", token).text
    assert "/signin#" not in served.ask("/signup", "ana").text
    for who in (None, "ana"):
        assert not any(
            "S-4711" in served.ask(path, who).text for path in ("/", "/signup", "/me", "/organiser")
        )
    assert "S-4711" in served.ask("/organiser", "organiser").text
    assert re.search(r"Dee Dee +S-4711", pitspit("entrants", "list", served.contest.folder).stdout)
    stored = b"".join(path.read_bytes() for path in served.contest.folder.glob("private/contest.sqlite*"))
    assert b"S-4711" in stored and served.secret.encode() not in stored and token.encode() not in stored


def test_bad_names_and_identifiers_are_refused_and_take_no_seat(served):
    token_of(sign_up(served, "Lily 10", "s 1"))
    for name in ("ANA", "\u0430na", "a.n a", "Aná", "Li1y lO", "greedy#2", "Organiser"):
        assert "Choose another name" in sign_up(served, name, "s2").text, name
    for name in ("", "x" * 65, "...", "\u3164", "dee@example.org"):
        assert sign_up(served, name, "s2").status == 400, name
    for identifier in (" ", "9" * 101, "a\x1bb"):
        assert sign_up(served, "Dee", identifier).status == 400, identifier
    taken = sign_up(served, "Dee", "\uff331")
    assert taken.status == 409 and "Lily" not in taken.text
    assert pitspit_json("entrants", "list", served.contest.folder)["signup"]["taken"] == 1


def test_a_browser_gets_a_refused_form_back_with_its_text(served):
    form = {"secret": served.secret, "name": "ana", "identifier": "<s1>"}
    page = served.ask("/signup", body=form, Accept="text/html")
    assert page.status == 409 and "is taken" in page.text and 'value="&lt;s1&gt;"' in page.text


@pytest.mark.parametrize(
    ("name", "identifier", "winners"), [("e{}x", "s{}", 3), ("dee", "s{}", 1), ("e{}x", "s", 1)]
)
def test_people_race_for_the_seats_a_name_or_an_identifier(served, name, identifier, winners):
    def race(number):
        return sign_up(served, name.format(number), identifier.format(number)).status

    with ThreadPoolExecutor(6) as pool:
        statuses = sorted(pool.map(race, range(2, 8)))
    assert statuses == [303] * winners + [409] * (6 - winners)
    assert len(people.entrants(served.contest.database)) == 3 + winners


def test_the_same_form_again_gives_the_same_link_even_when_sign_up_has_closed(served):
    seed = re.search(r'name="seed" value="(\w+)"', served.ask("/signup").text)[1]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: token_of(sign_up(served, "Dee", "s1", seed=seed)), range(2))
    assert token_of(sign_up(served, "Eve", "s2", seed=seed)) != first
    assert sign_up(served, "Dee", "s1", seed="another browser").status == 409
    pitspit("invite", served.contest.folder, "--seats", 0)
    assert first == second == token_of(sign_up(served, "Dee", "s1", seed=seed))


def test_the_organiser_changes_the_seats_and_replaces_and_closes_the_link(served):
    folder = served.contest.folder
    assert sign_up(served, "Dee", "s1", secret="a guess").status == 403
    assert "Seats taken: 0 of 1." in pitspit("invite", folder, "--seats", 1).stdout
    token_of(sign_up(served, "Dee", "s1"))
    assert "All the seats are taken" in sign_up(served, "Eve", "s2").text

    pitspit("entrants", "remove", folder, "Dee", "--reason", "That number is not hers.")
    new = new_secret(served)
    assert sign_up(served, "Eve", "s1").status == 403
    token = token_of(sign_up(served, "Eve", "s1", secret=new))
    assert sign_up(served, "Fay", "s3", secret=new).status == 409

    assert "is closed" in pitspit("invite", folder, "--seats", 0).stdout
    assert sign_up(served, "Fay", "s3", secret=new).status == 403
    assert "no sign-up link" in pitspit("invite", folder, "--seats", 5, status=2).stderr
    assert served.ask("/api/me", token).status == 200


def test_nobody_signs_up_after_the_deadline_or_beyond_the_contest_s_limit(tmp_path):
    with serving(tmp_path, FILE.format(PAST)) as client:
        client.secret = new_secret(client, "--seats", 128)
        assert "The deadline has passed" in sign_up(client, "Dee", "s1").text
        assert pitspit_json("entrants", "list", tmp_path / "cup")["signup"]["seats"] == 125
