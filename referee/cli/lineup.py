"""Getting named bots ready for a command that needs every one of them and keeps no results folder."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from referee.bots.entries import Entry
from referee.cli.output import note, warn
from referee.tournament.admission import Request, choose_conditions, gather_field, require_all
from referee.tournament.settings import Settings, parse_overrides, resolve, unused_keys
from referee.tournament.venue import Stage


def settings_from(game: str, overrides: list[str] | None) -> Settings:
    settings = resolve(game, overrides)
    warn_of_unused(unused_keys(settings.game, parse_overrides(overrides)), settings.game)
    return settings


def warn_of_unused(keys: Iterable[str], game: str) -> None:
    for key in keys:
        warn(f"{key} has no effect in {game}.")


@contextmanager
def lineup(request: Request) -> Iterator[tuple[list[Entry], Stage]]:
    """The entries, not yet built, and a stage in a temporary folder. Raises InputError if any is at fault."""
    with tempfile.TemporaryDirectory(prefix="pitspit-") as scratch:
        store = Path(scratch, "bots")
        field = gather_field(request, store)
        require_all(field)
        for remark in field.notes:
            note(remark)
        conditions = choose_conditions(request, field.entries, warn, [Path(scratch)])
        yield field.entries, Stage(conditions, store, Path(scratch, "logs"))
