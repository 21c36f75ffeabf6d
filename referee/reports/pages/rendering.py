"""Rendering pages from the templates in assets/.

Names, authors and reasons come from strangers, so a page is protected in two ways. Every value is made
printable and is escaped on its way into the page. And the page's Content-Security-Policy lets only the
page's own script and style run.
"""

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
from referee.common.text import counted, duration, listed, nth, percent, printable, printable_lines
from referee.reports.pages.report_axes import rating_axis
from referee.tournament.record import layout
from referee.tournament.standings import remarks
from referee.tournament.standings.ladder_figures import GAMES_TO_BE_ESTABLISHED

# The order matters: a later rule overrides an earlier one.
_COMMON_STYLES = (
    "common/theme.css",
    "common/page.css",
    "common/controls.css",
    "common/tables.css",
    "common/sections.css",
    "common/narrow-and-print.css",
    "common/playoff.css",
    "common/ratings.css",
)


def render_page(
    template: str,
    scripts: Sequence[str] = (),
    *,
    is_served: bool = False,
    styles: Sequence[str] = (),
    **values: Any,
) -> str:
    """Render a whole page, with its scripts and styles inside it. `values` go to the template.

    A served page may send requests to its server. Any other page that has a script may load more
    scripts from its own site.
    """
    style = "".join(read_asset(name) for name in (*_COMMON_STYLES, *styles))
    script = join_scripts(["common/banner.js", *scripts]) if scripts else ""
    policy = security_policy(style, script, may_load_scripts=not is_served, may_call_server=is_served)
    return render_template(template, policy=policy, style=Markup(style), script=Markup(script), **values)


def render_template(template: str, **values: Any) -> str:
    """Render one template, which may be only a part of a page."""
    return _environment().get_template(template).render(**values)


def join_scripts(names: Sequence[str]) -> str:
    """Join script files from assets/ into one script. They share their top-level names."""
    sources = [read_asset(name) for name in names]
    return "\n".join(['"use strict";', *sources])


def security_policy(
    style: str, script: str, *, may_load_scripts: bool = False, may_call_server: bool = False
) -> str:
    """Build the Content-Security-Policy of a page that holds this style and this script."""
    directives = ["default-src 'none'"]
    if script and may_load_scripts:
        directives.append(f"script-src {_source_hash(script)} 'self'")
    elif script:
        directives.append(f"script-src {_source_hash(script)}")
    image_sources = "data: 'self'" if may_call_server else "data:"
    directives += [f"style-src {_source_hash(style)}", f"img-src {image_sources}", "base-uri 'none'"]
    if may_call_server:
        directives += ["connect-src 'self'", "form-action 'self'", "frame-src 'self'"]
    else:
        directives.append("form-action 'none'")
    return "; ".join(directives)


@cache
def read_asset(name: str) -> str:
    """Return the text of a file in assets/."""
    path = files("referee.reports.pages") / "assets" / name
    return path.read_text(encoding="utf-8")


def _source_hash(source: str) -> str:
    """Return the hash by which a Content-Security-Policy allows a script or a style."""
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


@cache
def _environment() -> Environment:
    """Build the Jinja environment, with the filters and globals that the templates use."""
    environment = Environment(
        loader=PackageLoader("referee.reports.pages", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_make_printable,
        auto_reload=False,
    )
    environment.filters.update(
        counted=counted,
        duration=duration,
        formatted=format,
        listed=listed,
        printable=printable,
        percent=percent,
        lines=_with_line_breaks,
        date=_date_text,
        nth=nth,
        moment=_time_element,
        params=params_text,
        rating=remarks.rating_text,
    )
    environment.globals.update(
        replay_name=layout.replay_name,
        remarks=remarks,
        rating_axis=rating_axis,
        games_to_be_established=GAMES_TO_BE_ESTABLISHED,
    )
    return environment


def _make_printable(value: object) -> object:
    """Escape the control characters in a string that a template prints. Markup is left as it is."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value


def _with_line_breaks(text: str) -> Markup:
    """Escape `text`, and turn its line ends into <br>."""
    lines = printable_lines(text).split("\n")
    return Markup("<br>").join(lines)


def _date_text(iso_time: str) -> str:
    """Return the date of an ISO 8601 time, as in "5 March 2026"."""
    date = datetime.fromisoformat(iso_time)
    return f"{date.day} {date:%B %Y}"


def _time_element(timestamp: float) -> Markup:
    """Return a <time> element that shows UTC. contest.js changes it to the reader's time zone."""
    time = datetime.fromtimestamp(timestamp, UTC)
    iso_time = time.isoformat(timespec="seconds")
    return Markup(f'<time datetime="{iso_time}">{time.day} {time:%b %Y, %H:%M:%S} UTC</time>')
