"""`pitspit fetch` from a hosted contest, and what the contest's routes for it never send."""

import io
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from referee.games.replay.file import read
from referee.games.replay.notes import encode_notes
from referee.hosting import people
from referee.hosting.routes import record_routes
from referee.tournament.record import layout
from referee.tournament.storage.folder import ResultsFolder
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked
from tests.hosting.hosted import PAST, hosting, until
from tests.hosting.served import serving
from tests.service.test_fetch import GOLDEN, files_in
from tests.service.web_server import web_server


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Yield a contest with two ladders and an unfinished final. Each move in Spit has a note."""
    folder = tmp_path_factory.mktemp("served")
    ladders = unpacked("ladders", folder, "v3-events")
    spit = ladders / "ladder-spit"
    for path in (spit / layout.PUBLIC).rglob("*.replay"):
        replay = read(path)
        names = [replay.seats[move.seat].name for move in replay.moves]
        notes = {number: f"NOTE OF {name}" for number, name in enumerate(names, start=1)}
        notes_path = spit / layout.PRIVATE / layout.notes_name(replay.position.game)
        notes_path.parent.mkdir(parents=True, exist_ok=True)
        notes_path.write_bytes(encode_notes(notes, {}, path.read_bytes()))
    shutil.copytree(GOLDEN / "v1/unfinished", ladders / "final-spit")
    with ResultsFolder(ladders / "final-spit", writable=True) as results:
        results.prepare_to_write(results.record())  # This upgrades its database.
    with serving(folder, 'game = ["pits", "spit"]') as served:
        for name in ("ladder-spit", "ladder-pits", "final-spit"):
            (ladders / name).rename(folder / "cup" / name)
        yield served


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


def authors_of_notes(folder):
    text = "".join(content.decode(errors="replace") for content in files_in(folder).values())
    return set(re.findall(r"(?:NOTE|PRINT) OF (\w+)", text))


@pytest.mark.parametrize("page", ["ladder-spit", "ladder-pits/?bot=ana#games", "ladder-spit/games/3"])
def test_a_ladder_is_fetched_from_any_of_its_pages(served, page, monkeypatch):
    monkeypatch.setattr(record_routes, "FULL_ZIP_BYTES", 3000)  # So the client must ask several times.
    monkeypatch.setenv("PITSPIT_CONTEST_TOKEN", served.tokens["ana"])
    pitspit("fetch", f"{served.address}/{page}", "--out", "out")
    assert files_in("out") == files_in(served.contest.folder / page.split("/")[0] / layout.PUBLIC)


def test_another_page_of_a_contest_gets_the_commands_for_its_events(served):
    for page in ("", f"/signin#{served.tokens['ana']}", "/final-spit/"):
        said = pitspit("fetch", served.address + page, "--out", "out", status=2).stderr
        assert re.findall(rf"pitspit fetch {served.address}/(.*)/ --out", said) == [
            "ladder-pits",
            "ladder-spit",
        ]
        assert served.tokens["ana"] not in said
    assert not Path("out").exists()


def test_nothing_private_or_unpublished_is_sent(served):
    folder = served.contest.folder
    for name in ("../private/results.sqlite", "legs/../../private/lock", "/etc/passwd", "report.html", ""):
        assert served.ask(f"/ladder-spit/record.zip?files={name}").status == 400
    assert served.ask("/ladder-spit/record.zip?files=" + "event.json," * 200 + "event.json").status == 400

    in_open_match = next((folder / "ladder-pits/private").rglob("*.replay"))
    game = int(in_open_match.stem)
    answer = served.ask(
        f"/ladder-pits/record.zip?files={layout.replay_name(game)},legs/003/leg.json,event.json"
    )
    assert "event.json" in answer.text and "replay" not in answer.text and "leg.json" not in answer.text
    assert served.ask(f"/api/notes/ladder-pits?games={game}", "ana").status == 404

    in_open_final = next((folder / "final-spit/public").rglob("*.replay"))
    game = int(in_open_final.stem)
    assert served.ask(f"/final-spit/record.zip?files={layout.replay_name(game)}").status == 404
    assert served.ask(f"/api/notes/final-spit?games={game}", "ana").status == 404


def test_a_token_adds_only_its_owners_notes(served, monkeypatch):
    def fetch(token):
        return pitspit_json("fetch", f"{served.address}/ladder-spit/", "--out", "out", "--token", token)

    monkeypatch.setattr(record_routes, "_FULL_NOTES_BYTES", 1)  # So each answer has only one game.
    replays = served.contest.folder.glob("ladder-spit/public/*/*/*.replay")
    own_games = [path for path in replays if read(path).seats_of("ana")]
    assert fetch(f"{served.address}/signin#{served.tokens['ana']}")["new_notes"] == len(own_games)
    assert authors_of_notes("out") == {"ana"}
    replay = Path("out", layout.replay_name(int(own_games[0].stem)))
    assert "NOTE OF ana" in pitspit("replay", "show", replay, "--notes").stdout
    assert fetch(served.tokens["ana"])["new_notes"] == 0

    assert fetch(served.tokens["bo"])["new_notes"] == 0  # bo has played no game.
    rival = people.invite(served.contest.database, ["greedy"], replacing=True)
    fetch(rival["greedy"])
    shown = pitspit("replay", "show", "out/replays/000/000002.replay", "--notes").stdout
    assert set(re.findall(r"NOTE OF (\w+)", shown)) == authors_of_notes("out") == {"ana", "greedy"}
    pitspit("replay", "verify", "out")
    said = pitspit("fetch", f"{served.address}/ladder-spit/", "--out", "new", "--token", "x", status=2).stderr
    assert "the one that you gave is wrong" in said and not Path("new").exists()


def zip_of(files, compression=zipfile.ZIP_STORED):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return body.getvalue()


def test_a_hostile_contest_chooses_no_path_and_gets_no_token_sent_on(served, tmp_path):
    def fetch(*flags, status):
        return pitspit("fetch", f"{server.address}/ladder-spit/", "--out", "a/out", *flags, status=status)

    record = files_in(served.contest.folder / "ladder-spit/public")
    hostile_zip = zip_of({**record, "../escaped": b"x", "replays/../../escaped": b"x"})
    with web_server() as elsewhere, web_server(answers={"/ladder-spit/record.zip": hostile_zip}) as server:
        fetch(status=0)
        assert files_in("a/out") == record and not list(tmp_path.rglob("escaped"))

        server.answers["/api/me"] = (307, {"Location": f"{elsewhere.address}/api/me"}, b"")
        assert "Your token was not sent there" in fetch("--token", "secret", status=2).stderr
        assert elsewhere.paths == []

        server.answers["/api/me"] = (502, {}, b"")
        assert "secret" not in fetch("--token", "secret", status=3).stderr

        server.answers["/api/me"] = b'{"name": "ana"}'
        for notes in (
            b'{"games": {}}',
            b'{"games": {"0": {"notes": {}, "prints": {}, "logs": {"../x": ""}}}}',
        ):
            server.answers["/api/notes/ladder-spit"] = notes
            fetch("--token", "secret", status=2)

        server.answers["/ladder-spit/record.zip"] = zip_of(record, zipfile.ZIP_BZIP2)  # It could be a bomb.
        fetch(status=2)
    assert files_in("a/out") == record


@pytest.mark.slow
def test_every_copy_of_a_playing_ladder_verifies_and_so_does_the_final(tmp_path):
    def fetch_and_verify(event, *flags):
        fetched = pitspit_json("fetch", f"{hosted.address}/{event}/", "--out", event, *flags)
        assert pitspit_json("replay", "verify", event)["games"] == fetched["games"]
        return fetched

    (tmp_path / "host").mkdir()
    with hosting(tmp_path / "host", ladder_games=100_000, more="ladder_deals = 1") as hosted:
        hosted.invite("ana", "bo")
        assert "has no public games yet" in pitspit("fetch", hosted.address, "--out", "x", status=2).stderr
        hosted.enter("ana")
        until(lambda: "ana" in hosted.ranked())
        hosted.upload("bo", hosted.bot("bo"))
        token = ("--token", hosted.tokens["ana"])
        new_games = []

        def has_grown_often():
            new_games.append(fetch_and_verify("ladder-spit", *token)["new_games"])
            return sum(map(bool, new_games)) >= 5 and "bo" in Path("ladder-spit/standings.csv").read_text()

        until(has_grown_often)
        assert sum(new_games) == pitspit_json("standings", "ladder-spit")["games"]
        shown = pitspit("replay", "show", "ladder-spit/replays/000/000000.replay", "--notes").stdout
        assert "NOTE OF ana" in shown and "PRINT OF ana" in shown
        assert (
            f"pitspit fetch {hosted.address}/ladder-spit/ --out ladder-spit"
            in hosted.ask("/ladder-spit/").text
        )

        hosted.stop()
        hosted.start(deadline=PAST)
        hosted.champion()
        for event in ("ladder-spit", "final-spit"):
            assert fetch_and_verify(event, *token)["games"]
            assert authors_of_notes(event) == {"ana"}
