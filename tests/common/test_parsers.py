"""Every parser gives a value or an error of ours, and soon, whatever it is given."""

import gzip
import json
import os
import shutil
import time
import zipfile
from contextlib import contextmanager, suppress

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from pitspit_sdk import parse_cards, spit
from referee.bots.builds.requirements import find_outside_path, prepare_requirements
from referee.bots.packages.command import Command
from referee.bots.packages.entry import Entry, EntryKind, package_path
from referee.bots.packages.gathering import gather
from referee.bots.packages.manifest import parse_manifest
from referee.bots.packages.names import MAX_NAME_LENGTH, clean_name, distinct_names, lookalike_key
from referee.bots.packages.submission import file_stem
from referee.bots.packages.unpacking import unpack
from referee.common.errors import BotFilesError, InputError
from referee.common.text_input import MAX_TOML_BYTES, parse_toml
from referee.games.replay.file import decode, encode
from referee.games.settings.resolving import resolve
from referee.games.settings.values import all_keys
from referee.play.workers.cluster.access import full_address
from referee.service.tournament_file import file_keys, read_tournament_file
from referee.tournament.record.chain import read_chain
from referee.tournament.record.layout import manifest_text, read_hashes
from referee.tournament.record.leg_files import new_event, read_event, read_leg
from tests.bots.bot_files import RUN_PYTHON, write_zip
from tests.simulate import simulate
from tests.tournament.made_up import MadeUpEvent, event_of

# For a longer search: PARSER_EXAMPLES=5000 pytest tests/common/test_parsers.py
SEEDED = settings(
    max_examples=int(os.environ.get("PARSER_EXAMPLES", 50)),
    derandomize=True,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=[HealthCheck.too_slow],
)
MAX_CPU_S = 2


@contextmanager
def ends_quickly(*allowed_errors):
    """Check that the block ends quickly, and raises nothing but these errors, with a short, printable
    message.
    """
    started = time.thread_time()
    try:
        yield
    except allowed_errors as error:
        assert str(error).isprintable() and len(str(error)) < 2000
    assert time.thread_time() - started < MAX_CPU_S


def texts_made_of(*words, most=8):
    """Return a strategy for texts made of a format's own words and some awkward characters."""
    awkward = st.sampled_from(["\0", "\x1b", "\n", "\r", " ", "é", "\u0301", "\u202e", "²", "İ", "\udcff"])
    piece = st.one_of(st.sampled_from(words), st.sampled_from(words), awkward)
    return st.lists(piece, max_size=most).map("".join)


def encoded(text):
    """Encode text as UTF-8, turning lone surrogates into invalid bytes."""
    return text.encode(errors="surrogateescape")


def damaged(whole):
    """Return a strategy for these bytes with up to three small changes."""

    def splice(changes):
        content = bytearray(whole)
        for start, length, new in changes:
            content[start : start + length] = new
        return bytes(content)

    change = st.tuples(st.integers(0, len(whole)), st.integers(0, 2), st.binary(max_size=2))
    return st.lists(change, min_size=1, max_size=3).map(splice)


TOML_WORDS = (
    "a",
    ".",
    "=",
    "[",
    "]",
    "{",
    "}",
    ",",
    '"',
    "'",
    '"""',
    "'''",
    "\\",
    "#",
    "1",
    "0x",
    "TRUE",
    "\n",
)
TOML_VALUES = st.sampled_from(
    [
        *("0", "-1", "3", "1e999", "nan", "1.5", "True", "2001-01-01", "07:00:00", "0x" + "f" * 1900),
        *('""', '" "', '"spit"', '"a,b"', '"~nobody/a"', r'"\u0000"', r'"~\u0000"', r'"\u001b"', "'\"'"),
        *(f'"{"x" * 5000}"', f'"{"x" * 300}"', "{}", "{a.b = 1}", "[]"),
    ]
).flatmap(lambda value: st.sampled_from([value, f"[{value}]", f"[[{value}], 1]"]))
JSON_VALUES = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        2,
        10**4000,
        1.5,
        float("inf"),
        float("nan"),
        "",
        "\x1b",
        "\ud800",
        "pits",
        "x" * 5000,
    ]
).flatmap(
    lambda value: st.sampled_from([value, [value], [[value, 0]], {"a": value}, {"rules.rounds": value}])
)


def toml_with(keys, **usual):
    """Return a strategy for TOML files that hold the `usual` values, and random values for some keys."""
    tables = st.dictionaries(st.sampled_from([*keys, r'"\u001b"', "x" * 1500]), TOML_VALUES, max_size=2)
    return tables.map(lambda table: "\n".join(map(" = ".join, (usual | table).items())).encode())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers")


@SEEDED
@given(st.binary() | texts_made_of(*TOML_WORDS, most=20).map(encoded))
@example(f"['{'k' * 9000}']\n".encode() * 2)
def test_toml(content):
    with ends_quickly(InputError):
        repr(parse_toml(content, "a.toml"))


@settings(SEEDED, max_examples=SEEDED.max_examples // 3)
@given(
    st.sampled_from(["", "a = ", "["]),
    texts_made_of(*TOML_WORDS, most=3),
    st.sampled_from(["", "a = 1", "a]"]),
)
def test_toml_that_repeats_itself(start, unit, end):
    with ends_quickly(InputError):
        repr(parse_toml(encoded(start + unit * (MAX_TOML_BYTES // 10) + end), "a.toml"))


@SEEDED
@given(toml_with(["name", "author", "games", "run", "build", "exclude"], run='"x"'))
def test_bot_toml(content):
    with ends_quickly(BotFilesError):
        assert parse_manifest(content).run.argv


@SEEDED
@given(texts_made_of("python", " ", "'", '"', "\\", "a.py", "-u", "$", "="), st.sampled_from([1, 500]))
def test_commands(text, times):
    with ends_quickly():
        for command in (Command(text * times), Command((text,) * 3)):
            assert command.argv and command.script != "-u"
            command.windows_path(bool)


@settings(SEEDED, max_examples=SEEDED.max_examples * 2)
@given(toml_with(file_keys(), game='"spit"'))
@example(b'game = "spit"\nsandbox.read_only = "~\\u0000"')
def test_tournament_files(folder, content):
    (folder / "event.toml").write_bytes(content)
    with ends_quickly(InputError):
        read_tournament_file(folder / "event.toml")


@SEEDED
@given(
    st.sampled_from(all_keys()) | texts_made_of("rules", "."),
    texts_made_of("=", "1", "-", "_", ".", "e", "9" * 5000, "on"),
)
def test_set(key, value):
    with ends_quickly(InputError):
        resolve("pits", [f"{key}={value}"])


PATHS = texts_made_of(
    "a", "/", "\\", "..", ".", "bot.toml", "b.py", "C:", ".git", "pyproject.toml", "n" * 200, most=4
)
PATHS = PATHS.filter(lambda path: "\udcff" not in path and path[:1] not in "\0")


def check_only_itself_is_excluded(folder):
    """Check that the zip in `folder`/in cannot stop a good one from being entered, or write elsewhere."""
    write_zip(folder / "in/good.zip", {"bot.py": ""})
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    with ends_quickly():
        field = gather(["in"], folder / "store", base=folder)
        assert field.entries[0].name == "good" and len(field.entries + field.left_out) == 2
        assert all(text.isprintable() for text in [*field.notes, *(left.reason for left in field.left_out)])
        with suppress(BotFilesError):
            unpack(package_path(folder / "store", field.entries[-1]), folder / "out/bot")
    assert os.listdir(folder / "out") in ([], ["bot"])


@SEEDED
@given(
    st.dictionaries(PATHS, st.sampled_from(["", RUN_PYTHON]), max_size=2),
    st.dictionaries(PATHS, PATHS, max_size=1),
)
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_zips_with_any_names(folder, files, links):
    write_zip(folder / "in/odd.zip", {"bot.toml": RUN_PYTHON} | files, links)
    check_only_itself_is_excluded(folder)


@SEEDED
@given(
    st.sampled_from(["bot.toml", "pyproject.toml", "link"]),
    st.sampled_from(["flag_bits", "external_attr", "header_offset", "file_size", "compress_size", "CRC"]),
    st.sampled_from([0, 1, 32, 64, 2048, 0xFFFF]) | st.integers(0, 100),
    st.sampled_from([b"", b"up\x05\0", b"up\x02\0", b"\x01\0\x08\0"]),
    st.binary(max_size=8),
)
def test_zips_with_any_index(folder, name, field, value, extra, more):
    path = write_zip(folder / "in/odd.zip", {"bot.toml": RUN_PYTHON, "pyproject.toml": ""}, {"link": "a"})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("bot.py", "")
        setattr(archive.getinfo(name), field, value)
        archive.getinfo(name).extra = extra and extra + more
    check_only_itself_is_excluded(folder)


@SEEDED
@given(
    texts_made_of(
        "pitspit",
        "-e",
        "-r",
        " ",
        "/",
        "\\",
        "#",
        "# Editable (pitspit==",
        "@",
        "=",
        "\n",
        "requirements.txt",
    ),
    st.sampled_from([1, 10_000]),
)
def test_requirements(folder, text, times):
    (folder / "requirements.txt").write_bytes(encoded(text * times))
    with ends_quickly(BotFilesError):
        if name := prepare_requirements(folder):
            find_outside_path(folder / name)


@SEEDED
@given(texts_made_of("3", "10", "T", "c", "♥", "\ufe0f", "RJ", ",", "/", " " * 2000))
def test_cards(text):
    with ends_quickly(ValueError):
        cards = parse_cards(text)
        assert parse_cards(" ".join(map(str, cards))) == cards


REPLAY = encode(simulate(spit.Rules(max_layouts=1)))


@SEEDED
@given(damaged(REPLAY) | damaged(gzip.decompress(REPLAY)).map(gzip.compress))
def test_replay_files(content):
    with ends_quickly(InputError):
        decode(content, "a.replay")


ENTRIES = [Entry(name, "", EntryKind.ZIP, "0" * 64, ("spit",)) for name in "ab"]
EVENT = new_event(resolve("spit"), bytes(32), ENTRIES, [(0, 1)], 1).document


@st.composite
def changed_events(draw):
    """Return the bytes of an event.json in which one value was replaced at random."""
    document = json.loads(EVENT)
    table = draw(st.sampled_from([document, document["settings"], document["entries"][0]]))
    table[draw(st.sampled_from(sorted(table)))] = draw(JSON_VALUES)
    return json.dumps(document).encode()


@settings(SEEDED, max_examples=SEEDED.max_examples * 2)
@given(changed_events() | damaged(EVENT))
@example(b'{"format_version": %d}' % 10**4000)
def test_event_json(content):
    with ends_quickly(InputError):
        assert read_event(content, "event.json").games > 0


def test_a_bad_setting_in_event_json_is_laid_to_that_file():
    with pytest.raises(InputError, match=r"event\.json is damaged: rules\.max_layouts must be"):
        read_event(EVENT.replace(b'max_layouts": ', b'max_layouts": -'), "event.json")


@SEEDED
@given(damaged(manifest_text({"event.json": "0" * 64, "replays/000/000000.replay": "f" * 64})))
def test_manifest_txt(content):
    with ends_quickly(InputError):
        hashes = read_hashes(content, "manifest.txt")
        assert read_hashes(manifest_text(hashes), "manifest.txt") == hashes


@SEEDED
@given(texts_made_of("tls://", "TCP://", "host", ":", "8786", "0", "[", "::1", "]", "/", "a" * 300, most=5))
def test_cluster_addresses(text):
    with ends_quickly(InputError):
        address = full_address(text)
        assert full_address(address) == address


@SEEDED
@given(st.lists(texts_made_of("a", "A", "#2", ".", "/", "-", "con", "\u3164", "語" * 70), max_size=4))
@example(["語" * 64] * 1000)
def test_names(texts):
    with ends_quickly():
        names = distinct_names([clean_name(text) for text in texts])
        assert len(set(map(lookalike_key, names))) == len(texts)
        for name, stem in zip(names, map(file_stem, texts), strict=True):
            assert name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH
            assert "/" not in stem and stem[0] not in ".-" and len(stem.encode()) < 250


LEGS = MadeUpEvent(event_of("spit", 3, 1))
LEGS.void(0)
LEGS.play_replacements()


@SEEDED
@given(damaged(LEGS.record.legs[1].plan.document))
def test_leg_json(content):
    with ends_quickly(InputError):
        assert read_leg(content, "leg.json", LEGS.record.event).games > 0


@SEEDED
@given(damaged(LEGS.chain.text))
def test_chain_jsonl(content):
    with ends_quickly(InputError):
        assert read_chain(content.splitlines(), "chain.jsonl").lines == tuple(content.splitlines())
