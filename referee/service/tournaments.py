"""Round-robin events: from a request, or from a stopped run, to published results."""

import shutil
from dataclasses import replace
from pathlib import Path

from referee.bots.packages.gathering import GatheredBots
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.settings.values import Settings
from referee.service.output_paths import new_results_folder
from referee.service.preparing import PreparedBots, prepare_bots
from referee.service.progress import Note, ProgressCallback
from referee.service.request import Request, fill_table, playing
from referee.service.running import RunOptions, running
from referee.tournament.formats.round_robin import plan_event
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
    """Gives the results folder. Bad input leaves none behind."""
    if out is not None:
        check_unused(out)
    name = event_name(request.name)

    def screen(field: GatheredBots, store: Path) -> GatheredBots:
        field = playing(request.settings.game, field)
        if len(field.entries) > 1:  # an event past the limits is refused before anything is built
            plan_round_robin(request, request.settings, field, store, deals)
        return field

    async with prepare_bots(
        replace(request, outputs=[out] if out else []), on_progress, screen, check_startup=True
    ) as prepared:
        field, stage = prepared.field, prepared.stage
        for absent in field.left_out:
            on_progress(absent)
        event = plan_round_robin(request, stage.conditions.settings, field, stage.store, deals)
        out = out or new_results_folder(event.settings.game)
        create_results(out, event, stage.conditions, stage.store, field.left_out, name)
        await play_first_leg(request, prepared, out, on_progress)
    return out


async def play_first_leg(
    request: Request,
    prepared: PreparedBots,
    folder: Path,
    on_progress: ProgressCallback,
    is_kept: bool = True,
) -> None:
    async with running(
        folder, RunOptions(request.jobs, request.cluster, request.seed), on_progress, is_kept
    ) as run:
        scratch, prepared.stage = prepared.stage.store.parent, run.results.stage
        shutil.rmtree(scratch)  # a long run that is killed should leave no entries about
        await run.play_open_leg(prepared)


async def resume_tournament(folder: Path, run_options: RunOptions, on_progress: ProgressCallback) -> None:
    async with running(folder, run_options, on_progress) as run:
        run.repair(leg for leg in run.results.record().legs if leg.digest)
        await run.finish_open_leg()
    if not run.legs_played:
        on_progress(Note("Every game has been played."))
