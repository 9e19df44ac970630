"""Figures of a fit or a comparison. Each takes the result and, optionally, an Axes.

From a result with several fits, select one first, as in `result.sel(level="silent")`.
"""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from simkit.experiment.episodes import unit_of
from simkit.hebb.checks import by_side
from simkit.hierarchy.plots import comparison as comparison
from simkit.hierarchy.plots import differences as differences
from simkit.hierarchy.plots import sensitivity as sensitivity
from simkit.report.figures import BLUE, GREY, ORANGE, plot

SIDES = (("fillers", GREY, "s"), ("repeated list", BLUE, "o"))
COLUMNS = 6
MIN_ALIGNED = 3  # people at a distance from the onset


@plot
def people(result: xr.DataTree, ax: Axes, which: slice = slice(None)) -> None:
    """Each person's scores and fitted curves, the likeliest learners first."""
    trials, person = result["observed_data"].to_dataset(), result["participants"].to_dataset()
    order = np.lexsort(
        (np.nan_to_num(person["onset_cycle"].values), -person["p_learner"].values.round(1))
    )
    order = order[np.isfinite(person["p_learner"].values[order])][which]
    cycles = trials["cycle"].values
    # All panels share one Axes: hundreds of Axes would take longer than the fit.
    left, bottom = (
        1.15 * (np.arange(len(order)) % COLUMNS),
        -1.4 * (np.arange(len(order)) // COLUMNS),
    )
    x = left[:, None] + (cycles - cycles[0]) / np.ptp(cycles)
    observed = by_side(trials["correct"].values[order], trials["items"].values[order])
    fitted = result["checks"].to_dataset()["fitted"].values[order]
    frames = [[(a, b + 1), (a, b), (a + 1, b)] for a, b in zip(left, bottom, strict=True)]
    ax.add_collection(LineCollection(frames, colors="#bbbbbb", linewidths=0.6))
    for side, (label, colour, marker) in enumerate(SIDES):
        y = bottom[:, None] + observed[..., side]
        ax.plot(x.ravel(), y.ravel(), marker, color=colour, markersize=1.6, alpha=0.55, label=label)
        curves = np.stack([x, bottom[:, None] + fitted[..., side]], -1)
        ax.add_collection(LineCollection(list(curves), colors=colour, linewidths=1.2))
    for a, b, i in zip(left, bottom, order, strict=True):
        name = str(person[unit_of(person)].values[i])[:16]
        ax.text(a, b + 1.07, f"{name}  p = {person['p_learner'].values[i]:.2f}", size=7)
    columns, rows = np.unique(left), np.unique(bottom)
    ax.set_xticks(
        np.add.outer(columns, [0, 1]).ravel(), [cycles[0], cycles[-1]] * len(columns), size=7
    )
    ax.set_yticks(np.add.outer(rows, [0, 1]).ravel(), ["0", "1"] * len(rows), size=7)
    ax.set(
        xlabel="Cycle",
        ylabel="Accuracy",
        xlim=(-0.05, columns[-1] + 1.05),
        ylim=(rows[0] - 0.08, 1.3),
    )
    ax.spines[:].set_visible(False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, markerscale=3)


@plot
def curves(result: xr.DataTree, ax: Axes, source: str = "posterior") -> None:
    """Mean accuracy by cycle, against the 95% range that the posterior or the prior predicts."""
    _predicted(result["checks"].to_dataset(), ax, source, "curve", "cycle")
    ax.set(xlabel="Cycle", ylabel="Accuracy")


@plot
def cell_curves(result: xr.DataTree, ax: Axes, cell: str) -> None:
    """The same for one group or condition, such as "old, silent", and the posterior alone."""
    _predicted(
        result["checks"].to_dataset().sel(cell=cell), ax, "posterior", "cell_curves", "cycle"
    )
    ax.set_title(cell[:24], loc="left")
    ax.set(xlabel="Cycle", ylabel="Accuracy")


@plot
def scores(result: xr.DataTree, ax: Axes, source: str = "posterior") -> None:
    """How often each score occurs, against the 95% range of the posterior or the prior."""
    _predicted(result["checks"].to_dataset(), ax, source, "scores", "score")
    ax.set(xlabel="Proportion of the list correct", ylabel="Share of trials")


def _predicted(checks: xr.Dataset, ax: Axes, source: str, statistic: str, dim: str) -> None:
    for side, (label, colour, marker) in enumerate(SIDES):
        lower, _, upper = checks[f"{source}_{statistic}"].values[..., side]
        ax.fill_between(checks[dim].values, lower, upper, color=colour, alpha=0.22, linewidth=0)
        observed = checks[f"observed_{statistic}"].values[:, side]
        ax.plot(checks[dim].values, observed, marker, color=colour, markersize=3.5, label=label)
    ax.set_title(f"The {source}", loc="left")
    ax.legend(
        loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, columnspacing=0.5, handletextpad=0
    )


@plot
def aligned(result: xr.DataTree, ax: Axes) -> None:
    """The accuracy of likely learners, by cycles since their own onset."""
    trials, person = result["observed_data"].to_dataset(), result["participants"].to_dataset()
    onset = person["onset_cycle"].values
    learners = (person["p_learner"].values > 0.5) & np.isfinite(onset)
    since = np.round(trials["cycle"].values - onset[learners, None])
    observed = by_side(trials["correct"].values[learners], trials["items"].values[learners])
    for side, (label, colour, marker) in enumerate(SIDES):
        seen = np.isfinite(observed[..., side])
        steps, step, n = np.unique(since[seen], return_inverse=True, return_counts=True)
        mean = np.bincount(step, observed[..., side][seen]) / n
        enough = n >= min(MIN_ALIGNED, learners.sum())
        ax.plot(
            steps[enough], mean[enough], marker=marker, color=colour, markersize=3.5, label=label
        )
    ax.axvline(0, color=ORANGE, linewidth=1)
    ax.set(xlabel="Cycles since the onset", ylabel="Accuracy")
    ax.legend()


@plot
def recovered(result: xr.DataTree, ax: Axes, quantity: str = "onset_cycle") -> None:
    """For simulated people, the estimate against the truth."""
    true, estimate = (
        result["observed_data"].to_dataset()[f"true_{quantity}"].values,
        result["participants"].to_dataset()[quantity].values,
    )
    ax.plot(true, estimate, "o", color=BLUE, markersize=3)
    ax.axline((float(np.nanmean(true)),) * 2, slope=1, color=GREY, linewidth=0.8)
    ax.set(xlabel=f"True {quantity.replace('_', ' ')}", ylabel="Recovered")
