"""What a paradigm tells the hierarchy about its models and its trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import xarray as xr
from jax import Array

from simkit.base.errors import InputError
from simkit.base.user_code import find_object
from simkit.compute.arithmetic import FOLDS
from simkit.hierarchy.curves import AnyScale, Curve, Values
from simkit.hierarchy.likelihoods.base import Likelihood, Lists, Scores, Steady
from simkit.hierarchy.model import Model
from simkit.inference.priors import Prior
from simkit.inference.sampled_model import Anchor, Named, StandIn, Term
from simkit.report.text import listed

LARGE_SAMPLE = 400  # people


@dataclass(frozen=True)
class Task(ABC):
    """Its trials hold `correct` out of `items`, with episodes first and NaN for none."""

    default_model: ClassVar[str]
    model_kind: ClassVar[type[Model]] = Model
    # The quantities that sentences on differences speak of.
    spoken: ClassVar[Mapping[str, Spoken]] = {}

    @property
    @abstractmethod
    def models(self) -> Mapping[str, Model]: ...

    @property
    def null(self) -> Model | None:
        """The model in which nobody learns."""
        return None

    @property
    def referee(self) -> tuple[Model, Likelihood] | None:
        """The mixture that says whether anyone learns, whichever is fitted, and its likelihood."""
        return None

    def find(self, reference: object) -> Model:
        return find_object(reference, "model", self.models, self.model_kind)

    def names_of(self, model: Model) -> set[str]:
        """The settings and true values that go with a model, whatever the likelihood."""
        return model.names

    def refuse_foreign(self, what: str, names: Iterable[str], models: Sequence[Model]) -> None:
        """Refuse what belongs to a built-in model, but to none of these."""
        for name in names:
            owners = [k for k, other in self.models.items() if name in self.names_of(other)]
            if owners and not any(name in self.names_of(model) for model in models):
                raise InputError(
                    f"{what} {name} belongs to the {listed(owners, 'or')} model, not to "
                    f"{listed((model.name for model in models), 'or')}. Choose that model, or "
                    f"leave {name} out."
                )

    def scale(self, trials: xr.Dataset, settings: Any) -> AnyScale:
        """What the curves and units of a fit to these trials are given."""
        return None

    @abstractmethod
    def observations(self, trials: xr.Dataset, scale: AnyScale, likelihood: Likelihood) -> Any:
        """Arrays for the terms, padded by `padded_scores` and `padded_steps`."""

    @abstractmethod
    def terms(self, model: Any, summed: Summed) -> tuple[Term, ...]:
        """The parts of each person's log-likelihood. Those a move leaves alone are not redone."""

    def counted_once(self, trials: xr.Dataset) -> xr.Dataset:
        """With any trial that several episodes share left to just one of them."""
        return trials

    def steady(self, trials: xr.Dataset) -> Steady:
        """For a likelihood that takes its shape from the data."""
        raise InputError("This paradigm has no trials without learning to take score weights from.")

    def anchor(self, model: Any, summed: Summed) -> Anchor | None:
        """A hint for the sampler."""
        return None

    def stand_in(self, model: Any) -> StandIn | None:
        """Likewise."""
        return None


class Spoken(NamedTuple):
    """How a sentence gives some quantity, or a difference in it."""

    words: str
    unit: str = ""  # of a difference
    times: float = 1
    digits: int = 2
    value: str = "{}"  # as it follows "was"

    @property
    def unit_in_full(self) -> str:
        return "percentage points" if self.unit == "points" else self.unit


class Summed(NamedTuple):
    """A likelihood, made ready for the terms of one kind of trials."""

    likelihood: Likelihood
    priors: tuple[Prior, ...]  # of its parameters
    lists: Lists

    def __call__(
        self, scores: Any, curve: Curve, shared_logit: Named, chance: Values = 0.0
    ) -> Array:
        """Each person's log-likelihood of these scores."""
        hit, miss = curve.hit_and_miss(chance)
        return self.likelihood.summed(scores, hit, miss, self.values(shared_logit), self.lists)

    def values(self, shared_logit: Named) -> Named:
        pairs = zip(self.likelihood.parameters, self.priors, strict=True)
        return {own.name: prior.from_logit(shared_logit[own.name]) for own, prior in pairs}


def padded_scores(correct: np.ndarray, items: np.ndarray, likelihood: Likelihood) -> Any:
    """From (person, step, list), where the lists of a step share an accuracy.

    People and steps are padded, so that few shapes are compiled.
    """
    people, steps, _ = correct.shape
    both = np.array([np.nan_to_num(correct).T, np.where(np.isnan(correct), 0, items).T])
    both = np.pad(both, [(0, 0), (0, 0), (0, -steps % FOLDS), (0, padded_people(people) - people)])
    return likelihood.prepared(Scores(*both))


def padded_steps(x: np.ndarray) -> np.ndarray:
    """A value for each step, as a column to go with `padded_scores`."""
    return np.pad(x, (0, -len(x) % FOLDS), "edge")[:, None]


def padded_people(people: int) -> int:
    """48, 80, 112, 176, ...: multiples of a vector register, each about half as large again.

    A large fit takes far longer than its compilation, so there each is only an eighth larger.
    """
    size = 48 if people <= 48 else 80 if people <= 80 else 112
    while size < people:
        growth = 1.5 if size < LARGE_SAMPLE else 1.125
        size = math.ceil(size * growth / 16) * 16
    return size
