"""The user's proxy, certificate and mirror settings, for a sandboxed build.

A stranger's build can read all that it is given, so settings are picked one by one. Tokens and passwords
stay behind, except that a build with the open network gets one in a proxy's settings or a mirror's address.
"""

import configparser
import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from referee.bots.builds import proxy
from referee.bots.builds.proxy import Gateway
from referee.bots.runtime.toolchains import is_own_folder

_WANTED = re.compile(
    r"""(https?|all|no)_proxy
    | ssl_cert_(file|dir) | (curl|requests)_ca_bundle | node_extra_ca_certs | git_ssl_cainfo
    | pip_((extra_)?index_url|no_index|find_links|cert|trusted_host|proxy|(default_)?timeout|retries)
    | npm_config_(registry|(https_|no)?proxy|cafile|strict_ssl|nodedir)
    | go((no)?proxy|(no)?sumdb|private|insecure|toolchain)
    | cargo_(http_\w+|net_\w+|registries_\w+_(index|protocol))
    | rustup_toolchain""",
    re.VERBOSE | re.IGNORECASE,
)
_JAVA_OPTION = re.compile(r"-D(https?\.(proxy\w+|nonProxyHosts)|javax\.net\.ssl\.trustStore\w*)=\S+")
_CARGO_KEY = re.compile(r"(source|http|net)\..+|registries\.[^.]+\.(index|protocol)")
_CARGO_PATH_KEYS = ("directory", "local-registry", "cainfo")
_NPM_SCOPE = re.compile(r"@[^\s:/]+:registry")
# No other variable is filled in: it may hold a token.
_HOME = re.compile(r"(?<!\S)~(?=/)|\$\{(HOME|env\.HOME|user\.home)\}")
_FILE_SCHEME = re.compile(r"^file:(//(localhost)?)?")
_NAMES_A_PATH = re.compile(r"cert|ca_?(bundle|file|info)|links|index|proxy$", re.IGNORECASE)
_A_PROXY = re.compile(r"(?!go).*proxy", re.IGNORECASE)
_ORIGIN = re.compile(r"(https?)://([^\s/\"<>]*@)?([\w.:\[\]-]+)", re.IGNORECASE)
_LOOPBACK = re.compile(r"localhost\b|127\.")
_SYSTEM_MAVEN = Path("/etc/maven/settings.xml")
_MAVEN_MIRROR_PARTS = ("id", "url", "mirrorOf", "layout", "mirrorOfLayouts", "blocked")
_NO_ADDRESS = "blocked:/"  # Maven insists that a mirror has a url
_RESOLVER_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf")

KeyT = TypeVar("KeyT")


@dataclass(frozen=True)
class Mirrors:
    variables: dict[str, str]
    home_files: dict[str, str]
    """The text of each settings file, by its path in the build's home folder."""
    system_files: dict[Path, str]
    """The same, for files that a tool expects at a fixed place."""
    paths: list[Path]
    """Host files that the settings name, and those that looking up a host name takes."""


def user_mirrors(proxy: str | None = None) -> Mirrors:
    """With `proxy`, every tool uses that one, and the user's own are left out."""
    variables: dict[str, str] = {}
    npm = dict(_npm_settings())
    for_npm = (("npm_config_" + name.replace("-", "_"), value) for name, value in npm.items())
    for name, value in (*_pip_settings(), *for_npm, *_go_settings(), *os.environ.items()):
        if _WANTED.fullmatch(name) and value:
            # pip splits find-links at spaces, which the home folder's path may have.
            value = _with_home(value, as_address=name == "PIP_FIND_LINKS")
            variables[name.lower() if name.lower().startswith("npm_") else name] = value
    if proxy:
        variables = {name: value for name, value in variables.items() if not _A_PROXY.fullmatch(name)}
    named = [value for name, value in variables.items() if _NAMES_A_PATH.search(name)]
    for name in ("JAVA_TOOL_OPTIONS", "MAVEN_OPTS"):
        found = (match[0] for match in _JAVA_OPTION.finditer(os.environ.get(name, "")))
        if options := [option for option in found if not (proxy and option.startswith("-Dhttp"))]:
            variables[name] = " ".join(options)
            named += [option.partition("=")[2] for option in options if "trustStore=" in option]

    cargo = {
        key: value for key, value in _cargo_settings().items() if not (proxy and key.endswith('"proxy"'))
    }
    named += [value for value in cargo.values() if isinstance(value, str)]
    home_files = {".cargo/config.toml": "".join(f"{key} = {json.dumps(cargo[key])}\n" for key in cargo)}
    # In a file, since a shell drops a variable with such a name.
    if scopes := [f"{name}={value}\n" for name, value in npm.items() if _NPM_SCOPE.fullmatch(name)]:
        home_files[".npmrc"] = "".join(scopes)
    home_files[".m2/settings.xml"], own_urls = _maven_settings(Path.home() / ".m2/settings.xml", proxy)
    system_text, system_urls = _maven_settings(_SYSTEM_MAVEN, proxy)
    system_files = {_SYSTEM_MAVEN: system_text} if os.path.isfile(_SYSTEM_MAVEN) else {}
    named += [*own_urls, *system_urls]
    paths = [path for value in named for path in _paths_in(value)]
    return Mirrors(
        variables, home_files, system_files, paths if proxy else [*map(Path, _RESOLVER_FILES), *paths]
    )


def behind_a_gateway(hosts: Iterable[str]) -> tuple[Mirrors, Gateway]:
    """The settings for a build with no network, which hold no password, and the way out that they lead to."""
    mirrors, allowed, stand_ins = (
        user_mirrors(proxy.ADDRESS),
        {host.lower() for host in hosts},
        dict[str, str](),
    )

    def conceal(found: re.Match[str]) -> str:
        scheme, login, host = found[1].lower(), found[2], found[3].lower()
        allowed.add(host if ":" in host.rpartition("]")[2] else f"{host}:{443 if scheme == 'https' else 80}")
        if scheme == "https" and not login and not _LOOPBACK.match(host):
            return found[0]
        # Tools trust a loopback address without TLS, and some never ask a proxy for one.
        own = f"127.0.1.{len(stand_ins) + 1}:{proxy.PORT}"
        return "http://" + stand_ins.setdefault(found[0].replace("&amp;", "&"), own)

    def concealed(texts: Mapping[KeyT, str]) -> dict[KeyT, str]:
        return {key: _ORIGIN.sub(conceal, text) for key, text in texts.items()}

    variables = concealed(mirrors.variables)
    variables |= dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), proxy.ADDRESS)
    variables["GRADLE_OPTS"] = f"-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={proxy.PORT}"
    hidden = Mirrors(variables, concealed(mirrors.home_files), concealed(mirrors.system_files), mirrors.paths)
    return hidden, Gateway(allowed, {own: urlsplit(real) for real, own in stand_ins.items()})


def _with_home(value: str, as_address: bool = False) -> str:
    """A setting with the user's home folder spelled out, since a build has another."""
    return _HOME.sub(lambda _: Path.home().as_uri() if as_address else str(Path.home()), value)


def _paths_in(value: str) -> list[Path]:
    words = [value, *re.split(r"[\s,|]+", value)]
    local = (unquote(_FILE_SCHEME.sub("", word)) if word.startswith("file:") else word for word in words)
    paths = (Path(word) for word in local if word.startswith("/"))
    return [path for path in paths if os.path.isfile(path) or is_own_folder(path)]


def _read(path: str | Path) -> str:
    try:
        return Path(path).read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _assignments(path: str | Path) -> Iterator[tuple[str, str]]:
    for line in _read(path).splitlines():
        name, _, value = line.partition("=")
        yield name.strip(), value.strip().strip("\"'")


def _pip_settings() -> Iterator[tuple[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    user = (Path.home() / ".pip/pip.conf", _config_home() / "pip/pip.conf", Path(sys.prefix, "pip.conf"))
    for path in ("/etc/xdg/pip/pip.conf", "/etc/pip.conf", *user, os.environ.get("PIP_CONFIG_FILE", "")):
        try:
            parser.read_string(_read(path))
        except configparser.Error:
            continue
    for section in filter(parser.has_section, ("global", "install")):
        for name, value in parser.items(section):
            yield "PIP_" + name.upper().replace("-", "_"), " ".join(value.split())


def _npm_settings() -> Iterator[tuple[str, str]]:
    node = Path(shutil.which("node") or "/usr/bin/node").resolve()
    own = os.environ.get("NPM_CONFIG_USERCONFIG") or os.environ.get("npm_config_userconfig")  # noqa: SIM112
    for path in ("/etc/npmrc", node.parent.parent / "etc/npmrc", _with_home(own or "~/.npmrc")):
        yield from _assignments(path)
    for name, value in os.environ.items():
        if name.lower().startswith("npm_config_@"):
            yield name.lower().removeprefix("npm_config_"), value


def _go_settings() -> Iterator[tuple[str, str]]:
    return _assignments(os.environ.get("GOENV") or _config_home() / "go/env")


def _cargo_settings() -> dict[str, object]:
    """Cargo's settings for where crates come from, by their dotted TOML keys."""
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    try:
        table = tomllib.loads(_read(home / "config") or _read(home / "config.toml"))
    except tomllib.TOMLDecodeError:
        return {}
    wanted = ((keys, value) for keys, value in _leaves(table) if _CARGO_KEY.fullmatch(".".join(keys)))
    # To Cargo, a relative path starts at the folder above its own.
    whole = ((keys, str(home.parent / str(v)) if keys[-1] in _CARGO_PATH_KEYS else v) for keys, v in wanted)
    return {".".join(map(json.dumps, keys)): value for keys, value in whole}


def _leaves(table: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _maven_settings(path: Path, proxy: str | None) -> tuple[str, list[str]]:
    """A settings.xml with only the mirrors and proxies of the one at `path`, and the mirrors' addresses."""
    kept = ElementTree.Element("settings")
    try:
        settings = ElementTree.fromstring(_read(path))
    except ElementTree.ParseError:
        settings = ElementTree.Element("settings")
    for element in settings.iter():
        element.tag = element.tag.rpartition("}")[2]
    kept.extend(section for section in settings if section.tag in ("mirrors", "" if proxy else "proxies"))
    if proxy:
        place = "<host>{0.hostname}</host><port>{0.port}</port>".format(urlsplit(proxy))
        both = (
            f"<proxy><id>{each}</id><protocol>{each}</protocol>{place}</proxy>" for each in ("http", "https")
        )
        kept.append(ElementTree.fromstring(f"<proxies>{''.join(both)}</proxies>"))
    for mirror in kept.findall("mirrors/*"):
        _drop_unused_addresses(mirror)
    urls = kept.findall("mirrors/mirror/url")
    for url in urls:
        url.text = _with_home((url.text or "").strip())
    return ElementTree.tostring(kept, encoding="unicode"), [url.text for url in urls if url.text]


def _drop_unused_addresses(mirror: ElementTree.Element) -> None:
    """Leave a Maven mirror no address but one that it downloads from, since a build may reach any that stays.

    Maven's stock settings block http with a mirror at 0.0.0.0. People also copy it without <blocked>.
    """
    mirror[:] = [part for part in mirror if part.tag in _MAVEN_MIRROR_PARTS]
    is_blocked = mirror.findtext("blocked", "").strip().lower() == "true"
    for url in mirror.findall("url"):
        if is_blocked or re.fullmatch(r"https?://0\.0\.0\.0(/.*)?", (url.text or "").strip()):
            url.text = _NO_ADDRESS
