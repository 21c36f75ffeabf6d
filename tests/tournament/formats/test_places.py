"""Who won: what may decide a place, what may not, and how sure the announcement is."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.common.errors import InputError
from referee.tournament.standings.export import standings_json
from referee.tournament.standings.overall import champion_doubts, champion_text, doubts, overall
from referee.tournament.standings.remarks import game_remark, playoff_text
from referee.tournament.standings.standings import compute_standings
from tests.tournament.formats.test_playoff import later_name_wins, score_by_name
from tests.tournament.made_up import MadeUpEvent, entry, event_of

NAMES = ["ana", "bo", "cy", "di", "ed", "flo"]
BOTS = st.integers(0, len(NAMES) - 1)
STEPS = st.lists(
    st.one_of(
        st.tuples(st.just("playoff"), st.integers(2, 4), st.sampled_from([1, 2, 12])),
        st.tuples(st.just("playoff"), st.integers(2, 3), st.just(2)),
        st.tuples(st.just("disqualify or undo"), BOTS),
        st.tuples(st.just("new version"), BOTS),
        st.tuples(st.just("fill holes")),
    ),
    min_size=1,
    max_size=5,
)


def all_tied(fixture, name):
    """Make every game a tie."""
    return 0.5


def places(event):
    """Return each bot's place."""
    return {row.bot: place for place, row in event.standings.placed()}


def announcement(*events):
    """Return the sentences that name the champion of these events, with the doubts."""
    standings = [event.standings for event in events]
    rows = overall(standings)
    return " ".join([champion_text(rows), *champion_doubts(standings, rows)])


def played(game, names, strengths, luck, steps):
    """Play an event whose results depend on each bot's position in `names`, and never on its name."""

    def score_of(fixture, name):
        dice = random.Random(fixture.place.game)
        merits = {
            bot: (strengths[names.index(bot)] if bot in names else 0) + dice.randint(0, luck)
            for bot in fixture.seats
        }
        beaten = sum(merit < merits[name] for merit in merits.values())
        tied = sum(merit == merits[name] for merit in merits.values()) - 1
        return beaten + tied / 2

    event = MadeUpEvent(event_of(game, names, 1), score_of)
    for version, (kind, *numbers) in enumerate(steps, start=1):
        if kind == "playoff":
            with suppress(InputError):  # too few bots, or too many level ones
                event.playoff(*numbers)
        elif kind == "fill holes":
            event.extend()
        elif names[numbers[0]] in event.record.disqualified:
            event.undo(names[numbers[0]])
            event.play_replacements()
        elif kind == "new version":
            event.extend(entry(names[numbers[0]], version))
        else:
            event.disqualify(names[numbers[0]])
    return event


def result(event, names):
    """Return every kind of place, by the bot's position in `names`."""
    standings = event.standings
    ranks = {row.bot: row.rank for row in overall([standings])}
    in_playoff = standings.playoff.places if standings.playoff else {}
    own_places = {row.bot: place for place, row in standings.placed()}
    return [(own_places.get(name), in_playoff.get(name), ranks.get(name)) for name in names]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    game=st.sampled_from(["spit", "pits"]),
    strengths=st.lists(st.integers(0, 2), min_size=len(NAMES), max_size=len(NAMES)),
    luck=st.integers(0, 2),
    steps=STEPS,
    renamed=st.permutations(NAMES),
)
def test_no_place_changes_with_new_names_or_with_a_disqualification_that_is_undone(
    game, strengths, luck, steps, renamed
):
    event = played(game, NAMES, strengths, luck, steps)
    before = result(event, NAMES)
    assert result(played(game, renamed, strengths, luck, steps), renamed) == before
    playoff = event.standings.playoff
    for bot in [each.name for each in event.record.active]:
        event.disqualify(bot)
        event.undo(bot)
        assert (result(event, NAMES), event.standings.playoff) == (before, playoff)


@pytest.mark.parametrize(("game", "bots"), [("spit", ["zed", "amy"]), ("pits", [*"zyxwv"])])
def test_an_exactly_level_playoff_is_a_shared_place(game, bots):
    event = MadeUpEvent(event_of(game, bots, 2), all_tied)
    event.playoff(2, max_deals=4)
    assert places(event) == dict.fromkeys(bots, 1)
    assert announcement(event).startswith("Joint champions: ")
    assert "Finished after 4 deals, which is its limit" in playoff_text(event.standings.playoff)


def test_the_score_breaks_a_tie_in_the_playoff():
    event = MadeUpEvent(event_of("spit", "ab", 1), later_name_wins)
    event.score_of = all_tied
    event.playoff(2, max_deals=2)
    assert places(event) == {"b": 1, "a": 2} and "is small, so it may be luck" in announcement(event)


def only_one_is_better(fixture, name):
    """Let the bot "m" win all its games, and make the other games ties."""
    return float(name == "m") if "m" in fixture.seats else 0.5


def test_bots_that_are_level_at_the_cut_all_play_off():
    event = MadeUpEvent(event_of("spit", "amz", 1), only_one_is_better)
    event.score_of = later_name_wins
    event.playoff(2)
    assert places(event) == {"z": 1, "m": 2, "a": 3}


def test_level_bots_that_do_not_fit_at_the_table_are_not_chosen_by_name():
    event = MadeUpEvent(event_of("pits", "abcdem", 1), lambda fixture, name: float(name == "m"))
    with pytest.raises(InputError, match="5 bots are tied for the last place in the playoff"):
        event.playoff(2)


@pytest.mark.parametrize("game", ["spit", "pits"])
@pytest.mark.parametrize(("top", "bot"), [(2, "a"), (2, "b"), (3, "c")])
def test_the_playoff_comes_back_after_an_undoing_although_another_was_played_meanwhile(game, top, bot):
    event = MadeUpEvent(event_of(game, "abc" if game == "spit" else "abcde", 1), score_by_name)
    event.score_of = lambda fixture, name: float(sum(other < name for other in fixture.seats))
    event.playoff(top, max_deals=5)
    before = event.standings.playoff
    event.disqualify(bot)
    event.score_of = score_by_name
    event.extend()
    event.playoff(2, max_deals=5)
    event.undo(bot)
    assert event.standings.playoff == before and before.order[0] == "abc"[top - 1]


def test_an_undoing_makes_no_game_due_that_the_bot_did_not_miss():
    event = MadeUpEvent(event_of("spit", "ab", 4))
    event.extend(entry("late"), deals=1)
    event.disqualify("late")
    event.undo("late")
    assert event.play_replacements() == 0


def test_disqualifying_one_contender_keeps_the_result_between_the_others():
    event = MadeUpEvent(event_of("spit", "abcd", 2))
    event.score_of = later_name_wins
    event.playoff(3)
    event.disqualify("c")
    assert places(event) == {"b": 1, "a": 2, "d": 3} and event.standings.playoff.settled
    assert list(doubts(event.standings)) == ["c was in first place, and was then disqualified."]


def test_an_opponent_is_no_champion_no_contender_and_earns_no_points():
    event = MadeUpEvent(event_of("spit", [replace(entry("a"), opponent=True), "b", "c"], 20))
    assert [(row.bot, row.points) for row in overall([event.standings])] == [("b", 1), ("c", 0.5)]
    assert standings_json(event.standings)["opponents"] == ["a"]
    event.playoff(2)
    assert event.standings.playoff.order == ["b", "c"]


def test_the_opponents_of_a_record_that_does_not_mark_them_can_be_named():
    event = MadeUpEvent(event_of("spit", "ab", 2))
    event.playoff(2)
    standings = compute_standings(event.record, event.games, opponents=["a"])
    assert standings.entrant_places() == {"b": 1} and standings.playoff is None


@pytest.mark.parametrize(
    ("deals", "playoff_deals", "is_in_doubt"), [(1, 0, True), (20, 0, False), (1, 2, True), (1, 50, False)]
)
def test_a_lead_that_may_be_luck_is_announced_as_such(deals, playoff_deals, is_in_doubt):
    event = MadeUpEvent(event_of("spit", "ab", deals))
    if playoff_deals:
        event.playoff(2, playoff_deals)
    doubt = " The lead of a over b is small, so it may be luck." if is_in_doubt else ""
    assert announcement(event) == "Champion: a." + doubt


def test_a_lead_over_several_events_is_in_doubt_only_if_the_doubtful_places_could_undo_it():
    clear = MadeUpEvent(event_of("spit", "amz", 20), only_one_is_better)
    also_clear = MadeUpEvent(event_of("spit", "amz", 20, seed="other"), only_one_is_better)
    close = MadeUpEvent(event_of("spit", "mz", 1))
    assert announcement(clear, also_clear) == "Champion: m."
    assert "m over z is small, so it may be luck" in announcement(clear, close)


def test_a_disqualification_counts_only_the_games_that_it_stopped_from_counting():
    event = MadeUpEvent(event_of("spit", "abc", 2))
    event.playoff(2, max_deals=3)
    event.extend(entry("b", 2))
    event.disqualify("c")
    event.disqualify("a")
    counts = {ruling["bot"]: ruling["games"] for ruling in standings_json(event.standings)["disqualified"]}
    assert counts == {"c": 8, "a": 4}


def test_a_void_game_carries_its_reason():
    event = MadeUpEvent(event_of("spit", "ab", 2))
    event.void(0)
    assert game_remark(event.standings, 1) == "Does not count: void. The organiser's reason: “a stall”"
    assert game_remark(event.standings, 2) == ""
