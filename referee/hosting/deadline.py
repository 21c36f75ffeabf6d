"""The deadline in force. It is kept in the contest's database, so that every process sees a change to it.

An entrant may have an extension, which is a later deadline of their own. The final waits for the last one.

The server also records there that it is running. After a restart that shows how long it was down. If entrants
could not upload just before the deadline, the final is held until the organiser decides what to do.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from sqlite3 import Connection

from pydantic import BaseModel

from referee.common.errors import InputError
from referee.common.sqlite_file import store_fact
from referee.hosting.contest import Contest
from referee.hosting.database import ContestDatabase

_MAX_HARMLESS_OUTAGE_S = 5 * 60
_HEARTBEAT_S = 5
_FACT_KEY = "deadline"


class Deadline(BaseModel):
    """The deadline, and what the server has recorded about it. The field names are stored keys."""

    at: datetime | None = None
    extensions: dict[str, datetime] = {}
    """The entrants' own deadlines, by name. One that is not later than `at` has no effect."""
    closed: bool = False
    """Whether it and every extension have passed, and every upload that met them has been stored."""
    last_running: float = 0
    """The last time at which the server is known to have been running."""
    outage: tuple[float, float] | None = None
    """The start and the end of the downtime for which the final is held."""

    @property
    def timestamp(self) -> float:
        """The deadline in seconds since 1970, or infinity if there is none."""
        return self.at.timestamp() if self.at else math.inf

    @property
    def all_timestamps(self) -> list[float]:
        """The deadline and each later extension, in seconds since 1970, with the earliest first."""
        extended = [moment.timestamp() for moment in self.extensions.values()]
        return [self.timestamp, *sorted(moment for moment in extended if moment > self.timestamp)]

    def of_entrant(self, entrant: str | None) -> "Deadline":
        """Return the deadline as it is for this entrant. With None, it is the one for everyone else."""
        extension = self.extensions.get(entrant or "")
        if extension is None or extension.timestamp() <= self.timestamp:
            return self
        return self.model_copy(update={"at": extension})


def stored_deadline(database: ContestDatabase) -> Deadline:
    """Return the deadline in force."""
    return Deadline.model_validate(database.fact(_FACT_KEY) or {})


def set_deadline(contest: Contest, moment: datetime | None) -> None:
    """Put this deadline in force. Raises InputError if it would reopen a contest whose final has begun."""
    now = time.time()
    new = Deadline(at=moment, last_running=now)
    with _editing_deadline(contest.database) as deadline:
        finals = contest.begun_events("final")
        if finals and new.timestamp > now:
            raise InputError(
                f"The {finals[0].title} has begun, so the deadline cannot be moved to a later time. "
                "Put the old deadline back in the contest's file."
            )
        if new.timestamp == deadline.timestamp:
            deadline.at = moment  # The time is the same, but its time zone may have changed.
            return
        # The deadline may have been moved later while the server was down, to a time that has passed too.
        # That gave entrants no more time. So `last_running` is kept, and the outage will still be noticed.
        is_later = new.timestamp > deadline.timestamp
        has_passed = new.timestamp < now
        gave_no_time = is_later and has_passed and deadline.outage is None
        if not gave_no_time:
            deadline.last_running = now
        deadline.at = moment
        deadline.closed = False
        deadline.outage = None


def store_extension(
    database: ContestDatabase,
    connection: Connection,
    entrant: str,
    until: datetime | None,
    old_name: str | None = None,
) -> None:
    """Store an entrant's own deadline, or delete it. Call this at most once in the caller's transaction.

    For an entrant who is being renamed, the extension under `old_name` is deleted.
    """
    deadline = stored_deadline(database)
    deadline.extensions.pop(old_name or entrant, None)
    if until is not None:
        deadline.extensions[entrant] = until
        now = time.time()
        if deadline.closed and until.timestamp() > now:
            deadline.closed = False
            deadline.last_running = now  # No heartbeats were recorded while the uploads were closed.
    store_fact(connection, _FACT_KEY, deadline.model_dump(mode="json"))


def record_heartbeat(database: ContestDatabase, now: float) -> None:
    """Record that the server is running, and any outage that kept entrants from meeting a deadline."""
    stored = stored_deadline(database)
    if stored.at is None or stored.closed:
        return
    since_last_heartbeat_s = now - stored.last_running  # This is negative if the clock was set back.
    if 0 <= since_last_heartbeat_s < _HEARTBEAT_S:
        return
    with _editing_deadline(database) as deadline:
        for timestamp in deadline.all_timestamps:
            outage_end = min(now, timestamp)
            was_long = outage_end - deadline.last_running > _MAX_HARMLESS_OUTAGE_S
            left_little_time = timestamp - outage_end < _MAX_HARMLESS_OUTAGE_S
            if was_long and left_little_time:
                deadline.outage = (deadline.last_running, outage_end)
        deadline.last_running = now


def close_if_passed(database: ContestDatabase, now: float) -> None:
    """Record that no more uploads will come, if the deadline and every extension are before `now`."""
    stored = stored_deadline(database)
    if stored.closed or now <= stored.all_timestamps[-1]:
        return
    with _editing_deadline(database) as deadline:
        deadline.closed = now > deadline.all_timestamps[-1]


def release_final(database: ContestDatabase) -> None:
    """Let the final start although the server was down. Raises InputError before the deadline."""
    now = time.time()
    with _editing_deadline(database) as deadline:
        if now <= deadline.timestamp:
            raise InputError(
                "The final cannot start, because the deadline has not passed. To end the contest now, "
                "write a deadline in the past in its file, and start `pitspit host` again."
            )
        deadline.outage = None
        deadline.last_running = now


@contextmanager
def _editing_deadline(database: ContestDatabase) -> Iterator[Deadline]:
    """Yield the stored deadline, and store the changes that the block makes to it."""
    with database.changing() as connection:
        deadline = stored_deadline(database)
        yield deadline
        store_fact(connection, _FACT_KEY, deadline.model_dump(mode="json"))
