"""A game as the viewer's scripts get it. assets/viewer/data.js reads what this module writes.

The scripts know no rules, so everything is prepared here: the table after every game event, and every
sentence. The data has these parts:

    tables         where the cards lie after each game event
    views          the game as seen with all hands open, and as each seat saw it; each is a list of steps
    sharedSteps    the parts of steps that several views have in common, stored once
    moves          for each seat, the facts about each of its moves

The data holds what its views show and nothing else. So the data of one seat's view can safely be given
to the author of that seat's bot.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from referee.common.text import duration
from referee.games.as_json import type_name
from referee.games.history import AnyHistory, RuledMove
from referee.games.replay.record import GameRecord
from referee.reports.pages.columns import encode_columns
from referee.reports.replays.bot_output import BotOutput
from referee.reports.replays.explain import facts_for_seat, race_rules
from referee.reports.replays.heading import ending, heading, outcome, title
from referee.reports.replays.loading import history_of
from referee.reports.replays.overview import losses_table, overview
from referee.reports.replays.story import StoryStep, reaches_the_end, story_steps

_SHARED_STEP_KEYS = ("kind", "gameEvent", "round", "time", "seat", "text")
# A shorter text is not worth replacing with a placeholder.
_MIN_REPLACED_LENGTH = 8

_SharedSteps = dict[tuple[Any, ...], int]
"""The index of each shared step, by its values in the order of `_SHARED_STEP_KEYS`."""


def viewer_data(replay: GameRecord, bot_output: BotOutput, only_seat: int | None = None) -> dict[str, Any]:
    """Build the viewer's data for a game. With `only_seat`, it holds only what that seat knew.

    Raises Disagreement if the replay does not follow from the rules.
    """
    history = history_of(replay, for_viewer=True)
    seats = range(len(replay.seats))
    # The view of "seat" None is the one with all hands open.
    view_seats = [None, *seats] if only_seat is None else [only_seat]
    stories = {seat: list(story_steps(history, seat)) for seat in view_seats}
    fullest_story = stories[only_seat]

    shared_steps: _SharedSteps = {}
    views = [_view(history, seat, story, shared_steps, bot_output) for seat, story in stories.items()]
    shared_rows = [dict(zip(_SHARED_STEP_KEYS, values, strict=True)) for values in shared_steps]

    tables = history.tables[: fullest_story[-1].event + 1]
    if only_seat is not None:
        hidden_keys = {f"own{seat}" for seat in seats if seat != only_seat}
        tables = [_without_keys(table, hidden_keys) for table in tables]

    page_title = title(history)
    if replay.commitment:  # Only a game of an event has a number.
        page_title = f"Game {replay.position.game} · {page_title}"
    return {
        "title": page_title,
        "names": history.names,
        "roundWord": history.round_word,
        "tables": encode_columns(tables),
        "sharedSteps": encode_columns(shared_rows, increasing=("gameEvent", "time")),
        "moves": [_moves_of_seat(history, seat, fullest_story, tables, bot_output) for seat in seats],
        "views": views,
    }


def _without_keys(table: Mapping[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def _moves_of_seat(
    history: AnyHistory,
    seat: int,
    story: Sequence[StoryStep],
    tables: Sequence[Mapping[str, Any]],
    bot_output: BotOutput,
) -> dict[str, Any]:
    """Encode the moves that `seat` makes in `story`, in order, with only what that seat knew of them."""
    rows = []
    for step in story:
        if step.move and step.move.seat == seat:
            rows.append(_move_row(history, step.move, tables, bot_output))
    return encode_columns(rows, increasing=("question", "lastEventSeen", "asked"))


def _move_row(
    history: AnyHistory, move: RuledMove, tables: Sequence[Mapping[str, Any]], bot_output: BotOutput
) -> dict[str, Any]:
    """Describe one move. The keys that begin with a capital letter are the labels of facts to show."""
    last_event_seen = max(0, move.events_before - 1)
    facts = facts_for_seat(history, move)
    facts["Saw"] = _with_placeholders(facts["Saw"], tables[last_event_seen])
    flight = history.flight_for_viewer(move)
    if flight:
        times_us = {key: flight[key] for key in ("asked", "thinking", "reach")}
        times_us = {"stamp": sum(times_us.values()), **times_us}
        time_texts = {key: duration(time_us) for key, time_us in times_us.items()}
        facts["Stamp"] = _with_placeholders(facts["Stamp"], time_texts)
    row: dict[str, Any] = {
        **facts,
        **flight,
        "question": move.entry.question_id,
        "note": bot_output.notes.get(move.number, ""),
        "lastEventSeen": last_event_seen,
        "fault": move.incident is not None,
    }
    if move.number in bot_output.move_prints:
        row["printed"] = bot_output.move_prints[move.number]
    return row


def _with_placeholders(text: str, values: Mapping[str, Any]) -> str:
    """Shorten `text` by replacing each of `values` with its key. The page has those values anyway.

    The key stands between two control characters, which no other text holds.
    """
    for key, value in values.items():
        if isinstance(value, str) and len(value) >= _MIN_REPLACED_LENGTH:
            text = text.replace(value, f"\1{key}\1")
    return text


def _view(
    history: AnyHistory,
    seat: int | None,
    story: Sequence[StoryStep],
    shared_steps: _SharedSteps,
    bot_output: BotOutput,
) -> dict[str, Any]:
    """Build the view of one seat, or of all hands if `seat` is None. New steps go into `shared_steps`."""
    steps = [_step_row(history, seat, step, shared_steps) for step in story]
    view: dict[str, Any] = {
        "seat": seat,
        "steps": encode_columns(steps, increasing=("sharedStep", "number")),
        "heading": heading(history, with_key=seat is None),
        "prints": {printer: text for printer, text in bot_output.prints.items() if seat in (None, printer)},
    }
    if reaches_the_end(history, story):
        view["gameOverText"] = f"Game over: {outcome(history)}"
        view["ending"] = ending(history)
    else:
        view["gameOverText"] = "This bot forfeits here, so it sees no more of the game."
        view["ending"] = []
    if seat is None:
        summary = overview(history)
        view["losses"] = losses_table(history, summary)
        view["slaps"] = [{"moveNumber": slap.move, "text": slap.text} for slap in summary.slaps]
    return view


def _step_row(
    history: AnyHistory, seat: int | None, step: StoryStep, shared_steps: _SharedSteps
) -> dict[str, Any]:
    """Describe one step of a view. The part that other views may share is added to `shared_steps`."""
    game_event_type: type = type(history.events[step.event])
    kind = type_name(game_event_type) if step.public else "unseen"
    shared_values = (kind, step.event, step.round, step.time_us, step.seat, step.text)
    shared_index = shared_steps.setdefault(shared_values, len(shared_steps))
    row = {"sharedStep": shared_index, "hasMove": step.move is not None, "privateText": step.private_remark}
    if seat is None:
        row.update(_facts_hidden_from_seats(history, step.move))
    elif _shows_a_lost_race(history, step):
        row["lostRace"] = True
    return row


def _shows_a_lost_race(history: AnyHistory, step: StoryStep) -> bool:
    """Say whether a seat's step is a race that it lost, or a rival's card that it saw come too late."""
    move = history.by_event.get(step.event) if step.public else step.move
    if move is None or move not in history.race_of:
        return False
    return history.race_of[move].loser is move


def _facts_hidden_from_seats(history: AnyHistory, move: RuledMove | None) -> dict[str, Any]:
    """Return what no seat knew about a move: its number, and the details of its race.

    The number is hidden because gaps in the numbers would show when another seat had a choice.
    """
    if move is None:
        return {}
    race = history.race_of.get(move)
    if race is None:
        return {"number": move.number}
    return {
        "number": move.number,
        "verdict": race.verdict,
        "raceTable": tuple(tuple(row) for row in race.table),  # A column's cells must be hashable.
        "raceRules": race_rules(history, move),
        "lostRace": race.loser is move,
    }
