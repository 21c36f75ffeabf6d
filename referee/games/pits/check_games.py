"""Games of Pits that bring every kind of question to a bot."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from pitspit_sdk import pits
from pitspit_sdk.games.cards import ACE
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.pits.game import deal
from referee.games.check_games import CheckGame, CheckGamePlanner, check_game_key


def _kind_of(turn: pits.Turn) -> str:
    if turn.phase != "play":
        return turn.phase
    return "lead" if turn.top is None else "follow"


def _kinds_under(rules: pits.Rules) -> dict[str, str]:
    kinds = {"lead": "a lead", "follow": "a meld to beat"}
    if rules.rounds > 1:  # the exchange begins in the second round
        kinds |= {"give": "giving up a card", "pick": "picking a card", "discard": "discarding"}
    return kinds


def _games_for(kind: str, rules: pits.Rules) -> Iterator[CheckGame]:
    """Yield short games that are likely to bring this kind of question."""
    short_rules = replace(rules, rounds=min(2, rules.rounds))
    for number in count():
        key = check_game_key(kind, number)
        if kind in ("lead", "pick", "discard"):
            # The bot deals and every opponent passes, so it goes out first.
            yield CheckGame(key, short_rules, seat=0, style=_always_pass)
        elif kind == "follow":
            yield CheckGame(key, short_rules, seat=1, style=_always_pass)
        elif _has_no_high_card(key) and _has_equal_highest_cards(key):
            yield CheckGame(key, short_rules, seat=4, style=_block_the_bot)


def _has_no_high_card(key: bytes) -> bool:
    """Say whether seat 4 has no ace and no wild card in the first round."""
    return not any(card.is_wild or card.rank == ACE for card in deal(key, 1, 0)[4])


def _has_equal_highest_cards(key: bytes) -> bool:
    """Say whether seat 4 has two equal highest cards in the second round, whoever deals.

    With one highest card it would have no choice of which to give up, so it would not be asked.
    """
    hands = (deal(key, 2, dealer)[4] for dealer in range(pits.Game.seats))
    return all(hand[-1].rank == hand[-2].rank for hand in hands)


def _block_the_bot(game: pits.Game, seat: int, bot: int) -> Move:
    """Look at the bot's hand, and play what the bot cannot beat, so that it comes last."""
    legal = game.legal(seat)
    melds = [move for move in legal if isinstance(move, pits.Meld)]
    safe = [meld for meld in melds if not pits.legal_melds(game.hands[bot], meld, game.rules)]
    return max(safe or melds, key=_size, default=legal[0])


def _size(meld: pits.Meld) -> int:
    return len(meld.cards)


def _play_lowest(game: pits.Game, seat: int, bot: int) -> Move:
    """Play the largest meld of the lowest rank. Pass only if there is no meld."""
    legal = game.legal(seat)
    melds = [move for move in legal if isinstance(move, pits.Meld)]
    lowest = [meld for meld in melds if meld.top_rank == melds[0].top_rank]
    return max(lowest, key=_size, default=legal[0])


def _always_pass(game: pits.Game, seat: int, bot: int) -> Move:
    """Pass where that is legal. Otherwise make the first legal move."""
    return pits.PASS if pits.PASS in game.legal(seat) else game.legal(seat)[0]


CHECK_GAMES = CheckGamePlanner(
    kind_of=_kind_of, kinds_under=_kinds_under, games_for=_games_for, usual_strategy=_play_lowest
)
