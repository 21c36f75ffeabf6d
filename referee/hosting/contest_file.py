"""A contest's file: reading it, and following its deadline while the contest runs."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from referee.common.errors import InputError, cause_of
from referee.common.files import read_limited
from referee.common.text_input import MAX_TOML_BYTES
from referee.hosting.contest import Contest
from referee.hosting.deadline import set_deadline
from referee.hosting.notices import Notices
from referee.service.progress import Note, ProgressCallback
from referee.service.tournament_file import TournamentFile, read_by_game


class ContestFile:
    """The file that `host` was started with."""

    def __init__(self, path: Path, overrides: Sequence[str] | None = None) -> None:
        """Read the file. Raises InputError."""
        self.path = path
        self._overrides = overrides
        self.by_game = self._read()
        """As it was at the start, once for each game."""
        self._deadline = self.by_game[0].contest.deadline
        self._last_seen: bytes | None = None
        self._is_applied = False

    def follow(self, contest: Contest, notices: Notices, on_progress: ProgressCallback) -> bool:
        """Put an edited deadline in force, and tell the organiser of edits that have no effect.

        An edit counts once two calls in a row have seen it, so that a half-saved file is never used.
        Returns False while an edit waits for that second call.
        """
        content = self._content()
        if content != self._last_seen:
            self._last_seen = content
            self._is_applied = False
            return False
        if not self._is_applied:
            notices.set("file", self._apply(contest, on_progress))
            self._is_applied = True
        return True

    def _apply(self, contest: Contest, on_progress: ProgressCallback) -> str | None:
        """Apply the file as it is now. Return what the organiser must know about it, if anything."""
        try:
            edited = self._read()
            deadline = edited[0].contest.deadline
            if deadline != self._deadline:
                _move_deadline(contest, deadline, on_progress)
                self._deadline = deadline
        except (InputError, OSError) as error:
            return f"The change to the contest's file has no effect. {cause_of(error)}"
        if _without_deadline(edited) != _without_deadline(self.by_game):
            return (
                "The contest's file was changed. Only a new deadline takes effect at once. "
                "For the other changes, start `pitspit host` again."
            )
        return None

    def _read(self) -> list[TournamentFile]:
        return read_by_game(self.path, self._overrides, {"build.network": "registries"})

    def _content(self) -> bytes | None:
        try:
            return read_limited(self.path, MAX_TOML_BYTES)
        except (InputError, OSError):
            return None


def _move_deadline(contest: Contest, at: datetime | None, on_progress: ProgressCallback) -> None:
    # A final cannot be taken back, so a mistyped year must not start one.
    if at is not None and at.timestamp() < time.time():
        raise InputError(
            f"Its deadline, {at.isoformat()}, is in the past. To end the contest now, "
            "start `pitspit host` again."
        )
    set_deadline(contest, at)
    on_progress(Note(f"The deadline is now {at.isoformat()}." if at else "The contest now has no deadline."))


def _without_deadline(files: Sequence[TournamentFile]) -> list[TournamentFile]:
    return [replace(file, contest=file.contest.model_copy(update={"deadline": None})) for file in files]
