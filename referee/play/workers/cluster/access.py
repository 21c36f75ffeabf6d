"""How to reach a cluster. This module never loads Dask."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from referee.common.errors import InputError
from referee.common.text import printable

TLS = "tls://"
_NO_CLUSTER = "none"
_USUAL_PORT = 8786
_ADDRESS = re.compile(r"(tcp://|tls://)?([a-z0-9_.-]{1,253}|\[[0-9a-f:.]{2,45}\])(?::([0-9]{1,5}))?/?")


@dataclass(frozen=True)
class ClusterAccess:
    """A tournament file's [cluster], or the same as flags. With no address there is no cluster."""

    address: str | None = None
    tls_ca_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    insecure: bool = False

    def over(self, other: "ClusterAccess") -> "ClusterAccess":
        """These flags, with whatever they leave out taken from a file's table."""
        if self.address is not None and self.address.lower() == _NO_CLUSTER:
            return ClusterAccess()
        given = {name: value for name, value in vars(self).items() if value not in (None, False)}
        return replace(other, **given)

    @property
    def tls_files(self) -> dict[str, Path]:
        """Those that were named, by flag."""
        files = {"--tls-ca-file": self.tls_ca_file, "--tls-cert": self.tls_cert, "--tls-key": self.tls_key}
        return {flag: path for flag, path in files.items() if path is not None}

    def as_flags(self) -> str:
        """What to append to a command so that it uses this cluster."""
        if self.address is None:
            return ""
        files = (word for flag, path in self.tls_files.items() for word in (flag, str(path.absolute())))
        return " " + shlex.join(["--cluster", self.address, *files, *["--insecure-cluster"] * self.insecure])


def full_address(typed: str, *, tls: bool = False) -> str:
    """The address with its scheme and port. `tls` chooses the scheme if none was typed. Raises InputError."""
    match = _ADDRESS.fullmatch(typed.strip().lower())
    if match is None or not 0 < int(match[3] or _USUAL_PORT) < 65_536:
        raise InputError(
            f'"{printable(typed, 80)}" is not the address of a cluster. '
            "Give the one that `dask scheduler` prints: tls://HOST:PORT or tcp://HOST:PORT."
        )
    return f"{match[1] or (TLS if tls else 'tcp://')}{match[2]}:{match[3] or _USUAL_PORT}"
