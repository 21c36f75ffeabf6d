"""What a long history costs a ladder. Its games are made up, and go through the real storage."""

import time
from dataclasses import replace
from random import Random
from statistics import median

import psutil
import trio

from referee.bots.packages.gathering import gather
from referee.hosting import people, uploads
from referee.hosting.contest import ContestEvent
from referee.hosting.contest_file import ContestFile
from referee.hosting.ladder import Ladder
from referee.hosting.startup import open_contest
from referee.play.checking.report import CheckReport
from referee.play.workers.cluster.access import ClusterAccess
from referee.play.workers.played_game import PlayedGame
from referee.service.publishing import publish
from tests.benchmarks.harness import Figure
from tests.commands import pitspit
from tests.hosting.hosted import Hosted, until
from tests.tournament.made_up import made_up_game
from tests.tournament.made_up_ladder import new_ladder

FILE = "game = {game}\n[contest]\nladder_games = 100000\nladder_deals = 4\n"
ENTRANTS = 100
VERSIONS = 2000
GAMES = 800_000
GAMES_PER_MATCH = 40
VERSIONS_PER_LEG = 10
_WATCH_S = 60


def long_history(game, scratch):
    """A ladder of 2,000 versions and 800,000 games, against one with the same entrants and no games."""
    match_ms = {}
    for name, versions, games in (("empty", ENTRANTS, 0), ("long", VERSIONS, GAMES)):
        folder = scratch / name
        folder.mkdir()
        (folder / "cup.toml").write_text(FILE.format(game=f'"{game}"'))
        by_game = ContestFile(folder / "cup.toml").by_game
        with open_contest(by_game, folder / "cup", "", None, ClusterAccess()) as contest:
            _make_history(contest, game, versions, games)
            match_ms[name] = trio.run(_time_matches, contest, game)
    ratio = match_ms["long"] / match_ms["empty"]
    measured = f"{match_ms['long']:.0f} ms against {match_ms['empty']:.0f} ms, {ratio:.2f} times"
    yield Figure("choosing and recording a match", measured, "2 times", ratio <= 2)
    yield from _host(scratch / "long", game)


def _make_history(contest, game, versions, games):
    """Accept this many uploads, and after each one play its share of the games."""
    random = Random(1)
    names = [f"entrant{number}" for number in range(ENTRANTS)]
    people.invite(contest.database, names, replacing=True)
    (bot,) = gather(["greedy"], contest.store).entries
    strengths = {}

    def accept(name):
        with contest.database.changing() as connection:
            upload = uploads.add_upload(
                connection, entrant=name, file_name="bot.py", sha256=bot.sha256, size=1, arrived=time.time()
            )
        entry = replace(bot, name=name, upload=upload.id)
        uploads.finish_check(contest.database, upload, CheckReport(name), "", entry)
        strengths[name] = random.gauss(0, 0.1)
        return entry

    def score_of(fixture, name):
        return float(random.random() < 0.5 + strengths[name])

    first_versions = [accept(name) for name in names]
    ladder = new_ladder(contest.folder / f"ladder-{game}", game, first_versions, contest.store)
    with ladder.results as results, results.exclusive_run():
        seats = results.event.seats
        for version in range(versions):
            if version < ENTRANTS:
                leader = first_versions[version]
            else:
                leader = accept(random.choice(names))
                ladder.enter(leader, store=contest.store)
            rivals = [entry for entry in results.record().roster if entry != leader]
            for _ in range(games // versions // GAMES_PER_MATCH):
                ladder.play([leader, *random.sample(rivals, seats - 1)], GAMES_PER_MATCH // seats, score_of)
            if version % VERSIONS_PER_LEG == VERSIONS_PER_LEG - 1:
                ladder.end_leg()
        publish(results)


async def _time_matches(contest, game):
    """Return the median milliseconds that a match of four deals costs, apart from playing its games."""
    ladder = Ladder(contest, ContestEvent("ladder", game))
    ladder.take_leg()
    times = []
    for _ in range(41):
        started = time.perf_counter()
        ladder.enter_versions()
        choice = ladder.choose(ladder.candidates({}), lambda candidate: True)
        match = ladder.begin_match(replace(choice, deals=4))
        for number in match.match.numbers:
            ladder.store_game(match, PlayedGame(bytes(5000), made_up_game(match.plan, number), {}))
        ladder.store_speeds(match, dict.fromkeys(match.plan.names(0), 0.1))
        ladder.end_match(match, None)
        times.append(time.perf_counter() - started)
    ladder.close()
    return median(times) * 1000


def _host(folder, game):
    """Start `host` on the long ladder, and watch it while it plays real games."""
    hosted = Hosted(folder, file=FILE, game=f'"{game}"')
    ladder = hosted.dir / f"ladder-{game}"
    started = time.monotonic()
    hosted.start()
    try:
        until(lambda: any(ladder.glob("private/replays/*/*.replay")))
        seconds = time.monotonic() - started
        yield Figure("from the start to the end of the first game", f"{seconds:.1f} s", "10 s", seconds <= 10)
        yield from _watch(hosted)
        for what, arguments in (
            ("void", hosted.games_of("entrant1", game)[:1]),
            ("disqualify", ["entrant0"]),
        ):
            started = time.monotonic()
            head = hosted.ladder(game)["head"]
            pitspit(what, ladder, *arguments, "--reason", "A benchmark.")
            until(lambda head=head: hosted.ladder(game)["head"] != head)
            yield Figure(f"from `{what}` to new standings on the site", f"{time.monotonic() - started:.1f} s")
    finally:
        hosted.stop()


def _watch(hosted):
    server = psutil.Process(hosted.process.pid)
    runner = next(child for child in server.children() if child.children())
    times = {"/": [], "/api/standings": []}
    most_mb = 0
    end = time.monotonic() + _WATCH_S
    while time.monotonic() < end:
        for path, seconds in times.items():
            started = time.perf_counter()
            assert hosted.ask(path).status == 200
            seconds.append(time.perf_counter() - started)
        most_mb = max(most_mb, (server.memory_info().rss + runner.memory_info().rss) / 1e6)
        time.sleep(0.25)
    for path, seconds in times.items():
        measured = f"median {median(seconds):.3f} s, slowest {max(seconds):.3f} s of {len(seconds)}"
        yield Figure(path, measured, "0.2 s", median(seconds) <= 0.2)
    yield Figure(
        "most memory of the server and the playing process", f"{most_mb:.0f} MB", "500 MB", most_mb <= 500
    )
