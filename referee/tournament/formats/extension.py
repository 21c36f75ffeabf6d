"""The next leg of a round robin: just the deals that its tables lack.

Tables are between places in the roster. So whoever takes a place (a new version, a house bot that stands in
for a disqualified bot, or a newcomer that displaces either) takes over its tables, and the balance holds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from referee.bots.packages.entry import Entry
from referee.bots.packages.names import distinct_names
from referee.tournament.formats.designs import Seated, joining_tables
from referee.tournament.formats.round_robin import choose_tables, is_balanced
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegSchedule, check_size


def extension(
    record: EventRecord,
    house_bot: Entry | None,
    arrivals: Sequence[Entry] = (),
    deals: int | None = None,
    more: int = 0,
) -> LegSchedule | None:
    """`arrivals` are late entries and new versions, whose tables get `deals`. Else the usual, and `more`."""
    roster, usual = _roster_with(record, arrivals, house_bot), record.deals + more
    arrived, tables = (
        {place for place, entry in enumerate(roster) if entry in arrivals},
        dict(_tables(record, roster)),
    )
    due = {table: deals if deals and arrived.intersection(table) else usual for table in tables}
    check_size(sum(due.values()) * record.event.seats)
    lacking = {table: _lacking(own, due[table]) for table, own in tables.items()}
    return _draw(roster, lacking, usual)


def replacement_games(record: EventRecord) -> LegSchedule | None:
    """Fresh deals for those that were void or cut short, and for a bot that was let back in."""
    if not record.lost and not record.returned:
        return None
    lacking = {}
    for table, own in _tables(record, record.roster):
        is_back = any(record.roster[place].name in record.returned for place in table)
        lacking[table] = _lacking(own, record.deals * is_back)
    return _draw(record.roster, lacking, record.deals)


def _roster_with(record: EventRecord, arrivals: Sequence[Entry], house_bot: Entry | None) -> list[Entry]:
    roster = list(record.roster)
    for arrival in sorted(arrivals, key=lambda entry: entry.name not in record.known):
        places = [
            *(place for place, entry in enumerate(roster) if entry.name == arrival.name),
            *(place for place, entry in enumerate(roster) if entry.name in record.out),
            *reversed([place for place, entry in enumerate(roster) if entry.house]),
            len(roster),
        ]
        roster[places[0] : places[0] + 1] = [arrival]
    vacant = [place for place, entry in enumerate(roster) if entry.name in record.out]
    if house_bot is not None and not all(entry.house or entry.name in record.out for entry in roster):
        taken = [*dict.fromkeys([*record.known, *(entry.name for entry in roster)])]
        names = distinct_names([*taken, *[house_bot.name] * len(vacant)])[len(taken) :]
        for place, name in zip(vacant, names, strict=True):
            roster[place] = replace(house_bot, name=name, house=True)
    return roster


def _tables(record: EventRecord, roster: Sequence[Entry]) -> Iterator[tuple[Seated, dict[int, bool]]]:
    """Each that this roster can play, with its slots as `EventRecord.slots` gives them."""
    settings, slots = record.event.settings, record.slots()
    places = {entry.name: place for place, entry in enumerate(roster) if entry.name not in record.out}
    if is_balanced(settings, len(roster)):
        tables = [table for leg in record.legs if not leg.plan.playoff for table in leg.plan.tables]
        tables += joining_tables(tables, list(places.values()))
    else:
        tables = choose_tables(settings, len(roster))
    # A bot that came back to another place may have lost deals at its old tables.
    unfinished = (names for names, own in slots.items() if not all(own.values()) and places.keys() >= names)
    tables += [tuple(sorted(places[name] for name in names)) for names in unfinished]
    unchanged = {entry.name for entry in record.roster if entry in roster}
    for table in dict.fromkeys(tables):
        if places.keys() >= (names := frozenset(roster[place].name for place in table)):
            yield table, slots.get(names, {}) if names <= unchanged else {}


def _lacking(slots: dict[int, bool], due: int) -> list[int]:
    return [slot for slot in sorted({*range(due), *slots}) if not slots.get(slot)]


def _draw(roster: Sequence[Entry], lacking: dict[Seated, list[int]], deals: int) -> LegSchedule | None:
    if not (wanted := {table: slots for table, slots in lacking.items() if slots}):
        return None
    return LegSchedule(entries=tuple(roster), tables=tuple(wanted), slots=tuple(wanted.values()), deals=deals)
