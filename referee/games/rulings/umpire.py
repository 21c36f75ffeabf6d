"""The rulings of one game: the bank, strikes, forfeits, and moving for a seat.

Everything here follows from the key, the settings and the replies, so live play and `replay verify` run the
same code. A forfeit reaches the game only once its other open questions are answered: in Spit both seats may
forfeit in one gathering of answers.
"""

from collections.abc import Sequence

from pitspit_sdk.games import chance
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import Move, Result, Watcher
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart, Ruling, TimeLimits
from referee.common.text import counted, duration
from referee.games.rulings.records import Incident, Question, Reply, RuledReply

# In a game, a bot may send one stray message for each question, and this many more.
SPARE_STRAYS = 20


class Umpire:
    def __init__(
        self,
        key: bytes,
        rules: Options,
        limits: TimeLimits,
        unclocked: Sequence[int] = (),
        watcher: Watcher | None = None,
    ) -> None:
        """No time limit applies to the seats in `unclocked`."""
        self.game = game_for(rules)(key, rules, watcher)
        self.limits = limits
        self.entries: list[RuledReply] = []
        self.incidents: list[Incident] = []
        seats = self.game.seats
        self.strikes = [0] * seats
        self._key = key
        self._unclocked = unclocked
        self._move_us = limits.move_ms * 1000
        self._banks_us = [limits.bank_ms * 1000] * seats
        self._asked = [0] * seats
        self._strays = [0] * seats
        self._leaving: list[int] = []
        self._in_play = False

    @property
    def result(self) -> Result:
        assert self.game.result is not None, "the game is not over"
        return self.game.result

    def start_notice(self, seat: int) -> GameStart:
        seed = chance.bot_seed(self._key, seat)
        return GameStart(self.game.name, seat, seed, self.game.rules, self.limits)

    def end_notice(self, seat: int) -> GameEnd:
        return GameEnd(self.result.scores, self.result.places, self.game.unseen(seat))

    def fault_notices(self, entry: RuledReply) -> list[Fault]:
        """What to tell the seat about the entry that was made last."""
        strikes = self.strikes[entry.seat]
        notices = []
        if entry.reply.strays:
            why = f"{counted(entry.reply.strays, 'message')} that answered no open question"
            notices.append(Fault(0, Ruling.DISCARDED, Cause.STRAY_MESSAGE, why, strikes))
        if entry.cause is not None:
            why = self.incidents[-1].explanation
            notices.append(Fault(entry.question_id, entry.ruling, entry.cause, why, strikes))
        return notices

    def rule_out(self, seat: int, reply: Reply) -> RuledReply:
        """Forfeit a seat that failed before the first question."""
        assert reply.failure is not None and not self._in_play
        return self._forfeit(seat, reply, reply.failure.cause, reply.failure.detail)

    def next_question(self) -> Question | None:
        """The question to put now, or None when the game is over. Rule on it before asking for another."""
        game = self.game
        if self._leaving and (not self._in_play or set(game.asking) <= set(self._leaving)):
            game.forfeit(self._leaving)
            self._leaving = []
        self._in_play = True
        for seat in game.asking:
            if seat not in self._leaving:
                break
        else:
            return None
        number = self._asked[seat] = self._asked[seat] + 1
        allowed_us = self._move_us + self._banks_us[seat]
        # A late answer to the last strike would change nothing, so it gets no grace.
        grace_us = self.limits.grace_ms * 1000 if self.strikes[seat] + 1 < self.limits.strikes else 0
        patience_us = None if seat in self._unclocked else allowed_us + grace_us
        turn = game.turn(seat, allowed_us // 1000)
        return Question(number, turn, patience_us, SPARE_STRAYS + number - self._strays[seat])

    def rule(self, seat: int, reply: Reply) -> RuledReply:
        """Rule on the reply to the open question. Raises ValueError for facts that cannot have happened."""
        self._strays[seat] += reply.strays
        used_us = 0 if seat in self._unclocked else reply.charged_us
        if used_us > self._move_us:
            allowed_us = self._move_us + self._banks_us[seat]
            self._banks_us[seat] = max(0, allowed_us - used_us)
            if used_us > allowed_us:
                return self._rule_late(seat, reply, allowed_us)
        if reply.failure is not None:
            return self._forfeit(
                seat, reply, reply.failure.cause, f"{reply.failure.detail} in {self.game.stage}"
            )
        if reply.move is None:
            raise ValueError("it has no move and no failure, though its time had not run out")
        if (refusal := self.game.refusal(seat, reply.move)) is not None:
            return self._strike(seat, reply, Cause.ILLEGAL_MOVE, f"{refusal} ({self.game.stage})", used_us)
        self.game.accept(seat, reply.move, used_us)
        return self._record(seat, reply, Ruling.ACCEPTED, None, self.game.last_stamp_us)

    def _rule_late(self, seat: int, reply: Reply, allowed_us: int) -> RuledReply:
        stage = self.game.stage
        missed = f"gave no answer within {duration(allowed_us)} in {stage}"
        if reply.move is not None:
            missed = f"took {duration(reply.charged_us)} of an allowed {duration(allowed_us)} in {stage}"
        elif self.strikes[seat] + 1 < self.limits.strikes:
            self.strikes[seat] += 1
            if reply.failure is not None:
                return self._forfeit(
                    seat, reply, reply.failure.cause, f"{missed}, then {reply.failure.detail}"
                )
            grace = duration(self.limits.grace_ms * 1000)
            return self._forfeit(seat, reply, Cause.HUNG, f"{missed}, nor in the grace of {grace}")
        return self._strike(seat, reply, Cause.TIMEOUT, missed, allowed_us)

    def _strike(self, seat: int, reply: Reply, cause: Cause, why: str, used_us: int) -> RuledReply:
        self.strikes[seat] += 1
        if self.strikes[seat] >= self.limits.strikes:
            return self._forfeit(seat, reply, cause, f"{why}; that was strike {self.strikes[seat]}, the last")
        made = self.game.strike(seat, used_us)
        self._note(seat, Ruling.STRIKE, cause, why, made)
        return self._record(seat, reply, Ruling.STRIKE, cause, self.game.last_stamp_us)

    def _forfeit(self, seat: int, reply: Reply, cause: Cause, why: str) -> RuledReply:
        self._leaving.append(seat)
        self._note(seat, Ruling.FORFEIT, cause, why, None)
        return self._record(seat, reply, Ruling.FORFEIT, cause, 0)

    def _note(self, seat: int, ruling: Ruling, cause: Cause, why: str, made: Move | None) -> None:
        self.incidents.append(Incident(len(self.entries), seat, ruling, cause, why, made))

    def _record(
        self, seat: int, reply: Reply, ruling: Ruling, cause: Cause | None, stamp_us: int
    ) -> RuledReply:
        entry = RuledReply(seat, self._asked[seat], reply, ruling, cause, self._banks_us[seat], stamp_us)
        self.entries.append(entry)
        return entry
