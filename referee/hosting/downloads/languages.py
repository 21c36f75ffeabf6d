"""Which languages and packages this machine has for bots, and each language's starter as a zip."""

import importlib.metadata
import platform
from dataclasses import dataclass
from functools import cache

from referee.bots.builds.starters import STARTERS, Starter, missing_tools, starter_files
from referee.bots.runtime.python_host import package_folders
from referee.games.settings.values import BuildOptions
from referee.hosting.downloads.zips import zip_bytes


@dataclass(frozen=True)
class LanguageSupport:
    """Whether a contest can build one language's starter."""

    starter: Starter
    missing_tools: list[str]
    """What the organiser would have to install, in words that follow "install"."""
    lacks_network: bool
    """Whether the starter's build downloads packages, and the contest does not allow that."""

    @property
    def can_build(self) -> bool:
        """Whether the starter can be built as it is."""
        return not self.missing_tools and not self.lacks_network


@dataclass(frozen=True)
class PythonSupport:
    """What a Python bot finds on this machine."""

    version: str
    packages: list[str]
    """The names of the packages that a bot can import without installing them."""


def language_support(build: BuildOptions) -> list[LanguageSupport]:
    """Find out which starters can be built with these settings. This runs each language's tools."""
    languages = []
    for starter in STARTERS:
        if starter.language == "other":
            continue
        lacks_network = bool(starter.package_manager) and build.network == "none"
        languages.append(LanguageSupport(starter, missing_tools(starter), lacks_network))
    return languages


def python_support() -> PythonSupport:
    """Describe the Python that runs the bots, which is the one that runs pitspit."""
    folders = [str(folder) for folder in package_folders()]
    names = {package.name for package in importlib.metadata.distributions(path=folders)}
    major, minor, _ = platform.python_version_tuple()
    return PythonSupport(f"{major}.{minor}", sorted(filter(None, names), key=str.lower))


@cache
def starter_zip(starter: Starter) -> bytes:
    """Return a zip of the files that `pitspit new` copies for this starter."""
    return zip_bytes({name: path.read_bytes() for name, path in starter_files(starter).items()})
