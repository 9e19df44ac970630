"""Public data sets, downloaded from a pinned commit and checked against a checksum."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from simkit.base.disk import cache_folder
from simkit.base.errors import InputError
from simkit.tables.download import download

HOST = "https://raw.githubusercontent.com"


class PublicData(NamedTuple):
    description: str
    credit: str
    licence: str
    commit: str  # owner/repository/commit
    paths: list[str]
    sha256: str  # of the files end to end
    read: Callable[[list[Path]], pd.DataFrame]


def fetch(name: str, source: PublicData) -> pd.DataFrame:
    """As a trial table. `SIMKIT_DATA_DIR` may name a local copy, with a folder for each set."""
    local = os.environ.get("SIMKIT_DATA_DIR")
    folder = (Path(local) if local else cache_folder() / "data") / name
    files = [folder / Path(path).name for path in source.paths]
    missing = [
        (path, file) for path, file in zip(source.paths, files, strict=True) if not file.exists()
    ]
    if missing and local:
        raise InputError(f"SIMKIT_DATA_DIR is set, but {missing[0][1]} does not exist.")
    if missing:
        download({f"{HOST}/{source.commit}/{path}": file for path, file in missing}, name)
    if hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest() != source.sha256:
        if not local:
            for file in files:
                file.unlink()  # so that the next call downloads them again
        raise InputError(
            f"The files in {folder} are not the published ones: their checksum differs."
        )
    return source.read(files)
