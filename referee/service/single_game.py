"""One game."""

from dataclasses import dataclass, replace
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.chance import deal_key
from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import log_path
from referee.common.errors import InputError
from referee.common.files import write_whole
from referee.games.replay.notes import encode_notes
from referee.games.replay.record import GamePosition
from referee.play.workers.batch import Batch, Played
from referee.service.output_paths import write_numbered
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.request import Request, choose_config, fill_table, playing, require_all
from referee.tournament.record import layout
from referee.tournament.record.plan import new_secret
from referee.tournament.record.schedule import Fixture

_JOB = "game"


@dataclass(frozen=True)
class SingleGame:
    played: Played
    entries: list[Entry]
    logs: list[bytes]
    """What each printed. Both are by seat."""

    def save(self, out: Path, on_progress: ProgressCallback) -> Path:
        """Write the replay, with its logs and notes beside it. A name that is taken by now is numbered."""
        out = write_numbered(out, self.played.replay)
        for seat, (entry, log) in enumerate(zip(self.entries, self.logs, strict=True)):
            if log:
                kept = write_numbered(layout.log_beside(out, seat), log)
                on_progress(Note(f"What {entry.name} printed is in {kept}"))
        played = self.played
        if played.notes or played.prints:
            write_whole(layout.notes_beside(out), encode_notes(played.notes, played.prints, played.replay))
        if played.notes:
            on_progress(Note("The bots left notes. To see them, add --notes to show, explain or view."))
        return out


async def play_single_game(request: Request, on_progress: ProgressCallback) -> SingleGame:
    game = request.settings.game
    key, seats = deal_key(new_secret(request.seed), game, 0, 0), GAMES[game].seats

    async with gathered_bots(request, on_progress) as (field, store):
        named = require_all(playing(game, field)).entries
        if len(named) > seats:
            raise InputError(
                f"A table of {game} has {seats} seats, and you named {len(named)} bots. "
                f"Name fewer, or run: pitspit tournament {game} ..."
            )
        field = replace(field, entries=fill_table(game, named, store))
        config = choose_config(request, field.entries, store, warner(on_progress))
        async with prepare_bots(field, config, request, on_progress) as prepared:
            entries = require_all(prepared.field).entries
            fixture = Fixture(GamePosition(), key, 1, tuple(entry.name for entry in entries))
            on_progress(
                played := await prepared.result_of(
                    Batch(tuple(entries), _JOB, "", (fixture,), has_sequels=False)
                )
            )
            logs = (log_path(prepared.config.logs, entry.name, _JOB) for entry in entries)
            return SingleGame(played, entries, [log.read_bytes() if log.exists() else b"" for log in logs])
