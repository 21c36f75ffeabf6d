"""A comparison's verdict, for a terminal and as JSON."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from referee.cli.terminal.output import columns, say, say_json, wrapped
from referee.common.files import quoted_path
from referee.common.text import counted, percent
from referee.service.trials import Compared
from referee.tournament.record import layout
from referee.tournament.standings import remarks
from referee.tournament.standings.statistics.sequential import Verdict

_WORST_IN_TEXT = 3


def show_comparison(compared: Compared, out: Path | None, as_json: bool) -> None:
    if as_json:
        say_json(_as_json(compared, out))
    else:
        say("\n".join([*_verdict_lines(compared), *_where_lines(compared, out)]))


def _as_json(compared: Compared, out: Path | None) -> dict[str, Any]:
    test, keys = compared.comparison.test, ("bot", "score", "strikes", "forfeits")
    low, high = test.interval
    records = compared.comparison.records
    return {
        "game": compared.standings.game,
        "verdict": test.verdict,
        "deals": test.deals,
        "games": compared.standings.games,
        "share": test.mean,
        "low": low,
        "high": high,
        "points": compared.points and asdict(compared.points),
        "more_deals": compared.more_deals,
        "margin": test.margin,
        "error_rate": test.error,
        "field": None,
        **{role: {key: getattr(own, key) for key in keys} for role, own in records.items()},
        "worst": [
            {**asdict(setback), "game": parted.game, "twin": parted.twin, "move": parted.move}
            for setback, parted in compared.worst
        ],
        "folder": None if out is None else str(out),
    }


def _verdict_lines(compared: Compared) -> list[str]:
    comparison, standings, test = compared.comparison, compared.standings, compared.comparison.test
    heading, share, points = "Won", f"won {percent(test.mean, 1)} of the games", []
    if compared.points is not None:
        heading, share = (
            "Mean points",
            f"outscored {comparison.old} in {percent(test.mean, 1)} of paired games",
        )
        points = [f"Points: {remarks.gap_text(standings, compared.points)} a game, new less old."]
    rows = [
        [role.title(), own.bot, remarks.score_text(standings, own.score), own.strikes, own.forfeits]
        for role, own in comparison.records.items()
    ]
    interval = " to ".join(percent(end, 1) for end in test.interval)
    return [
        wrapped(remarks.verdict_text(comparison)),
        "",
        f"Share:  {comparison.new} {share}, counting a tie as half.",
        f"        Its {1 - test.error:.0%} interval is {interval}, where 50% is equal.",
        *points,
        f"Played: {counted(test.deals, 'deal')}, {counted(standings.games, 'game')}.",
        f"Error:  equal bots are called better or worse at most {test.error:.0%} of the time.",
        "",
        columns(["", "Bot", heading, "Strikes", "Forfeits"], rows, left=(0, 1)),
    ]


def _where_lines(compared: Compared, out: Path | None) -> list[str]:
    if out is None:
        is_worse = compared.comparison.verdict is Verdict.WORSE
        return ["", "To see where it went wrong, keep the games with --out DIR."] * is_worse
    lines = ["", f"Where {compared.comparison.new} did worst, and first went its own way:"] * bool(
        compared.worst
    )
    for setback, parted in compared.worst[:_WORST_IN_TEXT]:
        replay = quoted_path(out / layout.PUBLIC / layout.replay_name(parted.game))
        lines.append(f"  Deal {setback.deal}: {parted.here}, where {parted.there}.")
        lines.append(f"    pitspit replay explain {replay} --move {parted.move} --notes")
    return [
        *lines,
        "",
        f"Replays: {out / layout.REPLAYS}",
        f"Logs:    {out / layout.LOGS}",
        f"Browse:  pitspit serve {quoted_path(out)}",
    ]
