"""`serve`."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from referee.cli import options
from referee.cli.terminal.output import say
from referee.reports.server import application
from referee.reports.server.results_watcher import ResultsWatcher

_NICENESS = 10  # a bot whose clock is running comes first


def serve(
    folder: options.Folder,
    port: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=65535, show_default=False, help="[default: any free port]"),
    ] = 0,
    notes: options.Notes = False,
) -> None:
    """It works during a run too."""
    with suppress(KeyboardInterrupt), application.listen(port) as listener:
        follower = ResultsWatcher(folder)
        os.nice(_NICENESS)
        say(f"Serving {folder} at http://{application.HOST}:{listener.getsockname()[1]}/ until Ctrl-C.")
        application.serve(application.application(follower, notes), listener)
