"""A ladder's match that has begun: its games still to play, and those that are stored so far.

Until the match ends, its played games are only replays in private/. So after a restart they are read again
from there.
"""

from referee.common.files import file_sha256, sha256_of
from referee.games.replay.summary import GameSummary
from referee.play.pending_games import store_files
from referee.play.workers.batch import Batch, unplayed_batches
from referee.play.workers.played_game import PlayedGame
from referee.tournament.record.ladder import EndedMatch, Match
from referee.tournament.record.plan import LegPlan
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.repair import summary_if_valid


class OpenMatch:
    """Hands out a match's games as batches, stores the played games, and ends the match."""

    def __init__(self, results: ResultsFolder, match: Match, plan: LegPlan) -> None:
        self._results = results
        self.match = match
        self.plan = plan
        self._summaries: dict[int, GameSummary] = {}
        self._hashes: dict[int, str] = {}
        self.given_up: str | None = None
        """Why the match cannot be finished, if it cannot."""
        self._read_played_games()

    @property
    def games_left(self) -> int:
        """How many of its games have not been played."""
        return len(self.match.numbers) - len(self._summaries)

    def batches(self) -> list[Batch]:
        """List a batch for each rotation that has games to play."""
        return list(unplayed_batches(self.plan, self._summaries))

    def store_game(self, played: PlayedGame) -> None:
        """Store a game that has been played."""
        store_files(self._results, self.plan, played)
        self._summaries[played.summary.game] = played.summary
        self._hashes[played.summary.game] = sha256_of(played.replay)

    def why_not_to_play(self) -> str | None:
        """Say why the rest of the match must not be played, or return None if it should be."""
        if self.given_up is not None:
            return self.given_up
        record = self._results.record()
        states = self._results.ladder.version_states(self.match.versions)
        for version, entry in zip(self.match.versions, self.plan.entries, strict=True):
            if entry.name in record.disqualified:
                return f"{entry.name} was {record.why_out(entry.name)}"
            if states[version].suspended:
                return f"{entry.name} was suspended"
        return None

    def end(self, unfinished: str | None) -> EndedMatch:
        """End the match, and add its games to the totals. The reason is kept only if games are left.

        None of its batches may be running. The caller must hold the lock `publishing`.
        """
        assert unfinished or not self.games_left
        match = self.match
        ended = EndedMatch(
            match=match.match,
            first_game=match.first_game,
            deals=match.deals,
            versions=match.versions,
            replays=tuple(self._hashes.get(game) for game in match.numbers),
            unfinished=unfinished if self.games_left else None,
        )
        games = [self._summaries[game] for game in sorted(self._summaries)]
        self._results.ladder.end_match(self._results.record(), self.plan, ended, games)
        return ended

    def _read_played_games(self) -> None:
        for game in self.match.numbers:
            path = self._results.new_replay_path(self.plan, game)
            if not path.exists():
                continue
            summary = summary_if_valid(path, self.plan, game)
            if summary is None:
                # Playing the game again could change its result, and nobody would know.
                self.given_up = f"the replay of game {game} was damaged"
            else:
                self._summaries[game] = summary
                self._hashes[game] = file_sha256(path)
