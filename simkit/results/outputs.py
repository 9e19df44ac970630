"""Write results without ever replacing a file that someone else wrote or edited.

Beside each file, `.simkit/<name>` holds the checksum of what simkit wrote there, and which
command did.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from simkit.base.disk import write_atomically
from simkit.base.errors import InputError

RECORDS = ".simkit"


def claim(folder: Path, names: Iterable[str], command: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, if these files could not or must not be written."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a folder open to you.")
    read = {path.resolve() for path in inputs}
    for path in (folder / name for name in names):
        if not path.exists():
            continue
        if path.resolve() in read:
            raise InputError(f"{path} is an input, and would be replaced. Choose another -o.")
        try:
            # Windows refuses this while a spreadsheet has the file open.
            with path.open("r+b") as file:
                checksum = _checksum(file.read())
        except OSError as error:
            raise InputError(
                f"{path} cannot be replaced ({error.strerror}). If it is open in another program, "
                "close it; or choose another -o."
            ) from None
        author, *checksums = _recorded(path) or [""]
        if checksum not in checksums:
            raise InputError(
                f"{path} exists, and simkit did not write it (or it was edited since). "
                "Move it, or choose another -o."
            )
        if author != command:
            raise InputError(f"{path} was written by simkit {author}. Choose another -o.")


def authors(folder: Path) -> dict[str, str]:
    """The files that simkit wrote in a folder and its figures, and the command that wrote each."""
    records = [*folder.glob(f"{RECORDS}/*"), *folder.glob(f"figures/{RECORDS}/*")]
    files = [record.parent.parent / record.name for record in sorted(records)]
    recorded = {file: _recorded(file) for file in files if file.exists()}
    return {file.relative_to(folder).as_posix(): x[0] for file, x in recorded.items() if x}


def write(
    folder: Path, files: Mapping[str, bytes], command: str, stale: Iterable[str] = ()
) -> None:
    """Write all of `files` and remove `stale`; or, if anything fails, change nothing."""
    names = [Path(name) for name in dict.fromkeys([*stale, *files])]
    claim(folder, map(str, names), command)
    (folder / RECORDS).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder / RECORDS) as staging:
        old, new = Path(staging, "old"), Path(staging, "new")
        for name, content in files.items():
            write_atomically(new / name, content)
            write_atomically(_record(new / name), f"{command} {_checksum(content)}".encode())
        # Everything old goes before anything new comes, so that even a crash leaves no mixture.
        leaving = [*reversed(names), *map(_record, names)]
        coming = [*(_record(Path(name)) for name in files), *map(Path, files)]
        _move_all(
            [(folder / name, old / name) for name in leaving if (folder / name).exists()]
            + [(new / name, folder / name) for name in coming]
        )


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _record(path: Path) -> Path:
    return path.parent / RECORDS / path.name


def _recorded(path: Path) -> list[str]:
    """The command that wrote a file, and then the checksums that it may have."""
    return _record(path).read_text("latin-1").split() if _record(path).is_file() else []
