"""Pages from templates. Every value reaches a page printable and escaped, and only its own script runs."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from referee.bots.packages.params import params_text
from referee.common.text import counted, duration, nth, percent, printable, printable_lines
from referee.tournament.record import layout
from referee.tournament.standings import remarks


def page(
    template: str,
    scripts: Sequence[str] = (),
    *,
    is_served: bool = False,
    styles: Sequence[str] = (),
    **values: Any,
) -> str:
    """A served page may ask its server. Any other with a script may load scripts from beside it."""
    style = "".join(map(asset, ("common/theme.css", "common/page.css", "common/playoff.css", *styles)))
    script = "\n".join(map(asset, scripts))
    script = script and f'"use strict";\n{asset("common/page.js")}\n{script}'
    rules = policy(style, script, own_scripts=not is_served, own_server=is_served)
    return fragment(template, policy=rules, style=Markup(style), script=Markup(script), **values)


def fragment(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def policy(style: str, script: str, own_scripts: bool = False, own_server: bool = False) -> str:
    """A page's Content-Security-Policy."""
    parts = ["default-src 'none'"]
    if script:
        parts.append(f"script-src {_source_hash(script)}" + " 'self'" * own_scripts)
    parts += [f"style-src {_source_hash(style)}", "img-src data:", "base-uri 'none'"]
    parts += ["connect-src 'self'", "form-action 'self'"] if own_server else ["form-action 'none'"]
    return "; ".join(parts)


@cache
def asset(name: str) -> str:
    return (files("referee.reports.pages") / "assets" / name).read_text(encoding="utf-8")


def _source_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("referee.reports.pages", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
        auto_reload=False,
    )
    templates.filters.update(
        counted=counted,
        duration=duration,
        formatted=format,
        printable=printable,
        percent=percent,
        lines=_as_lines,
        date=_date,
        nth=nth,
        moment=_moment,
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


def _moment(seconds: float) -> Markup:
    """contest.js puts it in the reader's time zone."""
    at = datetime.fromtimestamp(seconds, UTC)
    return Markup(
        f'<time datetime="{at.isoformat(timespec="seconds")}">{at.day} {at:%b %Y, %H:%M:%S} UTC</time>'
    )
