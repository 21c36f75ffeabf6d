"""Scheduling the next leg of a round robin. It holds only the deals that the tables still need.

A table is a set of positions in the roster. So a bot that takes a position also takes over its tables, and
the schedule stays balanced. That bot may be a new version, a house bot that stands in for a disqualified bot,
or a late entry that replaces a disqualified bot or a house bot.
"""

from collections.abc import Sequence
from dataclasses import replace

from referee.bots.packages.entry import Entry
from referee.bots.packages.names import distinct_names
from referee.tournament.formats.designs import Table, joining_tables
from referee.tournament.formats.round_robin import choose_tables, uses_balanced_tables
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegSchedule, check_game_count


def schedule_extension(
    record: EventRecord,
    house_bot: Entry | None,
    arrivals: Sequence[Entry] = (),
    deals: int | None = None,
    more: int = 0,
) -> LegSchedule | None:
    """Schedule a leg that adds bots or deals to an event. Return None if there is nothing to play.

    `arrivals` are late entries and new versions. If `deals` is given, their tables get that many deals.
    Every other table is brought up to the event's usual number of deals, plus `more`.
    Copies of `house_bot` take the positions of disqualified bots.
    """
    roster = _roster_with(record, arrivals)
    if house_bot is not None:
        _replace_disqualified(roster, record, house_bot)
    usual_deals = record.deals + more
    new_positions = {position for position, entry in enumerate(roster) if entry in arrivals}
    tables = _playable_tables(record, roster)
    deals_wanted = {}
    for table in tables:
        if deals and new_positions.intersection(table):
            deals_wanted[table] = deals
        else:
            deals_wanted[table] = usual_deals
    check_game_count(sum(deals_wanted.values()) * record.event.seats)
    missing = {table: _missing_slots(slots, deals_wanted[table]) for table, slots in tables.items()}
    return _schedule_of(roster, missing, usual_deals)


def replacement_games(record: EventRecord) -> LegSchedule | None:
    """Schedule new deals for those that are void or incomplete, and for those that a reinstated bot missed.

    Return None if there are none. A ladder has none, because its bots simply get more matches.
    """
    if record.is_ladder:
        return None
    if not record.lost_deals and not record.reinstated:
        return None
    missing = {}
    for table, slots in _playable_tables(record, record.roster).items():
        has_reinstated_bot = any(record.roster[position].name in record.reinstated for position in table)
        deals_wanted = record.deals if has_reinstated_bot else 0
        missing[table] = _missing_slots(slots, deals_wanted)
    return _schedule_of(record.roster, missing, record.deals)


def _roster_with(record: EventRecord, arrivals: Sequence[Entry]) -> list[Entry]:
    """Return a copy of the roster in which each of these entries has a position."""
    roster = list(record.roster)
    known_bots = [entry for entry in arrivals if entry.name in record.known]
    new_bots = [entry for entry in arrivals if entry.name not in record.known]
    for entry in known_bots + new_bots:
        position = _position_to_take(entry.name, roster, record)
        if position is None:
            roster.append(entry)
        else:
            roster[position] = entry
    return roster


def _position_to_take(name: str, roster: Sequence[Entry], record: EventRecord) -> int | None:
    """Return the position with this name, else the first disqualified bot's, else the last house bot's."""
    for position, entry in enumerate(roster):
        if entry.name == name:
            return position
    for position, entry in enumerate(roster):
        if entry.name in record.disqualified:
            return position
    house_positions = [position for position, entry in enumerate(roster) if entry.house]
    return max(house_positions, default=None)


def _replace_disqualified(roster: list[Entry], record: EventRecord, house_bot: Entry) -> None:
    """Put a house bot with a new name in each disqualified bot's position, unless no entrant is left."""
    if all(entry.house or entry.name in record.disqualified for entry in roster):
        return
    vacant = [position for position, entry in enumerate(roster) if entry.name in record.disqualified]
    used_names = list(record.known)
    used_names += [entry.name for entry in roster if entry.name not in record.known]
    all_names = distinct_names(used_names + [house_bot.name] * len(vacant))
    new_names = all_names[len(used_names) :]
    for position, name in zip(vacant, new_names, strict=True):
        roster[position] = replace(house_bot, name=name, house=True)


def _playable_tables(record: EventRecord, roster: Sequence[Entry]) -> dict[Table, dict[int, bool]]:
    """Return each table that this roster can play, with its slots as `slots_by_table` gives them."""
    slots_by_table = record.slots_by_table()
    positions = {
        entry.name: position for position, entry in enumerate(roster) if entry.name not in record.disqualified
    }
    tables = _regular_tables(record, len(roster), list(positions.values()))
    # A bot that came back to another position may have lost deals at its old tables.
    for names, slots in slots_by_table.items():
        has_lost_deals = not all(slots.values())
        if has_lost_deals and names.issubset(positions):
            tables.append(tuple(sorted(positions[name] for name in names)))

    unchanged_bots = {entry.name for entry in record.roster if entry in roster}
    playable = {}
    for table in dict.fromkeys(tables):
        names = frozenset(roster[position].name for position in table)
        if names.issubset(positions):
            # The earlier deals of a table stop counting if one of its bots has changed.
            playable[table] = slots_by_table.get(names, {}) if names <= unchanged_bots else {}
    return playable


def _regular_tables(record: EventRecord, roster_size: int, active_positions: Sequence[int]) -> list[Table]:
    """List the round robin's tables. A balanced schedule keeps its old ones, and adds some for newcomers."""
    settings = record.event.settings
    if not uses_balanced_tables(settings, roster_size):
        return choose_tables(settings, roster_size)
    tables: list[Table] = []
    for leg in record.legs:
        if not leg.plan.playoff:
            tables.extend(leg.plan.tables)
    if not tables:  # A ladder begins with none.
        return choose_tables(settings, roster_size)
    return tables + joining_tables(tables, active_positions)


def _missing_slots(slots: dict[int, bool], deals_wanted: int) -> list[int]:
    """List the slots that a table must play: its lost ones, and any below `deals_wanted` that it lacks."""
    wanted = set(range(deals_wanted)).union(slots)
    return [slot for slot in sorted(wanted) if not slots.get(slot)]


def _schedule_of(roster: Sequence[Entry], missing: dict[Table, list[int]], deals: int) -> LegSchedule | None:
    """Build a schedule of the tables that have missing slots. Return None if no table has."""
    to_play = {table: slots for table, slots in missing.items() if slots}
    if not to_play:
        return None
    return LegSchedule(
        entries=tuple(roster), tables=tuple(to_play), slots=tuple(to_play.values()), deals=deals
    )
