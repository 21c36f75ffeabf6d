"""Common mistakes of entrants are named, with what to do about each."""

import re

import pytest

from referee.bots.packages.gathering import gather
from referee.common.errors import InputError
from tests.bots.bot_files import write_files, write_zip
from tests.commands import pitspit, pitspit_json
from tests.service.bots import ONE_SHORT_DEAL, SHORT_PITS, event_file, files, script, source

pytestmark = pytest.mark.slow

SHORT = (*SHORT_PITS, "--set", "rules.max_layouts=1")
CRASHES_IN_SPIT = source('assert hasattr(turn, "hand")')


def gathered(tmp_path, spec):
    """Gather the bot that `spec` names."""
    return gather([spec], tmp_path / "store", base=tmp_path)


@pytest.mark.parametrize(
    "zipped",
    [
        {"bot.py": ""},
        {"mybot/bot.py": ""},
        {"Bot.PY": ""},
        {"bot.toml": 'run = "python main.py"', "main.py": "", "bot.py": ""},
        {"bot.toml": 'run = "python src/bot.py"', "src/bot.py": ""},
    ],
    ids=" ".join,
)
def test_a_folder_with_a_script_and_a_zip_of_it_is_refused(tmp_path, zipped):
    write_zip(write_files(tmp_path / "mybot", {"bot.py": ""}) / "old.zip", zipped)
    with pytest.raises(
        InputError, match=r"has bot\.py, and old\.zip in that folder has a script of the same"
    ):
        gathered(tmp_path, "mybot")


@pytest.mark.parametrize(
    "command",
    [
        ("check", "mybot"),
        ("submit", "mybot", "--to", "entries"),
        ("compare", "spit", "mybot", "greedy"),
        ("tournament", "spit", "new=mybot", "greedy"),
    ],
    ids=lambda command: command[0],
)
def test_each_command_says_how_to_choose_between_a_script_and_its_zip(tmp_path, command):
    write_zip(write_files(tmp_path / "mybot", {"bot.py": ""}) / "old.zip", {"bot.py": ""})
    said = " ".join(pitspit(*command, cwd=tmp_path, status=2).stderr.split())
    assert "move the zip out of it. To use the zip, name mybot/old.zip." in said


def test_each_way_of_choosing_works(tmp_path):
    folder = write_files(tmp_path / "mybot", {"bot.py": ""})
    write_zip(folder / "old.zip", {"bot.py": ""})
    assert gathered(tmp_path, "mybot/old.zip").entries[0].kind == "zip"
    (folder / "bot.py").rename(folder / "organise.py")
    assert [entry.name for entry in gathered(tmp_path, "mybot").entries] == ["old"]
    (folder / "old.zip").unlink()
    assert gathered(tmp_path, "mybot").entries[0].kind == "folder"


def test_a_library_in_an_entry_may_share_a_name_with_the_organisers_script(tmp_path):
    folder = write_files(tmp_path / "entries", {"utils.py": ""})
    write_zip(folder / "ana.zip", {"bot.py": "", "library/utils.py": ""})
    assert [entry.name for entry in gathered(tmp_path, "entries").entries] == ["ana"]


def test_a_copy_in_an_inner_folder_does_not_play_for_the_script_at_the_top(tmp_path):
    inner = {f"backup/v1/{name}": text for name, text in files().items()}
    folder = write_files(tmp_path / "mybot", {"bot.py": "", **inner})
    (refused,) = gathered(tmp_path, "mybot").left_out
    assert "bot.py at the top of the folder, and another in backup/v1" in refused.reason
    write_files(folder, files(name="newest"))
    assert gathered(tmp_path, "mybot").entries[0].name == "newest"


def warnings_about_params(tmp_path, defaults, *flags):
    """Return the warnings about parameters for a bot whose bot.toml ends with `defaults`."""
    write_files(tmp_path / "mine", {"bot.py": source(), "bot.toml": f'run = "python bot.py"\n{defaults}'})
    done = pitspit("tournament", "spit", "mine", "greedy", *ONE_SHORT_DEAL, "--dry-run", *flags, cwd=tmp_path)
    return [line for line in done.stderr.splitlines() if "[params]" in line]


def test_a_key_that_is_not_in_params_gets_a_warning(tmp_path):
    flags = "--param", "mine.whmi=1", "--param", "mine.zzz=1", "--param", "mine.depth=4"
    warned = "warning: mine has no {} under [params] in its bot.toml, so it may ignore that parameter. {}"
    assert warnings_about_params(tmp_path, "[params]\nwhim = 0\ndepth = 3", *flags) == [
        warned.format('"whmi"', "Did you mean whim?"),
        warned.format('"zzz"', "Its keys are depth and whim."),
    ]


def test_a_bot_with_no_params_takes_any_key_without_a_warning(tmp_path):
    assert warnings_about_params(tmp_path, "", "--param", "mine.depth=4") == []


def failure_details(bot, *flags):
    """Check a bot that fails, and return the details of its failed steps."""
    (found,) = pitspit_json("check", bot, *SHORT, "--no-clock", *flags, status=1)["bots"]
    return " ".join(step["detail"] for step in found["steps"] if step["status"] == "fail")


def test_a_script_that_fails_in_one_game_passes_once_the_advice_is_followed(tmp_path):
    advice = failure_details(script(tmp_path / "mine", CRASHES_IN_SPIT, "my bot.py"))
    assert "The bot passes in Pits. If it should play only Pits, put it in a folder" in advice
    lines = re.search(r"the two lines (run = .*) and (games = .*\])", advice).groups()
    write_files(tmp_path / "mine", {"bot.toml": "\n".join(lines)})
    pitspit("check", tmp_path / "mine", *SHORT, "--no-clock")


def test_the_advice_names_the_game_that_passed(tmp_path):
    folder = write_files(tmp_path / "mine", files(source('assert not hasattr(turn, "hand")')))
    assert 'write games = ["spit"] in its bot.toml' in failure_details(folder)
    (folder / "bot.toml").unlink()
    assert 'add a bot.toml with the two lines run = "python bot.py" and games = ["spit"]' in failure_details(
        folder
    )


def test_there_is_no_such_advice_where_it_would_not_help(tmp_path):
    assert "passes in" not in failure_details(script(tmp_path, source("assert False")))
    bot = script(tmp_path, CRASHES_IN_SPIT)
    events = "--event", event_file(tmp_path / "a", "pits"), "--event", event_file(tmp_path / "b", "spit")
    assert "passes in" not in failure_details(bot, *events)
