"""The umpire, which rules on every reply in one game.

The game's state machine knows only the rules of the cards. The umpire wraps it, and adds the rules about time
and faults. It never talks to a bot or reads a clock. Its caller does that, in this loop:
- `next_question` gives the question to ask, or None when the game is over.
- The caller asks the bot, and describes what happened in a `Reply`.
- `rule` decides on the reply, records it, and moves the game on.

A seat has `move_ms` for each answer. Time beyond that comes out of its bank, which lasts for the whole game.
There are three rulings:
- Accepted: the move is legal and in time.
- Strike: the move is illegal or late. The game makes a fallback move for the seat.
- Forfeit: the seat has reached its last strike, has not answered even in the grace period, or its process or
  stream has failed. It is asked nothing more.

Invariants:
- Everything follows from the key, the settings and the replies. So live play and `replay verify` run this
  same code, and reach the same rulings.
- A forfeit reaches the game only after the other open questions are answered. In Spit both seats can be asked
  at once, and both may forfeit.
- The explanations of faults are stored with results, and `verify` derives them again. Do not reword them, or
  the games' reasons for refusing a move, which they quote.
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
    """Asks the questions of one game, and rules on the replies."""

    def __init__(
        self,
        key: bytes,
        rules: Options,
        limits: TimeLimits,
        unclocked: Sequence[int] = (),
        watcher: Watcher | None = None,
    ) -> None:
        """Start a game from its key. No time limit applies to the seats in `unclocked`."""
        self.game = game_for(rules)(key, rules, watcher)
        self.limits = limits
        self.moves: list[RuledReply] = []
        self.incidents: list[Incident] = []
        seats = self.game.seats
        self.strikes = [0] * seats
        self._key = key
        self._unclocked = unclocked
        self._move_us = limits.move_ms * 1000
        self._banks_us = [limits.bank_ms * 1000] * seats
        self._question_counts = [0] * seats
        self._stray_counts = [0] * seats
        self._pending_forfeits: list[int] = []
        self._in_play = False

    @property
    def result(self) -> Result:
        """The result of the game, which must be over."""
        assert self.game.result is not None, "the game is not over"
        return self.game.result

    def start_notice(self, seat: int) -> GameStart:
        """Return the message that tells a seat that the game begins."""
        seed = chance.bot_seed(self._key, seat)
        return GameStart(self.game.name, seat, seed, self.game.rules, self.limits)

    def end_notice(self, seat: int) -> GameEnd:
        """Return the message that tells a seat how the game ended."""
        return GameEnd(self.result.scores, self.result.places, self.game.unseen(seat))

    def fault_notices(self, ruled: RuledReply) -> list[Fault]:
        """Return the messages that tell a seat about its faults. `ruled` must be the latest ruling."""
        strikes = self.strikes[ruled.seat]
        notices = []
        if ruled.reply.strays:
            explanation = f"{counted(ruled.reply.strays, 'message')} that answered no open question"
            notices.append(Fault(0, Ruling.DISCARDED, Cause.STRAY_MESSAGE, explanation, strikes))
        if ruled.cause is not None:
            explanation = self.incidents[-1].explanation
            notices.append(Fault(ruled.question_id, ruled.ruling, ruled.cause, explanation, strikes))
        return notices

    def forfeit_before_play(self, seat: int, reply: Reply) -> RuledReply:
        """Forfeit a seat that failed before the first question."""
        assert reply.failure is not None and not self._in_play
        return self._forfeit(seat, reply, reply.failure.cause, reply.failure.detail)

    def next_question(self) -> Question | None:
        """Return the question to ask now, or None when the game is over.

        Call `rule` with the reply before you call this again. This is a hot path, so it calls no helpers.
        """
        game = self.game
        # Forfeits are applied before the first question, or when no other seat has an open question.
        if self._pending_forfeits and (not self._in_play or set(game.asking) <= set(self._pending_forfeits)):
            game.forfeit(self._pending_forfeits)
            self._pending_forfeits = []
        self._in_play = True

        for seat in game.asking:
            if seat not in self._pending_forfeits:
                break
        else:
            return None

        number = self._question_counts[seat] + 1
        self._question_counts[seat] = number
        allowed_us = self._move_us + self._banks_us[seat]
        if seat in self._unclocked:
            timeout_us = None
        elif self.strikes[seat] + 1 < self.limits.strikes:
            timeout_us = allowed_us + self.limits.grace_ms * 1000
        else:
            # A late answer would be the last strike, which is a forfeit too. So there is no grace period.
            timeout_us = allowed_us
        turn = game.turn(seat, allowed_us // 1000)
        strays_allowed = SPARE_STRAYS + number - self._stray_counts[seat]
        return Question(number, turn, timeout_us, strays_allowed)

    def rule(self, seat: int, reply: Reply) -> RuledReply:
        """Rule on a seat's reply to its open question, and return the recorded move.

        Raises ValueError for a reply that cannot have happened, which a damaged replay may hold.
        """
        self._stray_counts[seat] += reply.strays
        used_us = 0 if seat in self._unclocked else reply.charged_us
        if used_us > self._move_us:
            allowed_us = self._move_us + self._banks_us[seat]
            self._banks_us[seat] = max(0, allowed_us - used_us)
            if used_us > allowed_us:
                return self._rule_late(seat, reply, allowed_us)
        if reply.failure is not None:
            explanation = f"{reply.failure.detail} in {self.game.stage}"
            return self._forfeit(seat, reply, reply.failure.cause, explanation)
        if reply.move is None:
            raise ValueError("it has no move and no failure, though its time had not run out")
        refusal = self.game.refusal(seat, reply.move)
        if refusal is not None:
            return self._strike(seat, reply, Cause.ILLEGAL_MOVE, f"{refusal} ({self.game.stage})", used_us)
        self.game.accept(seat, reply.move, used_us)
        return self._record(seat, reply, Ruling.ACCEPTED, None, self.game.last_stamp_us)

    def _rule_late(self, seat: int, reply: Reply, allowed_us: int) -> RuledReply:
        """Rule on a reply that took longer than the seat was allowed."""
        stage = self.game.stage
        if reply.move is not None:
            too_slow = f"took {duration(reply.charged_us)} of an allowed {duration(allowed_us)} in {stage}"
            return self._strike(seat, reply, Cause.TIMEOUT, too_slow, allowed_us)

        no_answer = f"gave no answer within {duration(allowed_us)} in {stage}"
        is_last_strike = self.strikes[seat] + 1 >= self.limits.strikes
        if is_last_strike:  # There was no grace period.
            return self._strike(seat, reply, Cause.TIMEOUT, no_answer, allowed_us)

        # The seat gets a strike for being late. It also forfeits, as no answer came in the grace period.
        self.strikes[seat] += 1
        if reply.failure is not None:
            explanation = f"{no_answer}, then {reply.failure.detail}"
            return self._forfeit(seat, reply, reply.failure.cause, explanation)
        grace = duration(self.limits.grace_ms * 1000)
        return self._forfeit(seat, reply, Cause.HUNG, f"{no_answer}, nor in the grace of {grace}")

    def _strike(self, seat: int, reply: Reply, cause: Cause, explanation: str, used_us: int) -> RuledReply:
        """Give the seat a strike and move for it. If that is its last strike, it forfeits instead."""
        self.strikes[seat] += 1
        if self.strikes[seat] >= self.limits.strikes:
            explanation = f"{explanation}; that was strike {self.strikes[seat]}, the last"
            return self._forfeit(seat, reply, cause, explanation)
        made = self.game.strike(seat, used_us)
        self._add_incident(seat, Ruling.STRIKE, cause, explanation, made)
        return self._record(seat, reply, Ruling.STRIKE, cause, self.game.last_stamp_us)

    def _forfeit(self, seat: int, reply: Reply, cause: Cause, explanation: str) -> RuledReply:
        """Record a forfeit. `next_question` applies it to the game later."""
        self._pending_forfeits.append(seat)
        self._add_incident(seat, Ruling.FORFEIT, cause, explanation, None)
        return self._record(seat, reply, Ruling.FORFEIT, cause, 0)

    def _add_incident(
        self, seat: int, ruling: Ruling, cause: Cause, explanation: str, made: Move | None
    ) -> None:
        """Record an incident. Call this before `_record`, because it points at the next recorded move."""
        self.incidents.append(Incident(len(self.moves), seat, ruling, cause, explanation, made))

    def _record(
        self, seat: int, reply: Reply, ruling: Ruling, cause: Cause | None, stamp_us: int
    ) -> RuledReply:
        """Add a reply and its ruling to the recorded moves, and return that record."""
        ruled = RuledReply(
            seat, self._question_counts[seat], reply, ruling, cause, self._banks_us[seat], stamp_us
        )
        self.moves.append(ruled)
        return ruled
