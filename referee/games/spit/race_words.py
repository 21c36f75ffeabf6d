"""Explaining Spit's stamps and races in words."""

from pitspit_sdk import spit
from pitspit_sdk.games.spit.flight import Fate, Flight
from referee.common.text import duration
from referee.games.history import Race, RuledMove
from referee.games.spit.flights import FlightHistory, SpitMove

_STAMP_RULE = "A move takes effect at its stamp: the game time when asked, plus thinking, plus reach."
_PRIZES = {"pile": "the pile", "layout_end": "the race to the layout's end", "slap": "the slap"}
_RACE_RULES = {
    "pile": "A card that no longer fits at its stamp is too late, which is no fault.",
    "layout_end": "A layout ends at once when a seat has no stock cards left; a move in flight is dropped.",
}


def stamp_text(history: FlightHistory, move: SpitMove) -> str:
    """Explain how a move's stamp adds up, and what became of the move. Empty if it has no stamp."""
    flight = move.flight
    fate = move.fate
    rules = history.game.rules
    if flight is None or fate is None:
        return ""
    if history.replay.seats[move.seat].unclocked:
        left_out = "a seat with no time limit has no thinking in its stamps"
    elif rules.thinking == "ignored":
        left_out = "spit.thinking=ignored leaves all thinking out"
    else:
        left_out = f"the first {rules.free_ms} ms of thinking are free"
    return (
        f"{duration(flight.stamp_us)} = asked at {duration(flight.asked_us)} + thinking "
        f"{duration(flight.thinking_us)} + reach {duration(flight.reach_us)}; {left_out}. "
        f"{_outcome_text(flight, fate)}"
    )


def _outcome_text(flight: Flight, fate: Fate) -> str:
    """Say what became of a move at its stamp."""
    if isinstance(flight.move, spit.Slap) and fate.rival:
        return "The other seat's slap settled the layout."
    if fate.outcome == "landed":
        return "It took effect then."
    if fate.outcome == "too_late":
        return "By then the card no longer fitted: it was too late, and stayed where it was."
    if fate.rival:
        return "It was dropped, because the layout had ended."
    return "It was dropped, because a forfeit ended the game."


def race_table(history: FlightHistory, race: Race) -> list[list[str]]:
    """Return the two moves of a race side by side, as the rows of a table."""

    def column(move: RuledMove, role: str) -> list[str]:
        flight = _flight(move)
        times_us = (
            flight.asked_us,
            move.entry.reply.charged_us,
            flight.thinking_us,
            flight.reach_us,
            flight.stamp_us,
        )
        return [
            f"{history.names[move.seat]} ({role})",
            str(move.number),
            f"{flight.move}{' (struck)' if flight.struck else ''}",
            # One unit and all three decimals, so that the column can be added up by eye.
            *(f"{time_us // 1000:,}.{time_us % 1000:03d} ms" for time_us in times_us),
        ]

    labels = ["", "move", "made", "asked at", "answered in", "thinking", "reach", "stamp"]
    rows = zip(labels, column(race.winner, "won"), column(race.loser, "lost"), strict=True)
    return [list(row) for row in rows]


def race_verdict(history: FlightHistory, race: Race) -> str:
    """Say who won a race, by how much, and what the loser would have needed."""
    winner = history.names[race.winner.seat]
    loser = history.names[race.loser.seat]
    won = _flight(race.winner)
    lost = _flight(race.loser)
    if race.kind == "slap" and lost.struck and not won.struck:
        return f"The slap of {loser} was struck, so it got the larger pile, whatever the stamps."

    prize = _PRIZES[race.kind]
    if race.margin_us == 0:
        sentences = [f"The stamps are equal, and the coin gave {winner} {prize}."]
    else:
        sentences = [f"{winner} won {prize} by {duration(race.margin_us)}."]
    if lost.struck:
        sentences.append(f"The answer of {loser} was struck, and the referee's move for it lost the race.")
    elif race.quicker_by_us is not None:
        needed_us = race.loser.entry.reply.charged_us - race.quicker_by_us
        by_coin = (
            ", for a tie that the coin would have given it" if race.quicker_by_us == race.margin_us else ""
        )
        sentences.append(
            f"{loser} had to be {duration(race.quicker_by_us)} quicker: "
            f"an answer in {duration(needed_us)}{by_coin}."
        )
    else:
        sentences.append(
            f"Even an instant answer from {loser} would have lost{_why_instant_would_lose(won, lost)}."
        )
    if isinstance(won.move, spit.Slap) and won.move != lost.move:
        sentences.append("They named different piles, so each got the one that it named.")
    return " ".join(sentences)


def _why_instant_would_lose(won: Flight, lost: Flight) -> str:
    """Return the end of the sentence "Even an instant answer would have lost"."""
    instant_us = lost.stamp_us - lost.thinking_us
    if instant_us <= won.stamp_us:
        return " to the coin" if lost.thinking_us else ""
    causes = []
    if lost.asked_us > won.asked_us:
        causes.append(f"it was asked {duration(lost.asked_us - won.asked_us)} later")
    if lost.reach_us > won.reach_us:
        causes.append(f"its reach was {duration(lost.reach_us - won.reach_us)} longer")
    still = f", by {duration(instant_us - won.stamp_us)}" if lost.thinking_us else ""
    return f"{still}: {' and '.join(causes)}"


def _flight(move: RuledMove) -> Flight:
    assert isinstance(move, SpitMove) and move.flight is not None
    return move.flight


def race_rules(race: Race) -> str:
    """State the rules that decided a race."""
    rules = [_STAMP_RULE]
    if race.kind in _RACE_RULES:
        rules.append(_RACE_RULES[race.kind])
    if race.margin_us == 0:
        rules.append(
            "Equal stamps are ordered by a coin drawn from the deal's key, never by seat or arrival."
        )
    if race.kind == "slap" and race.lost_to == "strike":
        rules.append("A seat whose slap is struck gets the larger pile.")
    return " ".join(rules)
