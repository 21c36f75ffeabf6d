"""Audits an event for bots that favour one rival. It only reads the results folder."""

from collections.abc import Iterator
from random import Random

from referee.common.errors import InputError
from referee.common.files import quoted_path
from referee.games.catalog import GUIDES
from referee.reports.replays.loading import open_replay
from referee.service.progress import Counting, ProgressCallback
from referee.tournament.standings.audit.auditor import Auditor
from referee.tournament.standings.audit.findings import Audit
from referee.tournament.standings.audit.histories import Histories
from referee.tournament.standings.standings import Standings
from referee.tournament.storage.reading import EventSnapshot

MAX_LADDER_GAMES = 10_000
MAX_TOURNAMENT_GAMES = 50_000
_MIN_GAMES_FOR_PROGRESS = 200


def audit_event(snapshot: EventSnapshot, on_progress: ProgressCallback) -> Audit:
    """Audit an event's games, including those that no longer count.

    Raises InputError if its game has no audit, or if a replay is missing or damaged.
    """
    standings = snapshot.standings
    favours = GUIDES[standings.game].favours
    if favours is None:
        audited = " or ".join(game.title() for game, guide in GUIDES.items() if guide.favours)
        raise InputError(
            f"{snapshot.folder} holds games of {standings.game.title()}, where a bot cannot favour one rival "
            f"over another at its table. Name a results folder of {audited}."
        )
    games = _choose_games(standings)
    histories = Histories(favours)
    for game in _with_progress(games, on_progress):
        path = snapshot.replay_path(game)
        with open_replay(path) as replay:
            if (replay.game, replay.position.game) != (standings.game, game):
                raise InputError(
                    f"{path} is not the replay of game {game}. "
                    f"Check the folder with: pitspit replay verify {quoted_path(snapshot.folder)}"
                )
            histories.add(replay)
    auditor = Auditor(histories)
    return Audit(
        game=standings.game,
        ladder=standings.ladder is not None,
        games=len(games),
        games_played=standings.games,
        pairs_met=auditor.pairs_met,
        pairs_tested=auditor.pairs_tested,
        pairs=auditor.flagged_pairs(),
    )


def _choose_games(standings: Standings) -> list[int]:
    """Return the numbers of the games to read: a ladder's latest, or whole deals up to the limit."""
    if standings.ladder:
        return [summary.game for summary in standings.summaries[-MAX_LADDER_GAMES:]]
    games = [summary.game for summary in standings.summaries]
    if len(games) <= MAX_TOURNAMENT_GAMES:
        return games
    seats = standings.record.event.seats
    deals = sorted({game // seats for game in games})
    chosen = set(Random(0).sample(deals, MAX_TOURNAMENT_GAMES // seats))
    return [game for game in games if game // seats in chosen]


def _with_progress(games: list[int], on_progress: ProgressCallback) -> Iterator[int]:
    """Yield the games. If there are many, report how many have been read."""
    if len(games) < _MIN_GAMES_FOR_PROGRESS:
        yield from games
        return
    on_progress(Counting("Read", 0, len(games), "games"))
    for done, game in enumerate(games, start=1):
        yield game
        on_progress(Counting("Read", done, len(games), "games"))
