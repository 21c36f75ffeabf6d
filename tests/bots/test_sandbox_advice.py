"""What a user is told when bubblewrap is refused."""

import os
import re
import shutil

import pytest

from referee.bots.runtime import sandbox
from tests.bots.bot_files import need_sandbox, write_files
from tests.commands import pitspit
from tests.docs.pages import ROOT
from tests.docs.test_pages import anchors

UID_MAP = "bwrap: setting up uid map: Permission denied"
LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
NAMESPACE = "bwrap: No permissions to creating new namespace"
SECCOMP = "bwrap: prctl(PR_SET_SECCOMP): Operation not permitted"


@pytest.mark.parametrize(
    ("complaint", "machine", "recipe"),
    [
        (UID_MAP, {"apparmor": "1\n"}, "ubuntu-2404"),
        (LOOPBACK, {"apparmor": "1\n"}, "ubuntu-2404"),
        (NAMESPACE, {"container": ""}, "docker"),
        (NAMESPACE, {"container": "", "apparmor": "1\n"}, "docker"),
        (NAMESPACE, {"apparmor": "0\n"}, "where-bubblewrap-is-refused"),
        (SECCOMP, {"container": ""}, "no-seccomp"),
        (NAMESPACE, {}, "where-bubblewrap-is-refused"),
        ("bwrap: Unknown option", {"container": "", "apparmor": "1\n"}, "where-bubblewrap-is-refused"),
    ],
)
def test_a_refusal_leads_to_the_recipe_for_the_machine(complaint, machine, recipe, tmp_path, monkeypatch):
    write_files(tmp_path, {"bwrap": f"#!/bin/sh\necho '{complaint}' >&2; exit 1", **machine})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "_CONTAINER_MARKERS", (tmp_path / "container",))
    monkeypatch.setattr(sandbox, "_APPARMOR_SWITCH", tmp_path / "apparmor")
    monkeypatch.setattr(sandbox, "_probe_bubblewrap", sandbox._probe_bubblewrap.__wrapped__)
    problem = sandbox.sandbox_problem()
    assert complaint in problem and "\n" not in problem
    assert re.findall(r"docs/reference/sandbox\.md#([\w-]+)", problem) == [recipe]
    assert recipe in anchors(ROOT / "docs/reference/sandbox.md")


@pytest.mark.parametrize("needed", ["--seccomp", "--json-status-fd", "/usr/bin/prlimit"])
@pytest.mark.slow
def test_the_probe_tries_all_that_a_bots_sandbox_needs(needed, tmp_path):
    need_sandbox()
    script = f"""#!/bin/sh
case " $* " in *" {needed} "*) echo "bwrap: no {needed}" >&2; exit 1;; esac
exec {shutil.which("bwrap")} "$@"
"""
    write_files(tmp_path, {"tools/bwrap": script})
    (tmp_path / "tools/bwrap").chmod(0o755)
    path = {"PATH": f"{tmp_path}/tools:{os.environ['PATH']}"}
    done = pitspit("play", "spit", "greedy", "random", "--set", "rules.max_layouts=1", cwd=tmp_path, env=path)
    assert "Your bots run with no sandbox" in done.stderr and f"no {needed}" in done.stderr
