"""Removing, renaming and extending entrants, and getting their results and their bots."""

import csv
import io
import re
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from referee.bots.packages.gathering import gather
from referee.hosting import entrant_changes, people, uploads
from referee.hosting.database import SCHEMA_VERSION, ContestDatabase
from referee.hosting.deadline import stored_deadline
from referee.hosting.phase import Phase, contest_phase, finalists
from referee.play.checking.report import CheckReport
from referee.tournament.storage.folder import ResultsFolder
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked
from tests.hosting.hosted import FUTURE, PAST, hosting, until
from tests.hosting.served import check_next, serving
from tests.hosting.test_access import open_matches_with
from tests.hosting.test_phase import DEADLINE, FILE, MINUTE, clock, contest, file, heading, moment, run_at

__all__ = ["clock", "contest", "file"]  # These are fixtures.
REASON = ("--reason", "Left the course.")
BROWSER = {"Accept": "text/html"}


@pytest.fixture
def served(tmp_path):
    """Yield a contest of both games that checks nothing by itself."""
    with serving(tmp_path, f'game = ["pits", "spit"]\n[contest]\ndeadline = {FUTURE}') as client:
        yield client


def entrants(client, command, *arguments, **expected):
    """Run one of the `entrants` commands on a served contest."""
    return pitspit("entrants", command, client.contest.folder, *arguments, **expected)


def pass_bot(client, name, games=("pits", "spit")):
    """Upload a script, store its package, and mark it as passed in these games."""
    client.upload(name, f"# {name} {games}")
    database = client.contest.database
    upload = uploads.start_next_check(database, 0)
    path = uploads.upload_path(database, upload.sha256, upload.file_name)
    (entry,) = gather([str(path)], client.contest.store).entries
    uploads.finish_check(database, upload, CheckReport(name), "", replace(entry, name=name, games=games))


# Removing


def test_a_removal_ends_the_token_and_the_queue_and_the_next_owner_of_the_name_sees_nothing(served):
    database = served.contest.database
    served.upload("ana", "one")
    being_checked = uploads.start_next_check(database, 0)
    served.upload("ana", "two")
    on_its_way = served.begin_upload("ana", b"three")
    until(lambda: any(served.contest.scratch.iterdir()))
    entrants(served, "extend", "ana", "--until", "2101-01-01 00:00 UTC")

    entrants(served, "remove", "ana", *REASON)
    assert served.ask("/api/me", "ana").status == 401 and uploads.queue(database) == []
    assert "already removed" in entrants(served, "remove", "ana", *REASON, status=2).stderr
    token = people.invite(database, ["ana"], replacing=False)["ana"]
    on_its_way.send(b"e")
    assert on_its_way.getresponse().status == 403
    on_its_way.close()
    uploads.finish_check(database, being_checked, CheckReport("ana"), "her log", None)
    me = served.ask("/api/me", token).json
    assert me["uploads"] == [] and me["deadline"].startswith("2100")
    assert [served.ask("/uploads/1", who).status for who in (token, "organiser")] == [404, 200]


def test_a_removed_bot_is_no_finalist_and_its_name_is_never_used_again(served, tmp_path):
    for name in ("ana", "bo", "cy"):
        pass_bot(served, name)
    entrants(served, "remove", "ana", *REASON)
    assert [entry.name for entry in finalists(served.contest, "spit")] == ["bo", "cy"]
    assert "Ana" in pitspit("invite", served.contest.folder, "Ana", status=2).stderr
    (tmp_path / "class.csv").write_text("name\nana\ndee")
    roster = "invite", served.contest.folder, "--roster", tmp_path / "class.csv"
    assert '--skip "ana"' in pitspit(*roster, status=2).stderr
    pitspit(*roster, "--skip", "ana")
    assert "ana was removed" in entrants(served, "rename", "dee", "ana", status=2).stderr
    listing = pitspit_json("entrants", "list", served.contest.folder)
    assert [entrant["name"] for entrant in listing["entrants"]] == ["bo", "cy", "dee"]
    assert [(each["name"], each["reason"]) for each in listing["removed"]] == [("ana", "Left the course.")]


def test_a_contest_of_schema_2_is_upgraded_and_a_removal_needs_no_host(tmp_path):
    folder = unpacked("ladders", tmp_path, "v3-events")
    with closing(sqlite3.connect(folder / "private/contest.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
        people_before = connection.execute("SELECT name, token_sha256 FROM people").fetchall()
    (entry,) = uploads.chosen_entries(database := ContestDatabase(folder), "spit")
    assert database.version == SCHEMA_VERSION
    assert [tuple(row) for row in database.rows("SELECT name, token_sha256 FROM people")] == people_before
    listing = {each["name"]: each for each in pitspit_json("entrants", "list", folder)["entrants"]}
    assert listing[entry.name]["games"]["spit"]["ladder_games"] > 0

    removed = pitspit_json("entrants", "remove", folder, entry.name, *REASON)
    assert sorted(removed["events"]) == ["ladder-pits", "ladder-spit"]
    for event in removed["events"]:
        assert pitspit_json("replay", "verify", folder / event)["removed"] == [entry.name]
    for flags in ([], ["--undo"]):
        ruling = pitspit("disqualify", folder / "ladder-spit", entry.name, *REASON, *flags, status=2)
        assert "was removed from the contest" in ruling.stderr


@pytest.mark.slow
def test_a_removal_ends_a_stuck_match_and_later_takes_a_bot_out_of_a_running_final(tmp_path):
    with hosting(tmp_path, game='"spit"', bots="[]", more="playoff_top = 0") as hosted:
        hosted.invite("ana", "bo", "cy", "dee")
        for name in ("ana", "cy", "dee"):
            hosted.enter(name)
        hosted.idle_ladder()
        ladder = hosted.dir / "ladder-spit"
        hosted.stop()
        hosted.start(ladder_games=1000)
        hosted.enter("bo")
        hosted.gate("bo").touch()
        until(lambda: open_matches_with(ladder, "bo"))
        pitspit("entrants", "remove", hosted.dir, "bo", *REASON)
        until(lambda: not open_matches_with(ladder, "bo") and "bo" not in hosted.ranked())

        hosted.stop()
        hosted.gate("cy").touch()
        hosted.start(deadline=PAST, ladder_games=4)
        final = hosted.dir / "final-spit"
        until(final.exists)
        assert "not over" in pitspit("entrants", "list", hosted.dir).stderr
        pitspit("entrants", "remove", hosted.dir, "cy", *REASON)
        assert "cy" not in hosted.champion()
        assert "disqualif" not in hosted.ask("/").text.lower()
        with ResultsFolder(final) as results:
            assert sorted(results.record().known) == ["ana", "cy", "dee"]
    assert pitspit_json("replay", "verify", final)["removed"] == ["cy"]
    assert pitspit_json("replay", "verify", ladder)["removed"] == ["bo", "cy"]


# Renaming


def test_a_rename_keeps_the_link_uploads_and_extension_until_an_upload_passes(served):
    served.upload("ana", "one")
    check_next(served.contest, games=())
    served.upload("ana", "two")
    entrants(served, "extend", "ana", "--until", "2101-01-01 00:00 UTC")
    assert "look too much alike" in entrants(served, "rename", "ana", "BO", status=2).stderr
    assert "Did you mean ana?" in entrants(served, "rename", "Anna", "Ace", status=2).stderr
    entrants(served, "rename", "ana", "Ace")
    me = served.ask("/api/me", "ana").json
    assert (me["name"], len(me["uploads"]), me["deadline"][:4]) == ("Ace", 2, "2101")
    assert list(stored_deadline(served.contest.database).extensions) == ["Ace"]

    uploads.start_next_check(served.contest.database, 0)
    assert "being checked" in entrants(served, "rename", "Ace", "Ada", status=2).stderr
    uploads.requeue(served.contest.database)
    assert check_next(served.contest) == "Ace"
    assert "has passed its check" in entrants(served, "rename", "Ace", "Ada", status=2).stderr


# Extending


def test_an_extension_opens_a_closed_contest_for_one_entrant_alone(tmp_path):
    with serving(tmp_path, FILE.format(PAST)) as client:
        until(lambda: heading(client) == "There is no final")
        entrants(client, "extend", "ana", "--until", "2100-01-01 23:59 AoE")
        assert heading(client) == "The final has not begun"
        assert [client.upload(who, "x").status for who in ("ana", "bo")] == [201, 403]
        deadlines = [client.ask("/api/me", who).json["deadline"] for who in ("ana", "bo")]
        assert deadlines == ["2100-01-01T23:59:00-12:00", "2000-01-01T00:00:00+00:00"]
        for path in ("/", "/me"):
            assert re.search("Uploads close <time[^>]*2100-01-02", client.ask(path, "ana").text)
            assert re.search("Uploads closed <time[^>]*2000-01-01", client.ask(path, "bo").text)
        assert "waits until the last extension ends" in client.ask("/organiser", "organiser").text
        check_next(client.contest)
        assert client.ask("/uploads/1/choose", "ana", {}).status == 303

        entrants(client, "extend", "ana", "--until", "none")
        until(lambda: heading(client) == "There is no final")
        assert client.upload("ana", "y").status == 403


@pytest.mark.parametrize(
    ("until_text", "cause"),
    [
        ("2101-01-01 17:00", "time zone"),
        ("01/02/2101 17:00 UTC", "not a date and a time"),
        ("9999-12-31 23:59 AoE", "cannot be used"),
        ("2101-01-01 17:00 " + "x" * 100, "more than 100 characters"),
        ("2001-01-01 17:00 UTC", "in the past"),
        ("2099-01-01 17:00 UTC", "not after the contest's deadline"),
    ],
)
def test_a_time_that_gives_no_extension_is_refused(tmp_path, until_text, cause):
    pitspit("invite", tmp_path / "cup", "ana")
    ContestDatabase(tmp_path / "cup").set_fact("deadline", {"at": FUTURE})
    assert (
        cause
        in pitspit("entrants", "extend", tmp_path / "cup", "ana", "--until", until_text, status=2).stderr
    )


@pytest.mark.parametrize(("last_minute_up", "phase"), [(59, Phase.TOO_FEW_BOTS), (30, Phase.HELD)])
def test_the_final_waits_for_an_extension_and_is_held_if_the_server_was_down_at_its_end(
    contest, clock, last_minute_up, phase
):
    people.invite(contest.database, ["ana", "bo"], replacing=True)
    entrant_changes.extend(contest.database, "ana", moment(DEADLINE + 60 * MINUTE))
    for minute in [*range(-20, last_minute_up, 4), last_minute_up]:
        run_at(contest, clock(minute))
    phases = [contest_phase(contest, entrant=name) for name in (None, "ana", "bo")]
    assert phases == [Phase.EXTENDED, Phase.OPEN, Phase.EXTENDED]
    run_at(contest, clock(61))
    assert contest_phase(contest, entrant="ana") is phase


def test_no_extension_once_a_final_has_begun(served):
    (served.contest.folder / "final-spit").mkdir()
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    assert "final has begun" in entrants(served, "extend", "ana", "--until", tomorrow, status=2).stderr


# Results and bots


def test_the_bots_of_each_game_get_safe_names_that_a_tournament_takes(served, tmp_path):
    names = ["../up", "_up", "CON", "Ana Núñez"]
    assert "nothing to download" in entrants(served, "download", "--out", tmp_path / "bots", status=2).stderr
    served.tokens |= people.invite(served.contest.database, names, replacing=True)
    for name in names:
        pass_bot(served, name)
    pass_bot(served, "CON", games=("spit",))
    printed = entrants(served, "download", "--out", tmp_path / "bots").stdout
    assert "../up is not a safe file name" in printed and "Núñez" not in printed

    for game in ("pits", "spit"):
        gathered = gather([str(tmp_path / "bots" / game)], tmp_path / "store").entries
        playing = {
            entry.name: entry.sha256 for entry in uploads.chosen_entries(served.contest.database, game)
        }
        file_names = {"../up": "_up#2", "CON": "_CON"}
        assert {entry.name: entry.sha256 for entry in gathered} == {
            file_names.get(name, name): sha256 for name, sha256 in playing.items()
        }
    assert "not empty" in entrants(served, "download", "--out", tmp_path / "bots", status=2).stderr

    with closing(served.connect()) as connection:
        headers = {"Authorization": f"Bearer {served.tokens['organiser']}"}
        connection.request("GET", "/organiser/submissions.zip", headers=headers)
        archive = zipfile.ZipFile(io.BytesIO(connection.getresponse().read()))
    assert len(archive.namelist()) == 8
    assert all(archive.read(name) == (tmp_path / "bots" / name).read_bytes() for name in archive.namelist())


def test_the_list_gives_each_state_and_the_page_sends_the_same_table(served):
    people.invite(served.contest.database, ["=1+1"], replacing=True)
    pass_bot(served, "ana")
    for name in ("ana", "bo"):
        served.upload(name, "broken")
        check_next(served.contest, games=())
    served.upload("cy", "waiting")
    text = entrants(served, "list", "--csv").stdout
    rows = list(csv.DictReader(text.splitlines()))
    assert [(row["name"], row["state"], row["uploads"], row["pits_final_place"]) for row in rows] == [
        ("'=1+1", "no upload", "0", ""),
        ("ana", "playing", "2", ""),
        ("bo", "failing", "1", ""),
        ("cy", "checking", "1", ""),
    ]
    assert served.ask("/organiser/entrants.csv", "organiser").text == f"\ufeff{text}"


def test_a_folder_that_holds_no_contest_is_refused_and_not_created(tmp_path):
    assert "not a contest's folder" in pitspit("entrants", "list", tmp_path / "typo", status=2).stderr
    assert not (tmp_path / "typo").exists()


# The organiser's forms


def test_a_double_click_on_the_organiser_s_page_shows_links_that_work(served):
    def links(path, **form):
        page = served.ask(path, "organiser", {"seed": "from the page", **form}, **BROWSER)
        return re.findall(r"<pre>\S+#(\w+)</pre>", page.text)

    invited = [links("/organiser/invite", names="dee\r\n\r\nANA\r\n") for _ in range(2)]
    replaced = [links("/organiser/entrant/link", name="bo") for _ in range(2)]
    assert invited[0] == invited[1] and replaced[0] == replaced[1]
    assert [served.ask("/api/me", token).json["name"] for token in invited[0] + replaced[0]] == ["dee", "bo"]
    assert [served.ask("/api/me", who).status for who in ("ana", "bo")] == [200, 401]
    for path, form in (
        ("rename", {"name": "cy", "new_name": "Cyd"}),
        ("remove", {"name": "bo", "reason": "x"}),
    ):
        assert [served.ask(f"/organiser/entrant/{path}", "organiser", form).status for _ in range(2)] == [
            303
        ] * 2


@pytest.mark.parametrize(
    ("path", "form", "cause", "kept"),
    [
        ("invite", {"names": "dee\ndee@example.org"}, "email addresses", "dee&#10;dee@example.org"),
        ("signup", {"action": "new", "seats": "500"}, "from 1 to 128", "Create the link"),
        ("entrant/extend", {"name": "ana", "until": "Friday"}, "not a date", 'value="Friday"'),
        ("entrant/rename", {"name": "ana", "new_name": "Bo"}, "too much alike", 'value="Bo"'),
        ("entrant/disqualify", {"name": "ana", "reason": "A copy."}, "has a bot", 'value="A copy."'),
        ("entrant/remove", {"name": "ana", "reason": " "}, "Give a reason", "Remove</button>"),
    ],
)
def test_a_refused_form_comes_back_with_the_cause_and_its_text(served, path, form, cause, kept):
    page = served.ask(f"/organiser/{path}", "organiser", form, **BROWSER)
    assert page.status in (400, 409) and cause in page.text and kept in page.text
    assert people.entrants(served.contest.database) == ["ana", "bo", "cy"]
