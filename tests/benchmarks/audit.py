"""How often the audit flags honest and colluding bots, and how long it takes. See docs/reference/audit.md."""

import resource
import shutil
import subprocess
import time
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import fmean

from referee.games.pits.favours import FAVOURS
from referee.tournament.standings.audit.auditor import Auditor
from referee.tournament.standings.audit.histories import Histories
from tests.audit.events import play_tournament
from tests.benchmarks.audit_events import colluding_events, colluding_events_of_20, honest_events
from tests.benchmarks.harness import Figure, on_cores
from tests.commands import COMMAND

PAIR = ("helper", "partner")
EVENTS_BY_HELPER = {
    "sparer": 20,
    "half-of-moves-sparer": 8,
    "half-of-games-sparer": 8,
    "card-giver": 5,
    "low-leader": 5,
    "endgame-helper": 5,
    "way-clearer": 5,
}
TIMED_FIELD = {
    "helper": "sparer",
    "partner": "signaller",
    "greedy": "greedy",
    "random": "random",
    "hoarder": "hoarder",
}


class PlayedEvent:
    """An event whose replays are read once, so that parts of it can be audited cheaply."""

    def __init__(self, event, scratch):
        self.replays = list(event.replays(scratch))
        chances = {replay.position.game: list(FAVOURS.find_chances(replay)) for replay in self.replays}
        self._favours = replace(FAVOURS, find_chances=lambda replay: iter(chances[replay.position.game]))

    def audit(self, deals=None):
        """Audit the whole event, or these deals of each table. Return the flagged pairs by their names."""
        histories = Histories(self._favours)
        for replay in self.replays:
            if deals is None or replay.position.deal in deals:
                histories.add(replay)
        return {(pair.helper, pair.helped): pair for pair in Auditor(histories).flagged_pairs()}

    def audit_parts(self, deals_in_event, deals_in_part):
        """Cut the event into parts that share no deal, and audit each one."""
        starts = range(0, deals_in_event - deals_in_part + 1, deals_in_part)
        return [self.audit(range(start, start + deals_in_part)) for start in starts]


def flags(scratch):
    yield from _honest(scratch, size=5, deals=20, count=40, deals_in_part=4)
    yield from _honest(scratch, size=5, deals=200, count=3, deals_in_part=None)
    yield from _honest(scratch, size=20, deals=4, count=10, deals_in_part=1)
    for helper, count in EVENTS_BY_HELPER.items():
        yield from _colluding(scratch, helper, count)
    audits = [PlayedEvent(event, scratch).audit() for event in colluding_events_of_20(2)]
    yield Figure("sparer among 20 bots, 800 games", _caught(audits))


def _honest(scratch, size, deals, count, deals_in_part):
    audits = []
    part_audits = []
    for event in honest_events(size, deals, count):
        played = PlayedEvent(event, scratch)
        audits.append(played.audit())
        if deals_in_part:
            part_audits += played.audit_parts(deals, deals_in_part)
    yield _false_alarms(f"honest field of {size}, {len(played.replays):,} games", audits)
    if deals_in_part:
        games = len(played.replays) * deals_in_part // deals
        yield _false_alarms(f"  the same games, in parts of {games}", part_audits)


def _false_alarms(what, audits):
    flagged = sum(map(bool, audits))
    value = f"{flagged} of {len(audits)} have a flagged pair"
    return Figure(what, value, "at most 5%", flagged <= 0.05 * len(audits))


def _colluding(scratch, helper, count):
    audits = defaultdict(list)
    scores = defaultdict(list)
    for event in colluding_events(helper, count):
        played = PlayedEvent(event, scratch)
        audits[150].append(played.audit())
        for deals in (8, 4):
            audits[deals * 5] += played.audit_parts(event.deals, deals)
        for replay in played.replays:
            for seat, score in zip(replay.seats, replay.scores, strict=True):
                scores[seat.name.partition("-")[0]].append(score)
    whole_events = audits.pop(150)
    figure = Figure(f"{helper}, 150 games", _caught(whole_events))
    if helper == "sparer":
        figure.target = "95% of events"
        figure.met = sum(PAIR in audit for audit in whole_events) >= 0.95 * count
    yield figure
    for games, parts in audits.items():
        yield Figure(f"  the same games, in parts of {games}", _caught(parts))
    yield Figure("  mean scores", ", ".join(f"{name} {fmean(scores[name]):.1f}" for name in sorted(scores)))


def _caught(audits):
    """Say how often the colluding pair was flagged, for which favours, and how often another pair was."""
    pairs = [audit[PAIR] for audit in audits if PAIR in audit]
    kinds = Counter(favour.kind for pair in pairs for favour in pair.favours)
    others = Counter(" for ".join(names) for audit in audits for names in audit if names != PAIR)
    return f"flagged in {len(pairs)} of {len(audits)} {dict(kinds)}; other pairs: {dict(others) or 'none'}"


def time_against_verify(scratch):
    """Time both commands on one core, on a whole results folder and on a copy of its public/."""
    folder = play_tournament(scratch, TIMED_FIELD, deals=80)
    public = shutil.copytree(folder / "public", scratch / "copy" / "public")
    for what, path in (("a results folder", folder), ("public/ alone", public)):
        verify_s, verify_cpu_s = _seconds("replay", "verify", path)
        audit_s, audit_cpu_s = _seconds("audit", path)
        value = (
            f"{audit_s:.1f} s against {verify_s:.1f} s for verify, which is {audit_s / verify_s:.2f} times "
            f"({audit_cpu_s / verify_cpu_s:.2f} by processor time)"
        )
        yield Figure(f"audit of {what}, 400 games", value, "at most twice", audit_s <= 2 * verify_s)


def _seconds(*arguments):
    """Run a command, and return its time on the clock and on the processor."""
    cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    started = time.perf_counter()
    subprocess.run([*on_cores(1), *COMMAND, *arguments], check=True, capture_output=True)
    seconds = time.perf_counter() - started
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
