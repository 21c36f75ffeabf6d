import re
from pathlib import Path

import pytest

from pitspit_sdk.games.catalog import GAMES
from referee.common.errors import InputError
from referee.games.settings.resolving import resolve


def test_values_are_read_in_any_letter_case():
    settings = resolve(" Spit", ["RULES.ACE_WRAPS=False", "spit.thinking = IGNORED", "time.move_ms=50"])
    assert (settings.rules.ace_wraps, settings.rules.thinking, settings.time.move_ms) == (
        False,
        "ignored",
        50,
    )


def test_a_list_of_paths_keeps_its_case_and_grows():
    assert resolve("pits", ["sandbox.read_only=/Opt/A", "sandbox.read_only=/b"]).sandbox.read_only == (
        "/Opt/A",
        "/b",
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("rules.ronds=2", "Did you mean rules.rounds?"),
        ("rounds=2", "Did you mean rules.rounds?"),
        ("rules.thinking=ignored", "Did you mean spit.thinking?"),
        ("zzz=1", "The settings are rules.ace_wraps, "),
        ("rules.rounds", "KEY=VALUE"),
        ("rules.rounds=0", "rules.rounds must be a whole number from 1 to 200, not '0'"),
        ("time.move_ms=1.5", "whole number"),
        ("rules.slap=first", "must be race or finisher"),
        ("rules.ace_wraps=maybe", "true or false"),
        ("spit.reach_min_ms=300", "reach_min_ms (300) must not be above reach_max_ms (250)"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        resolve("spit", [override])


def test_true_is_not_a_number():
    with pytest.raises(InputError, match="whole number"):
        resolve("pits", base={"rules.rounds": True})


@pytest.mark.parametrize("game", GAMES)
def test_the_docs_give_every_setting_with_its_default(game):
    page = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    for key, default in resolve(game).by_key().items():
        assert f"| `{key}` | {'none' if default == () else f'`{str(default).lower()}`'} |" in page
