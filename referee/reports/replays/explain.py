"""Explaining one move: what the seat saw, could do and sent, its time, the ruling and the rule."""

from dataclasses import dataclass
from functools import lru_cache

from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.protocol.messages import Cause, Ruling
from referee.common.text import counted, duration, printable
from referee.games.history import AnyHistory, Race, RuledMove
from referee.games.replay.record import RunMode
from referee.reports.replays.heading import load_warning
from referee.reports.replays.rulebook import rule_text
from referee.reports.replays.story import fault_text

MAX_LISTED_MOVES = 40
_move_text = lru_cache(maxsize=1 << 15)(str)  # a meld is slow to print, and a site prints millions


@dataclass(frozen=True)
class Explanation:
    """The explanation of one move, safe to print."""

    title: str
    facts: list[tuple[str, str]]
    """Pairs of a label and a paragraph."""
    race: Race | None


def explain(history: AnyHistory, move: RuledMove) -> Explanation:
    """Explain one move, with its race if it was in one."""
    where = "before play"
    if move.turn is not None:
        where = f"question {move.entry.question_id}, {history.round_word} {move.round}"
    facts = facts_for_seat(history, move)
    rules = race_rules(history, move)
    if rules:
        facts["Rule"] += f" {rules}"
    return Explanation(
        f"Move {move.number}: {history.names[move.seat]} (seat {move.seat}), {where}",
        [(label, text) for label, text in facts.items() if text],
        history.race_of.get(move),
    )


def facts_for_seat(history: AnyHistory, move: RuledMove) -> dict[str, str]:
    """Return the paragraphs about a move that its own seat may see, by label. Some may be empty."""
    return {
        "Saw": history.saw(move) if move.turn else "",
        "Could": _legal_moves_text(move),
        "Sent": _sent_text(history, move),
        "Time": _time_text(history, move),
        "Ruling": _ruling_text(history, move),
        "Stamp": history.stamp_text(move),
        "Rule": rule_text(history, move),
    }


def race_rules(history: AnyHistory, move: RuledMove) -> str:
    """State the rules of the race that a move was in, or nothing if it was in none or was a fault."""
    race = history.race_of.get(move)
    return race.rules if race and not move.entry.cause else ""


def _legal_moves_text(move: RuledMove) -> str:
    if move.turn is None:
        return ""
    legal = move.turn.legal
    listed = [_move_text(option) for option in legal[:MAX_LISTED_MOVES]]
    more = len(legal) - len(listed)
    if more:
        listed.append(f"and {more:,} more, which `replay explain --json` lists")
    return f"{counted(len(legal), 'legal move')}: {'; '.join(listed)}."


def _sent_text(history: AnyHistory, move: RuledMove) -> str:
    reply = move.entry.reply
    if reply.failure is not None:
        sent = f"Nothing: it {printable(reply.failure.detail)}."
    elif isinstance(reply.move, Malformed):
        sent = history.malformed(move)
    else:
        sent = "Nothing." if reply.move is None else f"{reply.move}."
    if reply.strays:
        sent += f" Thrown away: {counted(reply.strays, 'message')} that answered no open question."
    return sent


def _time_text(history: AnyHistory, move: RuledMove) -> str:
    """Say how long an answer took, and how that compares with the limit."""
    if move.turn is None:
        return ""
    reply = move.entry.reply
    replay = history.replay
    text = f"{duration(reply.measured_us)} measured, {duration(reply.charged_us)} charged"
    uncharged_us = reply.measured_us - reply.charged_us
    if uncharged_us:
        if replay.seats[move.seat].mode is RunMode.IN_PROCESS:
            why = "in process only processor time is charged, and the bot used none"
        else:
            why = "the referee itself stood still"
        text += f" ({why} for {duration(uncharged_us)})"
    if replay.seats[move.seat].unclocked:
        return f"{text}. The seat had no time limit."
    move_us = replay.limits.move_ms * 1000
    bank_us = move.bank_before_us
    text += (
        f". The limit was {duration(move_us + bank_us)}: {duration(move_us)} for the move "
        f"and {duration(bank_us)} in the bank."
    )
    over_us = reply.charged_us - move_us - bank_us
    if over_us > 0:
        text += f" It went over by {duration(over_us)}, and the bank is now empty."
    elif move.entry.bank_us != bank_us:
        text += f" It drew on the bank, which now holds {duration(move.entry.bank_us)}."
    return " ".join([text, *load_warning(replay)])


def _ruling_text(history: AnyHistory, move: RuledMove) -> str:
    if move.entry.ruling is Ruling.ACCEPTED:
        return f"Accepted{history.why_legal(move)}."
    text = fault_text(move)
    if move.entry.cause is Cause.ILLEGAL_MOVE:
        text += history.hint(move)
    return text if move.made is None else f"{text} The referee's move for it: {move.made}."
