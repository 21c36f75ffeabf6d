import pytest

from referee.bots.packages.command import Command
from referee.bots.packages.manifest import Manifest, parse_manifest
from referee.common.errors import BotFilesError

FULL = 'name = "Zoë"\nauthor = "A team"\ngames = ["spit"]\nbuild = "make"\nrun = ["./bot", "a b"]\n'


@pytest.mark.parametrize(
    "content",
    [
        FULL.encode(),
        FULL.replace("\n", "\r\n").encode("utf-8-sig"),
        FULL.encode("utf-16"),
        FULL.replace("name", "Name").replace('["spit"]', '"SPIT"').encode(),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(content):
    expected = Manifest(Command(("./bot", "a b")), Command("make"), "Zoë", "A team", ("spit",))
    assert parse_manifest(content) == expected


def test_only_run_is_required():
    assert parse_manifest(b'run = "x"\nbuild = ""') == Manifest(Command("x"), games=("pits", "spit"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "x"', "has no run"),
        ('run = " "', "empty run"),
        ("run = []", "empty run"),
        ("run = true", "bad run"),
        ('run = "a\\u0000"', "bad run"),
        ('run = "x"\nbiuld = "y"', "Did you mean build"),
        ('command = "x"', "Did you mean run"),
        ('run = "x"\nRUN = "y"', "run twice"),
        ('[bot]\nrun = "x"', r"remove \[bot\]"),
        ('run = "x"\ngames = ["pit"]', "The games are pits and spit"),
        ('run = "x"\ngames = []', "bad games"),
        (f'run = "x"\nname = "{"n" * 65}"', "at most 64"),
        ('run = "x"\n"\\u001b[2J" = 1', r"unknown key, .\\x1b"),
        ("run = python bot.py", "not valid TOML"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(BotFilesError, match=message):
        parse_manifest(text.encode())


@pytest.mark.parametrize(
    ("given", "script"),
    [
        ("python bot.py", "bot.py"),
        ("python3 -u 'my bot.py' --depth=3", "my bot.py"),
        ("./bot.py", "./bot.py"),
        (("python", "src/a$.py"), "src/a$.py"),
        ("python -m bot", None),
        ("python bot.py 2>log", None),
        ("DEPTH=3 python bot.py", None),
        ("node bot.js", None),
    ],
)
def test_the_main_file_of_a_python_bot_is_known(given, script):
    assert Command(given).script == script


@pytest.mark.parametrize(
    ("run", "path"),
    [
        (r"'python src\bot.py'", r"src\bot.py"),
        (r'"python src\bot.py"', r"src\bot.py"),
        (r"['python', '.\new.py']", r".\new.py"),
        (r'"python .\new.py"', r".\new.py"),
        (r"'.venv\Scripts\python.exe new.py'", r".venv\Scripts\python.exe"),
        (r"'./my\ bot src\ x'", None),
        (r"'printf a\nb | ./bot'", None),
        (r'"make\n./bot"', None),
    ],
)
def test_a_windows_path_is_told_from_the_shells_own_backslashes(run, path):
    exists = {"src/bot.py", "./new.py", "src/"}.__contains__
    assert parse_manifest(f"run = {run}".encode()).run.windows_path(exists) == path
