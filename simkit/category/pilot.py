"""Fit a simulated population to pilot trials, by approximate Bayesian computation.

Populations are drawn from wide ranges and simulated at the pilot's size. Those whose curves come
nearest to the pilot's are kept, and adjusted for the distance left (Beaumont et al. 2002).
"""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

from simkit.base.errors import InputError
from simkit.base.fingerprints import fingerprint
from simkit.category.agents import BY_NAME
from simkit.category.design import Design
from simkit.category.performance import mean_of
from simkit.category.pipeline import Pipeline
from simkit.category.reading import table as category_data
from simkit.category.reading.dataset import categories_of
from simkit.category.reading.options import CategoryReading
from simkit.category.settings import AnalyzeSettings
from simkit.category.simulator import CategorySimulator
from simkit.category.truth import NEUTRAL, LearnerWorld
from simkit.results import netcdf

SIMULATIONS, KEPT = 1500, 150
PARTS = 6  # of the session
QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
COMMON = {"lapse": (0.005, 0.6), "pace_sd": (0.2, 3.5), "latency": (0.5, 1.8)}

_fitted: dict[str, list[dict[str, float]]] = {}


def fitted_to(pilot: Any, world: LearnerWorld) -> LearnerWorld:
    learners = world.learners
    if isinstance(pilot, str | Path) and (Path(pilot) / "analysis.nc").exists():
        pilot = netcdf.load(Path(pilot) / "analysis.nc")
    if isinstance(pilot, xr.DataTree):
        if pilot.attrs.get("paradigm") != "category" or "observed_data" not in pilot.children:
            raise InputError("The pilot must be category trials, or their analysis.")
        pilot = pilot["observed_data"].to_dataset()
    trials = category_data.read(pilot, CategoryReading())
    if len(categories_of(trials)) > 2:
        raise InputError("Simulated learners have two categories. Give a fit as the pilot instead.")
    if "replication" in trials.dims or trials.sizes["trial"] < 10 * PARTS:
        raise InputError(f"A pilot is one experiment of at least {10 * PARTS} trials.")
    if criterion := Pipeline(trials, AnalyzeSettings(), 0).criterion:
        raise InputError(
            f"The pilot's sessions stop at {criterion}, and simulated ones do not, so no "
            "population can be fitted to it. Set the truth's values yourself."
        )
    observed = _summaries(trials.target.values[None], trials.response.values[None])[0]
    key = fingerprint(observed, trials.target.notnull().values, learners)
    if key not in _fitted:
        _fitted[key] = _nearest(observed, trials.target.notnull().values, learners)
    return dataclasses.replace(world, draws=_fitted[key], pilot_trials=trials.sizes["trial"])


def _nearest(observed: np.ndarray, present: np.ndarray, learners: str) -> list[dict[str, float]]:
    ranges = COMMON | BY_NAME[learners].FITTED
    places = np.random.default_rng(0).uniform(size=(SIMULATIONS, len(ranges)))

    def population(place: np.ndarray) -> dict[str, float]:
        """Shares are uniform over their range, and other values uniform in their logarithm."""
        values = {
            name: low + (high - low) * u
            if name.endswith(("share", "guessing", "probability"))
            else low * (high / low) ** u
            for (name, (low, high)), u in zip(ranges.items(), place, strict=True)
        }
        # A pilot of the usual size says too little about preferences.
        return NEUTRAL | {name: float(f"{value:.4g}") for name, value in values.items()}

    people, length = present.shape
    simulated = []
    for number, place in enumerate(places, 1):
        world = LearnerWorld(learners, length, {"": population(place)})
        found = CategorySimulator(Design(participants=people, trials=length), world).simulate(
            [number], seed=0
        )
        simulated.append(
            _summaries(np.where(present, found.target.values, np.nan), found.response.values)[0]
        )
    gaps = (np.array(simulated) - observed) / (np.std(simulated, 0) + 1e-9)
    near = np.argsort((gaps**2).sum(1))[: 3 * KEPT]
    slopes = Ridge(1.0).fit(gaps[near], logit(places[near])).coef_
    near = near[:KEPT]
    return list(map(population, expit(logit(places[near]) - gaps[near] @ slopes.T)))


def _summaries(target: np.ndarray, response: np.ndarray) -> np.ndarray:
    """For each experiment: how accuracy is spread over people in each part, and the timeouts."""
    answered = np.where(np.isfinite(target + response), target == response, np.nan)
    figures = [
        mean_of(
            np.where(np.isfinite(target), np.isnan(response), np.nan).reshape(len(target), -1), 1
        )
    ]
    # Early parts are short, because that is where fast learners differ.
    edges = np.unique(np.geomspace(8, target.shape[-1], PARTS).astype(int))[:-1]
    for right, kind in zip(np.split(answered, edges, -1), np.split(target, edges, -1), strict=True):
        figures += list(np.nanquantile(mean_of(right, -1), QUANTILES, axis=1))
        figures.append(mean_of(np.where(kind == 1, right, np.nan).reshape(len(target), -1), 1))
    return np.nan_to_num(figures).T
