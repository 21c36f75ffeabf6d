"""A contest of 30 real bots with everything that goes wrong in one. Is anything lost?"""

import io
import signal
import time
import zipfile
from random import Random

from referee.common.files import file_sha256
from referee.tournament.standings.export import standings_json
from referee.tournament.storage.reading import read_folder, read_public
from tests.benchmarks.harness import Figure
from tests.benchmarks.ladder import SLOW_BOT
from tests.commands import pitspit, pitspit_json
from tests.hosting.hosted import hosting, until
from tests.play.workers.clusters import Dask

FILE = """
game = ["spit", "pits"]
bots = ["lookahead"]
rules.rounds = 2
rules.max_layouts = 3
sandbox.read_only = ["gates"]
[contest]
uploads_per_day = 100
"""
# It passes its check, and hangs once its gate file exists.
HANGING_BOT = SLOW_BOT.replace("time.sleep(0.9)", "time.sleep(1000 * os.path.exists(GATE))").replace(
    "import time", "import os, time"
)
GAMES = ("spit", "pits")


def on_this_machine(scratch):
    yield from _soak(scratch, minutes=30, entrants=30)


def on_a_cluster(scratch):
    with Dask(scratch) as dask:
        dask.add_workers()
        yield from _soak(scratch, 5, 8, "--cluster", dask.address, "--insecure-cluster")


def _soak(scratch, minutes, entrants, *flags):
    with hosting(scratch, *flags, file=FILE) as hosted:
        contest = _TroubledContest(hosted, entrants)
        started = time.monotonic()
        # Each trouble comes at this share of the time.
        troubles = [
            (0.2, contest.kill),
            (0.3, contest.void),
            (0.4, contest.disqualify),
            (0.5, contest.kill),
            (0.6, contest.appeal),
            (0.7, contest.undo),
            (0.8, contest.kill),
            (0.9, contest.verify),
            (1.0, contest.verify),
        ]
        for share, trouble in troubles:
            while time.monotonic() < started + share * minutes * 60:
                contest.upload_or_go_back()
                time.sleep(minutes)
            trouble()
        yield from contest.figures_from_the_site()
    yield from contest.figures_from_the_folder()


class _TroubledContest:
    def __init__(self, hosted, entrants):
        self._hosted = hosted
        self._random = Random(1)
        self._names = [f"entrant{number}" for number in range(entrants - 2)]
        self._receipts = {}
        self._replays_at_kills = {}
        self._ruling_seconds = []
        hosted.invite("stuck", "slow", "hanging", *self._names)
        self._upload("stuck", _stuck_zip(), "bot.zip")
        self._upload("slow", SLOW_BOT)
        hanging = self._upload("hanging", HANGING_BOT.replace("GATE", repr(str(hosted.gate("hanging")))))
        for name in self._names:
            self._upload(name, hosted.bot(name, self._random.choice(["Greedy", "Random", "Lookahead"])))
        assert hosted.checked("hanging", hanging)["status"] == "passed"
        hosted.gate("hanging").touch()

    def _upload(self, name, content, file_name="bot.py"):
        answer = self._hosted.upload(name, content, file_name)
        assert answer.status in (201, 429), answer.text
        if answer.status == 201:
            self._receipts[answer.json["id"]] = name
            return answer.json["id"]
        return None

    def _folder(self, game="spit"):
        return self._hosted.dir / f"ladder-{game}"

    def upload_or_go_back(self):
        name = self._random.choice(self._names[1:])
        if self._random.random() < 0.25:
            first_upload = min(upload for upload, owner in self._receipts.items() if owner == name)
            self._hosted.ask(f"/uploads/{first_upload}/choose", name, {})
        else:
            kind = self._random.choice(["Greedy", "Random", "Lookahead"])
            self._upload(name, self._hosted.bot(name, kind) + f"# {self._random.random()}\n")

    def kill(self):
        self._hosted.stop(signal.SIGKILL)
        for game in GAMES:
            for path in self._folder(game).glob("*/replays/*/*.replay"):
                self._replays_at_kills[game, path.name] = file_sha256(path)
        self._hosted.start()

    def _timing_ruling(self, rule):
        rulings = len(self._hosted.ladder()["rulings"])
        started = time.monotonic()
        rule()
        until(lambda: len(self._hosted.ladder()["rulings"]) > rulings)
        self._ruling_seconds.append(time.monotonic() - started)

    def _game_that_counts(self, name):
        uncounted = read_folder(self._folder()).standings.uncounted
        return next(game for game in self._hosted.games_of(name) if game not in uncounted)

    def void(self):
        game = self._game_that_counts("lookahead")
        self._timing_ruling(lambda: pitspit("void", self._folder(), game, "--reason", "A stall."))

    def disqualify(self):
        self._timing_ruling(
            lambda: pitspit("disqualify", self._folder(), self._names[0], "--reason", "Copied.")
        )

    def undo(self):
        arguments = self._names[0], "--undo", "--reason", "A mistake."
        self._timing_ruling(lambda: pitspit("disqualify", self._folder(), *arguments))

    def appeal(self):
        rows = [row for row in self._hosted.ladder()["standings"] if row["bot"] in self._names]
        name = max(rows, key=lambda row: row["games"])["bot"]
        appeal = {"event": "ladder-spit", "game": self._game_that_counts(name), "text": "It stalled."}
        assert self._hosted.ask("/me/appeals", name, appeal).status == 303
        answer = {"verdict": "uphold", "reason": "It did."}
        self._timing_ruling(lambda: self._hosted.ask("/organiser/appeals/1", "organiser", answer))

    def verify(self):
        """Verify a ladder while it is playing."""
        pitspit("replay", "verify", self._folder("pits") / "public")

    def figures_from_the_site(self):
        hosted = self._hosted
        found = {
            upload: hosted.ask(f"/api/uploads/{upload}", name).json for upload, name in self._receipts.items()
        }
        passed = sum(upload["status"] == "passed" for upload in found.values())
        failed = [self._receipts[number] for number, upload in found.items() if upload["status"] == "failed"]
        yield Figure(
            "uploads",
            f"{len(found)} taken, {passed} passed, failed: {failed}",
            "only stuck fails",
            set(failed) <= {"stuck"},
        )
        suspended = set()
        for number, upload in found.items():
            suspended.update(
                (self._receipts[number], game)
                for game, result in upload["ladder"].items()
                if result["suspended"]
            )
        yield Figure(
            "suspended",
            str(sorted(suspended)),
            "only hanging",
            {name for name, _ in suspended} == {"hanging"},
        )
        yield Figure(
            "the slowest of 4 rulings, until the site showed it", f"{max(self._ruling_seconds):.1f} s"
        )

    def figures_from_the_folder(self):
        lost = 0
        for (game, name), sha256 in self._replays_at_kills.items():
            path = self._folder(game) / "public/replays" / name[:3] / name
            lost += not path.exists() or file_sha256(path) != sha256
        yield Figure(
            "games lost or changed by three kills", f"{lost} of {len(self._replays_at_kills)}", "0", lost == 0
        )
        for game in GAMES:
            verified = pitspit_json("replay", "verify", self._folder(game))
            stored = read_folder(self._folder(game)).standings
            is_equal = standings_json(stored) == standings_json(read_public(self._folder(game)).standings)
            slow_games = len(stored.summaries.of_bot("slow"))
            measured = (
                f"{verified['games']:,} games verified ({slow_games} with the slow bot), "
                f"{verified['legs']} legs, {len(stored.record.versions)} versions, "
                f"{verified['unfinished_matches']} unfinished matches"
            )
            yield Figure(game, measured, "stored standings equal those from public/", is_equal)


def _stuck_zip():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("bot.toml", 'run = "python bot.py"\nbuild = "sleep 100000"\n')
        archive.writestr("bot.py", "")
    return content.getvalue()
