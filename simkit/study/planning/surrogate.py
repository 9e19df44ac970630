"""Power, from how far rough fits clear the rule's bar.

A replication's *lead* is how far its simulated people's true effects lie on the side of a yes. It
costs next to nothing, so its distribution at any size is known from thousands of samples. Near the
answer, and near the bar,

    margin = level + growth (root(size / centre) - 1) + slope (lead - its mean) + noise

and power is the chance that this is positive. Fits then have only the noise to average out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from simkit.study.planning.solver import bearing

DRAWS = 1000
NODES = 100  # quantiles that stand for the distribution of leads
KNOT_STEP = 1.25  # between the sizes at which that distribution is worked out
REACH = 1.4  # knots go this far to either side of the centre
NEAR_BAR = 2.5  # margins that are expected to lie further off count for less
LEAST_NOISE = 0.1
# Of the probit of power. People come whole, so true power rises in steps that no curve follows.
LEAST_ERROR = 0.045
# A z score grows with the root of the size, and a margin is about 2 less than its z score. So
# growth is about 1.8 + 0.9 level. The other rows only keep the equations solvable.
PRIOR_ROWS = np.array([[-0.9, 1, 0], [1, 0, 0], [0, 0, 1]])
PRIOR_VALUES, PRIOR_SDS = np.array([1.8, 0, 0]), np.array([0.5, 30, 2])


class Margins(NamedTuple):
    """One value for each fit."""

    size: np.ndarray
    lead: np.ndarray
    margin: np.ndarray


@dataclass(frozen=True)
class Surrogate:
    """`leads_at(size)` gives a large sample of leads."""

    seen: Margins
    leads_at: Callable[[int], np.ndarray]
    centre: int
    low: int
    high: int

    def expected(self, size: int, leads: np.ndarray) -> np.ndarray:
        """Margins, as (draw, lead)."""
        return self._posterior[0] @ self._columns(np.full(len(leads), size), leads).T

    @property
    def noise(self) -> np.ndarray:
        """Draws of its SD."""
        return self._posterior[1]

    @property
    def growth(self) -> float:
        return float(self._posterior[0][:, 1].mean())

    def probits(self, size: float) -> np.ndarray:
        """Draws of the power's probit."""
        curves, roots = self._curves, np.sqrt(self.knots)
        return curves @ np.array([np.interp(size**0.5, roots, x) for x in np.eye(len(roots))])

    def sizes_for(self, target: float) -> np.ndarray:
        """Draws of the size at which power reaches it. Past the knots, the curve is straight."""
        curves = np.maximum.accumulate(self._curves, 1)
        roots = np.sqrt(self.knots)
        above = (curves < ndtri(target)).sum(1).clip(1, len(roots) - 1)
        before, after = (curves[np.arange(DRAWS), i] for i in (above - 1, above))
        part = (ndtri(target) - before) / np.maximum(after - before, 1e-6)
        root = roots[above - 1] + part * np.diff(roots)[above - 1]
        return np.square(root.clip((self.low / 4) ** 0.5, (self.high * 4) ** 0.5))

    @cached_property
    def knots(self) -> np.ndarray:
        sizes = np.r_[self.seen.size, self.centre / REACH, self.centre * REACH]
        steps = np.log(sizes) / np.log(KNOT_STEP)
        ladder = KNOT_STEP ** np.arange(np.floor(steps.min()), np.ceil(steps.max()) + 1)
        return np.unique(ladder.round().clip(self.low, self.high).astype(int))

    def _columns(self, sizes: np.ndarray, leads: np.ndarray) -> np.ndarray:
        pools = [self.leads_at(int(size)) for size in self.knots]
        mean, sd = (
            np.interp(np.sqrt(at), np.sqrt(self.knots), list(map(moment, pools)))
            for moment, at in ((np.mean, sizes), (np.std, self.centre))
        )
        beyond = (leads - mean) / (sd + 1e-6)
        return np.column_stack([np.ones(len(sizes)), np.sqrt(sizes / self.centre) - 1, beyond])

    @cached_property
    def _posterior(self) -> tuple[np.ndarray, np.ndarray]:
        columns = self._columns(self.seen.size, self.seen.lead)
        margin = self.seen.margin
        prior = PRIOR_ROWS / PRIOR_SDS[:, None]
        near_size = bearing(self.seen.size, self.centre)
        weight, variance = near_size, 1.0
        for _ in range(4):
            covariance = np.linalg.inv(columns.T * weight @ columns / variance + prior.T @ prior)
            pull = columns.T @ (weight * margin) / variance + prior.T @ (PRIOR_VALUES / PRIOR_SDS)
            mean = covariance @ pull
            freedom = max(weight.sum() - 2, 2)
            variance = max(weight @ (margin - columns @ mean) ** 2 / freedom, LEAST_NOISE**2)
            off = np.abs(columns @ mean)
            weight = near_size * np.exp(-((off / max(NEAR_BAR, np.median(off))) ** 4) / 2)
        rng = np.random.default_rng(0)
        spread = np.sqrt(freedom / rng.chisquare(freedom, DRAWS))
        deviations = rng.normal(size=(DRAWS, len(mean))) @ np.linalg.cholesky(covariance).T
        drawn = mean + spread[:, None] * deviations
        # The mean lead has a Monte Carlo error of its own.
        samples = len(self.leads_at(int(self.knots[-1])))
        drawn[:, 0] += drawn[:, 2] * rng.normal(size=DRAWS) / np.sqrt(samples)
        return drawn, spread * np.sqrt(variance)

    @cached_property
    def _curves(self) -> np.ndarray:
        """Probits of power, as (draw, knot)."""
        found = []
        for size in map(int, self.knots):
            nodes = np.quantile(self.leads_at(size), (np.arange(NODES) + 0.5) / NODES)
            power = ndtr(self.expected(size, nodes) / self.noise[:, None]).mean(1)
            found.append(ndtri(power.clip(1e-12, 1 - 1e-12)))
        curves = np.column_stack(found)
        lacking = LEAST_ERROR**2 - np.interp(self.centre, self.knots, curves.var(0))
        return curves + np.random.default_rng(1).normal(0, max(lacking, 0) ** 0.5, (DRAWS, 1))
