"""Turning what happens during a check into steps that pass or fail."""

from pitspit_sdk.protocol.messages import Cause
from referee.bots.runtime.connection import EXIT_WAIT_S, describe_exit
from referee.common.text import counted
from referee.games.catalog import GUIDES
from referee.games.rulings.records import Failure
from referee.games.rulings.umpire import Umpire
from referee.games.settings.values import Settings
from referee.play.checking.players import CheckedPlayer
from referee.play.checking.report import (
    ANSWERS,
    EXITS,
    GAME_STEPS,
    GREETS,
    IN_TIME,
    PLAYS,
    PLAYS_AGAIN,
    STARTS,
    CheckReport,
    CheckStep,
    StepStatus,
    question_text,
)

_LATE_CAUSES = (Cause.TIMEOUT, Cause.HUNG, Cause.NOT_READY)
_RESOURCE_LIMIT_CAUSES = (Cause.MEMORY_LIMIT, Cause.PROCESS_LIMIT)


class StepRecorder:
    """Records the steps of a check for Pits or for Spit.

    Creating a recorder adds all of its steps to the report, as not reached. It then changes them in place.
    """

    def __init__(self, settings: Settings, report: CheckReport) -> None:
        self.settings = settings
        self.check_games = GUIDES[settings.game].check_games
        self.steps = {name: CheckStep(name, settings.game) for name in GAME_STEPS}
        self.kinds_answered: set[str] = set()
        """The kinds of question that the bot has answered without a fault."""
        self.times_us: list[int] = []
        self.finished_all_drills = False
        self.was_silent = False
        """Whether the bot ran out of time without sending any move."""
        self.was_late = False
        """Whether a step failed because the bot took too long: to greet, to answer or to exit."""
        self._games_finished = 0
        self._stray_messages = 0
        report.steps += self.steps.values()

    def mark(self, name: str, status: StepStatus, detail: str = "") -> CheckStep:
        """Set a step's status and detail, and return the step."""
        step = self.steps[name]
        step.status = status
        step.detail = detail
        return step

    def record_greeting(self, failure: Failure | None, took_us: int | None) -> None:
        """Record whether the bot started and greeted the referee."""
        if failure is not None and failure.cause in (Cause.CRASH, *_RESOURCE_LIMIT_CAUSES):
            self.mark(STARTS, "fail", f"It {failure.detail}.")
            return
        self.mark(STARTS, "pass")
        if failure is not None:
            self.mark(GREETS, "fail", f"It {failure.detail}.")
            self.was_late = failure.cause is Cause.NO_GREETING
        elif took_us:
            limit_s = self.settings.time.start_ms / 1000
            self.mark(GREETS, "pass", f"after {took_us / 1e6:.2f} s of {limit_s:g} s")
        else:
            self.mark(GREETS, "pass")

    def record_game(self, player: CheckedPlayer) -> None:
        """Record a drill that the bot finished without a fault."""
        self._games_finished += 1
        for turn, reply in player.answers:
            self.kinds_answered.add(self.check_games.kind_of(turn))
            self.times_us.append(reply.charged_us)
            self._stray_messages += reply.strays
        detail = f"{counted(self._games_finished, 'game')}, {counted(len(self.times_us), 'question')}"
        if self._stray_messages:
            detail += f"; {counted(self._stray_messages, 'stray message')} thrown away"
        self.mark(PLAYS, "pass", detail)
        if self._games_finished == 2:
            self.mark(PLAYS_AGAIN, "pass")

    def record_all_drills_finished(self, clock_is_off: bool) -> None:
        """Record that the bot finished every drill without a fault."""
        self.finished_all_drills = True
        descriptions = self.check_games.kinds_under(self.settings.rules)
        detail = ", ".join(kind.replace("_", " ") for kind in descriptions if kind in self.kinds_answered)
        for kind, description in descriptions.items():
            # The step still passes, because a bot is not to blame for a question that it was never asked.
            if kind not in self.kinds_answered:
                detail += f"; no game brought up {description}"
        self.mark(ANSWERS, "pass", detail)
        if clock_is_off:
            self.mark(IN_TIME, "skipped", "The clock is off.")
        else:
            self.mark(IN_TIME, "pass")

    def record_fault(self, umpire: Umpire, player: CheckedPlayer) -> None:
        """Record the fault that stopped a drill, in the step that explains it best."""
        incident = umpire.incidents[-1]
        self.times_us += [reply.charged_us for _, reply in player.answers]
        self.kinds_answered.update(self.check_games.kind_of(turn) for turn, _ in player.answers[:-1])

        kind = None
        question = None
        move = None
        when = "before the first question"
        if player.answers:
            turn, reply = player.answers[-1]
            kind = self.check_games.kind_of(turn)
            question = question_text(self.settings.game, turn)
            move = reply.move
            when = f"at {self.check_games.kinds_under(umpire.game.rules)[kind]}"
        if incident.cause in _LATE_CAUSES:
            self.was_late = True
            self.was_silent = move is None

        detail = f"A {incident.ruling} in game {self._games_finished + 1}, {when}."
        step = self.mark(self._step_to_blame(incident.cause, kind), "fail", detail)
        step.ruling = f"{incident.ruling} ({incident.cause}): {incident.explanation}"
        step.question = question
        step.answer = None if move is None else str(move)

    def record_exit(self, status: int | None) -> None:
        """Record how the bot's process ended. `status` is None if it did not exit by itself."""
        if status == 0:
            self.mark(EXITS, "pass")
            return
        self.was_late = status is None
        ending = f"was still running after {EXIT_WAIT_S:g} s" if status is None else describe_exit(status)
        self.mark(
            EXITS,
            "fail",
            f"When the referee closed the connection, it {ending}. It should exit with status 0.",
        )

    def _step_to_blame(self, cause: Cause, kind: str | None) -> str:
        """Choose the step that a fault fails. `kind` is the kind of the last question, if there was one."""
        if cause in _LATE_CAUSES:
            return IN_TIME
        if cause in (*_RESOURCE_LIMIT_CAUSES, Cause.FLOOD):
            return PLAYS
        if cause is Cause.ILLEGAL_MOVE:
            return ANSWERS
        is_new_kind = kind is not None and kind not in self.kinds_answered
        if is_new_kind and self.kinds_answered:  # it could answer other kinds, but not this one
            return ANSWERS
        return PLAYS_AGAIN if self._games_finished == 1 else PLAYS
