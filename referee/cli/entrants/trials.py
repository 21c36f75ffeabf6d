"""The commands that measure how good a bot is: `compare` and `gauntlet`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.flag_groups import EventFlags, RunFlags, with_flag_groups
from referee.cli.service_call import call_service
from referee.cli.standings_text import show_results
from referee.cli.terminal.output import format_table, say, say_json, wrapped
from referee.common.files import quoted_path
from referee.common.text import counted, percent
from referee.service.trials import MAX_DEALS_TO_COMPARE, ComparisonResult, compare_bots, run_gauntlet
from referee.tournament.record import layout
from referee.tournament.standings import remarks
from referee.tournament.standings.statistics.sequential import Verdict

_FIELD_HELP = "Name a bot, or a folder of entries. You can use this flag more than once."
_WORST_DEALS_SHOWN = 3


@with_flag_groups
def compare(
    game: options.Game,
    new: Annotated[str, typer.Argument(metavar="NEW", help=f"The bot that you changed. {options.BOT_HELP}")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to compare it with.")],
    *,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT", help=f"The other players, in Pits. {_FIELD_HELP} [default: greedy]"),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Call the bots equal if NEW's share of the wins is this close to 0.5. [default: 0.03]",
        ),
    ] = None,
    max_deals: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_DEALS_TO_COMPARE,
            help="Stop after this many deals, even if there is no answer yet. [default: 4000]",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the games, notes and logs in this new folder.")
    ] = None,
    event_flags: EventFlags,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """Both bots play the same deals. The command stops as soon as the answer is clear.

    Example: pitspit compare spit mybot.py mybot_old.py
    """
    request = run_flags.applied_to(event_flags.request(game, [new, old]))
    result = call_service(compare_bots, request, field or [], margin, max_deals, out)
    if as_json:
        say_json(_comparison_json(result, out))
    else:
        lines = _verdict_lines(result) + _next_step_lines(result, out)
        say("\n".join(lines))


@with_flag_groups
def gauntlet(
    game: options.Game,
    bots: Annotated[list[str], typer.Argument(metavar="BOT", help=f"The bots to rank. {options.BOT_HELP}")],
    *,
    field: Annotated[list[str], typer.Option(metavar="BOT", help=f"Their opponents. {_FIELD_HELP}")],
    deals: options.Deals = None,
    out: options.Out = None,
    event_flags: EventFlags,
    run_flags: RunFlags,
    as_json: options.Json = False,
) -> None:
    """Each bot plays the same deals in the same seats. To try several values of a parameter, list them with
    commas in --param. Each value is then ranked as a separate bot.

    Example: pitspit gauntlet pits mybot --param mybot.wild=0.2,0.5,0.8 --field greedy
    """
    request = run_flags.applied_to(event_flags.request(game, bots))
    folder = call_service(run_gauntlet, request, field, deals, out)
    show_results(folder, as_json)


def _comparison_json(result: ComparisonResult, out: Path | None) -> dict[str, Any]:
    test = result.comparison.test
    low, high = test.interval
    document: dict[str, Any] = {
        "game": result.standings.game,
        "verdict": test.verdict,
        "deals": test.deals,
        "games": result.standings.games,
        "share": test.mean,
        "low": low,
        "high": high,
        "points": None if result.points is None else asdict(result.points),
        "more_deals": result.more_deals,
        "margin": test.margin,
        "error_rate": test.error,
        "field": None,
    }
    for role, record in result.comparison.records.items():
        document[role] = {
            "bot": record.bot,
            "score": record.score,
            "strikes": record.strikes,
            "forfeits": record.forfeits,
        }
    document["worst"] = [
        {**asdict(setback), "game": difference.game, "twin": difference.twin, "move": difference.move}
        for setback, difference in result.worst_deals
    ]
    document["folder"] = None if out is None else str(out)
    return document


def _verdict_lines(result: ComparisonResult) -> list[str]:
    """Return the verdict of a comparison, and the figures behind it."""
    comparison = result.comparison
    standings = result.standings
    test = comparison.test
    low, high = test.interval
    share = percent(test.mean, 1)
    if result.points is None:
        score_heading = "Won"
        achievement = f"won {share} of the games"
    else:
        score_heading = "Mean points"
        achievement = f"outscored {comparison.old} in {share} of paired games"

    interval = f"{percent(low, 1)} to {percent(high, 1)}"
    lines = [
        wrapped(remarks.verdict_text(comparison)),
        "",
        f"Share:  {comparison.new} {achievement}, counting a tie as half.",
        f"        Its {1 - test.error:.0%} interval is {interval}. Equal bots would each have 50%.",
    ]
    if result.points is not None:
        gap = remarks.gap_text(standings, result.points)
        lines.append(f"Points: {gap} a game. This is the new bot's points minus the old bot's.")
    lines.append(f"Played: {counted(test.deals, 'deal')}, {counted(standings.games, 'game')}.")
    lines.append(f"Risk:   equal bots are called better or worse at most {test.error:.0%} of the time.")

    rows = []
    for role, record in comparison.records.items():
        score = remarks.score_text(standings, record.score)
        rows.append([role.title(), record.bot, score, record.strikes, record.forfeits])
    lines.append("")
    lines.append(format_table(["", "Bot", score_heading, "Strikes", "Forfeits"], rows, left=(0, 1)))
    return lines


def _next_step_lines(result: ComparisonResult, out: Path | None) -> list[str]:
    """Return the lines that say where to look next: the new bot's worst deals, and the files."""
    if out is None:
        if result.comparison.verdict is Verdict.WORSE:
            return ["", "To see where it went wrong, keep the games with --out DIR."]
        return []
    lines = []
    if result.worst_deals:
        lines.append("")
        lines.append(f"The worst deals for {result.comparison.new}, and the first move that was different:")
    for setback, difference in result.worst_deals[:_WORST_DEALS_SHOWN]:
        replay = quoted_path(out / layout.PUBLIC / layout.replay_name(difference.game))
        lines.append(f"  Deal {setback.deal}: {difference.here}, where {difference.there}.")
        lines.append(f"    pitspit replay explain {replay} --move {difference.move} --notes")
    lines.append("")
    lines.append(f"Replays: {out / layout.REPLAYS}")
    lines.append(f"Logs:    {out / layout.LOGS}")
    lines.append(f"Browse:  pitspit serve {quoted_path(out)}")
    return lines
