"""Round-robin events: from a request, or from a stopped run, to published results."""

import shutil
from dataclasses import replace
from pathlib import Path

from referee.bots.packages.gathering import GatheredBots
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.settings.values import Settings
from referee.service.output_paths import new_results_folder
from referee.service.preparing import PreparedBots, gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.request import Request, RunOptions, choose_config, fill_table, playing
from referee.service.running import running
from referee.tournament.formats.round_robin import check_round_robin_size, plan_event
from referee.tournament.record.plan import LegPlan, new_secret
from referee.tournament.storage.folder import check_unused, create_results

MAX_EVENT_NAME = 100


def plan_round_robin(
    request: Request, settings: Settings, field: GatheredBots, store: Path, deals: int | None
) -> LegPlan:
    entries = fill_table(settings.game, field.entries, store)
    return plan_event(settings, new_secret(request.seed), entries, deals, request.no_clock)


def event_name(typed: str | None) -> str | None:
    if typed is not None and not 0 < len(typed.strip()) <= MAX_EVENT_NAME:
        raise InputError(f"An event's name must have 1 to {MAX_EVENT_NAME} characters.")
    return typed and printable(" ".join(typed.split()))


async def run_tournament(
    request: Request, deals: int | None, out: Path | None, on_progress: ProgressCallback
) -> Path:
    """Gather the bots, build them, plan the event, play it and publish it. Return its results folder.

    Bad input leaves no folder behind.
    """
    if out is not None:
        check_unused(out)
    name = event_name(request.name)

    request = replace(request, outputs=[out] if out else [])
    async with gathered_bots(request, on_progress) as (field, store):
        field = playing(request.settings.game, field)
        check_round_robin_size(request.settings, len(field.entries), deals)
        config = choose_config(request, field.entries, store, warner(on_progress))
        async with prepare_bots(field, config, request, on_progress, check_startup=True) as prepared:
            field = prepared.field
            for absent in field.left_out:
                on_progress(absent)
            event = plan_round_robin(request, config.settings, field, store, deals)
            out = out or new_results_folder(event.settings.game)
            create_results(out, event, config, field.left_out, name)
            await play_first_leg(request, prepared, out, on_progress)
    return out


async def play_first_leg(
    request: Request,
    prepared: PreparedBots,
    folder: Path,
    on_progress: ProgressCallback,
    is_kept: bool = True,
) -> None:
    async with running(folder, request, on_progress, is_kept) as run:
        scratch, prepared.config = prepared.config.store.parent, run.results.config
        shutil.rmtree(scratch)  # a long run that is killed should leave no entries about
        await run.play_open_leg(prepared)
        await run.finish_and_publish()


async def resume_tournament(folder: Path, run_options: RunOptions, on_progress: ProgressCallback) -> None:
    async with running(folder, run_options, on_progress) as run:
        run.repair(leg for leg in run.results.record().legs if leg.digest)
        await run.finish_and_publish()
    if not run.legs_played:
        on_progress(Note("Every game has been played."))
