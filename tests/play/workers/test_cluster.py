import random
import shlex
import shutil
import signal
import socket
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import trio

import referee
from referee.common.errors import InputError
from referee.common.files import file_sha256
from referee.games.replay.file import read
from referee.games.replay.retrace import verify
from referee.play.workers.cluster import node
from referee.play.workers.cluster.access import full_address
from referee.play.workers.cluster.machines import require_same_version
from referee.tournament.storage.folder import ResultsFolder
from tests.bots.bot_files import RUN_PYTHON, need_sandbox, write_files, write_zip
from tests.commands import pitspit, pitspit_json
from tests.hosting.hosted import hosting, until
from tests.hosting.test_stops import builds_that_played, stamped_zip
from tests.misbehaving import misbehaving
from tests.play.workers.clusters import Dask, certificate_flags
from tests.processes import is_alive, run_in_background, wait_until

REPEATABLE = "--seed", "one seed for every machine", "--set", "spit.thinking=ignored"
REPEATABLE += "--set", "rules.max_layouts=2"
IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
BRISK = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "4s"}
TALKER = """from pitspit_sdk import Bot, run

class Talker(Bot):
    def spit(self, turn):
        return turn.legal[0]

print("chatter " * 10_000, flush=True)
run(Talker())
"""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """Yield a cluster of two workers. Tests that need TLS, or end the scheduler, start another."""
    with Dask(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.add_workers(2)
        yield cluster


@pytest.fixture
def talker(tmp_path):
    """Return the zip of a bot that prints a lot."""
    return write_zip(tmp_path / "talker.zip", {"bot.py": TALKER})


def tournament_arguments(out, *more, deals=2):
    """Return the arguments of a small tournament."""
    return "tournament", "spit", "greedy", "random", *more, "--deals", deals, "--out", out, *REPEATABLE


def count_published_games(out):
    """Return how many games are published."""
    return len(list(out.glob("public/replays/*/*.replay")))


def outcomes(out):
    """Check that each game was played once, with no fault, and verifies. Return its scores and moves."""
    replays = [read(path) for path in sorted(out.rglob("*.replay"))]
    with ResultsFolder(out) as results:
        every_game = list(range(results.event.games))
        assert list(results.database.hashes()) == [replay.position.game for replay in replays] == every_game
    assert not any(verify(replay).incidents for replay in replays)
    return [(replay.scores, [entry.reply.move for entry in replay.moves]) for replay in replays]


def refusal(*arguments, **options):
    """Run a command that must be refused, and return its one line of error."""
    errors = pitspit(*arguments, status=2, **options).stderr.splitlines()
    assert [line for line in errors if not line.startswith(("Preparing", "Spit:", "Commitment"))] == errors[
        -1:
    ]
    return errors[-1]


@pytest.mark.slow
def test_a_cluster_plays_the_same_games_as_this_machine(dask, tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    on_stdio = misbehaving(tmp_path, "crlf", "stdio")
    pitspit(
        *tournament_arguments(there, on_stdio),
        "--cluster",
        dask.address,
        env={"PITSPIT_CACHE": str(tmp_path / "cache")},
    )
    imports = pitspit(*tournament_arguments(here, on_stdio), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert outcomes(there) == outcomes(here)
    assert not (tmp_path / "cache").exists(), "a bot was built on the coordinator"
    assert (
        "referee.play.workers.executor" in imports and "dask" not in imports and "distributed" not in imports
    )
    assert not any(worker.descendants() for worker in dask.workers)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "flags"),
    [("compare", ("--max-deals", 4)), ("gauntlet", ("--field", "rival=greedy", "--deals", 4))],
)
def test_a_trial_on_a_cluster_plays_the_same_games_and_brings_back_the_notes(dask, tmp_path, command, flags):
    noting = TALKER.replace("return turn", "self.note(self.params['word'])\n        return turn")
    bot = write_files(tmp_path / "noting", {"bot.py": noting})
    arguments = command, "spit", bot, "random", *flags, "--param", "noting.word=hello", *REPEATABLE
    here = pitspit_json(*arguments, "--out", tmp_path / "here")
    there = pitspit_json(*arguments, "--out", tmp_path / "there", "--cluster", dask.address)
    assert outcomes(tmp_path / "there") == outcomes(tmp_path / "here")
    first = min((tmp_path / "there/public").rglob("*.replay"))
    assert "hello" in pitspit("replay", "show", first, "--notes").stdout
    assert pitspit_json("replay", "verify", tmp_path / "there")["games"] == here["games"] == there["games"]


@pytest.mark.slow
def test_a_contest_s_cluster_plays_the_build_that_was_checked(dask, tmp_path):
    with hosting(tmp_path, "--cluster", dask.address, "--insecure-cluster") as hosted:
        hosted.invite("ana")
        checked = hosted.checked(
            "ana", hosted.upload("ana", stamped_zip(hosted, "ana"), "ana.zip").json["id"]
        )
        until(lambda: "ana" in hosted.ranked())
    (build,) = builds_that_played(hosted, "ana")
    assert build in checked["log"]
    assert all(any(worker.folder.rglob("*.built.tar.gz")) for worker in dask.workers)


@pytest.mark.slow
def test_over_tls_zips_are_sandboxed_on_the_worker_and_a_wrong_certificate_is_refused(tmp_path, talker):
    need_sandbox()
    tls, out = certificate_flags(tmp_path / "tls"), tmp_path / "out"
    write_zip(tmp_path / "bad.zip", {"bot.py": "", "bot.toml": RUN_PYTHON + 'build = "echo no luck; false"'})
    with Dask(tmp_path, tls) as dask:
        dask.add_workers()
        (tmp_path / "event.toml").write_text(
            'game = "spit"\nbots = ["talker.zip", "bad.zip", "random"]\ndeals = 1\nlimits.log_kb = 16\n'
            f'[cluster]\naddress = "{dask.address}"\ntls_cert = "tls/cert"\n'
        )
        from_dask = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(tmp_path / "tls/ca")}
        done = pitspit("run", tmp_path / "event.toml", "--out", out, *tls[-2:], env=from_dask)
        stranger = "--cluster", dask.address, *certificate_flags(tmp_path / "other")
        assert "certificate" in refusal(*tournament_arguments(tmp_path / "refused"), *stranger, env=IMPATIENT)
    assert "Left out: bad" in done.stderr and "| no luck" in done.stderr
    assert {str(seat.mode) for path in out.rglob("*.replay") for seat in read(path).seats} == {"sandboxed"}
    logs = [log.read_text() for log in out.glob("private/logs/talker/*.log")]
    assert len(logs) == 2 and all("was cut at 16 KiB" in log and len(log) < 17_000 for log in logs)


@pytest.mark.slow
def test_zips_are_refused_without_tls_and_people_always(dask, tmp_path, talker):
    assert "--insecure-cluster" in refusal(
        *tournament_arguments(tmp_path / "out", talker), "--cluster", dask.address
    )
    assert "cannot play on a cluster" in refusal(
        *tournament_arguments(tmp_path / "out", "human"), "--cluster", dask.address
    )
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_and_stray_flags_are_explained(tmp_path):
    write_files(tmp_path, {"dask.py": "raise ModuleNotFoundError(name='dask')"})
    out, without = tmp_path / "out", {"PYTHONPATH": str(tmp_path)}
    assert 'pip install ".[cluster]"' in refusal(
        *tournament_arguments(out), "--cluster", "127.0.0.1:1", env=without
    )
    assert "Add --cluster" in refusal(*tournament_arguments(out), "--insecure-cluster")
    lost = "--cluster", "127.0.0.1:1", "--tls-key", tmp_path / "lost"
    assert "Correct --tls-key, or tls_key under [cluster]" in refusal(*tournament_arguments(out), *lost)


@pytest.mark.parametrize("kind", [ModuleNotFoundError, ImportError, AttributeError])
@pytest.mark.parametrize("relayed", [False, True])
def test_code_that_cannot_be_loaded_means_another_install(kind, relayed):
    error = kind("No module named 'referee'")

    def run(*_, workers):
        raise Exception(repr(error)) if relayed else error

    connection = SimpleNamespace(client=SimpleNamespace(run=run), run_timeout_s=60)
    with pytest.raises(InputError, match="has no pitspit"):
        trio.run(require_same_version, connection, "tcp://worker")


def test_every_folder_that_the_code_version_covers_exists():
    for name in node._GAME_DECIDING_FOLDERS:
        assert any(Path(referee.__path__[0], name).rglob("*.py")), name


def test_addresses_are_completed_or_refused():
    assert full_address("Host") == "tcp://host:8786"
    assert full_address("[::1]:9", tls=True) == "tls://[::1]:9"
    for typed in ("", "http://host", "host:0", "host:99999", "host:port", "a b"):
        with pytest.raises(InputError, match="not the address"):
            full_address(typed)


def test_a_worker_keeps_no_package_that_differs_from_its_hash(tmp_path):
    worker, package = SimpleNamespace(local_directory=tmp_path), ("bot.zip", "0" * 64)
    node.receive_part(*package, "ticket", b"damaged", worker)
    with pytest.raises(OSError, match="hash"):
        node.receive_part(*package, "ticket", b"", worker)
    assert not node.has_file(*package, worker)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


@pytest.mark.slow
def test_ctrl_c_stops_the_workers_and_its_command_resumes(dask, tmp_path, talker):
    need_sandbox()
    out = tmp_path / "out"
    with run_in_background(
        *tournament_arguments(out, talker, deals=20), "--cluster", dask.address, "--insecure-cluster"
    ) as run:
        wait_until(lambda: count_published_games(out), "a game is played")
        packages = {
            path: path.stat().st_ino for w in dask.workers for path in w.folder.rglob("pitspit-bots/*")
        }
        run.process.send_signal(signal.SIGINT)
        done = run.finish()
    assert done.returncode == 130
    wait_until(lambda: not any(worker.descendants() for worker in dask.workers), "the workers are idle")
    assert "--insecure-cluster" in refusal("resume", out, "--cluster", dask.address)
    command = shlex.split(done.stderr.rpartition("To go on: pitspit ")[2])
    assert command == ["resume", str(out), "--cluster", dask.address, "--insecure-cluster"]
    pitspit(*command)
    assert len(outcomes(out)) == 120
    assert [path.stem for path in packages].count(file_sha256(talker)) == 2
    assert all(path.stat().st_ino == inode for path, inode in packages.items())


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    "files", [{"bot.toml": RUN_PYTHON + 'build = "sleep 9999"'}, {}], ids=["build", "game"]
)
def test_endless_work_ends_with_the_coordinator(dask, tmp_path, files, how):
    stuck = TALKER.replace("return turn.legal[0]", "import os; os.system('exec sleep 9999')")
    bot = write_files(tmp_path / "stuck", {"bot.py": stuck, **files})
    arguments = "tournament", "spit", bot, "random", "--no-clock", "--out", tmp_path / "out"

    def sleepers():
        return [p for worker in dask.workers for p in worker.descendants() if "name='sleep'" in str(p)]

    with run_in_background(*arguments, "--cluster", dask.address) as run:
        stuck_processes = wait_until(sleepers, "the bot is stuck")
        run.process.send_signal(how)
        run.finish()
    wait_until(lambda: not any(worker.descendants() for worker in dask.workers), "the workers are idle")
    wait_until(lambda: not any(map(is_alive, stuck_processes)), "the bot has gone")


@pytest.mark.slow
def test_a_cluster_that_cannot_play_gives_one_message(dask, tmp_path, talker):
    def refused(address, *more):
        return refusal(*tournament_arguments(tmp_path / "out", *more), "--cluster", address, env=IMPATIENT)

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "Cannot reach a Dask scheduler" in refused(address)
        silent.listen()
        assert "Cannot reach a Dask scheduler" in refused(address)
        assert "needs a CA and a certificate" in refused(f"tls://{address}")
        assert "must be PEM files" in refused(address, "--tls-ca-file", talker, "--tls-cert", talker)

    none = write_files(tmp_path / "none", {"referee.py": "raise ModuleNotFoundError('no referee')"})
    other = shutil.copytree(Path(referee.__file__).parent, tmp_path / "other/referee")
    (other / "games/rulings/another_rule.py").write_text("STRIKES = 4\n")
    unfit = {
        "has no pitspit": {"PYTHONPATH": str(none)},
        "has pitspit 0.": {"PYTHONPATH": str(other.parent)},
        "has no sandbox": {"PATH": str(none)},
    }
    flags = "--cluster", dask.address, "--insecure-cluster"
    for message, env in unfit.items():
        with dask.extra_worker(env):
            assert message in refused(dask.address, talker, "--insecure-cluster")
            assert not (tmp_path / "out").exists()
            if message == "has no sandbox":
                assert (
                    "no sandbox on the worker"
                    in pitspit(*tournament_arguments(tmp_path / "own", deals=1), *flags).stderr
                )
                assert (
                    pitspit_json(
                        *tournament_arguments(tmp_path / "out", talker, deals=1), *flags, "--no-sandbox"
                    )["games"]
                    == 6
                )
    with Dask(none, env=unfit["has no pitspit"]) as dask:
        assert "The scheduler has no pitspit" in refusal(
            *tournament_arguments(none / "out"), "--cluster", dask.address
        )


@pytest.mark.slow
def test_workers_may_come_and_go_and_a_lost_cluster_can_be_resumed(tmp_path):
    out = tmp_path / "out"
    none = write_files(tmp_path / "none", {"referee.py": "raise ModuleNotFoundError('no referee')"})
    with Dask(tmp_path) as dask:
        assert "has no workers" in refusal(
            *tournament_arguments(out), "--cluster", dask.address, env=IMPATIENT
        )
        (first,) = dask.add_workers()
        with run_in_background(
            *tournament_arguments(out, deals=5000), "--cluster", dask.address, env=BRISK
        ) as run:
            wait_until(lambda: count_published_games(out), "a game is played")
            dask.add_workers(env={"PYTHONPATH": str(none)})
            (second,) = dask.add_workers(threads=2)
            wait_until(second.is_playing, "the newcomer plays")
            first.kill()
            before = count_published_games(out)
            wait_until(lambda: count_published_games(out) > before + 20, "the games go on")
            dask.scheduler.kill()
            done = run.finish()
    assert done.returncode == 3
    assert done.stderr.count("has no pitspit") == 1
    assert "no longer answers" in done.stderr and f"pitspit resume {out} --cluster" in done.stderr

    with Dask(none) as dask:
        (last,) = dask.add_workers()
        with run_in_background("resume", out, "--cluster", dask.address, env=IMPATIENT) as run:
            wait_until(last.is_playing, "the worker plays")
            last.kill()
            done = run.finish()
    assert done.returncode == 3 and done.stderr.count("has no worker left") == 1
    with ResultsFolder(out) as results:
        assert not any(game.faults for game in results.database.summaries())


@pytest.mark.slow
def test_twenty_kills_and_a_dead_worker_change_no_result(dask, tmp_path):
    chance, deals, out = random.Random(4), 150, tmp_path / "out"
    with dask.extra_worker() as doomed:
        command = tournament_arguments(out, deals=deals)
        for kill in range(20):
            with run_in_background(*command, "--cluster", dask.address) as run:
                # Most kills come while games are being recorded, and some while the run is starting.
                more = 1 if kill in (0, 10) else chance.choice([0, 1, 2, 4])
                goal = count_published_games(out) + more
                wait_until(lambda: count_published_games(out) >= goal, "more games are played")  # noqa: B023
                if kill == 10:
                    wait_until(doomed.is_playing, "the doomed worker plays")
                    orphans = doomed.descendants()
                    doomed.kill()
                    wait_until(lambda: not any(map(is_alive, orphans)), "its processes end")  # noqa: B023
                    assert any("No bot is blamed" in line for line in run.process.stderr)
                time.sleep(chance.uniform(0, 0.2 if more else 2))
                assert run.process.poll() is None, run.finish().stderr
                run.process.kill()
            command = "resume", out
        assert count_published_games(out) < 2 * deals
        pitspit(*command, "--cluster", dask.address)
        assert not any(worker.descendants() for worker in dask.workers if worker is not doomed)
    pitspit(*tournament_arguments(tmp_path / "unbroken", deals=deals), "--in-process")
    assert outcomes(out) == outcomes(tmp_path / "unbroken")
