import contextlib
import os
import random
import shutil
import struct
import zipfile
import zlib

import pytest

from referee.bots.packages import contents
from referee.bots.packages.unpacking import read_manifest, unpack
from referee.common.errors import BotFilesError
from tests.bots.bot_files import RUN_PYTHON, write_zip

BOT = {"bot.toml": RUN_PYTHON, "bot.py": "", "data/é t.txt": "x"}


def unpacked(tmp_path, files, links=None):
    """Zip and unpack these files. Returns the manifest, and the paths of the files that were written."""
    manifest = unpack(write_zip(tmp_path / "bot.zip", files, links), tmp_path / "out")
    found = (path for path in (tmp_path / "out").rglob("*") if not path.is_dir())
    return manifest, {str(path.relative_to(tmp_path / "out")) for path in found}


def bot_under(prefix):
    """Return the files of BOT, with `prefix` before each path."""
    return {prefix + name: text for name, text in BOT.items()}


@pytest.mark.parametrize(
    "files",
    [
        BOT,
        bot_under("./") | {"./": ""},
        bot_under("my bot/") | {"my bot/": "", "__MACOSX/my bot/._bot.toml": "", "my bot/.DS_Store": ""},
        bot_under("a/b/") | {"README.txt": ""},
        {name.replace("/", "\\"): text for name, text in (bot_under("bot/") | {"bot/data/": ""}).items()},
        {name.replace("é", "e\u0301"): text for name, text in BOT.items()},
        BOT | {".venv/pyvenv.cfg": "", ".venv/lib/bot.toml": "", ".git/HEAD": ""},
        bot_under("b/") | {"b/Icon\r": "", "b/data/Icon\r": "", "__MACOSX/b/._Icon\r": "", "b/.#bot.py": ""},
        bot_under("b/") | {"b/.git/odd\x7f": "", "beside\tthe bot": ""},
    ],
)
def test_zips_as_people_make_them(tmp_path, files):
    manifest, names = unpacked(tmp_path, files)
    assert (manifest.run.script, names) == ("bot.py", set(BOT))


def test_utf8_names_that_do_not_say_so(tmp_path):
    package = write_zip(tmp_path / "bot.zip", {"caf__.py": ""})
    package.write_bytes(package.read_bytes().replace(b"caf__", "café".encode()))
    assert read_manifest(package).run.script == "café.py"


@pytest.mark.parametrize(
    ("name", "checked", "expected"),
    [("模型.py", b"____.py", "模型.py"), ("模型.py", b"renamed", "____.py"), ("", b"____.py", "____.py")],
)
@pytest.mark.filterwarnings("error")
def test_the_unicode_path_field_gives_the_name_unless_it_is_stale(tmp_path, name, checked, expected):
    member = zipfile.ZipInfo("____.py")
    member.extra = (
        struct.pack("<HHBI", 0x7075, 5 + len(name.encode()), 1, zlib.crc32(checked)) + name.encode()
    )
    assert unpacked(tmp_path, {member: ""})[1] == {expected}


def test_members_that_share_their_bytes_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bot.zip", "w") as archive:
        for name in ("a", "bot.py", "b"):
            archive.writestr(name, "x")
        archive.getinfo("b").header_offset = 0
    with pytest.raises(BotFilesError, match="damaged"):
        unpack(tmp_path / "bot.zip", tmp_path / "out")


def test_the_manifest_may_have_capitals_or_be_missing(tmp_path):
    assert read_manifest(write_zip(tmp_path / "a.zip", {"Bot.TOML": 'run = "x"'})).run.program == "x"
    assert (
        read_manifest(write_zip(tmp_path / "b.zip", {"w/My.py": "", "w/d/m.bin": ""})).run.script == "My.py"
    )


def test_scripts_are_mended_and_data_is_not(tmp_path):
    files = {"bot.toml": 'run = "./go"', "go": "a", "x": "\ufeff#!/bin/sh\r\nb\r\n", "data": "c\r\n"}
    unpacked(tmp_path, files | {"engine": b"\x7fELF\r\n"})
    out = tmp_path / "out"
    assert [(out / name).read_bytes() for name in ("x", "data", "engine")] == [
        b"#!/bin/sh\nb\n",
        b"c\r\n",
        b"\x7fELF\r\n",
    ]
    assert {path.name for path in out.iterdir() if os.access(path, os.X_OK)} == {"go", "x", "engine"}
    assert (out / "engine").stat().st_mtime < (out / "data").stat().st_mtime


def test_links_within_the_bot_or_its_clutter_pass(tmp_path):
    links = {"data/main": "../bot.py", ".venv/bin/python": "/usr/bin/python3"}
    assert unpacked(tmp_path, BOT | {".venv/pyvenv.cfg": ""}, links)[1] == {*BOT, "data/main"}


@pytest.mark.parametrize(
    ("files", "links", "message"),
    [
        (BOT | {"../escape": ""}, {}, r"\.\./escape leads outside"),
        (BOT | {"a\\..\\..\\escape": ""}, {}, "escape leads outside"),
        (BOT | {"/escape": ""}, {}, "/escape leads outside"),
        (BOT | {"C:\\escape": ""}, {}, "escape leads outside"),
        (BOT, {"link": "/somewhere"}, "link leads outside"),
        (bot_under("w/"), {"w/link": "../x"}, "link leads outside"),
        (BOT, {"here": ".", "link": "here/.."}, "link leads outside"),
        (BOT | {"link/file": ""}, {"link": "data"}, "two things named link"),
        (BOT | {"./bot.py": ""}, {}, "two things named bot.py"),
        (BOT | {"a\x1b[2J": ""}, {}, r"a\\x1b\[2J has a character"),
        (BOT | {"n" * 256: ""}, {}, "255 bytes"),
        (BOT | {"d/" * 41 + "f": ""}, {}, "40 levels"),
        (bot_under("a/") | bot_under("b/"), {}, r"several bots \(a/, b/\)"),
        ({f"{top}/" + "d/" * 38 + "f": "" for top in range(3000)}, {}, "20,000 files"),
        ({"a.py": "", "b.py": ""}, {}, "no bot.toml"),
        ({"bot.toml.txt": "", "bot.py": ""}, {}, "rename bot.toml.txt"),
        ({"w/inner.zip": "", "w/README": ""}, {}, "an archive, inner.zip"),
        ({"bot.tar.gz": ""}, {}, "an archive, bot.tar.gz"),
        ({"a" + "\u0301\u0316" * 16_000: ""}, {}, "500 bytes"),
        ({".DS_Store": ""}, {}, "empty"),
    ],
)
def test_a_bad_zip_is_refused_by_name_and_nothing_is_written(tmp_path, files, links, message):
    with pytest.raises(BotFilesError, match=message):
        unpacked(tmp_path, files, links)
    assert os.listdir(tmp_path) == ["bot.zip"]


def test_limits_hold_by_the_index_alone(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        archive.writestr("bot.py", "")
        archive.writestr("zeros", "")
        archive.getinfo("zeros").file_size = contents.MAX_BYTES + 1
    with pytest.raises(BotFilesError, match=r"512 MiB.*zeros"):
        read_manifest(tmp_path / "bomb.zip")

    with zipfile.ZipFile(tmp_path / "long.zip", "w") as archive:
        for number in range(300):
            archive.writestr(str(number), "")
            archive.getinfo(str(number)).comment = bytes(60_000)
    with pytest.raises(BotFilesError, match="20,000 files"):
        read_manifest(tmp_path / "long.zip")


def test_too_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_FILES", 10)
    with pytest.raises(BotFilesError, match="limit of 10 files"):
        unpacked(tmp_path, BOT | {str(number): "" for number in range(8)})


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("file_size", 10, "damaged"), ("flag_bits", 1, "password"), ("compress_type", 12, "Deflate")],
)
def test_a_member_that_cannot_be_read_safely(tmp_path, field, value, message):
    with zipfile.ZipFile(tmp_path / "bot.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bot.py", bytes(1_000_000))
        setattr(archive.getinfo("bot.py"), field, value)
    with pytest.raises(BotFilesError, match=message):
        unpack(tmp_path / "bot.zip", tmp_path / "out")


def test_a_damaged_zip_gives_no_other_error(tmp_path):
    package = write_zip(tmp_path / "bot.zip", BOT, {"link": "bot.py"})
    whole, chance, survived = package.read_bytes(), random.Random(1), 0
    for _ in range(1000):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 255, chance.randrange(256)])
        package.write_bytes(damaged)
        with contextlib.suppress(BotFilesError):
            unpack(package, tmp_path / "out")
            survived += 1
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
    assert 0 < survived < 1000
