"""The commands that share the results of a tournament: `publish` and `feedback`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options
from referee.cli.service_call import call_service
from referee.cli.terminal.output import say, say_json
from referee.common.text import counted
from referee.service.feedback import write_feedback
from referee.service.sites import write_site

Cores = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=1024, help="How many processor cores to use. [default: all]"),
]


def publish(
    folders: options.Folders,
    out: Annotated[
        Path, typer.Option(metavar="SITE", help="Write the site to this folder.", show_default=False)
    ],
    jobs: Cores = None,
    as_json: options.Json = False,
) -> None:
    """The site is made of plain files, so any web host can serve it. The command reads only the public/ part
    of each results folder. If you run it again, it writes only the files that have changed.
    """
    site = call_service(write_site, folders, out, jobs)
    game_counts = {name: reading.standings.games for name, reading in site.events.items()}
    if as_json:
        events = [{"folder": str(out / name), "games": count} for name, count in game_counts.items()]
        say_json(
            {"page": str(site.index), "events": events, "written": site.written, "removed": site.removed}
        )
        return
    changes = f"Wrote {counted(site.written, 'file')}"
    if site.removed:
        changes += f", and removed {site.removed:,} that it no longer needs"
    say(f"{out} holds {counted(sum(game_counts.values()), 'game')}. {changes}.")
    say(f"Copy the folder to any web host, or open it: {site.index.resolve().as_uri()}")


def feedback(
    folder: options.Folder,
    out: Annotated[
        Path, typer.Option(metavar="PACKS", help="Write the zips to this folder.", show_default=False)
    ],
    jobs: Cores = None,
    as_json: options.Json = False,
) -> None:
    """Each zip shows one bot's faults and its worst games. It also holds that bot's private notes and logs,
    so send it only to the bot's author.
    """
    zip_paths = call_service(write_feedback, folder, out, jobs)
    if as_json:
        say_json({"packs": [{"bot": bot, "file": str(path)} for bot, path in zip_paths.items()]})
        return
    say(
        f"Wrote {counted(len(zip_paths), 'zip')} to {out}. Send each zip only to its entrant. "
        "They unpack it and open index.html."
    )
