"""More of a finished event: late entries, new versions, more deals, and a playoff."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.gathering import GatheredBots
from referee.bots.packages.names import appearance, unnumbered
from referee.bots.packages.params import ParamsByBot
from referee.common.errors import BotFilesError, InputError
from referee.games.catalog import GUIDES
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.publishing import publish
from referee.service.request import Request, RunOptions, house_bot, paths_to_hide, playing, warn_of_zips
from referee.service.running import Run, refuse_a_trial, running
from referee.tournament.formats.extension import extension
from referee.tournament.formats.playoff import check_top, choose_contenders, playoff_draw
from referee.tournament.record.chain import LegEnded
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegSchedule
from referee.tournament.standings.standings import Standings, tally
from referee.tournament.storage.folder import keep_packages


async def extend_event(
    folder: Path,
    bots: Sequence[str],
    params: ParamsByBot,
    deals: int | None,
    no_sandbox: bool,
    run_options: RunOptions,
    on_progress: ProgressCallback,
) -> None:
    """If it is stopped, the same call finishes it."""
    if params and not bots:
        raise InputError("A bot with other parameters is a new version: name its files too.")
    async with running(folder, run_options, on_progress) as run:
        record, results = run.results.record(), run.results
        refuse_a_trial(results)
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
        arrivals = await _admit(run, request, record, on_progress) if bots else []
        was_stopped = isinstance(record.chain.links[-1], LegEnded) and not results.is_published(record)
        unfinished = record.legs[-1] if was_stopped and record.legs[1:] else record.open_leg
        await run.finish_open_leg()
        house = _house_bot(run, record)
        if bots:
            if arrivals:
                await run.play_next_leg(lambda now: extension(now, house, _still_in(arrivals, now), deals))
        elif deals is not None:
            begun = unfinished.more_deals if unfinished and unfinished.plan.number > 1 else 0
            await run.play_next_leg(lambda now: extension(now, house, more=max(0, deals - begun)))
        elif not await run.play_next_leg(lambda now: extension(now, house)) and unfinished is None:
            await run.play_next_leg(lambda now: extension(now, house, more=now.event.deals))
        await run.finish_and_publish()
    if not run.legs_played:
        on_progress(
            Note(
                "No bot is new or changed, so nothing was played." if bots else "Every game has been played."
            )
        )


async def play_off(
    folder: Path, top: int, max_deals: int | None, run_options: RunOptions, on_progress: ProgressCallback
) -> None:
    async with running(folder, run_options, on_progress) as run:
        refuse_a_trial(run.results)
        event = run.results.event
        check_top(event.settings.game, event.seats, top)
        cap = max_deals or usual_playoff_deals(event.settings.game)
        await run.finish_open_leg()
        await run.play_replacement_games()
        _explain_the_cut(run.results.standings(), top, on_progress)
        await run.play_next_leg(
            lambda now: playoff_draw(tally(now, run.results.database.summaries()), top, cap)
        )
        await run.finish_and_publish()
    if not run.legs_played:
        on_progress(Note("That playoff is decided, or has had its deals, so nothing was played."))


def _explain_the_cut(standings: Standings, top: int, on_progress: ProgressCallback) -> None:
    size = len(choose_contenders(standings, top))
    if size > top:
        on_progress(
            Note(f"Some bots have the same score at the cut. They all join, so {size} bots play off.")
        )
    elif size < top:
        on_progress(Note(f"Too many bots have the same score at the cut, so only the top {size} play off."))


def usual_playoff_deals(game: str) -> int:
    return 2 * GUIDES[game].usual_games


async def take_in(run: Run, entries: Sequence[Entry], store: Path) -> None:
    """Play what is lacking once these are in. They are admitted, and their packages are in `store`."""
    await run.finish_open_leg()
    record = run.results.record()
    arrivals = [entry for entry in entries if entry not in record.roster]
    keep_packages(_still_in(arrivals, record), store, run.results.config.store)
    house = _house_bot(run, record)
    opponents = {entry.name for entry in entries if entry.opponent}

    def next_draw(now: EventRecord) -> LegSchedule | None:
        draw = extension(now, house, _still_in(arrivals, now))
        return draw and _with_opponents_marked(draw, opponents)

    await run.play_next_leg(next_draw)


def _with_opponents_marked(draw: LegSchedule, opponents: set[str]) -> LegSchedule:
    """Mark the opponents in the roster of a ladder that began before entries had that mark."""
    entries = [replace(entry, opponent=True) if entry.name in opponents else entry for entry in draw.entries]
    return replace(draw, entries=tuple(entries))


def _house_bot(run: Run, record: EventRecord) -> Entry | None:
    """The event's own, if it has had one: the built-in bots may differ from release to release."""
    if record.event.seats == 2:
        return None
    own = next((entry for entry in record.known.values() if entry.house), None)
    return replace(own, name=unnumbered(own.name)) if own else house_bot(run.results.config.store)


def _still_in(arrivals: Sequence[Entry], record: EventRecord) -> list[Entry]:
    return [entry for entry in arrivals if entry.name not in record.out]


async def _admit(
    run: Run, request: Request, record: EventRecord, on_progress: ProgressCallback
) -> list[Entry]:
    """The request's bots that are new or changed, and that build and start. Their files are kept."""
    results = run.results
    async with gathered_bots(request, on_progress) as (field, store):
        field = playing(request.settings.game, field)
        field = replace(
            field, entries=[e for e in field.entries if _is_news(e, request, record, on_progress)]
        )
        config = results.config
        if zips := [entry for entry in field.entries if entry.kind == EntryKind.ZIP]:
            warn_of_zips(replace(request, in_process=config.in_process), warner(on_progress))
            _check_trust(zips[0], config.sandbox, request, record, on_progress)
        if field.entries:
            hidden = (*config.hidden, *paths_to_hide(request, store.parent))
            startup_config = replace(config, hidden=hidden, store=store, logs=store.parent / "logs")
            async with prepare_bots(
                field, startup_config, request, on_progress, check_startup=True
            ) as prepared:
                field = prepared.field
        told_before = {absent.name for absent in results.left_out}
        keep_packages(field.entries, store, results.config.store)
        results.note_arrivals(paths_to_hide(request), field.left_out)
        if field.left_out and record.is_over:
            publish(results)
        _tell_left_out(field, told_before, record, on_progress)
        return field.entries


def _is_news(entry: Entry, request: Request, record: EventRecord, on_progress: ProgressCallback) -> bool:
    if entry.is_guest:
        raise InputError(f"{entry.kind} cannot join an event that has begun. Name a bot's files.")
    look = appearance(unnumbered(entry.name))
    alike = [e for e in record.known.values() if not e.house and appearance(unnumbered(e.name)) == look]
    namesake = next((known for known in alike if known.name == entry.name), None)
    is_named = any(isinstance(bot, str) and bot.startswith(f"{entry.name}=") for bot in request.bots)
    # The same folder of entries may have been numbered otherwise, beside the bots that came with it then.
    if any(
        e.sha256 == entry.sha256 and (e.params == entry.params or entry.name not in request.params)
        for e in alike
        if e is namesake or (entry.kind == EntryKind.ZIP and not is_named)
    ):
        return False
    if entry.name in record.out:
        on_progress(Note(f"{entry.name} is disqualified, so its new files are passed over."))
        return False
    twins = [
        e for e in alike if e is not namesake and (namesake or appearance(e.name) == appearance(entry.name))
    ]
    if twins and not (is_named and namesake):
        raise InputError(
            f"{entry.name} could be taken for {twins[0].name}, which is in the event. For a new version, "
            "write NAME=BOT with the name that the standings give. For a late entry, give it another name."
        )
    return True


def _check_trust(
    entry: Entry, sandbox: bool, request: Request, record: EventRecord, on_progress: ProgressCallback
) -> None:
    if sandbox or request.no_sandbox:
        return
    if not any(known.kind == EntryKind.ZIP for known in record.known.values()):
        raise InputError(
            f"This event has no sandbox. If you trust {entry.name} and any other zips, pass --no-sandbox."
        )
    warner(on_progress)("This event has no sandbox, so the new zips can do all that you can.")


def _tell_left_out(
    field: GatheredBots, told_before: set[str], record: EventRecord, on_progress: ProgressCallback
) -> None:
    fresh = [
        absent for absent in field.left_out if absent.name not in told_before or absent.name in record.known
    ]
    refused = fresh[-1] if fresh and not field.entries else None
    for absent in field.left_out:
        stays = " Its last version plays on." * (absent.name in record.known)
        if absent is refused:
            raise BotFilesError(f"{absent.name} cannot play. {absent.reason}{stays}", absent.output)
        on_progress(replace(absent, reason=absent.reason + stays))
