"""Move a few parameters to the far side of their distribution, one line at a time.

Where Gibbs sampling creeps, this takes about twice its stride (Neal 1998).
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.metropolis import Spread
from simkit.inference.blocked.noise import Noise

CANDIDATES = 10  # on each line, the current vector among them
WIDTH = 0.6  # of their logistic distribution, in SDs of the spread along the line


def reflected(
    density: Callable[[Array], Array], spread: Spread, vector: Array, lines: Array, noise: Noise
) -> Array:
    """`density` is in logs. The directions in `lines` must not depend on the vector."""

    def along(vector: Array, step: tuple[Array, Array]) -> tuple[Array, None]:
        direction, chance = step
        vectors, own, z = _candidates(spread, vector, direction)
        log_weight = computed_once(jax.vmap(density)(vectors) + quantile_jacobian(z))
        return vectors[opposite(log_weight, own, chance)], None

    return jax.lax.scan(along, vector, (lines, noise.uniform(len(lines))))[0]


def _candidates(spread: Spread, vector: Array, direction: Array) -> tuple[Array, Array, Array]:
    """In order, with the index of `vector` among them and the logit of each one's quantile.

    The quantiles are equal steps apart, so each candidate would have given the same ones.
    """
    whitened = (spread.inverse_root * direction).sum(-1)
    length = jnp.sqrt((whitened**2).sum())
    start = computed_once((whitened * spread.place(vector)).sum() / (WIDTH * length))
    rank = CANDIDATES / (1 + jnp.exp(-start))
    index = jnp.arange(CANDIDATES)
    own = jnp.minimum(rank.astype(int), CANDIDATES - 1)
    quantile = (index - own + rank) / CANDIDATES
    z = computed_once(jnp.where(index == own, start, jnp.log(quantile / (1 - quantile))))
    return computed_once((vector + (WIDTH / length * (z - start))[:, None] * direction, own, z))


def opposite(log_weight: Array, own: Array, chance: Array) -> Array:
    """Along the first axis, the candidate with as much weight below it as `own` has above.

    `chance` is uniform noise, which says where within its own weight it stands.
    """
    log_weight = jnp.where(jnp.isfinite(log_weight), log_weight, -jnp.inf)
    weight = computed_once(jnp.exp(log_weight - log_weight.max(0)))
    index = jax.lax.broadcasted_iota(own.dtype, weight.shape, 0)
    above = (weight * ((index > own) + chance * (index == own))).sum(0)
    chosen = (jnp.cumsum(weight, 0)[:-1] < above).sum(0)
    return jnp.where((weight * (index == chosen)).sum(0) > 0, chosen, own)


def quantile_jacobian(z: Array) -> Array:
    """log |d z / d logistic(z)|."""
    return jnp.abs(z) + 2 * jnp.log(1 + jnp.exp(-jnp.abs(z)))
