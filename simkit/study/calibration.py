"""Simulation-based calibration: if truths come from the prior, their ranks must be uniform."""

from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from simkit.hebb.summaries import INTERVAL
from simkit.study import hebb_scoring, metrics, plots
from simkit.study.findings import Findings, cell_name, counts, over_cells, status, usable
from simkit.study.grid import Cell
from simkit.study.hebb_job import HebbJob
from simkit.study.hebb_records import RANKS, rank_draws

if TYPE_CHECKING:
    from simkit.report.page import Page

METHOD = "fit ranks"
FAMILY_WISE = 0.01
MIN_REPLICATIONS = 50
SIMULATIONS = 100_000
PLACES = np.arange(1, RANKS) / RANKS


def findings(cells: list[Cell], jobs: list[HebbJob], records: list[xr.Dataset]) -> Findings:
    ranked = [
        _ranked(job, usable(found, unconverged_too=True))
        for job, found in zip(jobs, records, strict=True)
    ]
    summaries = [
        _tested(rows).assign(**counts(found)) for rows, found in zip(ranked, records, strict=True)
    ]
    ranks = [rows.pivot(index="replication", columns="parameter", values="rank") for rows in ranked]
    tables = {
        "summary": over_cells(cells, summaries),
        "replications": over_cells(
            cells,
            (
                status(f).join(r.add_prefix("rank_"), on="replication")
                for f, r in zip(records, ranks, strict=True)
            ),
        ),
    }
    failing = tables["summary"].query("not passed").parameter.unique()
    fewest = min(map(len, ranks))
    if len(failing):
        answer = f"Calibration fails for {', '.join(failing)}."
    elif fewest < MIN_REPLICATIONS:
        answer = (
            f"Calibration is undecided: nothing failed, but {fewest} replications would miss even "
            f"a large fault. Run at least {MIN_REPLICATIONS}."
        )
    else:
        answer = (
            f"Calibration passes: over {fewest:,} replications, all ranks and coverages are inside "
            "their bands at a family-wise 1%."
        )

    def describe(page: "Page") -> None:
        page.heading("Ranks and coverage")
        page.table(
            tables["summary"],
            "Unconverged fits are included. A parameter passes when both p-values reach the "
            "threshold.",
        )
        for number, (cell, table, summary) in enumerate(
            zip(cells, ranks, summaries, strict=True), 1
        ):
            limits = band(len(table), summary.threshold.iloc[0])
            page.figure(
                f"ranks-{number}",
                "The ranks' cumulative distribution minus the uniform one. It should stay inside "
                "the band. " + cell_name(cell.axes),
                *(
                    partial(plots.rank_ecdf, table[name], band=limits, places=PLACES)
                    for name in summary.parameter
                ),
                size=(8.4, 1.9 * -(-len(summary) // 4)),
                columns=4,
            )

    methods = (
        f"Each replication drew its truth from the priors, and ranked it among {RANKS - 1} "
        "thinned posterior draws (Talts et al., 2018). Uniformity was tested with simultaneous "
        "bands for the ranks' distribution function (Säilynoja et al., 2022), and coverage of "
        "the 95% intervals with exact binomial tests, Bonferroni-corrected over all tests of a "
        "cell."
    )
    return Findings(answer, tables, describe, [methods])


def uniformity_p(ranks: np.ndarray) -> float:
    """How often uniform ranks stray as far, at any one place, as these do."""
    below = np.bincount(ranks, minlength=RANKS).cumsum()[:-1]
    extreme = _tails(len(ranks))[below, np.arange(RANKS - 1)].min()
    return float(
        (np.searchsorted(_null_extremes(len(ranks)), extreme, "right") + 1) / (SIMULATIONS + 1)
    )


def band(count: int, level: float) -> np.ndarray:
    """The limits that the ECDF of uniform ranks leaves with probability `level`."""
    pointwise = np.quantile(_null_extremes(count), level)
    return np.array(stats.binom.interval(1 - 2 * pointwise, count, PLACES)) / count


@cache
def _tails(count: int) -> np.ndarray:
    below = np.arange(count + 1)[:, None]
    return np.minimum(
        stats.binom.cdf(below, count, PLACES), stats.binom.sf(below - 1, count, PLACES)
    )


@cache
def _null_extremes(count: int) -> np.ndarray:
    drawn = np.random.default_rng(0).multinomial(count, np.full(RANKS, 1 / RANKS), SIMULATIONS)
    return np.sort(_tails(count)[drawn.cumsum(1)[:, :-1], np.arange(RANKS - 1)].min(1))


def _ranked(job: HebbJob, records: xr.Dataset) -> pd.DataFrame:
    thinned, tables = rank_draws(records.sizes["draw"]), []
    for name, (draws, true) in hebb_scoring.pairs(job, records).items():
        if name.partition("[")[0] in records.parameter and np.isfinite(true).all():
            lower, upper = np.quantile(draws, INTERVAL, axis=1)
            rank, covered = (
                (draws[:, thinned] < true[:, None]).sum(1),
                (lower <= true) & (true <= upper),
            )
            tables.append({"parameter": name, "rank": rank, "covered": covered.astype(float)})
    if "log_likelihood" in records:
        values = records.log_likelihood.values
        tables.append(
            {
                "parameter": "log_likelihood",
                "rank": (values[:, 1:] < values[:, :1]).sum(1),
                "covered": np.nan,
            }
        )
    return pd.concat(
        pd.DataFrame(table | {"replication": records.replication.values}) for table in tables
    )


def _tested(ranked: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in ranked.groupby("parameter", sort=False):
        covered = own.covered.dropna()
        nominal = INTERVAL[1] - INTERVAL[0]
        coverage_p = (
            stats.binomtest(int(covered.sum()), len(covered), nominal).pvalue
            if len(covered)
            else np.nan
        )
        tests = {"uniformity_p": uniformity_p(own["rank"].to_numpy()), "coverage_p": coverage_p}
        rows.append({"parameter": name} | metrics.proportion("coverage", covered) | tests)
    table = pd.DataFrame(rows)
    p_values = table[["uniformity_p", "coverage_p"]]
    threshold = FAMILY_WISE / p_values.count().sum()
    return table.assign(passed=p_values.min(axis=1) >= threshold, threshold=threshold)
