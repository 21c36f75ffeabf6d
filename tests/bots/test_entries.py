import hashlib

import pytest

from referee.bots.packages.entry import package_path
from referee.bots.packages.folders import is_entries_folder
from referee.bots.packages.gathering import BUILT_IN_BOTS, built_in_entry, gather
from referee.bots.packages.names import clean_name, distinct_names
from referee.bots.packages.unpacking import read_manifest
from referee.common.errors import InputError
from tests.bots.bot_files import RUN_PYTHON, write_files, write_zip

STARTER = {"bot.toml": RUN_PYTHON + 'name = "starter"\nauthor = "A\\u001b"\ngames = "pits"', "bot.py": ""}


def gathered(tmp_path, *specs):
    """Gather these specs, relative to `tmp_path`, into a store in it."""
    return gather(specs, tmp_path / "store", base=tmp_path)


def names(items):
    """Return the names of entries, or of bots that were left out."""
    return [item.name for item in items]


def test_every_kind_of_bot(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_files(tmp_path / "home/folder", STARTER)
    write_files(tmp_path, {"depth=2.py": ""})
    original = write_zip(tmp_path / "Mine.ZIP", STARTER)
    bots = gathered(
        tmp_path, "random", "depth=2.py", "~/folder", "Mine.ZIP", "new=~/folder", "me=human", "external"
    )
    assert [(entry.name, entry.kind) for entry in bots.entries] == [
        ("random", "builtin"),
        ("depth=2", "file"),
        ("starter", "folder"),
        ("Mine", "zip"),
        ("new", "folder"),
        ("me", "human"),
        ("external", "external"),
    ]
    packages = [package_path(tmp_path / "store", entry) for entry in bots.entries[:5]]
    assert [hashlib.sha256(path.read_bytes()).hexdigest() for path in packages] == [p.stem for p in packages]
    assert set((tmp_path / "store").iterdir()) == set(packages)
    assert packages[3].read_bytes() == original.read_bytes()
    assert (bots.entries[3].author, bots.entries[3].games) == ("A\\x1b", ("pits",))


@pytest.mark.parametrize("name", BUILT_IN_BOTS)
def test_a_built_in_bot_is_packed_like_any_other(tmp_path, name):
    (entry,) = gathered(tmp_path, name).entries
    assert read_manifest(package_path(tmp_path / "store", entry)).run.script == f"{name}_bot.py"


def test_a_folder_of_entries(tmp_path):
    folder = write_files(tmp_path / "in", {"torn.zip": "PK", "late.rar": "", "._one.zip": ""})
    (folder / "two.zip").write_bytes(write_zip(folder / "one.zip", STARTER).read_bytes())
    write_zip(folder / "random.zip", {"bot.py": ""})
    write_zip(folder / "replaced/one.zip", {"bot.py": ""})
    bots = gathered(tmp_path, "in", "random")
    assert names(bots.entries) == ["one", "random#2", "two", "random"]
    assert names(bots.left_out) == ["torn"]
    assert "not a zip" in bots.left_out[0].reason
    assert bots.notes == [
        f"Only the zips in {folder} are entries, not late.rar.",
        f"Bots whose name was already taken are numbered: random#2 ({folder}/random.zip).",
        "one and two are identical files.",
    ]
    assert len(list((tmp_path / "store").iterdir())) == 3


def test_a_bot_with_a_zip_among_its_files_is_no_folder_of_entries(tmp_path):
    assert is_entries_folder(write_files(tmp_path, {"model.zip": ""}))
    assert not is_entries_folder(write_files(tmp_path, STARTER))
    assert not is_entries_folder(tmp_path / "missing")


def test_a_store_in_the_bots_folder_is_not_packed(tmp_path):
    write_files(tmp_path, STARTER)
    assert gathered(tmp_path, ".").entries == gathered(tmp_path, "bot.toml").entries


def test_a_bad_manifest_leaves_the_bot_out(tmp_path):
    write_files(tmp_path / "bad", {"bot.toml": 'rnu = "x"'})
    bots = gathered(tmp_path, "bad", "random")
    assert (names(bots.entries), names(bots.left_out)) == (["random"], ["bad"])
    assert "Did you mean run?" in bots.left_out[0].reason


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gredy", "Did you mean greedy"),
        ("bots/mien", "Did you mean mine"),
        ("qqq", "A bot is random"),
        ("", "no bot"),
        ("x" * 5000, "no bot"),
        ("a\0b/c", "no bot"),
        ("=random", "NAME=BOT"),
        ("all=in", "folder of entries"),
        ("bots", "such as .*mine"),
        ("notes.txt", "not a bot"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_spec_that_names_no_bot(tmp_path, spec, message):
    write_files(tmp_path, {"bots/mine/bot.toml": "", "in/a.zip": "", "notes.txt": ""})
    with pytest.raises(InputError, match=message):
        gathered(tmp_path, spec)


@pytest.mark.parametrize("lookalike", ["ace", "ACE", " ace ", "\u0430\u0441\u0435", "ace\u3164", "\uff41ce"])
def test_no_name_passes_for_another(lookalike):
    first, second = distinct_names(["ace", clean_name(lookalike)])
    assert first == "ace"
    assert second.endswith("#2")


def test_numbered_names_stay_unique_and_short():
    assert distinct_names(["a", "a", "a#2", "a"]) == ["a", "a#3", "a#2", "a#4"]
    assert [len(name) for name in distinct_names([clean_name("n" * 99)] * 2)] == [64, 64]
    assert clean_name("\x1b[2J\u202e\n\udcff") == "\\x1b[2J\\u202e \\udcff"


def test_a_script_with_zips_of_data_is_one_bot(tmp_path):
    write_zip(
        write_files(tmp_path / "mine", {"bot.py": ""}) / "model.zip", {"policy.pth": "", "code/a.py": ""}
    )
    bots = gathered(tmp_path, "mine")
    assert list(bots.packed[bots.entries[0].sha256].files) == ["bot.py", "model.zip"]
    assert bots.notes == [f"{tmp_path}/mine is used as one bot, because no zip in it holds a bot."]


@pytest.mark.parametrize("files", [STARTER, {"bot.py": ""}, {"bot.toml": "?"}, {"inner.zip": ""}, {}])
def test_a_stray_script_does_not_make_entries_a_bot(tmp_path, files):
    write_zip(write_files(tmp_path / "in", {"fetch.py": ""}) / "a.zip", files)
    write_zip(tmp_path / "in/b.zip", {"essay.pdf": ""})
    bots = gathered(tmp_path, "in")
    assert names(bots.entries + bots.left_out) == ["a", "b"]
    assert bots.notes[0].endswith("not fetch.py. If the folder is one bot, give it a bot.toml.")


@pytest.mark.parametrize(
    ("spec", "file", "own"),
    [
        ("greedy", "greedy/bot.toml", "greedy"),
        ("g=greedy", "greedy.py", "greedy.py"),
        ("random", "random.zip", "random.zip"),
        ("human", "human/bot.py", "human"),
        ("external", "external/a.zip", "external"),
    ],
)
def test_a_bot_that_a_built_in_name_passes_over_is_mentioned(tmp_path, spec, file, own):
    assert gathered(write_files(tmp_path, {f"{own.partition('.')[0]}/notes.txt": ""}), spec).notes == []
    (note,) = gathered(write_files(tmp_path, {file: ""}), spec).notes
    assert note.endswith(f"built-in player. For your own {own}, write ./{own}.")
    assert note not in gathered(tmp_path, spec, f"./{own}").notes


def test_a_users_own_folder_called_expert_wins_over_the_built_in_bot(tmp_path):
    (built_in,) = gathered(tmp_path, "expert").entries
    assert built_in.kind == "builtin"
    write_files(tmp_path / "expert", STARTER)
    (by_path,) = gathered(tmp_path, "./expert").entries
    assert gathered(tmp_path, "expert").entries == [by_path]
    assert by_path.sha256 != built_in.sha256
    assert built_in_entry("expert", tmp_path / "store") == built_in


def test_what_a_python_file_leaves_behind_is_mentioned(tmp_path):
    write_files(tmp_path, {"bot.py": "import queue; open('w\\x1b.json')", "w\x1b.json": "", "queue.py": ""})
    data, module = gathered(tmp_path, "bot.py", *BUILT_IN_BOTS).notes
    assert data.startswith("bot is packed without w\\x1b.json: a .py file takes along only")
    assert module.startswith("bot is packed without queue.py: a standard module has its name.")


@pytest.mark.parametrize(
    ("files", "noted"),
    [
        ({"pyproject.toml": '[project]\ndependencies = ["tiny"]'}, True),
        ({"pyproject.toml": '[tool.poetry.dependencies]\ntiny = "1"'}, True),
        ({"requirements.txt.txt": "tiny"}, True),
        ({"Pipfile": ""}, True),
        ({"pyproject.toml": "[project]\ndependencies = []"}, False),
        ({"pyproject.toml": "project = 1"}, False),
        ({"pyproject.toml": "?"}, False),
        ({"Pipfile": "", "Requirements.txt": ""}, False),
        ({"Pipfile": "", "bot.toml": RUN_PYTHON + 'build = "pipenv sync"'}, False),
    ],
)
def test_packages_that_will_not_be_installed_are_mentioned(tmp_path, files, noted):
    write_zip(tmp_path / "a.zip", {"bot.py": "", **files})
    bots = gathered(tmp_path, "a.zip")
    note = f"What a lists in {next(iter(files))} is not installed. List what it needs in requirements.txt."
    assert (names(bots.entries), bots.notes) == (["a"], [note] * noted)
