import hashlib
import os
import shlex
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.bots.packages.submission import Submission, file_stem, save_entry
from referee.common.errors import InputError
from tests.bots.bot_files import write_files, write_zip
from tests.commands import pitspit, pitspit_json
from tests.service.bots import event_file, files, script, source


def sha256(path):
    """Return the hash of a file."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def short(tmp_path_factory):
    return "--event", event_file(tmp_path_factory.mktemp("event"), "pits", "rules.rounds = 1")


def test_a_bot_is_filed_again_and_then_replaced(tmp_path, short):
    bot = write_files(tmp_path, files(name="Cautious", author="Ann") | {".git/HEAD": "", "notes.txt": "one"})
    entry = bot / "entries/Cautious.zip"  # in the bot's own folder, which must not pack it
    printed = pitspit("submit", ".", "--to", "entries", *short, cwd=bot).stdout
    first = sha256(entry)
    assert printed.endswith(f"Filed as entries/Cautious.zip.\nSHA-256: {first}\n")
    assert "3  notes.txt" in printed and ".git/ (version control)" in printed

    filed_at = entry.stat().st_mtime_ns
    again = pitspit_json("submit", bot, "--to", entry.parent, *short)
    assert again["unchanged"] and again["sha256"] == again["check"]["sha256"] == first
    assert list(again["files"]) == zipfile.ZipFile(entry).namelist() == ["bot.py", "bot.toml", "notes.txt"]
    assert entry.stat().st_mtime_ns == filed_at and os.listdir(entry.parent) == [entry.name]

    (bot / "notes.txt").write_text("two")
    assert "It replaces the entry by Ann" in pitspit("submit", bot, "--to", entry.parent, *short).stdout
    assert sha256(entry.parent / "replaced/Cautious.1.zip") == first != sha256(entry)


def test_what_is_checked_is_the_zip_and_a_failure_files_nothing(tmp_path, short):
    needs_table = files(source(before="open('table.txt')"), exclude=["*.txt"]) | {"table.txt": ""}
    bot = write_files(tmp_path / "bot", needs_table)
    printed = pitspit("submit", bot, "--to", tmp_path / "entries", *short, status=1).stdout
    assert "FileNotFoundError" in printed and printed.endswith(
        "The bot was not submitted. Fix the problem above, then submit it again.\n"
    )
    assert not (tmp_path / "entries").exists()


def test_a_bot_is_built_once_and_started_once_a_game(tmp_path, short):
    tally = tmp_path / "tally"
    code = source(before=f"print('started', file=open({str(tally)!r}, 'a'))")
    bot = write_files(tmp_path / "bot", files(code, build=f"echo built >> {tally}"))
    pitspit("submit", bot, "--to", tmp_path / "entries", "--no-sandbox", *short)
    assert tally.read_text().split() == ["built", "started"]


@pytest.mark.slow
def test_another_authors_entry_is_replaced_only_by_name(tmp_path, short):
    theirs = write_zip(tmp_path / "entries/Starter.zip", files(author="Ann"))
    ours, before = write_zip(tmp_path / "starter.zip", files(author="Bob")), sha256(theirs)
    refusal = pitspit("submit", ours, "--to", theirs.parent, status=2).stderr
    assert "is by Ann, and this bot is by Bob" in refusal and sha256(theirs) == before

    receipt = pitspit_json("submit", ours, "--to", theirs.parent, "--as", "STARTER", "--no-sandbox", *short)
    assert (receipt["entry"], receipt["sha256"]) == (str(theirs), sha256(ours))
    assert sha256(theirs) == sha256(ours) and sha256(tmp_path / receipt["replaced"]) == before


@pytest.mark.slow
def test_the_advice_on_a_missing_author_can_be_followed(tmp_path, short):
    bot, entries = write_files(tmp_path / "my bot", files()), tmp_path / "entries"
    advice = pitspit("submit", bot, "--to", entries, *short).stderr.partition("submit again with ")[2]
    write_files(bot, files(author="Ann"))
    printed = pitspit("submit", bot, "--to", entries, *short, *shlex.split(advice.rstrip(".\n"))).stdout
    assert "It replaces an entry with no author" in printed


def test_settings_can_be_changed_as_for_check(tmp_path, short):
    flags = ("--to", tmp_path / "entries", *short, "--set", "time.move_ms=1234")
    receipt = pitspit_json("submit", script(tmp_path, source()), *flags)
    assert [game["move_ms"] for game in receipt["check"]["thinking"]] == [1234]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always UTF-8")
def test_a_name_that_the_locale_cannot_spell_is_refused(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    bot = write_files(tmp_path / "bot", files(name="Zoë"))
    assert "--as NAME" in pitspit("submit", bot, "--to", tmp_path / "in", env=ascii_only, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["external", "--to", "entries"], "has no files"),
        (["zips", "--to", "entries"], "Name one bot"),
        (["sample.py", "--to", "sample.py/entries"], "not a folder that you can write to"),
        (["bot", "--to", "bot"], "so it is a bot"),
        (["sample.py", "--to", "entries", "--as", " "], "--as is empty"),
    ],
)
def test_bad_input(tmp_path, arguments, message):
    script(tmp_path, source())
    write_files(tmp_path / "bot", files())
    write_zip(tmp_path / "zips/one.zip", files())
    assert message in pitspit("submit", *arguments, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "entries").exists()


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("Team Zoë 2.0", "Team Zoë 2.0"),
        ("../../etc/passwd", "_.._etc_passwd"),
        (".hidden", "hidden"),
        ("--out", "out"),
        ("a:b\x1b*", "a_b_x1b_"),
        ("NUL", "_NUL"),
        ("...", "unnamed"),
        ("🂡" * 64, "🂡" * 50),
    ],
)
def test_a_name_is_made_safe_for_a_file(name, stem):
    assert file_stem(name) == stem


def test_an_unreadable_entry_is_not_taken_for_ones_own(tmp_path):
    write_files(tmp_path, {"entries/bot.ZIP": "torn"})
    with pytest.raises(InputError, match=r"bot\.ZIP cannot be read"):
        save_entry(Submission(write_zip(tmp_path / "new.zip", files()), tmp_path / "entries", "bot", False))


def test_versions_filed_at_once_are_all_kept(tmp_path):
    versions = [write_zip(tmp_path / f"{number}.zip", files() | {"n": str(number)}) for number in range(8)]
    with ThreadPoolExecutor(len(versions)) as pool:
        list(
            pool.map(save_entry, (Submission(zip_, tmp_path / "entries", "bot", False) for zip_ in versions))
        )
    kept = [path for path in (tmp_path / "entries").rglob("*") if path.is_file()]
    assert sorted(map(sha256, kept)) == sorted(map(sha256, versions))
