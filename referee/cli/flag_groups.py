"""The lists of flags that the commands for playing share. Each list is declared once, as a dataclass.

    @with_flag_groups
    def resume(folder: options.Folder, *, machine_flags: MachineFlags) -> None: ...

Typer sees one flag for each field of `MachineFlags`. The command gets their values as one object.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.bots.packages.params import parse_params
from referee.cli import options
from referee.cli.terminal.progress import Reporter
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.request import Request, RunOptions, resolve_settings


@dataclass(frozen=True, kw_only=True)
class FlagGroup:
    """A list of flags. Each field of a subclass is one flag, annotated as Typer expects."""


@dataclass(frozen=True, kw_only=True)
class MachineFlags(FlagGroup):
    """The flags that say where games are played, and how many at the same time."""

    jobs: options.Jobs = None
    cluster_address: Annotated[
        str | None,
        typer.Option(
            "--cluster",
            metavar="ADDRESS",
            help="Play on the Dask cluster at this address, such as tls://HOST:8786.",
        ),
    ] = None
    tls_ca_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The certificate of the cluster's certificate authority."),
    ] = None
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your certificate for the cluster.")
    ] = None
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The private key of your certificate.")
    ] = None
    insecure: Annotated[
        bool,
        typer.Option("--insecure-cluster", help="Allow zipped bots on a cluster that does not use TLS."),
    ] = False

    @property
    def cluster(self) -> ClusterAccess:
        """The cluster's flags as they were typed. The address may still be the word "none"."""
        return ClusterAccess(
            address=self.cluster_address,
            tls_ca_file=self.tls_ca_file,
            tls_cert=self.tls_cert,
            tls_key=self.tls_key,
            insecure=self.insecure,
        )

    def run_options(self) -> RunOptions:
        """Return these flags as the service takes them."""
        return RunOptions(jobs=self.jobs, cluster=self.cluster.with_defaults(ClusterAccess()))


@dataclass(frozen=True, kw_only=True)
class RunFlags(MachineFlags):
    """The flags of every command that plays new deals in an event."""

    seed: options.Seed = None

    def run_options(self) -> RunOptions:
        """Return these flags as the service takes them."""
        return RunOptions(jobs=self.jobs, cluster=self.cluster.with_defaults(ClusterAccess()), seed=self.seed)

    def applied_to(self, request: Request) -> Request:
        """Return the request with these flags. A flag that was not given changes nothing."""
        cluster = self.cluster.with_defaults(request.cluster)
        return request.with_flags(jobs=self.jobs, cluster=cluster, seed=self.seed)


@dataclass(frozen=True, kw_only=True)
class BotFlags(FlagGroup):
    """The flags that say how the bots of a new game or a new event are run."""

    overrides: options.Set = None
    params: options.Param = None
    no_sandbox: options.NoSandbox = False
    in_process: options.InProcess = False

    def applied_to(self, request: Request) -> Request:
        """Return the request with these flags, except `overrides`: its settings must have those already."""
        params = parse_params(self.params, request.params)
        return request.with_flags(params=params, no_sandbox=self.no_sandbox, in_process=self.in_process)


@dataclass(frozen=True, kw_only=True)
class EventFlags(BotFlags):
    """The flags of a command that can take its settings from a tournament file or from a contest."""

    events: options.Event = None

    def request(self, game: str, bots: Sequence[str]) -> Request:
        """Return the request for these bots. The other flags override what `--event` says."""
        if self.events:
            from referee.service.event_requests import request_for_game  # This is slow to import.

            request = request_for_game(game, self.events, self.overrides, self.no_sandbox, Reporter())
        else:
            request = Request(resolve_settings(game, self.overrides, Reporter()), bots=())
        return self.applied_to(replace(request, bots=bots))


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command, so that Typer sees the flags of each `FlagGroup` in place of that parameter."""
    groups: dict[str, type[FlagGroup]] = {}
    typer_parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        annotation = parameter.annotation
        if isinstance(annotation, type) and issubclass(annotation, FlagGroup):
            groups[name] = annotation
            typer_parameters.extend(inspect.signature(annotation).parameters.values())
        else:
            typer_parameters.append(parameter)

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        for name, group in groups.items():
            values = {flag.name: arguments.pop(flag.name) for flag in fields(group)}
            arguments[name] = group(**values)
        command(**arguments)

    vars(wrapper)["__signature__"] = inspect.Signature(typer_parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in typer_parameters}
    return wrapper
