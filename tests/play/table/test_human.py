"""A person plays at the terminal, and a typing mistake is never a strike."""

import json
import os
import signal
import subprocess
import sys

import pytest
import trio
import trio.testing

from pitspit_sdk import GameStart
from pitspit_sdk.protocol.messages import Cause, TimeLimits
from referee.games.pits.words import MOST_MOVES_SHOWN
from referee.games.rulings.records import Failure, Question, Reply
from referee.play.table.human import HumanPlayer
from tests.commands import COMMAND, pitspit
from tests.games.positions import move, pits_position, spit_position


async def ask_human(game, seat):
    """Seat a person in this game, ask them one question, and return the reply."""
    human = HumanPlayer()
    await human.begin(1, GameStart(game.name, seat, 0, game.rules, TimeLimits()))
    return await human.ask(Question(1, game.turn(seat), None, 0))


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    """Give a function that asks a person who types the given text. It returns the reply and the screen."""
    monkeypatch.setenv("COLUMNS", "100")

    def put(game, seat, typed):
        (tmp_path / "typed").write_bytes(typed.encode(errors="surrogateescape"))
        with (tmp_path / "typed").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            reply = trio.run(ask_human, game, seat)
        printed = capsys.readouterr()
        assert printed.out == ""
        return reply, printed.err

    return put


def pair_to_beat():
    """Return a game of Pits in which seat 1 must beat a pair of eights."""
    game = pits_position("3c 8c 8d", "4c 4d 9h 9s RJ", "3d", "3h", "3s")
    move(game, 0, "8c 8d")
    return game


def leading():
    """Return a game of Pits in which seat 0 leads."""
    return pits_position("5h RJ BJ", "4c", "3d", "3h", "3s")


def giving():
    """Return a game of Pits in which seat 0 must give a card."""
    return pits_position("4c Ac Ad", "5c", "6c", "8c", "9c", last_order=(2, 4, 1, 0, 3))


def spit_game():
    """Return a game of Spit in which seat 0 has several moves."""
    return spit_position("3c 6c | Qc | 8s", "Jd", "5h | 7h")


def test_it_tells_what_happened_and_shows_the_table_and_the_moves(ask):
    reply, screen = ask(pair_to_beat(), 1, "3\n")
    assert reply == Reply(pair_to_beat().legal(1)[2])
    for shown in (
        "Seat 0 plays 8c 8d.",
        "Your hand: 4c 4d 9h 9s RJ",
        "Beat seat 0's 8c 8d",
        "3) 9h 9s",
        "4) pass",
    ):
        assert shown in screen


def test_it_shows_a_spit_table(ask):
    screen = ask(spit_game(), 0, "1\n")[1]
    assert (
        "  Theirs  Jd(1)   -       -       -       -       1 spit card\n"
        "  Centre  5h(1)   7h(1)\n"
        "  Yours   6c(2)   Qc(1)   8s(1)   -       -       1 spit card\n"
    ) in screen


@pytest.mark.parametrize(
    ("position", "typed", "made"),
    [
        (pair_to_beat, "9S, 9♥\n", "9h 9s"),
        (pair_to_beat, " PASS \r\n", "pass"),
        (pair_to_beat, "1", "9h RJ"),
        (giving, "ad\n", "Ad"),
        (spit_game, "8s\n", "8s from stock 2 to centre 1"),
        (spit_game, "wait\n", "wait"),
    ],
)
def test_ways_to_name_a_move(ask, position, typed, made):
    game = position()
    assert str(ask(game, game.asking[0], typed)[0].move) == made


@pytest.mark.parametrize(
    ("position", "typed", "explanation"),
    [
        (pair_to_beat, "4c 4d", "4c 4d does not beat 8c 8d"),
        (pair_to_beat, "4c 9h", "its ranks differ"),
        (pair_to_beat, "Ac Ad", "You do not hold Ac Ad"),
        (pair_to_beat, "9h 9h", "do not type the same card twice"),
        (pair_to_beat, "0", "numbered from 1 to 4"),
        (pair_to_beat, "wait", "You may not wait now"),
        (pair_to_beat, "\x1b[2J\udcff²", "is not a card"),
        (pair_to_beat, "9" * 5000, "1000 characters"),
        (pair_to_beat, "", "> Type a move's number"),
        (leading, "pass", "You may not pass now"),
        (leading, "5h RJ BJ", "more than one way"),
        (giving, "4c", "4c is not your highest card"),
        (giving, "Ac Ad", "Name one card to give"),
        (spit_game, "Qc", "Qc is not one rank above or below 5h or 7h"),
        (spit_game, "3c", "3c is not one of your face-up cards"),
        (spit_game, "6c", "more than one way"),
    ],
    ids=lambda value: repr(value)[:20] if isinstance(value, str) else None,
)
def test_a_mistake_is_explained_and_asked_again(ask, position, typed, explanation):
    game = position()
    seat = game.asking[0]
    reply, screen = ask(game, seat, f"{typed}\n2\n")
    assert reply == Reply(game.legal(seat)[1])
    assert explanation in screen and "\x1b" not in screen


def test_a_long_list_is_cut_until_all_of_it_is_asked_for(ask):
    game = pits_position("5c 6d 7h 8s 9c 2c 2d 2h 2s BJ RJ", "4c", "3d", "3h", "3s")
    last = f"{len(game.legal(0))}) "
    screen = ask(game, 0, "1\n")[1]
    assert f"and {len(game.legal(0)) - MOST_MOVES_SHOWN:,} more" in screen
    assert len(screen.splitlines()) < 45 and last not in screen
    assert last in ask(game, 0, "all\n1\n")[1]


@pytest.mark.parametrize("typed", ["q\n", ""])
def test_leaving(ask, typed):
    assert ask(leading(), 0, typed)[0] == Reply(failure=Failure(Cause.STREAM_CLOSED, "left the table"))


def test_the_end_of_a_file_is_not_waited_for(ask, monkeypatch):
    async def wait_as_on_macos(file):
        has_more = os.lseek(file.fileno(), 0, os.SEEK_CUR) < os.fstat(file.fileno()).st_size
        assert has_more, "On macOS this would wait for ever, for the file to grow."

    monkeypatch.setattr(trio.lowlevel, "wait_readable", wait_as_on_macos)
    reply, screen = ask(leading(), 0, "oops\n")
    assert "Try again" in screen and reply.failure.cause == Cause.STREAM_CLOSED


def test_waiting_for_a_line_blocks_no_other_task_and_can_be_cancelled(monkeypatch):
    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(ask_human, leading(), 0)
            await trio.testing.wait_all_tasks_blocked()
            assert nursery.child_tasks
            nursery.cancel_scope.cancel()

    reading, writing = os.pipe()
    with open(reading) as silent, open(writing, "w"):
        monkeypatch.setattr(sys, "stdin", silent)
        trio.run(main)


def test_a_whole_game_from_the_command_line(tmp_path):
    done = pitspit("play", "spit", "human", "greedy", "--json", cwd=tmp_path, input="oops\n1\n" * 20_000)
    assert json.loads(done.stdout)["faults"] == []
    assert "The game is over. You came" in done.stderr


def test_ctrl_c_at_the_prompt_ends_the_command(tmp_path):
    command = [*COMMAND, "play", "pits", "human", "--in-process"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as game:
        assert any("You lead" in line for line in game.stderr)
        game.send_signal(signal.SIGINT)
        assert "Traceback" not in game.stderr.read()
        assert game.wait() != 0
