"""Read the source of an upload that is one Python file, so that the editor can open it."""

from pathlib import Path

from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.unpacking import read_first_bytes, read_manifest, read_sizes
from referee.common.errors import BotFilesError
from referee.common.text_input import decode_text
from referee.hosting import uploads
from referee.hosting.contest import Refusal
from referee.hosting.database import ContestDatabase
from referee.hosting.uploads import MAX_SCRIPT_BYTES, Upload


def is_one_python_file(database: ContestDatabase, upload: Upload) -> bool:
    """Return whether the upload is a .py file, or a zip that holds one script and nothing else to run."""
    path = uploads.upload_path(database, upload.sha256, upload.file_name)
    return path.suffix == ".py" or _only_script(path) is not None


def read_source(database: ContestDatabase, upload: Upload) -> str:
    """Return the text of an upload that is one Python file. Raises Refusal for any other."""
    path = uploads.upload_path(database, upload.sha256, upload.file_name)
    script = _only_script(path) if path.suffix == ".zip" else None
    if path.suffix == ".zip" and script is None:
        raise Refusal(409, f"Upload {upload.id} is not a single Python file. Download it instead.")
    content = read_first_bytes(path, script, MAX_SCRIPT_BYTES) if script else path.read_bytes()
    try:
        return decode_text(content)
    except UnicodeDecodeError:
        raise Refusal(409, f"Upload {upload.id} is not UTF-8 text. Download it instead.") from None


def _only_script(package: Path) -> str | None:
    """Return the path of a zip's script, or None if the bot is more than that one script."""
    try:
        manifest = read_manifest(package)
        sizes = read_sizes(package)
    except BotFilesError:
        return None
    script = manifest.run.script
    if manifest.build is not None or manifest.stdio:
        return None
    needed = [path for path in sizes if path.lower() != MANIFEST and not path.endswith(".md")]
    if script is None or needed != [script] or sizes[script] > MAX_SCRIPT_BYTES:
        return None
    return script
