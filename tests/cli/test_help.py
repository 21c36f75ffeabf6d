import re

import pytest

from referee.cli.main import COMMANDS_BY_SECTION, ENTRANTS_COMMANDS, REPLAY_COMMANDS
from tests.commands import pitspit


def all_commands():
    """Return each command as it is typed after `pitspit`."""
    names = []
    for commands in COMMANDS_BY_SECTION.values():
        names += [command.name for command in commands]
    names += [f"entrants {command.name}" for command in ENTRANTS_COMMANDS]
    return names + [f"replay {command.name}" for command in REPLAY_COMMANDS]


def help_sections(*group):
    """Return the lines of each section of commands in the help, by the section's title."""
    text = pitspit(*group, "--help", env={"COLUMNS": "80"}).stdout
    sections = re.findall(r"(?m)^(Commands.*):\n((?:  .*\n)+)", text)
    return {title: body.splitlines() for title, body in sections}


@pytest.mark.parametrize(("group", "count"), [((), 27), (("entrants",), 5), (("replay",), 6)])
def test_no_summary_is_cut_short(group, count):
    lines = [line for section in help_sections(*group).values() for line in section]
    assert len(lines) == count and [line for line in lines if line.endswith("...")] == []


def test_commands_are_grouped_by_who_uses_them():
    names = {title: [line.split()[0] for line in lines] for title, lines in help_sections().items()}
    entrants, organisers, anyone = names.values()
    assert list(names) == list(COMMANDS_BY_SECTION)
    assert "submit" in entrants and "host" in organisers
    assert anyone == ["standings", "fetch", "overall", "serve", "replay"]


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


@pytest.mark.parametrize("command", all_commands())
def test_every_command_is_found_with_its_options_and_no_types(command):
    assert not re.search(r"[{}]|<\w+(\[\w+\])?>", pitspit(*command.split(), "-h").stdout)
    assert re.search(
        rf"Usage: pitspit {command} \[OPTIONS\].*(Arguments|--out)",
        pitspit(*command.split(), "-h").stdout,
        re.DOTALL,
    )
