"""Parameter recovery: how close fits come to the truth, for the population and for each person."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.hebb.summaries import INTERVAL
from simkit.study import hebb_scoring, metrics, plots
from simkit.study.findings import Findings, cell_name, counts, over_cells, status, usable
from simkit.study.grid import Cell
from simkit.study.hebb_job import HebbJob

if TYPE_CHECKING:
    from simkit.report.page import Page

METHOD = "fit people"
BINS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
MAX_DRAWN_CELLS = 6


def estimates(job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
    """One row for each replication and parameter."""
    tables = []
    for name, (draws, true) in hebb_scoring.pairs(job, records).items():
        lower, upper = np.quantile(draws, INTERVAL, axis=1)
        columns = {
            "true": true,
            "mean": draws.mean(1),
            "sd": draws.std(1, ddof=1),
            "lower": lower,
            "upper": upper,
        }
        tables.append(
            pd.DataFrame(
                {
                    "replication": records.replication,
                    "parameter": name,
                    "converged": records.converged,
                }
                | columns
            )
        )
    return pd.concat(tables, ignore_index=True)


def scored(rows: pd.DataFrame) -> dict[str, float]:
    error = rows["mean"] - rows.true
    covered = rows.true.between(rows.lower, rows.upper).astype(float).where(rows.true.notna())
    return (
        {"true": rows.true.mean()}
        | metrics.mean("bias", error)
        | metrics.root_mean_square("rmse", error)
        | metrics.proportion("coverage", covered)
        | metrics.mean("width", rows.upper - rows.lower)
    )


def findings(cells: list[Cell], jobs: list[HebbJob], records: list[xr.Dataset]) -> Findings:
    each = [estimates(job, usable(found, True)) for job, found in zip(jobs, records, strict=True)]
    summaries = (
        [
            {"parameter": name} | scored(rows[rows.converged]) | counts(found)
            for name, rows in table.groupby("parameter", sort=False)
        ]
        for table, found in zip(each, records, strict=True)
    )
    converged = list(map(usable, records))
    tables = {
        "summary": over_cells(cells, summaries),
        "replications": over_cells(cells, map(status, records)),
        "estimates": over_cells(cells, each),
        "individuals": over_cells(cells, map(_individuals, jobs, converged)),
        "classification": over_cells(cells, map(_calibration, converged)),
    }
    summary = tables["summary"].dropna(subset="coverage")
    answer = "No parameter could be scored."
    if len(summary):
        worst = summary.loc[summary.coverage.idxmin()]
        answer = (
            f"The 95% intervals covered the truth {summary.coverage.mean():.0%} of the time on "
            f"average, and least often for {worst.parameter} ({worst.coverage:.0%})."
        )

    def describe(page: "Page") -> None:
        page.heading("The population")
        page.table(
            tables["summary"],
            "Over converged fits. Each _mcse is the Monte Carlo error of the figure before it.",
        )
        for number, (cell, table, found) in enumerate(
            list(zip(cells, each, converged, strict=True))[:MAX_DRAWN_CELLS], 1
        ):
            if found.sizes["replication"]:
                _figures(page, number, cell, table[table.converged], found)
        page.heading("Individuals")
        page.table(
            tables["individuals"],
            "Correlations are with the truth, among true learners where only they have the "
            "effect. A person is called a learner when p_learner is over 0.5.",
        )
        page.table(
            tables["classification"],
            "Calibration: of the people given a p_learner in each range, the share who truly "
            "learn.",
        )

    methods = (
        "Bias and RMSE are those of the posterior mean; coverage and width are those of the 95% "
        "interval."
    )
    return Findings(answer, tables, describe, [methods])


def _figures(
    page: "Page", number: int, cell: Cell, table: pd.DataFrame, records: xr.Dataset
) -> None:
    where = f" With {cell_name(cell.axes)}." if cell.axes else ""
    scorable = [rows for _, rows in table.dropna(subset="true").groupby("parameter", sort=False)]
    if scorable:
        page.figure(
            f"population-{number}",
            "True against recovered: each replication's estimate and 95% interval; orange is the "
            f"truth.{where}",
            *(partial(plots.estimates, rows) for rows in scorable),
            size=(8.4, 1.9 * -(-len(scorable) // 4)),
            columns=4,
        )
    names = [name for name in records.effect.values if "_" in name] or list(records.effect.values)
    panels = [
        partial(plots.people, records, effect=name)
        for name in names
        if records.person_truth.sel(effect=name).notnull().any()
    ]
    panels.append(partial(plots.classification, pd.DataFrame(_calibration(records))))
    page.figure(
        f"people-{number}",
        f"True against recovered, for individuals.{where}",
        *panels,
        size=(8.4, 2.7 * -(-len(panels) // 3)),
        columns=3,
    )


def _individuals(job: HebbJob, records: xr.Dataset) -> list[dict[str, Any]]:
    p, learner = records.p_learner.values, records.true_learner.values
    people, called = np.isfinite(p).sum(1), p > 0.5
    measures = {
        "sensitivity": metrics.pooled_proportion(
            "value", (called & (learner == 1)).sum(1), (learner == 1).sum(1)
        ),
        "specificity": metrics.pooled_proportion(
            "value", (~called & (learner == 0)).sum(1), (learner == 0).sum(1)
        ),
        "brier_score": metrics.ratio("value", np.nansum((p - learner) ** 2, 1), people),
        "calibration_bias": metrics.ratio("value", np.nansum(p - learner, 1), people),
    }
    correlations = metrics.correlations(
        records.person_estimate.values.astype(float), records.person_truth.values.astype(float)
    )
    logits = {effect.name for effect in job.analysis.model.all_effects}
    for name, values in zip(records.effect.values, correlations.T, strict=True):
        if name not in logits or hebb_scoring.same_scale(job, name):
            measures[f"correlation_{name}"] = metrics.mean("value", values)
    return [{"measure": name} | figures for name, figures in measures.items()]


def _calibration(records: xr.Dataset) -> list[dict[str, Any]]:
    p, learner = records.p_learner.values, records.true_learner.values
    rows = []
    for index in range(len(BINS) - 1):
        inside = np.isfinite(p) & (np.digitize(p, BINS[1:-1]) == index)
        rows.append(
            {"from": BINS[index], "to": BINS[index + 1], "people": int(inside.sum())}
            | metrics.ratio("p_learner", np.where(inside, p, 0).sum(1), inside.sum(1))
            | metrics.pooled_proportion(
                "learners", np.where(inside, learner, 0).sum(1), inside.sum(1)
            )
        )
    return rows
