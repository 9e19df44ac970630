"""The netCDF files that simkit writes and reads."""

import contextlib
import sys
from pathlib import Path

import numpy as np
import xarray as xr

from simkit.base.errors import InputError

FORMAT_VERSION = 1


def to_bytes(data: xr.Dataset | xr.DataTree) -> bytes:
    stamped = data.copy()
    stamped.attrs = data.attrs | {"simkit_format": FORMAT_VERSION}
    # Beside a Dask client, xarray would ask the cluster for a lock on this buffer, and fail.
    dask = sys.modules.get("dask")
    with dask.config.set(scheduler="synchronous") if dask else contextlib.nullcontext():
        return bytes(stamped.to_netcdf(engine="h5netcdf"))


def load(path: str | Path) -> xr.DataTree:
    """Open a file that simkit wrote: trials, a fit or a study's results."""
    try:
        with xr.open_datatree(path, engine="h5netcdf") as opened:
            tree = opened.load()
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"Cannot read {path} as netCDF: {error}") from None
    version = tree.attrs.get("simkit_format", FORMAT_VERSION)
    if not isinstance(version, int | np.integer) or version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this simkit reads up to {FORMAT_VERSION}. Upgrade "
            "it."
        )
    return tree


def read_trials(path: Path, paradigm: str) -> xr.Dataset:
    tree = load(path)
    if tree.children or tree.attrs.get("paradigm", paradigm) != paradigm:
        raise InputError(f"{path} does not hold {paradigm} trials.")
    return tree.to_dataset()
