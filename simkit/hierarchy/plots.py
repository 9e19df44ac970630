"""Figures that suit any hierarchical model. Each takes the result and, optionally, an Axes."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from simkit.report.figures import GREY, intervals, plot
from simkit.results.display import table


@plot
def comparison(result: xr.DataTree, ax: Axes) -> None:
    """How far each model is behind the best, with two standard errors."""
    models = table(result, "comparison")
    marked = [models.chosen.astype(bool), models.get("plausible", models.chosen).astype(bool)]
    labels = models.model + np.select(marked, [" (chosen)", " (plausible)"], "")
    margin = 2 * models.difference_se
    intervals(ax, labels, models.difference, models.difference - margin, models.difference + margin)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel("Predictive accuracy (elpd) minus that of the best model")


@plot
def sensitivity(result: xr.DataTree, ax: Axes, quantity: str | None = None) -> None:
    """One estimate under each choice of a fit with `sensitivity`. By default, the first."""
    rows = table(result, "sensitivity")
    quantity = quantity or rows.quantity.iloc[0]
    rows = rows[(rows.quantity == quantity) & rows.converged.astype(bool)]
    intervals(ax, rows.variant, rows["mean"], rows.lower, rows.upper)
    ax.axvline(rows["mean"].iloc[0], color=GREY, linewidth=0.8)
    ax.set_xlabel(quantity.replace("_", " "))
