"""Figures over replications, each with its Monte Carlo error."""

from typing import Any

import numpy as np
from scipy import stats


def mean(name: str, values: Any) -> dict[str, float]:
    """Of the values that exist."""
    values = np.asarray(values, float)
    values = values[np.isfinite(values)]
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return {name: values.mean() if len(values) else np.nan, f"{name}_mcse": error}


def proportion(name: str, values: Any) -> dict[str, float]:
    """Of the ones and zeros that exist."""
    known = np.isfinite(np.asarray(values, float))
    return _never_exact(mean(name, values), known.sum())


def pooled_proportion(name: str, successes: Any, totals: Any) -> dict[str, float]:
    return _never_exact(ratio(name, successes, totals), np.sum(totals))


def _never_exact(figures: dict[str, float], count: int) -> dict[str, float]:
    """Where all agree, the error is what it would be had one of them gone the other way."""
    (name, value), (error_name, error) = figures.items()
    return {name: value, error_name: 1 / count if error == 0 else error}


def root_mean_square(name: str, values: Any) -> dict[str, float]:
    square, error = mean(name, np.square(values)).values()
    return {
        name: np.sqrt(square),
        f"{name}_mcse": error / (2 * np.sqrt(square)) if square else np.nan,
    }


def ratio(name: str, numerators: Any, denominators: Any) -> dict[str, float]:
    """A ratio of totals. Its error is over replications, as people within one go together."""
    top, bottom = np.asarray(numerators, float), np.asarray(denominators, float)
    if not bottom.sum():
        return mean(name, [])
    value = top.sum() / bottom.sum()
    return mean(name, value + (top - value * bottom) / bottom.mean())


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """A 95% interval for a proportion, which has a width at 0 and at 1 too."""
    if not trials:
        return np.nan, np.nan
    low, high = stats.binomtest(int(successes), int(trials)).proportion_ci(method="wilson")
    return float(low), float(high)


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Along the last axis, over the pairs that exist."""
    both = np.isfinite(first) & np.isfinite(second)
    count = np.maximum(both.sum(-1, keepdims=True), 1)
    a, b = (
        np.where(both, x - np.where(both, x, 0).sum(-1, keepdims=True) / count, 0)
        for x in (first, second)
    )
    spread = np.sqrt((a**2).sum(-1) * (b**2).sum(-1))
    return (a * b).sum(-1) / np.where((count[..., 0] > 2) & (spread > 1e-9), spread, np.nan)
