"""Notes, marks in logs, and parameters: on both links and in process."""

import dataclasses
import gzip
import json
import re
import shutil

import pytest

from pitspit_sdk import Bot, GameStart, pits
from pitspit_sdk._wire.referee_pb2 import Answer, PlayRequest
from pitspit_sdk.protocol import calling, shallow
from pitspit_sdk.protocol.messages import Cause, TimeLimits
from referee.bots.runtime.capped_log import CappedLog
from referee.bots.runtime.grpc_transport import read_request
from referee.bots.runtime.log import prints_of_game
from referee.games.replay.file import read
from referee.games.replay.notes import notes_by_move
from referee.games.rulings.records import Reply, RuledReply
from referee.tournament.record.layout import replay_name
from tests.bots.bot_files import write_files
from tests.commands import pitspit, pitspit_json

pytestmark = pytest.mark.slow

SHORT = "--set", "rules.max_layouts=1", "--set", "spit.thinking=ignored", "--set", "time.move_ms=60000"
SDK_BOT = """
from pitspit_sdk import Bot, run

class Chatty(Bot):
    def on_game_start(self, start):
        self.seed, self.asked = start.seed, 0
        print("PRINT", self.seed, "start", dict(start.params))

    def spit(self, turn):
        self.asked += 1
        print("PRINT", self.seed, self.asked)
        self.note(f"NOTE {self.asked} {self.params['word']}")
        if self.asked == 2:
            self.note("\\x1b[2J<b>\\ud800" + "\\u00e9" * 300_000)
        return turn.legal[0]

run(Chatty())
"""
LINE_BOT = """
import json, sys

for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "game_start":
        seed, params = message["seed"], message["params"]
        print("PRINT", seed, "start", params, file=sys.stderr)
        print(json.dumps({"ready": True}))
    elif message["type"] == "question":
        asked = message["question_id"]
        print("PRINT", seed, asked, file=[sys.stdout, sys.stderr][asked % 2])
        note = f"NOTE {asked} {params['word']}"
        note += ("\\n\\x1b[2J<b>\\ud800" + "\\u00e9" * 300_000) * (asked == 2)
        print(json.dumps({"note": note, "question_id": asked, "move": 0}))
"""
TOML = """run = "python bot.py"
games = ["spit"]
protocol = "{}"
[params]
word = "usual"
rate = 0.5
bold = true
"""


@pytest.fixture(params=["grpc", "stdio", "in-process"])
def way(request, tmp_path):
    """Makes the bot `chatty`, and gives the flags that it plays under."""
    stdio = request.param == "stdio"
    toml = TOML.format("stdio" if stdio else "grpc")
    write_files(tmp_path / "chatty", {"bot.py": LINE_BOT if stdio else SDK_BOT, "bot.toml": toml})
    return [*SHORT, *["--in-process"] * (request.param == "in-process")]


def test_an_event_keeps_notes_and_prints_by_game_and_none_in_public(tmp_path, way):
    flags = "--param", "chatty.word=a, b=c", "--deals", 3, "--jobs", 1, "--out", "cup", *way
    found = pitspit_json("tournament", "spit", "chatty", "greedy", "random", *flags, cwd=tmp_path)
    params, cup = {"bold": "true", "rate": "0.5", "word": "a, b=c"}, tmp_path / "cup"
    assert found["params"] == {"chatty": params}
    assert json.loads((cup / "public/event.json").read_text())["entries"][0]["params"] == params
    assert not any(row["strikes"] or row["forfeits"] for row in found["standings"])

    for game in range(12):
        path = cup / "public" / replay_name(game)
        ((seat, own),) = [
            (number, own) for number, own in enumerate(read(path).seats) if own.name == "chatty"
        ]
        shown = pitspit_json("replay", "show", path, "--notes", "--seat", seat)
        notes = {line["question"]: line["note"] for line in shown["lines"] if line["question"]}
        assert notes.pop(2).startswith("NOTE 2 a, b=c\n\\x1b[2J<b>?éé")
        assert notes == {number: f"NOTE {number} a, b=c" for number in notes}
        (printed,) = shown["prints"]
        due = [f"start {params}", 2, *notes]
        assert sorted(printed["text"].splitlines()) == sorted(f"PRINT {own.seed} {what}" for what in due)
        assert own.params == params

    logs = "".join(log.read_text() for log in cup.glob("private/logs/chatty/*.log"))
    assert sorted(re.findall(r"\[pitspit: the game (\S+) begins\]", logs)) == list(
        map(replay_name, range(12))
    )
    assert not any(cup.glob("private/logs/greedy/*")) and len(list(cup.glob("private/notes/*/*"))) == 12

    for path in filter(lambda path: path.is_file(), cup.glob("public/**/*")):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".replay" else path.read_bytes()
        assert b"NOTE" not in content and b"PRINT" not in content, path
    first = shutil.copytree(cup / "public", tmp_path / "web") / replay_name(0)
    alone = pitspit("replay", "show", first, "--notes")
    assert "No notes and no prints were found" in alone.stderr and "NOTE" not in alone.stdout
    leak = pitspit(
        "replay", "view", cup / "public" / replay_name(0), "--notes", "--out", cup / "public/x.html", status=2
    )
    assert "would publish the notes" in leak.stderr
    pitspit("replay", "verify", cup)


def test_a_single_game_has_them_beside_its_replay(tmp_path, way):
    def run(*words):
        return pitspit(*words, cwd=tmp_path).stdout

    run("play", "spit", "chatty", "random", "--out", "x.replay", "--param", "chatty.word=odd", *way)
    second = [n for n, entry in enumerate(read(tmp_path / "x.replay").moves, 1) if entry.seat == 0][1]
    note = json.loads(run("replay", "explain", "x.replay", "--move", second, "--notes", "--json"))["note"]
    assert note.endswith("é…") and len(note.replace("\\x1b", "?")) == 500
    for command in (["show"], ["explain"], ["explain", "--move", second]):
        told = run("replay", *command, "x.replay", "--notes")
        assert "| NOTE 2 odd" in told and "| PRINT" in told and "\x1b" not in told
        assert "NOTE" not in run("replay", *command, "x.replay")
    assert "NOTE" not in run("replay", "show", "x.replay", "--notes", "--seat", 1)
    for flags in ([], ["--notes"]):
        run("replay", "view", "x.replay", "--out", "x.html", *flags)
        assert ("NOTE 1 odd" in (tmp_path / "x.html").read_text()) == bool(flags)

    for flags, word in (([], "odd"), (["--param", "chatty.word=new"], "new")):
        rerun = json.loads(
            run("replay", "rerun", "x.replay", "--seat", 0, "--bot", "chatty", "--json", *flags)
        )
        assert f"'word': '{word}'" in (tmp_path / rerun["log_file"]).read_text()


def test_check_sends_the_parameters(tmp_path, transport):
    toml = TOML.format(transport).replace("word", "other")
    write_files(
        tmp_path / "chatty", {"bot.py": LINE_BOT if transport == "stdio" else SDK_BOT, "bot.toml": toml}
    )
    assert "KeyError: 'word'" in pitspit("check", "chatty", *SHORT, cwd=tmp_path, status=1).stdout
    pitspit("check", "chatty", *SHORT, "--param", "chatty.word=x", cwd=tmp_path)


def test_other_parameters_make_a_new_version_and_a_tournament_file_can_give_them(tmp_path):
    toml = 'game = "spit"\nbots = ["greedy", "random"]\ndeals = 1\n[Params]\ngreedy.a = 1\ngreedy.b = 2\n'
    write_files(tmp_path, {"cup.toml": toml})
    flags = "--in-process", *SHORT, "--out", "cup", "--param", "greedy.b=3"
    assert pitspit_json("run", "cup.toml", *flags, cwd=tmp_path)["params"] == {"greedy": {"a": "1", "b": "3"}}
    assert len(pitspit_json("extend", "cup", "greedy", cwd=tmp_path)["legs"]) == 1
    found = pitspit_json("extend", "cup", "greedy", "--param", "greedy.a=2", cwd=tmp_path)
    assert found["legs"][1]["new_versions"] == ["greedy"] and found["params"] == {"greedy": {"a": "2"}}
    pitspit("replay", "verify", tmp_path / "cup")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (["gredy.a=1"], 'names "gredy", and there is no such bot. The bots are greedy and v1.2.'),
        (["a=1"], "takes NAME.KEY=VALUE"),
        (["greedy.a"], "takes NAME.KEY=VALUE"),
        (["v1.2.a b=1"], 'for v1.2 has the key "a b"'),
        (["greedy.a=1", "greedy.a=2"], "gives greedy.a twice"),
        (["greedy.a=" + "x" * 257], "at most 256 characters"),
        (["greedy.a=\udcff"], "in UTF-8"),
        ([f"greedy.a{number}=1" for number in range(65)], "over the limit of 64"),
    ],
)
def test_bad_parameters_are_refused(params, message):
    flags = [f"--param={param}" for param in params]
    assert message in pitspit("play", "spit", "greedy", "v1.2=random", *flags, status=2).stderr


class Mixin:
    params = note = "its own"


class Sets(Bot):
    def __init__(self):
        self.params = self.note = "its own"


class Inherits(Bot, Mixin):
    pass


class Delegates(Bot):
    def __getattr__(self, name):
        return getattr(Mixin, name)


@dataclasses.dataclass
class Declares(Bot):
    params: str
    note: str
    depth: int


@pytest.mark.parametrize("bot", [Sets(), Inherits(), Delegates(), Declares("its own", "its own", 1)])
def test_a_bots_own_params_and_note_are_left_alone(bot):
    calling.begin(bot, GameStart("pits", 0, 0, pits.Rules(), TimeLimits(), {"a": "1"}))
    assert (bot.params, bot.note, calling.take_note(bot)) == ("its own", "its own", "")


def test_outside_a_game_a_bot_has_no_parameters_and_may_take_notes():
    bot = Bot()
    for number in range(1000):
        bot.note(number)
    assert bot.params == {} and len(calling.take_note(bot)) == 500


@pytest.mark.parametrize("note", [b"x" * 1_000_000, b"\xff\xfe"], ids=["long", "no UTF-8"])
def test_no_note_spoils_an_answer_over_grpc(note):
    wire = shallow.PlayRequest(answer={"question_id": 7, "note": note}).SerializeToString()
    answer = read_request(wire).answer
    assert answer.question_id == 7 and 0 < len(answer.note) <= 500
    padded = PlayRequest(answer=Answer(note="x", move={"meld": {"cards": [31] * 70_000}}))
    assert read_request(padded.SerializeToString()).cause is Cause.OVERSIZED_MESSAGE


def test_a_seats_notes_in_one_game_have_a_limit_that_spares_the_others():
    entries = [
        RuledReply(int(n == 150), n, Reply(note="x" * 500), "accepted", None, 0, 0) for n in range(1, 200)
    ]
    notes = notes_by_move(entries)
    assert list(notes) == [*range(1, 102), 150] and "over the limit" in notes[101]


def test_a_full_log_gives_no_game_the_prints_of_another(tmp_path):
    log = CappedLog(str(path := tmp_path / "log"), 16 * 1024)
    for game, size in enumerate((5, 20_000, 5, 5)):
        log.begin_game(log.path, replay_name(game))
        log.write(str(game).encode() * size)
    log.close()
    printed = [prints_of_game(path.read_text(), replay_name(game)) for game in range(4)]
    assert (printed[0], printed[2], printed[3]) == ("00000\n", None, "33333")
    assert re.fullmatch(r"1+\n\[pitspit: this log was cut at 16 KiB; .*\n", printed[1])
