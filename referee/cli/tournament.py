"""`tournament`, `run`, `resume` and `compare`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options
from referee.tournament.cluster_access import ClusterAccess

app = typer.Typer()

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A new folder for the results. [default: under results/]")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Print the schedule's size and balance, and play nothing.")
]
Deals = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        help="Deals a table, each played once per rotation of the seats. "
        "[default: enough for 100 games of Pits a bot, or 200 of Spit]",
    ),
]
Address = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Play on a Dask cluster, such as tls://HOST:8786."),
]
TlsCaFile = Annotated[Path | None, typer.Option(metavar="FILE", help="The cluster's certificate authority.")]
TlsCert = Annotated[Path | None, typer.Option(metavar="FILE", help="Your certificate for the cluster.")]
TlsKey = Annotated[Path | None, typer.Option(metavar="FILE", help="That certificate's key.")]
Insecure = Annotated[
    bool, typer.Option("--insecure-cluster", help="Let zips play on a cluster that has no TLS.")
]

_MOST_DEALS_TO_COMPARE = 100_000


@app.command()
def tournament(
    game: options.Game,
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT", help=f"{options.BOT_HELP} Or a folder of zips.")
    ],
    deals: Deals = None,
    jobs: options.Jobs = None,
    out: Out = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    dry_run: DryRun = False,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    in_process: options.InProcess = False,
    cluster: Address = None,
    tls_ca_file: TlsCaFile = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    insecure: Insecure = False,
    as_json: options.Json = False,
) -> None:
    """Play a round-robin tournament.

    Every pair meets in Spit, and tables of five in Pits.

    Example: pitspit tournament spit mybot.py greedy random
    """
    from referee.cli.hosting import host
    from referee.cli.lineup import settings_from
    from referee.tournament.admission import Request

    request = Request(settings_from(game, overrides), bots, seed, no_sandbox, in_process, no_clock)
    access = ClusterAccess(cluster, tls_ca_file, tls_cert, tls_key, insecure).over(ClusterAccess())
    host(request, deals, jobs, out, access, dry_run=dry_run, as_json=as_json)


@app.command()
def run(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="A tournament file.", show_default=False)],
    deals: Deals = None,
    jobs: options.Jobs = None,
    out: Out = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    dry_run: DryRun = False,
    no_sandbox: options.NoSandbox = False,
    no_clock: options.NoClock = False,
    in_process: options.InProcess = False,
    cluster: Address = None,
    tls_ca_file: TlsCaFile = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    insecure: Insecure = False,
    as_json: options.Json = False,
) -> None:
    """Play the tournament that a file describes.

    Flags override the file, and `--cluster none` plays here. The least that a file holds:

    \b
      game = "spit"
      bots = ["mybot.py", "greedy"]
    """
    from referee.cli.hosting import host, read_for_running
    from referee.tournament.admission import Request

    event = read_for_running(file, overrides)
    request = Request(
        event.settings,
        event.bots,
        event.seed if seed is None else seed,
        no_sandbox or event.no_sandbox,
        in_process or event.in_process,
        no_clock or event.no_clock,
        event.base,
        secrets=[file],  # it may hold the seed
    )
    access = ClusterAccess(cluster, tls_ca_file, tls_cert, tls_key, insecure).over(event.cluster)
    deals, jobs, out = deals or event.deals, jobs or event.jobs, out or event.out
    host(request, deals, jobs, out, access, dry_run=dry_run, as_json=as_json)


@app.command()
def resume(
    folder: options.Folder,
    jobs: options.Jobs = None,
    cluster: Address = None,
    tls_ca_file: TlsCaFile = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    insecure: Insecure = False,
    as_json: options.Json = False,
) -> None:
    """Finish a stopped tournament. It plays the missing games, with the same bots."""
    from referee.cli.hosting import finish

    access = ClusterAccess(cluster, tls_ca_file, tls_cert, tls_key, insecure).over(ClusterAccess())
    finish(folder, jobs, access, as_json)


@app.command()
def compare(
    game: options.Game,
    new: Annotated[str, typer.Argument(metavar="NEW", help=f"The changed bot: {options.BOT_HELP}")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to compare it with.")],
    field: Annotated[
        str | None, typer.Option(metavar="BOT", help="In Pits, the other four seats. [default: greedy]")
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(metavar="X", help="A share this near to 0.5 is no difference. [default: 0.03]"),
    ] = None,
    max_deals: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=_MOST_DEALS_TO_COMPARE, help="Then say undecided. [default: 4000]"
        ),
    ] = None,
    jobs: options.Jobs = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the replays and logs in this new folder.")
    ] = None,
    seed: options.Seed = None,
    overrides: options.Set = None,
    no_sandbox: options.NoSandbox = False,
    in_process: options.InProcess = False,
    as_json: options.Json = False,
) -> None:
    """Is NEW better than OLD? Plays until it can tell.

    Example: pitspit compare spit mybot.py mybot_old.py
    """
    from referee.cli import comparing
    from referee.cli.lineup import settings_from
    from referee.tournament.admission import Request

    settings = settings_from(game, overrides)
    bots = [new, old, *comparing.field_for(settings.game, field)]
    test = comparing.new_test(margin, max_deals)
    comparing.compare(Request(settings, bots, seed, no_sandbox, in_process), test, jobs, out, as_json)
