"""The command `host`, which runs a hosted contest."""

import re
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options
from referee.cli.flag_groups import MachineFlags, with_flag_groups
from referee.cli.terminal.output import say, say_json, warn
from referee.common.errors import InputError
from referee.common.files import quoted_path
from referee.common.text import printable
from referee.hosting import people
from referee.tournament.record.plan import MAX_ENTRANTS

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_ALL_INTERFACES = ("0.0.0.0", "::")
_HOST_AND_PORT = re.compile(r"(?:(?:\[(?P<ipv6>.+)\]|(?P<host>[^:]+)):)?(?P<port>[0-9]{1,5})")
_MAX_PORT = 65535


@with_flag_groups
def host(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE.toml", help="The file that describes the contest.", show_default=False),
    ],
    *,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--dir",
            metavar="DIR",
            help="Keep all of the contest's data in this folder. Only a dry run can do without it.",
        ),
    ] = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="The address on which the server listens.")
    ] = people.DEFAULT_ADDRESS.removeprefix("http://"),
    start_final: Annotated[
        bool,
        typer.Option("--start-final", help="Start a final that is waiting because the server was down."),
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Host nothing. Print the final's size, and how long it can take."),
    ] = False,
    entrants: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=2,
            max=MAX_ENTRANTS,
            help="The number of entrants in a dry run. [default: those invited in --dir]",
        ),
    ] = None,
    overrides: options.Set = None,
    seed: Annotated[str | None, typer.Option(hidden=True)] = None,
    machine_flags: MachineFlags,
    as_json: options.Json = False,
) -> None:
    """Entrants upload their bots, see them ranked on a ladder, and can appeal against a game. The final is
    played after the deadline. If the server stops, run the same command again to continue.

    The file needs at least these lines:

    \b
      game = "spit"
      bots = ["greedy"]
      [contest]
      deadline = 2027-03-01T17:00:00+01:00
    """
    from referee.cli.organisers.final_text import show_dry_run, show_first_start
    from referee.cli.service_call import call_service
    from referee.cli.terminal.progress import Reporter
    from referee.hosting.capacity import store_final_cores
    from referee.hosting.deadline import release_final
    from referee.hosting.notices import Notices
    from referee.hosting.routes.contest_app import contest_application
    from referee.hosting.startup import check_machine, open_contest, prepare_opponents, read_contest_file
    from referee.hosting.supervisor import supervise
    from referee.reports.server import application

    if seed is not None:
        raise InputError(
            "A hosted contest takes no seed, because anyone who learned it would know every card. "
            "Leave out --seed."
        )
    if entrants is not None and not dry_run:
        raise InputError("--entrants is only for a dry run. Add --dry-run, or leave out --entrants.")
    host_name, port = _parse_listen_address(listen, default_host=application.HOST)
    on_progress = Reporter()
    contest_file = read_contest_file(file, overrides, on_progress)
    if dry_run:
        show_dry_run(contest_file.by_game, folder, entrants, machine_flags, as_json)
        return
    if folder is None:
        raise InputError("A contest needs a folder for its data. Name one with --dir, such as: --dir cup")
    check_machine(on_progress)
    with suppress(KeyboardInterrupt), application.listen(port, host_name, "--listen") as listener:
        address = _web_address(host_name, listener)
        with open_contest(
            contest_file.by_game, folder, address, machine_flags.jobs, machine_flags.cluster
        ) as contest_without_opponents:
            if start_final:
                release_final(contest_without_opponents.database)
            contest = call_service(prepare_opponents, contest_without_opponents, contest_file.by_game[0])
            _warn_if_unencrypted(host_name, contest.terms.url)
            _announce(contest.name, address, folder, as_json)
            cores = store_final_cores(contest)
            if not contest.begun_events():
                show_first_start(contest_file.by_game, folder, cores)
            notices = Notices(on_progress)
            with supervise(contest, notices, on_progress):
                web_app = contest_application(contest, contest_file, notices, on_progress)
                application.serve(web_app, listener)


def _parse_listen_address(text: str, default_host: str) -> tuple[str, int]:
    """Return the host and the port in the value of `--listen`."""
    match = _HOST_AND_PORT.fullmatch(text.strip())
    if match is None or int(match["port"]) > _MAX_PORT:
        raise InputError(f'--listen takes HOST:PORT, such as 0.0.0.0:8000, not "{printable(text, 80)}".')
    host_name = match["ipv6"] or match["host"] or default_host
    return host_name, int(match["port"])


def _web_address(host_name: str, listener: socket.socket) -> str:
    """Return the address at which a browser reaches this listener."""
    port = listener.getsockname()[1]
    if host_name in _ALL_INTERFACES:
        return f"http://{socket.gethostname()}:{port}"
    if ":" in host_name:
        return f"http://[{host_name}]:{port}"
    return f"http://{host_name}:{port}"


def _warn_if_unencrypted(host_name: str, public_url: str | None) -> None:
    has_tls = public_url is not None and public_url.startswith("https:")
    if host_name not in _LOOPBACK_HOSTS and not has_tls:
        warn("Tokens and bots cross the network unencrypted. To add TLS, see docs/guides/deploying.md.")


def _announce(contest_name: str, address: str, folder: Path, as_json: bool) -> None:
    if as_json:
        say_json({"address": f"{address}/", "folder": str(folder)})
        sys.stdout.flush()
    else:
        say(f"Hosting {contest_name} at {address}/ until Ctrl-C.")
        say(f"For sign-in links, run: pitspit invite {quoted_path(folder)} NAME... --organiser")
