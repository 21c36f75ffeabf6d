"""The check's games bring up every kind of question, whatever the bot's style, and are true games."""

from dataclasses import replace
from random import Random

import pytest
import trio

from pitspit_sdk import pits, spit
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.catalog import GUIDES
from referee.games.check_games import MOST_TRIES
from referee.games.rulings.records import Reply
from referee.games.rulings.umpire import Umpire
from referee.play.checking.players import CheckedPlayer, ScriptedOpponent
from referee.play.table.game import play_game


def slap_by_size(turn, choose):
    """Return the slap of the centre pile that `choose`, which is min or max, picks by size."""
    return spit.Slap(choose((0, 1), key=lambda centre: turn.centres[centre].size))


def largest(turn):
    """Return the legal move with the most cards."""
    return max(turn.legal, key=lambda move: len(getattr(move, "cards", ())))


STYLES = {
    "first": lambda turn, _: turn.legal[0],
    "last": lambda turn, _: turn.legal[-1],
    "random": lambda turn, random: random.choice(turn.legal),
    "eager": lambda turn, _: slap_by_size(turn, min) if turn.phase == "slap" else largest(turn),
    "generous": lambda turn, _: slap_by_size(turn, max) if turn.phase == "slap" else turn.legal[0],
    "lazy": lambda turn, _: slap_by_size(turn, min) if turn.phase == "slap" else turn.legal[-1],
}
RULES = [
    pits.Rules(rounds=2),
    pits.Rules(rounds=1),
    pits.Rules(rounds=2, next_dealer="left", suited_runs="outrank", lone_wilds="high"),
    spit.Rules(),
    spit.Rules(max_layouts=1),
    spit.Rules(max_layouts=2, ace_wraps=False, slap="finisher", win="short_layout"),
    spit.Rules(max_layouts=2, thinking="ignored", reach_min_ms=0, reach_max_ms=0),
]


class RecordingBot(ScriptedOpponent):
    """A bot that keeps all that it is sent."""

    def __init__(self, style, thinking_us, random):
        self.answer = lambda turn: Reply(style(turn, random), charged_us=thinking_us)
        self.numbers, self.events = [], []

    async def ask(self, question):
        self.numbers.append(question.number)
        self.events += question.turn.events
        return self.answer(question.turn)

    def end(self, end):
        self.events += end.events


def play_drills(rules, style, thinking_us=0, seed=0):
    """Play the drills, and return the kinds that were met and how many games that took."""
    met, games, random = set(), 0, Random(seed)
    check_games = GUIDES[game_for(rules).name].check_games
    for check_game in check_games.plan_games(rules, met):
        umpire, bot = (
            Umpire(check_game.key, check_game.rules, TimeLimits()),
            RecordingBot(style, thinking_us, random),
        )
        players = [ScriptedOpponent(umpire.game, check_game)] * umpire.game.seats
        players[check_game.seat] = checked_player = CheckedPlayer(bot, check_game)
        trio.run(play_game, umpire, players)
        assert bot.events == umpire.game.events
        assert bot.numbers == list(range(1, len(bot.numbers) + 1))
        met.update(check_games.kind_of(turn) for turn, _ in checked_player.answers)
        games += 1
    return met, games


@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
@pytest.mark.parametrize("style", STYLES)
def test_every_kind_is_met_with_tries_to_spare(rules, style):
    for thinking_us in (0, 900_000) if isinstance(rules, spit.Rules) else (0,):
        met, games = play_drills(rules, STYLES[style], thinking_us)
        assert met == set(GUIDES[game_for(rules).name].check_games.kinds_under(rules))
        assert games <= MOST_TRIES // 2


def test_the_games_end_even_if_a_kind_is_never_met():
    rules = replace(spit.Rules(), max_layouts=1)
    assert len(list(GUIDES["spit"].check_games.plan_games(rules, {"play", "must_move"}))) == 2 + MOST_TRIES
