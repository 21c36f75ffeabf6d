"""Plays an entrant's trials: a comparison of a new bot with an old one, and a gauntlet of several bots.

In a trial, each *candidate* plays the same deals against the same opponents, which are called the *field*.
A comparison in a game for two has no field: its two candidates play each other.
"""

import copy
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path

from pitspit_sdk import Bot
from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.bots.packages.gathering import KINDS_WITHOUT_FILES, GatheredBots, is_entries_spec, means_built_in
from referee.common.errors import InputError
from referee.games.settings.values import Settings
from referee.reports.replays.first_difference import FirstDifference, worst_deals
from referee.service.output_paths import new_results_folder
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import ProgressCallback, make_warn, report_warning
from referee.service.request import Request, cannot_play_error, choose_config, only_players_of, unused_names
from referee.service.tournaments import play_and_publish, with_results_folder
from referee.tournament.formats.trials import check_trial_size, expand_variants, fill_field, plan_trial
from referee.tournament.record import layout
from referee.tournament.record.plan import ComparisonTerms, LegPlan, new_secret
from referee.tournament.standings.comparison import ComparisonTest, WorseDeal
from referee.tournament.standings.remarks import new_minus_old, verdict_text
from referee.tournament.standings.standings import Standings
from referee.tournament.standings.statistics.intervals import Gap
from referee.tournament.standings.statistics.sequential import (
    DEFAULT_ERROR,
    DEFAULT_MARGIN,
    DEFAULT_MAX_DEALS,
    SequentialTest,
    Verdict,
)
from referee.tournament.storage.creating import create_results
from referee.tournament.storage.folder import ResultsFolder

MAX_DEALS_TO_COMPARE = 100_000
_DEFAULT_FIELD_BOT = "greedy"


@dataclass(frozen=True)
class ComparisonResult:
    """What a finished comparison found."""

    comparison: ComparisonTest
    standings: Standings
    worst_deals: list[tuple[WorseDeal, FirstDifference]]
    """The deals in which the new bot did worst, each with the first move at which the two bots differed."""

    @property
    def points(self) -> Gap | None:
        """The new bot's points minus the old bot's. None if they played each other, and not a field."""
        if "field" not in self.comparison.records:
            return None
        return new_minus_old(self.standings)

    @property
    def more_deals(self) -> int | None:
        """About how many more deals a verdict would need. None if there is a verdict."""
        if self.comparison.verdict is not Verdict.UNDECIDED:
            return None
        return self.comparison.test.deals_to_go


@dataclass(frozen=True)
class _TrialRequest:
    """What the user asked for."""

    request: Request
    """Its bots are the candidates, followed by the field."""
    candidate_arguments: int
    """How many of `request.bots` name candidates. One that is a folder of entries may name several."""
    deals: int | None
    comparison: ComparisonTerms | None
    """None for a gauntlet."""

    @property
    def seats(self) -> int:
        return GAMES[self.request.settings.game].seats


async def run_gauntlet(
    request: Request, field: Sequence[str], deals: int | None, out: Path | None, on_progress: ProgressCallback
) -> Path:
    """Play each of the request's bots against the field. Return the results folder."""
    trial = _TrialRequest(
        request=replace(request, bots=[*request.bots, *field]),
        candidate_arguments=len(request.bots),
        deals=deals,
        comparison=None,
    )
    return await _run_trial(trial, out, on_progress, is_kept=True)


async def compare_bots(
    request: Request,
    field: Sequence[str | Bot],
    margin: float | None,
    max_deals: int | None,
    out: Path | None,
    on_progress: ProgressCallback,
) -> ComparisonResult:
    """Play the request's two bots, the new one and then the old one, until there is a verdict.

    With no `out`, the games are not kept.
    """
    terms = _comparison_terms(margin)
    if any(isinstance(bot, str) and is_entries_spec(bot) for bot in request.bots):
        raise InputError("compare takes single bots, not a folder of entries. Name one zip in it.")
    field = _comparison_field(request, field, on_progress)
    trial = _TrialRequest(
        request=replace(request, bots=[*request.bots, *field]),
        candidate_arguments=len(request.bots),
        deals=max_deals or DEFAULT_MAX_DEALS,
        comparison=terms,
    )
    with ExitStack() as cleanup:
        folder = out
        if folder is None:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pitspit-")))
        await _run_trial(trial, folder, on_progress, is_kept=out is not None)
        return _read_comparison(folder)


async def _run_trial(
    trial: _TrialRequest, out: Path | None, on_progress: ProgressCallback, is_kept: bool
) -> Path:
    """Gather the bots, build them, plan the trial, play it and publish it. Return its results folder."""
    request = with_results_folder(trial.request, out)
    game = request.settings.game

    # Gather the bots. A trial that is too large is refused before anything is built.
    async with gathered_bots(request, on_progress) as (gathered, store):
        bots = only_players_of(game, gathered)
        _require_files(trial, bots)
        _require_named_bots(trial, bots)
        if trial.comparison is None:
            bots = _with_variants(trial, bots)
        else:
            bots = _with_bot_object_for_each_seat(trial, bots)
        _check_trial_size(trial, bots)

        # Build them.
        config = choose_config(request, bots.entries, store, make_warn(on_progress))
        async with prepare_bots(bots, config, request, on_progress, check_startup=True) as prepared:
            _require_named_bots(trial, prepared.bots)
            for left_out in prepared.bots.left_out:
                on_progress(left_out)

            # Plan the games, and store the plan.
            plan = _plan(trial, config.settings, prepared.bots)
            folder = out or new_results_folder(f"{game}-gauntlet")
            create_results(folder, plan, config, prepared.bots.left_out)
            if trial.comparison is not None:
                _link_old_paths(folder)

            await play_and_publish(request, prepared, folder, on_progress, is_kept)
    return folder


def _comparison_terms(margin: float | None) -> ComparisonTerms:
    try:
        test = SequentialTest(DEFAULT_MARGIN if margin is None else margin)
        return ComparisonTerms(test.margin, DEFAULT_ERROR)
    except ValueError as error:
        raise InputError(f"{str(error).capitalize()}. For 47% to 53%, pass --margin 0.03.") from None


def _comparison_field(
    request: Request, field: Sequence[str | Bot], on_progress: ProgressCallback
) -> list[str | Bot]:
    """Return the field of a comparison. Built-in bots are renamed, to differ from the candidates."""
    game = request.settings.game
    if GAMES[game].seats == 2:
        if field:
            report_warning(on_progress, f"--field has no effect in {game}: the two bots play each other.")
        return []
    if not field:
        field = [_DEFAULT_FIELD_BOT]
    specs: list[str | Bot] = []
    for bot in field:
        is_built_in = isinstance(bot, str) and means_built_in(bot, request.base)
        specs.append(f"field-{bot}={bot}" if is_built_in else bot)
    return specs


def _read_comparison(folder: Path) -> ComparisonResult:
    with ResultsFolder(folder) as results:
        standings = results.standings()
    comparison = standings.comparison
    assert comparison is not None
    if comparison.both_keep_forfeiting:
        raise InputError(verdict_text(comparison))
    find_replay = partial(layout.find_replay, folder)
    return ComparisonResult(comparison, standings, worst_deals(find_replay, comparison))


def _require_files(trial: _TrialRequest, bots: GatheredBots) -> None:
    """Raise InputError for a human or an external bot. They could remember a deal that is played again."""
    command = "gauntlet" if trial.comparison is None else "compare"
    for entry in bots.entries:
        if entry.kind in KINDS_WITHOUT_FILES:
            raise InputError(
                f"{command} cannot use {entry.kind}, who would see each deal again. Name a bot's files."
            )


def _require_named_bots(trial: _TrialRequest, bots: GatheredBots) -> None:
    """Raise BotFilesError if a bot was left out. Only a folder of entries may lose some of its bots."""
    arguments_with_a_bot = {bots.origins[entry.name] for entry in bots.entries}
    for left_out in bots.left_out:
        argument = bots.origins[left_out.name]
        folder_has_others = argument in arguments_with_a_bot and is_entries_spec(
            str(trial.request.bots[argument])
        )
        if not folder_has_others:
            raise cannot_play_error(left_out)


def _candidates_and_field(trial: _TrialRequest, bots: GatheredBots) -> tuple[list[Entry], list[Entry]]:
    candidates = [entry for entry in bots.entries if bots.origins[entry.name] < trial.candidate_arguments]
    field = bots.entries[len(candidates) :]
    return candidates, field


def _full_field(trial: _TrialRequest, candidates: list[Entry], field: list[Entry]) -> list[Entry]:
    """Return the field, with enough copies of its bots to fill a table."""
    if not field:
        return []
    candidate_names = [entry.name for entry in candidates]
    return fill_field(field, trial.seats, candidate_names)


def _with_variants(trial: _TrialRequest, bots: GatheredBots) -> GatheredBots:
    """Replace each candidate that has lists of parameter values with one candidate for each combination."""
    params = trial.request.params
    candidates, field = _candidates_and_field(trial, bots)
    for entry in field:
        values = params.get(entry.name, {}).values()
        if any("," in value for value in values):
            raise InputError(
                f"{entry.name} is an opponent from --field, and only a candidate can have a list of values. "
                "Give it one value."
            )

    new_candidates = []
    arguments = []
    for candidate in candidates:
        for variant in expand_variants(candidate, params.get(candidate.name, {})):
            new_candidates.append(variant)
            arguments.append(bots.origins[candidate.name])

    names = unused_names([entry.name for entry in new_candidates], taken=[entry.name for entry in field])
    renamed = [replace(entry, name=name) for entry, name in zip(new_candidates, names, strict=True)]
    origins = dict(bots.origins)
    origins.update(zip(names, arguments, strict=True))
    return replace(bots, entries=[*renamed, *field], origins=origins)


def _with_bot_object_for_each_seat(trial: _TrialRequest, bots: GatheredBots) -> GatheredBots:
    """Copy each Bot object in the field once for each seat that it fills, so that no seats share one."""
    candidates, field = _candidates_and_field(trial, bots)
    instances = dict(bots.instances)
    for entry, original in zip(_full_field(trial, candidates, field), cycle(field)):
        if original.name in bots.instances:
            instances[entry.name] = copy.deepcopy(bots.instances[original.name])
    return replace(bots, instances=instances)


def _check_trial_size(trial: _TrialRequest, bots: GatheredBots) -> None:
    """Raise InputError if the trial would have too many bots or too many games."""
    candidates, field = _candidates_and_field(trial, bots)
    field_size = len(_full_field(trial, candidates, field))
    check_trial_size(len(candidates), field_size, trial.seats, trial.deals)


def _plan(trial: _TrialRequest, settings: Settings, bots: GatheredBots) -> LegPlan:
    candidates, field = _candidates_and_field(trial, bots)
    field = _full_field(trial, candidates, field)
    secret = new_secret(trial.request.seed)
    return plan_trial(
        settings, secret, candidates, field, trial.deals, trial.request.no_clock, trial.comparison
    )


def _link_old_paths(folder: Path) -> None:
    """Link the paths at which the first release kept a comparison's files. Scripts still look there."""
    for part, name in ((layout.PUBLIC, layout.REPLAYS), (layout.PRIVATE, layout.LOGS)):
        (folder / part / name).mkdir(parents=True)
        with suppress(PermissionError):  # Some file systems have no links.
            (folder / name).symlink_to(Path(part, name))
