"""Reading a wheel, so that two can be compared."""

import email
import io
import zipfile

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def zip_files(content):
    """Return the files of a zip, by name."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def wheel_contents(content):
    """Return all that matters in a wheel: its files, and what its metadata tells pip."""
    files = zip_files(content)
    (info,) = {name.partition("/")[0] for name in files if ".dist-info/" in name}
    metadata = email.message_from_string(files[f"{info}/METADATA"].decode())
    requirements = map(Requirement, metadata.get_all("Requires-Dist"))
    return {
        "files": {name: data for name, data in files.items() if not name.startswith(info)},
        "scripts": files[f"{info}/entry_points.txt"].split(),
        "headers": [metadata[key] for key in ("Name", "Version", "Requires-Python")],
        "extras": sorted(metadata.get_all("Provides-Extra")),
        "requirements": {(canonicalize_name(r.name), r.specifier, str(r.marker)) for r in requirements},
        "readme": metadata.get_payload(),
    }
