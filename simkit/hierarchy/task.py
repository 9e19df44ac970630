"""What a paradigm tells the hierarchy about its models and its trials."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import xarray as xr
from jax import Array

from simkit.base.user_code import find_object
from simkit.compute.arithmetic import FOLDS
from simkit.hierarchy.curves import AnyScale, Curve, Values
from simkit.hierarchy.likelihoods.base import Likelihood, Lists, Scores
from simkit.hierarchy.model import Model
from simkit.inference.priors import Prior
from simkit.inference.sampled_model import Anchor, Named, Term


@dataclass(frozen=True)
class Task(ABC):
    """Its trials hold `correct` out of `items`, with people on the first axis and NaN for none."""

    models: ClassVar[Mapping[str, Model]]
    default_model: ClassVar[str]
    model_kind: ClassVar[type[Model]] = Model
    null: ClassVar[Model | None] = None  # in which nobody learns
    # Something other than learning that can beat the null. A claim of learning must beat it too.
    rival_null: ClassVar[Model | None] = None

    def find(self, reference: object) -> Model:
        return find_object(reference, "model", self.models, self.model_kind)

    def scale(self, trials: xr.Dataset, settings: Any) -> AnyScale:
        """What the curves and units of a fit to these trials are given."""
        return None

    @abstractmethod
    def observations(self, trials: xr.Dataset, scale: AnyScale, likelihood: Likelihood) -> Any:
        """Arrays for the terms, padded by `padded_scores` and `padded_steps`."""

    @abstractmethod
    def terms(self, model: Any, summed: "Summed") -> tuple[Term, ...]:
        """The parts of each person's log-likelihood. Those a move leaves alone are not redone."""

    def anchor(self, model: Any, summed: "Summed") -> Anchor | None:
        """A hint for the sampler."""
        return None


class Summed(NamedTuple):
    """A likelihood, made ready for the terms of one kind of trials."""

    likelihood: Likelihood
    priors: tuple[Prior, ...]  # of its parameters
    lists: Lists

    def __call__(
        self, scores: Scores, curve: Curve, shared_logit: Named, chance: Values = 0.0
    ) -> Array:
        """Each person's log-likelihood of these scores."""
        hit, miss = curve.hit_and_miss(chance)
        return self.likelihood.summed(scores, hit, miss, self.values(shared_logit), self.lists)

    def values(self, shared_logit: Named) -> Named:
        pairs = zip(self.likelihood.parameters, self.priors, strict=True)
        return {own.name: prior.from_logit(shared_logit[own.name]) for own, prior in pairs}


def padded_scores(correct: np.ndarray, items: np.ndarray, likelihood: Likelihood) -> Scores:
    """From (person, step, list), where the lists of a step share an accuracy.

    People and steps are padded, so that few shapes are compiled.
    """
    people, steps, _ = correct.shape
    both = np.array([np.nan_to_num(correct).T, np.where(np.isnan(correct), 0, items).T])
    both = np.pad(both, [(0, 0), (0, 0), (0, -steps % FOLDS), (0, padded_people(people) - people)])
    return Scores(*(both.sum(1, keepdims=True) if likelihood.pools else both))


def padded_steps(x: np.ndarray) -> np.ndarray:
    """A value for each step, as a column to go with `padded_scores`."""
    return np.pad(x, (0, -len(x) % FOLDS), "edge")[:, None]


def padded_people(people: int) -> int:
    """48, 112, 176, 272, ...: multiples of a vector register, each about half as large again."""
    size = 48 if people <= 48 else 112
    while size < people:
        size = -(-size * 3 // 32) * 16
    return size
