"""How soon a new bot gets its games on a busy ladder, and how well the ladder uses its core."""

import time
from statistics import mean, median

from referee.tournament.storage.folder import ResultsFolder
from tests.benchmarks.harness import Figure
from tests.hosting.hosted import hosting

FILE = "game = {game}\nbots = {bots}\n[contest]\n"
SLOW_BOT = """
import time
from pitspit import bots
from pitspit_sdk import run

class Slow(bots.Greedy):
    def spit(self, turn):
        time.sleep(0.9)
        return super().spit(turn)

    def pits(self, turn):
        time.sleep(0.9)
        return super().pits(turn)

run(Slow())
"""
UPLOADS = 5
GAMES_AWAITED = {"spit": 20, "pits": 10}
_PAUSE_S = 20
_POLL_S = 0.5


def first_games(game, scratch):
    """Five quick bots are uploaded, one after another, to a ladder of 27 quick bots and 3 slow ones."""
    (scratch / "slow.py").write_text(SLOW_BOT)
    field = [f"quick{number}=greedy" for number in range(27)] + [
        f"slow{number}=slow.py" for number in range(3)
    ]
    with hosting(scratch, file=FILE, game=f'"{game}"', bots=str(field)) as hosted:
        names = [f"entrant{number}" for number in range(UPLOADS)]
        hosted.invite(*names)
        folder = hosted.dir / f"ladder-{game}"
        started = _wait_for(lambda: any(folder.glob("private/logs/*")))
        waits = []
        for name in names:
            time.sleep(_PAUSE_S)
            upload = hosted.enter(name)["id"]
            passed = time.monotonic()

            def has_its_games(name=name, upload=upload):
                results = hosted.ask(f"/api/uploads/{upload}", name).json["ladder"]
                return game in results and results[game]["games"] >= GAMES_AWAITED[game]

            waits.append(_wait_for(has_its_games) - passed)
        seconds = time.monotonic() - started
    each = ", ".join(f"{wait:.0f}" for wait in waits)
    what = f"from a passed check to game {GAMES_AWAITED[game]}"
    measured = f"median {median(waits):.0f} s, of {each}"
    yield Figure(what, measured, "90 s", median(waits) <= 90) if game == "spit" else Figure(what, measured)
    yield from _use_of_the_core(folder, seconds)


def _use_of_the_core(folder, seconds):
    """Say how much of this time went into games. Some version wanted games for all of it."""
    with ResultsFolder(folder) as results:
        games = results.database.summaries()
        seats = results.event.seats
        first_deals = {
            match.first_game // seats
            for match in results.ladder.ended_matches(results.record().ladder_legs[0])
        }
    slow_games = [game for game in games if any(seat.bot.startswith("slow") for seat in game.seats)]
    quick_games = [game for game in games if game not in slow_games]
    share = _seconds_in(games) / seconds
    yield Figure(
        "the core's time in games", f"{share:.0%} of {seconds:.0f} s, {len(games)} games", "70%", share >= 0.7
    )
    quick_seconds = seconds - _seconds_in(slow_games)
    yield Figure("the same outside the slow bots' games", f"{_seconds_in(quick_games) / quick_seconds:.0%}")
    # The first game of a batch also starts the bots' processes.
    usual_s = mean(
        game.load.elapsed_us / 1e6 for game in quick_games if game.game // seats not in first_deals
    )
    yield Figure("and without starting processes", f"{usual_s * len(quick_games) / quick_seconds:.0%}")


def _seconds_in(games):
    return sum(game.load.elapsed_us for game in games) / 1e6


def _wait_for(condition):
    """Wait until the condition holds, and return the time."""
    while not condition():
        time.sleep(_POLL_S)
    return time.monotonic()
