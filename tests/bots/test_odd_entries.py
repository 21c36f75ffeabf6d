"""Whatever an entry holds, it is built or it alone is refused: no other error comes of it."""

from contextlib import suppress

import pytest

from referee.bots.builds.build import build
from referee.bots.runtime.sandbox import SandboxConfig
from referee.common.errors import BotFilesError
from tests.bots.bot_files import RUN_PYTHON, write_zip

PLAIN = SandboxConfig(sandbox=False)
LONG = "n" * 300


@pytest.mark.parametrize(
    "manifest",
    [r"run = 'python src\bot.py'", r'run = "python src\bot.py"', "run = 'x'\nbuild = 'sh src\\bot.py'"],
)
def test_a_backslash_in_a_command_is_named(tmp_path, manifest):
    with pytest.raises(BotFilesError, match=r"names src\\bot\.py\. Write paths with /"):
        build(write_zip(tmp_path / "a.zip", {"bot.toml": manifest, "src/bot.py": ""}), PLAIN)


@pytest.mark.parametrize(
    ("files", "links"),
    [
        ({}, {"far": LONG}),
        ({}, {"far.py": LONG}),
        ({}, {"loop": "loop", "requirements.txt": "loop"}),
        ({}, {"requirements.txt": LONG}),
        ({}, {"nul": "a\0b"}),
        ({"requirements.txt/a": "", "pyproject.toml/a": ""}, {}),
        ({"bot.toml": f'run = "{LONG}"'}, {}),
        ({"bot.toml": f'run = "/{LONG}"'}, {}),
        ({"bot.toml": f'run = "python {LONG}/random.py"'}, {}),
        ({"bot.toml": 'run = ["python", ""]'}, {}),
        ({"bot.toml": "run = 'true'\nbuild = [" + f"'{'😀' * 4096}'," * 15 + "]"}, {}),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_an_odd_entry_excludes_only_itself(tmp_path, files, links):
    with suppress(BotFilesError):
        build(write_zip(tmp_path / "a.zip", {"bot.toml": RUN_PYTHON, "bot.py": "", **files}, links), PLAIN)
