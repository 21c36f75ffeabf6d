"""How to reach a cluster. This module never loads Dask."""

import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ClusterAccess:
    """The keys of a tournament file's [cluster], which are also flags. With no address there is no cluster."""

    address: str | None = None
    tls_ca_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    insecure: bool = False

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
