"""Reading the user's settings files for pip, npm, Go, Cargo and Maven.

These settings may hold passwords. `mirrors` decides which of them a build is given.
"""

import configparser
import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.etree import ElementTree

_CARGO_WANTED_KEY = re.compile(r"(source|http|net)\..+|registries\.[^.]+\.(index|protocol)")
_CARGO_PATH_KEYS = ("directory", "local-registry", "cainfo")
# Only the home folder is filled in. Any other variable may hold a token.
_HOME_REFERENCE = re.compile(r"(?<!\S)~(?=/)|\$\{(HOME|env\.HOME|user\.home)\}")
_MAVEN_MIRROR_TAGS = ("id", "url", "mirrorOf", "layout", "mirrorOfLayouts", "blocked")
_MAVEN_PLACEHOLDER_URL = "blocked:/"  # Maven requires every mirror to have a url


def expand_home(value: str, as_url: bool = False) -> str:
    """Write out the user's home folder in a setting, because a build has a different home folder."""

    def home_folder(_match: re.Match[str]) -> str:
        return Path.home().as_uri() if as_url else str(Path.home())

    return _HOME_REFERENCE.sub(home_folder, value)


def pip_settings() -> Iterator[tuple[str, str]]:
    """Yield the settings in pip's files, as the names and values of environment variables."""
    paths: list[str | Path] = [
        "/etc/xdg/pip/pip.conf",
        "/etc/pip.conf",
        Path.home() / ".pip/pip.conf",
        _config_home() / "pip/pip.conf",
        Path(sys.prefix, "pip.conf"),
        os.environ.get("PIP_CONFIG_FILE", ""),
    ]
    parser = configparser.RawConfigParser(strict=False)
    for path in paths:
        try:
            parser.read_string(_read_or_empty(path))
        except configparser.Error:
            continue
    for section in ("global", "install"):
        if not parser.has_section(section):
            continue
        for name, value in parser.items(section):
            variable = "PIP_" + name.upper().replace("-", "_")
            yield variable, " ".join(value.split())


def npm_settings() -> dict[str, str]:
    """Return the settings in npm's files, and those for scopes in the environment, by npm's own names."""
    node = Path(shutil.which("node") or "/usr/bin/node").resolve()
    user_file = os.environ.get("NPM_CONFIG_USERCONFIG") or os.environ.get("npm_config_userconfig")  # noqa: SIM112
    settings: dict[str, str] = {}
    for path in ("/etc/npmrc", node.parent.parent / "etc/npmrc", expand_home(user_file or "~/.npmrc")):
        settings.update(_read_assignments(path))
    for name, value in os.environ.items():
        if name.lower().startswith("npm_config_@"):
            settings[name.lower().removeprefix("npm_config_")] = value
    return settings


def go_settings() -> Iterator[tuple[str, str]]:
    """Yield the settings in Go's file, as the names and values of environment variables."""
    return _read_assignments(os.environ.get("GOENV") or _config_home() / "go/env")


def cargo_settings() -> dict[str, object]:
    """Return Cargo's settings for where crates come from, by their quoted and dotted TOML keys."""
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    text = _read_or_empty(cargo_home / "config") or _read_or_empty(cargo_home / "config.toml")
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}
    settings: dict[str, object] = {}
    for keys, value in _flatten(table):
        if not _CARGO_WANTED_KEY.fullmatch(".".join(keys)):
            continue
        dotted_key = ".".join(json.dumps(key) for key in keys)
        if keys[-1] in _CARGO_PATH_KEYS:
            # For Cargo, a relative path starts at the folder above its own.
            settings[dotted_key] = str(cargo_home.parent / str(value))
        else:
            settings[dotted_key] = value
    return settings


def maven_settings(path: Path, proxy_url: str | None) -> tuple[str, list[str]]:
    """Return a settings.xml with only the mirrors and proxies of the one at `path`, and the mirrors' URLs.

    With `proxy_url`, that proxy replaces the user's own.
    """
    try:
        original = ElementTree.fromstring(_read_or_empty(path))
    except ElementTree.ParseError:
        original = ElementTree.Element("settings")
    for element in original.iter():
        element.tag = element.tag.rpartition("}")[2]  # drop the XML namespace

    wanted_sections = ("mirrors",) if proxy_url else ("mirrors", "proxies")
    settings = ElementTree.Element("settings")
    settings.extend(section for section in original if section.tag in wanted_sections)
    if proxy_url:
        settings.append(_maven_proxies(proxy_url))
    for mirror in settings.findall("mirrors/*"):
        _drop_unused_addresses(mirror)

    urls = []
    for url in settings.findall("mirrors/mirror/url"):
        url.text = expand_home((url.text or "").strip())
        if url.text:
            urls.append(url.text)
    return ElementTree.tostring(settings, encoding="unicode"), urls


def _maven_proxies(proxy_url: str) -> ElementTree.Element:
    """Return a <proxies> section that sends both http and https through one proxy."""
    proxy = urlsplit(proxy_url)
    xml = ""
    for protocol in ("http", "https"):
        xml += (
            f"<proxy><id>{protocol}</id><protocol>{protocol}</protocol>"
            f"<host>{proxy.hostname}</host><port>{proxy.port}</port></proxy>"
        )
    return ElementTree.fromstring(f"<proxies>{xml}</proxies>")


def _drop_unused_addresses(mirror: ElementTree.Element) -> None:
    """Remove every address from a Maven mirror, except one that Maven downloads from.

    A build is allowed to reach any address that stays. Maven's default settings block http with a mirror
    at 0.0.0.0, and people also copy that mirror without its <blocked>.
    """
    mirror[:] = [element for element in mirror if element.tag in _MAVEN_MIRROR_TAGS]
    is_blocked = mirror.findtext("blocked", "").strip().lower() == "true"
    for url in mirror.findall("url"):
        if is_blocked or re.fullmatch(r"https?://0\.0\.0\.0(/.*)?", (url.text or "").strip()):
            url.text = _MAVEN_PLACEHOLDER_URL


def _flatten(table: dict[str, Any], prefix: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    """Yield each value in nested tables, with the keys that lead to it."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, (*prefix, key))
        else:
            yield (*prefix, key), value


def _read_assignments(path: str | Path) -> Iterator[tuple[str, str]]:
    """Yield the name and the value on each NAME=VALUE line of a file."""
    for line in _read_or_empty(path).splitlines():
        name, _, value = line.partition("=")
        yield name.strip(), value.strip().strip("\"'")


def _read_or_empty(path: str | Path) -> str:
    try:
        return Path(path).read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
