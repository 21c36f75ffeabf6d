"""Making a zip in memory."""

import io
import stat
import zipfile
from collections.abc import Mapping

_FILE_MODE = stat.S_IFREG | 0o644


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    """Return a zip of these files. It holds no time or permission from this machine."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = _FILE_MODE << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
