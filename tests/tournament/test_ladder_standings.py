"""A ladder's running totals, and what its standings say."""

from random import Random

import pytest

from referee.games.replay.summary import FaultSummary
from referee.reports.pages.game_list import GameFilter, list_games
from referee.tournament.record.chain import Void
from referee.tournament.standings.export import standings_csv, standings_json
from referee.tournament.standings.voiding import games_to_void
from referee.tournament.storage.database import Database
from tests.tournament.made_up import AT, earlier_name_wins
from tests.tournament.made_up_ladder import new_ladder, version_of


def later_name_wins(fixture, name):
    return float(name == max(fixture.seats))


def first_seat_wins(fixture, name):
    return float(name == fixture.seats[0])


def do_something(ladder, random, step):
    """Make one random change: a match, a version, a ruling, or the end of a leg."""
    record = ladder.results.record()
    seats = record.event.seats
    games = ladder.results.database.game_count()
    action = random.choice(
        ["play"] * 6 + ["abandon", "upload", "go back", "disqualify", "undo", "void", "end"]
    )
    if action in ("play", "abandon") and len(record.active) >= seats:
        table = random.sample(record.active, seats)
        played = random.randrange(2 * seats) if action == "abandon" else None
        faults = [FaultSummary(1, table[0].name, "strike", random.choice(["timeout", "flood"]), "")]
        ladder.play(table, 2, lambda *_: random.randrange(3) / 2, played, faults[: step % 2])
    elif action == "upload":
        ladder.enter(version_of(random.choice("abcdefgh"), upload=step + 2))
    elif action == "go back":
        ladder.enter(random.choice(record.versions))
    elif action == "disqualify" and record.active:
        ladder.disqualify(random.choice(record.active).name)
    elif action == "undo" and record.disqualified:
        ladder.undo(random.choice(list(record.disqualified)))
    elif action == "void" and games:
        ladder.void(ladder.results.standings().summaries[random.randrange(games)].game)
    elif action == "end":
        ladder.end_leg()


@pytest.mark.parametrize("game", ["spit", "pits"])
@pytest.mark.parametrize("seed", range(3))
def test_the_running_totals_always_equal_those_of_all_the_games(tmp_path, game, seed):
    random = Random(seed)
    ladder = new_ladder(tmp_path / "ladder", game, [version_of(name) for name in "abcdefg"])
    for step in range(60):
        do_something(ladder, random, step)
        if step % 6 == 5:
            assert ladder.results.standings().ladder == ladder.recomputed().ladder

    stored = ladder.results.standings()
    recomputed = ladder.recomputed()
    assert stored.games > 20
    assert standings_json(stored) == standings_json(recomputed)
    assert list(stored.summaries) == recomputed.summaries
    assert dict(stored.uncounted) == recomputed.uncounted
    assert list(stored.summaries.of_version(0)) == recomputed.summaries.of_version(0)
    for choice in [("", ""), ("a", ""), ("", "any"), ("b", "strikes"), ("", "flood"), ("", "forfeits")]:
        for page, newest_first in [(1, False), (2, False), (1, True), (99, True)]:
            game_filter = GameFilter(*choice, page)
            from_database = list_games(stored.summaries, game_filter, newest_first)
            assert from_database == list_games(recomputed.summaries, game_filter, newest_first)


def test_a_game_counts_for_each_current_version_and_is_replaced_only_if_none_sat(tmp_path):
    ana, bo = version_of("ana"), version_of("bo")
    ladder = new_ladder(tmp_path / "ladder", "spit", [ana, bo])
    ladder.play([ana, bo], 3, earlier_name_wins)
    ladder.enter(version_of("ana", 2))
    assert {bot: row.games for bot, row in ladder.rows().items()} == {"ana": 0, "bo": 6}
    assert not ladder.results.standings().uncounted_totals

    ladder.enter(version_of("bo", 3))
    standings = ladder.results.standings()
    assert standings.uncounted_totals == {"replaced": 6}
    old_ana, old_bo = standings.ladder.versions[:2]
    assert old_ana.games == 6 and old_ana.rating > old_bo.rating

    assert games_to_void(standings, [0]) == [0, 1]  # It still goes into the ratings.

    ladder.enter(ana)
    assert ladder.rows()["ana"].games == 6 and not ladder.results.standings().uncounted_totals


def test_a_lucky_start_ranks_below_the_established_bots_and_rank_still_goes_by_score(tmp_path):
    ana, bo, lucky, idle = (version_of(name) for name in ("ana", "bo", "lucky", "idle"))
    ladder = new_ladder(tmp_path / "ladder", "spit", [ana, bo, lucky, idle])
    ladder.play([ana, bo], 10, earlier_name_wins)
    ladder.play([ana, bo], 10, first_seat_wins)
    ladder.play([ana, lucky], 2, later_name_wins)
    rows = ladder.rows()
    assert [row.bot for _, row in ladder.results.standings().placed()] == ["ana", "bo", "lucky", "idle"]
    assert [(row.rank, row.ladder_rank, row.provisional) for row in rows.values()] == [
        (1, 3, True),
        (2, 1, False),
        (3, 2, False),
        (4, 4, True),
    ]
    assert sum(row.rating for row in rows.values()) == pytest.approx(0, abs=0.2)
    assert all(row.rating_low < row.rating < row.rating_high for row in rows.values())
    header = standings_csv(list(rows.values())).splitlines()[0]
    assert header.endswith(",previous_rank,rating_low,rating_high,provisional,ladder_rank")


def test_previous_rank_is_the_rank_by_score_before_the_last_leg(tmp_path):
    ana, bo = version_of("ana"), version_of("bo")
    ladder = new_ladder(tmp_path / "ladder", "spit", [ana, bo])
    ladder.play([ana, bo], 1, earlier_name_wins)
    ladder.end_leg()
    ladder.play([ana, bo], 5, later_name_wins)
    assert {bot: (row.previous_rank, row.rank) for bot, row in ladder.rows().items()} == {
        "ana": (1, 2),
        "bo": (2, 1),
    }


def test_a_preview_of_a_ruling_gives_the_standings_after_it_and_changes_nothing(tmp_path):
    ana, bo = version_of("ana"), version_of("bo")
    ladder = new_ladder(tmp_path / "ladder", "spit", [ana, bo])
    ladder.play([ana, bo], 3, earlier_name_wins)
    preview = ladder.results.standings_with(Void(games=(0, 1), reason="a stall", at=AT))
    assert ladder.rows()["ana"].games == 6
    ladder.void(0)
    assert preview.ladder == ladder.results.standings().ladder and ladder.rows()["ana"].games == 4


def test_a_match_a_void_and_the_standings_read_no_other_games(tmp_path, monkeypatch):
    ana, bo = version_of("ana"), version_of("bo")
    ladder = new_ladder(tmp_path / "ladder", "spit", [ana, bo])
    ladder.play([ana, bo], 50, first_seat_wins)
    games_read = set()
    read_summaries = Database.summaries

    def spy(database, games=None):
        summaries = read_summaries(database, games)
        games_read.update(summary.game for summary in summaries)
        return summaries

    monkeypatch.setattr(Database, "summaries", spy)
    ladder.play([ana, bo], 1, first_seat_wins)
    ladder.enter(version_of("ana", 2))
    ladder.void(7)
    ladder.end_leg()
    assert standings_json(ladder.results.standings())["games"] == 102
    assert games_read == {6, 7}
