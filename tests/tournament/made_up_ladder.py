"""A ladder's real results folder, whose games are made up and have no replays."""

from dataclasses import replace

from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import RunConfig
from referee.games.settings.resolving import resolve
from referee.service import ladders
from referee.tournament.record.chain import Disqualification, Undoing, Void
from referee.tournament.record.ladder import EndedMatch
from referee.tournament.record.leg_files import match_plan, new_event
from referee.tournament.record.plan import new_secret
from referee.tournament.standings.ladder import recompute_standings
from referee.tournament.standings.voiding import games_of_deal
from referee.tournament.storage.creating import create_results
from referee.tournament.storage.folder import ResultsFolder
from tests.tournament.made_up import AT, made_up_game


def version_of(name, upload=1):
    """Make the entry of a version that has no files."""
    return Entry(name, "", "external", f"{upload:064}", ("pits", "spit"), upload=upload)


def new_ladder(folder, game, entries, store=None):
    """Create a ladder's folder, and return it opened."""
    settings = resolve(game)
    plan = new_event(settings, new_secret(None), entries, tables=[], deals=1)
    create_results(folder, plan, RunConfig(settings, sandbox=True, store=store or folder), [], "Ladder")
    ladders.make_ladder(folder)
    return MadeUpLadder(ResultsFolder(folder, writable=True))


class MadeUpLadder:
    """Changes a ladder in the ways that a host and its organiser do."""

    def __init__(self, results):
        self.results = results

    def enter(self, *entries, store=None):
        ladders.enter_versions(self.results, entries, store or self.results.folder)

    def play(self, entries, deals, score_of, played=None, faults=()):
        """Play a match. With `played`, only that many of its games are played. The first has `faults`."""
        results = self.results
        if results.record().open_ladder_leg is None:
            ladders.begin_leg(results)
        record = results.record()
        opened = ladders.begin_match(results, [record.version_numbers[entry] for entry in entries], deals)
        numbers = opened.match.numbers
        games = [made_up_game(opened.plan, number, score_of) for number in numbers[:played]]
        if games:
            games[0] = replace(games[0], faults=tuple(faults))
        hashes = ["0" * 64] * len(games) + [None] * (len(numbers) - len(games))
        ended = EndedMatch(
            **vars(opened.match), replays=tuple(hashes), unfinished=None if all(hashes) else "so"
        )
        results.ladder.end_match(record, opened.plan, ended, games)

    def end_leg(self):
        ladders.end_leg(self.results)

    def disqualify(self, bot):
        self._rule(Disqualification(bot=bot, reason="copied", at=AT))

    def undo(self, bot):
        self._rule(Undoing(bot=bot, reason="a mistake", at=AT))

    def void(self, game):
        self._rule(Void(games=tuple(games_of_deal(self.results.standings(), game)), reason="a stall", at=AT))

    def _rule(self, ruling):
        self.results.append(self.results.record(), ruling)

    def rows(self):
        return {row.bot: row for row in self.results.standings().rows}

    def recomputed(self):
        """Work out the standings from all the games, without the running totals."""
        record = self.results.record()
        plans = []
        for leg in record.ladder_legs:
            plans += [match_plan(record, leg, b"", match) for match in self.results.ladder.ended_matches(leg)]
        summaries = {summary.game: summary for summary in self.results.database.summaries()}
        return recompute_standings(record, plans, summaries)
