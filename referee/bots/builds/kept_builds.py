"""A build that is kept beside its package. One done again could download code that was written since."""

import subprocess
from pathlib import Path

from referee.bots.runtime.program import OWN_FOLDERS
from referee.common.errors import BotFilesError, MachineError
from referee.common.files import replacing
from referee.common.text import printable


def keep(slot: Path, archive: Path) -> None:
    """tar does it, since a build's folders may be too deep for Python, and hold links to anywhere."""
    with replacing(archive) as file:
        command = ["tar", "-c", "-C", str(slot), "--use-compress-program", "gzip -1", *OWN_FOLDERS, "etc"]
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, env={"PATH": "/usr/bin:/bin"})
        if b"Cannot open" in done.stderr or b"Cannot stat" in done.stderr:
            raise BotFilesError(f"The build left a file that cannot be read ({_said(done)}).")
        if done.returncode:
            raise MachineError(f"Cannot keep a build in {archive.parent} ({_said(done)}).")


def restore(archive: Path, slot: Path) -> None:
    command = ["tar", "-xzf", str(archive), "-C", str(slot), "--no-same-owner", "--no-same-permissions"]
    if (done := subprocess.run(command, capture_output=True, env={"PATH": "/usr/bin:/bin"})).returncode:
        raise BotFilesError(f"Its kept build cannot be unpacked ({_said(done)}).", _said(done))


def _said(done: subprocess.CompletedProcess[bytes]) -> str:
    return printable(done.stderr.decode(errors="replace").strip().partition("\n")[0][-200:])
