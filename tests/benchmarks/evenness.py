"""Does Spit favour a seat, or a language? Real processes, with thinking measured."""

from referee.bots.starters import missing_tools, starter_for
from referee.cli.events import create_event, local_venue
from referee.tournament import layout, schedule
from referee.tournament.admission import Request
from referee.tournament.dispatch import dispatch
from referee.tournament.results import Results
from referee.tournament.running import run
from referee.tournament.settings import resolve
from referee.tournament.venue import Stage
from tests.benchmarks.harness import Figure, Tournament
from tests.commands import pitspit

SEAT_DEALS = 4000
LANGUAGE_DEALS = 1000


def seats(scratch):
    folder, venue, scores = scratch / "event", local_venue(None), []
    create_event(Request(resolve("spit"), ["one=greedy", "other=greedy"], "bench"), SEAT_DEALS, folder, venue)
    with Results(folder) as results:
        stage = Stage(results.conditions, results.private / layout.BOTS, results.private / layout.LOGS)
        venue.prepare(list(results.event.entries), stage)
        # Between two copies, a deal's second rotation would only repeat its first.
        batches = (batch for batch in schedule.batches(results.event) if not batch.fixtures[0].place.rotation)
        run(dispatch, venue, batches, lambda played: scores.append(played.summary.seats[0].score), print)
    share = sum(scores) / len(scores)
    what = f"seat 0's share between two copies of greedy, {len(scores):,} deals"
    yield Figure(what, f"{share:.1%}", "48% to 52%", abs(share - 0.5) <= 0.02)


def languages(scratch):
    pitspit("new", "python", scratch / "python")
    for language in ("rust", "java"):
        if missing := missing_tools(starter_for(language)):
            yield Figure(f"Python against {language}", f"not measured: it needs {' and '.join(missing)}")
            continue
        pitspit("new", language, scratch / language)
        bots = [scratch / "python", scratch / language]
        event = Tournament(scratch, "spit", bots, "--deals", LANGUAGE_DEALS, "--seed", "bench").finish()
        share = event.row("python")["score"]
        what = f"the Python starter's share against the {language} one, {event.results['games']:,} games"
        yield Figure(what, f"{share:.1%}", "47% to 53%", abs(share - 0.5) <= 0.03 and event.faults == 0)
