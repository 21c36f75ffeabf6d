"""A bot's process goes on from batch to batch, but never to a deal that it has met."""

import re
import time
from collections import defaultdict

import psutil
import pytest

from referee.bots.runtime import process_pool
from referee.games.replay.file import read
from tests.bots.bot_files import write_files
from tests.commands import pitspit, pitspit_json
from tests.processes import run_in_background, wait_until

pytestmark = pytest.mark.slow

SHORT = "--set", "rules.max_layouts=1", "--set", "spit.thinking=ignored", "--seed", "reuse"
TELLER = """import json, os, sys, time
me, games = os.urandom(8).hex(), 0
{before}
for message in map(json.loads, sys.stdin):
    if message["type"] == "game_start":
        games += 1
        print("game", me, message["seed"], message["game_id"], file=sys.stderr)
        {on_start}
        print('{{"ready": true}}')
    elif message["type"] == "question":
        print(json.dumps({{"question_id": message["question_id"], "move": 0}}))
    elif message["type"] == "game_end":
        {on_end}
print("goodbye", me)
"""


def teller(folder, before="", on_start="pass", on_end="pass"):
    code = TELLER.format(before=before, on_start=on_start, on_end=on_end)
    return write_files(
        folder / "teller", {"bot.py": code, "bot.toml": 'protocol = "stdio"\nrun = "python bot.py"'}
    )


def processes(logs, replays):
    """Return a list for each process: the name, key, id and log of each game that it began."""
    by_seed = {
        seat.seed: replay.key for replay in map(read, replays.rglob("*.replay")) for seat in replay.seats
    }
    found = defaultdict(list)
    for log in logs.glob("*/*.log"):
        for me, seed, game_id in re.findall(r"^game (\w+) (\d+) (\d+)", log.read_text(), re.MULTILINE):
            found[me].append((log.parent.name, by_seed.get(int(seed), seed), int(game_id), log.name))
    return list(found.values())


def assert_fresh(found):
    """Check that each process served one bot, saw no deal twice, and did not play too many games."""
    for games in found:
        names, keys, ids, _ = zip(*games, strict=True)
        assert (
            len(set(names)) == 1
            and len(set(keys)) == len(set(ids)) == len(games) <= process_pool.MAX_GAMES_PER_PROCESS
        )


def test_a_process_serves_one_name_and_no_key_twice_and_each_batch_has_its_log(tmp_path):
    bot, out = teller(tmp_path), tmp_path / "out"
    pitspit(
        "tournament",
        "spit",
        *(f"{name}={bot}" for name in "abcd"),
        "--deals",
        2,
        *SHORT,
        "--jobs",
        1,
        "--out",
        out,
    )
    assert_fresh(found := processes(out / "private/logs", out))
    assert [(len(games), len({log for *_, log in games})) for games in found] == [(6, 3)] * 8
    assert sum(log.read_text().count("goodbye") for log in out.glob("private/logs/*/*.log")) == 8


HELD_UP = """import time
from multiprocessing.connection import Connection

def send(self, message, usual=Connection.send):
    usual(self, message)
    time.sleep(1 if message is None else 0)

Connection.send = send
"""


def test_logs_are_whole_at_the_end_though_the_worker_is_held_up_after_its_last_job(tmp_path):
    bot, out = teller(tmp_path, before="print('chatter ' * 10_000, file=sys.stderr)"), tmp_path / "out"
    env = {"PYTHONPATH": str(write_files(tmp_path / "site", {"sitecustomize.py": HELD_UP}))}
    flags = "--deals", 1, *SHORT, "--set", "limits.log_kb=16", "--jobs", 1, "--out", out
    pitspit("tournament", "spit", f"a={bot}", f"b={bot}", *flags, env=env)
    logs = [log.read_text() for log in out.glob("private/logs/*/*.log")]
    assert [("was cut at 16 KiB" in log, log.count("goodbye")) for log in logs] == [(True, 1)] * 4


def test_in_compare_where_tables_share_their_deals(tmp_path):
    bot, out = teller(tmp_path), tmp_path / "out"
    flags = "--set", "rules.rounds=1", "--max-deals", 2, "--jobs", 1, "--out", out
    pitspit("compare", "pits", f"new={bot}", f"old={bot}", "--field", bot, *flags)
    assert_fresh(found := processes(out / "logs", out))
    assert len(found) == 50


def test_a_process_that_ends_between_batches_costs_no_game(tmp_path):
    bot = teller(tmp_path, on_end="sys.exit(1)")
    result = pitspit_json(
        "tournament",
        "spit",
        *(f"{name}={bot}" for name in "abc"),
        "--deals",
        1,
        *SHORT,
        "--jobs",
        1,
        "--out",
        tmp_path / "out",
    )
    assert [row["forfeits"] for row in result["standings"]] == [0] * 3


def test_one_that_is_near_its_limit_of_memory_does_not_wait(tmp_path):
    bot, out = teller(tmp_path, before="held = b'x' * (60 << 20)"), tmp_path / "out"
    flags = "--deals", 1, *SHORT, "--set", "limits.memory_mb=128", "--jobs", 1, "--out", out
    pitspit("tournament", "spit", *(f"{name}={bot}" for name in "abc"), *flags)
    assert [len(games) for games in processes(out / "private/logs", out)] == [1] * 12


def test_a_waiting_process_gets_no_processor_time(tmp_path):
    """b waits, while c holds up the second batch. A thread of b's spins whenever it can."""
    spin = "import threading; threading.Thread(target=lambda: all(iter(lambda: 1, 0)), daemon=True).start()"
    spinner, calm = teller(tmp_path / "b", on_end=spin), teller(tmp_path / "a")
    held = teller(tmp_path / "c", on_start="time.sleep(600 * bool(message['seed']))")
    (spinner / "bot.toml").write_text('protocol = "stdio"\nrun = "python bot.py spinner"')
    flags = "--deals", 1, *SHORT, "--no-clock", "--no-sandbox", "--jobs", 1, "--out", tmp_path / "out"
    with run_in_background("tournament", "spit", f"a={calm}", f"b={spinner}", f"c={held}", *flags) as run:
        wait_until(
            lambda: (tmp_path / "out/public/replays/000/000000.replay").exists(), "a and b have played"
        )
        wait_until((tmp_path / "out/private/logs/c").exists, "the next batch has begun")
        (waiting,) = [process for process in run.running("spinner") if "-S" not in process.cmdline()]
        wait_until(lambda: waiting.status() == psutil.STATUS_STOPPED, "b is paused")
        before = waiting.cpu_times()[:2]
        time.sleep(0.5)
        assert waiting.cpu_times()[:2] == before and waiting.status() == psutil.STATUS_STOPPED
