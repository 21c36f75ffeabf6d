"""Control groups, on a folder that follows the kernel's rules for them."""

import errno
import os
import subprocess
from pathlib import Path

import pytest

from referee.bots.builds.build import build
from referee.bots.runtime import cgroup
from referee.bots.runtime.sandbox import SandboxConfig
from referee.common.errors import MachineError
from referee.hosting.startup import check_machine
from tests.bots.bot_files import need_sandbox, packed, write_files
from tests.commands import pitspit

UNIT = "system.slice/contest.service"


class FakeKernel:
    """A unit as systemd 252 leaves it: marked as delegated, with its processes in its own group."""

    def __init__(self, root):
        self.root = root
        self.unit = root / UNIT
        self.marks = ["user.delegate"]
        self.refused = None
        self.make_folder = os.mkdir
        write_files(root, {"own": f"0::/{UNIT}\n", "cgroup.controllers": "cpu memory pids\n"})
        write_files(
            self.unit,
            {"cgroup.controllers": "memory pids\n", "cgroup.subtree_control": "", "cgroup.procs": "7\n8\n"},
        )

    def listxattr(self, path):
        """Stand in for `os.listxattr`. Only the unit's folder has attributes."""
        return self.marks if Path(path) == self.unit else []

    def mkdir(self, path, *more, **options):
        """Stand in for `os.mkdir`. As in the kernel, a new group comes with files."""
        self.make_folder(path, *more, **options)
        if Path(path).parent == self.unit:
            Path(path, "memory.swap.max").write_text("max")
            if self.refused == "joining" and Path(path).name != "main":
                self.make_folder(Path(path, "cgroup.procs"))  # a shell cannot write to a folder

    def write(self, name, value):
        """Write to a group's file by the kernel's rules. The file named by `refused` cannot be written."""
        path = Path(name)
        processes = self.unit / "cgroup.procs"
        if path.name == self.refused:
            raise OSError(errno.EACCES, "Permission denied", name)
        if path.name == "cgroup.subtree_control":
            if processes.read_text():
                raise OSError(errno.EBUSY, "Device or resource busy", name)
            value = value.replace("+", "")
        if path.name == "cgroup.procs":
            processes.write_text(processes.read_text().replace(f"{value}\n", ""))
            (self.root / "own").write_text(f"0::/{path.parent.relative_to(self.root)}\n")
        with path.open("a" if path.name == "cgroup.procs" else "w") as file:
            print(value, file=file)


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """Make the `cgroup` module use a FakeKernel, and give that kernel."""
    fake = FakeKernel(tmp_path / "groups")
    monkeypatch.setattr(cgroup, "_CGROUP_MOUNT", str(fake.root))
    monkeypatch.setattr(cgroup, "_PROC_SELF_CGROUP", str(fake.root / "own"))
    monkeypatch.setattr(cgroup, "_write", fake.write)
    monkeypatch.setattr(os, "listxattr", fake.listxattr)
    monkeypatch.setattr(os, "mkdir", fake.mkdir)
    return fake


@pytest.mark.parametrize("has_subgroup", [False, True], ids=["Delegate", "DelegateSubgroup"])
def test_a_command_runs_in_a_group_with_its_limits(kernel, has_subgroup):
    if has_subgroup:
        write_files(kernel.unit, {"cgroup.procs": "", "main/cgroup.procs": "7\n8\n"})
        write_files(kernel.root, {"own": f"0::/{UNIT}/main\n"})
    subprocess.run(cgroup.new_group(64, 10).wrap_command(["true"]), check=True)
    (group,) = kernel.unit.glob("pitspit-*")
    written = {path.name: path.read_text().strip() for path in group.iterdir()}
    assert written == {
        "memory.max": str(64 << 20),
        "memory.swap.max": "0",
        "pids.max": "10",
        "cgroup.procs": "0",
    }
    assert (kernel.unit / "main/cgroup.procs").read_text() == "7\n8\n"
    assert cgroup.control_group_status().startswith("A control group is in force")


def test_a_unit_that_is_not_delegated_is_left_alone(kernel):
    kernel.marks = []
    assert cgroup.new_group(64, 10) is None
    assert "not started as a systemd system service with Delegate=yes" in cgroup.control_group_status()
    assert not (kernel.unit / "main").exists()


def test_the_top_group_of_a_container_is_left_alone(kernel, monkeypatch):
    monkeypatch.setattr(cgroup, "_CGROUP_MOUNT", str(kernel.unit))
    write_files(kernel.root, {"own": "0::/\n"})
    assert cgroup.new_group(64, 10) is None
    assert not (kernel.unit / "main").exists()


def test_a_machine_with_the_older_control_groups_is_named(kernel):
    (kernel.root / "cgroup.controllers").unlink()
    assert "does not use version 2" in cgroup.control_group_status()


def test_a_missing_controller_is_named(kernel):
    write_files(kernel.unit, {"cgroup.controllers": "pids\n"})
    assert "not given the memory controller" in cgroup.control_group_status()


@pytest.mark.parametrize("refused", ["cgroup.procs", "cgroup.subtree_control", "memory.max", "joining"])
def test_every_refusal_by_the_kernel_is_reported(kernel, refused):
    kernel.refused = refused
    status = cgroup.control_group_status()
    assert (
        status.startswith("No control group is in force")
        and "docs/reference/sandbox.md#a-control-group" in status
    )
    assert refused.replace("joining", "cgroup.procs") in status


@pytest.mark.parametrize("refused", ["memory.max", "joining"])
def test_a_build_never_runs_outside_its_group(kernel, refused, tmp_path):
    need_sandbox()
    kernel.refused = refused
    package = packed(tmp_path / "bot", {"bot.toml": 'run = "true"\nbuild = "true"'})
    with pytest.raises(MachineError, match=r"failed to start.*cannot create"):
        build(package, SandboxConfig(sandbox=True))


def test_host_says_at_its_start_whether_a_group_is_in_force(kernel):
    need_sandbox()
    notes = []
    check_machine(notes.append)
    assert any(note.text.startswith("A control group is in force") for note in notes)


@pytest.mark.parametrize("marks", [["user.delegate"], []], ids=["delegated", "not delegated"])
def test_a_game_warns_only_if_its_unit_asked_for_a_group(kernel, marks, tmp_path):
    need_sandbox()
    kernel.marks, kernel.refused = marks, "cgroup.subtree_control"
    done = pitspit("play", "spit", "greedy", "random", "--in-process", "--no-clock", cwd=tmp_path)
    assert ("warning: No control group is in force" in done.stderr) == bool(marks)
