"""Does Spit favour a seat, or a language? Real processes, with thinking measured."""

import trio

from referee.bots.builds.starters import missing_tools, starter_for
from referee.games.settings.resolving import resolve
from referee.play.workers.batch import Batch
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.request import Request, choose_config
from referee.service.tournaments import plan_round_robin
from referee.tournament.record import schedule
from tests.benchmarks.harness import Figure, Tournament
from tests.commands import pitspit

SEAT_DEALS = 4000
LANGUAGE_DEALS = 1000


async def seat_0_scores():
    request = Request(resolve("spit"), ["one=greedy", "other=greedy"], seed="bench")
    scores = []
    async with gathered_bots(request, print) as (field, store):
        config = choose_config(request, field.entries, store, print)
        async with prepare_bots(field, config, request, print) as prepared:
            event = plan_round_robin(request, request.settings, prepared.bots, store, SEAT_DEALS)
            # Between two copies, a deal's second rotation would only repeat its first.
            batches = (
                Batch(batch.entries, batch.name, event.commitment, batch.fixtures)
                for batch in schedule.batches(event)
                if batch.fixtures[0].place.rotation == 0
            )
            await prepared.play(batches, lambda played: scores.append(played.summary.seats[0].score))
    return scores


def seats(scratch):
    scores = trio.run(seat_0_scores)
    share = sum(scores) / len(scores)
    what = f"seat 0's share between two copies of greedy, {len(scores):,} deals"
    yield Figure(what, f"{share:.1%}", "48% to 52%", abs(share - 0.5) <= 0.02)


def links(scratch):
    """The Ruby starter has the same strategy, on JSON lines."""
    return languages(scratch, ["ruby"])


def languages(scratch, rivals=("rust", "java")):
    pitspit("new", "python", scratch / "python")
    for language in rivals:
        if missing := missing_tools(starter_for(language)):
            yield Figure(f"Python against {language}", f"not measured: it needs {' and '.join(missing)}")
            continue
        pitspit("new", language, scratch / language)
        bots = [scratch / "python", scratch / language]
        event = Tournament(scratch, "spit", bots, "--deals", LANGUAGE_DEALS, "--seed", "bench").finish()
        share = event.row("python")["score"]
        what = f"the Python starter's share against the {language} one, {event.results['games']:,} games"
        yield Figure(what, f"{share:.1%}", "47% to 53%", abs(share - 0.5) <= 0.03 and event.faults == 0)
