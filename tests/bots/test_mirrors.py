"""Settings that name the user's own files or a scope's registry, as a sandboxed build meets them."""

import os
import shutil

import pytest

from referee.bots.builds import mirrors
from referee.bots.builds.mirrors import user_mirrors
from referee.bots.runtime.sandbox import SandboxConfig
from tests.bots.bot_files import built, need_sandbox, output_of, write_files
from tests.needs import need

SANDBOXED = SandboxConfig(sandbox=True)
PIP, CARGO, MAVEN = ".config/pip/pip.conf", ".cargo/config.toml", ".m2/settings.xml"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Return a new home folder, and remove the tools' settings from the environment."""
    for name in os.environ:
        if name.upper().startswith(("PIP_", "NPM_", "GO", "CARGO_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "my home"))
    return write_files(tmp_path / "my home", {"ca.pem": "for-tls", "mirror/package": "for-all"})


def maven_settings(url):
    """Return a settings.xml with one mirror."""
    return f"<settings><mirrors><mirror><url>\n {url} </url></mirror></mirrors></settings>"


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        (PIP, "[global]\ncert = ~/ca.pem", "ca.pem"),
        (PIP, "[global]\nfind-links = ~/nowhere\n  ~/mirror", "mirror"),
        (PIP, "[global]\nindex-url = file://localhost@/mirror", "mirror"),
        (".npmrc", "cafile=~/ca.pem", "ca.pem"),
        (".npmrc", "cafile=${HOME}/ca.pem", "ca.pem"),
        (".config/go/env", "GOPROXY=file://@/mirror,off", "mirror"),
        (CARGO, '[source.m]\nregistry = "file://@/mirror"', "mirror"),
        (CARGO, '[source.m]\ndirectory = "mirror"', "mirror"),
        (CARGO, '[http]\ncainfo = "ca.pem"', "ca.pem"),
        (MAVEN, maven_settings("file://@/mirror"), "mirror"),
        (MAVEN, maven_settings("file:@/mirror"), "mirror"),
        (MAVEN, maven_settings("file://${user.home}/mirror"), "mirror"),
        ("system.xml", maven_settings("file://@/mirror"), "mirror"),
    ],
)
def test_what_a_setting_names_is_shown_and_spelled_out(file, text, named, home, monkeypatch):
    monkeypatch.setattr(mirrors, "_SYSTEM_MAVEN", home / "system.xml")
    write_files(home, {file: text.replace("@", home.as_uri().removeprefix("file://"))})
    found = user_mirrors()
    assert {path for path in found.paths if path.is_relative_to(home)} == {home / named}
    settings = " ".join([*found.variables.values(), *found.home_files.values(), *found.system_files.values()])
    assert str(home / named) in settings.replace("%20", " ")


def test_the_home_folder_itself_is_never_shown(home):
    write_files(home, {PIP: "[global]\nfind-links = ~/", MAVEN: maven_settings("file://${user.home}")})
    assert home not in user_mirrors().paths


def test_npm_gets_its_scopes_and_certificate_in_a_build_but_no_token(home, tmp_path, monkeypatch):
    need_sandbox()
    need(shutil.which("npm"), "npm")
    settings = (
        "cafile=~/ca.pem",
        "@my_team-1:registry=https://team.invalid/${TOKEN}",
        "@my_team-1:_authToken=SECRET",
        "//team.invalid/:_authToken=SECRET",
    )
    write_files(home, {".npmrc": "\n".join(settings)})
    monkeypatch.setenv("TOKEN", "SECRET")
    monkeypatch.setenv("npm_config_@other:registry", "https://other.invalid/")
    look = 'npm config get @my_team-1:registry @other:registry; cat "$npm_config_cafile" ~/.npmrc; env'
    manifest = f"build = '({look}) > seen'\nrun = 'ls -A /sandbox/home'"
    program = built(tmp_path / "bot", {"bot.toml": manifest}, SANDBOXED)
    seen = (program.folder / "seen").read_text()
    assert seen.startswith(
        "@my_team-1:registry=https://team.invalid/${TOKEN}\n@other:registry=https://other.invalid/\nfor-tls"
    )
    assert "SECRET" not in seen
    assert ".npmrc" not in output_of(program, SANDBOXED)
