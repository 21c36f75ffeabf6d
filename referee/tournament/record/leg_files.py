"""The legs' documents: event.json for the first, which has the settings, and leg.json for each later one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from referee.bots.packages.entry import Entry
from referee.common.errors import InputError
from referee.common.files import sha256_of
from referee.common.text import printable
from referee.common.validation import validated
from referee.games.settings.resolving import resolve
from referee.games.settings.values import Settings
from referee.tournament.record.plan import (
    MAX_GAMES,
    LegPlan,
    LegSchedule,
    PlayoffTerms,
    Trial,
    check_form,
    check_size,
)

EVENT_VERSION, TRIAL_VERSION = 1, 2
LEG_VERSION = 2
MAX_LEG_BYTES = 16 << 20
# These concern the organiser's machine, and no result.
_PRIVATE_GROUPS = ("sandbox.", "build.")
_OPTIONAL_KEYS = ("params", "opponent", "trial")

DocumentT = TypeVar("DocumentT")


@dataclass(frozen=True)
class _EventDocument:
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


def new_event(
    settings: Settings,
    secret: bytes,
    entries: Sequence[Entry],
    tables: Sequence[tuple[int, ...]],
    deals: int,
    unclocked: bool = False,
    trial: Trial | None = None,
) -> LegPlan:
    public = {key: value for key, value in settings.by_key().items() if not key.startswith(_PRIVATE_GROUPS)}
    document = _EventDocument(
        TRIAL_VERSION if trial else EVENT_VERSION,
        settings.game,
        secret.hex(),
        deals,
        unclocked,
        public,
        tuple(entries),
        tuple(tables),
        trial,
    )
    return _first_plan(_text(document), document, settings)


def new_leg(draw: LegSchedule, secret: bytes, last: LegPlan, head: str) -> LegPlan:
    """The leg that follows `last`."""
    check_size(last.numbers.stop + last.seats * sum(map(len, draw.slots)))
    fixed = draw.deals, draw.deals_per_batch, draw.playoff, draw.entries, draw.tables
    document = _LegDocument(
        LEG_VERSION,
        last.number + 1,
        head,
        secret.hex(),
        last.numbers.stop,
        *fixed,
        tuple(map(tuple, draw.slots)),
    )
    return _later_plan(_text(document), document, last)


def read_event(content: bytes, name: str) -> LegPlan:
    """Raises InputError unless `content` is a well-formed event.json."""
    document = _parsed(content, name, _EventDocument, TRIAL_VERSION)
    with _blaming(name):
        if (document.format_version == TRIAL_VERSION) != (document.trial is not None):
            raise ValueError("its format's version does not fit its keys")
        check_form(plan := _first_plan(content, document, resolve(document.game, base=document.settings)))
    return plan


def read_leg(content: bytes, name: str, event: LegPlan) -> LegPlan:
    """Raises InputError unless `content` is a well-formed leg.json."""
    document = _parsed(content, name, _LegDocument, LEG_VERSION)
    with _blaming(name):
        if len(document.slots) != len(document.tables) or not all(
            len({slot for slot in slots if 0 <= slot < MAX_GAMES}) == len(slots) for slots in document.slots
        ):
            raise ValueError("each table must list its deals, each once")
        if document.deals_per_batch < 1:
            raise ValueError("a batch must hold a deal")
        if (terms := document.playoff) and not (
            2 <= terms.top <= len(document.entries) and 1e-6 < terms.error < 1
        ):
            raise ValueError("its playoff's terms are out of range")
        check_form(plan := _later_plan(content, document, event))
    return plan


def _text(document: _EventDocument | _LegDocument) -> bytes:
    """An event that has no use for the later keys stays as format 1 had it, and so does its commitment."""
    keys = asdict(document, dict_factory=_without_unused_keys)
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in keys.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _without_unused_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in pairs if value or key not in _OPTIONAL_KEYS}


def _parsed(content: bytes, name: str, kind: type[DocumentT], known_version: int) -> DocumentT:
    with _blaming(name):
        loose = json.loads(content)
        version = loose.get("format_version") if isinstance(loose, dict) else None
        if not isinstance(version, int) or version <= known_version:
            return validated(kind, loose if isinstance(loose, dict) else {})
    raise InputError(
        f"{name} has format version {printable(str(version), 20)}, and this pitspit reads {known_version}. "
        "Upgrade pitspit."
    )


@contextmanager
def _blaming(name: str) -> Iterator[None]:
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
        deals_per_batch=50,  # format 1 does not record it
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
