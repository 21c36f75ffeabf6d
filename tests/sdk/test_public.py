"""The public interface is frozen, and the docs describe it."""

import doctest
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

import pitspit_sdk
from pitspit_sdk import Bot, pits, run, spit
from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.protocol import calling
from pitspit_sdk.protocol.calling import decide, games_played_by
from tests.games.positions import new_game
from tests.sample_bots.matches import play

DOCS = Path(__file__).parents[2] / "docs/reference"
PUBLIC = {
    pitspit_sdk: "Bot Card Event Fault Forfeit GameEnd GameStart IllegalMove Move parse_cards pits run spit",
    pits: "PASS Choice Finish Game Meld Pass Position RoundEnd RoundStart Rules Transfer TrickEnd TrickMove "
    "Turn beats legal_melds readings",
    spit: "WAIT Game Landing LayoutEnd LayoutStart Pile Play Row Rules Shift Slap SpitCall Turn Wait fits",
}


def page(name):
    """Return the text of a page of the docs."""
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("module", PUBLIC)
def test_the_public_names_are_pinned_and_documented_with_their_fields(module):
    assert module.__all__ == PUBLIC[module].split()
    reference = page("sdk.md")
    section = reference.split(f"## {module.__name__}\n")[1].split("\n## ")[0]
    first_table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0]
    assert sorted(re.findall(r"^\| `(\w+)", first_table, re.MULTILINE)) == sorted(module.__all__)
    shared = {"seat", "legal", "events", "time_left_ms", "rules"}
    for name in module.__all__:
        if is_dataclass(kind := getattr(module, name)):
            for field in fields(kind):
                assert f"`{field.name}`" in (reference if field.name in shared else section), name


@pytest.mark.parametrize(("name", "rules"), [("pits.md", pits.Rules()), ("spit.md", spit.Rules())])
def test_a_rules_page_gives_every_switch_with_its_default(name, rules):
    for option, default in vars(rules).items():
        row = re.search(rf"^\| `\w+\.{option}` \|.*", page(name), re.MULTILINE)[0]
        assert f"`{str(default).lower()}` (default)" in row or f"; {default} by default" in row


def test_the_interactive_examples():
    outcome = doctest.testfile(str(DOCS / "sdk.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(("name", "count"), [("sdk.md", 1), ("../guides/writing-a-bot.md", 3)])
def test_the_bots_on_a_page_play_legally(name, count, monkeypatch):
    bots = []
    monkeypatch.setattr(calling, "capture", bots.append)
    for source in re.findall(r"```python\n(?!>>>)(.*?)```", page(name), re.DOTALL):
        exec(source, {"__name__": "__main__"})
    assert len(bots) == count
    for bot in bots:
        for rules, seats in ((pits.Rules(rounds=2), 5), (spit.Rules(), 2)):
            if new_game(rules).name in games_played_by(bot):
                assert play(rules, [type(bot)() for _ in range(seats)], seed=0).result is not None


class Forgetful(Bot):
    """A bot for Spit that forgets to return its move."""

    def spit(self, turn):
        pass


def test_a_bot_plays_the_games_that_it_defines_and_is_told_when_it_returns_no_move(capsys):
    game = new_game(spit.Rules())
    assert games_played_by(Forgetful()) == ["spit"]
    assert isinstance(decide(Forgetful(), "spit", game.turn(game.asking[0])), Malformed)
    assert "Forgetful.spit returned None" in capsys.readouterr().out


def test_run_explains_two_mistakes(monkeypatch):
    monkeypatch.delenv("PITSPIT_ADDRESS", raising=False)
    monkeypatch.setattr(calling, "capture", None)
    with pytest.raises(TypeError, match="an instance"):
        run(Forgetful)
    with pytest.raises(SystemExit, match="pitspit play spit"):
        run(Forgetful())
