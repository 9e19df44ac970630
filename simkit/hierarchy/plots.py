"""Figures that suit any hierarchical model. Each takes the result and, optionally, an Axes."""

import textwrap

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from simkit.hierarchy.difference_wording import in_own_units
from simkit.report.figures import GREY, intervals, plot
from simkit.results.display import table

LABEL_WIDTH = 42  # characters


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


@plot
def differences(result: xr.DataTree, ax: Axes, quantity: str) -> None:
    """The main effects, interactions and slopes of one quantity, such as onset_cycle."""
    rows = differences_in(result, quantity)
    labels = [textwrap.fill(label, LABEL_WIDTH) for label in rows.label]
    intervals(ax, labels, rows["mean"], rows.lower, rows.upper)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel(f"Difference in {quantity.replace('_', ' ')}")


def differences_in(result: xr.DataTree, quantity: str) -> pd.DataFrame:
    found = [pd.DataFrame(columns=["label", "mean", "lower", "upper"])]
    if "contrasts" in result.children:
        rows = table(result, "contrasts")
        rows = rows[
            (rows.quantity == quantity) & ~rows.get("factor", rows.quantity).str.contains(" at ")
        ]
        found.append(
            rows.assign(label=[_label(*pair) for pair in zip(rows.group, rows.minus, strict=True)])
        )
    if "covariates" in result.children:
        rows = in_own_units(table(result, "covariates").query("group == ''"))
        rows = rows[rows.index == quantity]
        found.append(rows.assign(label="slope on " + rows.covariate))
    return pd.concat(found[1:] or found, ignore_index=True)


def _label(group: str, minus: str) -> str:
    return f"({group}) minus ({minus})" if " minus " in group else f"{group} minus {minus}"
