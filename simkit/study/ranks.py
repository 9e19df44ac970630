"""Whether ranks are uniform, by the simultaneous bands of Säilynoja et al. (2022)."""

from functools import cache

import numpy as np
from scipy import stats

SIMULATIONS = 100_000
RANKS = 100  # a true value falls into one of so many places among 99 thinned draws
PLACES = np.arange(1, RANKS) / RANKS


def uniformity_p(ranks: np.ndarray) -> float:
    """How often uniform ranks stray as far, at any one place, as these do."""
    below = np.bincount(ranks, minlength=RANKS).cumsum()[:-1]
    extreme = _tails(len(ranks))[below, np.arange(RANKS - 1)].min()
    return float(
        (np.searchsorted(_null_extremes(len(ranks)), extreme, "right") + 1) / (SIMULATIONS + 1)
    )


def band(count: int, level: float) -> np.ndarray:
    """The limits that the ECDF of uniform ranks leaves with probability `level`."""
    pointwise = np.quantile(_null_extremes(count), level)
    return np.array(stats.binom.interval(1 - 2 * pointwise, count, PLACES)) / count


@cache
def _tails(count: int) -> np.ndarray:
    below = np.arange(count + 1)[:, None]
    return np.minimum(
        stats.binom.cdf(below, count, PLACES), stats.binom.sf(below - 1, count, PLACES)
    )


@cache
def _null_extremes(count: int) -> np.ndarray:
    drawn = np.random.default_rng(0).multinomial(count, np.full(RANKS, 1 / RANKS), SIMULATIONS)
    return np.sort(_tails(count)[drawn.cumsum(1)[:, :-1], np.arange(RANKS - 1)].min(1))
