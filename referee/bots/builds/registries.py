"""Where the languages' tools get their packages. Each tool is asked, offline, so that no list goes stale."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from referee.bots.builds.python_env import pip_wheel

_ADDRESS = r"https://(?:[^\s/]*@)?([\w.-]+(?::\d+)?)"
_GO_STORAGE = "storage.googleapis.com"  # Go's proxy sends a large module's download on to it
_ANSWER_WAIT_S = 120
# Its arguments are more places to import pip from.
_ASK_PIP = """
import sys
sys.path += sys.argv[1:]
from pip._internal.models.index import PyPI
print(PyPI.url, "https://" + PyPI.file_storage_domain)
"""


@dataclass(frozen=True)
class _Question:
    command: tuple[str, ...]
    pattern: str = _ADDRESS
    """Finds the hosts in what the command prints."""
    companion: Callable[[str], str] | None = None
    """Gives a second host that the tool uses with each host that it names."""


def is_registry(host: str) -> bool:
    """Whether a tool names this host, which has a port only if that is not the usual one.

    Raises TimeoutError if no tool does but one did not answer. That tool is asked again the next time.
    """
    if host == _GO_STORAGE:
        return True
    silent_tool = None
    for question in _questions():
        try:
            if host in _hosts_from(question):
                return True
        except subprocess.TimeoutExpired:
            silent_tool = question.command[0]
    if silent_tool is not None:
        raise TimeoutError(f"{silent_tool} did not name its registry within {_ANSWER_WAIT_S} s")
    return False


def _questions() -> list[_Question]:
    """List what to ask each tool. Cargo and Maven name their registries only in an error."""
    cargo = ("cargo", "search", "x", "--config", 'http.proxy="none://"', "--config", "net.retry=0")
    maven = ("mvn", "--offline", "--batch-mode", "-Dmaven.repo.local=.", "no:such:1:goal")
    return [
        _Question((sys.executable, "-c", _ASK_PIP, *map(str, pip_wheel()))),
        _Question(cargo, companion=_crate_downloads),
        _Question(("go", "env", "GOPROXY")),
        _Question(("go", "env", "GOSUMDB"), r"^([\w-]+\.[\w.-]+)"),
        _Question(("npm", "config", "get", "registry")),
        _Question(("gem", "sources"), companion=_gem_index),
        # A build does not get the user's .gemrc, so it uses these even where the user has chosen others.
        _Question(("ruby", "-e", "puts Gem.default_sources"), companion=_gem_index),
        _Question(maven, rf"\({_ADDRESS}"),
        _Question(("dotnet", "nuget", "list", "source", "--format", "short"), rf"(?m)^E\S* {_ADDRESS}"),
    ]


def _crate_downloads(index: str) -> str:
    return re.sub(r"^index\.", "static.", index)


def _gem_index(source: str) -> str:
    return f"index.{source}"


@cache
def _hosts_from(question: _Question) -> set[str]:
    with tempfile.TemporaryDirectory() as empty:
        try:
            answer = subprocess.run(
                question.command,
                cwd=empty,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_ANSWER_WAIT_S,
            )
        except OSError:  # the tool is not installed, or cannot run
            return set()
    printed = (answer.stdout + answer.stderr).decode(errors="replace")
    hosts = {host.lower().removesuffix(":443") for host in re.findall(question.pattern, printed)}
    if question.companion is None:
        return hosts
    return hosts | {question.companion(host) for host in hosts}
