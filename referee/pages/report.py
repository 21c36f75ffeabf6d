"""An event's report, as one self-contained page.

The page is meant to be published. It gets a `Report`, which holds no secret, no path of this machine and
nothing that a bot printed. Every value reaches it printable and escaped.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from referee.disputes.parting import Parting, worst_deals
from referee.games.catalog import GUIDES
from referee.packages.params import params_text
from referee.pages.report_axes import score_axis, time_axis
from referee.pages.report_faults import FaultCount, count_faults
from referee.pages.viewer import asset, source_hash
from referee.results import layout, remarks
from referee.results.comparison import Setback
from referee.results.folder import Results
from referee.results.standings import Standings
from referee.settings.resolving import changes
from referee.settings.values import Settings
from referee.text import counted, duration, percent, printable, printable_lines

# From the start of an absolute path to the last slash, since a folder's name may hold spaces.
_FOLDERS = re.compile(r"(?<![^\s(\"'=])/.*/")


@dataclass(frozen=True)
class Report:
    standings: Standings
    faults: list[FaultCount]
    left_out: list[tuple[str, str]]
    """Names and reasons."""
    changed_settings: list[tuple[str, str, str]]
    """Keys, values and defaults."""
    flags: list[str]
    """Those of the command's flags that bear on how far the results can be trusted."""
    limits_ms: dict[str, int]
    """The limits on thinking, by kind: free, move and bank."""
    worst: list[tuple[Setback, Parting]]


def read_report(results: Results, standings: Standings) -> Report:
    event, conditions = results.event, results.conditions
    flags = {
        "--in-process": conditions.in_process,
        "--no-sandbox": not conditions.sandbox,
        "--no-clock": event.unclocked,
    }
    return Report(
        standings=standings,
        faults=count_faults(standings.summaries),
        left_out=[(bot, _FOLDERS.sub("…/", reason)) for bot, reason in standings.left_out],
        changed_settings=[(key, *values) for key, values in changes(event.settings).items()],
        flags=[flag for flag, given in flags.items() if given],
        limits_ms={} if event.unclocked else _limits_ms(event.settings),
        worst=worst_deals(results.folder, standings.comparison) if standings.comparison else [],
    )


def _limits_ms(settings: Settings) -> dict[str, int]:
    time, free_ms = settings.time, GUIDES[settings.game].free_ms(settings.rules)
    return {
        **({} if free_ms is None else {"free": free_ms}),
        "move": time.move_ms,
        **({"bank": time.move_ms + time.bank_ms} if time.bank_ms else {}),
    }


def report_page(report: Report, live: Any = None) -> str:
    """With `live`, which is what report-games.html lists, it is the server's page and updates itself."""
    style, script = asset("theme.css") + asset("report.css"), asset("report-live.js")
    policy = f"default-src 'none'; style-src {source_hash(style)}; img-src data:; base-uri 'none'; "
    if live:
        policy += f"script-src {source_hash(script)}; connect-src 'self'; form-action 'self'"
    else:
        policy += "form-action 'none'"
    rows = report.standings.rows
    template = _templates().get_template("report.html")
    return template.render(
        report=report,
        standings=report.standings,
        record=report.standings.record,
        scores=score_axis(report.standings),
        times=time_axis([0, *report.limits_ms.values(), *(row.max_thinking_ms for row in rows)]),
        live=live,
        policy=policy,
        style=Markup(style),
        script=Markup(script),
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("referee.pages", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    templates.filters.update(
        counted=counted,
        duration=duration,
        formatted=format,
        printable=printable,
        percent=percent,
        lines=_as_lines,
        date=_date,
        params=params_text,
    )
    templates.globals.update(replay_name=layout.replay_name, remarks=remarks)
    return templates


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _as_lines(text: str) -> Markup:
    return Markup("<br>").join(printable_lines(text).split("\n"))


def _date(at: str) -> str:
    return f"{(day := datetime.fromisoformat(at)).day} {day:%B %Y}"
