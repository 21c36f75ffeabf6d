"""The replay viewer, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from pitspit_sdk import spit
from pitspit_sdk.protocol.messages import Cause
from referee.common.text import printable
from referee.games.as_json import as_json_value
from referee.games.rulings.records import Failure
from referee.reports.pages.viewer import ViewerLinks, viewer_page
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.explain import explain
from referee.reports.replays.loading import history_of
from referee.reports.replays.story import story_steps
from tests.reports.pages.page_checks import DESKTOP, PHONE, SIDEWAYS, fits_its_width
from tests.reports.replays.games import CRASH, HOSTILE_NAMES, faulty_pits, faulty_spit, rough_pits, rough_spit
from tests.simulate import simulate

pytestmark = pytest.mark.slow
PITS = faulty_pits()
SPIT = faulty_spit()
CARD_NAMES = "cards => cards.map(card => card.dataset.card)"


@pytest.fixture
def open_viewer(page, tmp_path):
    """Return a function that opens a replay in the viewer, with the page's clock stopped."""

    def open_replay(replay, link="", seat=None, **options):
        file = tmp_path / "game.html"
        file.write_text(viewer_page(replay, seat=seat, **options), encoding="utf-8")
        page.clock.install()
        page.goto(file.as_uri() + link)
        # From here the page's time moves only when a test moves it.
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 600)

    return open_replay


def face_up_cards(page):
    """Return the names of the cards that lie face up."""
    return set(page.locator(".card:not(.down)").evaluate_all(CARD_NAMES))


def expect_move(page, number):
    """Check that the viewer is at the move or question with this number."""
    expect(page.locator("#goto")).to_have_value(str(number))


def test_a_link_opens_a_move_with_the_words_of_explain(page, open_viewer):
    history = history_of(SPIT)
    race = history.races[0]
    told = explain(history, race.loser)
    open_viewer(SPIT, f"#move={race.loser.number}")
    assert page.locator("#panel dd").all_text_contents() == [text for _, text in told.facts]
    assert page.locator("#panel :is(th, td)").all_text_contents() == [
        c for row in told.race.table for c in row
    ]
    expect(page.locator(".verdict")).to_have_text(told.race.verdict)
    expect(page.locator(".card.late")).to_have_attribute("data-card", str(race.loser.made.card))


def test_keys_buttons_and_the_slider_move_through_the_game(page, open_viewer):
    open_viewer(PITS)
    for key, move in [
        ("ArrowRight", 1),
        ("ArrowRight", 2),
        ("ArrowLeft", 1),
        ("f", 10),
        ("f", 54),
        ("F", 10),
    ]:
        page.keyboard.press(key)
        expect_move(page, move)
    page.clock.run_for(1000)
    assert page.url.endswith("#move=10")
    page.click("#next-fault")
    expect(page.locator("#sentence")).to_contain_text("exited with status 1 in round 2")
    page.keyboard.press("]")
    expect(page.locator("#sentence")).to_contain_text("Round 3:")
    page.fill("#goto", "7")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_contain_text("Move 7:")
    page.locator("#slider").fill(page.get_attribute("#slider", "max"))
    expect(page.locator("#panel")).to_contain_text("Result: first bot0 (3)")
    page.click("[data-tab=game]")
    page.locator("#panel a").first.click()
    expect_move(page, 1)


def test_a_seat_s_view_hides_the_other_hands_and_their_faults(page, open_viewer):
    open_viewer(PITS)
    assert len(face_up_cards(page)) == 54
    page.select_option("#view", "0")
    assert face_up_cards(page) == set(map(str, history_of(PITS).move(1).turn.hand))
    page.goto(page.url.partition("#")[0] + "#move=10&seat=0")
    expect(page.locator("#sentence")).to_have_text("bot1 passes.")
    assert "Strike" not in page.inner_text("body")


def test_spit_plays_on_its_game_clock_with_both_hands_moving(page, open_viewer):
    def hands():
        return page.locator(".hand").evaluate_all("hands => hands.map(hand => hand.style.transform)")

    open_viewer(SPIT, "#move=9")  # both seats are asked as it lands, at 1.327 s
    page.select_option("#speed", "0.25")
    before = hands()
    page.keyboard.press(" ")
    page.clock.run_for(640)
    page.keyboard.press(" ")
    assert float(page.inner_text("#clock").split()[0]) == pytest.approx(1.327 + 0.160, abs=0.01)
    assert all(now != then for now, then in zip(hands(), before, strict=True))
    assert set(page.locator(".card.carried").evaluate_all(CARD_NAMES)) == {"Jc", "Jh"}
    page.click("#next-race")
    expect_move(page, 11)
    page.locator("#lanes .move-bar", has_text="Jc").click()
    expect_move(page, 10)

    page.select_option("#view", "0")
    expect(page.locator("#lanes .move-bar", has_text="Jh")).to_have_count(0)


def test_a_game_whose_clock_stands_still_plays_step_by_step_to_its_end(page, open_viewer):
    open_viewer(simulate(spit.Rules(max_layouts=1, thinking="ignored", reach_min_ms=0, reach_max_ms=0)))
    page.select_option("#speed", "8")
    page.click("#play")
    page.clock.run_for(200)
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
    page.clock.run_for(5000)
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")
    expect(page.locator("#slider")).to_have_value(page.get_attribute("#slider", "max"))


@pytest.mark.parametrize("replay", [rough_pits(1), rough_spit(3, [0, 20_000, 600_000])], ids=["pits", "spit"])
def test_every_step_draws_on_a_phone_with_all_cards_on_the_table(page, open_viewer, replay):
    page.set_viewport_size({"width": 360, "height": 740})
    open_viewer(replay, "#move=99999&seat=nobody")
    strays = page.evaluate(
        """deck => [0, 2].flatMap((place) => gameData.views[place].steps.flatMap((_, step) => {
            setView(gameData.views[place]);
            playback.goTo(step);
            const { width, height } = renderer.cardTable.layout;
            if (document.querySelectorAll(".card").length !== deck) return [`not all cards at step ${step}`];
            return [...document.querySelectorAll(".card")].filter((card) => {
                const { e: x, f: y } = new DOMMatrix(card.style.transform);
                return !(x > 20 && x < width - 20 && y > 30 && y < height - 30);
            }).map((card) => `${card.dataset.card} at step ${step}`);
        }))""",
        {"pits": 54, "spit": 52}[replay.game],
    )
    assert strays == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("game", ["pits", "spit"])
def test_names_and_failures_show_as_text(page, open_viewer, game):
    crash = Failure(Cause.CRASH, "<b>fell</b>\x1b[31m")
    replay = faulty_pits(HOSTILE_NAMES, crash) if game == "pits" else faulty_spit(HOSTILE_NAMES[:2], crash)
    open_viewer(replay, "#move=54")
    names = [printable(seat.name) for seat in replay.seats]
    assert page.locator(".name-label .name").all_text_contents() == names
    for tab in ("keys", "move", "story", "game"):
        page.click(f"[data-tab={tab}]")
        assert page.locator("img, b").count() == 0 and page.locator("script").count() == 2
        assert "\x1b" not in page.text_content("#panel")
    assert all(name in page.inner_text("#panel") for name in names)
    assert "<b>fell</b>\\x1b[31m" in page.inner_text("#panel")


def test_the_page_allows_only_its_own_script_and_style():
    policy = viewer_page(SPIT).split('Content-Security-Policy" content="')[1].split('"')[0]
    assert policy.startswith("default-src 'none'; script-src 'sha256-") and "unsafe" not in policy


CARD = re.compile(r"\b(?:[2-9TJQKA][cdhs]|RJ|BJ)\b")
ALL_THAT_SHOWS = """() => view.steps.map((step) => {
    playback.goTo(step.index);
    const shown = [...document.querySelectorAll("[data-card]")].map((card) => card.dataset.card);
    for (const tab of document.querySelectorAll("#tabs button")) {
        tab.click();
        for (const part of document.querySelectorAll("header, main, aside")) {
            const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
            while (texts.nextNode()) shown.push(texts.currentNode.data);
        }
    }
    return [step.gameEvent, [...new Set(shown)].join(" | ")];
})"""


def cards_known(history, seat, event):
    """Return the cards that the seat was shown in this round, and those of its own earlier answers."""
    this_round = [at for at in range(event + 1) if history.rounds[at] == history.rounds[event]]
    told = [as_json_value(history.events[at]) for at in this_round]
    told += [as_json_value(history.hands[at][seat]) for at in this_round if at in history.hands]
    answered = [move for move in history.moves if move.seat == seat and move.events_before <= event + 1]
    told += [
        (move.entry.reply.move, move.made, move.incident.explanation) for move in answered if move.incident
    ]
    if history.has_clock:  # the timeline reaches a few seconds back
        told += [move.made for move in answered[-8:]]
    return set(CARD.findall(str(told)))


@pytest.mark.parametrize(
    ("replay", "seat"),
    [(PITS, 0), (rough_pits(1), 3), (rough_spit(3, [0, 20_000, 600_000]), 1)],
    ids=["pits", "rough pits", "spit"],
)
def test_no_step_and_no_tab_of_a_seat_s_view_shows_a_card_that_the_seat_could_not_know(
    page, open_viewer, replay, seat
):
    history = history_of(replay)
    open_viewer(replay, f"#seat={seat}")
    steps = page.evaluate(ALL_THAT_SHOWS)
    assert len(steps) == len(list(story_steps(history, seat))) > 50
    for event, shown in steps:
        cards = set(CARD.findall(shown.replace("highest card: RJ, BJ, two", "")))
        assert cards and cards - cards_known(history, seat, event) == set(), event
        assert replay.key.hex() not in shown and not re.search(r"Move \d|answered in|\(won\)", shown)
        assert set(re.findall(r"(bot\d)\. (?:Strike|Forfeit)", shown)) <= {f"bot{seat}"}


def test_a_page_of_one_seat_has_one_view_which_ends_at_its_forfeit(page, open_viewer):
    open_viewer(PITS, "#move=3", seat=2)
    expect(page.locator("#notice")).to_contain_text("only one seat's view")
    expect(page.locator("#view option")).to_have_text(["bot2"])
    page.keyboard.press("End")
    expect(page.locator("#game-over")).to_have_text("This bot forfeits here, so it sees no more of the game.")
    expect(page.locator("#where")).to_have_text("Round 2 Question 12")
    page.click("[data-tab=game]")
    assert "Result:" not in page.inner_text("#panel")


def test_a_link_to_a_hidden_or_missing_move_says_so(page, open_viewer):
    wait = next(move for move in history_of(SPIT).moves if move.seat == 1 and move.made == spit.WAIT)
    open_viewer(SPIT, f"#move={wait.number}&seat=0")
    expect(page.locator("#notice")).to_contain_text(f"bot0 did not see move {wait.number}.")
    for link, notice in [
        ("#move=99999", "no move 99999"),
        ("#seat=7", "no view of seat 7"),
        ("#seat=1&question=0", "no question 0"),
    ]:
        page.goto(page.url.partition("#")[0] + link)
        expect(page.locator("#notice")).to_contain_text(notice)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#notice")).to_be_empty()
    page.evaluate(f"goToHash('#move={wait.number}')")
    for _ in range(3):
        page.keyboard.press("v")
    expect_move(page, wait.number)


def test_the_end_the_rounds_the_keys_and_the_links(page, open_viewer):
    open_viewer(SPIT)
    last = history_of(SPIT).rounds[-1]
    for button, layout in (("Next layout", 2), ("Last layout", last), ("Previous layout", last - 1)):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#where")).to_have_text(f"Layout {layout}")
    expect(page.locator("#game-over")).to_be_empty()
    page.keyboard.press("End")
    expect(page.locator("#game-over")).to_have_text(f"Game over: bot{SPIT.places.index(1)} wins.")
    page.keyboard.press("?")
    expect(page.locator("#panel")).to_contain_text("Previous race")

    page.click("[data-tab=game]")
    for _ in range(2):
        page.locator("#panel a").first.click()
        expect(page.locator("#sentence")).to_contain_text("Strike 1")
        page.click("#play")
        page.clock.run_for(3000)
        expect(page.locator("#sentence")).not_to_contain_text("Strike 1")

    page.goto(page.url.partition("#")[0] + "#seat=1&question=4")
    page.click("[data-tab=move]")
    page.click("#link")
    expect(page.locator("#notice")).to_have_text(f"Copied: {page.url}")
    page.evaluate(
        "addEventListener('paste', (event) => (window.pasted = event.clipboardData.getData('text')))"
    )
    page.keyboard.press("Control+v")
    assert page.evaluate("pasted") == page.url


def test_view_speed_and_move_keep_the_focus(page, open_viewer):
    open_viewer(PITS)
    for control, key, value in (
        ("#speed", "ArrowDown", "2"),
        ("#goto", "ArrowUp", "1"),
        ("#view", "ArrowDown", "0"),
    ):
        page.press(control, key)
        expect(page.locator(control)).to_have_value(value)
        expect(page.locator(control)).to_be_focused()


def test_a_late_slap_is_drawn_on_the_pile_that_was_slapped(page, open_viewer):
    replay = simulate(spit.Rules(slap="race", max_layouts=3))
    open_viewer(replay)
    for race in (slaps := [race for race in history_of(replay).races if race.kind == "slap"]):
        page.evaluate(f"goToHash('#move={race.loser.number}')")
        tag, slot = (
            page.locator(".tag.bad").bounding_box(),
            page.locator(".pile-outline").nth(race.loser.made.centre).bounding_box(),
        )
        assert tag["x"] + tag["width"] / 2 == pytest.approx(slot["x"] + slot["width"] / 2, abs=2)
    assert slaps


def test_on_a_phone_the_table_is_large_and_a_race_s_margin_is_on_the_screen(page, open_viewer):
    race = history_of(SPIT).races[0]
    page.set_viewport_size(SIDEWAYS)
    open_viewer(SPIT, f"#move={race.loser.number}")
    assert page.locator("#felt").bounding_box()["height"] > 350
    page.set_viewport_size(PHONE)
    expect(page.locator("#race-verdict")).to_have_text(race.verdict)
    margin = page.locator("#race-verdict").bounding_box()
    assert margin["y"] + margin["height"] < page.locator("#play-buttons").bounding_box()["y"]
    bar = page.locator("#lanes .move-bar:not(.lost)").first
    bar.dispatch_event("pointerdown")
    page.dispatch_event("#lanes", "pointercancel")
    expect_move(page, race.loser.number)


@pytest.mark.parametrize(("control", "value"), [("#view", "0"), ("#speed", "2")])
def test_after_a_choice_in_a_menu_the_keys_move_through_the_game(page, open_viewer, control, value):
    open_viewer(PITS, "#move=10")
    page.select_option(control, value)
    step = int(page.input_value("#slider"))
    for key, expected in (("ArrowLeft", step - 1), ("ArrowRight", step), ("Home", 0)):
        page.press(control, key)
        expect(page.locator("#slider")).to_have_value(str(expected))
        expect(page.locator(control)).to_have_value(value)
    page.press(control, " ")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")


def test_the_move_box_keeps_the_arrows_only_while_a_number_is_being_typed(page, open_viewer):
    open_viewer(PITS)
    page.focus("#goto")
    for key in ("2", "ArrowLeft", "1", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel h2")).to_contain_text("Move 12:")
    step = int(page.input_value("#slider"))
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#slider")).to_have_value(str(step - 1))
    page.press("#goto", "f")
    expect_move(page, 54)


def test_a_print_is_beside_its_move_as_text_and_only_in_its_seats_view(page, open_viewer):
    printed = "<b>weighing</b>\n"
    seat = PITS.moves[2].seat
    open_viewer(
        PITS, "#move=3", bot_output=BotOutput(prints={seat: f"start\n{printed}"}, move_prints={3: printed})
    )
    for tab in ("move", "story"):
        page.click(f"[data-tab={tab}]")
        assert page.locator("#panel .printed").all_text_contents() == [printed]
    expect(page.locator(".line[aria-current] + .printed")).to_be_visible()
    page.select_option("#view", str((seat + 1) % 5))
    expect(page.locator("#panel .printed")).to_have_count(0)
    page.select_option("#view", str(seat))
    page.click("[data-tab=prints]")
    expect(page.locator("#panel blockquote")).to_have_text(f"start\n{printed}")


@pytest.mark.parametrize("only_seat", [None, 1])
def test_next_race_in_a_seats_view_visits_the_races_that_it_saw(page, open_viewer, only_seat):
    replay = rough_spit(3, [0, 20_000, 600_000], slap="race")
    races = history_of(replay).races
    lost = [race.loser.entry.question_id for race in races if race.loser.seat == 1]
    won = [race for race in races if race.loser.seat == 0 and race.loser.fate.outcome == "too_late"]
    assert lost and won and len(lost) + len(won) < len(races)
    open_viewer(replay, "#seat=1", seat=only_seat)
    expect(page.locator("#next-race")).to_be_enabled()
    expect(page.locator("#marks .race, #marks .fault")).not_to_have_count(0)
    visited = {}
    for _ in range(len(races)):
        page.keyboard.press("r")
        visited[page.input_value("#slider")] = page.input_value("#goto"), page.inner_text("#sentence")
    assert sorted(int(question) for question, _ in visited.values() if question) == sorted(lost)
    rivals = [sentence for question, sentence in visited.values() if not question]
    assert len(rivals) == len(won) and all("bot0 is too late" in sentence for sentence in rivals)


def bounding_box(page, selector):
    """Return the position and the size of an element."""
    return page.locator(selector).evaluate("element => element.getBoundingClientRect().toJSON()")


def assert_whole_table_shows(page, beside):
    """Check that the whole table is on the screen at a useful size, and that `beside` covers none of it."""
    felt, other = bounding_box(page, "#felt"), bounding_box(page, beside)
    assert felt["top"] >= 0 and felt["bottom"] <= page.viewport_size["height"] and felt["height"] > 250
    assert other["top"] >= felt["bottom"] or other["left"] >= felt["right"]
    page.wait_for_function(
        """() => [...document.querySelectorAll(".pile-outline")].every((slot) => {
            const [box, felt] = [slot, byId("felt")].map((element) => element.getBoundingClientRect());
            return box.top >= felt.top && box.bottom <= felt.bottom;
        })"""
    )
    assert fits_its_width(page)


@pytest.mark.parametrize("screen", [DESKTOP, PHONE, SIDEWAYS], ids=["desktop", "phone", "sideways"])
def test_neither_the_result_nor_a_long_remark_hides_the_table(page, tmp_path, screen):
    reasons = ["<b>Stalled</b>. " + "The machine stood still. " * 19, "W" * 500, "word " * 99 + "end"]
    remark = "Does not count: void. The organiser's reasons: " + ", ".join(reasons)
    file = tmp_path / "game.html"
    file.write_text(viewer_page(faulty_spit(crash=CRASH), ViewerLinks(remark=remark)), encoding="utf-8")
    page.set_viewport_size(screen)
    page.goto(file.as_uri())
    page.keyboard.press("End")
    expect(page.locator("#game-over")).to_have_text("Game over: bot1 wins.")
    assert_whole_table_shows(page, "#game-over")
    assert_whole_table_shows(page, "#remark")

    assert page.text_content("#remark") == remark and page.locator("b").count() == 0
    if screen is not DESKTOP:
        page.get_by_role("button", name="Does not count: void. Read why").click()
    expect(page.locator("#remark")).to_be_in_viewport()
    assert page.locator("#remark").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert page.locator("#remark").evaluate(
        "box => (box.scrollTo(0, box.scrollHeight), box.scrollTop + box.clientHeight >= box.scrollHeight - 1)"
    )
    expect(page.locator("#remark")).to_have_css("overflow-y", "auto")
