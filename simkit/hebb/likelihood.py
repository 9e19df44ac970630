"""The binomial and beta-binomial likelihoods of (cycle, person) arrays of scores.

Both leave out the binomial coefficients. A trial less likely than about 1e-30 counts as roughly
that likely, which no posterior can notice and which keeps float32 finite.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simkit.hebb.model import Curve

CYCLE_MULTIPLE = 5  # cycles are padded to this
MAX_LOGIT = 80.0
FLOOR = 1e-37
ITEMS_PER_LOG = 10
MAX_UNROLLED = 64  # items in a cycle; beyond that, unrolled code takes too long to compile


class Scores(NamedTuple):
    """Each is (list, cycle, person), and 0 where there was no trial."""

    correct: Array
    items: Array


class Lists(NamedTuple):
    longest: int
    equal: bool  # in length


def hit_and_miss(curve: Curve, chance: Array | float) -> tuple[Array, Array]:
    """Both probabilities, neither by subtraction from 1."""
    against = jnp.exp(-jnp.clip(curve.logit, -MAX_LOGIT, MAX_LOGIT))
    share = 1 / (1 + against)
    hit = (curve.asymptote + chance * against) * share
    return hit, (1 - curve.asymptote + (1 - chance) * against) * share


def binomial(hit: Array, miss: Array, scores: Scores) -> Array:
    """`scores` has one list: a cycle's trials pooled."""
    correct, items = scores.correct[0], scores.items[0]
    return (correct * jnp.log(hit) + (items - correct) * jnp.log(miss)).sum(0)


def beta_binomial(
    hit: Array, miss: Array, correlation: Array, scores: Scores, lists: Lists
) -> Array:
    """A Polya urn: the chance of each item given those before it, the correct ones taken first.

    Unlike log-gamma, this is cheap and keeps its digits as the correlation nears 0.
    """
    hit, miss = (1 - correlation) * hit, (1 - correlation) * miss

    def some_items(k: int | Array, start: int | Array, count: int, all_there: bool) -> Array:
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
        return jnp.where(start < items, jnp.log(jnp.maximum(favourable * (1 / possible), FLOOR)), 0)

    starts = range(0, lists.longest, ITEMS_PER_LOG)
    pieces = [(k, start) for k in range(len(scores.items)) for start in starts]
    total = jnp.zeros(scores.items.shape[1:])
    if len(scores.items) * lists.longest <= MAX_UNROLLED:
        for k, start in pieces:
            total += some_items(k, start, min(ITEMS_PER_LOG, lists.longest - start), lists.equal)
    else:

        def add(total: Array, piece: Array) -> tuple[Array, None]:
            return total + some_items(
                piece[0], piece[1], min(ITEMS_PER_LOG, lists.longest), False
            ), None

        total, _ = jax.lax.scan(add, total, jnp.array(pieces))
    return _over_cycles(total)


def _over_cycles(terms: Array) -> Array:
    # A plain sum would hand the whole product to XLA's reduction library, which halves its speed.
    terms = jax.lax.optimization_barrier(terms)
    if len(terms) > 60:
        return sum(jnp.split(terms, CYCLE_MULTIPLE), jnp.zeros(())).sum(0)
    return jax.lax.optimization_barrier(sum((terms[i] for i in range(len(terms))), jnp.zeros(())))
