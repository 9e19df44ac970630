"""The classic measure of the Hebb effect: the repeated list's slope minus the fillers'."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy import linalg

from simkit.base.errors import TooLittleData
from simkit.experiment.analysis import Experiment, Outcome, on_each
from simkit.experiment.episodes import episodes_of, layout_of
from simkit.experiment.layout import BETWEEN
from simkit.hebb import methods
from simkit.hebb.checks import by_side
from simkit.hebb.selection import HebbSelecting
from simkit.hebb.settings import Selection


class SlopesAnalysis(HebbSelecting[Selection, xr.Dataset]):
    settings_kind = Selection

    def run(self, experiments: Sequence[Experiment], seed: int) -> list[Outcome[xr.Dataset]]:
        def slopes(experiment: Experiment) -> xr.Dataset:
            trials = self.select(experiment, seed).trials
            return slope_differences(trials).assign(excluded=trials.attrs["excluded"])

        return on_each(slopes, experiments)

    def record(self, result: xr.Dataset) -> xr.Dataset:
        return result.assign(converged=True)

    def methods(self, applied: dict[str, Any]) -> list[str]:
        slopes = (
            "Each person's accuracy was regressed on the cycle, for the repeated list and for the "
            "fillers. The difference of the two slopes went into a t test."
        )
        return [slopes, *methods.of_selection(applied)]


def person_slopes(accuracy: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """From (..., cycle, side) accuracies, least-squares slopes of repeated minus filler."""
    seen = np.isfinite(accuracy)
    x = np.where(seen, cycles[:, None], 0.0)
    x = np.where(seen, x - x.sum(-2, keepdims=True) / np.maximum(seen.sum(-2, keepdims=True), 1), 0)
    spread = (x**2).sum(-2)
    slopes = (x * np.nan_to_num(accuracy)).sum(-2) / np.where(spread > 0, spread, np.nan)
    return slopes[..., 1] - slopes[..., 0]


def slope_differences(trials: xr.Dataset) -> xr.Dataset:
    """The difference in accuracy per cycle: its mean in each cell, and its covariance over people.

    As in a repeated-measures analysis of variance, only people with all their episodes count.
    """
    layout = layout_of(trials)
    episodes = episodes_of(trials)
    gaps = np.full((len(episodes.firsts), len(layout.cells)), np.nan)
    accuracy = by_side(trials.correct.values, trials["items"].values)
    gaps[episodes.person, episodes.cell] = person_slopes(accuracy, trials.cycle.values)
    each = [x[np.isfinite(x).all(1)] for x in np.split(gaps, layout.count(BETWEEN), 1)]
    if min(map(len, each)) < 2:
        raise TooLittleData("A t test of slopes needs two people with two cycles each.")
    covariance = linalg.block_diag(*(np.cov(x.T) for x in each))
    figures = {
        "slope_mean": ("group", np.concatenate([x.mean(0) for x in each])),
        "slope_sd": ("group", np.sqrt(np.diag(covariance))),
        "people": ("group", np.concatenate([[len(x)] * x.shape[1] for x in each])),
        "slope_covariance": (("group", "other"), covariance),
    }
    return xr.Dataset(figures, {"group": np.array(layout.labels, object)})
