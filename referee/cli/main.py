"""The `pitspit` command: gathers the commands, and turns errors into one message and an exit status."""

import os
import sys

import typer

from referee.cli import entrant, learn, new, play, replay, results, tournament, verify
from referee.cli.output import quoted
from referee.errors import InputError, MachineError
from referee.text import printable_lines

app = typer.Typer(
    help="Referee games and tournaments of Pits and Spit between bots. New here? Run: pitspit demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for commands in (play, tournament, results, new, entrant, learn):
    app.add_typer(commands.app)
replay.app.add_typer(verify.app)
app.add_typer(replay.app, name="replay")


def main() -> None:
    # gRPC's own log lines would otherwise land in the middle of a table.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # A name that the terminal cannot show is no reason to fail.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="pitspit")
    except InputError as error:
        output = getattr(error, "output", "").strip()  # what a failed build printed
        _fail(f"{error}\n{quoted(output)}" if output else str(error), 2)
    except MachineError as error:
        _fail(str(error), 3)
    except OSError as error:
        _fail(f"{error.strerror or error}: {error.filename}" if error.filename else str(error), 2)


def _fail(message: str, status: int) -> None:
    print(f"error: {printable_lines(message)}", file=sys.stderr)
    sys.exit(status)
