"""An entrant's trials: is the new bot better than the old one, and which of several is the best?"""

import copy
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pitspit_sdk import Bot
from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.bots.packages.gathering import BUILT_IN, WITHOUT_FILES, GatheredBots, names_entries
from referee.bots.packages.names import distinct_names
from referee.common.errors import InputError
from referee.reports.replays.first_difference import FirstDifference, worst_deals
from referee.service.output_paths import new_results_folder
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import ProgressCallback, warner
from referee.service.request import Request, choose_config, playing, require_all
from referee.service.tournaments import play_first_leg
from referee.tournament.formats.trials import filled, plan_trial, variants
from referee.tournament.record import layout
from referee.tournament.record.plan import ComparisonTerms, LegPlan, new_secret
from referee.tournament.standings.comparison import ComparisonTest, Setback
from referee.tournament.standings.remarks import new_less_old, verdict_text
from referee.tournament.standings.standings import Standings
from referee.tournament.standings.statistics.intervals import Gap
from referee.tournament.standings.statistics.sequential import (
    DEFAULT_ERROR,
    DEFAULT_MARGIN,
    DEFAULT_MAX_DEALS,
    SequentialTest,
    Verdict,
)
from referee.tournament.storage.folder import ResultsFolder, check_unused, create_results

_USUAL_FIELD = "greedy"
MOST_DEALS_TO_COMPARE = 100_000


@dataclass(frozen=True)
class Compared:
    comparison: ComparisonTest
    standings: Standings
    worst: list[tuple[Setback, FirstDifference]]

    @property
    def points(self) -> Gap | None:
        """The new bot's less the old one's, where they play a field."""
        return new_less_old(self.standings) if "field" in self.comparison.records else None

    @property
    def more_deals(self) -> int | None:
        return self.comparison.test.deals_to_go if self.comparison.verdict is Verdict.UNDECIDED else None


async def run_gauntlet(
    request: Request, field: Sequence[str], deals: int | None, out: Path | None, on_progress: ProgressCallback
) -> Path:
    """The request's bots are the candidates. Gives the results folder."""
    return await _Trial(request, field, deals, None).play(out, on_progress)


async def compare_bots(
    request: Request,
    field: Sequence[str | Bot],
    margin: float | None,
    max_deals: int | None,
    out: Path | None,
    on_progress: ProgressCallback,
) -> Compared:
    """The request's bots are the new one and the old. With no `out`, nothing is kept."""
    try:
        terms = ComparisonTerms(
            SequentialTest(DEFAULT_MARGIN if margin is None else margin).margin, DEFAULT_ERROR
        )
    except ValueError as error:
        raise InputError(f"{str(error).capitalize()}. For 47% to 53%, pass --margin 0.03.") from None
    if any(isinstance(bot, str) and names_entries(bot) for bot in request.bots):
        raise InputError("compare takes single bots, not a folder of entries. Name one zip in it.")
    if GAMES[game := request.settings.game].seats > 2:
        field = [f"field-{bot}={bot}" if bot in BUILT_IN else bot for bot in field or [_USUAL_FIELD]]
    elif field:
        warner(on_progress)(f"--field has no effect in {game}: the two bots play each other.")
        field = []
    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pitspit-")))
        await _Trial(request, field, max_deals or DEFAULT_MAX_DEALS, terms).play(
            folder, on_progress, out is not None
        )
        with ResultsFolder(folder) as results:
            standings = results.standings()
        assert standings.comparison is not None
        if standings.comparison.is_futile:
            raise InputError(verdict_text(standings.comparison))
        return Compared(
            standings.comparison,
            standings,
            worst_deals(partial(layout.find_replay, folder), standings.comparison),
        )


class _Trial:
    def __init__(
        self, request: Request, field: Sequence[str | Bot], deals: int | None, terms: ComparisonTerms | None
    ) -> None:
        self._request = replace(request, bots=[*request.bots, *field])
        self._candidate_specs, self._deals, self._terms = len(request.bots), deals, terms
        self._secret = new_secret(request.seed)

    async def play(self, out: Path | None, on_progress: ProgressCallback, is_kept: bool = True) -> Path:
        if out is not None:
            check_unused(out)
        request = replace(self._request, outputs=[out] if out else [])
        async with gathered_bots(request, on_progress) as (field, store):
            field = self._screen(field)
            config = choose_config(request, field.entries, store, warner(on_progress))
            async with prepare_bots(field, config, request, on_progress, check_startup=True) as prepared:
                field = prepared.field
                event = self._plan(field, replace(request, settings=config.settings))
                for absent in field.left_out:
                    on_progress(absent)
                out = out or new_results_folder(f"{event.settings.game}-gauntlet")
                create_results(out, event, config, field.left_out)
                if self._terms is not None:
                    _link_the_first_paths(out)
                await play_first_leg(request, prepared, out, on_progress, is_kept)
        return out

    def _screen(self, field: GatheredBots) -> GatheredBots:
        field = playing(self._request.settings.game, field)
        for entry in field.entries:
            if entry.kind in WITHOUT_FILES:
                command = "compare" if self._terms else "gauntlet"
                raise InputError(
                    f"{command} cannot use {entry.kind}, who would see each deal again. Name a bot's files."
                )
        candidates, others = self._parted(field)
        if self._terms is None:
            return self._checked(self._with_variants(field, candidates, others))
        instances = {
            entry.name: copy.deepcopy(field.instances[original.name])
            for entry, original in zip(self._filled(candidates, others), others * self._seats, strict=False)
            if original.name in field.instances
        }
        return self._checked(replace(field, instances={**field.instances, **instances}))

    def _with_variants(
        self, field: GatheredBots, candidates: list[Entry], others: list[Entry]
    ) -> GatheredBots:
        given = self._request.params
        for entry in (entry for entry in others if "," in "".join(given.get(entry.name, {}).values())):
            raise InputError(f"{entry.name} is in the field, and only a candidate can have a list of values.")
        made = [(variant, e.name) for e in candidates for variant in variants(e, given.get(e.name, {}))]
        names = distinct_names([*(e.name for e in others), *(variant.name for variant, _ in made)])[
            len(others) :
        ]
        return replace(
            field,
            entries=[*(replace(e, name=name) for name, (e, _) in zip(names, made, strict=True)), *others],
            origins={
                **field.origins,
                **{n: field.origins[own] for n, (_, own) in zip(names, made, strict=True)},
            },
        )

    def _checked(self, field: GatheredBots) -> GatheredBots:
        """A trial past the limits is refused before anything is built."""
        self._plan(field, self._request)
        return field

    def _plan(self, field: GatheredBots, request: Request) -> LegPlan:
        candidates, others = self._parted(field)
        others = self._filled(candidates, others)
        return plan_trial(
            request.settings, self._secret, candidates, others, self._deals, request.no_clock, self._terms
        )

    def _parted(self, field: GatheredBots) -> tuple[list[Entry], list[Entry]]:
        """The candidates and the rest. Only a folder of entries may lose some of its bots."""
        specs = self._request.bots
        for absent in field.left_out:
            origin = field.origins[absent.name]
            has_others = any(field.origins[entry.name] == origin for entry in field.entries)
            if not (has_others and names_entries(str(specs[origin]))):
                require_all(replace(field, left_out=[absent]))
        candidates = [entry for entry in field.entries if field.origins[entry.name] < self._candidate_specs]
        return candidates, field.entries[len(candidates) :]

    def _filled(self, candidates: list[Entry], others: list[Entry]) -> list[Entry]:
        return others and filled(others, self._seats, [entry.name for entry in candidates])

    @property
    def _seats(self) -> int:
        return GAMES[self._request.settings.game].seats


def _link_the_first_paths(folder: Path) -> None:
    """Where the first release kept a comparison's files, and scripts still look for them."""
    for part, name in ((layout.PUBLIC, layout.REPLAYS), (layout.PRIVATE, layout.LOGS)):
        (folder / part / name).mkdir(parents=True)
        with suppress(PermissionError):  # a disk that has no links
            (folder / name).symlink_to(Path(part, name))
