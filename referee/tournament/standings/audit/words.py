"""The sentences of an audit, which the terminal and the organiser's page share."""

from referee.common.text import counted, percent
from referee.games.catalog import GUIDES
from referee.tournament.standings.audit.auditor import MIN_SHARED_GAMES
from referee.tournament.standings.audit.findings import Audit, Favour, FlaggedPair

_SHORT_HASH = 12

FLAG_ADVICE = (
    "A flag is evidence for you to judge. It is not proof, and it changes no result. It does not show that "
    "the helped bot's author agreed to anything. Watch the moves, read both bots' code, and ask their "
    "authors."
)
NO_FLAG_ADVICE = (
    "This does not prove that nobody cheated. The audit looks for only a few kinds of favour, and it misses "
    "favours that are small or rare."
)


def verdict(audit: Audit) -> str:
    """Say how many pairs are flagged, or that there are too few games to tell."""
    if not audit.pairs_tested:
        return "There are too few games to test any pair."
    if not audit.pairs:
        return "No pair is flagged."
    verb = "is" if len(audit.pairs) == 1 else "are"
    return f"{counted(len(audit.pairs), 'pair')} {verb} flagged."


def coverage(audit: Audit) -> str:
    """Say which games were read, and how many pairs could be tested."""
    if audit.games == audit.games_played:
        games = counted(audit.games, "game")
    elif audit.ladder:
        games = f"the latest {audit.games:,} of {audit.games_played:,} games"
    else:
        games = f"a random {audit.games:,} of {audit.games_played:,} games"
    needed = f"Two bots must share at least {MIN_SHARED_GAMES} games, and house bots are not tested."
    if not audit.pairs_tested:
        return f"The audit read {games}. {needed}"
    text = f"The audit read {games}, and tested {counted(audit.pairs_tested, 'pair')} of bots."
    text += " Each two bots are two pairs, because either could help the other."
    untested = audit.pairs_met - audit.pairs_tested
    if untested:
        text += f" It could not test {counted(untested, 'more pair')}. {needed}"
    return text


def advice(audit: Audit) -> str:
    """Say what the organiser can conclude. It is empty if nothing was tested."""
    if not audit.pairs_tested:
        return ""
    return FLAG_ADVICE if audit.pairs else NO_FLAG_ADVICE


def description(audit: Audit, pair: FlaggedPair, favour: Favour) -> str:
    """Say what the helper did."""
    favours = GUIDES[audit.game].favours
    assert favours is not None
    return favours.descriptions[favour.kind].format(helper=pair.helper, helped=pair.helped)


def rates(pair: FlaggedPair, favour: Favour) -> list[tuple[str, str, str]]:
    """Return how often it did so for the helped bot and for the others: who, the rate, and the counts."""
    counts = [
        (f"For {pair.helped}", favour.favours, favour.chances),
        ("For the other bots", favour.other_favours, favour.other_chances),
    ]
    return [
        (who, percent(done / chances), f"{done:,} of {chances:,} chances") for who, done, chances in counts
    ]


def explanation(pair: FlaggedPair, favour: Favour) -> str:
    """Say how much of the difference is left when the positions and luck are allowed for."""
    more = round(favour.difference * 100)
    by_luck = more - round(favour.difference_low * 100)
    text = (
        f"In every 100 chances in similar positions, it did this about {more} more times for {pair.helped} "
        f"than for the others. Luck could explain at most {by_luck} of those."
    )
    if favour.helper_version is not None and favour.helped_version is not None:
        text += (
            f" These figures are from the {counted(favour.games, 'game')} of version "
            f"{favour.helper_version[:_SHORT_HASH]} of {pair.helper} with version "
            f"{favour.helped_version[:_SHORT_HASH]} of {pair.helped}."
        )
    return text


def scores(pair: FlaggedPair) -> str:
    """Say how the helped bot scored with the helper at the table, and without it."""
    text = (
        f"In {counted(pair.games_with, 'game')} with {pair.helper}, {pair.helped} scored "
        f"{pair.score_with:.1f} on average. The other bots in those games scored {pair.others_score:.1f}."
    )
    if pair.score_without is None:
        text += f" {pair.helped} played no game without {pair.helper}."
    else:
        text += (
            f" In {counted(pair.games_without, 'game')} without {pair.helper}, {pair.helped} scored "
            f"{pair.score_without:.1f}."
        )
    return f"{text} Scores play no part in a flag."
