"""Figures of studies. Each takes a table or records of the result and, optionally, an Axes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from simkit.report.figures import BLUE, GREY, ORANGE, heatmap, intervals, plot, series_style
from simkit.study.findings import cell_name

MAX_POINTS = 2000


@plot
def estimates(rows: pd.DataFrame, ax: Axes) -> None:
    """The rows of `estimates` for one parameter."""
    rows = rows.head(200).sort_values("mean")
    fixed = np.ptp(rows.true.to_numpy()) < 1e-9
    x = np.arange(1, len(rows) + 1) if fixed else rows.true
    ax.vlines(x, rows.lower, rows.upper, color=BLUE, alpha=0.3, linewidth=1)
    ax.plot(x, rows["mean"], ".", color=BLUE, markersize=3)
    ax.axline((float(np.mean(x)), rows.true.mean()), slope=0 if fixed else 1, color=ORANGE)
    ax.set(xlabel="Replication, by estimate" if fixed else "True", ylabel=rows.parameter.iloc[0])


@plot
def people(records: xr.Dataset, ax: Axes, effect: str | None = None) -> None:
    """One cell's records of a recovery study. By default, the first measure of the learners."""
    effect = effect or _first_of_learners(records)
    true, found = (
        records[name].sel(effect=effect).values.ravel()[:MAX_POINTS]
        for name in ("person_truth", "person_estimate")
    )
    ax.plot(true, found, ".", color=BLUE, markersize=2.5, alpha=0.5)
    ax.axline((np.nanmean(true),) * 2, slope=1, color=ORANGE)
    ax.set(xlabel=f"True {effect.replace('_', ' ')}", ylabel="Recovered")


@plot
def classification(rows: pd.DataFrame, ax: Axes) -> None:
    """One cell's rows of `classification`."""
    ax.axline((0, 0), slope=1, color=ORANGE)
    ax.errorbar(
        rows.p_learner,
        rows.learners,
        2 * rows.learners_mcse.fillna(0),
        fmt="o",
        color=BLUE,
        markersize=4,
    )
    ax.set(
        xlabel="Probability of being a learner",
        ylabel="Share who truly learn",
        xlim=(-0.05, 1.05),
        ylim=(-0.05, 1.05),
    )


@plot
def rank_ecdf(ranks: pd.Series, ax: Axes, band: np.ndarray, places: np.ndarray) -> None:
    """One parameter's ranks, from a calibration study."""
    below = np.bincount(ranks, minlength=len(places) + 1).cumsum()[:-1] / len(ranks)
    ax.fill_between(places, band[0] - places, band[1] - places, color=GREY, alpha=0.2, linewidth=0)
    ax.plot(places, below - places, color=BLUE)
    ax.set(xlabel=f"Rank of {ranks.name}", ylabel="Excess")


@plot
def power(
    rows: pd.DataFrame,
    ax: Axes,
    axes: Sequence[str] = (),
    target: float | None = None,
    joined: bool = True,
) -> None:
    """Power against the first of `axes`, with a line for each combination of the others."""
    x, *others = axes or ["people"]
    lines = rows.groupby(others, sort=False) if others else [((), rows)]
    for index, (levels, line) in enumerate(lines):
        line = line.sort_values(x)
        margins = np.clip([line.power - line.lower, line.upper - line.power], 0, None)
        label = cell_name(dict(zip(others, levels, strict=True)))
        ax.errorbar(
            line[x],
            line.power,
            margins,
            label=label,
            linestyle="-" if joined else "",
            linewidth=1,
            **series_style(index),
        )
    if rows[x].dtype.kind == "i":
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if target:
        ax.axhline(target, color=GREY, linestyle="--", linewidth=1)
    ax.set(xlabel=x.replace("_", " ").capitalize(), ylabel="Power", ylim=(-0.02, 1.02))
    if others:
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)


@plot
def ends(looks: pd.DataFrame, ax: Axes, axes: Sequence[str] = ()) -> None:
    """The `looks` of a sequential study, with a line for each combination of `axes`."""
    lines = looks.groupby(list(axes), sort=False) if axes else [((), looks)]
    for index, (levels, line) in enumerate(lines):
        label = cell_name(dict(zip(axes, levels, strict=True)))
        errors = 1.96 * line.ends_mcse
        ax.errorbar(line.participants, line.ends, errors, label=label, **series_style(index))
    ax.set(
        xlabel="Final number of people in a group", ylabel="Share of experiments", ylim=(0, None)
    )
    if axes:
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)


@plot
def detection(rows: pd.DataFrame, ax: Axes, title: str = "") -> None:
    """One cell's rows of a benchmark's `early`."""
    for index, (name, own) in enumerate(rows.groupby("classifier", sort=False)):
        style = series_style(index)
        ax.plot(own.trials, own.fresh, color=style["color"], label=name)
        ax.plot(own.trials, own.cross_validated, linestyle="", fillstyle="none", **style)
    ax.set(xlabel="Trials seen", ylabel="Balanced accuracy", ylim=(0.45, 1.01), title=title)
    ax.legend(loc="lower right")


@plot
def confusion(summary: pd.DataFrame, ax: Axes) -> None:
    """The summary of a model-recovery study."""
    heatmap(ax, _by_cell(summary, "chosen", "share"), "Share of replications")
    ax.set(xlabel="Chosen", ylabel="Generating")


@plot
def contraction(summary: pd.DataFrame, ax: Axes) -> None:
    """The summary of an identifiability study."""
    heatmap(ax, _by_cell(summary, "parameter", "contraction"), "Contraction")


def _by_cell(summary: pd.DataFrame, columns: str, values: str) -> pd.DataFrame:
    """A row for each cell, named by the columns that come before `columns`."""
    axes = summary.loc[:, :columns].iloc[:, :-1]
    if "model" in axes:
        axes = axes.drop(columns="generating", errors="ignore")
    names = [cell_name(axes.iloc[i].to_dict()) or "this design" for i in range(len(axes))]
    return summary.assign(cell=names).pivot_table(values, "cell", columns, sort=False, dropna=False)


def _first_of_learners(records: xr.Dataset) -> str:
    """Those who do not learn have no true value of it; if nobody lacks any, the first of all."""
    lacking = records.person_truth.isnull() & records.p_learner.notnull()
    return str(records.effect.values[lacking.any(["replication", "participant"]).values.argmax()])


@plot
def false_claims(claims: pd.DataFrame, ax: Axes) -> None:
    """The `claims` of a robustness study."""
    labels = claims.get("cell", claims.iloc[:, 0])
    intervals(ax, labels, claims.false_claims, claims.lower, claims.upper)
    ax.axvline(0.05, color=ORANGE, linewidth=1)
    ax.set_xlabel("False claims of learning")
