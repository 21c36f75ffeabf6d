import re

import pytest

from referee.cli.main import _COMMANDS, _REPLAY_COMMANDS
from tests.commands import pitspit


@pytest.mark.parametrize(("group", "count"), [((), 24), (("replay",), 6)])
def test_no_summary_is_cut_short(group, count):
    lines = pitspit(*group, "--help", env={"COLUMNS": "80"}).stdout.partition("Commands:\n")[2].splitlines()
    assert len(lines) == count and [line for line in lines if line.endswith("...")] == []


def test_help_loads_no_slow_library():
    report = pitspit("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    slow = {
        "grpc",
        "trio",
        "numpy",
        "scipy",
        "pydantic",
        "jinja2",
        "starlette",
        "urllib3",
        "google.protobuf",
        "distributed",
    }
    assert "typer" in loaded and not slow & loaded


@pytest.mark.parametrize("command", [*_COMMANDS, *(f"replay {name}" for name in _REPLAY_COMMANDS)])
def test_every_command_is_found_with_its_options_and_no_types(command):
    assert not re.search(r"[{}]|<\w+(\[\w+\])?>", pitspit(*command.split(), "-h").stdout)
    assert re.search(
        rf"Usage: pitspit {command} \[OPTIONS\].*(Arguments|--out)",
        pitspit(*command.split(), "-h").stdout,
        re.DOTALL,
    )
