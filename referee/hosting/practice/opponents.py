"""Choose whom a practice run plays against."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, cycle, islice, zip_longest

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.bots.packages.gathering import BUILT_IN_BOTS, built_in_entry
from referee.bots.packages.names import lookalike_key
from referee.common.errors import InputError
from referee.common.text import did_you_mean, listed, printable
from referee.hosting.contest import Contest
from referee.hosting.ladder_folders import ladder_entries
from referee.hosting.practice.queue import Opponent, PlannedGame
from referee.service.request import fill_table, unused_names

MAX_OPPONENTS = 4
_MIN_GAMES = 3
_DEFAULT_OPPONENTS = ("random", "greedy", "lookahead")


def rival_names(contest: Contest) -> list[str]:
    """Return the names of the entrants and standing opponents whose bots play now, in alphabetical order."""
    names = {entry.name for game in contest.settings for entry in ladder_entries(contest, game)}
    return sorted(names, key=str.casefold)


def find_opponents(contest: Contest, typed_names: Sequence[str]) -> list[Opponent]:
    """Return the opponents with these names. A rival wins over a built-in bot. Raises InputError."""
    if len(typed_names) > MAX_OPPONENTS:
        raise InputError(f"You can practise against at most {MAX_OPPONENTS} bots at a time.")
    known = [Opponent(name, is_built_in=True) for name in BUILT_IN_BOTS]
    known += [Opponent(name, is_built_in=False) for name in rival_names(contest)]
    by_appearance = {lookalike_key(opponent.name): opponent for opponent in known}
    opponents = []
    for name in typed_names:
        opponent = by_appearance.get(lookalike_key(name))
        if opponent is None:
            hint = did_you_mean(name, [opponent.name for opponent in known])
            raise InputError(
                f'There is no bot "{printable(name, 80)}" to practise against.{hint} '
                f"Name an entrant whose bot is playing, or one of {listed(BUILT_IN_BOTS)}."
            )
        opponents.append(opponent)
    return opponents


def plan_games(contest: Contest, games: Sequence[str], against: Sequence[Opponent]) -> list[PlannedGame]:
    """Plan a run's games, for a bot that plays `games`. An opponent is left out of a game that it lacks.

    The card games take turns, so that the entrant soon sees one game of each.
    """
    opponents = against or [Opponent(name, is_built_in=True) for name in _DEFAULT_OPPONENTS]
    plans = []
    for game in games:
        rivals = {entry.name for entry in ladder_entries(contest, game)}
        players = tuple(opponent for opponent in opponents if opponent.is_built_in or opponent.name in rivals)
        if not players:
            continue
        tables = [(player,) for player in players] if GAMES[game].seats == 2 else [players]
        game_count = max(_MIN_GAMES, len(tables))
        plans.append([PlannedGame(game, table) for table in islice(cycle(tables), game_count)])
    in_turn = chain.from_iterable(zip_longest(*plans))
    return [planned for planned in in_turn if planned is not None]


def table_for(contest: Contest, own: Entry, planned: PlannedGame) -> list[Entry]:
    """Return the bots of a planned game, with the entrant's own first and each under a name of its own.

    Raises InputError if a rival no longer plays.
    """
    rivals = {entry.name: entry for entry in ladder_entries(contest, planned.game)}
    opponents = []
    for opponent in planned.opponents:
        if opponent.is_built_in:
            opponents.append(built_in_entry(opponent.name, contest.store))
        elif opponent.name in rivals:
            opponents.append(rivals[opponent.name])
        else:
            raise InputError(f"{opponent.name} no longer has a bot that plays {planned.game.title()}.")
    names = unused_names([entry.name for entry in opponents], [own.name])
    renamed = [replace(entry, name=name) for entry, name in zip(opponents, names, strict=True)]
    return fill_table(planned.game, [own, *renamed], contest.store)
