"""The running pitspit's version, requirements and README, as the files of a wheel's .dist-info folder."""

import tomllib
from email import message_from_string
from email.message import Message
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import referee

ROOT = Path(referee.__file__).resolve().parents[1]
"""The folder that holds the package `referee`: a checkout, or site-packages."""
IS_CHECKOUT = not (ROOT / "referee/_bundled").is_dir()


@cache
def metadata_files() -> dict[str, str]:
    """Return the text of METADATA and of entry_points.txt, by name.

    For a checkout they are made from pyproject.toml. What pip stored is out of date after a `git pull`.
    """
    if not IS_CHECKOUT:
        installed = distribution("pitspit")
        return {name: installed.read_text(name) or "" for name in ("METADATA", "entry_points.txt")}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    scripts = "".join(f"{name} = {function}\n" for name, function in project["scripts"].items())
    return {"METADATA": _metadata_text(project), "entry_points.txt": f"[console_scripts]\n{scripts}"}


def version() -> str:
    """Return the running pitspit's version, such as "0.2.0"."""
    return _parsed_metadata()["Version"]


def readme() -> str:
    """Return the text of README.md. A wheel has it only in its metadata."""
    return str(_parsed_metadata().get_payload())


@cache
def _parsed_metadata() -> Message:
    return message_from_string(metadata_files()["METADATA"])


def _metadata_text(project: dict[str, Any]) -> str:
    """Write the [project] table of pyproject.toml in the format of a METADATA file."""
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {project['version']}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    lines += [f"Requires-Dist: {requirement}" for requirement in project["dependencies"]]
    for extra, requirements in project["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        for requirement in requirements:
            package, _, marker = requirement.partition(";")
            condition = f"({marker.strip()}) and " if marker else ""
            lines.append(f"Requires-Dist: {package}; {condition}extra == '{extra}'")
    description = (ROOT / project["readme"]).read_text("utf-8")
    return "\n".join([*lines, "", description])
