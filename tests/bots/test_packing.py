import os
import zipfile

import pytest

from referee.bots.packages import contents
from referee.bots.packages.packing import NOT_IMPORTED, STANDARD_NAME, pack
from referee.bots.packages.unpacking import unpack
from referee.common.errors import BotFilesError
from tests.bots.bot_files import RUN_PYTHON, packed, write_files

ELF = b"\x7fELF program"


def pack_files(tmp_path, files, **options):
    """Pack a folder with these files, and return the list of what was packed."""
    return pack(write_files(tmp_path / "bot", files), tmp_path / "bot.zip", **options)


def test_the_same_files_give_the_same_bytes(tmp_path):
    files = {"bot.toml": RUN_PYTHON, "bot.py": "", "données/modèle.bin": b"\0\1"}
    first = packed(tmp_path / "first", files)
    second = write_files(tmp_path / "second", dict(reversed(files.items())) | {".git/HEAD": ""})
    os.utime(second / "bot.py", (1e9, 1e9))
    (second / "bot.py").chmod(0o600)
    pack(second, tmp_path / "second.zip")
    assert first.read_bytes() == (tmp_path / "second.zip").read_bytes()
    assert first.read_bytes() != packed(tmp_path / "third", files | {"bot.py": "#"}).read_bytes()


def test_clutter_is_left_out_and_listed(tmp_path):
    kept = {
        "bot.toml": RUN_PYTHON + 'exclude = ["*.log", "data/raw/"]',
        "bot.py": "",
        "data/model.npy": "abc",
    }
    kept |= {"env/game.py": "", "results/table.csv": "", "more/data/raw/x": ""}
    clutter = ".git/HEAD .DS_Store ._bot.py __pycache__/a.pyc any/pyvenv.cfg out/private/results.sqlite"
    clutter += " data/train.log data/raw/x entries/old.zip"
    result = pack_files(tmp_path, kept | dict.fromkeys(clutter.split(), ""), skip=[tmp_path / "bot/entries"])
    assert result.files == {name: len(text) for name, text in kept.items()}
    assert zipfile.ZipFile(tmp_path / "bot.zip").namelist() == sorted(kept)
    assert result.left_out == {
        ".DS_Store": "system file",
        "._bot.py": "system file",
        ".git/": "version control",
        "__pycache__/": "cache",
        "any/": "virtual environment",
        "data/raw/": "excluded in bot.toml",
        "data/train.log": "excluded in bot.toml",
        "entries/": "pitspit's own files",
        "out/": "results folder",
    }


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Cargo.toml", "target/release/bot"),
        ("pom.xml", "target/bot.jar"),
        ("package.json", "node_modules/a/index.js"),
        ("CMakeLists.txt", "any/CMakeCache.txt"),
        ("go.mod", "bot"),
        ("main.cc", "main.o"),
    ],
)
def test_build_output_is_left_out_only_if_a_build_makes_it_again(tmp_path, source, output):
    files = {"bot.toml": 'run = "./bot"\n', source: "", output: ELF}
    assert output in pack_files(tmp_path, files).files
    files["bot.toml"] += 'build = "compile"'
    assert set(pack_files(tmp_path, files).files) == {"bot.toml", source}


def test_a_name_alone_does_not_make_build_output(tmp_path):
    files = {
        "bot.toml": 'run = "./bot"\nbuild = "sh build/go.sh"',
        "build/go.sh": "",
        "target/a": "",
        "bot": ELF,
    }
    assert pack_files(tmp_path, files).left_out == {}


def test_a_python_file_takes_along_the_neighbours_that_it_imports(tmp_path):
    files = {"a bot.py": "import random, helper", "helper.py": "def f():\n from kit.x import y"}
    files |= {"kit/__init__.py": "", "kit/x.py": "import helper"}
    folder = write_files(tmp_path / "bots", files | {"random.py": "", "rival.py": "", "notes.txt": ""})
    assert set(pack(folder / "a bot.py", tmp_path / "bot.zip").files) == {"bot.toml", *files}
    assert unpack(tmp_path / "bot.zip", tmp_path / "out").run.script == "a bot.py"


def test_links_inside_survive_and_links_out_are_refused(tmp_path):
    folder = write_files(tmp_path / "bot", {"bot.py": "", "models/7": "weights"})
    (folder / "model").symlink_to(folder / "models/7")
    os.mkfifo(folder / "pipe")
    assert pack(folder, tmp_path / "bot.zip").left_out == {"pipe": "not a regular file"}
    unpack(tmp_path / "bot.zip", tmp_path / "out")
    assert (tmp_path / "out/model").resolve() == tmp_path / "out/models/7"

    (folder / "secret").symlink_to(tmp_path / "bot.zip")
    with pytest.raises(BotFilesError, match="link secret leads outside"):
        pack(folder, tmp_path / "again.zip")


def test_too_much_is_refused_before_it_is_copied(tmp_path):
    folder = write_files(tmp_path / "bot", {"bot.py": "", "huge.bin": ""})
    os.truncate(folder / "huge.bin", contents.MAX_BYTES + 1)
    with pytest.raises(BotFilesError, match=r"512 MiB.*huge\.bin"):
        pack(folder, tmp_path / "bot.zip")
    assert not (tmp_path / "bot.zip").exists()


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("data/*.npy", "data/old/a.npy"),
        ("notes/", "notes"),
        ("data\\raw", "data/raw"),
        ("!old", "!old"),
        ("#a#", "#a#"),
    ],
)
def test_exclude_keeps_its_meaning_where_gitignore_has_another(tmp_path, pattern, path):
    manifest = f"{RUN_PYTHON}exclude = ['{pattern}']"
    result = pack_files(tmp_path, {"bot.toml": manifest, "bot.py": "", path: ""})
    assert result.left_out == {path: "excluded in bot.toml"}


def pack_script(tmp_path, files):
    """Write these files, pack only the script bot.py, and return the list of what was packed."""
    return pack(write_files(tmp_path / "bots", files) / "bot.py", tmp_path / "bot.zip")


@pytest.mark.parametrize(
    "line", ["from lib.util import X", "from lib import util", "import lib.util", "import lib.util as u"]
)
def test_a_python_file_takes_along_a_package_with_no_init(tmp_path, line):
    files = {"bot.py": line, "lib/util.py": "from .deep.er import Y", "lib/table.csv": ""}
    files |= {"lib/deep/er.py": "import helper", "helper.py": ""}
    assert set(pack_script(tmp_path, files | {"other/util.py": ""}).files) == {"bot.toml", *files}


def test_a_python_file_takes_along_what_protoc_wrote_and_no_other_namesake(tmp_path):
    files = {"bot.py": "import numpy, pitspit\nfrom pitspit.v1 import referee_pb2"}
    files |= {"pitspit/v1/referee_pb2.py": "", "pitspit/v1/pits_pb2.py": ""}
    namesakes = {"pitspit/README.md": "", "numpy/notes.py": ""}
    assert set(pack_script(tmp_path, files | namesakes).files) == {"bot.toml", *files}


def test_what_a_python_file_names_and_does_not_take_along_is_listed(tmp_path):
    source = "import statistics, kit; open('./w.json'); P / 'data'; 'kit', 'kit/t.csv', '', '.', '\\0', 'no'"
    files = {"bot.py": source, "kit/__init__.py": "'t.csv', 'models/a'", "kit/t.csv": ""}
    beside = "w.json data/x models/a statistics.py requirements.txt unrelated.txt"
    result = pack_script(tmp_path, files | dict.fromkeys(beside.split(), ""))
    assert set(result.files) == {"bot.toml", *files}
    assert result.left_out == {
        **dict.fromkeys(["w.json", "data/", "models/a", "requirements.txt"], NOT_IMPORTED),
        "statistics.py": STANDARD_NAME,
    }


def test_a_main_file_named_like_a_standard_module_is_not_listed_as_left_out(tmp_path):
    script = write_files(tmp_path, {"random.py": "import random"}) / "random.py"
    assert pack(script, tmp_path / "bot.zip").left_out == {}


def test_finders_icon_and_an_editors_lock_are_clutter(tmp_path):
    result = pack_files(tmp_path, {"bot.py": "", "Icon\r": "", ".#bot.py": "", "Icon": ""})
    assert (set(result.files), set(result.left_out)) == ({"bot.py", "Icon"}, {"Icon\\r", ".#bot.py"})
