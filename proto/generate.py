"""Remakes daemon/doorward/v1 from the .proto files. With --check, fails if it is out of date."""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PROTO = Path(__file__).resolve().parent
PACKAGE = PROTO.parent / "daemon/doorward/v1"
GENERATED = "*_pb2*.py*"


def generate() -> dict[str, str]:
    """The text of each generated file, by name."""
    plugins = Path(sysconfig.get_path("scripts"))
    sources = sorted(PROTO.glob("doorward/v1/*.proto"))
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}"]
        protoc += [f"--plugin={plugins / f'protoc-gen-{name}'}" for name in ("mypy", "mypy_grpc")]
        messages = [f"--python_out={out}", f"--mypy_out=quiet:{out}"]
        calls = [f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet:{out}"]
        services = [source for source in sources if "\nservice " in source.read_text()]
        subprocess.run([*protoc, *messages, *sources], check=True)
        subprocess.run([*protoc, *calls, *services], check=True)
        return {path.name: path.read_text() for path in Path(out).rglob(GENERATED)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    check = parser.parse_args().check
    wanted = generate()
    present = {path.name: path.read_text() for path in PACKAGE.glob(GENERATED)}
    stale = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if check and stale:
        sys.exit(f"Out of date: {', '.join(stale)}. Run `python proto/generate.py`.")
    for name in stale:
        if name in wanted:
            (PACKAGE / name).write_text(wanted[name])
        else:
            (PACKAGE / name).unlink()


if __name__ == "__main__":
    main()
