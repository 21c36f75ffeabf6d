"""Who can get what from a contest in play."""

import re

import pytest

from referee.hosting.contest import Contest
from referee.hosting.database import ContestDatabase
from referee.hosting.downloads.wheel import wheel_name
from referee.hosting.routes.contest_app import contest_application
from referee.service.contest_settings import ContestTerms
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import read_folder
from tests.commands import pitspit
from tests.hosting.hosted import BROKEN, hosting, until

pytestmark = pytest.mark.slow
PEOPLE = None, "bo", "ana", "organiser"
APPEAL = {"event": "ladder-spit", "game": 0, "text": "SECRET OF ana"}
NOBODY = {"name": "nobody", "new_name": "somebody", "until": "none", "reason": "None."}
# Each route, how it is asked for, and what nobody, a rival, the owner and the organiser get.
ROUTES = [
    ("GET /", "/", None, 200, 200, 200, 200),
    ("GET /start", "/start", None, 200, 200, 200, 200),
    ("GET /docs/", "/docs/", None, 200, 200, 200, 200),
    ("GET /docs/{path:path}", "/docs/reference/spit", None, 200, 200, 200, 200),
    ("GET /starters/{language}.zip", "/starters/python.zip", None, 200, 200, 200, 200),
    ("GET /download/", "/download/", None, 200, 200, 200, 200),
    ("GET /download/{name}", f"/download/{wheel_name()}", None, 200, 200, 200, 200),
    ("GET /api/standings", "/api/standings", None, 200, 200, 200, 200),
    ("GET /contest.toml", "/contest.toml", None, 200, 200, 200, 200),
    ("GET /{event}/record.zip", "/ladder-spit/record.zip?files=manifest.txt", None, 200, 200, 200, 200),
    ("GET /{event}/record.zip", "/final-spit/record.zip?files=manifest.txt", None, 404, 404, 404, 404),
    ("GET /api/notes/{event}", "/api/notes/ladder-spit?games=0", None, 401, 200, 200, 403),
    ("GET /signin", "/signin", None, 200, 200, 200, 200),
    ("POST /signin", "/signin", {"token": "a guess"}, 401, 401, 401, 401),
    ("POST /signout", "/signout", {}, 303, 303, 303, 303),
    ("POST /me/appeals", "/me/appeals", APPEAL, 401, 403, 303, 403),
    ("GET /me", "/me", None, 401, 200, 200, 403),
    ("GET /api/me", "/api/me", None, 401, 200, 200, 403),
    ("GET /me/logs/{event}", "/me/logs/ladder-spit", None, 401, 200, 200, 403),
    (
        "GET /me/logs/{event}/{log}",
        "/me/logs/ladder-spit/leg-2-table-0-rotation-0-deal-0",
        None,
        401,
        404,
        200,
        403,
    ),
    ("POST /api/uploads", "/api/uploads?name=bot.txt", b"x", 401, 400, 400, 403),
    ("GET /uploads/{number}", "/uploads/1", None, 401, 404, 200, 200),
    ("GET /api/uploads/{number}", "/api/uploads/1", None, 401, 404, 200, 200),
    ("POST /uploads/{number}/choose", "/uploads/1/choose", {}, 401, 404, 303, 403),
    ("GET /uploads/{number}/file", "/uploads/1/file", None, 401, 404, 200, 200),
    ("GET /api/uploads/{number}/source", "/api/uploads/1/source", None, 401, 404, 200, 403),
    ("GET /editor", "/editor", None, 401, 200, 200, 403),
    ("POST /api/draft", "/api/draft?entrant=ana&revision=0", b"DRAFT OF ana", 401, 401, 200, 403),
    ("GET /api/draft", "/api/draft", None, 401, 200, 200, 403),
    ("GET /api/opponents", "/api/opponents", None, 401, 200, 200, 403),
    ("POST /api/practice", "/api/practice?name=bot.txt", b"x", 401, 400, 400, 403),
    ("GET /practice/{number}", "/practice/1", None, 401, 404, 200, 403),
    ("GET /api/practice/{number}", "/api/practice/1", None, 401, 404, 200, 403),
    ("GET /practice/{number}/games/{game}", "/practice/1/games/1", None, 401, 404, 200, 403),
    ("GET /organiser", "/organiser", None, 401, 403, 403, 200),
    (
        "POST /organiser/appeals/{number}",
        "/organiser/appeals/1",
        {"verdict": "reject", "reason": "No."},
        401,
        403,
        403,
        303,
    ),
    ("GET /organiser/audit", "/organiser/audit", None, 401, 403, 403, 200),
    ("POST /organiser/audit", "/organiser/audit", {"event": "ladder-spit"}, 401, 403, 403, 404),
    ("POST /organiser/final", "/organiser/final", {}, 401, 403, 403, 400),
    ("POST /organiser/uploads/{number}", "/organiser/uploads/1", {}, 401, 403, 403, 409),
    (
        "POST /organiser/{event}/suspensions/{number}",
        "/organiser/ladder-spit/suspensions/0",
        {},
        401,
        403,
        403,
        303,
    ),
    ("GET /signup", "/signup", None, 200, 200, 200, 200),
    ("POST /signup", "/signup", {"secret": "a guess", "name": "dee", "identifier": "1"}, 403, 403, 403, 403),
    ("GET /organiser/invite", "/organiser/invite", None, 401, 403, 403, 200),
    ("POST /organiser/invite", "/organiser/invite", {"names": "ana"}, 401, 403, 403, 200),
    ("POST /organiser/signup", "/organiser/signup", {"action": "close"}, 401, 403, 403, 303),
    ("GET /organiser/entrant", "/organiser/entrant?name=ana", None, 401, 403, 403, 200),
    ("GET /organiser/entrants.csv", "/organiser/entrants.csv", None, 401, 403, 403, 200),
    ("GET /organiser/submissions.zip", "/organiser/submissions.zip", None, 401, 403, 403, 200),
    *(
        (f"POST /organiser/entrant/{action}", f"/organiser/entrant/{action}", NOBODY, 401, 403, 403, 404)
        for action in ("link", "rename", "extend", "disqualify", "remove")
    ),
    *(
        (f"GET /{kind}-spit/{route}", f"/{kind}-spit/{path}", None, *[status] * 4)
        for kind, status in (("ladder", 200), ("final", 404))
        for route, path in (
            ("", ""),
            ("bots/{page}", "bots/ana.html"),
            ("games/{game}", "games/0"),
            ("games/{game}.replay", "games/0.replay"),
        )
    ),
]


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """Yield a running contest in which ana and bo are on the ladder."""
    with hosting(tmp_path_factory.mktemp("access")) as hosted:
        hosted.invite("ana", "bo", "cy")
        for name in ("ana", "bo"):
            hosted.enter(name)
            until(lambda name=name: name in hosted.ranked())
        hosted.practised("ana", hosted.bot("ana"), "bo")
        yield hosted


def test_the_table_holds_every_route(tmp_path):
    contest = Contest(tmp_path, ContestDatabase(tmp_path), "", ContestTerms(), {"spit": None}, None, None, ())
    routes = contest_application(contest, None, None, print).routes
    assert {f"{method} {route.path}" for route in routes for method in route.methods - {"HEAD"}} == {
        row[0] for row in ROUTES
    }


def body_sent_by(body, who):
    """Return the body that this person sends. A refused appeal comes back, so only ana types her secret."""
    return {**APPEAL, "text": f"SECRET OF {who}"} if body == APPEAL else body


def test_every_route_as_nobody_a_rival_the_owner_and_the_organiser(hosted):
    seen = dict.fromkeys(PEOPLE, "")
    for _, path, body, *statuses in ROUTES:
        answers = [hosted.ask(path, who, body_sent_by(body, who), Accept="text/html") for who in PEOPLE]
        assert [answer.status for answer in answers] == statuses, path
        for who, answer in zip(PEOPLE, answers, strict=True):
            if path.endswith(("/file", "/source")) and answer.status == 200:
                assert "class Talking" in answer.text  # These two routes show an entrant their own code.
                continue
            if (path, who) == ("/organiser/submissions.zip", "organiser"):
                assert "ana.zip" in answer.text  # The organiser can take the bots' files out.
                continue
            seen[who] += answer.text
            assert "<i>" not in answer.text or path.startswith(("/api/", "/download/pitspit"))
    words = {who: set(re.findall(r"(\w+) OF ana", text)) for who, text in seen.items()}
    assert words == {
        None: set(),
        "bo": set(),
        "ana": {"PRINT", "NOTE", "SECRET", "DRAFT"},
        "organiser": {"PRINT", "SECRET"},
    }
    assert not any("class Talking" in text or str(hosted.dir) in text for text in seen.values())


def test_a_form_from_another_site_changes_nothing(hosted):
    signed = hosted.ask("/signin", body={"token": hosted.links["bo"]}, Origin=hosted.address)
    cookie = signed.getheader("Set-Cookie")
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    own, form = {"Cookie": cookie.partition(";")[0]}, {**APPEAL, "game": hosted.games_of("bo")[0]}
    for foreign in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec_Fetch_Site": "same-site"}):
        for line, path, *_ in (row for row in ROUTES if row[0].startswith("POST")):
            assert "another site" in hosted.ask(path, body=form, **own, **foreign).text, line
    assert "SECRET" not in hosted.ask("/me", **own).text
    assert hosted.ask("/me/appeals", body=form, Origin=hosted.address, **own).status == 303


def test_a_new_token_ends_the_old_and_only_hashes_are_stored(hosted):
    old = hosted.tokens["cy"]
    assert "CY looks too much like cy" in pitspit("invite", hosted.dir, "CY", status=2).stderr
    hosted.invite("cy")
    assert [hosted.ask("/api/me", who).status for who in (old, "cy")] == [401, 200]
    stored = b"".join(path.read_bytes() for path in hosted.dir.glob("private/contest.sqlite*"))
    assert b"ana" in stored and not any(token.encode() in stored for token in hosted.tokens.values())


def test_submit_sends_waits_and_exits_as_it_does_for_a_folder(hosted, tmp_path):
    def submit(source, status, *flags):
        (tmp_path / "any.py").write_text(source)
        return pitspit("submit", "any.py", "--to", hosted.address, *flags, cwd=tmp_path, status=status)

    token, playing = ("--token", hosted.tokens["bo"]), hosted.ranked()["bo"]
    failed = submit(BROKEN, 1, *token).stdout
    assert "bo fails the check." in failed and "  | <b>it fell over</b>" in failed
    refused = submit(BROKEN, 2, "--token", "wrong").stderr
    assert "needs your token" in refused and "the one that you gave is wrong" in refused
    again = submit(hosted.bot("bo"), 0, *token)
    assert "It is now your entry" in again.stdout and "Received as upload" in again.stderr
    assert "It was your entry already" in submit(hosted.bot("bo"), 0, *token).stdout
    until(lambda: hosted.ranked().get("bo") == again.stdout.split()[-1] != playing)
    assert hosted.ask("/uploads/2/choose", "bo", {}).status == 303
    until(lambda: hosted.ranked().get("bo") == playing)


def test_a_ruling_ends_a_match_that_is_stuck_and_the_others_play_on(hosted):
    folder = hosted.dir / "ladder-spit"
    hosted.idle_ladder()
    hosted.gate("bo").touch()
    uncounted = read_folder(folder).standings.uncounted
    counting = [game for game in hosted.games_of("bo") if game not in uncounted]
    pitspit("void", folder, *counting, "--reason", "A stall.")  # So bo wants games again.
    stuck = until(lambda: open_matches_with(folder, "bo"))[0]
    assert hosted.ask(f"/ladder-spit/games/{stuck.first_game}", "bo").status == 404
    hosted.enter("cy", "Random")

    pitspit("disqualify", folder, "bo", "--reason", "It stalls.")
    until(lambda: hosted.ranked().keys() == {"greedy", "ana", "cy"})
    by_rating = sorted(hosted.idle_ladder()["standings"], key=lambda row: -row["rating"])
    assert [row["ladder_rank"] for row in by_rating] == sorted(row["ladder_rank"] for row in by_rating)
    pitspit("replay", "verify", folder)


def open_matches_with(folder, bot):
    with ResultsFolder(folder) as results:
        matches = results.ladder.open_matches()
        versions = results.record().versions
    return [match for match in matches if bot in [versions[version].name for version in match.versions]]
