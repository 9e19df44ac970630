"""Model recovery: which model is chosen when each one made the data."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.study import metrics, plots
from simkit.study.findings import Findings, counts, over_cells, status, usable
from simkit.study.grid import Cell
from simkit.study.hebb_job import HebbJob

if TYPE_CHECKING:
    from simkit.report.page import Page

METHOD = "compare"


def choices(records: xr.Dataset) -> pd.DataFrame:
    """Each replication's chosen model, and whether that is a claim of learning."""
    ran = usable(records)
    chosen = ran.chosen.values.argmax(1)
    claimed = ran.learns.values[np.arange(len(chosen)), chosen] > 0
    columns = {"chosen": ran.model.values[chosen], "claimed": claimed}
    elpd = {f"elpd_{name}": ran.elpd.sel(model=name).values for name in ran.model.values}
    return status(records).join(
        pd.DataFrame(columns | elpd, ran.replication.values), on="replication"
    )


def findings(cells: list[Cell], jobs: list[HebbJob], records: list[xr.Dataset]) -> Findings:
    each = list(map(choices, records))
    summaries: list[list[dict[str, Any]]] = []
    for job, table, found in zip(jobs, each, records, strict=True):
        good = table[table.converged]
        shared = metrics.proportion("claimed", good.claimed) | counts(found)
        summaries.append(
            [
                {"generating": job.world.model.name, "chosen": name}
                | metrics.proportion("share", good.chosen == name)
                | shared
                for name in found.model.values
            ]
        )
    tables = {"summary": over_cells(cells, summaries), "replications": over_cells(cells, each)}
    right = (
        tables["summary"]
        .query("generating == chosen")
        .groupby("generating", sort=False)
        .share.mean()
        .dropna()
    )
    answer = "No generating model was among those compared, with fits that converged."
    if len(right):
        answer = (
            "How often the generating model was chosen: "
            f"{', '.join(f'{x:.0%} for {name}' for name, x in right.items())}."
        )

    def describe(page: "Page") -> None:
        page.heading("The confusion matrix")
        page.figure(
            "confusion",
            "How often each model was chosen.",
            partial(plots.confusion, tables["summary"]),
            size=(7, np.clip(1.6 + 0.4 * len(cells), 3, 30)),
        )
        page.table(
            tables["summary"],
            "Over replications in which every fit converged. Claimed: the chosen model is one of "
            "learning.",
        )

    return Findings(answer, tables, describe, [])
