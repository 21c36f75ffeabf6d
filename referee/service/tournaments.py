"""Plays a round-robin tournament, from a request or from a stopped run, to published results."""

import shutil
from dataclasses import replace
from pathlib import Path

from referee.bots.packages.gathering import GatheredBots
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.settings.values import Settings
from referee.service.output_paths import new_results_folder
from referee.service.preparing import PreparedBots, gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.request import Request, RunOptions, choose_config, fill_table, only_players_of
from referee.service.running import open_run
from referee.tournament.formats.round_robin import check_round_robin_size, plan_event
from referee.tournament.record.plan import LegPlan, new_secret
from referee.tournament.storage.creating import check_unused, create_results

MAX_EVENT_NAME = 100


async def run_tournament(
    request: Request, deals: int | None, out: Path | None, on_progress: ProgressCallback
) -> Path:
    """Gather the bots, build them, plan the event, play it and publish it. Return its results folder.

    Bad input leaves no folder behind.
    """
    request = with_results_folder(request, out)
    name = checked_event_name(request.name)
    game = request.settings.game

    # Gather the bots. An event that is too large is refused before anything is built.
    async with gathered_bots(request, on_progress) as (gathered, store):
        bots = only_players_of(game, gathered)
        check_round_robin_size(request.settings, len(bots.entries), deals)

        # Build them. A bot that does not build or start is left out.
        config = choose_config(request, bots.entries, store, make_warn(on_progress))
        async with prepare_bots(bots, config, request, on_progress, check_startup=True) as prepared:
            for left_out in prepared.bots.left_out:
                on_progress(left_out)

            # Plan the games, and store the plan.
            plan = plan_round_robin(request, config.settings, prepared.bots, store, deals)
            folder = out or new_results_folder(game)
            create_results(folder, plan, config, prepared.bots.left_out, name)

            await play_and_publish(request, prepared, folder, on_progress)
    return folder


def with_results_folder(request: Request, out: Path | None) -> Request:
    """Return the request with `out` hidden from the bots. Raises InputError if `out` is already in use."""
    if out is None:
        return replace(request, outputs=[])
    check_unused(out)
    return replace(request, outputs=[out])


def checked_event_name(name: str | None) -> str | None:
    """Return the name that the user gave to an event, as one printable line. Raises InputError."""
    if name is None:
        return None
    if not 1 <= len(name.strip()) <= MAX_EVENT_NAME:
        raise InputError(f"An event's name must have 1 to {MAX_EVENT_NAME} characters.")
    return printable(" ".join(name.split()))


def plan_round_robin(
    request: Request, settings: Settings, bots: GatheredBots, store: Path, deals: int | None
) -> LegPlan:
    """Plan the first leg of a tournament between these bots, and any house bots that they need."""
    entries = fill_table(settings.game, bots.entries, store)
    secret = new_secret(request.seed)
    return plan_event(settings, secret, entries, deals, request.no_clock)


async def play_and_publish(
    request: Request,
    prepared: PreparedBots,
    folder: Path,
    on_progress: ProgressCallback,
    is_kept: bool = True,
) -> None:
    """Play the first leg of a new results folder, and publish it."""
    async with open_run(folder, request, on_progress, is_kept) as run:
        # The results folder now has its own copy of the bots, so they play from there. The temporary copy
        # is removed straight away, so that a long run that is killed does not leave it behind.
        temporary_folder = prepared.config.store.parent
        prepared.config = run.results.config
        shutil.rmtree(temporary_folder)

        await run.play_open_leg(prepared)
        await run.finish_and_publish()


async def resume_tournament(folder: Path, run_options: RunOptions, on_progress: ProgressCallback) -> None:
    """Repair a stopped event, play its missing games, and publish it."""
    async with open_run(folder, run_options, on_progress) as run:
        finished_legs = [leg for leg in run.results.record().legs if leg.digest]
        run.repair(finished_legs)
        if run.results.record().is_ladder:
            await run.resume_ladder()
        await run.finish_and_publish()
    if not run.legs_played:
        on_progress(Note("Every game has been played."))
