"""The three families of prior: one for each range that a parameter can have."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import ndtri
from scipy import stats


@dataclass(frozen=True)
class Prior(ABC):
    support: ClassVar[Literal["real", "positive", "proportion"]]
    needs: ClassVar[str]  # its numbers, in words

    @property
    def numbers(self) -> tuple[float, ...]:
        return dataclasses.astuple(self)

    @property
    def is_valid(self) -> bool:
        return min(self.numbers) > 0

    @property
    @abstractmethod
    def distribution(self) -> Any:
        """As scipy has it."""

    @abstractmethod
    def widened(self, factor: float) -> Prior:
        """About that many times as wide."""

    @abstractmethod
    def flattened(self, x: np.ndarray) -> np.ndarray:
        """On a scale where a posterior stays near Normal, even at a bound."""

    @abstractmethod
    def restored(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `flattened`, and its slope, which is negative outside the range."""

    # The samplers know a parameter that everyone shares only as a proportion with a Beta prior.
    # Any other is sampled as its quantile in its own prior, which is such a proportion.

    @property
    def of_proportion(self) -> Beta:
        return Beta(1, 1)

    @abstractmethod
    def from_logit(self, logit: Array) -> Array:
        """The value whose proportion has this logit."""

    def from_proportion(self, proportion: np.ndarray) -> np.ndarray:
        return self.distribution.ppf(proportion)

    def to_proportion(self, x: np.ndarray) -> np.ndarray:
        return self.distribution.cdf(x)

    def __str__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{x:g}' for x in self.numbers)})"


@dataclass(frozen=True)
class Normal(Prior):
    support = "real"
    needs = "a location and a positive scale"
    location: float
    scale: float

    @property
    def is_valid(self) -> bool:
        return self.scale > 0

    @property
    def distribution(self) -> Any:
        return stats.norm(self.location, self.scale)

    def widened(self, factor: float) -> Prior:
        return Normal(self.location, self.scale * factor)

    def flattened(self, x: np.ndarray) -> np.ndarray:
        return x

    def restored(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x, np.ones_like(x)

    def from_logit(self, logit: Array) -> Array:
        # From the nearer tail, since a proportion near 1 has no digits left.
        side = jnp.where(logit > 0, -1, 1)
        return self.location + self.scale * side * ndtri(jax.nn.sigmoid(side * logit))


@dataclass(frozen=True)
class HalfNormal(Prior):
    support = "positive"
    needs = "one positive scale"
    scale: float

    @property
    def distribution(self) -> Any:
        return stats.halfnorm(scale=self.scale)

    def widened(self, factor: float) -> Prior:
        return HalfNormal(self.scale * factor)

    def flattened(self, x: np.ndarray) -> np.ndarray:
        return np.sqrt(x)

    def restored(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x**2, 2 * x

    def from_logit(self, logit: Array) -> Array:
        return -self.scale * ndtri(jax.nn.sigmoid(-logit) / 2)


@dataclass(frozen=True)
class Beta(Prior):
    support = "proportion"
    needs = "two positive shapes of a Beta"
    a: float
    b: float

    @property
    def distribution(self) -> Any:
        return stats.beta(self.a, self.b)

    def widened(self, factor: float) -> Prior:
        return Beta(self.a / factor, self.b / factor)

    def flattened(self, x: np.ndarray) -> np.ndarray:
        return np.arcsin(np.sqrt(x))

    def restored(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.sin(x) ** 2, np.where((x > 0) & (x < np.pi / 2), np.sin(2 * x), -1)

    @property
    def of_proportion(self) -> Beta:
        return self

    def from_logit(self, logit: Array) -> Array:
        return jax.nn.sigmoid(logit)

    def from_proportion(self, proportion: np.ndarray) -> np.ndarray:
        return proportion

    def to_proportion(self, x: np.ndarray) -> np.ndarray:
        return x


def log_density(population: Mapping[str, np.ndarray], priors: Mapping[str, Prior]) -> np.ndarray:
    """The normalised log prior of draws whose last axis runs over the groups."""
    each = [priors[name].distribution.logpdf(x).sum(-1) for name, x in population.items()]
    return np.sum(each, 0)
