"""Finished replications, kept under a hash of everything that determines them."""

import hashlib
import re
from pathlib import Path

import xarray as xr

from simkit.base.disk import write_atomically
from simkit.results import netcdf
from simkit.results.stacking import stack


class Chunks:
    """Without a folder, or if it is `read_only`, new results last only as long as this object."""

    def __init__(self, folder: Path | None, *, read_only: bool = False) -> None:
        self._folder, self._read_only = folder, read_only
        self._chunks: dict[str, list[xr.Dataset]] = {}

    def done(self, key: str) -> set[int]:
        return {int(number) for chunk in self._of(key) for number in chunk.replication.values}

    def add(self, key: str, chunk: xr.Dataset) -> None:
        self._of(key).append(chunk)
        if self._folder and not self._read_only:
            content = netcdf.to_bytes(chunk)
            numbers = chunk.replication.values
            name = f"{numbers[0]}-{numbers[-1]}-{_checksum(content)}.nc"
            write_atomically(self._folder / key / name, content)

    def get(self, key: str, numbers: list[int]) -> xr.Dataset:
        whole = stack(self._of(key), "replication").drop_duplicates("replication")
        self._chunks[key] = [whole]
        return whole.sel(replication=numbers).drop_attrs()

    def clear(self) -> None:
        if self._folder:
            for file in self._folder.glob("*/*.nc"):
                if re.fullmatch(r"\d+-\d+-[0-9a-f]{12}", file.stem):
                    file.unlink()

    def _of(self, key: str) -> list[xr.Dataset]:
        if key not in self._chunks:
            files = sorted((self._folder / key).glob("*.nc")) if self._folder else []
            # A damaged chunk is passed over, and so computed again.
            whole = [file for file in files if file.stem.endswith(_checksum(file.read_bytes()))]
            self._chunks[key] = [netcdf.load(file).to_dataset().drop_encoding() for file in whole]
        return self._chunks[key]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
