"""Read a contest's file, and follow edits to its deadline while the contest runs."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from referee.common.errors import InputError, describe_error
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
        """The file as it was at the start, read once for each game."""
        self._deadline = self.by_game[0].contest.deadline
        self._last_content: bytes | None = None
        self._is_applied = False

    def apply_edits(self, contest: Contest, notices: Notices, on_progress: ProgressCallback) -> bool:
        """Put an edited deadline in force, and tell the organiser of edits that have no effect.

        An edit counts once two calls in a row have seen it, so that a half-saved file is never used.
        Returns False while an edit waits for that second call.
        """
        content = self._read_bytes()
        if content != self._last_content:
            self._last_content = content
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
            return f"The change to the contest's file has no effect. {describe_error(error)}"
        if _without_deadline(edited) != _without_deadline(self.by_game):
            return (
                "The contest's file was changed. Only a new deadline takes effect at once. "
                "For the other changes, start `pitspit host` again."
            )
        return None

    def _read(self) -> list[TournamentFile]:
        defaults = {"build.network": "registries"}
        return read_by_game(self.path, self._overrides, defaults)

    def _read_bytes(self) -> bytes | None:
        """Return the file's content, or None if it cannot be read."""
        try:
            return read_limited(self.path, MAX_TOML_BYTES)
        except (InputError, OSError):
            return None


def _move_deadline(contest: Contest, deadline: datetime | None, on_progress: ProgressCallback) -> None:
    """Put an edited deadline in force, and log it. Raises InputError if it is in the past."""
    # A final cannot be taken back, so a mistyped year must not start one.
    if deadline is not None and deadline.timestamp() < time.time():
        raise InputError(
            f"Its deadline, {deadline.isoformat()}, is in the past. To end the contest now, "
            "start `pitspit host` again."
        )
    set_deadline(contest, deadline)
    if deadline is None:
        on_progress(Note("The contest now has no deadline."))
    else:
        on_progress(Note(f"The deadline is now {deadline.isoformat()}."))


def _without_deadline(files: Sequence[TournamentFile]) -> list[TournamentFile]:
    """Return copies with no deadline, so that the rest of the settings can be compared."""
    copies = []
    for file in files:
        terms = file.contest.model_copy(update={"deadline": None})
        copies.append(replace(file, contest=terms))
    return copies
