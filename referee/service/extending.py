"""Adds legs to a stored event: for late entries, for new versions, for more deals, and for a playoff.

An *arrival* is a late entry, or a new version of a bot that is already in the event.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.gathering import GatheredBots
from referee.bots.packages.names import lookalike_key, without_number
from referee.bots.packages.params import ParamsByBot
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import InputError
from referee.games.catalog import GUIDES
from referee.service.ladders import house_bot
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, make_warn, report_warning
from referee.service.publishing import publish
from referee.service.request import (
    Request,
    RunOptions,
    cannot_play_error,
    only_players_of,
    paths_to_hide,
    warn_of_zips,
)
from referee.service.running import EventRun, open_run, require_no_ladder_leg, require_not_trial
from referee.tournament.formats.extension import schedule_extension
from referee.tournament.formats.playoff import check_top, choose_contenders, schedule_playoff
from referee.tournament.record.chain import LegEnded
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.plan import LegSchedule
from referee.tournament.standings.standings import Standings
from referee.tournament.storage.creating import keep_packages
from referee.tournament.storage.folder import ResultsFolder


async def extend_event(
    folder: Path,
    bots: Sequence[str],
    params: ParamsByBot,
    deals: int | None,
    no_sandbox: bool,
    run_options: RunOptions,
    on_progress: ProgressCallback,
) -> None:
    """Add these bots to an event or, with no bots, add more deals. If it stops, the same call finishes it."""
    if params and not bots:
        raise InputError("A bot with other parameters is a new version. Name its files too.")
    async with open_run(folder, run_options, on_progress) as run:
        results = run.results
        record = results.record()
        require_not_trial(results)
        require_no_ladder_leg(results)
        arrivals = []
        if bots:
            request = Request(
                results.event.settings,
                bots,
                params=params,
                no_sandbox=no_sandbox,
                outputs=[results.folder],
                jobs=run_options.jobs,
                cluster=run_options.cluster,
                seed=run_options.seed,
            )
            arrivals = await _admit_arrivals(results, request, record, on_progress)
        interrupted_leg = _interrupted_leg(results, record)
        await run.finish_open_leg()
        filler = house_bot(results, record)
        if arrivals:
            await run.play_next_leg(
                lambda latest: schedule_extension(latest, filler, _not_disqualified(arrivals, latest), deals)
            )
        elif not bots:
            await _play_more_deals(run, filler, deals, interrupted_leg)
        await run.finish_and_publish()
    if run.legs_played:
        return
    if bots:
        on_progress(Note("No bot is new or changed, so nothing was played."))
    else:
        on_progress(Note("Every game has been played."))


def _interrupted_leg(results: ResultsFolder, record: EventRecord) -> Leg | None:
    """Return the leg at which an earlier run stopped: an open one, or an added one that is not published."""
    stopped_before_publishing = isinstance(record.chain.links[-1], LegEnded) and not results.is_published(
        record
    )
    if stopped_before_publishing and len(record.legs) > 1:
        return record.legs[-1]
    return record.open_leg


async def _play_more_deals(
    run: EventRun, filler: Entry | None, deals: int | None, interrupted_leg: Leg | None
) -> None:
    """Play the leg that `extend` adds when no bot is named.

    An interrupted leg is taken to be an earlier try of the same command, so its deals are not added again.
    """
    if deals is not None:
        already_added = 0
        if interrupted_leg is not None and interrupted_leg.plan.number > 1:
            already_added = interrupted_leg.more_deals
        deals_to_add = max(0, deals - already_added)
        await run.play_next_leg(lambda latest: schedule_extension(latest, filler, more=deals_to_add))
        return
    played_missing_games = await run.play_next_leg(lambda latest: schedule_extension(latest, filler))
    if not played_missing_games and interrupted_leg is None:
        await run.play_next_leg(lambda latest: schedule_extension(latest, filler, more=latest.event.deals))


async def replace_disqualified(run: EventRun) -> None:
    """Give the seats of disqualified bots to house bots, and play the games that are then missing."""
    await run.finish_open_leg()
    filler = house_bot(run.results, run.results.record())
    await run.play_next_leg(lambda latest: schedule_extension(latest, filler))


def _not_disqualified(entries: Sequence[Entry], record: EventRecord) -> list[Entry]:
    return [entry for entry in entries if entry.name not in record.disqualified]


async def _admit_arrivals(
    results: ResultsFolder, request: Request, record: EventRecord, on_progress: ProgressCallback
) -> list[Entry]:
    """Return the request's bots that are new or changed, and that build and start. Keep their packages."""
    async with gathered_bots(request, on_progress) as (gathered, store):
        bots = only_players_of(request.settings.game, gathered)
        arrivals = [entry for entry in bots.entries if _is_arrival(entry, request, record, on_progress)]
        bots = replace(bots, entries=arrivals)
        _check_zips(arrivals, results.config, request, record, on_progress)
        if arrivals:
            config = replace(
                results.config,
                hidden=(*results.config.hidden, *paths_to_hide(request, store.parent)),
                store=store,
                logs=store.parent / "logs",
            )
            async with prepare_bots(bots, config, request, on_progress, check_startup=True) as prepared:
                bots = prepared.bots

        left_out_before = {left_out.name for left_out in results.left_out}
        keep_packages(bots.entries, store, results.config.store)
        results.store_late_entry_facts(paths_to_hide(request), bots.left_out)
        if bots.left_out and record.is_over:
            publish(results)
        _report_left_out(bots, left_out_before, record, on_progress)
        return bots.entries


def _is_arrival(entry: Entry, request: Request, record: EventRecord, on_progress: ProgressCallback) -> bool:
    """Return whether the entry is a late entry or a new version. Raises InputError if that is not clear."""
    if entry.is_guest:
        raise InputError(f"{entry.kind} cannot join an event that has begun. Name a bot's files.")
    similar = _entries_with_similar_name(entry, record)
    namesake = next((known for known in similar if known.name == entry.name), None)
    user_gave_name = any(isinstance(bot, str) and bot.startswith(f"{entry.name}=") for bot in request.bots)

    # A zip may be in the event under another number, which it got from the bots that came with it then.
    may_have_other_number = entry.kind == EntryKind.ZIP and not user_gave_name
    for known in similar:
        could_be_same_bot = known is namesake or may_have_other_number
        has_same_params = known.params == entry.params or entry.name not in request.params
        if could_be_same_bot and known.sha256 == entry.sha256 and has_same_params:
            return False

    if entry.name in record.disqualified:
        on_progress(Note(f"{entry.name} is {record.why_out(entry.name)}, so its new files are ignored."))
        return False
    if namesake is not None and user_gave_name:
        return True
    for known in similar:
        if known is namesake:
            continue
        if namesake is not None or lookalike_key(known.name) == lookalike_key(entry.name):
            raise InputError(
                f"{entry.name} could be taken for {known.name}, which is in the event. For a new version, "
                "write NAME=BOT with the name that the standings give. For a late entry, use another name."
            )
    return True


def _entries_with_similar_name(entry: Entry, record: EventRecord) -> list[Entry]:
    """Return the event's entries whose names look like this entry's, apart from an added number."""
    wanted = lookalike_key(without_number(entry.name))
    entrants = [known for known in record.known.values() if not known.house]
    return [known for known in entrants if lookalike_key(without_number(known.name)) == wanted]


def _check_zips(
    arrivals: Sequence[Entry],
    config: RunConfig,
    request: Request,
    record: EventRecord,
    on_progress: ProgressCallback,
) -> None:
    """Warn of risks from arriving zips. The first zips in an event with no sandbox need --no-sandbox."""
    zips = [entry for entry in arrivals if entry.kind == EntryKind.ZIP]
    if not zips:
        return
    warn_of_zips(replace(request, in_process=config.in_process), make_warn(on_progress))
    if config.sandbox or request.no_sandbox:
        return
    has_zips_already = any(known.kind == EntryKind.ZIP for known in record.known.values())
    if not has_zips_already:
        raise InputError(
            f"This event has no sandbox. If you trust {zips[0].name} and any other zips, pass --no-sandbox."
        )
    report_warning(on_progress, "This event has no sandbox, so the new zips can do everything that you can.")


def _report_left_out(
    bots: GatheredBots, left_out_before: set[str], record: EventRecord, on_progress: ProgressCallback
) -> None:
    """Report each bot that cannot play. If no bot can, raise BotFilesError for the last new failure."""
    new_failures = [
        left_out
        for left_out in bots.left_out
        if left_out.name not in left_out_before or left_out.name in record.known
    ]
    fatal_failure = new_failures[-1] if new_failures and not bots.entries else None
    for left_out in bots.left_out:
        report = left_out
        if left_out.name in record.known:
            report = replace(left_out, reason=f"{left_out.reason} Its last version keeps playing.")
        if left_out is fatal_failure:
            raise cannot_play_error(report)
        on_progress(report)


async def run_playoff(
    folder: Path, top: int, max_deals: int | None, run_options: RunOptions, on_progress: ProgressCallback
) -> None:
    """Play the `top` best bots against each other, until their order is clear or `max_deals` is met."""
    async with open_run(folder, run_options, on_progress) as run:
        require_not_trial(run.results)
        require_no_ladder_leg(run.results)
        game = run.results.event.settings.game
        check_top(game, run.results.event.seats, top)
        deal_limit = max_deals or default_playoff_deals(game)

        def next_playoff_leg(latest: EventRecord) -> LegSchedule | None:
            return schedule_playoff(run.results.standings(), top, deal_limit)

        await run.finish_open_leg()
        await run.play_due_games()
        _explain_playoff_size(run.results.standings(), top, on_progress)
        await run.play_next_leg(next_playoff_leg)
        await run.finish_and_publish()
    if not run.legs_played:
        on_progress(
            Note("That playoff is decided, or has reached its limit of deals, so nothing was played.")
        )


def default_playoff_deals(game: str) -> int:
    """Return the most deals that a table plays in a playoff, if the user does not choose."""
    return 2 * GUIDES[game].usual_games


def _explain_playoff_size(standings: Standings, top: int, on_progress: ProgressCallback) -> None:
    """Say why the playoff has more or fewer bots than the user asked for, if it does."""
    size = len(choose_contenders(standings, top))
    if size > top:
        on_progress(
            Note(f"Some bots tie for the last place in the playoff. They all join, so {size} bots play off.")
        )
    elif size < top:
        on_progress(
            Note(f"Too many bots tie for the last place in the playoff, so only the top {size} play off.")
        )
