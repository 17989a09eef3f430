"""Writes the wheel. The same files give the same bytes.

Usage: write_wheel.py WHEEL ARCHIVE README RUNTIME_LIBRARY PYTHON_FILE...
The wheel's name gives the version and the tag. The programs and their libraries come from the release archive.
"""

import base64
import hashlib
import stat
import sys
import tarfile
import zipfile
from pathlib import Path

TOOLS = "_whittle_tools"

METADATA = """Metadata-Version: 2.1
Name: whittle
Version: {version}
Summary: Turns PyTorch and ONNX models into the smallest C++ runtime that runs them
License: Apache-2.0
Requires-Python: >=3.10
Requires-Dist: numpy>=1.21
Description-Content-Type: text/markdown

{readme}"""

WHEEL = """Wheel-Version: 1.0
Generator: whittle
Root-Is-Purelib: false
Tag: {tag}
"""

ENTRY_POINTS = f"""[console_scripts]
whittle = {TOOLS}:whittle
whittle-server = {TOOLS}:whittle_server
"""


def archive_files(archive: Path) -> dict[str, bytes]:
    with tarfile.open(archive) as tar:
        members = ((member.name.split("/", 1)[-1], tar.extractfile(member)) for member in tar)
        return {f"{TOOLS}/{name}": file.read() for name, file in members if file}


def record(files: dict[str, bytes], own_path: str) -> bytes:
    def digest(contents: bytes) -> str:
        return base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")

    lines = [f"{path},sha256={digest(contents)},{len(contents)}\n" for path, contents in files.items()]
    return "".join([*lines, f"{own_path},,\n"]).encode()


def main(wheel: Path, archive: Path, readme: Path, library: Path, *sources: Path) -> None:
    _, version, tag = wheel.stem.split("-", 2)
    info = f"whittle-{version}.dist-info"
    files = archive_files(archive) | {f"{TOOLS}/libwhittle.so": library.read_bytes()}
    files |= {f"{source.parent.name}/{source.name}": source.read_bytes() for source in sources}
    files[f"{info}/LICENSE"] = files[f"{TOOLS}/LICENSE"]
    files[f"{info}/METADATA"] = METADATA.format(version=version, readme=readme.read_text("utf-8")).encode()
    files[f"{info}/WHEEL"] = WHEEL.format(tag=tag).encode()
    files[f"{info}/entry_points.txt"] = ENTRY_POINTS.encode()
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")
    with zipfile.ZipFile(wheel, "w") as package:
        for path, contents in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if path.startswith(f"{TOOLS}/bin/") else 0o644)) << 16
            package.writestr(entry, contents, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
