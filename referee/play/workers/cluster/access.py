"""The settings for reaching a cluster. This module never loads Dask."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from referee.common.errors import InputError
from referee.common.text import printable

TLS_SCHEME = "tls://"
_TCP_SCHEME = "tcp://"
_NO_CLUSTER = "none"
_DEFAULT_PORT = 8786
_MAX_PORT = 65_535
_ADDRESS = re.compile(
    r"(?P<scheme>tcp://|tls://)?(?P<host>[a-z0-9_.-]{1,253}|\[[0-9a-f:.]{2,45}\])(?::(?P<port>[0-9]{1,5}))?/?"
)


@dataclass(frozen=True)
class ClusterAccess:
    """The settings from a tournament file's [cluster], or from flags. With no address there is no cluster."""

    address: str | None = None
    tls_ca_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    insecure: bool = False

    def with_defaults(self, defaults: "ClusterAccess") -> "ClusterAccess":
        """Return these settings, with any that were not given taken from `defaults`.

        The address "none" turns the cluster off, whatever `defaults` says.
        """
        if self.address is not None and self.address.lower() == _NO_CLUSTER:
            return ClusterAccess()
        given = {name: value for name, value in vars(self).items() if value not in (None, False)}
        return replace(defaults, **given)

    @property
    def tls_files(self) -> dict[str, Path]:
        """The TLS files that were given, by flag."""
        files = {"--tls-ca-file": self.tls_ca_file, "--tls-cert": self.tls_cert, "--tls-key": self.tls_key}
        return {flag: path for flag, path in files.items() if path is not None}

    def as_flags(self) -> str:
        """Return the text to append to a command so that it uses this cluster. It starts with a space."""
        if self.address is None:
            return ""
        words = ["--cluster", self.address]
        for flag, path in self.tls_files.items():
            words += [flag, str(path.absolute())]
        if self.insecure:
            words.append("--insecure-cluster")
        return " " + shlex.join(words)


def full_address(text: str, *, tls: bool = False) -> str:
    """Return a scheduler's address with its scheme and port. Raises InputError if it is not an address.

    `tls` chooses the scheme if the text has none.
    """
    match = _ADDRESS.fullmatch(text.strip().lower())
    if match is not None:
        default_scheme = TLS_SCHEME if tls else _TCP_SCHEME
        scheme = match["scheme"] or default_scheme
        port = match["port"] or _DEFAULT_PORT
        if 1 <= int(port) <= _MAX_PORT:
            return f"{scheme}{match['host']}:{port}"
    raise InputError(
        f'"{printable(text, 80)}" is not the address of a cluster. '
        "Give the one that `dask scheduler` prints: tls://HOST:PORT or tcp://HOST:PORT."
    )
