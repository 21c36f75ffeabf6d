"""`host`."""

import re
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options
from referee.cli.cluster_flags import NO_CLUSTER, with_cluster_flags
from referee.cli.service_call import call
from referee.cli.terminal.output import say, say_json, warn
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError
from referee.common.files import quoted_path
from referee.common.text import printable
from referee.hosting.deadline import release_final
from referee.hosting.notices import Notices
from referee.hosting.people import USUAL_ADDRESS
from referee.hosting.routes.contest_app import contest_application
from referee.hosting.startup import opened_contest, read_contest_file, with_standing_opponents
from referee.hosting.supervisor import supervise
from referee.play.workers.cluster.access import ClusterAccess
from referee.reports.server import application

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@with_cluster_flags
def host(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.toml", help="The contest's file.", show_default=False)
    ],
    folder: Annotated[
        Path,
        typer.Option("--dir", metavar="DIR", help="The folder that holds all of it.", show_default=False),
    ],
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where to listen.")
    ] = USUAL_ADDRESS.removeprefix("http://"),
    start_final: Annotated[
        bool, typer.Option("--start-final", help="Start a final that is held because the server was down.")
    ] = False,
    jobs: options.Jobs = None,
    overrides: options.Set = None,
    seed: Annotated[str | None, typer.Option(hidden=True)] = None,
    cluster: ClusterAccess = NO_CLUSTER,
    as_json: options.Json = False,
) -> None:
    """After any stop, the same command carries on. The least that a file holds:

    \b
      game = "spit"
      bots = ["greedy"]
      [contest]
      deadline = 2027-03-01T17:00:00+01:00
    """
    if seed is not None:
        raise InputError("A hosted contest takes no seed, since whoever learnt it would know every card.")
    name, port = _place(listen)
    on_progress = Reporter()
    contest_file = read_contest_file(file, overrides, on_progress)
    with suppress(KeyboardInterrupt), application.listen(port, name, "--listen") as listener:
        shown = socket.gethostname() if name in ("0.0.0.0", "::") else f"[{name}]" if ":" in name else name
        address = f"http://{shown}:{listener.getsockname()[1]}"
        with opened_contest(contest_file.by_game, folder, address, jobs, cluster) as bare:
            if start_final:
                release_final(bare.database)
            contest = call(with_standing_opponents, bare, contest_file.by_game[0])
            if name not in _LOOPBACK and not (contest.terms.url or "").startswith("https:"):
                warn(
                    "Tokens and bots cross the network unencrypted. To add TLS, see docs/guides/deploying.md."
                )
            if as_json:
                say_json({"address": f"{address}/", "folder": str(folder)})
                sys.stdout.flush()
            else:
                say(f"Hosting {contest.name} at {address}/ until Ctrl-C.")
                say(f"For sign-in links, run: pitspit invite {quoted_path(folder)} NAME... --organiser")
            notices = Notices(on_progress)
            with supervise(contest, notices, on_progress):
                application.serve(contest_application(contest, contest_file, notices, on_progress), listener)


def _place(typed: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:(?:\[(.+)\]|([^:]+)):)?([0-9]{1,5})", typed.strip())
    if found is None or int(found[3]) > 65535:
        raise InputError(f'--listen takes HOST:PORT, such as 0.0.0.0:8000, not "{printable(typed, 80)}".')
    return found[1] or found[2] or application.HOST, int(found[3])
