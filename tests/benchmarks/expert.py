"""How well `expert` plays against `lookahead`. These are real tournaments, under the default limits."""

from statistics import fmean

from tests.benchmarks.harness import Figure, Tournament

PITS_DEALS = 60
SPIT_DEALS = 1000


def _answer_times_ms(event):
    """Return the time of each of `expert`'s answers, as the referee measured it."""
    times = []
    for replay in event.replays():
        seat = [seat.name for seat in replay.seats].index("expert")
        times += [move.reply.measured_us / 1000 for move in replay.moves if move.seat == seat]
    return times


def _time_figures(event):
    times = _answer_times_ms(event)
    value = f"mean {fmean(times):.1f} ms, slowest {max(times):.0f} ms"
    yield Figure("its answers", value, "a mean of at most 100 ms", fmean(times) <= 100)
    yield Figure("strikes and forfeits", str(event.faults), "0", event.faults == 0)


def in_pits(scratch):
    bots = ["expert", *(f"lookahead{number}=lookahead" for number in range(4))]
    event = Tournament(scratch, "pits", bots, "--deals", PITS_DEALS, "--seed", "bench").finish()
    row = event.row("expert")
    value = f"{row['score']:.2f} ({row['low']:.2f} to {row['high']:.2f})"
    yield Figure(f"points against four lookahead, {row['games']} games", value, "9.5", row["score"] >= 9.5)
    yield from _time_figures(event)


def in_spit(scratch):
    bots = ["expert", "lookahead"]
    event = Tournament(scratch, "spit", bots, "--deals", SPIT_DEALS, "--seed", "bench").finish()
    row = event.row("expert")
    value = f"{row['score']:.1%} ({row['low']:.1%} to {row['high']:.1%})"
    yield Figure(f"wins against lookahead, {row['games']:,} games", value, "over 50%", row["low"] > 0.5)
    yield from _time_figures(event)
