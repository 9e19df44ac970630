"""What a Dataset says about each person, checked as a table's column is."""

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.tables.options import Reading
from simkit.tables.table import Table


def person_variable(trials: xr.Dataset, name: str) -> xr.Variable:
    dims = set(trials[name].dims) - {"replication"} if name in trials.variables else None
    if dims not in ({"participant"}, {"episode"}):
        raise InputError(f"The Dataset has no variable {name!r} over participants.")
    return trials[name].variable


def person_labels(trials: xr.Dataset, name: str) -> xr.Variable:
    values = person_variable(trials, name)
    rows = pd.DataFrame({name: values.values.ravel()}, dtype=object).fillna("")
    table = Table(rows, [], Reading())
    labels = table.complete(name, table.labels(name))
    return xr.Variable(values.dims, labels.reshape(values.shape))


def person_numbers(trials: xr.Dataset, name: str) -> xr.Variable:
    values = person_variable(trials, name)
    if values.dtype.kind not in "biuf" or np.isinf(values).any():
        raise InputError(f"The variable {name!r} must hold numbers.")
    return values.astype(float)
