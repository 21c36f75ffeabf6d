"""Runs the audits that the organiser asks for, one at a time, and remembers the latest of each event.

An audit can take minutes, so it runs in a process of its own (`audit_process`). Its result is kept only in
the server's memory.
"""

import threading
import time
from dataclasses import dataclass

import trio
from pydantic import ValidationError

from referee.common.errors import Warn, describe_error
from referee.games.catalog import GUIDES
from referee.hosting.audit_process import AuditUpdate
from referee.hosting.contest import Contest, ContestEvent, Refusal
from referee.play.workers.child_process import ChildProcess

_ENDED_EARLY = "Its process ended too early. The server's log may say why."


@dataclass
class AuditRun:
    """One audit, running or over."""

    event: ContestEvent
    started_at: float
    update: AuditUpdate

    @property
    def is_running(self) -> bool:
        """Whether it has neither a result nor a problem yet."""
        return self.update.result is None and self.update.problem is None


class Audits:
    """The audits of one contest. Any thread may use it."""

    def __init__(self, contest: Contest, warn: Warn) -> None:
        self.latest: dict[ContestEvent, AuditRun] = {}
        self._contest = contest
        self._warn = warn
        self._start_lock = threading.Lock()

    def events(self) -> list[ContestEvent]:
        """List the events whose game has an audit, whether or not they have begun."""
        return [event for event in self._contest.events() if GUIDES[event.game].favours]

    def running(self) -> AuditRun | None:
        """Return the audit that is running, if there is one."""
        return next((run for run in list(self.latest.values()) if run.is_running), None)

    def start(self, event: ContestEvent) -> None:
        """Start an audit of this event, unless one is running already. Raises Refusal if it cannot start."""
        if event not in self.events():
            raise Refusal(404, f"There is no audit for {event.game.title()}.")
        if not self._contest.has_begun(event):
            raise Refusal(409, f"The {event.title} has not begun, so it has no games to audit.")
        with self._start_lock:
            running = self.running()
            if running is not None:
                if running.event == event:  # A double click sends two requests.
                    return
                raise Refusal(409, f"The audit of the {running.event.title} is running. Wait until it ends.")
            run = AuditRun(event, time.time(), AuditUpdate())
            self.latest[event] = run
        # The process ends by itself when the server does, so the server need not wait for this thread.
        threading.Thread(target=trio.run, args=(self._follow_process, run), daemon=True).start()

    async def _follow_process(self, run: AuditRun) -> None:
        """Run the audit's process, and keep `run` up to date until it ends."""
        problem = _ENDED_EARLY
        try:
            folder = self._contest.folder_of(run.event)
            child = await ChildProcess.start("referee.hosting.audit_process", folder, capture_output=True)
            try:
                await child.read_lines(lambda line: self._handle_line(run, line))
            finally:
                await child.stop()
        except OSError as error:
            problem = f"{describe_error(error)}."
        finally:
            if run.is_running:
                run.update = AuditUpdate(problem=problem)

    def _handle_line(self, run: AuditRun, line: str) -> None:
        """Take an update from the process. Any other line, such as a traceback, goes to the server's log."""
        try:
            run.update = AuditUpdate.model_validate_json(line)
        except ValidationError:
            self._warn(line)
