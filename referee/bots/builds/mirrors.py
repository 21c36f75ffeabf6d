"""Giving a sandboxed build the user's settings for proxies, certificates and package mirrors.

A build is untrusted and can read everything that it is given, so the settings are picked one by one.
Tokens and passwords are left out. The exception is a build with the open network, which does get a password
that is part of a proxy's settings or of a mirror's URL.

A build without the open network reaches the mirrors through `proxy.BuildProxy`. In its settings, a mirror
that needs a password has an *alias*: a loopback address that the proxy maps to the real URL.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from referee.bots.builds import tool_settings
from referee.bots.builds.proxy import PROXY_PORT, PROXY_URL, BuildProxy
from referee.bots.runtime.toolchains import is_dedicated_folder

_WANTED_VARIABLE = re.compile(
    r"""(https?|all|no)_proxy
    | ssl_cert_(file|dir) | (curl|requests)_ca_bundle | node_extra_ca_certs | git_ssl_cainfo
    | pip_((extra_)?index_url|no_index|find_links|cert|trusted_host|proxy|(default_)?timeout|retries)
    | npm_config_(registry|(https_|no)?proxy|cafile|strict_ssl|nodedir)
    | go((no)?proxy|(no)?sumdb|private|insecure|toolchain)
    | cargo_(http_\w+|net_\w+|registries_\w+_(index|protocol))
    | rustup_toolchain""",
    re.VERBOSE | re.IGNORECASE,
)
_WANTED_JAVA_OPTION = re.compile(r"-D(https?\.(proxy\w+|nonProxyHosts)|javax\.net\.ssl\.trustStore\w*)=\S+")
_NPM_SCOPE_REGISTRY = re.compile(r"@[^\s:/]+:registry")
_FILE_SCHEME = re.compile(r"^file:(//(localhost)?)?")
_VARIABLE_WITH_PATHS = re.compile(r"cert|ca_?(bundle|file|info)|links|index|proxy$", re.IGNORECASE)
_PROXY_VARIABLE = re.compile(r"(?!go).*proxy", re.IGNORECASE)  # GOPROXY names a mirror, not a proxy
_URL_ORIGIN = re.compile(
    r"(?P<scheme>https?)://(?P<login>[^\s/\"<>]*@)?(?P<host>[\w.:\[\]-]+)", re.IGNORECASE
)
_LOOPBACK_HOST = re.compile(r"localhost\b|127\.")
_SYSTEM_MAVEN = Path("/etc/maven/settings.xml")
_RESOLVER_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf")

_Key = TypeVar("_Key")


@dataclass(frozen=True)
class MirrorSettings:
    """The environment variables and files that tell a build's tools where to download from."""

    variables: dict[str, str]
    home_files: dict[str, str]
    """The text of each settings file, by its path in the build's home folder."""
    system_files: dict[Path, str]
    """The text of each settings file that a tool expects at a fixed path."""
    paths: list[Path]
    """What the sandbox must show: files that the settings name, and files for looking up host names."""


def user_mirrors(proxy_url: str | None = None) -> MirrorSettings:
    """Collect the user's settings for a build. With `proxy_url`, the user's own proxies are left out."""
    drop_proxies = bool(proxy_url)
    values_with_paths: list[str] = []  # settings that may name a local file or folder

    npm_settings = tool_settings.npm_settings()
    variables = _wanted_variables(npm_settings, drop_proxies)
    values_with_paths += [value for name, value in variables.items() if _VARIABLE_WITH_PATHS.search(name)]

    for name in ("JAVA_TOOL_OPTIONS", "MAVEN_OPTS"):
        options = _wanted_java_options(os.environ.get(name, ""), drop_proxies)
        if options:
            variables[name] = " ".join(options)
            values_with_paths += [option.partition("=")[2] for option in options if "trustStore=" in option]

    cargo_config = ""
    for key, value in tool_settings.cargo_settings().items():
        if drop_proxies and key.endswith('"proxy"'):
            continue
        cargo_config += f"{key} = {json.dumps(value)}\n"
        if isinstance(value, str):
            values_with_paths.append(value)
    home_files = {".cargo/config.toml": cargo_config}

    # These go in a file, because a shell drops a variable that has @ or : in its name.
    scopes = [
        f"{name}={value}\n" for name, value in npm_settings.items() if _NPM_SCOPE_REGISTRY.fullmatch(name)
    ]
    if scopes:
        home_files[".npmrc"] = "".join(scopes)

    user_maven, user_maven_urls = tool_settings.maven_settings(Path.home() / ".m2/settings.xml", proxy_url)
    system_maven, system_maven_urls = tool_settings.maven_settings(_SYSTEM_MAVEN, proxy_url)
    home_files[".m2/settings.xml"] = user_maven
    system_files = {_SYSTEM_MAVEN: system_maven} if os.path.isfile(_SYSTEM_MAVEN) else {}
    values_with_paths += user_maven_urls + system_maven_urls

    # Behind our proxy, a build looks up no host names itself.
    paths = [] if proxy_url else [Path(file) for file in _RESOLVER_FILES]
    for value in values_with_paths:
        paths += _local_paths_in(value)
    return MirrorSettings(variables, home_files, system_files, paths)


def mirrors_behind_proxy(extra_hosts: Iterable[str]) -> tuple[MirrorSettings, BuildProxy]:
    """Return the settings for a build with no network of its own, and the proxy that they lead to.

    The settings hold no password. The proxy allows the user's mirrors and `extra_hosts`.
    """
    original = user_mirrors(PROXY_URL)
    rewriter = _UrlRewriter()

    variables = rewriter.rewrite_values(original.variables)
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        variables[name] = PROXY_URL
    variables["GRADLE_OPTS"] = f"-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={PROXY_PORT}"
    settings = MirrorSettings(
        variables=variables,
        home_files=rewriter.rewrite_values(original.home_files),
        system_files=rewriter.rewrite_values(original.system_files),
        paths=original.paths,
    )
    proxy = BuildProxy(
        trusted_hosts=rewriter.hosts_seen | {host.lower() for host in extra_hosts},
        mirrors_by_alias={alias: urlsplit(origin) for origin, alias in rewriter.alias_by_origin.items()},
    )
    return settings, proxy


class _UrlRewriter:
    """Replaces mirrors' URLs with aliases where that is needed, and records every host that it sees."""

    def __init__(self) -> None:
        self.hosts_seen: set[str] = set()
        self.alias_by_origin: dict[str, str] = {}

    def rewrite_values(self, texts: Mapping[_Key, str]) -> dict[_Key, str]:
        """Return a copy of `texts` in which the URLs are rewritten."""
        return {key: _URL_ORIGIN.sub(self._rewrite_origin, text) for key, text in texts.items()}

    def _rewrite_origin(self, match: re.Match[str]) -> str:
        is_https = match["scheme"].lower() == "https"
        host = match["host"].lower()
        has_port = ":" in host.rpartition("]")[2]  # an IPv6 address has colons inside its brackets
        default_port = 443 if is_https else 80
        self.hosts_seen.add(host if has_port else f"{host}:{default_port}")
        if is_https and not match["login"] and not _LOOPBACK_HOST.match(host):
            return match[0]

        # An alias is a loopback address, which tools trust without TLS. The proxy listens on it too,
        # because some tools never use a proxy for a loopback address.
        origin = match[0].replace("&amp;", "&")
        if origin not in self.alias_by_origin:
            self.alias_by_origin[origin] = f"127.0.1.{len(self.alias_by_origin) + 1}:{PROXY_PORT}"
        return f"http://{self.alias_by_origin[origin]}"


def _wanted_variables(npm_settings: dict[str, str], drop_proxies: bool) -> dict[str, str]:
    """Return the environment variables for a build. The user's environment overrides the tools' files."""
    candidates = list(tool_settings.pip_settings())
    candidates += [("npm_config_" + name.replace("-", "_"), value) for name, value in npm_settings.items()]
    candidates += tool_settings.go_settings()
    candidates += os.environ.items()

    variables = {}
    for name, value in candidates:
        if not value or not _WANTED_VARIABLE.fullmatch(name):
            continue
        if drop_proxies and _PROXY_VARIABLE.fullmatch(name):
            continue
        variable = name.lower() if name.lower().startswith("npm_") else name
        # pip splits find-links at spaces, and the path of the home folder may have some.
        variables[variable] = tool_settings.expand_home(value, as_url=name == "PIP_FIND_LINKS")
    return variables


def _wanted_java_options(all_options: str, drop_proxies: bool) -> list[str]:
    """Pick the options for proxies and certificates out of a line of Java options."""
    options = [match[0] for match in _WANTED_JAVA_OPTION.finditer(all_options)]
    if drop_proxies:
        return [option for option in options if not option.startswith("-Dhttp")]
    return options


def _local_paths_in(value: str) -> list[Path]:
    """Return the local files and folders that a setting names, as paths or as file: URLs."""
    paths = []
    for word in (value, *re.split(r"[\s,|]+", value)):
        text = unquote(_FILE_SCHEME.sub("", word)) if word.startswith("file:") else word
        if not text.startswith("/"):
            continue
        path = Path(text)
        if os.path.isfile(path) or is_dedicated_folder(path):
            paths.append(path)
    return paths
