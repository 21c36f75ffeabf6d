"""Play a contest's ladders: whenever a core is free, give it one rotation of a match.

The ladders of both games share the cores. A free core gets the first of these that exists:

1. a rotation of a new version's match or of one that has waited long, or else a new match for a new version;
2. a rotation of any other match that has begun;
3. a new match (formats/matchmaker.py), unless it is for a slow bot and a slow match is still waiting;
4. a rotation that steps 1 and 2 passed over;
5. another match for a bot that is not quick, and is already in one.

Steps 1 and 2 give the slow matches (`ladder_match`) at most half of the cores. With one core, they pass over
those matches for as long as the last one has played. So the quick bots keep getting games meanwhile.

A practice game goes before all of these or after them, as `practice.playing` decides.

A leg ends when its ladder has nothing left to play. It also ends when it is old, so that its secret is
published. It must first finish its matches. While a long one keeps it open, the other cores play short ones.

The executor is open only while there is something to play, so an idle ladder has no worker processes.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import trio

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.gathering import GatheredBots
from referee.common.errors import Error, unwrap_exception_group
from referee.hosting.contest import Contest
from referee.hosting.database import ContestDatabase
from referee.hosting.ladder import Ladder
from referee.hosting.ladder_keeper import LadderKeeper
from referee.hosting.ladder_match import RunningMatch
from referee.hosting.notices import RETRY_AFTER_FAILURE_S, SetNotice, held_up_text
from referee.hosting.practice.playing import PracticeGames
from referee.hosting.practice.queue import PracticeRun
from referee.hosting.preparation import Preparation
from referee.play.workers.batch import Batch
from referee.play.workers.executor import Executor
from referee.service.preparing import open_executor
from referee.service.progress import ProgressCallback, make_warn
from referee.tournament.formats.matchmaker import Candidate, MatchChoice, urgency
from referee.tournament.formats.time_shares import balances_after

_POLL_S = 0.25
# A leg of this age begins only short matches, and the first ones of new versions.
_OLD_LEG_S = 25 * 60
# A leg of this age begins only short matches, and passes over no slow one.
_OVERDUE_LEG_S = 40 * 60
# New versions may keep coming. A match that has begun gives way to them for only this long at a time.
_MAX_WAIT_S = 30
_BALANCES = "ladder balances"
# A cluster is checked for whether it is safe for zips. Uploads can come at any time, so it must always be.
_ANY_UPLOAD = Entry("every entrant", "", EntryKind.ZIP, "", ())


async def play_ladders(
    contest: Contest, server_cores: Sequence[int], set_notice: SetNotice, on_progress: ProgressCallback
) -> None:
    """Play the contest's ladders until this is cancelled. The ratings are worked out on `server_cores`."""
    with ExitStack() as stack, unwrap_exception_group():
        keepers = [
            stack.enter_context(closing(LadderKeeper(contest, event, server_cores, set_notice, on_progress)))
            for event in contest.events("ladder")
        ]
        async with trio.open_nursery() as nursery:
            for keeper in keepers:
                nursery.start_soon(keeper.publish_forever)
            await _LadderRunner(contest, keepers, set_notice, on_progress).play_forever()


def stored_balances(database: ContestDatabase) -> dict[str, float]:
    """Return how many seconds each entrant is behind their share of the playing time."""
    return database.fact(_BALANCES) or {}


@dataclass(frozen=True)
class _NewMatch:
    """A match that could begin on one of the ladders."""

    keeper: LadderKeeper
    choice: MatchChoice


class _LadderRunner:
    """Shares the cores among the ladders, and keeps each entrant's balance of playing time."""

    def __init__(
        self,
        contest: Contest,
        keepers: list[LadderKeeper],
        set_notice: SetNotice,
        on_progress: ProgressCallback,
    ) -> None:
        self._contest = contest
        self._keepers = keepers
        self._set_notice = set_notice
        self._on_progress = on_progress
        self._balances = stored_balances(contest.database)
        self._preparation = Preparation(set_notice)
        self._practice = PracticeGames(contest, make_warn(on_progress))
        self._batch_ended = trio.Event()
        self._slow_turn_at = 0.0

    async def play_forever(self) -> None:
        """Wait until there is something to play, play it all, and wait again."""
        while True:
            for keeper, ladder in self._open_ladders():
                with keeper.reporting_failure():
                    await keeper.finish_fixed_leg(ladder)
            if self._is_idle():
                await trio.sleep(_POLL_S)
                continue
            contest = self._contest
            bots = GatheredBots([_ANY_UPLOAD])
            config = contest.run_config(next(iter(contest.settings)))
            try:
                async with open_executor(contest.run_options, bots, config, self._on_progress) as executor:
                    self._set_notice("ladders", None)
                    await self._play_until_idle(executor)
            except (Error, OSError) as error:
                self._set_notice("ladders", held_up_text("The ladder", error))
                for keeper in self._keepers:
                    keeper.close_ladder()
                await trio.sleep(RETRY_AFTER_FAILURE_S)

    async def _play_until_idle(self, executor: Executor) -> None:
        self._preparation.forget_builds()
        with unwrap_exception_group():
            async with trio.open_nursery() as nursery:
                while True:
                    self._batch_ended = trio.Event()
                    ladders = list(self._open_ladders())
                    self._preparation.prepare([ladder for _, ladder in ladders], executor, nursery)
                    for keeper, ladder in ladders:
                        with keeper.reporting_failure():
                            self._end_what_is_over(keeper, ladder)
                    while self._running_batches() < executor.cores:
                        if not await self._start_a_batch(executor, nursery):
                            break
                    if self._is_idle():
                        break
                    with trio.move_on_after(_POLL_S):
                        await self._batch_ended.wait()
                nursery.cancel_scope.cancel()

    def _open_ladders(self) -> Iterator[tuple[LadderKeeper, Ladder]]:
        """Yield each ladder that can be used now, after bringing it up to date."""
        for keeper in self._keepers:
            keeper.update()
            if keeper.ladder is not None and keeper.is_usable:
                yield keeper, keeper.ladder

    def _running_batches(self) -> int:
        return self._practice.running_games + sum(keeper.running_batches for keeper in self._keepers)

    def _is_idle(self) -> bool:
        """Say whether nothing is being played, and nothing is left to play."""
        if self._running_batches() or self._practice.entrants_with_games():
            return False
        return not any(self._has_work(keeper) for keeper in self._keepers)

    def _has_work(self, keeper: LadderKeeper) -> bool:
        """Say whether a ladder has an open leg, or a match that could begin once its bots are prepared."""
        with keeper.reporting_failure():
            ladder = keeper.ladder
            if ladder is not None and keeper.is_usable:
                return ladder.has_open_leg or self._wants_a_match(ladder)
        return False

    def _wants_a_match(self, ladder: Ladder) -> bool:
        def may_play(candidate: Candidate) -> bool:
            return not self._preparation.has_failed(ladder.entry(candidate.version))

        return ladder.choose(ladder.candidates(self._balances), may_play) is not None

    def _end_what_is_over(self, keeper: LadderKeeper, ladder: Ladder) -> None:
        """End the matches that are finished or must not go on, and then the leg if it is over."""
        for match in list(keeper.matches):
            for entry in match.entries:
                if self._preparation.has_failed(entry):
                    match.give_up(f"the server could not run {entry.name}")
            if keeper.end_match_if_over(match):
                self._preparation.note_match(match.entries, match.has_failed)
        if not ladder.has_leg or keeper.matches:
            return
        if ladder.leg_age_s > _OLD_LEG_S or not self._wants_a_match(ladder):
            keeper.end_leg(ladder)

    # Choosing what a free core plays

    async def _start_a_batch(self, executor: Executor, nursery: trio.Nursery) -> bool:
        """Start the batch that should be played next. Return False if there is none."""
        for keeper in self._keepers:
            if keeper.has_leg_left_open:
                await keeper.take_leg()
        work = self._next_work(executor.cores)
        if work is None:
            run = self._practice.next_run(self._balances)
        else:
            run = self._practice.run_before_ladder(self._balances, executor.cores)
        if run is not None:
            self._practice.take_core(run)
            nursery.start_soon(self._practise, executor, run, work is not None)
            return True
        if work is None:
            return False
        if isinstance(work, _NewMatch):
            keeper = work.keeper
            if keeper.ladder is not None and not keeper.ladder.has_leg:
                await keeper.take_leg()
                return True  # That took a while, so choose again.
            keeper.begin_match(work.choice)
            return True  # Its first rotation is chosen like any other.
        (keeper,) = (keeper for keeper in self._keepers if work in keeper.matches)
        nursery.start_soon(self._play, executor, keeper, work, work.take_batch())
        return True

    def _next_work(self, cores: int) -> RunningMatch | _NewMatch | None:
        """Return the match that gets the next free core, in the order that this module's docstring gives."""
        matches = [match for keeper in self._keepers if keeper.is_usable for match in keeper.matches]
        waiting = [match for match in matches if match.has_waiting_batch and self._is_prepared(match.entries)]
        waiting.sort(key=lambda match: match.waiting_since)
        is_slow_turn = self._is_slow_turn(matches, cores)
        ready = [match for match in waiting if _is_ready(match, is_slow_turn)]
        for match in ready:
            if _is_urgent(match):
                return match
        new_match = self._best_new_match(allows_second_match=False)
        if new_match is not None and new_match.choice.leader.goes_first:
            return new_match
        if ready:
            return ready[0]
        if new_match is not None and not (waiting and new_match.choice.leader.is_slow):
            return new_match
        if waiting:
            return waiting[0]
        return self._best_new_match(allows_second_match=True)

    def _is_slow_turn(self, matches: Collection[RunningMatch], cores: int) -> bool:
        """Say whether the slow matches have had less than half of the cores."""
        if cores == 1:
            return trio.current_time() >= self._slow_turn_at
        return sum(len(match.running) for match in matches if match.is_slow) < cores // 2

    def _is_prepared(self, entries: Collection[Entry]) -> bool:
        return all(entry.house or self._preparation.is_ready(entry) for entry in entries)

    def _best_new_match(self, allows_second_match: bool) -> _NewMatch | None:
        """Choose a match on each ladder, and return the one whose leader has the best claim."""
        if self._preparation.is_starting:
            return None
        balances = self._expected_balances()
        new_matches = []
        for keeper in self._keepers:
            ladder = keeper.ladder
            if ladder is None or not keeper.is_usable:
                continue
            with keeper.reporting_failure():
                candidates = ladder.candidates(balances)
                choice = ladder.choose(
                    candidates, self._rule_for_players(keeper, ladder, allows_second_match)
                )
                if choice is not None:
                    new_matches.append(_NewMatch(keeper, choice))
        return max(new_matches, key=lambda new_match: urgency(new_match.choice.leader), default=None)

    def _rule_for_players(
        self, keeper: LadderKeeper, ladder: Ladder, allows_second_match: bool
    ) -> Callable[[Candidate], bool]:
        """Return a function that says whether a version may be in a match that begins now."""
        leg_age_s = ladder.leg_age_s
        has_long_match = any(match.is_long for match in keeper.matches)
        in_a_match = keeper.versions_in_matches

        def may_play(candidate: Candidate) -> bool:
            if not self._preparation.is_ready(ladder.entry(candidate.version)):
                return False
            # An old leg should end soon. It takes only matches that will be over before a long one is.
            if leg_age_s > _OLD_LEG_S:
                may_be_short = candidate.is_quick or (candidate.is_untried and leg_age_s < _OVERDUE_LEG_S)
                if not has_long_match or not may_be_short:
                    return False
            # A bot that is not quick plays one match at a time, unless a core would otherwise be idle.
            if candidate.is_quick or candidate.version not in in_a_match:
                return True
            return allows_second_match and not candidate.is_untried

        return may_play

    # Playing, and paying for the time

    async def _play(
        self, executor: Executor, keeper: LadderKeeper, match: RunningMatch, batch: Batch
    ) -> None:
        """Play a batch, and charge its time to the entrants."""
        try:
            with keeper.reporting_failure():
                costs = await match.play(executor, batch)
                if match.is_slow:
                    self._slow_turn_at = trio.current_time() + sum(costs.values())
                self._practice.note_ladder_time(sum(costs.values()))
                self._charge(costs, executor.cores)
        finally:
            self._batch_ended.set()

    async def _practise(self, executor: Executor, run: PracticeRun, keeps_ladder_waiting: bool) -> None:
        """Play a practice run's next game, and charge all its time to the run's entrant."""
        try:
            seconds = await self._practice.play_next_game(executor, run, keeps_ladder_waiting)
            self._charge({run.entrant: seconds}, executor.cores, also_wanting=[run.entrant])
        finally:
            self._batch_ended.set()

    def _charge(self, costs: dict[str, float], cores: int, also_wanting: Sequence[str] = ()) -> None:
        wanting = {*also_wanting, *self._practice.entrants_with_games()}
        everyone = set(wanting)
        for keeper in self._keepers:
            ladder = keeper.ladder
            if ladder is None:
                continue
            in_a_match = keeper.versions_in_matches
            for version, candidate in ladder.candidates(self._balances).items():
                name = ladder.entry(version).name
                everyone.add(name)
                if candidate.games < ladder.terms.ladder_games or version in in_a_match:
                    wanting.add(name)
        self._balances = balances_after(self._balances, costs, wanting, everyone, cores)
        self._contest.database.set_fact(_BALANCES, self._balances)

    def _expected_balances(self) -> dict[str, float]:
        """Return the balances, less what each entrant is expected to pay for the matches that have begun."""
        balances = dict(self._balances)
        for keeper in self._keepers:
            for match in keeper.matches:
                for name, seconds in match.expected_costs().items():
                    balances[name] = balances.get(name, 0.0) - seconds
        return balances


def _is_ready(match: RunningMatch, is_slow_turn: bool) -> bool:
    """Say whether a match that has begun may have a core before any new match does."""
    if match.ladder.leg_age_s > _OVERDUE_LEG_S:
        return True
    if match.has_untried_bot:
        return not match.running  # It may be slow, so it gets one core until that is known.
    return is_slow_turn or not match.is_slow


def _is_urgent(match: RunningMatch) -> bool:
    """Say whether a match that has begun goes before a new version's next match."""
    has_waited_long = trio.current_time() - match.waiting_since > _MAX_WAIT_S
    is_for_new_version = match.goes_first and not match.is_slow
    return is_for_new_version or has_waited_long or match.ladder.leg_age_s > _OLD_LEG_S
