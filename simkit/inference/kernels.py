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

    Left alone, XLA repeats cheap arithmetic inside every loop that uses its result, until the loops
    are too large to vectorise. `compiling.CPU_OPTIONS` makes it respect this barrier.
    """
    return jax.lax.optimization_barrier(tree)


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def log_product(factors: Array, halvings: int) -> Array:
    """log(factors / 2 ** halvings).sum(0), for a multiple of FOLDS rows of positive floats.

    Their binary exponents are added and their mantissas multiplied, which cannot underflow.
    """
    kind = jnp.finfo(factors.dtype)
    bias = kind.maxexp - 1
    folds = jnp.split(computed_once(factors.view(f"int{kind.bits}")), FOLDS)
    exponent = sum(bits >> kind.nmant for bits in folds) - FOLDS * (bias + halvings)
    mantissas = [(x & (2**kind.nmant - 1) | bias << kind.nmant).view(kind.dtype) for x in folds]
    logs = jnp.log(math.prod(mantissas)) + math.log(2) * exponent
    return computed_once(logs.sum(0) if len(logs) > MAX_UNROLLED_ROWS else sum(logs[1:], logs[0]))


@log_product.defjvp
def _slope(halvings: int, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return log_product(primals[0], halvings), (tangents[0] / primals[0]).sum(0)
