"""Do groups differ in their share of high blocks? (Abolfazli et al. 2020, Figs. 3 and 4.)"""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from simkit.category.performance import COEFFICIENTS, mean_of
from simkit.data.table import levels
from simkit.errors import TooLittleData

PERIODS = ("all", "first third", "second third", "last third")
MIN_PEOPLE = 3  # in each group
COLUMNS = [
    "coefficient",
    "factor",
    "period",
    "first",
    "second",
    "n_first",
    "n_second",
    "u",
    "effect_size",
    "p",
    "p_holm",
]


def high_shares(high: np.ndarray) -> np.ndarray:
    """From (person, block, coefficient) of 1, 0 or NaN, to (period, person, coefficient)."""
    return np.stack([mean_of(part, 1) for part in (high, *np.array_split(high, 3, axis=1))])


def mann_whitney_table(shares: np.ndarray, groups: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """The effect size is the rank-biserial correlation, positive when `first` is higher."""
    rows = []
    for (index, coefficient), (factor, labels), (period, by_person) in itertools.product(
        enumerate(COEFFICIENTS), groups.items(), zip(PERIODS, shares, strict=True)
    ):
        values = by_person[:, index]
        samples = {
            level: values[(labels == level) & np.isfinite(values)] for level in levels(labels)[1]
        }
        for (first, a), (second, b) in itertools.combinations(samples.items(), 2):
            if min(len(a), len(b)) >= MIN_PEOPLE:
                rows.append(
                    [
                        coefficient,
                        factor,
                        period,
                        first,
                        second,
                        len(a),
                        len(b),
                        *mann_whitney(a, b),
                    ]
                )
    if not rows:
        raise TooLittleData(
            f"A contrast needs two groups of at least {MIN_PEOPLE} people with states."
        )
    table = pd.DataFrame(rows, columns=COLUMNS[:-1])
    return table.assign(p_holm=holm(table.p.to_numpy()))


def mann_whitney(a: np.ndarray, b: np.ndarray) -> tuple[float, float, float]:
    """U, the rank-biserial correlation and the two-sided p."""
    pairs = len(a) * len(b)
    u, p = stats.mannwhitneyu(a, b) if np.ptp(np.r_[a, b]) else (pairs / 2, 1.0)
    return u, 2 * u / pairs - 1, p


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)
    return np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)[
        np.argsort(order)
    ]
