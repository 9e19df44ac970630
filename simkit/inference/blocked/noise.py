"""All the random numbers of a sweep, drawn at once.

On a CPU each call to JAX's generator is slow both to compile and to run.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping

import jax
import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once

type Pools = dict[str, Array]  # by kind: "normal" or "uniform"


class Noise:
    """Hands out each number of a pool once. Without a pool it only counts what is asked for."""

    def __init__(self, pools: Pools | None = None) -> None:
        self._pools = pools
        self.used: Counter[str] = Counter()

    def normal(self, *shape: int) -> Array:
        return self._take("normal", shape)

    def uniform(self, *shape: int) -> Array:
        return self._take("uniform", shape)

    def for_rounds(self, rounds: int, each: Mapping[str, int]) -> Pools:
        """With a first axis of the rounds."""
        return {kind: self._take(kind, (rounds, count)) for kind, count in each.items()}

    def _take(self, kind: str, shape: tuple[int, ...]) -> Array:
        start = self.used[kind]
        self.used[kind] += math.prod(shape)
        if self._pools is None:
            return jnp.zeros(shape)
        return self._pools[kind][start : self.used[kind]].reshape(shape)


def drawn(key: Array, needed: Counter[str]) -> Noise:
    normals = needed["normal"]
    bits = computed_once(jax.random.bits(key, (needed.total(),), jnp.uint32))
    # The midpoints of 2**23 equal cells, so that neither 0 nor 1 occurs.
    uniform = ((bits >> 9).astype(jnp.result_type(float)) + 0.5) / 2**23
    normal = math.sqrt(2) * jax.lax.erf_inv(2 * uniform[:normals] - 1)
    return Noise(computed_once({"normal": normal, "uniform": uniform[normals:]}))


def counted(function: Callable[[Noise], object]) -> Counter[str]:
    """How much noise of each kind `function` takes."""
    counter = Noise()
    jax.eval_shape(lambda: function(counter))
    return counter.used


def with_noise[T](key: Array, function: Callable[[Noise], T]) -> T:
    """Call `function` with exactly as much noise as it needs."""
    return function(drawn(key, counted(function)))
