"""Results folders as version 1 wrote them, one to an archive. Never regenerate or edit v1-events/.

long         Spit, 52 deals, so two batches for each rotation; a bot that always crashes is withdrawn in both
long-killed  the same event after `kill -9`, two forfeits into that bot's first batch, with its WAL unmerged
one-out      Pits, six bots, of which one is disqualified: only the games without it count
two-out      the same with two disqualified, which leaves no such game, so that all count
balanced     Pits, nine bots on a balanced schedule
spring       the two events with which docs/guides/contest.md begins
"""

import json
import tarfile
from pathlib import Path

import pytest

from tests.bots.bot_files import need_sandbox
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1 import holds, scores

LONG = "8df6842e4d331b6ad96b00c567cb4abd9c2bf62c0af82a6cf687f26b192deb63"
SIX = (
    "196133b104226bd1da29a77f0cc6336d5a377f3338cfb48b1dd607fb7d71154c",
    "8125c95433ef5936466897239ca631bd6c8945a255b9ab5f6ee3c8e4ded26670",
)
# The commitment, the digest, the games and the disqualified bots.
FINISHED = {
    "long": (LONG, "9fb3f468a0d6fc4b93ebbb3c6d14a2a7d8e0a3f46877ac49a78e2c6822a31488", 312, []),
    "one-out": (*SIX, 60, ["c"]),
    "two-out": (*SIX, 60, ["c", "b"]),
    "balanced": (
        "b8bedcb1f4f0cab15971ac10079c48964a42174835ef9aa608bdc2d3201bfd19",
        "7781799bea4d2d7c073a1537951178da745166d462e2faa5f98afcef95d06428",
        90,
        [],
    ),
}


def unpacked(name, parent, version="v1-events"):
    with tarfile.open(Path(__file__).with_name(version) / f"{name}.tar.xz") as archive:
        archive.extractall(parent, filter="data")
    return parent / name


def published(folder):
    return {path: path.read_bytes() for path in folder.glob("public/**/*.*") if path.name != "report.html"}


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_event_verifies_opens_and_is_left_as_it_is_by_resume(name, tmp_path):
    commitment, digest, games, disqualified = FINISHED[name]
    folder = unpacked(name, tmp_path)
    before, recorded = published(folder), json.loads((folder / "public/standings.json").read_text())
    del recorded["warnings"]  # the one about balance was false
    for _ in ("as written", "after a resume"):
        proof = pitspit_json("replay", "verify", folder, "--commitment", commitment, "--digest", digest)
        assert (proof["games"], proof["disqualified"]) == (games, disqualified)
        assert holds(pitspit_json("standings", folder), recorded)
        assert "Every game has been played" in pitspit("resume", folder).stderr
    assert [
        path.name for path in before if path.read_bytes() != before[path] and "standings" not in path.name
    ] == []


@pytest.mark.slow
def test_a_killed_event_resumes_to_the_results_of_an_unbroken_one(tmp_path):
    need_sandbox()
    folder, unbroken = unpacked("long-killed", tmp_path), unpacked("long", tmp_path)
    before = published(folder)
    assert pitspit_json("standings", folder)["games"] == 102
    assert scores(pitspit_json("resume", folder)) == scores(pitspit_json("standings", unbroken))
    assert pitspit_json("replay", "verify", folder, "--commitment", LONG)["games"] == 312
    assert published(folder).items() >= before.items()
