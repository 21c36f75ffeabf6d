"""Generate sdk/pitspit_sdk/_wire from proto/. With --check, fail if the committed code differs."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "sdk" / "pitspit_sdk" / "_wire"


def generate() -> dict[str, str]:
    sources = sorted(str(path.relative_to(ROOT / "proto")) for path in (ROOT / "proto").rglob("*.proto"))
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--python_out={out}", f"--pyi_out={out}"]
        subprocess.run([*protoc, *sources], cwd=ROOT / "proto", check=True)
        # protoc names modules after the proto package, which is not importable.
        return {
            path.name: path.read_text()
            .replace("from pitspit.v1 import", "from pitspit_sdk._wire import")
            .replace("(DESCRIPTOR, 'pitspit.v1.", "(DESCRIPTOR, 'pitspit_sdk._wire.")
            for path in Path(out).rglob("*_pb2.py*")
        }


def main() -> None:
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
