"""The editor's draft, its first bot, the line of an error, and opening earlier uploads."""

import pytest

from referee.hosting.first_bot import first_bot
from referee.hosting.python_error import PythonError, find_python_error
from tests.bots.bot_files import write_zip
from tests.commands import pitspit_json
from tests.hosting.checked import GREEDY, contest_file
from tests.hosting.served import serving


@pytest.fixture
def client(tmp_path):
    with serving(tmp_path, contest_file()) as client:
        yield client


def save(client, text, revision, writer="one", who="ana"):
    return client.ask(f"/api/draft?entrant={who}&revision={revision}&writer={writer}", who, text.encode())


def test_a_draft_outlasts_the_server_and_belongs_to_one_entrant(tmp_path):
    text = "\n# 你好 </textarea>\r\n\tx = 1\x00"
    with serving(tmp_path, contest_file()) as client:
        assert client.ask("/api/draft", "ana").json["text"] == first_bot(["spit"])
        assert save(client, text, 0).json == {"revision": 1}
    with serving(tmp_path, contest_file()) as client:
        assert client.ask("/api/draft", "ana").json["text"] == text
        assert client.ask("/api/draft", "bo").json["revision"] == 0


def test_a_window_cannot_replace_what_another_saved_without_seeing_it(client):
    assert save(client, "first", 0).status == 200
    assert save(client, "the answer to the first was lost", 0).json == {"revision": 2}
    assert save(client, "from an old window", 1, writer="two").status == 409
    assert save(client, "the answer to the first was lost", 1, writer="two").json == {"revision": 2}
    assert save(client, "after a look", 2, writer="two").json == {"revision": 3}


def test_a_draft_that_is_too_large_is_refused_and_the_last_one_stays(client):
    save(client, "short", 0)
    assert "limit of 1 MiB" in save(client, "x" * (2**20 + 1), 1).json["error"]
    assert "number of the revision" in save(client, "x", "new").json["error"]
    assert client.ask("/api/draft", "ana").json["text"] == "short"


def test_an_upload_can_be_downloaded_and_opened_if_it_is_one_script(client, tmp_path):
    manifest = "run = 'python bot.py'"
    one = write_zip(tmp_path / "one.zip", {"bot.toml": manifest, "bot.py": GREEDY, "README.md": ""})
    two = write_zip(tmp_path / "two.zip", {"bot.toml": manifest, "bot.py": GREEDY, "more.py": ""})
    client.upload("ana", GREEDY, "Mine.PY")
    client.upload("ana", one.read_bytes(), "one.zip")
    client.upload("ana", two.read_bytes(), "two.zip")
    client.upload("bo", b"no zip", "three.zip")
    client.upload("bo", b"# \xe9\xff", "old.py")
    for number in (1, 2):
        assert client.ask(f"/api/uploads/{number}/source", "ana").json == {"text": GREEDY}
        assert "Open it in the editor" in client.ask(f"/uploads/{number}", "ana").text
    for number, who in ((3, "ana"), (4, "bo"), (5, "bo")):
        assert "Download it instead" in client.ask(f"/api/uploads/{number}/source", who).json["error"]
    download = client.ask("/uploads/1/file", "ana")
    assert download.text == GREEDY
    assert download.getheader("Content-Disposition") == 'attachment; filename="upload-1.py"'


@pytest.mark.slow
def test_the_first_bot_passes_the_check_in_both_games(tmp_path):
    (tmp_path / "bot.py").write_text(first_bot(["pits", "spit"]))
    (report,) = pitspit_json("check", tmp_path / "bot.py", "--no-clock")["bots"]
    assert report["passed"] and {step["game"] for step in report["steps"]} == {None, "pits", "spit"}


SYNTAX_ERROR = """\
  File "/sandbox/bot/bot.py", line 3
    def spit(self, turn)
                        ^
SyntaxError: expected ':'
"""
ERROR_IN_A_LIBRARY = """\
my own print
Traceback (most recent call last):
  File "/sandbox/bot/bot.py", line 9, in <module>
    run(A())
  File "/sandbox/bot/lib/pick.py", line 4, in spit
    return self.random.choice([])
           ^^^^^^^^^^^^^^^^^^^^^^
  File "/usr/lib/python3.11/random.py", line 373, in choice
    raise IndexError('Cannot choose from an empty sequence')
IndexError: Cannot choose \x1b[2J
"""


@pytest.mark.parametrize(
    ("log", "error"),
    [
        (SYNTAX_ERROR, PythonError("bot.py", 3, "def spit(self, turn)", "SyntaxError: expected ':'")),
        (
            ERROR_IN_A_LIBRARY,
            PythonError(
                "lib/pick.py", 4, "return self.random.choice([])", r"IndexError: Cannot choose \x1b[2J"
            ),
        ),
        ('  File "/sandbox/bot/bot.py", line 3', None),
        (SYNTAX_ERROR.replace("line 3", "line " + "9" * 5000), None),
        ("Segmentation fault", None),
    ],
)
def test_the_error_is_at_the_last_line_of_the_bots_own_code(log, error):
    assert find_python_error(log) == error
