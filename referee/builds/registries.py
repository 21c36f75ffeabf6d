"""Where the languages' tools get their packages. Each tool is asked, offline, so that no list goes stale."""

import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache

_ADDRESS = r"https://(?:[^\s/]*@)?([\w.-]+(?::\d+)?)"
_PIP = "from pip._internal.models.index import PyPI as i; print(i.url, 'https://' + i.file_storage_domain)"
# A command, and what finds the hosts in its output. Cargo and Maven name theirs only in an error.
_QUESTIONS = (
    ((sys.executable, "-c", _PIP), _ADDRESS),
    (("cargo", "search", "x", "--config", 'http.proxy="none://"', "--config", "net.retry=0"), _ADDRESS),
    (("go", "env", "GOPROXY"), _ADDRESS),
    (("go", "env", "GOSUMDB"), r"^([\w-]+\.[\w.-]+)"),
    (("npm", "config", "get", "registry"), _ADDRESS),
    (("gem", "sources"), _ADDRESS),
    (("mvn", "--offline", "--batch-mode", "-Dmaven.repo.local=.", "no:such:1:goal"), rf"\({_ADDRESS}"),
    (("dotnet", "nuget", "list", "source", "--format", "short"), rf"(?m)^E\S* {_ADDRESS}"),
)
_GO_STORAGE = "storage.googleapis.com"  # Go's proxy sends a large module's download on to it


def is_registry(host: str) -> bool:
    """`host` is a name, with a port if that is not the usual one."""
    return host == _GO_STORAGE or any(host in _hosts_from(*question) for question in _QUESTIONS)


@cache
def _hosts_from(command: tuple[str, ...], pattern: str) -> set[str]:
    hosts: set[str] = set()
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as empty:
        said = subprocess.run(command, cwd=empty, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
        hosts.update(re.findall(pattern, (said.stdout + said.stderr).decode(errors="replace")))
    # Cargo's crates lie beside its index.
    return hosts | {host.replace("index.", "static.", 1) for host in hosts if host.startswith("index.")}
