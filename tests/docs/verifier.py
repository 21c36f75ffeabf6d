"""A second verifier of an event's public/ folder, written from the docs alone.

It follows docs/reference/record.md, docs/reference/replays.md and the last section of docs/upgrading.md.
It imports nothing of the referee. If it disagrees with a real folder, correct the docs first, and then
make this file follow them. It does not play games again, or work out intervals, ratings or verdicts.
"""

import gzip
import hashlib
import hmac
import json
from collections import Counter
from dataclasses import dataclass

from pitspit_sdk._wire.referee_pb2 import CAUSE_WITHDRAWN, RULING_FORFEIT
from pitspit_sdk._wire.replay_pb2 import Replay

SEATS = {"pits": 5, "spit": 2}
REASONS = ("void", "disqualified", "replaced", "playoff", "incomplete")
FIRST_LEG_BATCH = 50
VERSION_KEYS = ("name", "author", "kind", "sha256", "games", "house", "params")


def sha256(content):
    """Return the SHA-256 of some bytes, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def replay_path(number):
    """Return the path of a game's replay, relative to public/."""
    return f"replays/{number // 1000:03}/{number:06}.replay"


def version_of(entry):
    """Return the values of an entry that make a new version when one of them changes."""
    return [entry.get(key) for key in VERSION_KEYS]


def seating(listed, deal, rotation):
    """Returns the bots of a table in the order of their seats."""
    seats = len(listed)
    stride = 1 + deal % (seats - 1)
    seated = [None] * seats
    for position, bot in enumerate(listed):
        seated[(stride * position + rotation) % seats] = bot
    return seated


class Leg:
    """One leg's plan, and the games that it fixes."""

    def __init__(self, public, number, game):
        self.number = number
        self.folder = public if number == 1 else public / f"legs/{number:03}"
        self.path = self.folder / ("event.json" if number == 1 else "leg.json")
        self.commitment = sha256(self.path.read_bytes())
        self.plan = json.loads(self.path.read_bytes())
        self.game = game
        self.trial = self.plan.get("trial")
        self.playoff = self.plan.get("playoff")
        self.unplayed = set()
        self.games = list(self._games())

    def fillers(self):
        if not self.playoff:
            return []
        return [entry["name"] for entry in self.plan["entries"][self.playoff["top"] :]]

    def played(self):
        return [game for game in self.games if game.number not in self.unplayed]

    def _games(self):
        number = self.plan.get("first_game", 0)
        for table, position, deal in self._deals():
            listed = [self.plan["entries"][index] for index in self.plan["tables"][table]]
            game_id = 1 + self._position_in_batch(position)
            key = self._key(table, deal)
            for rotation in range(SEATS[self.game]):
                yield Game(self, number, table, deal, rotation, game_id, key, listed)
                number += 1

    def _deals(self):
        """Lists each deal's table, position at that table and number, in the order of their games."""
        deals = []
        for table in range(len(self.plan["tables"])):
            numbers = range(self.plan["deals"]) if self.number == 1 else self.plan["slots"][table]
            deals += [(table, position, deal) for position, deal in enumerate(numbers)]
        if self.trial:
            deals.sort(key=lambda item: (item[2], item[0]))
        return deals

    def _position_in_batch(self, position):
        first_batches = self.trial["first_batches"] if self.trial else []
        for size in first_batches:
            if position < size:
                return position
            position -= size
        return position % self.plan.get("deals_per_batch", FIRST_LEG_BATCH)

    def _key(self, table, deal):
        if self.trial:
            table %= self.trial["lineups"]
        label = f"{self.game}/table/{table}/deal/{deal}"
        return hmac.digest(bytes.fromhex(self.plan["secret"]), label.encode(), "sha512")[:32]


@dataclass
class Game:
    """One game that a plan fixes, whether or not it was played."""

    leg: Leg
    number: int
    table: int
    deal: int
    rotation: int
    game_id: int
    key: bytes
    listed: list
    """The entries of its table, in the plan's order."""

    @property
    def names(self):
        return [entry["name"] for entry in self.listed]

    @property
    def rotations(self):
        """The numbers of all the games of its deal."""
        first = self.number - self.rotation
        return range(first, first + len(self.listed))


class Record:
    """The state of an event at the end of its chain."""

    def __init__(self, public):
        self.public = public
        self.event = json.loads((public / "event.json").read_bytes())
        self.legs = []
        self.roster = []
        self.out = set()
        self.removed = set()
        self.spared = set()
        self.void = set()
        self.last_entry = {}
        self.last_position = {}
        self.started_in = {}
        self.arrivals = {}
        """By leg, its newcomers and its new versions."""
        lines = read_chain(public)
        ended_legs = [line["kind"] for line in lines].count("end")
        for line in lines:
            if line["kind"] == "leg" and len(self.legs) < ended_legs:
                self._begin_leg(line)
            elif line["kind"] == "end":
                self._end_leg(line)
            elif line["kind"] == "disqualification":
                self._disqualify(line)
            elif line["kind"] == "removal":
                self.out.add(line["bot"])
                self.removed.add(line["bot"])
            elif line["kind"] == "undoing":
                self._undo(line["bot"])
            elif line["kind"] == "void":
                self.void.update(line["games"])

    def names(self):
        return [entry["name"] for entry in self.roster]

    def played(self):
        return [game for leg in self.legs for game in leg.played()]

    def reasons(self, game):
        """Lists every reason that applies to a game. The first is the one that the standings give."""
        if game.leg.trial:
            return []
        reasons = []
        if self.void.intersection(game.rotations):
            reasons.append("void")
        for name in self._absent_bots(game):
            if name in self.out and self.started_in[name] <= game.leg.number:
                reasons.append("removed" if name in self.removed else "disqualified")
            else:
                reasons.append("replaced")
        if game.leg.playoff:
            reasons.append("playoff")
        if game.leg.unplayed.intersection(game.rotations):
            reasons.append("incomplete")
        return reasons

    def _absent_bots(self, game):
        return [name for name in game.names if self._is_absent(name, game.leg)]

    def _is_absent(self, name, leg):
        if leg.number == 1 and name in self.spared:
            return False
        if name in self.out:
            return True
        if name in leg.fillers():
            return False
        return self.started_in[name] > leg.number or name not in self.names()

    def _begin_leg(self, line):
        leg = Leg(self.public, len(self.legs) + 1, self.event["game"])
        assert leg.commitment == line["commitment"]
        if self.legs:
            assert leg.plan["leg"] == leg.number
            assert leg.plan["previous"] == line["previous"]
            assert leg.plan["first_game"] == self.legs[-1].games[-1].number + 1
        self.legs.append(leg)
        self.arrivals[leg.number] = {"newcomers": [], "new_versions": []}
        if leg.playoff:
            return
        entrants = [entry["name"] for entry in self.roster if not entry["house"]]
        versions = [version_of(entry) for entry in self.roster]
        for position, entry in enumerate(leg.plan["entries"]):
            name = entry["name"]
            if version_of(entry) not in versions:
                self.started_in[name] = leg.number
                self.arrivals[leg.number]["new_versions" if name in entrants else "newcomers"].append(name)
            self.last_entry[name] = entry
            self.last_position[name] = position
        assert len(leg.plan["entries"]) >= len(self.roster)
        self.roster = list(leg.plan["entries"])

    def _end_leg(self, line):
        leg = self.legs[-1]
        assert sha256((leg.folder / "manifest.txt").read_bytes()) == line["digest"]
        for gap in line["unplayed"]:
            leg.unplayed.update(range(gap["first"], gap["last"] + 1))
        can_have_a_verdict = leg.playoff or (leg.trial and leg.trial["comparison"])
        for game in leg.games:
            if game.number in leg.unplayed:
                assert can_have_a_verdict or self._absent_bots(game), f"game {game.number} was dropped"

    def _disqualify(self, line):
        self.out.add(line["bot"])
        if line["rule"] != 1:
            return
        still_playing = set()
        for game in self.legs[0].games:
            if self.out.isdisjoint(game.names):
                still_playing.update(game.names)
        without_a_table = set(self.names()) - self.out - still_playing
        self.spared = set(self.out) if without_a_table else set()

    def _undo(self, name):
        self.out.remove(name)
        self.spared.discard(name)
        if name in self.names() or name not in self.last_entry:
            return
        house_positions = [position for position, entry in enumerate(self.roster) if entry["house"]]
        if not house_positions:
            self.last_position[name] = len(self.roster)
            self.roster.append(self.last_entry[name])
            return
        if self.last_position[name] not in house_positions:
            self.last_position[name] = house_positions[-1]
        self.roster[self.last_position[name]] = self.last_entry[name]


def read_chain(public):
    """Returns the chain's lines as objects, after checking that each names the hash of the one before."""
    if not (public / "chain.jsonl").exists():
        return first_release_chain(public)
    lines = []
    previous = None
    for text in (public / "chain.jsonl").read_bytes().splitlines():
        lines.append(json.loads(text))
        assert lines[-1]["previous"] == previous
        previous = sha256(text)
    assert read_standings(public)["head"] == previous
    return lines


def first_release_chain(public):
    """Return the lines that stand for the chain of a folder that has none."""
    lines = [
        {"kind": "leg", "commitment": (public / "commitment.txt").read_text().strip()},
        {"kind": "end", "digest": sha256((public / "manifest.txt").read_bytes()), "unplayed": []},
    ]
    for item in read_standings(public)["disqualified"]:
        lines.append({"kind": "disqualification", "bot": item["bot"], "rule": 1})
    return lines


def read_standings(public):
    """Return the published standings."""
    return json.loads((public / "standings.json").read_bytes())


def verify(public):
    """Checks the folder against the docs, and returns its record. Raises AssertionError if they differ."""
    record = Record(public)
    for leg in record.legs:
        check_manifest(public, leg)
    present = {path.relative_to(public).as_posix() for path in public.rglob("*.replay")}
    assert present == {replay_path(game.number) for game in record.played()}
    replays = {}
    for game in record.played():
        content = (public / replay_path(game.number)).read_bytes()
        replays[game.number] = Replay.FromString(gzip.decompress(content))
        check_replay(record.event, game, replays[game.number])
    check_withdrawals(record, replays)
    standings = read_standings(public)
    check_rows(record, replays, standings)
    check_totals(record, standings)
    return record


def check_manifest(public, leg):
    """Assert that a leg's manifest lists its plan and its replays, with their hashes."""
    paths = [leg.path.relative_to(public).as_posix()]
    paths += [replay_path(game.number) for game in leg.played()]
    expected = [f"{sha256((public / path).read_bytes())}  {path}" for path in paths]
    assert (leg.folder / "manifest.txt").read_text().splitlines() == expected


def check_replay(event, game, replay):
    """Assert that a replay has the numbers, key and seats that the plan gives its game."""
    where = f"game {game.number}"
    place = replay.place
    assert replay.commitment == game.leg.commitment, where
    assert (place.game, place.table, place.deal) == (game.number, game.table, game.deal), where
    assert (place.rotation, replay.game_id, replay.key) == (game.rotation, game.game_id, game.key), where
    for seat, entry in zip(replay.seats, seating(game.listed, game.deal, game.rotation), strict=True):
        assert (seat.name, seat.sha256, seat.house) == (entry["name"], entry["sha256"], entry["house"]), where
        assert dict(seat.params) == entry.get("params", {}), where
        assert seat.unclocked == (event["unclocked"] or entry["kind"] == "human"), where


def check_withdrawals(record, replays):
    """Assert that a bot was withdrawn only after three forfeits in a row in one batch."""
    forfeits_in_a_row = Counter()
    for game in record.played():
        replay = replays[game.number]
        causes = {entry.seat: entry.cause for entry in replay.entries if entry.ruling == RULING_FORFEIT}
        for number, seat in enumerate(replay.seats):
            bot = game.leg.number, game.table, game.rotation, seat.name
            if game.game_id == 1:
                forfeits_in_a_row[bot] = 0
            if causes.get(number) == CAUSE_WITHDRAWN:
                assert forfeits_in_a_row[bot] >= 3, f"game {game.number}"
            forfeits_in_a_row[bot] = forfeits_in_a_row[bot] + 1 if number in causes else 0


def check_rows(record, replays, standings):
    """Assert that each bot's games and score in the standings follow from the games that count."""
    names = [name for name in record.names() if name not in record.out]
    if "trial" in record.event:
        names = names[: record.event["trial"]["candidates"]]
    scores = {name: [] for name in names}
    for game in record.played():
        if record.reasons(game):
            continue
        replay = replays[game.number]
        for seat, score in zip(replay.seats, replay.scores, strict=True):
            if seat.name in scores:
                scores[seat.name].append(score)
    expected = {name: (len(own), sum(own) / max(1, len(own))) for name, own in scores.items()}
    published = {row["bot"]: (row["games"], row["score"]) for row in standings["standings"]}
    assert published == expected, f"the rows are {published}, and the docs give {expected}"


def check_totals(record, standings):
    """Assert that the standings' totals and legs follow from the record."""
    assert standings["games"] == len(record.played())
    assert {item["bot"] for item in standings["disqualified"]} == record.out - record.removed
    assert {item["bot"] for item in standings.get("removed", [])} == record.removed
    if "head" not in standings:  # the first release wrote none of the keys below
        return
    expected = dict.fromkeys(REASONS, 0)
    if record.removed:
        expected["removed"] = 0
    for game in record.played():
        if reasons := record.reasons(game):
            expected[reasons[0]] += 1
    published = standings["games_uncounted"]
    assert published == expected, f"the uncounted games are {published}, and the docs give {expected}"
    for item, leg in zip(standings["legs"], record.legs, strict=True):
        assert (item["first_game"], item["games"]) == (leg.games[0].number, len(leg.played()))
        assert item["newcomers"] == record.arrivals[leg.number]["newcomers"]
        assert item["new_versions"] == record.arrivals[leg.number]["new_versions"]
