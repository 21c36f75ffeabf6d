import errno
import random
import re
from collections import defaultdict
from itertools import islice

import pytest

from referee.bots.packages.entry import Entry
from referee.games.replay.file import read
from referee.games.replay.record import Load
from referee.games.replay.retrace import verify
from referee.games.replay.summary import GameSummary, SeatSummary
from referee.games.settings.resolving import resolve
from referee.play.pending_games import PendingGames
from referee.tournament.formats.trials import fill_field, plan_trial
from referee.tournament.record import schedule
from referee.tournament.record.layout import replay_name
from referee.tournament.record.plan import ComparisonTerms
from referee.tournament.standings.comparison import ComparisonTest, comparison_for
from referee.tournament.standings.statistics.sequential import SequentialTest, Verdict
from tests.commands import pitspit, pitspit_json

pytestmark = pytest.mark.slow

QUICK = "--seed", "compare", "--set", "spit.thinking=ignored", "--in-process"
CRASHER = """from pitspit_sdk import Bot, run

class Crasher(Bot):
    def spit(self, turn):
        raise RuntimeError("out of ideas")

run(Crasher())
"""


def comparison_of(game, max_deals=4000):
    """Make a comparison between the bots "new" and "old", with no games yet."""
    names = ("new", "old", "field") if game == "pits" else ("new", "old")
    entries = [Entry(name, "", "file", "0" * 64, (game,)) for name in names]
    field = entries[2:] and fill_field(entries[2:], 5, names[:2])
    terms = ComparisonTerms(0.03, 0.05)
    return comparison_for(
        plan_trial(resolve(game), bytes(32), entries[:2], field, max_deals, False, terms), []
    )


def summary_with_scores(fixture, scores):
    """Make the summary of a game that ended with these scores, by bot."""
    seats = tuple(SeatSummary(bot, scores.get(bot, 0), 1, 0, False, 0, 0, 0) for bot in fixture.seats)
    return GameSummary(fixture.place.game, seats, (), Load(0, 1, 0, 0))


@pytest.mark.parametrize("cap", [1, 10, 11, 4000])
def test_batches_cover_each_deal_once(cap):
    batches = list(schedule.batches(comparison_of("spit", cap).plan))[::2]
    assert [fixture.place.deal for batch in batches for fixture in batch.fixtures] == list(range(cap))
    for batch in batches[:-1]:
        assert len(batch.fixtures) == min(max(10, batch.fixtures[0].place.deal // 3), 50)


def test_in_pits_both_bots_take_every_seat_of_each_deal_and_no_process_meets_a_deal_twice():
    seats = defaultdict(list)
    for batch in schedule.batches(comparison_of("pits", 25).plan):
        assert len({fixture.key for fixture in batch.fixtures}) == len(batch.fixtures)
        for fixture in batch.fixtures:
            assert len(set(fixture.seats)) == 5
            for bot in {"new", "old"}.intersection(fixture.seats):
                seats[fixture.key, bot].append(fixture.seats.index(bot))
    assert len(seats) == 2 * 25
    assert all(sorted(taken) == [0, 1, 2, 3, 4] for taken in seats.values())


def test_a_pits_sample_compares_the_two_bots_seat_by_seat():
    comparison = comparison_of("pits", 1)
    new, old = [5, 5, 5, 3, 0], [4, 4, 4, 3, 20]
    for batch in schedule.batches(comparison.plan):
        (fixture,) = batch.fixtures
        seat = fixture.place.rotation
        comparison.add(summary_with_scores(fixture, {"new": new[seat], "old": old[seat]}))
    assert (comparison.test.mean, comparison.test.verdict) == (0.7, Verdict.UNDECIDED)
    assert [record.score for record in comparison.records.values()] == [3.6, 7, 0]


def test_the_order_in_which_games_finish_changes_nothing():
    chance = random.Random(1)
    fixtures = [
        fixture
        for batch in islice(schedule.batches(comparison_of("spit").plan), 30)
        for fixture in batch.fixtures
    ]
    games = [
        summary_with_scores(fixture, {"new" if chance.random() < 0.65 else "old": 1}) for fixture in fixtures
    ]
    losses_first = sorted(games, key=lambda game: max(game.seats, key=lambda s: s.score).bot == "new")
    outcomes = []
    for order in (games, games[::-1], losses_first):
        comparison = comparison_of("spit")
        counted = [game for played in order for game in comparison.add(played)]
        assert counted == list(range(2 * comparison.test.deals))
        outcomes.append((comparison.test.verdict, comparison.test.deals, comparison.records))
    assert outcomes == [outcomes[0]] * 3
    assert outcomes[0][0] is Verdict.BETTER


def test_one_seed_gives_one_answer_at_any_jobs_and_nothing_is_kept(tmp_path):
    answers = [
        pitspit_json("compare", "spit", "greedy", "random", *QUICK, "--jobs", jobs, cwd=tmp_path)
        for jobs in (1, 3)
    ]
    assert answers[0] == answers[1]
    assert answers[0]["verdict"] == "better"
    assert 0.5 < answers[0]["low"] < answers[0]["share"] == answers[0]["new"]["score"]
    assert not any(tmp_path.iterdir())


def test_a_bot_is_the_same_as_itself_in_pits_and_its_replays_verify(tmp_path):
    flags = "--set", "rules.rounds=1", "--margin", 0.3, "--out", tmp_path / "out", "--field", "random"
    answer = pitspit_json("compare", "pits", "random", "random", *QUICK, *flags)
    assert (answer["verdict"], answer["share"]) == ("same", 0.5)
    assert answer["new"]["score"] == answer["old"]["score"] > 0
    replays = list(tmp_path.rglob("*.replay"))
    assert len(replays) == answer["games"] == 10 * answer["deals"]
    for replay in replays:
        verify(read(replay))


def test_the_pits_share_is_explained_and_undecided_is_no_error():
    flags = "--set", "rules.rounds=1", "--max-deals", 1
    text = pitspit("compare", "pits", "a=greedy", "b=greedy", *QUICK, *flags).stdout
    assert text.startswith("Undecided") and "a outscored b in 50.0% of paired games" in text


def test_a_crash_is_a_verdict_and_its_log_is_shown_and_kept(tmp_path):
    (tmp_path / "crasher.py").write_text(CRASHER)
    done = pitspit("compare", "spit", "crasher.py", "random", "--out", "out", cwd=tmp_path)
    assert done.stdout.startswith("Worse: crasher is weaker than random.")
    assert "Share:  crasher won 0.0% of the games" in done.stdout
    assert ["New", "crasher", "0.0%", "0", "18"] in [line.split() for line in done.stdout.splitlines()]
    assert "| RuntimeError: out of ideas" in done.stderr
    assert any("out of ideas" in log.read_text() for log in tmp_path.glob("out/logs/crasher/*.log"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["greedy", "random", "--margin", "3"], "below 0.5"),
        (["greedy", "random", "--margin", "nan"], "below 0.5"),
        (["human", "random"], "cannot use human"),
        (["greedy", "random", "--out", "."], "not an empty folder"),
    ],
)
def test_bad_input_is_refused(tmp_path, arguments, message):
    (tmp_path / "something").touch()
    assert message in pitspit("compare", "spit", *arguments, cwd=tmp_path, status=2).stderr


def test_its_folder_is_a_results_folder_that_keeps_the_first_releases_paths(tmp_path):
    out = tmp_path / "out"
    flags = "--set", "rules.rounds=1", "--out", out
    answer = pitspit_json("compare", "pits", "random", "greedy", *QUICK, *flags)
    assert answer["verdict"] == "worse" and answer["more_deals"] is None
    points = answer["points"]
    assert points["low"] < points["difference"] < points["high"] < 0
    assert points["difference"] == pytest.approx(answer["new"]["score"] - answer["old"]["score"])
    names = [path.name for path in sorted((out / "replays").rglob("*.replay"))]
    assert names == [f"{game:06}.replay" for game in range(answer["games"])]

    standings = pitspit_json("standings", out)
    assert [row["bot"] for row in standings["standings"]] == ["greedy", "random"]
    assert standings["trial"]["verdict"] == "worse"
    assert standings["head_to_head"]["random"]["greedy"] == pytest.approx(answer["share"])
    assert (
        pitspit_json("replay", "verify", out / "public", "--head", standings["head"])["games"]
        == answer["games"]
    )
    assert "nothing" not in pitspit("resume", out).stdout and pitspit_json("standings", out) == standings

    losses = [deal["new"] - deal["old"] for deal in answer["worst"]]
    assert losses == sorted(losses) and losses[-1] < 0
    for deal in answer["worst"]:
        game, twin = (read(out / replay_name(deal[key])) for key in ("game", "twin"))
        moves = [[entry.reply.move for entry in replay.moves[: deal["move"]]] for replay in (game, twin)]
        assert game.key == twin.key and moves[0][:-1] == moves[1][:-1] and moves[0][-1] != moves[1][-1]
        seat = game.moves[deal["move"] - 1].seat
        assert (game.seats[seat].name, twin.seats[seat].name) == ("random", "greedy")

    for command in (
        ["extend"],
        ["playoff", "--top", 2],
        ["void", 0, "--reason", "x"],
        ["disqualify", "random", "--reason", "x"],
    ):
        assert "cannot add games or rulings" in pitspit(command[0], out, *command[1:], status=2).stderr


def test_a_verifier_refuses_a_comparison_that_was_stopped_while_it_was_ahead(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ComparisonTest, "is_decided", lambda self, table=(): self.test.deals >= 3)
        pitspit("compare", "spit", "greedy", "random", *QUICK, "--out", tmp_path / "out", "--json")
    assert "game 6 was dropped" in pitspit("replay", "verify", tmp_path / "out", status=1).stdout


def test_a_stopped_comparison_is_resumed_to_the_same_verdict(tmp_path, monkeypatch):
    def store_or_fail(self, played):
        if played.summary.game == 7:
            raise OSError(errno.ENOSPC, "No space left on device")
        store(self, played)

    command, store = ("compare", "spit", "greedy", "random", *QUICK, "--out"), PendingGames._store
    whole = pitspit_json(*command, tmp_path / "whole")
    with monkeypatch.context() as patch:
        patch.setattr(PendingGames, "_store", store_or_fail)
        assert "pitspit resume" in pitspit(*command, tmp_path / "cut", status=3).stderr
        assert "resume" not in pitspit(*command[:-1], status=3).stderr
    assert "No verdict yet" in pitspit("standings", tmp_path / "cut").stdout
    resumed = pitspit_json("resume", tmp_path / "cut")
    assert (resumed["games"], resumed["trial"]["verdict"]) == (whole["games"], whole["verdict"])
    pitspit("replay", "verify", tmp_path / "cut")


def test_undecided_says_about_how_many_more_deals():
    samples = [1, 0.5, 0.5, 0, 1, 0.5, 0.5, 0.5, 0.5, 0.5] * 200
    early, whole = SequentialTest(max_deals=50), SequentialTest()
    for sample in samples:
        early.add(sample)
        whole.add(sample)
    assert (early.verdict, whole.verdict) == (Verdict.UNDECIDED, Verdict.BETTER)
    assert early.deals + early.deals_to_go == pytest.approx(whole.deals, rel=0.15)
    text = pitspit("compare", "spit", "greedy", "random", *QUICK, "--max-deals", 2).stdout
    assert re.search(r"it would take about \d+ more deals", " ".join(text.split()))


def test_it_takes_a_tournament_file_and_several_fields(tmp_path):
    (tmp_path / "cup.toml").write_text('game = "pits"\n[rules]\nrounds = 1\n')
    flags = (
        "--event",
        "cup.toml",
        "--field",
        "random",
        "--field",
        "lookahead",
        "--max-deals",
        1,
        "--in-process",
    )
    pitspit("compare", "pits", "a=greedy", "b=greedy", *flags, "--out", "out", cwd=tmp_path)
    replay = read(tmp_path / "out" / replay_name(0))
    assert replay.rules.rounds == 1
    assert [seat.name.partition("#")[0] for seat in replay.seats] == [
        "a",
        *["field-random", "field-lookahead"] * 2,
    ]
    assert (
        "is for pits" in pitspit("compare", "spit", "greedy", "random", *flags, cwd=tmp_path, status=2).stderr
    )
