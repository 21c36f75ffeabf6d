"""Formats the result of `submit --practice`, as text and as JSON."""

from typing import Any

from referee.cli.entrants import check_text
from referee.common.text import printable
from referee.service.practice_client import PracticeGame, PracticeResult

_MAX_TEXT_LENGTH = 300


def practice_json(result: PracticeResult) -> dict[str, Any]:
    """Return the check and the games as JSON."""
    games = [{**game.model_dump(), "page": result.origin + game.page} for game in result.games]
    return {"passed": result.report.passed, "check": check_text.report_json(result.report), "games": games}


def practice_text(result: PracticeResult) -> str:
    """Return the report of the check, and then the games with their addresses."""
    parts = [check_text.report_text(result.report)]
    for number, game in enumerate(result.games, start=1):
        parts.append(_game_text(number, game, result.origin))
    if result.games:
        parts.append(
            "To watch a game, first open your sign-in link in a browser. Only you can see these games."
        )
    parts.append("This was practice, so the bot is not entered. To enter it, leave out --practice.")
    return "\n\n".join(parts)


def _game_text(number: int, game: PracticeGame, origin: str) -> str:
    scores: list[str] = []
    for seat, (bot, score) in enumerate(zip(game.bots, game.scores, strict=False)):
        if seat == game.seat:
            scores.insert(0, f"you {score:g}")
        else:
            scores.append(f"{bot} {score:g}")
    lines = [f"Game {number}, {game.game.title()}. Scores: {', '.join(scores)}"]
    lines += [f"  {fault}" for fault in game.faults]
    lines.append(f"  Watch it: {origin}{game.page}")
    return "\n".join(printable(line, _MAX_TEXT_LENGTH + len(origin)) for line in lines)
