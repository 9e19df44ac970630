"""Do groups differ in their share of high blocks? (Abolfazli et al. 2020, Figs. 3 and 4.)"""

import itertools
from collections.abc import Mapping
from typing import get_args

import numpy as np
import pandas as pd
from scipy import stats

from simkit.base.errors import TooLittleData
from simkit.category.performance import COEFFICIENTS, mean_of
from simkit.category.settings import Period
from simkit.tables.table import levels

PERIODS = get_args(Period)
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
    "planned",
]
EXACT_UP_TO = 20  # people in the smaller group
EXACT_STEPS = 10_000_000  # and while counting the permutations takes no more


def high_shares(high: np.ndarray) -> np.ndarray:
    """From (person, block, coefficient) of 1, 0 or NaN, to (period, person, coefficient)."""
    return np.stack([mean_of(part, 1) for part in (high, *np.array_split(high, 3, axis=1))])


def measures_of(shares: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
    """Each person's share, by coefficient and period."""
    return {
        (coefficient, period): shares[j, :, i]
        for i, coefficient in enumerate(COEFFICIENTS)
        for j, period in enumerate(PERIODS)
    }


def mann_whitney_table(
    measures: Mapping[tuple[str, str], np.ndarray],
    groups: Mapping[str, np.ndarray],
    planned: tuple[str, str],
) -> pd.DataFrame:
    """The planned measure is corrected within each factor, and the others over the whole table."""
    tables = [
        pairwise(values, labels).assign(coefficient=coefficient, factor=factor, period=period)
        for (coefficient, period), values in measures.items()
        for factor, labels in groups.items()
    ]
    if not any(map(len, tables)):
        raise TooLittleData(
            f"A contrast needs two groups of at least {MIN_PEOPLE} people with states."
        )
    table = pd.concat([rows for rows in tables if len(rows)], ignore_index=True)
    table["planned"] = (table.coefficient == planned[0]) & (table.period == planned[1])
    table["p_holm"] = table.p_holm.where(table.planned, holm(table.p.to_numpy()))
    return table[COLUMNS].sort_values(["coefficient", "factor"], kind="stable", ignore_index=True)


def pairwise(values: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """Every pair of groups, with Holm's correction over them.

    The effect size is the rank-biserial correlation, positive when `first` is higher.
    """
    samples = {name: values[(labels == name) & np.isfinite(values)] for name in levels(labels)[1]}
    rows = [
        [first, second, len(a), len(b), *mann_whitney(a, b)]
        for (first, a), (second, b) in itertools.combinations(samples.items(), 2)
        if min(len(a), len(b)) >= MIN_PEOPLE
    ]
    table = pd.DataFrame(rows, columns=COLUMNS[3:-2])
    return table.assign(p_holm=holm(table.p.to_numpy(float)))


def mann_whitney(a: np.ndarray, b: np.ndarray) -> tuple[float, float, float]:
    """U, the rank-biserial correlation and the two-sided p."""
    pairs = len(a) * len(b)
    smaller = min(len(a), len(b))
    if not np.ptp(np.r_[a, b]):
        return pairs / 2, 0.0, 1.0
    u, p = stats.mannwhitneyu(a, b, method="asymptotic")
    if smaller <= EXACT_UP_TO and 2 * (smaller * (len(a) + len(b))) ** 2 <= EXACT_STEPS:
        p = _by_permutation(*sorted((a, b), key=len))
    return u, 2 * u / pairs - 1, p


def _by_permutation(a: np.ndarray, b: np.ndarray) -> float:
    """Count every way of dealing the ranks. Shares tie often, which scipy's exact p ignores."""
    ranks = (2 * stats.rankdata(np.r_[a, b])).astype(int)  # doubled, as ties give halves
    ways = np.zeros((len(a) + 1, len(a) * ranks.max() + 1))  # by people dealt, and their sum
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    observed = ranks[: len(a)].sum()
    sums = ways[-1] / ways[-1].sum()
    return float(min(1, 2 * sums[: observed + 1].sum(), 2 * sums[observed:].sum()))


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)
    stepped_down = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped_down, 1)[np.argsort(order)]
