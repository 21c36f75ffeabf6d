"""The bot that an entrant finds in the editor the first time. It plays only the contest's own games."""

from collections.abc import Collection

_START = """\
from pitspit_sdk import Bot, {modules}


class MyBot(Bot):
"""
_METHODS = {
    "pits": '''\
    def pits(self, turn):
        """Choose a move in Pits. It must be one of the moves in turn.legal."""
        melds = [move for move in turn.legal if isinstance(move, pits.Meld)]
        if melds:
            # A meld is some cards that you play together. Play the lowest one.
            # Idea: play many cards at once. They are in move.cards.
            choice = min(melds, key=lambda move: move.top_rank)
        else:
            # You must pass, or choose a card for the exchange.
            choice = turn.legal[0]
        print("I have", len(turn.hand), "cards. I choose:", choice)
        return choice
''',
    "spit": '''\
    def spit(self, turn):
        """Choose a move in Spit. It must be one of the moves in turn.legal."""
        plays = [move for move in turn.legal if isinstance(move, spit.Play)]
        slaps = [move for move in turn.legal if isinstance(move, spit.Slap)]
        if plays:
            # Play any card that fits on a centre pile.
            # Idea: play from your tallest pile.
            # Its size is turn.mine.stocks[move.stock].size.
            choice = self.random.choice(plays)
        elif slaps:
            # Slap a centre pile, to take it.
            # Idea: slap the smaller pile.
            # Its size is turn.centres[move.centre].size.
            choice = slaps[0]
        else:
            # You can shift a card to an empty space, or wait.
            choice = turn.legal[0]
        print("I have", len(turn.legal), "legal moves. I choose:", choice)
        return choice
''',
}
_END = """

run(MyBot())
"""


def first_bot(games: Collection[str]) -> str:
    """Return the source of a working Python bot for these games."""
    methods = [_METHODS[game] for game in games]
    modules = ", ".join(sorted([*games, "run"]))
    return _START.format(modules=modules) + "\n".join(methods) + _END
