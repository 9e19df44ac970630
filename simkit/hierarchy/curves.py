"""A learning curve, and the accuracy that it stands for."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import expit

from simkit.compute import arithmetic

Values = Any  # an array: JAX's while sampling, NumPy's otherwise
AnyScale = Any  # a paradigm's own: what turns effects into its steps and accuracies
Person = SimpleNamespace  # a person's effects, by name

MAX_LOGIT = 80.0  # whose exponential float32 can still hold


class Curve(NamedTuple):
    """Accuracy is chance + (asymptote - chance) logistic(logit), less a share of its errors."""

    logit: Values
    asymptote: Values = 1.0
    removed: Values = 0.0  # that share

    def accuracy(self, chance: float = 0.0) -> Values:
        before = chance + (self.asymptote - chance) * logistic(self.logit)
        return before + (1 - before) * self.removed

    def hit_and_miss(self, chance: Values = 0.0) -> tuple[Array, Array]:
        """For a likelihood: both probabilities, neither by subtraction from 1.

        They come in stages, since a processor overlaps the rounds of a short loop better.
        """
        against = arithmetic.computed_once(
            arithmetic.exp(-jnp.asarray(self.logit, float), MAX_LOGIT)
        )
        share = 1 / (1 + against)
        hit = (self.asymptote + chance * against) * share
        miss = (1 - self.asymptote + (1 - chance) * against) * share
        if isinstance(self.removed, float) and not self.removed:
            return hit, miss
        removed = arithmetic.computed_once(self.removed)
        return arithmetic.computed_once((hit + miss * removed, miss * (1 - removed)))


def logistic(x: Values) -> Values:
    return jax.nn.sigmoid(x) if isinstance(x, jax.Array) else expit(x)


def exp(x: Values) -> Values:
    return arithmetic.exp(x) if isinstance(x, jax.Array) else np.exp(x)


def log(x: Values) -> Values:
    return jnp.log(x) if isinstance(x, jax.Array) else np.log(x)
