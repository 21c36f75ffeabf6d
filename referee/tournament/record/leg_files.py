"""Writing and reading the documents that hold the legs' plans.

The first leg's document is event.json, which also holds the event's settings. Each later leg has a leg.json.
A leg's commitment is the hash of these exact bytes, so their layout must never change.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from referee.bots.packages.entry import Entry
from referee.common.errors import InputError
from referee.common.files import sha256_of
from referee.common.text import printable
from referee.common.validation import validate_model
from referee.games.settings.resolving import resolve
from referee.games.settings.values import Settings
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.ladder import LadderLeg, Match
from referee.tournament.record.plan import (
    MAX_GAMES,
    MIN_ERROR_RATE,
    LegPlan,
    LegSchedule,
    PlayoffTerms,
    Trial,
    check_game_count,
    check_well_formed,
)

EVENT_VERSION = 1
TRIAL_VERSION = 2
LEG_VERSION = 2
LADDER_VERSION = 3
MAX_LEG_BYTES = 16 << 20
# These settings are about the organiser's machine. They affect no result, so they are not published.
_PRIVATE_GROUPS = ("sandbox.", "build.")
_OPTIONAL_KEYS = ("params", "opponent", "upload", "trial")

DocumentT = TypeVar("DocumentT")


@dataclass(frozen=True)
class _EventDocument:
    """The keys of event.json, in order."""

    format_version: int
    game: str
    secret: str
    deals: int
    unclocked: bool
    settings: dict[str, Any]
    entries: tuple[Entry, ...]
    tables: tuple[tuple[int, ...], ...]
    trial: Trial | None = None


@dataclass(frozen=True)
class _LegDocument:
    """The keys of leg.json, in order."""

    format_version: int
    leg: int
    previous: str
    secret: str
    first_game: int
    deals: int
    deals_per_batch: int
    playoff: PlayoffTerms | None
    entries: tuple[Entry, ...]
    tables: tuple[tuple[int, ...], ...]
    slots: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class _LadderLegDocument:
    """The keys of a ladder leg's leg.json, in order. `previous` ties it to the event's settings."""

    format_version: int
    leg: int
    previous: str
    secret: str


def new_event(
    settings: Settings,
    secret: bytes,
    entries: Sequence[Entry],
    tables: Sequence[tuple[int, ...]],
    deals: int,
    unclocked: bool = False,
    trial: Trial | None = None,
) -> LegPlan:
    """Build the plan of an event's first leg. That of a ladder has no tables, and only fixes the settings."""
    if trial:
        version = TRIAL_VERSION
    elif tables:
        version = EVENT_VERSION
    else:
        version = LADDER_VERSION
    public_settings = {
        key: value for key, value in settings.by_key().items() if not key.startswith(_PRIVATE_GROUPS)
    }
    document = _EventDocument(
        format_version=version,
        game=settings.game,
        secret=secret.hex(),
        deals=deals,
        unclocked=unclocked,
        settings=public_settings,
        entries=tuple(entries),
        tables=tuple(tables),
        trial=trial,
    )
    return _first_plan(_serialise(document), document, settings)


def new_leg(schedule: LegSchedule, secret: bytes, record: EventRecord) -> LegPlan:
    """Build the plan of the leg that follows this record.

    Raises InputError if the event would have too many games.
    """
    first_game = record.next_game
    new_deals = sum(len(slots) for slots in schedule.slots)
    check_game_count(first_game + record.event.seats * new_deals)
    document = _LegDocument(
        format_version=LEG_VERSION,
        leg=record.next_leg,
        previous=record.head,
        secret=secret.hex(),
        first_game=first_game,
        deals=schedule.deals,
        deals_per_batch=schedule.deals_per_batch,
        playoff=schedule.playoff,
        entries=schedule.entries,
        tables=schedule.tables,
        slots=tuple(tuple(slots) for slots in schedule.slots),
    )
    return _later_plan(_serialise(document), document, record.event)


def new_ladder_leg(secret: bytes, record: EventRecord) -> bytes:
    """Build the leg.json of the ladder leg that follows this record."""
    return _serialise(_LadderLegDocument(LADDER_VERSION, record.next_leg, record.head, secret.hex()))


def read_ladder_secret(content: bytes, name: str, leg: LadderLeg) -> bytes:
    """Return the secret in a ladder leg's leg.json. Raises InputError unless the file is that leg's."""
    document = _parse(content, name, _LadderLegDocument, LADDER_VERSION)
    with _reporting_damage(name):
        if sha256_of(content) != leg.commitment:
            raise ValueError("its hash is not the commitment in the chain")
        if document.leg != leg.number or document.previous != leg.previous:
            raise ValueError("it was made for another record")
        return bytes.fromhex(document.secret)


def match_plan(record: EventRecord, leg: LadderLeg, secret: bytes, match: Match) -> LegPlan:
    """Build the plan of one match. It is like that of a leg with a single table."""
    return replace(
        record.event,
        entries=tuple(record.versions[version] for version in match.versions),
        tables=(tuple(range(len(match.versions))),),
        slots=(range(match.deals),),
        deals=match.deals,
        commitment=leg.commitment,
        secret=secret,
        number=leg.number,
        first_game=match.first_game,
        first_table=match.match,
    )


def read_event(content: bytes, name: str) -> LegPlan:
    """Parse an event.json. Raises InputError, with `name` in its message, unless it is well formed."""
    document = _parse(content, name, _EventDocument, LADDER_VERSION)
    with _reporting_damage(name):
        has_trial_version = document.format_version == TRIAL_VERSION
        has_trial = document.trial is not None
        is_ladder = document.format_version == LADDER_VERSION
        if has_trial_version != has_trial or (is_ladder and document.tables):
            raise ValueError("its format's version does not fit its keys")
        settings = resolve(document.game, base=document.settings)
        plan = _first_plan(content, document, settings)
        check_well_formed(plan, min_games=0 if is_ladder else 1)
    return plan


def read_leg(content: bytes, name: str, event: LegPlan) -> LegPlan:
    """Parse a leg.json of this event. Raises InputError, with `name` in it, unless it is well formed."""
    document = _parse(content, name, _LegDocument, LEG_VERSION)
    with _reporting_damage(name):
        if len(document.slots) != len(document.tables) or not all(map(_are_valid_slots, document.slots)):
            raise ValueError("each table must list its deals, each once")
        if document.deals_per_batch < 1:
            raise ValueError("a batch must hold a deal")
        if document.playoff and not _are_valid_terms(document.playoff, len(document.entries)):
            raise ValueError("its playoff's terms are out of range")
        plan = _later_plan(content, document, event)
        check_well_formed(plan)
    return plan


def _are_valid_slots(slots: Sequence[int]) -> bool:
    return len(set(slots)) == len(slots) and all(0 <= slot < MAX_GAMES for slot in slots)


def _are_valid_terms(terms: PlayoffTerms, entry_count: int) -> bool:
    return 2 <= terms.top <= entry_count and MIN_ERROR_RATE < terms.error < 1


def _serialise(document: _EventDocument | _LegDocument | _LadderLegDocument) -> bytes:
    """Write a document as JSON, with one line for each key.

    Optional keys are left out when they are empty. An event that does not use them then has the same bytes,
    and so the same commitment, as it had in format 1.
    """
    keys = asdict(document, dict_factory=_without_unused_keys)
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in keys.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _without_unused_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in pairs if value or key not in _OPTIONAL_KEYS}


def _parse(content: bytes, name: str, document_type: type[DocumentT], newest_version: int) -> DocumentT:
    """Parse JSON into a document. Raises InputError if it is damaged, or its format is too new."""
    with _reporting_damage(name):
        values = json.loads(content)
        if not isinstance(values, dict):
            values = {}
        version = values.get("format_version")
        is_too_new = isinstance(version, int) and version > newest_version
        if not is_too_new:
            return validate_model(document_type, values)
    raise InputError(
        f"{name} has format version {printable(str(version), 20)}, and this pitspit reads {newest_version}. "
        "Upgrade pitspit."
    )


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    """Turn an error in the block into an InputError which says that `name` is damaged."""
    try:
        yield
    except (InputError, ValueError, RecursionError) as error:
        raise InputError(f"{name} is damaged: {printable(str(error), 200).rstrip('.')}.") from None


def _first_plan(content: bytes, document: _EventDocument, settings: Settings) -> LegPlan:
    return LegPlan(
        entries=document.entries,
        tables=document.tables,
        slots=(range(document.deals),) * len(document.tables),
        deals=document.deals,
        deals_per_batch=50,  # event.json does not store this, so it can never change.
        document=content,
        commitment=sha256_of(content),
        secret=bytes.fromhex(document.secret),
        settings=settings,
        unclocked=document.unclocked,
        trial=document.trial,
    )


def _later_plan(content: bytes, document: _LegDocument, earlier: LegPlan) -> LegPlan:
    return LegPlan(
        entries=document.entries,
        tables=document.tables,
        slots=document.slots,
        deals=document.deals,
        deals_per_batch=document.deals_per_batch,
        playoff=document.playoff,
        document=content,
        commitment=sha256_of(content),
        secret=bytes.fromhex(document.secret),
        settings=earlier.settings,
        unclocked=earlier.unclocked,
        number=document.leg,
        first_game=document.first_game,
        previous=document.previous,
    )
