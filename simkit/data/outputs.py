"""Write results without ever replacing a file that someone else wrote or edited.

Beside each file, `.simkit/<name>` holds the checksum of what simkit wrote there, and which
command did.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from simkit.errors import InputError

FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![-+]?\d+(\.\d+)?$)")


def write_atomically(path: Path, content: bytes) -> None:
    """Write, then rename, so that a crash or a full disk leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def claim(folder: Path, names: Iterable[str]) -> None:
    """Refuse, before any work is done, if these files could not or must not be written."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a folder open to you.")
    for name in names:
        path = folder / name
        if path.exists() and not _is_ours(path):
            raise InputError(
                f"{path} exists, and simkit did not write it (or it was edited since). "
                "Move it, or choose another -o."
            )


def write(
    folder: Path, files: Mapping[str, bytes], command: str, stale: Iterable[str] = ()
) -> None:
    """Write `files`, and remove those of `stale` that this command left earlier and now lacks."""
    claim(folder, files)
    for name, content in files.items():
        path = folder / name
        # Both checksums are noted first, so that a crash in between disowns neither version.
        earlier = _checksum(path.read_bytes()) if path.exists() else ""
        _record(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_record(path), f"{command} {_checksum(content)} {earlier}".encode())
        write_atomically(path, content)
    for name in set(stale) - files.keys():
        if _is_ours(folder / name) and _record(folder / name).read_text().split()[0] == command:
            (folder / name).unlink()
            _record(folder / name).unlink()


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, with an apostrophe before any text that a spreadsheet would run as a formula."""

    def defused(value: object) -> object:
        return FORMULA.sub("'", value) if isinstance(value, str) else value

    safe = table.rename(columns=defused)
    for name in safe.select_dtypes(["object", "string"]):
        safe[name] = safe[name].map(defused)
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    # Excel takes a file without a byte-order mark for the local code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _record(path: Path) -> Path:
    return path.parent / ".simkit" / path.name


def _is_ours(path: Path) -> bool:
    if not (path.is_file() and _record(path).is_file()):
        return False
    return _checksum(path.read_bytes()) in _record(path).read_text().split()
