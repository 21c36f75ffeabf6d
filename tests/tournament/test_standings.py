import csv
import json
import math
import random
from dataclasses import replace

import pytest
from rich.cells import cell_len

from referee.cli.standings_text import standings_text
from referee.common.text import percent
from referee.games.replay.record import Load
from referee.tournament.standings.export import standings_csv, standings_json
from referee.tournament.standings.remarks import move_text, rank_range, warnings
from referee.tournament.standings.standings import compute_standings
from tests.tournament.made_up import MadeUpEvent, entry, event_of


def test_scores_ranks_and_head_to_head():
    event = event_of("spit", 3, 20)
    standings = MadeUpEvent(event).standings
    assert [(row.bot, row.rank, row.games, row.score, row.clear_of_next) for row in standings.rows] == [
        ("bot0", 1, 80, 1, True),
        ("bot1", 2, 80, 0.5, True),
        ("bot2", 3, 80, 0, None),
    ]
    assert standings.head_to_head["bot1"] == {"bot0": 0, "bot2": 1}
    assert standings.rows[0].rating > standings.rows[1].rating == 0
    assert (
        standings_json(standings)["questions"],
        standings.rows[0].mean_thinking_ms,
        warnings(standings),
    ) == (2400, 0.5, [])


def test_the_order_in_which_games_finished_does_not_matter():
    event, dice = event_of("pits", 7, 2), random.Random(1)
    played = MadeUpEvent(event, lambda *_: dice.randrange(12))
    record, games = played.record, played.games
    assert compute_standings(record, dice.sample(games, len(games))) == compute_standings(record, games)


def test_the_rotations_of_a_deal_are_one_sample():
    event = event_of("spit", 2, 50)
    # Seat 0 always wins: every deal is shared, which is far surer than 100 coin flips would be.
    row = MadeUpEvent(event, lambda fixture, name: float(name == fixture.seats[0])).standings.rows[0]
    assert row.score == 0.5 and row.high - row.low < 0.15
    # Whoever wins a deal wins both of its games: 50 flips, not 100.
    row = MadeUpEvent(
        event, lambda fixture, name: float(name == f"bot{fixture.place.deal % 2}")
    ).standings.rows[0]
    assert row.score == 0.5 and row.high - row.low > 0.26


def test_equal_scores_share_a_rank_and_cannot_be_told_apart():
    event = event_of("spit", 2, 8)
    standings = MadeUpEvent(event, lambda *_: 0.5).standings
    assert [(row.rank, row.clear_of_next) for row in standings.rows] == [(1, False), (1, None)]
    assert "bot0 and bot1" in standings_text(standings)


@pytest.mark.parametrize("played", [0, 1, 2])
def test_a_perfect_score_or_a_single_deal_gives_finite_numbers_and_a_real_interval(played):
    event = event_of("spit", 2, 1)
    whole = MadeUpEvent(event)
    standings = compute_standings(whole.record, whole.games[:played])
    json.dumps(standings_json(standings), allow_nan=False)
    for row in standings.rows:
        assert math.isfinite(row.rating) and row.low <= row.score <= row.high and row.high - row.low > 0.5


def test_a_name_never_becomes_a_formula():
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", 'a,"b";=2', "\t=3"]
    event = event_of("spit", names, 1)
    rows = list(csv.DictReader(standings_csv(MadeUpEvent(event, play=False).standings.rows).splitlines()))
    assert {row["bot"] for row in rows} == {"'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", 'a,"b";\'=2', r"\t=3"}


def test_the_results_say_when_the_machine_was_too_busy():
    event = event_of("spit", 2, 4)
    standings = MadeUpEvent(event, load=Load(9, 2, 400_000, 200_000)).standings
    assert standings.overloaded_games == 8 and "too busy" in warnings(standings)[0]


def two_tiers(fixture, name):
    """bot0 always wins. The others split their games."""
    return float(name == "bot0") if "bot0" in fixture.seats else 0.5


def test_each_bot_gets_the_ranks_that_the_games_leave_open():
    rows = MadeUpEvent(event_of("spit", 4, 20), two_tiers).standings.rows
    assert list(map(rank_range, rows)) == ["1st", "2nd to 4th", "2nd to 4th", "2nd to 4th"]


def test_the_deals_that_it_asks_for_would_settle_the_top():
    def slight_edge(fixture, name):
        return float(name == ("bot0" if fixture.place.deal % 4 == 0 else fixture.seats[0]))

    event = MadeUpEvent(event_of("spit", 2, 8), slight_edge)
    more = event.standings.deals_to_settle
    assert f"pitspit extend cup --deals {more}\n" in standings_text(event.standings, "cup")
    event.extend(more=more)
    assert [rank_range(row) for row in event.standings.rows] == ["1st", "2nd"]
    assert event.standings.deals_to_settle is None and "pitspit" not in standings_text(event.standings)


def test_moves_are_since_the_last_leg():
    event = MadeUpEvent(event_of("spit", ["b", "c"], 4))
    assert "Move" not in standings_text(event.standings)
    event.extend(entry("a"))
    assert [(row.bot, row.previous_rank, move_text(row)) for row in event.standings.rows] == [
        ("a", None, "new"),
        ("b", 1, "-1"),
        ("c", 2, "-1"),
    ]
    event.playoff(2)
    assert [row.previous_rank for row in event.standings.rows] == [None, 1, 2]


@pytest.mark.parametrize("width", [50, 80, 120])
@pytest.mark.parametrize("bots", [3, 14, 30])
def test_the_text_fits_the_terminal(monkeypatch, width, bots):
    monkeypatch.setenv("COLUMNS", str(width))
    event = MadeUpEvent(event_of("spit", [f"{'名' * 9}{'x' * 50}-v{number:02}" for number in range(bots)], 4))
    event.disqualify(event.record.roster[1].name)
    text = standings_text(event.standings)
    assert max(map(cell_len, text.split("\n"))) <= width and f"-v{bots - 1:02}  " in text


@pytest.mark.parametrize(
    ("share", "whole", "tenths"),
    [
        (0, "0%", "0.0%"),
        (1, "100%", "100.0%"),
        (0.996, ">99%", "99.6%"),
        (0.9996, ">99%", ">99.9%"),
        (1e-5, "<1%", "<0.1%"),
    ],
)
def test_only_all_or_none_prints_as_such(share, whole, tenths):
    assert (percent(share), percent(share, 1)) == (whole, tenths)
    row = replace(MadeUpEvent(event_of("spit", 2, 1)).standings.rows[0], score=float(share))
    assert float(next(csv.DictReader(standings_csv([row]).splitlines()))["score"]) == share
