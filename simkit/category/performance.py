"""Sensitivity and specificity, by block and cumulatively (Abolfazli et al. 2020, Eqs. 1 to 4)."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from simkit.category.reading.dataset import categories_of
from simkit.category.settings import Judging

COEFFICIENTS = ("sensitivity", "specificity")


class Tally(NamedTuple):
    """Trials answered rightly, out of those that count. Both are (person, ..., coefficient)."""

    right: np.ndarray
    counted: np.ndarray

    @property
    def score(self) -> np.ndarray:
        """Missing, not 0, where no trial counts."""
        return self.right / np.where(self.counted > 0, self.counted, np.nan)

    def only(self, kept: np.ndarray) -> Tally:
        return Tally(self.right * kept[..., None], self.counted * kept[..., None])


def coefficients_of(trials: xr.Dataset) -> tuple[str, ...]:
    """Those two suit two categories. More are described by the share of right answers."""
    return COEFFICIENTS if len(categories_of(trials)) == 2 else ("accuracy",)


def by_category(trials: xr.Dataset, timeouts: str) -> Tally:
    """The last category first, so that two give the sensitivity and the specificity."""
    target, response = trials["target"].values, trials["response"].values
    counted = target[..., None] == np.arange(len(categories_of(trials)))[::-1]
    if timeouts == "omit":
        counted &= np.isfinite(response)[..., None]
    if timeouts == "equations" and counted.shape[-1] == 2:
        response = np.nan_to_num(response)
    return Tally((counted & (response == target)[..., None]).astype(int), counted.astype(int))


def by_trial(trials: xr.Dataset, timeouts: str) -> Tally:
    each = by_category(trials, timeouts)
    if coefficients_of(trials) == COEFFICIENTS:
        return each
    return Tally(*(x.sum(-1, keepdims=True) for x in each))


def falls_short(trials: xr.Dataset, rules: Judging) -> np.ndarray:
    """Who has too few trials, or too few answers."""
    present = np.isfinite(trials["target"].values)
    count, unanswered = present.sum(1), (present & np.isnan(trials["response"].values)).sum(1)
    return (count < rules.min_trials) | (unanswered > rules.max_timeouts * count)


def in_blocks(values: np.ndarray, size: int) -> np.ndarray:
    """Add up (person, trial, ...) within blocks."""
    return np.add.reduceat(values, np.arange(0, values.shape[1], size), axis=1)


def by_block(tally: Tally, present: np.ndarray, size: int) -> Tally:
    """A person's last block counts only if their session fills at least half of it."""
    blocks = Tally(in_blocks(tally.right, size), in_blocks(tally.counted, size))
    filled = session_lengths(present)[:, None] - size * np.arange(blocks.right.shape[1])
    kept = 2 * filled >= size
    return Tally(*(x[:, : kept.sum(1).max()] for x in blocks.only(kept)))


def cumulative(tally: Tally) -> Tally:
    """At trial i, over trials 1 to i - 1."""
    return Tally(*(x.cumsum(1) - x for x in tally))


def session_lengths(present: np.ndarray) -> np.ndarray:
    return (present * np.arange(1, present.shape[1] + 1)).max(1)


def mean_of(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Of the values that exist; NaN if none does."""
    count = np.isfinite(values).sum(axis)
    return np.nansum(values, axis) / np.where(count > 0, count, np.nan)
