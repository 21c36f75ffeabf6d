"""The sentences that go with the standings, in the terminal, on the pages and in the JSON.

Students read these on public pages. So they avoid the project's own terms, such as "leg", and they name an
organiser's command only if the caller asks for that.
"""

from collections.abc import Collection, Iterable

from referee.common.text import counted, listed, nth, percent
from referee.tournament.record.chain import Disqualification, OrganiserRuling, Removal, Undoing
from referee.tournament.record.event_record import EventRecord, Leg, Uncounted
from referee.tournament.record.ladder import LadderLeg
from referee.tournament.record.plan import MAX_GAMES
from referee.tournament.standings.comparison import ComparisonTest
from referee.tournament.standings.playoff import Duel, PlayoffResult, contenders_of, playoff_legs
from referee.tournament.standings.standings import Standing, Standings
from referee.tournament.standings.statistics.intervals import Gap
from referee.tournament.standings.statistics.sequential import SequentialTest, Verdict

# Above this share of games on a busy core, the times of the whole event are in doubt.
_OVERLOADED_SHARE = 0.1
_MAX_GAMES_NAMED = 20
_MAX_BOTS_NAMED = 8
UNCOUNTED_WORDS = {
    Uncounted.VOID: "void",
    Uncounted.DISQUALIFIED: "with a disqualified bot",
    Uncounted.REMOVED: "with a bot that was removed",
    Uncounted.REPLACED: "with a bot that was replaced",
    Uncounted.INCOMPLETE: "from a deal that was not finished",
    Uncounted.PLAYOFF: "in a playoff",
}


def warnings(standings: Standings, *, with_commands: bool = True) -> list[str]:
    """List the reasons to doubt these standings. Public pages pass `with_commands=False`."""
    record = standings.record
    found = []
    if record.spared and not record.is_ladder:
        found.append(
            f"In the first round of games, the games with {listed(record.spared, _MAX_BOTS_NAMED)} still "
            "count for the other bots. That was the rule in the older pitspit that stored the "
            "disqualification."
        )
    if record.is_over and not record.is_ladder:
        found += _schedule_warnings(standings, with_commands)
    if standings.overloaded_games > _OVERLOADED_SHARE * standings.games:
        # The first release wrote these exact words into standings.json, and a golden test compares them.
        found.append(
            "The machine was too busy for these times to be trusted: in "
            f"{counted(standings.overloaded_games, 'game')} of {standings.games:,}, other work took over a "
            "quarter of the table's core."
        )
    if record.event.trial and not standings.comparison and len(standings.rows) > 1:
        warning = (
            f"The best of {len(standings.rows)} candidates may look better than it is, because luck on these "
            "deals helped to put it first."
        )
        if with_commands:
            warning += " Test it again on new deals, with `pitspit compare`."
        found.append(warning)
    if record.played_again:
        found.append(played_again_text([link.game for link in record.played_again]))
    return found


def _schedule_warnings(standings: Standings, with_commands: bool) -> list[str]:
    """List the warnings about games that are missing from an event that is over."""
    record = standings.record
    found = []
    unreplaced = [
        entry.name
        for entry in record.roster
        if entry.name in record.disqualified and entry.name not in record.spared
    ]
    if unreplaced and record.event.seats > 2 and standings.rows:
        names = listed(unreplaced, _MAX_BOTS_NAMED)
        causes = {"a removal" if record.is_removed(bot) else "a disqualification" for bot in unreplaced}
        warning = f"The games with {names} count for nobody, because of {listed(sorted(causes))}."
        if with_commands:
            warning += " `pitspit extend` plays them again, with a house bot in each empty seat."
        found.append(warning)
    deals_to_replace = _count_deals_to_replace(record)
    if deals_to_replace:
        warning = f"{counted(deals_to_replace, 'deal')} must still be played again with new cards."
        if with_commands:
            warning += " `pitspit resume` does that."
        found.append(warning)
    elif not standings.is_even:
        found.append(
            "The tables are uneven: the bots have not all met the same rivals equally often. So their scores "
            "cannot be compared exactly. The rating (Elo) takes this into account."
        )
    if playoff_legs(record) and standings.playoff is None:
        ways_out = " or ".join(sorted(set(map(record.why_out, record.disqualified)))) or "disqualified"
        found.append(
            "The playoff no longer counts, so the scores decide the places. Either its bots are no longer "
            f"the top ones, or one of the bots in it is {ways_out} or has a new version."
        )
    return found


def _count_deals_to_replace(record: EventRecord) -> int:
    """Count the void or incomplete deals that no new deal has replaced yet."""
    if not record.lost_deals:
        return 0
    return sum(list(slots.values()).count(False) for slots in record.slots_by_table().values())


def played_again_text(games: Collection[int]) -> str:
    """Say which games had to be played again."""
    return (
        f"{counted(len(set(games)), 'game')} had to be played again, after a replay was lost: "
        f"{game_numbers(games)}. standings.json gives each reason and first result."
    )


def game_numbers(games: Collection[int]) -> str:
    """List some game numbers in order. If there are many, give the first ones and count the rest."""
    numbers = sorted(set(games))
    text = ", ".join(str(number) for number in numbers[:_MAX_GAMES_NAMED])
    if len(numbers) > _MAX_GAMES_NAMED:
        text += f" and {len(numbers) - _MAX_GAMES_NAMED:,} more"
    return text


def score_text(standings: Standings, score: float) -> str:
    """Format a score: as a percentage if a win is worth 1, and otherwise as points."""
    return percent(score, 1) if standings.top_score == 1 else f"{score:.2f}"


def head_to_head_text(standings: Standings) -> str:
    """Return the caption of the head-to-head table."""
    if standings.record.event.trial and len(standings.record.event.tables) > 1:
        return "How often the row's bot scored more than the column's bot, with the same cards and seat"
    return "How often the row's bot finished above the column's bot"


def field_text(standings: Standings) -> str:
    """Name the opponents in a trial. Return an empty string for any other event."""
    names = standings.record.event.field_names
    return f"The field (the opponents): {listed(names, _MAX_BOTS_NAMED)}." if names else ""


def gap_text(standings: Standings, gap: Gap) -> str:
    """Format the gap between two scores, with its interval."""
    style = "+.1%" if standings.top_score == 1 else "+.2f"
    return f"{gap.difference:{style}} ({gap.low:{style}} to {gap.high:{style}})"


def new_minus_old(standings: Standings) -> Gap:
    """Return the new bot's score minus the old bot's, in a comparison."""
    new_bot = standings.record.event.candidates[0]
    ((second_bot, gap),) = standings.gaps.items()
    if second_bot == new_bot:
        return gap
    # Subtracting from 0 keeps a gap of zero from being shown as -0.0.
    return Gap(0 - gap.difference, low=-gap.high, high=-gap.low)


def verdict_text(comparison: ComparisonTest) -> str:
    """Say what a comparison has found."""
    test = comparison.test
    new = comparison.new
    old = comparison.old
    if comparison.both_keep_forfeiting:
        return (
            f"There is no verdict: {new} and {old} both forfeit, and in {counted(test.deals, 'deal')} they "
            "never both played a game to its end. See why with: pitspit check BOT"
        )
    match test.verdict:
        case Verdict.BETTER:
            return f"Better: {new} is stronger than {old}."
        case Verdict.WORSE:
            return f"Worse: {new} is weaker than {old}."
        case Verdict.SAME:
            band = f"{0.5 - test.margin:.1%} to {0.5 + test.margin:.1%}"
            return f"No difference beyond the margin: the share of {new} against {old} is within {band}."
        case Verdict.UNDECIDED:
            deals = test.deals_to_go
            more = f"about {counted(deals, 'more deal')}" if deals else "a great many more deals"
            return (
                f"Undecided: the deals ran out first. At this rate it would take {more}. "
                "Raise --max-deals, or widen --margin."
            )
    return f"No verdict yet. {share_so_far(test)}"


def share_so_far(test: SequentialTest) -> str:
    """Say how the new bot is doing in a comparison that has no verdict yet."""
    if not test.deals:
        return "No deal is complete yet."
    low, high = test.interval
    share = f"{percent(test.mean, 1)} ({percent(low, 1)} to {percent(high, 1)})"
    return f"After {counted(test.deals, 'deal')} the new bot's share is {share}."


def rank_range(row: Standing) -> str:
    """Spell the ranks that a bot could deserve, such as "2nd" or "2nd to 4th"."""
    if row.worst_rank > row.best_rank:
        return f"{nth(row.best_rank)} to {nth(row.worst_rank)}"
    return nth(row.best_rank)


def rating_text(rating: float) -> str:
    """Format a rating as a whole number with its sign."""
    return f"{round(rating):+}"


def move_text(row: Standing) -> str:
    """Say how a bot's rank changed in the last leg: "+2", "-1", "=" or "new"."""
    if not row.games:
        return ""
    if row.previous_rank is None:
        return "new"
    return f"{row.previous_rank - row.rank:+}" if row.previous_rank != row.rank else "="


def has_moves(standings: Standings) -> bool:
    """Say whether there are earlier ranks to compare with."""
    return any(row.previous_rank is not None for row in standings.rows)


def uncounted_text(standings: Standings) -> str:
    """Say how many games count for no score, and why. Return an empty string if all games count."""
    counts = standings.uncounted_totals
    if not counts:
        return ""
    parts = [f"{counts[reason]:,} {words}" for reason, words in UNCOUNTED_WORDS.items() if counts[reason]]
    return f"Games that were played but do not count for the scores: {listed(parts)}."


def game_remark(standings: Standings, game: int) -> str:
    """Say why a game counts for no score, with the organiser's reasons. Empty for a game that counts."""
    label = game_label(standings, game)
    reasons = [" ".join(reason.split()) for reason in standings.record.void_reasons(game)]
    if not reasons:
        return label
    quoted = listed([f"“{reason}”" for reason in reasons])
    noun = "reason" if len(reasons) == 1 else "reasons"
    return f"{label}. The organiser's {noun}: {quoted}"


def game_label(standings: Standings, game: int) -> str:
    """Say in a few words why a game counts for no score. Empty for a game that counts."""
    why = standings.uncounted.get(game)
    if why is None:
        return ""
    return "Playoff" if why is Uncounted.PLAYOFF else f"Does not count: {UNCOUNTED_WORDS[why]}"


def place_text(place: int, places: Iterable[int]) -> str:
    """Spell a place, such as "2nd", or "joint 2nd" if `places` holds it more than once."""
    return f"joint {nth(place)}" if list(places).count(place) > 1 else nth(place)


def place_in(standings: Standings, bot: str) -> str:
    """Spell a bot's place among all the bots of an event."""
    places = {row.bot: place for place, row in standings.placed() if row.games}
    return place_text(places[bot], places.values())


def entrant_place(standings: Standings, bot: str) -> str | None:
    """Spell an entrant's place among the entrants, if the organiser's bots make it differ from `place_in`."""
    places = standings.entrant_places()
    if bot not in places:
        return None
    text = place_text(places[bot], places.values())
    return None if text == place_in(standings, bot) else text


def playoff_text(playoff: PlayoffResult) -> str:
    """Give a playoff's order, and say how sure it is."""
    places = playoff.places
    order = ", ".join(f"{place_text(place, places.values())} {bot}" for bot, place in places.items())
    deals = counted(max(duel.deals for duel in playoff.duels), "deal")
    undecided_pairs = [" against ".join(duel.bots) for duel in playoff.duels if not duel.winner]
    undecided = listed(undecided_pairs, 3)
    if playoff.settled:
        state = f"Settled after {deals}, at an error rate of {playoff.error_rate:.0%}."
    elif not undecided:
        state = f"Finished after {deals}, with no clear order: the bots beat one another in a circle."
    elif playoff.finished:
        state = f"Finished after {deals}, which is its limit. Too close to tell: {undecided}."
    else:
        state = f"Not finished. Too close to tell after {deals}: {undecided}."
    return f"Playoff: {order}. {state}"


def duel_verdict(duel: Duel) -> str:
    """Say what the games between two contenders show."""
    if duel.winner is not None:
        return f"{duel.winner} is stronger"
    if not duel.deals:
        return "not played yet"
    if duel.wins == duel.losses:
        return "exactly level"
    leader = duel.bots[0] if duel.wins > duel.losses else duel.bots[1]
    return f"{leader} leads, but it is too close to tell"


def top_text(standings: Standings, folder: str | None) -> tuple[str, list[str]]:
    """Say how sure the top is. If `folder` is given, list the commands that would make it surer."""
    if standings.record.event.trial:
        verdict = verdict_text(standings.comparison) if standings.comparison else ""
        return verdict, []
    playoff = standings.playoff
    if playoff is None:
        return _close_top_text(standings, folder)
    commands = []
    if folder and standings.record.is_over and not all(duel.winner for duel in playoff.duels):
        top = len(playoff.order)
        commands.append(f"pitspit playoff {folder} --top {top} --max-deals {2 * playoff.max_deals}")
    return playoff_text(playoff), commands


def _close_top_text(standings: Standings, folder: str | None) -> tuple[str, list[str]]:
    """Do what `top_text` does, for an event with no playoff."""
    rows = standings.entrants()
    if not standings.record.is_over or standings.ladder or len(rows) < 2:
        return "", []
    leaders = [row.bot for row in rows if row.rank <= rows[1].rank]
    if all(standings.is_surely_above(leaders[0], other) for other in leaders[1:]):
        return "", []
    names = listed(leaders, _MAX_BOTS_NAMED)
    if folder is None:
        return f"{names} are too close to tell.", []
    seats = standings.record.event.seats
    if seats > 2 and len(leaders) > seats:
        advice = "They do not all fit at the one table of a playoff, but more deals may separate them:"
        return f"{names} are too close to tell. {advice}", [f"pitspit extend {folder}"]
    playoff_command = f"pitspit playoff {folder} --top {len(leaders)}"
    more_deals = standings.deals_to_settle
    if more_deals is None or standings.games * (1 + more_deals / standings.record.deals) > MAX_GAMES:
        text = f"{names} are too even for more deals to separate them easily. You can try a playoff:"
        return text, [playoff_command]
    text = (
        f"{names} are too close to tell. If the gap stays the same, about {more_deals:,} more deals at each "
        "table would settle it. You can play those deals, or hold a playoff of just these bots:"
    )
    return text, [f"pitspit extend {folder} --deals {more_deals}", playoff_command]


def leg_text(leg: Leg | LadderLeg) -> str:
    """Say in a few words what a leg added to the event."""
    if isinstance(leg, LadderLeg):
        return "; ".join(["short matches", *_arrivals_text(leg, house_bots=[])])
    plan = leg.plan
    if plan.playoff:
        return f"a playoff of {listed(contenders_of(plan), _MAX_BOTS_NAMED)}"
    if not plan.tables:
        return "the settings of the ladder"
    if plan.number == 1:
        return f"{counted(len(plan.entries), 'bot')}, {counted(plan.deals, 'deal')} at each table"
    house_bots = [entry.name for entry in plan.entries if entry.house and entry.name in leg.newcomers]
    parts = _arrivals_text(leg, house_bots)
    if leg.more_deals > 0:
        parts.append(f"{counted(leg.more_deals, 'more deal')} at each table")
    if not parts:
        return "new deals to replace those that were missing"
    return "; ".join(parts)


def _arrivals_text(leg: Leg | LadderLeg, house_bots: list[str]) -> list[str]:
    """Name each kind of bot that started in a leg."""
    groups = {
        "late entry": [bot for bot in leg.newcomers if bot not in house_bots],
        "new version of": leg.new_versions,
        "house bot": house_bots,
    }
    return [f"{label} {listed(bots, _MAX_BOTS_NAMED)}" for label, bots in groups.items() if bots]


def ruling_text(ruling: OrganiserRuling) -> str:
    """Say what an organiser ruling did, without its reason."""
    if isinstance(ruling, Disqualification):
        return f"Disqualified: {ruling.bot}."
    if isinstance(ruling, Removal):
        return f"Removed: {ruling.bot}."
    if isinstance(ruling, Undoing):
        return f"Let back in: {ruling.bot}."
    return f"Void: games {game_numbers(ruling.games)}."
