"""Stating the rule behind a ruling. This only quotes the rules, which the umpire has already applied."""

from pitspit_sdk.protocol.messages import Cause
from referee.games.history import AnyHistory, RuledMove
from referee.games.rulings.umpire import SPARE_STRAYS


def rule_text(history: AnyHistory, move: RuledMove) -> str:
    """State the rule by which a move was accepted, struck or forfeited."""
    cause = move.entry.cause
    limits = history.replay.limits
    if cause is None:
        return history.rule(move)
    if cause not in (Cause.ILLEGAL_MOVE, Cause.TIMEOUT):
        return _failure_rule(history, cause)
    if cause is Cause.ILLEGAL_MOVE:
        broken = f"{history.rule(move)} An illegal move is a strike."
    else:
        broken = (
            f"An answer may take time.move_ms ({limits.move_ms}) plus what is left of the game's bank, "
            f"time.bank_ms ({limits.bank_ms}). A later one is thrown away, empties the bank, and is a strike."
        )
    return (
        f"{broken} On a strike the referee passes or waits for the seat where it may, and else makes the "
        f"first legal move.{history.strike_rule(move)} "
        f"Strike {limits.strikes} (time.strikes) forfeits the game."
    )


def _failure_rule(history: AnyHistory, cause: Cause) -> str:
    """State the rule behind a failure that forfeits the game at once."""
    limits = history.replay.limits
    resources = history.replay.resources
    rules = {
        Cause.HUNG: f"A bot that has timed out must still answer within time.grace_ms ({limits.grace_ms})",
        Cause.FLOOD: f"A bot may send one stray message for each question, and {SPARE_STRAYS} more",
        Cause.NO_GREETING: f"A bot must greet the referee within time.start_ms ({limits.start_ms}) of launch",
        Cause.BAD_GREETING: "A bot's greeting must name the referee's protocol version, and this game",
        Cause.NOT_READY: f"A bot must be ready within time.ready_ms ({limits.ready_ms}) of a game's start",
        Cause.OVERSIZED_MESSAGE: "A bot's messages must stay within the size limit",
        Cause.UNREADABLE_MESSAGE: "A bot's messages must parse",
        Cause.MEMORY_LIMIT: f"A bot must stay within {resources.memory_mb} MiB of memory",
        Cause.PROCESS_LIMIT: (
            f"A bot must stay within {resources.processes} processes and {resources.threads} threads"
        ),
        Cause.WITHDRAWN: "A bot is not asked again in a batch after three forfeits in a row",
    }
    rule = rules.get(cause, "A bot must keep running, with its stream open")
    return f"{rule}. This failure forfeits the game{history.forfeit_cost}."
