"""A rival for states: a mixture of binomials, which knows how many trials stand behind a score."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from simkit.category.states import state_names

MAX_STEPS = 2000
TOLERANCE = 1e-6


def binomial_states(
    right: np.ndarray, counted: np.ndarray, count: int
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each block's expected probability of a right answer, and the components."""
    seen = counted > 0
    outcomes = np.column_stack([right[seen], (counted - right)[seen]])
    distinct, which, times = np.unique(outcomes, axis=0, return_inverse=True, return_counts=True)
    rate = np.linspace(0.5, 0.95, count)
    weight = np.full(count, 1 / count)
    for _ in range(MAX_STEPS):
        belongs = softmax(distinct @ np.log([rate, 1 - rate]) + np.log(weight), axis=1)
        # A sliver of a trial each way keeps every logarithm finite.
        hits, misses = (distinct * times[:, None]).T @ belongs + 1e-3
        before = rate
        rate = hits / (hits + misses)
        weight = (times @ belongs + 1e-3) / (times.sum() + 1e-3 * count)
        if np.abs(rate - before).max() < TOLERANCE:
            break
    expected = np.full(right.shape, np.nan)
    order = np.argsort(rate)
    expected[seen] = (belongs @ rate)[which]
    return expected, pd.DataFrame(
        {"state": state_names(count), "mean": rate[order], "weight": weight[order]}
    )
