"""Errors within a list go together: each list has an accuracy of its own, drawn from a Beta.

    correct ~ Binomial(items, p),  p ~ Beta(alpha, beta)
    alpha / (alpha + beta) = the curve's accuracy
    1 / (alpha + beta + 1) = item_correlation

With a correlation of 0 this is the binomial, which is therefore here too.
"""

import math
from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import gammaln

from simkit.compute.arithmetic import log, log_product, sum_of_rows
from simkit.hierarchy.curves import Values
from simkit.hierarchy.likelihoods.base import NEAR_ZERO, Likelihood, Lists, Scores
from simkit.hierarchy.parameters import Parameter, Population
from simkit.inference.priors import Beta

CORRELATION = Parameter("item_correlation", Beta(1, 5), truth=0.12)

# Trials less likely than about 1e-30 (or three of a step less likely than 1e-60 together) get a
# floor, which no posterior can notice and which keeps float32 finite.
FLOOR = 1e-37
PIECE = 10  # items whose probability float32 can hold
PIECES_AT_ONCE = 3
HEADROOM = 36  # each piece is multiplied by 2 ** this, to use float32's range above 1 too
MAX_UNROLLED = 64  # items in a step; beyond that, unrolled code takes too long to compile


class InAnyOrder(Likelihood):
    """One whose `summed` is for one order of the right answers, without the count of orders."""

    def left_out(self, correct: np.ndarray, items: np.ndarray) -> np.ndarray:
        return gammaln(items + 1) - gammaln(correct + 1) - gammaln(items - correct + 1)


class Binomial(InAnyOrder):
    name = "binomial"
    pools = True

    def summed(
        self, scores: Scores, hit: Array, miss: Array, shared: Mapping[str, Array], lists: Lists
    ) -> Array:
        (correct,), (items,) = scores
        return sum_of_rows(correct * log(hit) + (items - correct) * log(miss))

    def draw(
        self,
        accuracy: np.ndarray,
        items: np.ndarray,
        shared: Mapping[str, np.ndarray],
        rng: np.random.Generator,
    ) -> np.ndarray:
        return rng.binomial(items, accuracy)

    def for_simulating(self) -> tuple[Likelihood, dict[str, float]]:
        """As a beta-binomial, so that a truth can add a correlation."""
        return BETA_BINOMIAL, {CORRELATION.name: 0.0}

    def unlike(self, true: Likelihood, values: Population) -> str | None:
        if true != BETA_BINOMIAL:
            return super().unlike(true, values)
        if not values[CORRELATION.name].any():
            return None
        return (
            "its likelihood is binomial, but simulated errors go together within a list (for "
            "binomial data, set truth.item_correlation = 0)"
        )


class BetaBinomial(InAnyOrder):
    name = "beta-binomial"
    parameters = (CORRELATION,)

    def summed(
        self, scores: Scores, hit: Array, miss: Array, shared: Mapping[str, Array], lists: Lists
    ) -> Array:
        return _polya_urn(hit, miss, shared[CORRELATION.name], scores, lists)

    def draw(
        self,
        accuracy: np.ndarray,
        items: np.ndarray,
        shared: Mapping[str, np.ndarray],
        rng: np.random.Generator,
    ) -> np.ndarray:
        if shared[CORRELATION.name].any():
            concentration = 1 / np.maximum(shared[CORRELATION.name], NEAR_ZERO) - 1
            accuracy = rng.beta(accuracy * concentration, (1 - accuracy) * concentration)
        return rng.binomial(items, accuracy)

    def for_lists(self, longest: int) -> Likelihood:
        """One item a trial says nothing of how items go together."""
        return self if longest > 1 else BINOMIAL

    def design_effect(self, shared: Mapping[str, Array], longest: int) -> Values:
        return 1 + (longest - 1) * shared[CORRELATION.name]


BINOMIAL = Binomial()
BETA_BINOMIAL = BetaBinomial()


def _polya_urn(hit: Array, miss: Array, correlation: Array, scores: Scores, lists: Lists) -> Array:
    """The chance of each item given those before it, the correct ones taken first.

    Unlike log-gamma, this is cheap and keeps its digits as the correlation nears 0.
    """
    hit, miss = (1 - correlation) * hit, (1 - correlation) * miss

    def some_items(k: int | Array, start: int | Array, count: int, *, all_there: bool) -> Array:
        correct, items = scores.correct[k], scores.items[k]
        alike = jnp.where(
            start < correct, hit + start * correlation, miss + (start - correct) * correlation
        )
        favourable, possible = jnp.ones(()), jnp.ones(())
        for before in (start + offset for offset in range(count)):
            urn = 1 + (before - 1) * correlation
            favourable *= alike if all_there else jnp.where(before < items, alike, 1)
            possible *= urn if all_there else jnp.where(before < items, urn, 1)
            alike = jnp.where(correct == before + 1, miss, alike + correlation)
        return jnp.where(start < items, favourable * (2.0**HEADROOM / possible), 2.0**HEADROOM)

    def logged(pieces: list[Array]) -> Array:
        together = jnp.maximum(math.prod(pieces[1:], start=pieces[0]), FLOOR)
        return log_product(together, HEADROOM * len(pieces))

    starts = [(k, i) for k in range(len(scores.items)) for i in range(0, lists.longest, PIECE)]
    if len(scores.items) * lists.longest > MAX_UNROLLED:
        count = min(PIECE, lists.longest)
        each = jax.lax.map(
            lambda at: logged([some_items(at[0], at[1], count, all_there=False)]), jnp.array(starts)
        )
        return each.sum(0)
    pieces = [
        some_items(k, i, min(PIECE, lists.longest - i), all_there=lists.equal) for k, i in starts
    ]
    firsts = range(0, len(pieces), PIECES_AT_ONCE)
    return sum((logged(pieces[i : i + PIECES_AT_ONCE]) for i in firsts), jnp.zeros(()))
