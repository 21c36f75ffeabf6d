"""Marking one game's steps of a check as they are decided."""

from pitspit_sdk.protocol.messages import Cause
from referee.bots.runtime.connection import EXIT_WAIT_S, describe_exit
from referee.common.text import counted
from referee.games.catalog import GUIDES
from referee.games.rulings.records import Failure
from referee.games.rulings.umpire import Umpire
from referee.games.settings.values import Settings
from referee.play.checking import report as steps
from referee.play.checking.players import Examinee
from referee.play.checking.report import CheckReport, CheckStep, question_text

_LATE = (Cause.TIMEOUT, Cause.HUNG, Cause.NOT_READY)
_OVER_A_LIMIT = (Cause.MEMORY_LIMIT, Cause.PROCESS_LIMIT)


class Sheet:
    """Its steps join `found` at once."""

    def __init__(self, settings: Settings, found: CheckReport) -> None:
        self.settings = settings
        self.sparring = GUIDES[settings.game].sparring
        self._kinds = self.sparring.kinds_under(settings.rules)
        self.steps = {name: CheckStep(name, settings.game) for name in steps.GAME_STEPS}
        self.answered: set[str] = set()
        self.times_us: list[int] = []
        self.played_out = self.was_silent = False
        self._games = 0
        self._strays = 0
        found.steps += self.steps.values()

    def mark(self, name: str, status: steps.Status, detail: str = "") -> CheckStep:
        step = self.steps[name]
        step.status, step.detail = status, detail
        return step

    def mark_greeting(self, failure: Failure | None, took_us: int | None) -> bool:
        if failure is not None and failure.cause in (Cause.CRASH, *_OVER_A_LIMIT):
            self.mark(steps.STARTS, "fail", f"It {failure.detail}.")
            return False
        self.mark(steps.STARTS, "pass")
        if failure is not None:
            self.mark(steps.GREETS, "fail", f"It {failure.detail}.")
            return False
        limit_s = self.settings.time.start_ms / 1000
        self.mark(steps.GREETS, "pass", f"after {took_us / 1e6:.2f} s of {limit_s:g} s" if took_us else "")
        return True

    def add_game(self, examinee: Examinee) -> None:
        self._games += 1
        self.answered.update(self.sparring.kind_of(turn) for turn, _ in examinee.asked)
        self.times_us += [reply.charged_us for _, reply in examinee.asked]
        self._strays += sum(reply.strays for _, reply in examinee.asked)
        strays = f"; {counted(self._strays, 'stray message')} thrown away" if self._strays else ""
        played = f"{counted(self._games, 'game')}, {counted(len(self.times_us), 'question')}{strays}"
        self.mark(steps.PLAYS, "pass", played)
        if self._games == 2:
            self.mark(steps.PLAYS_AGAIN, "pass")

    def mark_played_out(self, unclocked: bool) -> None:
        self.played_out = True
        kinds = self._kinds
        met = ", ".join(kind.replace("_", " ") for kind in kinds if kind in self.answered)
        # No bot is to blame for a question that no game brought up.
        unmet = "".join(
            f"; no game brought up {self._kinds[kind]}" for kind in kinds if kind not in self.answered
        )
        self.mark(steps.ANSWERS, "pass", met + unmet)
        if unclocked:
            self.mark(steps.IN_TIME, "skipped", "The clock is off.")
        else:
            self.mark(steps.IN_TIME, "pass")

    def mark_fault(self, umpire: Umpire, examinee: Examinee) -> None:
        incident = umpire.incidents[-1]
        self.times_us += [reply.charged_us for _, reply in examinee.asked]
        self.answered.update(self.sparring.kind_of(turn) for turn, _ in examinee.asked[:-1])
        turn, reply = examinee.asked[-1] if examinee.asked else (None, None)
        kind = None if turn is None else self.sparring.kind_of(turn)
        stumbled = kind is not None and kind not in self.answered and bool(self.answered)
        if incident.cause in _LATE:
            name, self.was_silent = steps.IN_TIME, reply is None or reply.move is None
        elif incident.cause in (*_OVER_A_LIMIT, Cause.FLOOD):
            name = steps.PLAYS
        elif incident.cause is Cause.ILLEGAL_MOVE or stumbled:
            name = steps.ANSWERS
        else:
            name = steps.PLAYS_AGAIN if self._games == 1 else steps.PLAYS
        where = (
            "before the first question"
            if kind is None
            else f"at {self.sparring.kinds_under(umpire.game.rules)[kind]}"
        )
        step = self.mark(name, "fail", f"A {incident.ruling} in game {self._games + 1}, {where}.")
        step.ruling = f"{incident.ruling} ({incident.cause}): {incident.explanation}"
        if turn is not None and reply is not None:
            step.question, step.answer = (
                question_text(self.settings.game, turn),
                None if reply.move is None else str(reply.move),
            )

    def mark_exit(self, status: int | None) -> None:
        if status == 0:
            self.mark(steps.EXITS, "pass")
            return
        what = f"was still running after {EXIT_WAIT_S:g} s" if status is None else describe_exit(status)
        self.mark(steps.EXITS, "fail", f"When its stream ended, it {what}. It should exit with status 0.")
