"""The classic measure of the Hebb effect: the repeated list's slope minus the fillers'."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.experiment.analysis import Experiment, Outcome, on_each
from simkit.hebb import methods
from simkit.hebb.checks import by_side
from simkit.hebb.selection import HebbSelecting
from simkit.hebb.settings import Selection
from simkit.hierarchy.estimation import group_names


class SlopesAnalysis(HebbSelecting[Selection, xr.Dataset]):
    settings_kind = Selection

    def run(self, experiments: Sequence[Experiment], seed: int) -> list[Outcome[xr.Dataset]]:
        def slopes(experiment: Experiment) -> xr.Dataset:
            trials = self.select(experiment, seed).trials
            return slope_differences(trials, self.settings).assign(
                excluded=trials.attrs["excluded"]
            )

        return on_each(slopes, experiments)

    def record(self, result: xr.Dataset) -> xr.Dataset:
        return result.assign(converged=True)

    def methods(self, applied: dict[str, Any]) -> list[str]:
        return methods.of_selection(applied)


def person_slopes(accuracy: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """From (..., cycle, side) accuracies, least-squares slopes of repeated minus filler."""
    seen = np.isfinite(accuracy)
    x = np.where(seen, cycles[:, None], 0.0)
    x = np.where(seen, x - x.sum(-2, keepdims=True) / np.maximum(seen.sum(-2, keepdims=True), 1), 0)
    spread = (x**2).sum(-2)
    slopes = (x * np.nan_to_num(accuracy)).sum(-2) / np.where(spread > 0, spread, np.nan)
    return slopes[..., 1] - slopes[..., 0]


def slope_differences(trials: xr.Dataset, rules: Selection) -> xr.Dataset:
    """For each group, the mean and SD over people of the difference in accuracy per cycle."""
    gaps = person_slopes(
        by_side(trials.correct.values, trials["items"].values), trials.cycle.values
    )
    groups = group_names(trials, rules)
    each = [
        gaps[np.isfinite(gaps) & (trials["group"].values == g if rules.group else True)]
        for g in groups
    ]
    if min(map(len, each)) < 2:
        raise TooLittleData("A t test of slopes needs two people with two cycles each.")
    figures = {
        "slope_mean": [x.mean() for x in each],
        "slope_sd": [x.std(ddof=1) for x in each],
        "people": list(map(len, each)),
    }
    return xr.Dataset(
        {name: ("group", x) for name, x in figures.items()}, {"group": np.array(groups, object)}
    )
