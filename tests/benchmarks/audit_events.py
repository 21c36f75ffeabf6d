"""The events that the audit's benchmark plays. Each has its own deals, and shares no game with another.

To keep the games between runs, set PITSPIT_AUDIT_GAMES to a folder.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from random import Random

from referee.games.replay import file as replay_file
from tests.audit.events import play_event
from tests.audit.honest_bots import HONEST_BOTS

STRONG = ["lookahead", "few-cards-attacker", "last-winner-attacker"]
WEAK = ["random", "highest-first", "first-legal"]


@dataclass(frozen=True)
class Event:
    """A round robin. `strategies` gives each bot's strategy, by the bot's name."""

    seed: str
    strategies: dict[str, str]
    deals: int

    def replays(self, scratch):
        """Yield the replay of each game. The games are played only if they are not on the disk yet."""
        folder = Path(os.environ.get("PITSPIT_AUDIT_GAMES", scratch)) / self.seed
        if not folder.exists():
            unfinished = folder.with_suffix(".unfinished")
            unfinished.mkdir(parents=True, exist_ok=True)
            for replay in play_event(self.strategies, self.deals, self.seed):
                (unfinished / f"{replay.position.game:06}.replay").write_bytes(replay_file.encode(replay))
            unfinished.rename(folder)
        return map(replay_file.read, sorted(folder.iterdir()))


def honest_field(size, seed):
    """Draw honest bots, with a strong one, a weak one and a leader-attacker in every five."""
    random = Random(seed)
    strategies = []
    for _ in range(size // 5):
        strategies += [random.choice(STRONG), random.choice(WEAK), "leader-attacker"]
        strategies += random.choices(list(HONEST_BOTS), k=2)
    random.shuffle(strategies)
    return {f"{strategy}-{number}": strategy for number, strategy in enumerate(strategies)}


def honest_events(size, deals, count, series="bench"):
    seeds = [f"{series}-honest-{size}-{deals}-{number}" for number in range(count)]
    return [Event(seed, honest_field(size, seed), deals) for seed in seeds]


def colluding_events(helper, count, series="bench"):
    """List events of 150 games between a helper, its partner and three copies of `lookahead`."""
    strategies = {"helper": helper, "partner": "signaller"}
    strategies.update({f"lookahead-{number}": "lookahead" for number in range(3)})
    return [Event(f"{series}-{helper}-{number}", strategies, 30) for number in range(count)]


def colluding_events_of_20(count, series="bench"):
    """List events in which the sparer and its partner play among 18 honest bots."""
    events = []
    for number in range(count):
        seed = f"{series}-sparer-of-20-{number}"
        honest = list(honest_field(20, seed).items())[:18]
        events.append(Event(seed, {"helper": "sparer", "partner": "signaller", **dict(honest)}, 4))
    return events
