"""One replication's results as a small Dataset, and what is kept when its analysis fails."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import xarray as xr

from simkit.data.stacking import stack
from simkit.errors import TooLittleData


@contextmanager
def guarded() -> Iterator[xr.Dataset]:
    """Swallow a failure that an unlucky dataset causes, noting it in the record that is yielded."""
    failure = xr.Dataset({"converged": False})
    try:
        yield failure
    except (TooLittleData, np.linalg.LinAlgError) as error:
        failure.attrs["error"] = str(error)


def gathered(records: Sequence[xr.Dataset], numbers: list[int], data: np.ndarray) -> xr.Dataset:
    """`data` holds each replication's responses, whose checksum shows that a replay is the same."""
    errors = np.array([record.attrs.get("error", "") for record in records], object)
    checksums = [zlib.crc32(np.nan_to_num(one, nan=-1).astype("<i4").tobytes()) for one in data]
    whole = stack(records, "replication", numbers).drop_attrs()
    return whole.assign(error=("replication", errors), data_checksum=("replication", checksums))
