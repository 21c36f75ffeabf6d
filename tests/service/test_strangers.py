"""Strangers' zips in a real tournament."""

import hashlib
import json
import os
import shutil
import socket
import uuid
from pathlib import Path

import pytest

from referee.bots.runtime.log import prints_of_game
from referee.games.replay.file import read
from referee.tournament.record.layout import replay_name
from tests.bots.bot_files import need_sandbox, write_files, write_zip
from tests.commands import pitspit, pitspit_json
from tests.service.bots import ONE_SHORT_DEAL, by_bot, files, script, source

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("sandboxed", [True, False], ids=["in the sandbox", "with no sandbox"])
def test_trespassing_works_only_with_no_sandbox(tmp_path, sandboxed):
    need_sandbox()
    mark, out = uuid.uuid4().hex, tmp_path / "results"
    home = write_files(tmp_path / "home", {"canary": "canary"})
    rival = write_files(tmp_path / "rival", files(run=f"python bot.py {mark}") | {"canary": "canary"})
    canaries = {"results": out / "public/commitment.txt", "rival": rival / "canary", "home": home / "canary"}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        targets = {
            "canaries": canaries,
            "port": listener.getsockname()[1],
            "rival's argument": mark,
            "note": tmp_path / "notes/note",
        }
        code = Path(__file__).with_name("trespasser.py").read_text()
        bot = write_zip(
            tmp_path / "probe.zip", files(code) | {"targets.json": json.dumps(targets, default=str)}
        )
        flags = [*ONE_SHORT_DEAL, *["--no-sandbox"] * (not sandboxed)]
        results = pitspit_json(
            "tournament", "spit", bot, rival, "--out", out, *flags, env={"HOME": str(home)}
        )

    assert by_bot(results)["probe"]["forfeits"] == 0
    logs = sorted(out.glob("private/logs/probe/*.log"))
    first, second = (
        json.loads(prints_of_game(log.read_text(), replay_name(n))) for n, log in enumerate(logs)
    )
    assert len(second) == 8 and second == dict.fromkeys(second, not sandboxed)
    assert first == {name: worked and not name.startswith("note") for name, worked in second.items()}


@pytest.mark.parametrize("flags", [(), ("--no-sandbox",)])
def test_bots_over_a_limit_forfeit_and_the_tournament_goes_on(tmp_path, flags):
    need_sandbox()
    greed = {
        "memory_limit": 'self.kept = b"x" * 400_000_000',
        "process_limit": 'self.kept = [subprocess.Popen(["sleep", "60"]) for _ in range(12)]',
    }
    for name, act in greed.items():
        write_zip(tmp_path / f"entries/{name}.zip", files(source(f"{act}\ntime.sleep(0.02)")))
    limits = ("--set", "limits.memory_mb=128", "--set", "limits.processes=4", "--set", "time.move_ms=60000")
    bots, out = (tmp_path / "entries", "greedy"), tmp_path / "results"
    results = pitspit_json("tournament", "spit", *bots, "--out", out, *ONE_SHORT_DEAL, *limits, *flags)

    greedy = by_bot(results)["greedy"]
    assert (results["games"], greedy["score"], greedy["forfeits"]) == (6, 1, 0)
    replays = map(read, out.rglob("*.replay"))
    causes = {(game.seats[e.seat].name, e.cause) for game in replays for e in game.moves if e.cause}
    assert causes == {(name, name) for name in greed}


def test_a_folder_of_collected_zips(tmp_path):
    need_sandbox()
    folder = tmp_path / "collected"
    ann = write_zip(folder / "ann.zip", files(name="starter", author="Ann"))
    wrapped = {
        f"Mon Robot é\\{name.replace('bot.toml', 'Bot.TOML')}": text
        for name, text in files(name="starter", author="Bob").items()
    }
    bob = write_zip(folder / "bob.zip", wrapped | {"__MACOSX/._bot.py": "", ".DS_Store": ""})
    shutil.copy(ann, folder / "copycat.zip")
    (folder / "torn.zip").write_bytes(ann.read_bytes()[:100])
    write_zip(folder / "escapes.zip", files() | {"../outside": ""})
    write_zip(folder / "unbuilt.zip", files(build="echo no compiler; false"))
    write_zip(folder / "crashes.zip", files(source(before="import absent")))
    write_zip(folder / "lists pits.zip", files(games=["pits"]))
    write_zip(folder / "plays pits.zip", {"lone.py": source(games=["pits"])})
    done = pitspit("tournament", "spit", folder, "--out", tmp_path / "results", *ONE_SHORT_DEAL, "--json")

    results = json.loads(done.stdout)
    hashes = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in (ann, bob)}
    assert {name: (row["author"], row["sha256"], row["games"]) for name, row in by_bot(results).items()} == {
        "ann": ("Ann", hashes[ann], 4),
        "bob": ("Bob", hashes[bob], 4),
        "copycat": ("Ann", hashes[ann], 4),
    }
    reasons = {
        "torn": "not a zip",
        "escapes": "../outside leads outside",
        "unbuilt": "failed with exit status 1",
        "crashes": "exited with status 1",
        "lists pits": "does not play spit",
        "plays pits": "does not play spit",
    }
    left_out = {row["bot"]: row["reason"] for row in results["left_out"]}
    assert left_out.keys() == reasons.keys()
    assert all(reasons[name] in reason for name, reason in left_out.items()), left_out
    for told in ("ann and copycat are identical files", "| no compiler", "No module named 'absent'"):
        assert told in done.stderr


def test_with_no_sandbox_to_be_had_only_ones_own_bots_run(tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("rm", "chmod"):
        os.symlink(shutil.which(name), tools / name)
    own, stranger = script(tmp_path, source(games=["spit"])), write_zip(tmp_path / "stranger.zip", files())

    def run(*arguments, status=0):
        return pitspit(*arguments, status=status, env={"PATH": str(tools)}, cwd=tmp_path).stderr

    for command in (
        ("tournament", "spit", own, "greedy", *ONE_SHORT_DEAL),
        ("submit", own, "--to", "entries"),
    ):
        warnings = [line for line in run(*command).splitlines() if "sandbox" in line]
        assert len(warnings) == 1 and warnings[0].startswith("warning: Your bots run with no sandbox.")
    with_zip = ("tournament", "spit", stranger, "greedy", "--out", "zips", *ONE_SHORT_DEAL)
    for command in (with_zip, ("check", stranger)):
        assert "pass --no-sandbox" in run(*command, status=2)
    assert not (tmp_path / "zips").exists()
    assert "sandbox" not in run(*with_zip, "--no-sandbox")


def test_the_standings_give_the_hash_of_an_entry_that_names_no_author(tmp_path):
    entry = write_zip(tmp_path / "lone.zip", {"lone.py": source(games=["spit"])})
    flags = "--out", tmp_path / "results", "--no-sandbox", *ONE_SHORT_DEAL
    printed = pitspit("tournament", "spit", entry, "greedy", *flags).stdout
    assert hashlib.sha256(entry.read_bytes()).hexdigest()[:12] in printed
