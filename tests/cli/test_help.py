import subprocess
import sys

import pytest

from tests.commands import pitspit


@pytest.mark.parametrize(("group", "count"), [((), 15), (("replay",), 6)])
def test_no_summary_is_cut_short(group, count):
    lines = pitspit(*group, "--help", env={"COLUMNS": "80"}).stdout.partition("Commands:\n")[2].splitlines()
    assert len(lines) == count and [line for line in lines if line.endswith("...")] == []


def test_help_loads_no_slow_library():
    code = "import sys, referee.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"grpc", "trio", "numpy", "scipy", "pydantic", "jinja2", "starlette"} & set(
        loaded.split()
    ) == set()
