"""Arithmetic arranged so that XLA makes fast loops of it on a CPU."""

import math
from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

FOLDS = 5  # rows that are combined before anything slower is done with them
MAX_UNROLLED_ROWS = 30


def computed_once[T](tree: T) -> T:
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


def sum_of_rows(terms: Array) -> Array:
    """terms.sum(0), for a multiple of FOLDS rows. A plain sum may unvectorise all that feeds it."""
    return _added(reduce(jnp.add, jnp.split(computed_once(terms), FOLDS)))


@jax.custom_jvp
def log(x: Array) -> Array:
    """Good to nine digits, and NaN unless positive. XLA's own takes about twice as long."""
    exponent, mantissa = _parts(x)
    # log m = 2 artanh((m - 1) / (m + 1)), as a series.
    ratio = (mantissa - 1) / (mantissa + 1)
    series = reduce(lambda later, k: 2 / k + later * ratio**2, (7, 5, 3, 1), jnp.asarray(2 / 9))
    return jnp.where(x > 0, ratio * series + math.log(2) * exponent, jnp.nan)


log.defjvps(lambda tangent, _, x: tangent / x)


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def log_product(factors: Array, halvings: int) -> Array:
    """log(factors / 2 ** halvings).sum(0), for a multiple of FOLDS rows of positive floats.

    Their binary exponents are added and their mantissas multiplied, which cannot underflow.
    """
    folds = jnp.split(computed_once(factors), FOLDS)
    exponents, mantissas = zip(*map(_parts, folds), strict=True)
    logs = log(math.prod(mantissas)) + math.log(2) * (sum(exponents) - FOLDS * halvings)
    return _added(jnp.where(jnp.isnan(sum(folds)), jnp.nan, logs))


@log_product.defjvp
def _slope(halvings: int, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return log_product(primals[0], halvings), (tangents[0] / primals[0]).sum(0)


def _parts(x: Array) -> tuple[Array, Array]:
    """x = 2 ** exponent * mantissa, with the mantissa between the roots of 1/2 and 2."""
    kind = jnp.finfo(x.dtype)
    bits = x.view(f"int{kind.bits}")
    exponent = (bits - np.array(0.5**0.5, x.dtype).view(bits.dtype)) >> kind.nmant
    return exponent, (bits - (exponent << kind.nmant)).view(x.dtype)


def _added(rows: Array) -> Array:
    return computed_once(rows.sum(0) if len(rows) > MAX_UNROLLED_ROWS else reduce(jnp.add, rows))
