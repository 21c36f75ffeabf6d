"""Generate sdk/pitspit_sdk/_wire from proto/. With --check, fail if the committed code differs."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "sdk" / "pitspit_sdk" / "_wire"


def generate() -> dict[str, str]:
    """Run protoc, and return the text of each generated file by its name."""
    proto_folder = ROOT / "proto"
    sources = sorted(str(path.relative_to(proto_folder)) for path in proto_folder.rglob("*.proto"))
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--python_out={out}", f"--pyi_out={out}"]
        subprocess.run([*protoc, *sources], cwd=proto_folder, check=True)
        return {path.name: fix_module_names(path.read_text()) for path in Path(out).rglob("*_pb2.py*")}


def fix_module_names(code: str) -> str:
    """Point generated code at pitspit_sdk._wire.

    protoc names modules after the proto package, which cannot be imported.
    """
    code = code.replace("from pitspit.v1 import", "from pitspit_sdk._wire import")
    return code.replace("(DESCRIPTOR, 'pitspit.v1.", "(DESCRIPTOR, 'pitspit_sdk._wire.")


def main() -> None:
    """Write the generated code, or with --check compare it with the code that is there."""
    wanted = generate()
    present = {path.name: path.read_text() for path in TARGET.glob("*_pb2.py*")}
    if "--check" in sys.argv:
        if wanted != present:
            sys.exit("The generated code is out of date. Run: make generate")
        return
    for name in present.keys() - wanted.keys():
        (TARGET / name).unlink()
    for name, text in wanted.items():
        (TARGET / name).write_text(text)


if __name__ == "__main__":
    main()
