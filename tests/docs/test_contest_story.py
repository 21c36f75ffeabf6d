"""Follow docs/guides/contest.md on folders of the first release, with `kill -9` in each writing command."""

import shlex
from contextlib import chdir

import pytest

from referee.tournament.storage.folder import ResultsFolder
from tests.commands import pitspit, pitspit_json
from tests.docs.pages import FENCED, ROOT, text_of
from tests.golden.test_version_1_events import unpacked
from tests.processes import run_in_background, wait_until
from tests.tournament.damage import fixed_files

WRITERS = {"extend", "void", "disqualify", "playoff"}


def kill_during(command, has_come):
    """Start a command and kill it once `has_come()` is true. Return False if it ended before that."""
    with run_in_background(*command) as run:
        wait_until(lambda: has_come() or run.process.poll() is not None, "the moment comes")
        return run.process.poll() is None


@pytest.mark.slow
def test_the_story_survives_kill_9_and_ends_verified(tmp_path):
    script = "".join(
        code for kind, code in FENCED.findall(text_of(ROOT / "docs/guides/contest.md")) if kind == "sh"
    )
    commands = [shlex.split(line)[1:] for line in script.splitlines() if line.startswith("pitspit ")]
    spring = unpacked("spring", tmp_path)
    killed = set()
    with chdir(spring):
        first = {name: pitspit_json("standings", name) for name in ("spit", "pits")}
        for command in (each for each in commands if each[0] in WRITERS and "--dry-run" not in each):
            folder = spring / command[1]
            before = fixed_files(folder)
            head = pitspit_json("standings", folder)["head"]

            def is_recorded(folder=folder, head=head):
                with ResultsFolder(folder) as results:
                    return results.record().head != head

            if kill_during(command, is_recorded):
                killed.add(command[0])
                if command[0] != "extend" or kill_during(
                    command, lambda folder=folder: any(folder.glob("private/replays/*/*.replay"))
                ):
                    again = pitspit(*command, status=(0, 2))
                    assert again.returncode == 0 or "disqualified" in again.stderr
            assert fixed_files(folder).items() >= before.items()
        assert killed == WRITERS
        last = {name: pitspit_json("standings", name) for name in first}
        for name, old in first.items():
            values = (
                "--commitment",
                old["commitment"],
                "--digest",
                old["digest"],
                "--head",
                last[name]["head"],
            )
            assert pitspit_json("replay", "verify", f"{name}/public", *values)["uncovered"] == []
        assert [leg["games"] for leg in last["spit"]["legs"]][:5] == [24, 24, 24, 2, 48]
        assert [leg["games"] for leg in last["pits"]["legs"]] == [20, 20, 20]
        assert [[row["games"] for row in event["standings"]] for event in last.values()] == [
            [48] * 4,
            [20] * 5,
        ]
        assert len(last["spit"]["playoff"]["order"]) == 2
        assert len(pitspit_json("overall", "spit", "pits")["standings"]) == 4
