"""The beta-binomial with a weight on each score, and how to estimate those weights.

    P(k of n)  is proportional to  weight[n][k]  BetaBinomial(k | n, centre, item_correlation)

The centre is set so that the mean score is the curve's accuracy. With a correlation of 0 this is
weight[k] exp(k eta). With more, a forgotten list stays plausible near ceiling.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.special import expit, gammaln, log_softmax, logit, softmax

from simkit.hierarchy.likelihoods.beta_binomial import CORRELATION

CENTRES = np.linspace(-22, 22, 705)  # in logits
ABILITIES = np.linspace(-4, 4, 41)  # in SDs
FREE_ENDS = 2  # scores at either end of a long list that keep a weight of their own
INNER_KNOTS = 7  # between which its other log weights lie on straight lines
WEIGHT_SD = 1.0  # of each log weight, before the data
NUDGE = 1e-6


class Table(NamedTuple):
    """At each of CENTRES."""

    hit: np.ndarray  # the accuracy
    miss: np.ndarray
    log_probability: np.ndarray  # (centre, score)
    end_to_end: np.ndarray  # cumulative, running on from row to row, so that one search draws all


@dataclass(frozen=True, eq=False)
class Shape:
    correlation: float
    log_weights: dict[int, np.ndarray]  # by the length of a list; any other has equal weights
    _tables: dict[int, Table] = field(default_factory=dict, init=False, repr=False)

    def log_probabilities(self, centre: np.ndarray, items: int) -> np.ndarray:
        """Of every score, on a new last axis."""
        score = np.arange(items + 1)
        drawn_before = score[:-1] * self.correlation / (1 - self.correlation)

        def in_a_row(chance: np.ndarray) -> np.ndarray:
            steps = np.log(chance[..., None] + drawn_before)
            return np.concatenate([np.zeros_like(steps[..., :1]), steps.cumsum(-1)], -1)

        one_order = in_a_row(expit(centre)) + in_a_row(expit(-centre))[..., ::-1]
        orders = -gammaln(score + 1) - gammaln(items - score + 1)
        return log_softmax(one_order + orders + self.log_weights.get(items, 0), -1)

    def tabulated(self, items: int) -> Table:
        if items not in self._tables:
            table = self.log_probabilities(CENTRES, items)
            share = np.linspace(0, 1, items + 1)
            each = np.exp(table)
            up_to = each.cumsum(1).clip(max=1) + np.arange(len(each))[:, None]
            self._tables[items] = Table(each @ share, each @ share[::-1], table, up_to.ravel())
        return self._tables[items]

    def drawn(
        self, accuracy: np.ndarray, items: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        scores = np.zeros(items.shape, int)
        for length in map(int, np.unique(items[items > 0])):
            own = items == length
            table = self.tabulated(length)
            rows = np.arange(len(CENTRES))
            # One of the two nearest rows, so that the mean is exact.
            place = np.interp(accuracy[own], table.hit, rows) + rng.uniform(size=own.sum())
            row = place.astype(int)
            found = np.searchsorted(table.end_to_end, row + rng.uniform(size=len(row)))
            scores[own] = (found - row * (length + 1)).clip(0, length)
        return scores

    def as_table(self) -> pd.DataFrame:
        rows = [
            {"items": items, "score": score, "weight": weight}
            for items, own in self.log_weights.items()
            for score, weight in enumerate(np.exp(own))
        ]
        return pd.DataFrame(rows).assign(**{CORRELATION.name: self.correlation})

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Shape:
        weights = {int(items): rows.weight.to_numpy() for items, rows in table.groupby("items")}
        correlation = float(table[CORRELATION.name].iloc[0])
        return cls(correlation, {items: np.log(own) for items, own in weights.items()})


def estimated(correct: np.ndarray, items: np.ndarray) -> Shape:
    """From (stretch, trial), with NaN for none. The trials of a stretch share one ability.

    Abilities are Normal in logits, and integrated out. The correlation comes first, with equal
    weights, so that the weights hold only what the beta-binomial misses.
    """
    seen = np.isfinite(correct)
    counts = {}
    for length in map(int, np.unique(items[seen])):
        stretch, trial = np.nonzero(seen & (items == length))
        counts[length] = np.zeros((len(correct), length + 1))
        np.add.at(counts[length], (stretch, correct[stretch, trial].astype(int)), 1)
    accuracy = (correct[seen].sum() + 0.5) / (items[seen].sum() + 1)

    def of_correlation(free: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope, _ = _marginal(counts, free, {})
        # The prior of a sampled correlation, as a density of its logit.
        a, b = CORRELATION.prior.numbers
        value += a * free[2] - (a + b) * np.logaddexp(0, free[2])
        slope[2] += a - (a + b) * expit(free[2])
        return -value, -slope

    limits = [(-12.0, 12.0), (0.05, 5.0), (-7.0, 5.0)]
    found = _minimum(of_correlation, np.array([logit(accuracy), 0.7, -2]), limits)
    bases = {length: _smooth_basis(length) for length in counts}
    splits = np.cumsum([basis.shape[1] for basis in bases.values()])[:-1]

    def log_weights(knots: np.ndarray) -> dict[int, np.ndarray]:
        return {n: bases[n] @ x for n, x in zip(bases, np.split(knots, splits), strict=True)}

    def of_weights(free: np.ndarray) -> tuple[float, np.ndarray]:
        knots = free[2:]
        value, slope, by_score = _marginal(counts, np.r_[free[:2], found[2]], log_weights(knots))
        by_knot = np.concatenate([by_score[n] @ bases[n] for n in bases]) - knots / WEIGHT_SD**2
        return (knots**2).sum() / WEIGHT_SD**2 / 2 - value, -np.r_[slope[:2], by_knot]

    start = np.zeros(sum(basis.shape[1] for basis in bases.values()))
    free = _minimum(of_weights, np.r_[found[:2], start], limits[:2] + [(-15, 15)] * len(start))
    return Shape(float(expit(found[2])), log_weights(free[2:]))


def _minimum(function: object, start: np.ndarray, limits: list[tuple[float, float]]) -> np.ndarray:
    return optimize.minimize(function, start, jac=True, method="L-BFGS-B", bounds=limits).x


def _marginal(
    counts: dict[int, np.ndarray], population: np.ndarray, log_weights: dict[int, np.ndarray]
) -> tuple[float, np.ndarray, dict[int, np.ndarray]]:
    """The log-likelihood, and its slopes in `population` and in the log weights.

    `population` has the mean and SD of abilities, and the logit of the correlation.
    """

    def tables(at: np.ndarray) -> dict[int, np.ndarray]:
        shape = Shape(expit(at[2]), log_weights)
        return {n: shape.log_probabilities(at[0] + at[1] * ABILITIES, n) for n in counts}

    here = tables(population)
    # Not by `@`, whose rounding depends on the number of cores, as the draws then would.
    by_length = (np.einsum("sk,ak->sa", counts[n], here[n]) for n in counts)
    joint = sum(by_length, log_softmax(-(ABILITIES**2) / 2))
    posterior = softmax(joint, 1)
    expected = {n: np.einsum("sa,sk->ak", posterior, counts[n]) for n in counts}
    slope = [
        sum((expected[n] * (moved[n] - here[n])).sum() for n in counts) / NUDGE
        for moved in map(tables, population + NUDGE * np.eye(len(population)))
    ]
    by_score = {n: x.sum(0) - x.sum(1) @ np.exp(here[n]) for n, x in expected.items()}
    return float((joint.max(1) - np.log(posterior.max(1))).sum()), np.array(slope), by_score


def _smooth_basis(items: int) -> np.ndarray:
    """(score, knot). Lists of up to 10 items have a knot at every score."""
    score = np.arange(items + 1)
    inner = np.linspace(FREE_ENDS, items - FREE_ENDS, INNER_KNOTS).round()
    knots = score[np.isin(score, inner) | (np.minimum(score, items - score) < FREE_ENDS)]
    return np.stack([np.interp(score, knots, row) for row in np.eye(len(knots))], 1)
