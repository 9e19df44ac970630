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
    labels = models.model + np.where(models.chosen, " (chosen)", "")
    margin = 2 * models.difference_se
    intervals(ax, labels, models.difference, models.difference - margin, models.difference + margin)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel("Predictive accuracy (elpd) minus that of the best model")
