"""The binomial and beta-binomial likelihoods of (cycle, person) arrays of scores.

Both leave out the binomial coefficients. Trials less likely than about 1e-30 (or three of a cycle
less likely than 1e-60 together) get a floor, which no posterior can notice and which keeps float32
finite.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simkit.hebb.model import Curve
from simkit.inference.kernels import FOLDS, log, log_product, sum_of_rows

CYCLE_MULTIPLE = FOLDS  # cycles are padded to this
MAX_LOGIT = 80.0
FLOOR = 1e-37
PIECE = 10  # items whose probability float32 can hold
PIECES_AT_ONCE = 3
HEADROOM = 36  # each piece is multiplied by 2 ** this, to use float32's range above 1 too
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
    return sum_of_rows(correct * log(hit) + (items - correct) * log(miss))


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
        return jnp.where(start < items, favourable * (2.0**HEADROOM / possible), 2.0**HEADROOM)

    def logged(pieces: list[Array]) -> Array:
        together = jnp.maximum(math.prod(pieces[1:], start=pieces[0]), FLOOR)
        return log_product(together, HEADROOM * len(pieces))

    starts = [(k, i) for k in range(len(scores.items)) for i in range(0, lists.longest, PIECE)]
    if len(scores.items) * lists.longest > MAX_UNROLLED:
        count = min(PIECE, lists.longest)
        each = jax.lax.map(
            lambda at: logged([some_items(at[0], at[1], count, False)]), jnp.array(starts)
        )
        return each.sum(0)
    pieces = [some_items(k, i, min(PIECE, lists.longest - i), lists.equal) for k, i in starts]
    firsts = range(0, len(pieces), PIECES_AT_ONCE)
    return sum((logged(pieces[i : i + PIECES_AT_ONCE]) for i in firsts), jnp.zeros(()))
