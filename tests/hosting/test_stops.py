"""A contest that is killed at each stage."""

import io
import signal
import zipfile

import pytest

from referee.tournament.storage.folder import ResultsFolder
from tests.commands import pitspit, pitspit_json
from tests.hosting.hosted import FUTURE, PAST, hosting, until

pytestmark = pytest.mark.slow
# Each build of this bot prints a different BUILD line.
STAMPED = """
run = "python bot.py"
build = "while [ -e '{gate}' ]; do sleep 0.1; done; echo \\"print('BUILD $$ $(date +%N)')\\" > stamp.py"
"""


def stamped_zip(hosted, name):
    """Return a zipped bot that says which build it is. Its build waits at the gate named build."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("bot.toml", STAMPED.format(gate=hosted.gate("build")))
        archive.writestr("bot.py", "import stamp\n" + hosted.bot(name))
    return content.getvalue()


def builds_that_played(hosted, name):
    """Return the different BUILD lines in this bot's logs."""
    logs = hosted.dir.glob(f"*/private/logs/{name}/*.log")
    return {line for log in logs for line in log.read_text().splitlines() if line.startswith("BUILD")}


def test_after_kill_9_in_an_upload_a_check_a_leg_and_the_final_every_receipt_is_honoured(
    tmp_path, monkeypatch
):
    def kill_and_start(**terms):
        hosted.stop(signal.SIGKILL)
        monkeypatch.setenv("PITSPIT_CACHE", str(tmp_path / f"cache-{hosted.process.pid}"))
        hosted.start(**terms)

    with hosting(tmp_path, game='["spit", "pits"]') as hosted:
        hosted.invite("ana", "bo")
        hosted.gate("build").touch()
        receipt = hosted.upload("ana", stamped_zip(hosted, "ana"), "ana.zip").json
        until(lambda: hosted.status_of("ana", receipt["id"]) == "checking")
        half = hosted.begin_upload("bo", hosted.bot("bo").encode())
        until(lambda: any(hosted.dir.glob("private/scratch/*/upload")))
        kill_and_start()
        half.close()
        assert hosted.ask("/api/me", "bo").json["uploads"] == [] and not any(
            hosted.dir.glob("private/scratch/*/upload")
        )
        hosted.gate("build").unlink()
        (build,) = {
            line for line in hosted.checked("ana", receipt["id"])["log"].splitlines() if "BUILD" in line
        }
        until(lambda: all(hosted.ranked(game).get("ana") == receipt["sha256"] for game in ("spit", "pits")))

        hosted.gate("ana").touch()
        hosted.enter("bo", "Random")
        until(lambda: "More games are being played" in hosted.ask("/").text)
        kill_and_start()
        hosted.gate("ana").unlink()
        until(lambda: all("bo" in hosted.ranked(game) for game in ("spit", "pits")))

        hosted.gate("ana").touch()
        kill_and_start(deadline=PAST)
        until((hosted.dir / "final-spit").exists)
        with ResultsFolder(hosted.dir / "final-spit") as results:
            assert results.event.commitment in hosted.ask("/").text and results.database.game_count() == 0
        assert hosted.upload("bo", "late").status == hosted.ask("/uploads/2/choose", "bo", {}).status == 403
        kill_and_start()
        hosted.gate("ana").unlink()
        assert hosted.champion()

    events = sorted(hosted.dir.glob("*-*"))
    assert builds_that_played(hosted, "ana") == {build} and len(events) == 4
    for folder in events:
        pitspit("replay", "verify", folder)
    final = pitspit_json("standings", hosted.dir / "final-spit")
    assert final["commitment"] == results.event.commitment and set(final["playoff"]["order"]) == {"ana", "bo"}
    assert {row["bot"]: row["sha256"] for row in final["standings"]}["ana"] == receipt["sha256"]
    pitspit("publish", *events[:2], "--out", tmp_path / "site")
    for change, cause in [
        ({"deadline": FUTURE}, "cannot be moved to a later time"),
        ({"game": '"spit"'}, "pits cannot be dropped"),
    ]:
        (tmp_path / "cup.toml").write_text(hosted.file.format(**hosted.terms | change))
        assert (
            cause in pitspit("host", "cup.toml", "--dir", "cup", "--listen", 0, cwd=tmp_path, status=2).stderr
        )
