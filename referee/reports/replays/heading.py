"""The lines before and after a game's story: who played, under which settings, and how it ended."""

from dataclasses import replace

from referee.bots.packages.params import params_text
from referee.common.text import counted, duration, listed, ordinal, printable
from referee.games.history import AnyHistory
from referee.games.replay.record import GameRecord, RunMode, Seat
from referee.games.settings.resolving import changes, resolve

_MODE_NOTES = {
    RunMode.UNSANDBOXED: "ran with no sandbox",
    RunMode.IN_PROCESS: "ran inside the referee, so it may have remembered the deal",
    RunMode.EXTERNAL: "was started by hand, so it may have remembered the deal",
    RunMode.HUMAN: "a person, who may have remembered the deal",
}


def title(history: AnyHistory) -> str:
    """Return the game's name with its bots' names."""
    return f"{history.replay.game.capitalize()}: {' v '.join(history.names)}"


def heading(history: AnyHistory, with_key: bool = True) -> list[str]:
    """Return the lines that say who played, in which event and under which settings."""
    replay = history.replay
    lines = [
        f"Seat {number}: {name}{_seat_notes(seat)}"
        for number, (name, seat) in enumerate(zip(history.names, replay.seats, strict=True))
    ]
    if replay.commitment:
        position = replay.position
        lines.append(
            f"Game {position.game} "
            f"(table {position.table}, deal {position.deal}, rotation {position.rotation}) "
            f"of the event with the commitment {printable(replay.commitment, 64)}"
        )
    changed_settings = changes(resolve(replay.game, base=recorded_settings(replay)))
    if changed_settings:
        changed = ", ".join(f"{key}={value}" for key, (value, _) in changed_settings.items())
        lines.append(f"Settings: {changed}; the rest are the defaults")
    else:
        lines.append("Default settings")
    if with_key:
        lines.append(f"Deal key: {replay.key.hex()}")
    return lines + load_warning(replay)


def load_warning(replay: GameRecord) -> list[str]:
    """Return a warning if the machine was too busy during the game, or else no lines."""
    load = replay.load
    if not load.overloaded:
        return []
    cores = counted(load.cores, "core")
    return [
        f"The machine was overloaded, so the times are in doubt: other work took {duration(load.starved_us)} "
        f"of the game's {duration(load.elapsed_us)} (load {load.load_average:.1f} on {cores})."
    ]


def recorded_settings(replay: GameRecord) -> dict[str, object]:
    """Return the settings that a replay records, by the keys that `--set` takes."""
    played = replace(resolve(replay.game), rules=replay.rules, time=replay.limits, limits=replay.resources)
    return {
        key: value
        for key, value in played.by_key().items()
        if key.startswith(("rules.", f"{replay.game}.", "time.", "limits."))
    }


def ending(history: AnyHistory) -> list[str]:
    """Return the lines that say why the game ended, and its result."""
    result = history.result
    ranked = sorted(zip(result.places, history.names, result.scores, strict=True), key=lambda row: row[0])
    places = "; ".join(f"{ordinal(place)} {name} ({score:g})" for place, name, score in ranked)
    last_round = f"{history.round_word} {history.rounds[-1]}"
    when = "" if last_round in result.reason else f" in {last_round}"
    return [f"The game ended{when} because {result.reason}.", f"Result: {places}."]


def outcome(history: AnyHistory) -> str:
    """Say who won, in one sentence."""
    first = [name for name, place in zip(history.names, history.result.places, strict=True) if place == 1]
    if len(first) == 1:
        return f"{first[0]} wins."
    return f"{listed(first)} share first place." if first else "Nobody wins."


def _seat_notes(seat: Seat) -> str:
    """Return, in brackets, whatever was unusual about how a seat played."""
    notes = []
    if seat.house:
        notes.append("house bot")
    if seat.mode in _MODE_NOTES:
        notes.append(_MODE_NOTES[seat.mode])
    if seat.unclocked:
        notes.append("no time limit")
    if seat.params:
        notes.append(printable(params_text(seat.params), 500))
    return f" ({'; '.join(notes)})" if notes else ""
