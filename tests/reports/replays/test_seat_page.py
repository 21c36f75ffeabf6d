"""What `replay view --seat` puts in its page, whether or not it would be drawn."""

import json
import re

import pytest

from pitspit_sdk import pits, spit
from referee.games.as_json import as_json_value
from referee.games.rulings.records import Reply
from referee.reports.pages.viewer_data import viewer_data
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.loading import history_of
from referee.reports.replays.story import story_steps
from tests.commands import pitspit, pitspit_json
from tests.reports.replays.games import CRASH, NOT_HELD, faulty_pits, saved, scripted
from tests.simulate import simulate


def test_another_seat_s_strikes_and_times_change_nothing_in_it():
    def game(reply):
        def script(question):
            passes = question.turn.seat == 1 and pits.PASS in question.turn.legal
            return reply if passes and question.number < 3 else None

        return simulate(pits.Rules(rounds=2), script=script)

    honest, struck = game(Reply(pits.PASS, None, 5, 5)), game(Reply(NOT_HELD, None, 900_000, 900_000))
    assert viewer_data(honest, BotOutput()) != viewer_data(struck, BotOutput())
    assert viewer_data(honest, BotOutput(), 0) == viewer_data(struck, BotOutput(), 0)


@pytest.mark.parametrize(
    "replay",
    [
        simulate(pits.Rules(rounds=1), 2, scripted({(1, 2): Reply(failure=CRASH)})),
        simulate(spit.Rules(), 2, scripted({(1, 4): Reply(failure=CRASH)})),
    ],
    ids=["pits", "spit"],
)
def test_it_holds_no_card_that_the_seat_was_not_sent_and_no_key(tmp_path, replay):
    def cards_in(text):
        return set(re.findall(r"\b(?:[2-9TJQKA][cdhs]|RJ|BJ)\b", text))

    page = pitspit_json("replay", "view", saved(replay, tmp_path), "--seat", 1, cwd=tmp_path)["page"]
    data = re.search(r'"application/json">(.*?)</script>', (tmp_path / page).read_text())[1]
    history = history_of(replay)
    last = [*story_steps(history, 1)][-1].event
    sent = as_json_value(
        [history.events[: last + 1], [move.turn for move in history.moves if move.seat == 1]]
    )
    assert cards_in(data) == cards_in(json.dumps(sent)) and len(cards_in(data)) < 40
    assert replay.key.hex() not in data and json.loads(data)["links"]["download"] is None


def test_a_seat_chooses_its_discard_before_it_sees_the_other():
    history = history_of(simulate(pits.Rules(rounds=2)))
    first, second = (move for move in history.moves if move.turn.phase == "discard")
    later = max(first, second, key=lambda move: move.event)
    story = list(story_steps(history, later.seat))
    (at,) = [at for at, beat in enumerate(story) if beat.move is later]
    assert story[at].text == f"bot{later.seat} chooses {later.made}, which no other seat sees yet."
    assert [" discards " in beat.text for beat in story[at - 1 : at + 3]] == [False, False, True, True]


def test_a_seat_that_forfeits_is_not_told_the_result_and_a_stranger_is_an_error(tmp_path):
    path = saved(faulty_pits(), tmp_path)
    assert ["Result:" in pitspit("replay", "show", path, "--seat", seat).stdout for seat in (1, 2)] == [
        True,
        False,
    ]
    assert "no seat 5" in pitspit("replay", "view", path, "--seat", 5, cwd=tmp_path, status=2).stderr
