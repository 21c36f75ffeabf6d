"""`pitspit new`, as its user meets it."""

import re
import shlex
import shutil
import subprocess

import pytest

from referee.bots.builds import starters
from referee.bots.builds.starters import STARTERS, copy_starter, missing_tools, starter_for
from referee.bots.packages.manifest import parse_manifest
from referee.bots.runtime.toolchains import KNOWN_TOOLS
from referee.common.bundled import bundled_path
from referee.common.errors import InputError
from tests.commands import pitspit
from tests.needs import need

every_starter = pytest.mark.parametrize("starter", STARTERS, ids=lambda starter: starter.language)


def manifest_in(folder):
    """Parse the bot.toml in a folder."""
    return parse_manifest((folder / "bot.toml").read_bytes())


def files_in(folder):
    """Return the relative paths of all files below a folder."""
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@every_starter
def test_a_copy_is_named_after_its_folder_and_has_what_its_readme_names(starter, tmp_path):
    folder = tmp_path / "deep" / "my bot"
    copy_starter(starter, folder)
    assert manifest_in(folder).name == "my bot"
    protos = {f"pitspit/v1/{name}.proto" for name in ("cards", "pits", "spit", "referee")}
    assert files_in(folder / "proto") == (protos if "grpc" in starter.protocols else set())
    assert (folder / "json-lines.md").exists() == manifest_in(folder).stdio == ("stdio" in starter.protocols)
    listed = re.findall(r"(?m)^\| `(.+?)` \|", (folder / "README.md").read_text())
    assert [name for name in [starter.first_file, *listed] if not (folder / name).exists()] == []


@every_starter
def test_git_ignores_no_file_of_a_starter_so_the_wheel_has_them_all(starter, tmp_path):
    need(shutil.which("git"), "git")
    copy_starter(starter, tmp_path / "bot")
    shutil.copyfile(bundled_path(".gitignore"), tmp_path / ".gitignore")
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    ignored = ["git", "ls-files", "--others", "--ignored", "--exclude-per-directory=.gitignore"]
    assert subprocess.check_output(ignored, cwd=tmp_path, text=True) == ""


@pytest.mark.parametrize(
    ("typed", "language"),
    [
        ("Python", "python"),
        ("py", "python"),
        ("JS", "javascript"),
        ("node", "javascript"),
        ("golang", "go"),
        ("RUST", "rust"),
        ("C++", "cpp"),
    ],
)
def test_a_language_goes_by_its_usual_names(typed, language):
    assert starter_for(typed).language == language


def test_an_unknown_language_is_told_the_choices(tmp_path):
    error = pitspit("new", "rsut", tmp_path / "bot", status=2).stderr
    assert "Did you mean rust?" in error
    assert "or other for any other language" in error
    assert not (tmp_path / "bot").exists()


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ('say "hi" \\1 \\g<0>', 'say "hi" \\1 \\g<0>'),
        ("Zoë 🂡", "Zoë 🂡"),
        ('a"\nrun = "x', 'a" run = "x'),
        ("\x1b[31m", "\\x1b[31m"),
        ("latin\udce9", "latin\\udce9"),
        ("x" * 100, "x" * 63 + "…"),
    ],
)
def test_any_folder_name_gives_a_valid_manifest(typed, name, tmp_path):
    copy_starter(starter_for("python"), tmp_path / typed)
    assert manifest_in(tmp_path / typed).name == name


def test_the_empty_folder_that_the_user_is_in_will_do(tmp_path):
    assert "pitspit check .\n" in pitspit("new", "python", ".", cwd=tmp_path).stdout
    assert manifest_in(tmp_path).name == tmp_path.name


@pytest.mark.parametrize("target", ["full", "full/bot.py", "dangling", "full/missing/.."])
def test_nothing_is_overwritten(target, tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/bot.py").write_text("mine")
    (tmp_path / "dangling").symlink_to(tmp_path / "nowhere")
    with pytest.raises(InputError, match="Name a new folder"):
        copy_starter(starter_for("python"), tmp_path / target)
    assert files_in(tmp_path) == {"full/bot.py"}
    assert (tmp_path / "full/bot.py").read_text() == "mine"


def test_a_copy_that_fails_can_be_tried_again(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(starters, "_set_bot_name", full_disk)
    with pytest.raises(OSError, match="No space"):
        copy_starter(starter_for("java"), tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("folder", ["greedy", "my bot", "-x"])
def test_the_next_commands_can_be_pasted(folder, tmp_path):
    lines = pitspit("new", "python", "--", folder, cwd=tmp_path).stdout.splitlines()
    assert [shlex.split(line) for line in lines if line.startswith("  pitspit ")] == [
        ["pitspit", "check", f"./{folder}"],
        ["pitspit", "play", "spit", f"./{folder}", "greedy"],
        ["pitspit", "submit", f"./{folder}", "--to", "YOUR_SIGN_IN_LINK"],
    ]


def test_a_missing_toolchain_is_named_and_the_bot_is_still_made(tmp_path):
    done = pitspit("new", "java", tmp_path / "bot", env={"PATH": str(tmp_path)})
    assert "apt install default-jdk" in done.stderr
    assert "apt install maven" in done.stderr
    assert (tmp_path / "bot/pom.xml").is_file()


@pytest.mark.parametrize(
    ("language", "tool", "old", "new", "advice"),
    [
        ("go", "go", "go version go1.19.8 linux/amd64", "go version go1.21.0 linux/amd64", "Go 1.24"),
        ("javascript", "node", "v12.22.9", "v18.0.0", "Node.js 18"),
        ("java", "javac", "javac 11.0.2", "Picked up JAVA_TOOL_OPTIONS: -Dx=1.2\njavac 25", "17 or later"),
        ("rust", "cargo", "cargo 1.65.0", "cargo 1.100.0 (abc 2027-01-01)", "Rust 1.88"),
    ],
)
def test_a_tool_that_is_too_old_counts_as_missing(language, tool, old, new, advice, tmp_path, monkeypatch):
    starter = starter_for(language)
    monkeypatch.setenv("PATH", str(tmp_path))

    def missing_with(version):
        for name in starter.tools:
            (tmp_path / name).write_text(f"#!/bin/sh\necho '{version if name == tool else ''}'\n")
            (tmp_path / name).chmod(0o755)
        return missing_tools(starter)

    assert [advice in hint for hint in missing_with(old)] == [True]
    assert missing_with(new) == missing_with("no version") == []


@pytest.mark.parametrize(
    ("tool", "file", "pattern"),
    [
        ("go", "go/go.mod", r"\ngo (\d+\.\d+)"),
        ("cargo", "rust/Cargo.toml", r'rust-version = "(.+)"'),
        ("node", "javascript/package.json", r'"node": ">=(.+)"'),
        ("javac", "java/pom.xml", r"release>(\d+)<"),
    ],
)
def test_a_hint_names_the_version_that_the_starter_needs(tool, file, pattern):
    needed = re.search(pattern, (bundled_path("sample_bots") / file).read_text())[1]
    assert f" {needed} or later" in KNOWN_TOOLS[tool]


def test_the_javascript_starter_runs_no_optimising_compiler():
    need(shutil.which("node"), "node")
    folder = bundled_path("sample_bots") / "javascript"
    argv = manifest_in(folder).run.argv
    first_import = re.search(r"(?m)^import .*", (folder / "main.js").read_text())[0]
    hot = f"{first_import} const f = (n) => n % 7; for (let i = 0; i < 3e6; i++) f(i)"

    def compiled(*flags):
        # Else the loop may be compiled first, on another thread, with f inlined and so never named.
        command = ["node", *flags, "--no-use-osr", "--trace-opt", "--input-type=module", "-e", hot]
        return "<JSFunction f " in subprocess.check_output(command, cwd=folder, text=True)

    assert compiled()
    assert not compiled(*argv[argv.index("node") + 1 : -1])


@pytest.mark.parametrize("has_library", [True, False])
def test_cpp_needs_the_library_as_well_as_the_tools(has_library, tmp_path, monkeypatch):
    starter = starter_for("cpp")
    for tool in starter.tools:
        (tmp_path / tool).write_text(f"#!/bin/sh\nexit {0 if has_library else 1}\n")
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    advice = " ".join(missing_tools(starter))
    assert advice == "" if has_library else "libgrpc++-dev" in advice
