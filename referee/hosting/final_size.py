"""How many games a contest's final has."""

from referee.service.contest_settings import ContestTerms
from referee.service.extending import default_playoff_deals

_PLAYOFF_DEALS_PER_FINAL_DEAL = 8


def max_playoff_deals(terms: ContestTerms, final_deals: int | None, game: str) -> int:
    """Return the most deals that a table plays in the playoff of this game's final."""
    if terms.playoff_deals:
        return terms.playoff_deals
    if final_deals:
        return _PLAYOFF_DEALS_PER_FINAL_DEAL * final_deals
    return default_playoff_deals(game)
