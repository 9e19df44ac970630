"""The parameters of a population."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simkit.base.errors import InputError
from simkit.hierarchy.curves import AnyScale, Person, Values
from simkit.inference.priors import Prior


@dataclass(frozen=True)
class Unit:
    """A value as people read it. `convert(person, scale)` must be monotonic in that value."""

    name: str
    convert: Callable[[Person, AnyScale], Values]


@dataclass(frozen=True)
class Parameter:
    name: str
    prior: Prior
    truth: float  # to simulate from, unless told otherwise
    unit: Unit | None = None
    by_group: bool = False  # each group has a value of its own
    effect: str | None = None  # the effect whose mean or SD it is

    @property
    def support(self) -> str:
        return self.prior.support

    def with_prior(self, numbers: Sequence[float]) -> Parameter:
        if len(numbers) == len(self.prior.numbers):
            prior = type(self.prior)(*numbers)
            if prior.is_valid:
                return dataclasses.replace(self, prior=prior)
        given = ", ".join(map(str, numbers)) or "nothing"
        raise InputError(f"The prior of {self.name} needs {self.prior.needs}, not {given}.")

    def check_truth(self, value: float) -> None:
        if self.support == "positive" and value < 0:
            raise InputError(f"The truth {self.name} must not be negative.")
        # A group's share may be everyone, but a likelihood breaks down at 1.
        may_be_all = self.by_group or self.name.endswith("_consistency")
        if self.support == "proportion" and may_be_all and not 0 <= value <= 1:
            raise InputError(f"The truth {self.name} must lie between 0 and 1.")
        if self.support == "proportion" and not may_be_all and not 0 <= value < 1:
            raise InputError(f"The truth {self.name} must be at least 0 and below 1.")


Parameters = dict[str, Parameter]
Population = dict[str, np.ndarray]  # values, whose last axis runs over the groups or has length 1


def with_priors(parameters: Parameters, priors: Mapping[str, Sequence[float]]) -> Parameters:
    return {
        name: parameter.with_prior(priors[name]) if name in priors else parameter
        for name, parameter in parameters.items()
    }


def labelled(population: Population, groups: Sequence[str]) -> dict[str, np.ndarray]:
    """One entry for each parameter and group, named as in `learner_share[informed]`."""
    return {
        f"{name}[{groups[i]}]" if values.shape[-1] > 1 else name: values[..., i]
        for name, values in population.items()
        for i in range(values.shape[-1])
    }
