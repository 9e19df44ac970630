"""What a likelihood is: how a count of right answers scatters around an accuracy."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit.base.errors import InputError
from simkit.base.user_code import reporting
from simkit.hierarchy.curves import Values
from simkit.hierarchy.parameters import Parameter, Population
from simkit.inference.priors import Prior

NEAR_ZERO = 1e-12


class Scores(NamedTuple):
    """Each is (list, step, person), and 0 where there was no trial."""

    correct: Array
    items: Array


class Steady(NamedTuple):
    """Trials without learning, as (stretch, trial): those of a stretch share one accuracy."""

    correct: np.ndarray  # NaN where there was no trial
    items: np.ndarray


class Lists(NamedTuple):
    """What compiled code may take for granted about the trials."""

    longest: int
    equal: bool  # in length


@dataclass(frozen=True)
class Likelihood(ABC):
    """A subclass gives a name, its parameters, `log_probability` and `draw`.

    Everyone shares its parameters, whose values come as `shared`. The other methods are for speed.
    """

    name: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    pools: ClassVar[bool] = False  # trials of one accuracy may be added up into one

    def __post_init__(self) -> None:
        if not isinstance(getattr(self, "name", None), str):
            raise InputError(f"The likelihood {type(self).__name__} needs a name.")
        for own in self.parameters:
            if not isinstance(own, Parameter) or not isinstance(own.prior, Prior) or own.by_group:
                raise InputError(
                    f"Each parameter of likelihood {self.name!r} must be a Parameter that everyone "
                    "shares, with a Normal, HalfNormal or Beta prior."
                )
            own.with_prior(own.prior.numbers)  # refuses numbers that make no prior

    def log_probability(
        self, correct: Array, items: Array, hit: Array, miss: Array, shared: Mapping[str, Array]
    ) -> Array:
        """Of each trial, in `jax.numpy`. `hit` is the curve's accuracy, and `miss` 1 minus that."""
        raise NotImplementedError("it needs a method log_probability")

    @abstractmethod
    def draw(
        self,
        accuracy: np.ndarray,
        items: np.ndarray,
        shared: Mapping[str, np.ndarray],
        rng: np.random.Generator,
    ) -> np.ndarray:
        """A count for each trial."""

    def fitted_to(
        self, steady: Callable[[np.ndarray], Steady], conditions: np.ndarray
    ) -> Likelihood:
        """With whatever it takes from the data before a fit, and then holds fixed.

        `conditions` labels the episodes, and `steady` gives the trials of those that a mask picks.
        """
        return self

    @property
    def unfitted(self) -> Likelihood:
        """Without that, which reaches compiled code through `prepared`."""
        return self

    def prepared(self, scores: Scores) -> Any:
        """The scores as `summed` takes them."""
        return Scores(*(x.sum(0, keepdims=True) for x in scores)) if self.pools else scores

    def summed(
        self, scores: Scores, hit: Array, miss: Array, shared: Mapping[str, Array], lists: Lists
    ) -> Array:
        """Each person's log-likelihood, without `left_out`. `hit` and `miss` are (step, person)."""
        with reporting(f"The likelihood {self.name!r}"):
            # A trial that is not there gets an item, so that no slope through it is undefined.
            each = self.log_probability(
                scores.correct, jnp.maximum(scores.items, 1), hit, miss, shared
            )
        if jnp.shape(each) != scores.items.shape:
            raise InputError(
                f"The log_probability of likelihood {self.name!r} must return a value for each "
                "trial, and not their sum."
            )
        return jnp.where(scores.items > 0, each, 0).sum((0, 1))

    def left_out(self, correct: np.ndarray, items: np.ndarray) -> np.ndarray:
        """For each trial, any constant that `summed` omits."""
        return np.zeros(correct.shape)

    def for_lists(self, longest: int) -> Likelihood:
        """What it comes to on lists of at most this length."""
        return self

    def for_simulating(self) -> tuple[Likelihood, dict[str, float]]:
        """A likelihood, and values of its parameters, that give the same scores as this one."""
        return self, {}

    def unlike(self, true: Likelihood, values: Population) -> str | None:
        """How simulated scores differ from what it assumes, if they do."""
        return (
            None if true == self else f"its likelihood is {self.name}, and the true one {true.name}"
        )

    def design_effect(self, shared: Mapping[str, Array], longest: int) -> Values:
        """Roughly how many of its items say as much as one independent item."""
        return 1.0


def simulated_scores(
    likelihood: Likelihood,
    accuracy: np.ndarray,
    items: np.ndarray,
    shared: Mapping[str, np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """People are on the first axis. Each of `shared` is one value, or one for each person."""
    if not ((accuracy >= 0) & (accuracy <= 1 + 1e-6)).all():
        raise InputError("With these values of its parameters, the model gives no valid accuracy.")
    by_person = {
        own.name: np.reshape(shared[own.name], (-1,) + (1,) * (items.ndim - 1))
        for own in likelihood.parameters
    }
    with reporting(f"The draw of likelihood {likelihood.name!r}"):
        drawn = np.asarray(
            likelihood.draw(accuracy.clip(NEAR_ZERO, 1 - NEAR_ZERO), items, by_person, rng)
        )
        if drawn.shape == items.shape and (drawn == drawn.round().clip(0, items)).all():
            return drawn
    raise InputError(
        f"The draw of likelihood {likelihood.name!r} must return a whole number for each trial, "
        "from 0 to its items."
    )
