"""Plays one game, outside any event."""

from dataclasses import dataclass, replace
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.chance import deal_key
from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import RunConfig, log_path
from referee.common.errors import InputError
from referee.common.files import write_atomically
from referee.games.replay.notes import encode_notes
from referee.games.replay.record import GamePosition
from referee.play.workers.batch import Batch
from referee.play.workers.played_game import PlayedGame
from referee.service.output_paths import write_numbered
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.request import Request, choose_config, fill_table, only_players_of, require_all
from referee.tournament.record import layout
from referee.tournament.record.plan import new_secret
from referee.tournament.record.schedule import Fixture

_BATCH_NAME = "game"


@dataclass(frozen=True)
class SingleGame:
    """A finished game that has not been saved yet. Its lists are by seat."""

    played: PlayedGame
    entries: list[Entry]
    logs: list[bytes]
    """What each bot printed."""

    def save(self, path: Path, on_progress: ProgressCallback) -> Path:
        """Write the replay, with its logs and notes beside it. Return the replay's path.

        If another file has taken `path` in the meantime, a number is added to the name.
        """
        played = self.played
        replay_path = write_numbered(path, played.replay)
        for seat, log in enumerate(self.logs):
            if log:
                log_file = write_numbered(layout.log_beside(replay_path, seat), log)
                on_progress(Note(f"What {self.entries[seat].name} printed is in {log_file}"))
        if played.notes or played.prints:
            notes = encode_notes(played.notes, played.prints, played.replay)
            write_atomically(layout.notes_beside(replay_path), notes)
        if played.notes:
            on_progress(Note("The bots left notes. To see them, add --notes to show, explain or view."))
        return replay_path


async def play_single_game(request: Request, on_progress: ProgressCallback) -> SingleGame:
    """Gather and build the request's bots, and play one game with them seated in that order."""
    game = request.settings.game
    seats = GAMES[game].seats
    key = deal_key(new_secret(request.seed), game, 0, 0)

    async with gathered_bots(request, on_progress) as (gathered, store):
        bots = require_all(only_players_of(game, gathered))
        if len(bots.entries) > seats:
            raise InputError(
                f"A table of {game} has {seats} seats, and you named {len(bots.entries)} bots. "
                f"Name fewer, or run: pitspit tournament {game} ..."
            )
        bots = replace(bots, entries=fill_table(game, bots.entries, store))
        config = choose_config(request, bots.entries, store, make_warn(on_progress))
        async with prepare_bots(bots, config, request, on_progress) as prepared:
            entries = require_all(prepared.bots).entries
            played = await prepared.result_of(_batch_of_one_game(entries, key))
            on_progress(played)
            logs = [_read_log(config, entry) for entry in entries]
            return SingleGame(played, entries, logs)


def _batch_of_one_game(entries: list[Entry], key: bytes) -> Batch:
    names = tuple(entry.name for entry in entries)
    fixture = Fixture(GamePosition(), key, game_id=1, seats=names)
    return Batch(tuple(entries), name=_BATCH_NAME, commitment="", fixtures=(fixture,), keeps_processes=False)


def _read_log(config: RunConfig, entry: Entry) -> bytes:
    path = log_path(config.logs, entry.name, _BATCH_NAME)
    return path.read_bytes() if path.exists() else b""
