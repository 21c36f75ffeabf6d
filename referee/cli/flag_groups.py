"""The flags that name a cluster, for every command that plays."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.play.workers.cluster.access import ClusterAccess

NO_CLUSTER = ClusterAccess()


def _access(
    cluster: Annotated[
        str | None,
        typer.Option("--cluster", metavar="ADDRESS", help="Play on a Dask cluster, such as tls://HOST:8786."),
    ] = None,
    tls_ca_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The cluster's certificate authority.")
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your certificate for the cluster.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="That certificate's key.")] = None,
    insecure: Annotated[
        bool, typer.Option("--insecure-cluster", help="Let zips play on a cluster that has no TLS.")
    ] = False,
) -> ClusterAccess:
    return ClusterAccess(cluster, tls_ca_file, tls_cert, tls_key, insecure)


def with_cluster_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the flags in place of the command's parameter `cluster`, which gets them as one value."""
    flags, own = inspect.signature(_access).parameters, inspect.signature(command).parameters
    shown = [each for name in own for each in (flags.values() if name == "cluster" else [own[name]])]

    @wraps(command)
    def gathering(**given: Any) -> None:
        cluster = _access(**{name: given.pop(name) for name in flags})
        command(**given, cluster=cluster)

    vars(gathering)["__signature__"] = inspect.Signature(shown)
    gathering.__annotations__ = {each.name: each.annotation for each in shown}
    return gathering
