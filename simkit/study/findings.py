"""What every kind of study hands back, and the pieces that they share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from simkit.errors import TooLittleData
from simkit.study.grid import Cell

if TYPE_CHECKING:
    from simkit.report.page import Page

STATUS = ("converged", "min_ess", "max_rhat", "excluded", "error", "data_checksum")


class Findings(NamedTuple):
    answer: str
    tables: dict[str, pd.DataFrame]  # `summary` and `replications` among them
    describe: Callable[["Page"], None]  # adds the figures and tables to the report
    methods: list[str]


def over_cells(cells: Sequence[Cell], tables: Iterable[Any]) -> pd.DataFrame:
    """Join one table for each cell, with the grid's axes as the first columns."""
    parts = []
    for cell, rows in zip(cells, tables, strict=True):
        table = pd.DataFrame(rows).reset_index(drop=True)
        axes = {f"{name}_setting" if name in table else name: x for name, x in cell.axes.items()}
        parts.append(pd.DataFrame(axes, table.index).join(table))
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def status(records: xr.Dataset) -> pd.DataFrame:
    """The columns that every replications.csv begins with."""
    columns = {name: records[name].values if name in records else np.nan for name in STATUS}
    return pd.DataFrame({"replication": records.replication.values} | columns)


def usable(records: xr.Dataset, unconverged_too: bool = False) -> xr.Dataset:
    """The replications whose analysis ran and, unless told otherwise, converged."""
    if (records.error != "").all():
        raise TooLittleData(f"Every replication of a cell failed: {records.error.values[0]}")
    return records.isel(
        replication=(records.error == "" if unconverged_too else records.converged).values
    )


def counts(records: xr.Dataset) -> dict[str, int]:
    return {"replications": records.sizes["replication"], "failed": int((~records.converged).sum())}


def cell_name(axes: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in axes.items())
