"""From the BOTs that the user typed to the entries that will play."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from referee.bots.entries import Entry, Field, LeftOut, gather
from referee.bots.errors import BotFilesError
from referee.bots.names import distinct_names
from referee.bots.sandbox import sandbox_problem
from referee.errors import InputError
from referee.text import counted
from referee.tournament.batch import Conditions
from referee.tournament.settings import Settings
from referee.tournament.venue import Stage, Venue

_HOUSE_BOT = "greedy"
_SAFE_SEED_LENGTH = 20

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    """Which bots the user asked for, and how they are to be run."""

    settings: Settings
    bots: Sequence[str]
    seed: str | None = None
    no_sandbox: bool = False
    in_process: bool = False
    no_clock: bool = False
    base: Path = Path()
    """What the bots' paths are relative to."""
    secrets: Sequence[Path] = ()
    """Files that no sandbox may show."""


def gather_field(request: Request, store: Path) -> Field:
    """The entries whose files are in order and that say they play the game. Nothing is built or run."""
    field, game = gather(request.bots, store, base=request.base), request.settings.game
    others = [entry for entry in field.entries if game not in entry.games]
    left_out = [LeftOut(entry.name, f"It does not play {game}, says its bot.toml.") for entry in others]
    return Field(
        [entry for entry in field.entries if entry not in others], field.left_out + left_out, field.notes
    )


def choose_conditions(
    request: Request,
    entries: Sequence[Entry],
    warn: Warn,
    hide: Sequence[Path] = (),
    *,
    on_this_machine: bool = True,
) -> Conditions:
    zips = [entry for entry in entries if entry.kind == "zip"]
    sandbox = not request.no_sandbox
    if sandbox and on_this_machine and (problem := sandbox_problem()) is not None:
        if zips:
            raise InputError(
                f"{problem} Or, if you trust {zips[0].name} and any other zips, pass --no-sandbox."
            )
        warn(f"Your bots run with no sandbox. {problem}")
        sandbox = False
    if zips and request.seed is not None and len(request.seed) < _SAFE_SEED_LENGTH:
        warn("A bot can guess a short seed from its hand, and so every card. Give none for a real event.")
    if zips and request.in_process:
        warn("A zip never plays inside the referee: it gets a process of its own, as usual.")
    no_clock = request.no_clock or any(entry.kind == "human" for entry in entries)
    settings = request.settings.without_thinking() if no_clock else request.settings
    named = (request.base / os.path.expanduser(bot.rpartition("=")[2]) for bot in request.bots)
    hidden = tuple(
        str(path.absolute()) for path in (*hide, *request.secrets, *filter(os.path.lexists, named))
    )
    return Conditions(settings, sandbox, request.in_process, request.no_clock, hidden)


def vet_field(field: Field, venue: Venue, stage: Stage, on_vet: Callable[[Entry], None]) -> Field:
    entries, left_out = [], list(field.left_out)
    for entry in field.entries:
        on_vet(entry)
        if (refusal := venue.vet(entry, stage)) is None:
            entries.append(entry)
        else:
            left_out.append(refusal)
    return Field(entries, left_out, field.notes)


def require_all(field: Field) -> None:
    """For commands that cannot go on without every bot that was named."""
    for absent in field.left_out:
        raise BotFilesError(f"{absent.name} cannot play. {absent.reason}", absent.output)


def fill_table(game: str, entries: Sequence[Entry], store: Path) -> list[Entry]:
    """The entries, with house bots in the empty seats of a game for more than two."""
    seats = GAMES[game].seats
    least = 2 if seats == 2 else 1
    if len(entries) < least:
        raise InputError(
            f"{game.title()} needs at least {counted(least, 'bot')}, and has {len(entries)} that can play. "
            "Add one, such as greedy."
        )
    if len(entries) >= seats:
        return list(entries)
    house = gather([_HOUSE_BOT], store).entries[0]
    names = [entry.name for entry in entries] + [_HOUSE_BOT] * (seats - len(entries))
    return [
        *entries,
        *(replace(house, name=name, house=True) for name in distinct_names(names)[len(entries) :]),
    ]
