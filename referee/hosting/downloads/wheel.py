"""Packing the running pitspit as a wheel, with no build tool and no network."""

import base64
import csv
import hashlib
import io
from collections.abc import Mapping
from functools import cache

from referee.hosting.downloads.metadata import metadata_files, version
from referee.hosting.downloads.shipped_files import name_in_wheel, shipped_files
from referee.hosting.downloads.zips import zip_bytes

_TAG = "py3-none-any"
_WHEEL_FILE = f"Wheel-Version: 1.0\nGenerator: pitspit\nRoot-Is-Purelib: true\nTag: {_TAG}\n"


def wheel_name() -> str:
    """Return the wheel's file name, from which pip reads its version."""
    return f"pitspit-{version()}-{_TAG}.whl"


@cache
def wheel_bytes() -> bytes:
    """Return the wheel. It is made once, and then kept in memory."""
    files = {name_in_wheel(name): path.read_bytes() for name, path in shipped_files().items()}
    info_folder = f"pitspit-{version()}.dist-info"
    for name, text in {**metadata_files(), "WHEEL": _WHEEL_FILE}.items():
        files[f"{info_folder}/{name}"] = text.encode()
    record_name = f"{info_folder}/RECORD"
    files[record_name] = _record(files, record_name)
    return zip_bytes(files)


def _record(files: Mapping[str, bytes], record_name: str) -> bytes:
    """Return a wheel's RECORD, which lists each file with its hash and its size."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        writer.writerow([name, f"sha256={digest}", len(content)])
    writer.writerow([record_name, "", ""])
    return text.getvalue().encode()
