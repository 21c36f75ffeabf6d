"""What a reader should know before a game is told: who played, under what settings, and how it ended."""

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
    return f"{history.replay.game.capitalize()}: {' v '.join(history.names)}"


def heading(history: AnyHistory, with_key: bool = True) -> list[str]:
    replay = history.replay
    lines = [
        f"Seat {number}: {name}{_seat_notes(seat)}"
        for number, (name, seat) in enumerate(zip(history.names, replay.seats, strict=True))
    ]
    if replay.commitment:
        place = replay.place
        lines.append(
            f"Game {place.game} (table {place.table}, deal {place.deal}, rotation {place.rotation}) "
            f"of the event with the commitment {printable(replay.commitment, 64)}"
        )
    changed = [
        f"{key}={value}" for key, (value, _) in changes(resolve(replay.game, base=settings(replay))).items()
    ]
    lines.append(
        f"Settings: {', '.join(changed)}; the rest are the defaults" if changed else "Default settings"
    )
    if with_key:
        lines.append(f"Deal key: {replay.key.hex()}")
    return lines + load_warning(replay)


def load_warning(replay: GameRecord) -> list[str]:
    load = replay.load
    if not load.overloaded:
        return []
    cores = counted(load.cores, "core")
    return [
        f"The machine was overloaded, so the times are in doubt: other work took {duration(load.starved_us)} "
        f"of the game's {duration(load.elapsed_us)} (load {load.load_average:.1f} on {cores})."
    ]


def settings(replay: GameRecord) -> dict[str, object]:
    """The settings that a replay records, by the keys that `--set` takes."""
    played = replace(resolve(replay.game), rules=replay.rules, time=replay.limits, limits=replay.resources)
    return {
        key: value
        for key, value in played.by_key().items()
        if key.startswith(("rules.", f"{replay.game}.", "time.", "limits."))
    }


def ending(history: AnyHistory) -> list[str]:
    result = history.result
    ranked = sorted(zip(result.places, history.names, result.scores, strict=True), key=lambda row: row[0])
    places = "; ".join(f"{ordinal(place)} {name} ({score:g})" for place, name, score in ranked)
    stage = f"{history.round_word} {history.rounds[-1]}"
    when = "" if stage in result.reason else f" in {stage}"
    return [f"The game ended{when} because {result.reason}.", f"Result: {places}."]


def outcome(history: AnyHistory) -> str:
    first = [name for name, place in zip(history.names, history.result.places, strict=True) if place == 1]
    if len(first) == 1:
        return f"{first[0]} wins."
    return f"{listed(first)} share first place." if first else "Nobody wins."


def _seat_notes(seat: Seat) -> str:
    notes = ["house bot"] if seat.house else []
    notes += [_MODE_NOTES[seat.mode]] if seat.mode in _MODE_NOTES else []
    notes += ["no time limit"] if seat.unclocked else []
    notes += [printable(params_text(seat.params), 500)] if seat.params else []
    return f" ({'; '.join(notes)})" if notes else ""
