"""What is said beside the standings, in the terminal, the report and the JSON alike."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from referee.common.text import counted, listed, nth, percent
from referee.tournament.record.chain import Disqualification, OrganiserRuling, Undoing
from referee.tournament.record.event_record import Leg, Uncounted
from referee.tournament.record.plan import MAX_GAMES
from referee.tournament.standings.comparison import ComparisonTest
from referee.tournament.standings.playoff import Duel, PlayoffResult, playoff_legs
from referee.tournament.standings.standings import Standing, Standings
from referee.tournament.standings.statistics.intervals import Gap
from referee.tournament.standings.statistics.sequential import SequentialTest, Verdict

# Above this share of games on a busy core, the times of the whole event are in doubt.
_OVERLOADED_SHARE = 0.1
_GAMES_NAMED = 20
_BOTS_NAMED = 8
UNCOUNTED_WORDS = {
    Uncounted.VOID: "void",
    Uncounted.DISQUALIFIED: "with a disqualified bot",
    Uncounted.REPLACED: "with a bot that was replaced",
    Uncounted.INCOMPLETE: "of a deal that was cut short",
    Uncounted.PLAYOFF: "in a playoff",
}


def warnings(standings: Standings, *, with_commands: bool = True) -> list[str]:
    """List the reasons to doubt these standings. Public pages pass `with_commands=False`."""
    record = standings.record
    found = list(_schedule_warnings(standings, with_commands))
    if standings.overloaded_games > _OVERLOADED_SHARE * standings.games:
        found.append(
            "The machine was too busy for these times to be trusted: in "
            f"{counted(standings.overloaded_games, 'game')} of {standings.games:,}, other work took over a "
            "quarter of the table's core."
        )
    if record.event.trial and not standings.comparison and len(standings.rows) > 1:
        warning = (
            f"The best of {len(standings.rows)} candidates is flattered: it was picked for its luck on these "
            "deals as well as for its play."
        )
        if with_commands:
            warning += " Confirm it on fresh deals, with `pitspit compare`."
        found.append(warning)
    if record.played_again:
        found.append(played_again_text([lost.game for lost in record.played_again]))
    return found


def _schedule_warnings(standings: Standings, with_commands: bool) -> Iterator[str]:
    record = standings.record
    if record.spared:
        yield (
            f"The first leg's games with {listed(record.spared, _BOTS_NAMED)} count for the others, as the "
            "release that stored the disqualification ruled."
        )
    if not record.is_over:
        return
    vacant = [entry.name for entry in record.roster if entry.name in record.out.keys() - record.spared]
    if vacant and record.event.seats > 2 and standings.rows:
        warning = f"The tables of {listed(vacant, _BOTS_NAMED)} count for nobody."
        if with_commands:
            warning += " `pitspit extend` plays them again, with a house bot in each empty seat."
        yield warning
    if record.lost and (owed := sum([*own.values()].count(False) for own in record.slots().values())):
        warning = f"{counted(owed, 'deal')} must still be made up with fresh ones"
        yield f"{warning}: `pitspit resume` plays them." if with_commands else f"{warning}."
    elif not standings.is_even:
        yield (
            "The tables are uneven: the bots have not all met the same rivals equally often, so their scores "
            "cannot be compared exactly. The rating (Elo) allows for that."
        )
    if playoff_legs(record) and standings.playoff is None:
        yield (
            "The playoff no longer stands, so the places go by score. Its bots are no longer the top ones, "
            "or one of the bots at its table is disqualified or has a new version."
        )


def played_again_text(games: Collection[int]) -> str:
    return (
        f"{counted(len(set(games)), 'game')} had to be played again, after a replay was lost: "
        f"{game_numbers(games)}. standings.json gives each reason and first result."
    )


def game_numbers(games: Collection[int]) -> str:
    numbers = sorted(set(games))
    more = f" and {len(numbers) - _GAMES_NAMED:,} more" if len(numbers) > _GAMES_NAMED else ""
    return ", ".join(map(str, numbers[:_GAMES_NAMED])) + more


def score_text(standings: Standings, score: float) -> str:
    return percent(score, 1) if standings.top_score == 1 else f"{score:.2f}"


def head_to_head_text(standings: Standings) -> str:
    if standings.record.event.trial and len(standings.record.event.tables) > 1:
        return "How often each row's bot outscored each column's, with the same cards in the same seat"
    return "How often each row's bot finished above each column's"


def field_text(standings: Standings) -> str:
    event = standings.record.event
    field = [entry.name for entry in event.entries[len(event.candidates) :] if event.trial]
    return f"The field: {listed(field, _BOTS_NAMED)}." if field else ""


def gap_text(standings: Standings, gap: Gap) -> str:
    style = "+.1%" if standings.top_score == 1 else "+.2f"
    return f"{gap.difference:{style}} ({gap.low:{style}} to {gap.high:{style}})"


def new_less_old(standings: Standings) -> Gap:
    """In a comparison."""
    ((second, gap),) = standings.gaps.items()
    is_new = second == standings.record.event.candidates[0]
    return gap if is_new else Gap(0 - gap.difference, -gap.high, -gap.low)


def verdict_text(comparison: ComparisonTest) -> str:
    test, new, old = comparison.test, comparison.new, comparison.old
    if comparison.is_futile:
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
            more = (
                f"about {counted(deals, 'more deal')}"
                if (deals := test.deals_to_go)
                else "a great many more deals"
            )
            return (
                f"Undecided: the deals ran out first. At this rate it would take {more}. "
                "Raise --max-deals, or widen --margin."
            )
    return f"No verdict yet. {share_so_far(test)}"


def share_so_far(test: SequentialTest) -> str:
    if not test.deals:
        return "No deal is complete yet."
    low, high = test.interval
    share = f"{percent(test.mean, 1)} ({percent(low, 1)} to {percent(high, 1)})"
    return f"After {counted(test.deals, 'deal')} the new bot's share is {share}."


def rank_range(row: Standing) -> str:
    return nth(row.best_rank) + (f" to {nth(row.worst_rank)}" if row.worst_rank > row.best_rank else "")


def move_text(row: Standing) -> str:
    if not row.games:
        return ""
    if row.previous_rank is None:
        return "new"
    return f"{row.previous_rank - row.rank:+}" if row.previous_rank != row.rank else "="


def has_moves(standings: Standings) -> bool:
    return any(row.previous_rank is not None for row in standings.rows)


def uncounted_text(standings: Standings) -> str:
    if not (counts := Counter(standings.uncounted.values())):
        return ""
    parts = [f"{counts[why]:,} {words}" for why, words in UNCOUNTED_WORDS.items() if counts[why]]
    return f"Games on record that count for no score: {listed(parts)}."


def game_remark(standings: Standings, game: int) -> str:
    """Say why a game counts for no score, with the organiser's reasons. Empty for a game that counts."""
    label = game_label(standings, game)
    reasons = [" ".join(reason.split()) for reason in standings.record.void_reasons(game)]
    if not reasons:
        return label
    quoted = listed([f"“{reason}”" for reason in reasons])
    return f"{label}. The organiser's {'reason' if len(reasons) == 1 else 'reasons'}: {quoted}"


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
    undecided = listed([" against ".join(duel.bots) for duel in playoff.duels if not duel.winner], 3)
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
        return verdict_text(standings.comparison) if standings.comparison else "", []
    playoff = standings.playoff
    if playoff is None:
        return _close_top_text(standings, folder)
    commands = []
    if folder and standings.record.is_over and not all(duel.winner for duel in playoff.duels):
        top, cap = len(playoff.order), 2 * playoff.max_deals
        commands.append(f"pitspit playoff {folder} --top {top} --max-deals {cap}")
    return playoff_text(playoff), commands


def _close_top_text(standings: Standings, folder: str | None) -> tuple[str, list[str]]:
    """Do what `top_text` does, for an event with no playoff."""
    rows = standings.entrants()
    if not standings.record.is_over or len(rows) < 2:
        return "", []
    leaders = [row.bot for row in rows if row.rank <= rows[1].rank]
    if all(standings.is_surely_above(leaders[0], other) for other in leaders[1:]):
        return "", []
    names = listed(leaders, _BOTS_NAMED)
    if folder is None:
        return f"{names} are too close to tell.", []
    seats = standings.record.event.seats
    if 2 < seats < len(leaders):
        advice = "They do not all fit at the one table of a playoff, but more deals may part them:"
        return f"{names} are too close to tell. {advice}", [f"pitspit extend {folder}"]
    playoff_command = f"pitspit playoff {folder} --top {len(leaders)}"
    more_deals = standings.deals_to_settle
    if more_deals is None or standings.games * (1 + more_deals / standings.record.deals) > MAX_GAMES:
        text = f"{names} are too even for more deals to be likely to part them. A playoff may:"
        return text, [playoff_command]
    return (
        f"{names} are too close to tell. About {more_deals:,} more deals a table would settle it, if the gap "
        "holds; or let just those play on:",
        [f"pitspit extend {folder} --deals {more_deals}", playoff_command],
    )


def leg_text(leg: Leg) -> str:
    plan = leg.plan
    if plan.playoff:
        return (
            f"a playoff of {listed([entry.name for entry in plan.entries[: plan.playoff.top]], _BOTS_NAMED)}"
        )
    if plan.number == 1:
        return f"{counted(len(plan.entries), 'bot')}, {counted(plan.deals, 'deal')} a table"
    house = [entry.name for entry in plan.entries if entry.house and entry.name in leg.newcomers]
    groups = {
        "late entry": [bot for bot in leg.newcomers if bot not in house],
        "new version of": leg.new_versions,
        "house bot": house,
    }
    parts = [f"{what} {listed(bots, _BOTS_NAMED)}" for what, bots in groups.items() if bots]
    parts += [f"{counted(leg.more_deals, 'more deal')} a table"] * (leg.more_deals > 0)
    return "; ".join(parts) or "fresh deals for those that were missing"


def ruling_text(ruling: OrganiserRuling) -> str:
    """Without its reason."""
    if isinstance(ruling, Disqualification):
        return f"Disqualified: {ruling.bot}."
    if isinstance(ruling, Undoing):
        return f"Let back in: {ruling.bot}."
    return f"Void: games {game_numbers(ruling.games)}."
