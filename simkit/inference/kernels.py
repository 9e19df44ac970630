"""Arithmetic arranged so that XLA makes fast loops of it on a CPU."""

import math
from functools import partial
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

T = TypeVar("T")
FOLDS = 5  # factors that share one logarithm
MAX_UNROLLED_ROWS = 16


def computed_once(tree: T) -> T:
    """The same values, worked out once and stored.

    On a CPU, XLA repeats cheap arithmetic inside every loop that uses its result, even across a
    barrier, until the loops are too large to vectorise. It never repeats a division. So this
    divides by ones, of the full shape under vmap too, which the barrier hides from its simplifier.
    """

    def stored(x: Array) -> Array:
        if not jnp.issubdtype(x.dtype, jnp.floating):
            return x
        return x / jax.lax.optimization_barrier(jnp.where(x > 0, 1, 1).astype(x.dtype))

    return jax.tree.map(stored, tree)


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def log_product(factors: Array, halvings: int) -> Array:
    """log(factors / 2 ** halvings).sum(0), for a multiple of FOLDS rows of positive floats.

    Their binary exponents are added and their mantissas multiplied, which cannot underflow.
    """
    kind = jnp.finfo(factors.dtype)
    bias = kind.maxexp - 1
    folds = [x.view(f"int{kind.bits}") for x in jnp.split(computed_once(factors), FOLDS)]
    exponent = sum(bits >> kind.nmant for bits in folds) - FOLDS * (bias + halvings)
    mantissas = [(x & (2**kind.nmant - 1) | bias << kind.nmant).view(kind.dtype) for x in folds]
    logs = jnp.log(math.prod(mantissas)) + math.log(2) * exponent
    return computed_once(logs.sum(0) if len(logs) > MAX_UNROLLED_ROWS else sum(logs[1:], logs[0]))


@log_product.defjvp
def _slope(halvings: int, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return log_product(primals[0], halvings), (tangents[0] / primals[0]).sum(0)
