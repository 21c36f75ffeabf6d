"""The commands that add to an event, with real games."""

import errno
import json
import os
import random
import shutil
from dataclasses import replace
from functools import reduce
from itertools import count

import pytest

from referee.common.files import sha256_of
from referee.games.replay.file import read
from referee.service import running
from referee.tournament.record.chain import Chain, LegEnded, Unplayed, Void, now, read_chain
from referee.tournament.verify.proof import verify_folder
from tests.bots.bot_files import need_sandbox, write_zip
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked
from tests.processes import run_in_background, wait_until
from tests.service.bots import script, source
from tests.tournament.damage import files_in, fixed_files, flaky_bot, replay_of, sql

pytestmark = pytest.mark.slow

QUICK = "--set", "rules.max_layouts=1", "--in-process", "--jobs", 1
REASON = "The machine\u00a0stalled.\nSee the log."


@pytest.fixture(scope="module")
def first_leg(tmp_path_factory):
    """A results folder with one finished leg."""
    out = tmp_path_factory.mktemp("contest") / "out"
    pitspit(
        "tournament",
        "spit",
        "greedy",
        "random",
        "--deals",
        2,
        *QUICK,
        "--seed",
        "s",
        "--name",
        "Cup",
        "--out",
        out,
    )
    return out


@pytest.fixture
def out(first_leg, tmp_path):
    """A copy of `first_leg` that a test may change."""
    return shutil.copytree(first_leg, tmp_path / "out")


@pytest.fixture(scope="module")
def three_legs(first_leg, tmp_path_factory):
    """A late entry, a void and a disqualification."""
    out = shutil.copytree(first_leg, tmp_path_factory.mktemp("legs") / "out")
    pitspit("extend", out, "late=random", "--seed", "s", "--jobs", 1)
    pitspit("void", out, 1, "--reason", REASON, "--jobs", 1)
    pitspit("disqualify", out, "random", "--reason", "Copied.")
    return out


def games_each(document):
    """Return how many games count for each bot."""
    return {row["bot"]: row["games"] for row in document["standings"]}


def test_the_record_only_grows_and_public_alone_proves_it(first_leg, three_legs, tmp_path):
    assert fixed_files(three_legs).items() > fixed_files(first_leg).items()
    before, after = pitspit_json("standings", first_leg), pitspit_json("standings", three_legs)
    assert [after[key] for key in ("commitment", "digest", "name")] == [
        before["commitment"],
        before["digest"],
        "Cup",
    ]
    assert [leg["games"] for leg in after["legs"]] == [4, 8, 2]
    assert [(r["kind"], r["reason"]) for r in after["rulings"]] == [
        ("void", REASON),
        ("disqualification", "Copied."),
    ]
    assert (games_each(after), after["disqualified"][0]["games"]) == ({"greedy": 4, "late": 4}, 8)
    public = shutil.copytree(three_legs / "public", tmp_path / "site")
    proof = pitspit_json("replay", "verify", public, "--head", after["head"])
    assert (proof["games"], proof["legs"], proof["uncovered"]) == (14, 3, [])
    assert len({read(path).key for path in public.rglob("*.replay")}) == 7, "one seed gave a deal twice"
    one = public / "replays/000/000012.replay", "--manifest", public / "legs/003/manifest.txt"
    pitspit("replay", "verify", *one, "--digest", after["legs"][2]["digest"])
    assert "machine\u00a0stalled.\n  See the log." in pitspit("standings", three_legs).stdout


def test_verify_says_what_the_values_do_not_cover(first_leg, three_legs):
    first, last = pitspit_json("standings", first_leg), pitspit_json("standings", three_legs)

    def uncovered(*flags):
        return [
            part.partition(": ")[2] or part
            for part in pitspit_json("replay", "verify", three_legs, *flags)["uncovered"]
        ]

    later = ["legs 2 to 3, with 10 games", "Void: games 0, 1", "Disqualified: random"]
    assert uncovered("--commitment", first["commitment"], "--digest", first["digest"]) == later
    assert uncovered("--head", first["head"]) == later
    assert uncovered("--commitment", first["commitment"]) == ["the games of leg 1", *later]
    assert uncovered("--commitment", last["legs"][2]["commitment"]) == ["the games of leg 3", later[2]]
    assert uncovered()[0] == "legs 1 to 3, with 14 games"
    assert "Not covered" in pitspit("replay", "verify", three_legs, "--digest", first["digest"]).stdout


def test_a_game_cannot_be_passed_off_as_unplayed(out):
    public = out / "public"
    (public / "replays/000/000003.replay").unlink()
    manifest = b"".join((public / "manifest.txt").read_bytes().splitlines(keepends=True)[:-1])
    (public / "manifest.txt").write_bytes(manifest)
    end = LegEnded(digest=sha256_of(manifest), unplayed=(Unplayed(3, 3, "greedy was disqualified"),), at=None)
    chain = read_chain((public / "chain.jsonl").read_bytes().splitlines(), "").first(1).plus(end)
    (public / "chain.jsonl").write_bytes(chain.text)
    assert "game 3 was dropped: no ruling" in pitspit("replay", "verify", public, status=1).stdout


def tamperings(public):
    """Each leaves `public` changed in one way, until the next is asked for."""
    path = public / "chain.jsonl"
    whole = read_chain(path.read_bytes().splitlines(), "")
    for index, link in enumerate(whole.links):
        for forged in ([], [replace(link, at="2020-01-01T00:00:00+00:00")]):
            path.write_bytes(
                reduce(Chain.plus, [*whole.links[:index], *forged, *whole.links[index + 1 :]], Chain()).text
            )
            yield
        path.write_bytes(b"\n".join(whole.lines[:index] + whole.lines[index + 1 :]))
        yield
    path.write_bytes(whole.text)
    for path in [
        public / "chain.jsonl",
        *public.glob("legs/*/leg.json"),
        *public.glob("legs/*/*.txt"),
        max(public.rglob("*.replay")),
    ]:
        content = path.read_bytes()
        path.unlink()
        yield
        path.write_bytes(b"0" + content)
        yield
        path.write_bytes(content)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 40))]
)
def test_after_any_commands_the_standings_follow_from_public_and_any_tampering_fails(seed, tmp_path):
    dice, out, bots = random.Random(seed), tmp_path / "out", ["a=random", "b=greedy", "c=random"]
    game, short = [("spit", "rules.max_layouts=1"), ("pits", "rules.rounds=1")][seed % 2]
    now = pitspit_json(
        "tournament", game, *bots, "--deals", 1, "--set", short, *QUICK[2:], "--seed", seed, "--out", out
    )
    kinds = ["late", "version", "more", "void", "out", "back", "playoff"]
    for step, kind in enumerate(dice.sample(kinds, len(kinds)) + dice.choices(kinds, k=2)):
        rows, gone = [row["bot"] for row in now["standings"] if not row["house"]], now["disqualified"]
        (mine := tmp_path / f"v{step}.py").write_text(f"{source()}# {step}\n")
        played = [int(path.stem) for path in out.glob("public/replays/*/*.replay")]
        command = {
            "late": ["extend", f"late{step}=random"],
            "version": ["extend", f"{dice.choice(rows)}={mine}"],
            "more": ["extend", "--deals", 1],
            "void": ["void", max(played) - dice.randrange(2), "--reason", REASON],
            "out": ["disqualify", dice.choice(rows), "--reason", "x", *["--undo"] * (len(rows) < 3)],
            "back": ["disqualify", gone[0]["bot"] if gone else rows[0], "--undo", "--reason", "x"],
            "playoff": ["playoff", "--top", 2, "--max-deals", 2],
        }[kind]
        before = fixed_files(out)
        done = pitspit(command[0], out, *command[1:], "--jobs", 1, "--seed", seed, status=(0, 2))
        last, now = now, pitspit_json("standings", out)
        assert done.returncode == 0 or now == last
        assert fixed_files(out).items() >= before.items()
        # `verify` holds standings.json to what it derives from public/.
        published = json.loads((out / "public/standings.json").read_text())
        assert published == {key: value for key, value in now.items() if key not in ("digest", "folder")}
        assert verify_folder(out / "public", None, None, now["head"]).problems == []
    assert len(now["legs"]) > 3
    for _ in tamperings(out / "public"):
        assert verify_folder(out / "public", None, None, now["head"]).problems


def test_the_folder_of_entries_again_gives_only_what_is_new_or_changed(tmp_path):
    need_sandbox()
    entries, out = tmp_path / "entries", tmp_path / "out"
    entries.mkdir()
    for name in ("ana", "greedy"):
        write_zip(entries / f"{name}.zip", {"bot.py": f"{source()}# {name}"})
    (entries / "torn.zip").write_text("no zip")
    pitspit("tournament", "spit", entries, "greedy", "--deals", 1, *QUICK, "--out", out)
    before = files_in(out / "public")
    assert (
        "nothing was played" in pitspit("extend", out, entries).stderr and files_in(out / "public") == before
    )

    write_zip(entries / "ana.zip", {"bot.py": "raise SystemExit(1)"})
    assert "Its last version keeps playing" in pitspit("extend", out, entries, status=2).stderr
    for name in ("ana", "torn"):
        write_zip(entries / f"{name}.zip", {"bot.py": f"{source()}# {name} again"})
    result = pitspit_json("extend", out, entries)
    assert [result["legs"][1][key] for key in ("newcomers", "new_versions", "games")] == [
        ["torn"],
        ["ana"],
        10,
    ]
    assert result["left_out"] == []

    for name, known in (("greedy", "greedy#2"), ("ANA", "ana")):
        twin = write_zip(tmp_path / f"{name}.zip", {"bot.py": f"{source()}# a twin"})
        assert f"could be taken for {known}" in pitspit("extend", out, twin, status=2).stderr


def test_a_zip_joins_an_event_with_no_sandbox_only_if_it_is_trusted(tmp_path):
    out, stranger = tmp_path / "out", write_zip(tmp_path / "ana.zip", {"bot.py": source()})
    pitspit("tournament", "spit", "greedy", "random", "--deals", 1, *QUICK, "--no-sandbox", "--out", out)
    assert "pass --no-sandbox" in pitspit("extend", out, stranger, status=2).stderr
    assert games_each(pitspit_json("extend", out, stranger, "--no-sandbox"))["ana"] == 4


def test_an_appeal_takes_the_withdrawals_that_rest_on_its_forfeits(tmp_path):
    out, (bot, broken) = tmp_path / "out", flaky_bot(tmp_path)
    pitspit("tournament", "spit", bot, "greedy", "--deals", 5, *QUICK, "--out", out)
    broken.unlink()
    before, appeal = files_in(out), ("void", out, "--bot", "flaky", "--cause", "Crash")
    trial = pitspit_json("void", out, 2, "--dry-run")
    assert (trial["void"], games_each(trial)["flaky"]) == ([2, 3, 6, 7, 8, 9], 4)
    assert "10 games would be void" in pitspit(*appeal, "--dry-run").stdout and files_in(out) == before
    result = pitspit_json(*appeal, "--reason", "Our disk was full.")
    assert [(row["games"], row["forfeits"]) for row in result["standings"]] == [(10, 0)] * 2
    assert "already void" in pitspit(*appeal, "--reason", "again", status=2).stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("void", 99, "--reason", "x"), "no game 99. Its games go from 0 to 3"),
        (("void", 0), "--reason"),
        (("void", 0, "--reason", " "), "1 to 500 characters"),
        (("void", 0, "--reason", "x", "--seed", " "), "seed is blank"),
        (("void", "--reason", "x"), "by their numbers"),
        (("void", 0, "--bot", "greedy", "--cause", "crash", "--reason", "x"), "by their numbers"),
        (("void", "--bot", "greedy", "--cause", "sloth", "--reason", "x"), "The causes are"),
        (("void", "--bot", "greedy", "--cause", "crash", "--reason", "x"), "has no fault"),
        (("disqualify", "greedy", "--undo", "--reason", "x"), "is not disqualified"),
        (("playoff", "--top", 3), "there are 2"),
        (("playoff", "--top", 2, "--max-deals", 2_000_000), "over the limit"),
        (("extend", "--deals", 2_000_000), "over the limit"),
        (("extend", "nobody.py"), "There is no bot"),
        (("extend", "human"), "cannot join"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(out, command, message):
    before = files_in(out / "public"), pitspit_json("standings", out)
    errors = pitspit(command[0], out, *command[1:], status=2).stderr
    assert message in errors and errors.count("\n") == 1
    assert (files_in(out / "public"), pitspit_json("standings", out)) == before


def test_resume_mends_a_later_leg_from_its_replays(three_legs, tmp_path):
    out = shutil.copytree(three_legs, tmp_path / "out")
    sql(out, "DELETE FROM games WHERE game > 10")
    (out / "public/legs/003/leg.json").unlink()
    assert "legs/002/manifest.txt and the database disagree" in pitspit("standings", out, status=2).stderr
    pitspit("resume", out)
    assert files_in(out / "public") == files_in(three_legs / "public")
    replay_of(out, 12).unlink()
    assert "Restore the file" in pitspit("resume", out, status=2).stderr


def test_an_older_database_does_not_undo_what_was_published(first_leg, three_legs, tmp_path):
    out = shutil.copytree(three_legs, tmp_path / "out")
    shutil.copy(first_leg / "private/results.sqlite", out / "private")
    for command in (["resume"], ["extend"], ["disqualify", "greedy", "--reason", "x"]):
        assert "Restore the database" in pitspit(command[0], out, *command[1:], status=2).stderr
    assert files_in(out / "public") == files_in(three_legs / "public")


def test_a_disqualification_of_the_first_release_keeps_its_effect_and_its_head(tmp_path):
    out = unpacked("two-out", tmp_path)
    before = pitspit_json("standings", out)
    assert pitspit_json("replay", "verify", out, "--head", before["head"])["uncovered"] == []
    after = pitspit_json("disqualify", out, "c", "--undo", "--reason", "It was in time.")
    assert (before["method"], after["method"]) == (1, 2)
    assert games_each(after) == {**games_each(before), "c": 50} and len(after["legs"]) == 1
    assert len(pitspit_json("replay", "verify", out, "--head", before["head"])["uncovered"]) == 1


def test_a_disqualification_during_a_later_leg_stops_its_games_and_publishes_none_of_the_leg(out, tmp_path):
    stuck = script(tmp_path, source(f"open({str(tmp_path / 'asked')!r}, 'w'); time.sleep(600)"), "stuck.py")
    before = fixed_files(out)
    with run_in_background("extend", out, stuck, "--jobs", 1) as run:
        wait_until((tmp_path / "asked").exists, "the late entry is asked")
        assert "leg 2, which is not over" in pitspit_json("replay", "verify", out)["uncovered"]
        assert "It will play any games" in pitspit("void", out, 0, "--reason", "x").stderr
        assert fixed_files(out) == before and "stuck" not in (out / "public/standings.json").read_text()
        pitspit("disqualify", out, "stuck", "--reason", "It hangs.")
        done = run.finish()
    assert done.returncode == 0 and done.stderr.count("Commitment: ") == 2
    legs = pitspit_json("standings", out)["legs"]
    assert legs[1]["unplayed"][-1]["reason"] == "stuck was disqualified" and legs[2]["games"] == 2
    pitspit("replay", "verify", out)


def test_overall_refuses_one_event_twice(first_leg, three_legs):
    assert "the same event" in pitspit("overall", first_leg, three_legs, status=2).stderr


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [
        ("extend", "late=random"),
        ("void", 0, "--reason", "x"),
        ("playoff", "--top", 2, "--max-deals", 1),
    ],
    ids=lambda command: command[0],
)
def test_a_command_that_is_stopped_at_any_flush_is_finished_by_the_same_again(
    first_leg, tmp_path, monkeypatch, command
):
    fsync, outcomes = os.fsync, set()
    for flushes in count():
        out, calls = shutil.copytree(first_leg, tmp_path / str(flushes)), count()

        def failing(descriptor, calls=calls, flushes=flushes):
            if next(calls) >= flushes:
                raise OSError(errno.EIO, "The disk has gone")
            fsync(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", failing)
            if pitspit(command[0], out, *command[1:], "--jobs", 1, status=(0, 3)).returncode == 0:
                break
        pitspit(command[0], out, *command[1:], "--jobs", 1, status=(0, 2))
        result = pitspit_json("standings", out)
        assert pitspit_json("replay", "verify", out, "--head", result["head"])["uncovered"] == []
        outcomes.add((result["games"], len(result["legs"]), len(result["rulings"])))
    assert flushes > 10 and len(outcomes) == 1


def test_more_deals_that_are_stopped_while_they_are_published_are_not_played_twice(out, monkeypatch):
    def stopping(results, record):
        if record.is_over:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("referee.service.publishing._release_replays", stopping)
        assert "pitspit resume" in pitspit("extend", out, "--deals", 1, "--jobs", 1, status=130).stderr
    assert pitspit_json("extend", out, "--deals", 1)["games"] == 6
    pitspit("replay", "verify", out)


def test_a_ruling_that_comes_as_a_run_ends_is_not_left_unplayed(out, monkeypatch):
    publish, late = running.publish, [Void(games=(0, 1), reason="x", at=now())]

    def ruling_first(results):
        while late:
            results.append(results.record(), late.pop())
        return publish(results)

    monkeypatch.setattr(running, "publish", ruling_first)
    assert [leg["games"] for leg in pitspit_json("resume", out, "--jobs", 1)["legs"]] == [4, 2]
