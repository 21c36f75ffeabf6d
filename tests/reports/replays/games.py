"""Games with faults in them, for the tests of everything that tells a game."""

from random import Random

from pitspit_sdk import pits, spit
from pitspit_sdk.games.cards import Card
from pitspit_sdk.protocol.messages import Cause, TimeLimits
from referee.games.replay.file import encode
from referee.games.rulings.records import Failure, Reply
from tests.simulate import simulate

HOSTILE_NAMES = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script>",
    "\x1b[2J\x1b]0;owned\x07",
    "two\nlines\u202e",
    "<!--&amp;$data {{7*7}}",
]
CRASH = Failure(Cause.CRASH, "exited with status 1")
NOT_HELD = spit.Play(Card("RJ"), 0, 0)


def scripted(replies):
    """A script that gives `replies[seat, question]`."""
    return lambda question: replies.get((question.turn.seat, question.number))


def faulty_pits(names=None, crash=CRASH):
    """Seat 0 leads a pass, seat 1 times out, and seat 2 crashes."""
    replies = {
        (0, 1): Reply(pits.PASS, None, 900, 900),
        (1, 2): Reply(pits.PASS, None, 3_250_000, 3_000_412),
        (2, 12): Reply(None, crash, 700, 700),
    }
    return simulate(pits.Rules(rounds=3), 1, scripted(replies), names)


def faulty_spit(names=None, crash=None):
    """Seat 1 plays a card that it does not hold. Given a `crash`, seat 0 later has it."""
    replies = {(1, 3): Reply(NOT_HELD, None, 900, 900)} | ({(0, 40): Reply(None, crash)} if crash else {})
    return simulate(spit.Rules(), 1, scripted(replies), names)


def rough_spit(seed, times_us, **rules):
    """Times drawn from a few, so that stamps tie, with many struck answers and now and then a crash."""
    random = Random(seed)

    def script(question):
        time_us, roll = random.choice(times_us), random.random()
        if roll < 0.002:
            return Reply(None, CRASH, time_us, time_us)
        struck = roll < (0.05 if question.turn.phase == "play" else 0.3)
        return Reply(NOT_HELD if struck else random.choice(question.turn.legal), None, time_us, time_us)

    return simulate(spit.Rules(max_layouts=4, **rules), seed, script, limits=TimeLimits(strikes=1000))


def rough_pits(seed):
    """Strikes and crashes anywhere, the exchange above all."""
    random = Random(seed)

    def script(question):
        if random.random() < (0.02 if question.turn.phase == "play" else 0.5):
            return random.choice([Reply(NOT_HELD), Reply(failure=CRASH)])
        return None

    return simulate(pits.Rules(rounds=3), seed, script)


def saved(replay, folder, name="game.replay"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(replay))
    return path
