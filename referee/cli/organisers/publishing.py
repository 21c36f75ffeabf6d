"""`publish` and `feedback`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options
from referee.cli.service_call import call
from referee.cli.terminal.output import say, say_json
from referee.common.text import counted
from referee.service.feedback import write_feedback
from referee.service.sites import write_site

Jobs = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=1024, help="Cores to use. [default: those available]")
]


def publish(
    folders: options.Folders,
    out: Annotated[Path, typer.Option(metavar="SITE", help="The site's folder.", show_default=False)],
    jobs: Jobs = None,
    as_json: options.Json = False,
) -> None:
    """It reads public/ alone. Run again, it writes only what has changed."""
    site = call(write_site, folders, out, jobs)
    games = {name: reading.standings.games for name, reading in site.events.items()}
    if as_json:
        events = [{"folder": str(out / name), "games": count} for name, count in games.items()]
        return say_json(
            {"page": str(site.index), "events": events, "written": site.written, "removed": site.removed}
        )
    removed = f", and removed {site.removed:,} that it no longer needs" * bool(site.removed)
    say(
        f"{out} holds {counted(sum(games.values()), 'game')}. Wrote {counted(site.written, 'file')}{removed}."
    )
    say(f"Copy the folder to any web host, or open it: {site.index.resolve().as_uri()}")


def feedback(
    folder: options.Folder,
    out: Annotated[Path, typer.Option(metavar="PACKS", help="The folder for the zips.", show_default=False)],
    jobs: Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Each holds that entrant's notes and logs, so send it to them alone."""
    packs = call(write_feedback, folder, out, jobs)
    if as_json:
        return say_json({"packs": [{"bot": bot, "file": str(path)} for bot, path in packs.items()]})
    say(
        f"Wrote {counted(len(packs), 'zip')} to {out}. Send each to its entrant alone, "
        "who unpacks it and opens index.html."
    )
