"""`standings`, `disqualify` and `serve`."""

from contextlib import suppress
from typing import Annotated

import typer

from referee.cli import options
from referee.errors import InputError

app = typer.Typer()


@app.command()
def standings(
    folder: options.Folder,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print a tournament's standings, during its run or after."""
    from referee.cli.publishing import show_csv, show_results

    if as_csv and as_json:
        raise InputError("Choose one of --csv and --json.")
    if as_csv:
        show_csv(folder)
    else:
        show_results(folder, as_json)


@app.command()
def disqualify(
    folder: options.Folder,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The bot, as the standings name it.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is published with the standings.")],
    as_json: options.Json = False,
) -> None:
    """Take a bot out of the standings. Nothing is deleted."""
    from referee.cli.publishing import publish, show_results
    from referee.tournament.results import Results

    with Results(folder, writable=True) as results:
        results.disqualify(name, reason)
        publish(results)
    show_results(folder, as_json)


@app.command()
def serve(
    folder: options.Folder,
    port: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=65535, show_default=False, help="[default: any free port]"),
    ] = 0,
) -> None:
    """Show a tournament's report and games in a browser. It works during a run too."""
    with suppress(KeyboardInterrupt):
        from referee.cli.publishing import serve_results

        serve_results(folder, port)
