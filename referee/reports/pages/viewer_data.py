"""A game as the viewer's scripts get it: the table after every event, and every sentence, ready made.

The scripts hold no rules. A film holds what its views draw on and nothing else, so that of one seat can be
given to that seat. viewer/data.js is the other end.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from referee.common.text import duration
from referee.games.as_json import type_name
from referee.games.history import AnyHistory, RuledMove
from referee.games.replay.record import GameRecord
from referee.reports.pages.columns import columns
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.explain import own_facts, race_rules
from referee.reports.replays.heading import ending, heading, outcome, title
from referee.reports.replays.loading import history_of
from referee.reports.replays.overview import losses_table, overview
from referee.reports.replays.story import StoryStep, beats, reaches_the_end

_BEAT_KEYS = ("kind", "event", "round", "time", "seat", "text")
_WORTH_A_MARK = 8  # characters


def viewer_data(replay: GameRecord, bot_output: BotOutput, only_seat: int | None = None) -> dict[str, Any]:
    """Raises Disagreement for a replay that does not follow from the rules."""
    history = history_of(replay, filmed=True)
    everyone = range(len(replay.seats))
    seats = everyone if only_seat is None else [only_seat]
    stories = {seat: list(beats(history, seat)) for seat in ([None, *seats] if only_seat is None else seats)}
    widest = stories[only_seat]
    shared: dict[tuple[Any, ...], int] = {}
    views = [_view(history, seat, story, shared, bot_output) for seat, story in stories.items()]
    hidden = {f"own{seat}" for seat in everyone if seat not in seats}
    tables = history.tables[: widest[-1].event + 1]
    if hidden:
        tables = [{key: table[key] for key in table if key not in hidden} for table in tables]
    return {
        "title": f"Game {replay.place.game} · " * bool(replay.commitment) + title(history),
        "names": history.names,
        "roundWord": history.round_word,
        "tables": columns(tables),
        "beats": columns([dict(zip(_BEAT_KEYS, beat, strict=True)) for beat in shared], ("event", "time")),
        "moves": [_moves(history, seat, widest, tables, bot_output) for seat in everyone],
        "views": views,
    }


def _moves(
    history: AnyHistory,
    seat: int,
    story: Sequence[StoryStep],
    tables: Sequence[Mapping[str, Any]],
    bot_output: BotOutput,
) -> dict[str, Any]:
    """In the order of the story, and only as their own seat knew them."""
    rows = []
    for move in (beat.move for beat in story if beat.move and beat.move.seat == seat):
        facts, flight, seen = (
            own_facts(history, move),
            history.flight_picture(move),
            max(0, move.events_before - 1),
        )
        facts["Saw"] = _shortened(facts["Saw"], tables[seen])
        if flight:
            times = {key: flight[key] for key in ("asked", "thinking", "reach")}
            times = {"stamp": sum(times.values()), **times}
            facts["Stamp"] = _shortened(facts["Stamp"], {key: duration(us) for key, us in times.items()})
        own = {"question": move.entry.question_id, "note": bot_output.notes.get(move.number, "")}
        if move.number in bot_output.move_prints:
            own["printed"] = bot_output.move_prints[move.number]
        rows.append({**facts, **flight, **own, "seen": seen, "fault": move.incident is not None})
    return columns(rows, ("question", "seen", "asked"))


def _shortened(text: str, terms: Mapping[str, Any]) -> str:
    """What the page has anyway is named by its key, between control characters, which no other text holds."""
    for key, term in terms.items():
        if isinstance(term, str) and len(term) >= _WORTH_A_MARK:
            text = text.replace(term, f"\1{key}\1")
    return text


def _view(
    history: AnyHistory,
    seat: int | None,
    story: Sequence[StoryStep],
    shared: dict[tuple[Any, ...], int],
    bot_output: BotOutput,
) -> dict[str, Any]:
    """`shared` numbers the beats of all views, most of which they have in common."""
    steps = []
    for beat in story:
        event_type: type = type(history.events[beat.event])
        kind = type_name(event_type) if beat.public else "unseen"
        told = kind, beat.event, beat.round, beat.time_us, beat.seat, beat.text
        step = {"beat": shared.setdefault(told, len(shared)), "moved": bool(beat.move), "aside": beat.aside}
        if seat is None:
            step |= _from_above(history, beat.move)
        elif _shows_a_lost_race(history, beat):
            step["lostRace"] = True
        steps.append(step)
    is_whole = reaches_the_end(history, story)
    view: dict[str, Any] = {
        "seat": seat,
        "steps": columns(steps, ("beat", "number")),
        "heading": heading(history, with_key=seat is None),
        "over": f"Game over: {outcome(history)}" if is_whole else "It forfeits, and is told no more.",
        "ending": ending(history) if is_whole else [],
        "prints": {holder: text for holder, text in bot_output.prints.items() if seat in (None, holder)},
    }
    if seat is None:
        summary = overview(history)
        view |= {"losses": losses_table(history, summary), "slaps": [vars(slap) for slap in summary.slaps]}
    return view


def _shows_a_lost_race(history: AnyHistory, beat: StoryStep) -> bool:
    """Say whether a seat's step is a race that it lost, or a rival's card that it saw come too late."""
    move = history.by_event.get(beat.event) if beat.public else beat.move
    if move is None or move not in history.race_of:
        return False
    return history.race_of[move].loser is move


def _from_above(history: AnyHistory, move: RuledMove | None) -> dict[str, Any]:
    """What no seat knew. Gaps in the moves' numbers would show who else had a choice."""
    if move is None:
        return {}
    if (race := history.race_of.get(move)) is None:
        return {"number": move.number}
    return {
        "number": move.number,
        "verdict": race.verdict,
        "raceTable": tuple(map(tuple, race.table)),
        "raceRules": race_rules(history, move),
        "lostRace": race.loser is move,
    }
