"""The scores that people really get: a beta-binomial, reshaped to fit trials without learning.

When items are put back in order one error alone is impossible, and perfect lists are common.
score_shapes.py has the equation. Its shape is estimated before a fit, and then held fixed.

So each score's log probability is a known function of the accuracy. The sampler gets it as a
short series, whose coefficients add up over the lists of a step, whatever their number or length.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from simkit.compute.arithmetic import log, sum_of_rows
from simkit.hierarchy.curves import Values
from simkit.hierarchy.likelihoods import score_shapes
from simkit.hierarchy.likelihoods.base import Likelihood, Lists, Scores, Steady
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL, BINOMIAL, CORRELATION
from simkit.hierarchy.likelihoods.score_shapes import Shape
from simkit.hierarchy.parameters import Population

DEGREE = 8
LEAST = 1e-6  # an accuracy nearer than this to 0 or 1 counts as this near
RARE = 1e-3  # the weight, in fitting the series, of a score that is all but impossible


@dataclass(frozen=True)
class Empirical(Likelihood):
    name = "empirical"
    pools = True

    shape: Shape | None = None

    def fitted_to(
        self, steady: Callable[[np.ndarray], Steady], conditions: np.ndarray
    ) -> Likelihood:
        parts = {
            name: Empirical(score_shapes.estimated(*steady(conditions == name)))
            for name in pd.unique(conditions)
        }
        return ByCondition(None, parts, conditions) if len(parts) > 1 else parts[conditions[0]]

    def as_table(self) -> pd.DataFrame:
        assert self.shape
        return self.shape.as_table()

    @property
    def unfitted(self) -> Likelihood:
        return EMPIRICAL

    def prepared(self, scores: Scores) -> Any:
        """The coefficients, as (term, step, person)."""
        coefficients = self._series(np.asarray(scores.correct), np.asarray(scores.items))
        return np.moveaxis(coefficients[..., 1:].sum(0), -1, 0)

    def summed(
        self, scores: Any, hit: Array, miss: Array, shared: Mapping[str, Array], lists: Lists
    ) -> Array:
        hit, miss = jnp.maximum(hit, LEAST), jnp.maximum(miss, LEAST)
        *of_powers, of_hit, of_miss = scores
        balance = jnp.sqrt(hit) - jnp.sqrt(miss)
        powers = reduce(lambda later, own: (later + own) * balance, of_powers[::-1], jnp.zeros(()))
        return sum_of_rows(powers + of_hit * log(hit) + of_miss * log(miss))

    def left_out(self, correct: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self._series(np.nan_to_num(correct), np.where(np.isnan(correct), 0, items))[..., 0]

    def draw(
        self,
        accuracy: np.ndarray,
        items: np.ndarray,
        shared: Mapping[str, np.ndarray],
        rng: np.random.Generator,
    ) -> np.ndarray:
        assert self.shape
        return self.shape.drawn(accuracy, items, rng)

    def for_lists(self, longest: int) -> Likelihood:
        return self if longest > 1 else BINOMIAL

    def for_simulating(self) -> tuple[Likelihood, dict[str, float]]:
        if self.shape is None:
            return BETA_BINOMIAL, {}
        return Weighted(self.shape.log_weights), {CORRELATION.name: self.shape.correlation}

    def unlike(self, true: Likelihood, values: Population) -> str | None:
        is_covered = isinstance(true, Weighted) or true in (BETA_BINOMIAL, BINOMIAL)
        return None if is_covered else super().unlike(true, values)

    def design_effect(self, shared: Mapping[str, Array], longest: int) -> Values:
        return 1 + (longest - 1) * self.shape.correlation if self.shape else 1.0

    def _series(self, correct: np.ndarray, items: np.ndarray) -> np.ndarray:
        """For each trial, on a new last axis: the constant, the powers and the two logarithms."""
        assert self.shape
        found = np.zeros((*correct.shape, DEGREE + 3))
        for length in map(int, np.unique(items[items > 0])):
            own = items == length
            found[own] = _coefficients(self.shape, length)[correct[own].astype(int)]
        return found


@dataclass(frozen=True, eq=False)
class ByCondition(Empirical):
    """A shape for each within-person condition, fitted to one set of trials."""

    parts: dict[str, Empirical] = field(default_factory=dict)
    conditions: Any = None  # of each episode

    def as_table(self) -> pd.DataFrame:
        tables = {name: part.as_table() for name, part in self.parts.items()}
        return pd.concat(tables, names=["condition"]).reset_index(0).reset_index(drop=True)

    def prepared(self, scores: Scores) -> Any:
        padding = (0, scores.items.shape[-1] - len(self.conditions))
        return sum(
            part.prepared(scores) * np.pad(self.conditions == name, padding)
            for name, part in self.parts.items()
        )

    def left_out(self, correct: np.ndarray, items: np.ndarray) -> np.ndarray:
        found = np.zeros(correct.shape)
        for name, part in self.parts.items():
            own = self.conditions == name
            found[own] = part.left_out(correct[own], items[own])
        return found

    def draw(self, accuracy: np.ndarray, items: np.ndarray, shared: Any, rng: Any) -> np.ndarray:
        found = np.zeros(items.shape, int)
        for name, part in self.parts.items():
            own = self.conditions == name
            found[own] = part.draw(accuracy[own], items[own], shared, rng)
        return found

    def design_effect(self, shared: Mapping[str, Array], longest: int) -> Values:
        return np.mean([part.design_effect(shared, longest) for part in self.parts.values()])


@dataclass(frozen=True)
class Weighted(Likelihood):
    """To simulate with a pilot's weights, and any correlation."""

    name = Empirical.name
    parameters = (CORRELATION,)

    log_weights: dict[int, np.ndarray]

    def draw(
        self,
        accuracy: np.ndarray,
        items: np.ndarray,
        shared: Mapping[str, np.ndarray],
        rng: np.random.Generator,
    ) -> np.ndarray:
        correlation = np.broadcast_to(shared[CORRELATION.name], items.shape)
        each = [
            Shape(one, self.log_weights).drawn(accuracy, items * (correlation == one), rng)
            for one in np.unique(shared[CORRELATION.name])
        ]
        return np.sum(each, 0)


EMPIRICAL = Empirical()


def _coefficients(shape: Shape, items: int) -> np.ndarray:
    """(score, term), by least squares: closest where a score and an accuracy are likely."""
    hit, miss, table, _ = shape.tabulated(items)
    used = np.minimum(hit, miss) > LEAST / 2
    hit = hit[used]
    miss = miss[used]
    table = table[used].T
    powers = np.vander(np.sqrt(hit) - np.sqrt(miss), DEGREE + 1, increasing=True)
    basis = np.column_stack([powers, np.log(hit), np.log(miss)])
    weight = (np.sqrt(np.exp(table) + RARE) * (hit * miss) ** 0.125)[..., None]
    return (np.linalg.pinv(weight * basis) @ (weight * table[..., None]))[..., 0]
