"""Apply exclusion rules and the sham control, alike to real and simulated trials."""

import numpy as np
import xarray as xr

from simkit.data.reading import MAX_GROUPS
from simkit.data.table import levels
from simkit.errors import InputError, TooLittleData
from simkit.exclusions import excluded_by
from simkit.hebb.analysis import Selection


def select(trials: xr.Dataset, rules: Selection, rng: np.random.Generator) -> xr.Dataset:
    """The trials to analyse. The attribute `excluded` counts the people left out."""
    groups = group_names(trials, rules)
    if rules.group and not 2 <= len(groups) <= MAX_GROUPS:
        raise InputError(
            f"Column {rules.group!r} has {len(groups)} groups; it needs 2 to {MAX_GROUPS}."
        )
    accuracy = filler_accuracy(trials)
    out = (accuracy < rules.min_filler_accuracy) | (accuracy > rules.max_filler_accuracy)
    out |= np.isfinite(trials.correct.values).sum((1, 2)) < rules.min_trials
    out |= excluded_by(rules.exclude, trials)
    kept = trials.isel(participant=~out).assign_attrs(excluded=int(out.sum()))
    if out.all() or group_names(kept, rules) != groups:
        raise TooLittleData(
            "The exclusion rules leave nobody" + (" in one group." if rules.group else ".")
        )
    return _sham(kept, rng) if rules.sham else kept


def group_names(trials: xr.Dataset, rules: Selection) -> list[str]:
    return levels(trials["group"].values)[1] if rules.group else [""]


def filler_accuracy(trials: xr.Dataset) -> np.ndarray:
    correct, items = trials.correct.values[..., :-1].astype(float), trials["items"].values[..., :-1]
    total = np.where(np.isnan(correct), 0, items).sum((1, 2))
    return np.nansum(correct, (1, 2)) / np.where(total > 0, total, np.nan)


def _sham(trials: xr.Dataset, rng: np.random.Generator) -> xr.Dataset:
    """In each cycle one filler, drawn at random, moves into the repeated list's place."""
    correct = trials.correct.values[..., :-1]
    seen = np.isfinite(correct)
    if seen.sum(-1).max() < 2:
        raise InputError("--sham needs two fillers in a cycle: one to stand in, and one to stay.")
    order = np.argsort(np.where(seen, rng.uniform(size=seen.shape), -1), -1)
    moved = {
        name: (trials[name].dims, np.take_along_axis(trials[name].values[..., :-1], order, -1))
        for name in ("correct", "items")
    }
    return trials.isel(list=slice(1, None)).assign(moved)
