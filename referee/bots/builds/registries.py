"""Finding the package registries: the hosts that the languages' tools download from.

Each installed tool is asked for its registry, without using the network, so there is no list to go stale.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from referee.bots.builds.python_env import pip_wheel

_HTTPS_HOST = r"https://(?:[^\s/]*@)?([\w.-]+(?::\d+)?)"
_GO_STORAGE_HOST = "storage.googleapis.com"  # Go's registry redirects large downloads to this host
_TOOL_TIMEOUT_S = 120
# This script prints pip's hosts. Its arguments are more paths to import pip from.
_PIP_SCRIPT = """
import sys
sys.path += sys.argv[1:]
from pip._internal.models.index import PyPI
print(PyPI.url, "https://" + PyPI.file_storage_domain)
"""


@dataclass(frozen=True)
class _ToolQuery:
    """How to ask one tool for its registry."""

    command: tuple[str, ...]
    pattern: str = _HTTPS_HOST
    """Finds the hosts in what the command prints."""
    second_host: Callable[[str], str] | None = None
    """Gives a second host that the tool uses with each host that it names."""


def is_registry(host: str) -> bool:
    """Return whether a tool names this host. `host` includes a port only if that is not the default one.

    Raises TimeoutError if no tool names it, but one did not answer. That tool is asked again the next time.
    """
    if host == _GO_STORAGE_HOST:
        return True
    silent_tool = None
    for query in _tool_queries():
        try:
            if host in _hosts_from(query):
                return True
        except subprocess.TimeoutExpired:
            silent_tool = query.command[0]
    if silent_tool is not None:
        raise TimeoutError(f"{silent_tool} did not name its registry within {_TOOL_TIMEOUT_S} s")
    return False


def _tool_queries() -> list[_ToolQuery]:
    """List what to ask each tool. Cargo and Maven name their registries only in an error."""
    cargo = ("cargo", "search", "x", "--config", 'http.proxy="none://"', "--config", "net.retry=0")
    maven = ("mvn", "--offline", "--batch-mode", "-Dmaven.repo.local=.", "no:such:1:goal")
    return [
        _ToolQuery((sys.executable, "-c", _PIP_SCRIPT, *map(str, pip_wheel()))),
        _ToolQuery(cargo, second_host=_crate_download_host),
        _ToolQuery(("go", "env", "GOPROXY")),
        _ToolQuery(("go", "env", "GOSUMDB"), pattern=r"^([\w-]+\.[\w.-]+)"),
        _ToolQuery(("npm", "config", "get", "registry")),
        _ToolQuery(("gem", "sources"), second_host=_gem_index_host),
        # A build does not get the user's .gemrc, so it uses these even where the user has chosen others.
        _ToolQuery(("ruby", "-e", "puts Gem.default_sources"), second_host=_gem_index_host),
        _ToolQuery(maven, pattern=rf"\({_HTTPS_HOST}"),
        _ToolQuery(
            ("dotnet", "nuget", "list", "source", "--format", "short"), pattern=rf"(?m)^E\S* {_HTTPS_HOST}"
        ),
    ]


def _crate_download_host(index: str) -> str:
    return re.sub(r"^index\.", "static.", index)


def _gem_index_host(source: str) -> str:
    return f"index.{source}"


@cache
def _hosts_from(query: _ToolQuery) -> set[str]:
    """Run a tool in an empty folder, and return the hosts that it names."""
    with tempfile.TemporaryDirectory() as empty_folder:
        try:
            process = subprocess.run(
                query.command,
                cwd=empty_folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TOOL_TIMEOUT_S,
            )
        except OSError:  # the tool is not installed, or cannot run
            return set()
    output = (process.stdout + process.stderr).decode(errors="replace")
    hosts = {host.lower().removesuffix(":443") for host in re.findall(query.pattern, output)}
    if query.second_host is None:
        return hosts
    return hosts | {query.second_host(host) for host in hosts}
