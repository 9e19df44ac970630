"""The population that simulated people are drawn from."""

import dataclasses
import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pydantic
from pydantic import Field
from scipy.optimize import brentq

from simkit.base.errors import InputError, unknown
from simkit.base.seeds import stream
from simkit.base.settings import Settings
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.likelihoods import EMPIRICAL, find_likelihood
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameters, Population
from simkit.hierarchy.pilot import groups_of, likelihood_of, load_pilot, pilot_draws
from simkit.hierarchy.task import Task
from simkit.inference.priors import Prior
from simkit.results.display import settings_of

FURTHEST_MEAN = 30.0  # on the logit scale, beyond which no unit changes any more

Given = dict[str, float]  # the values that a user set, by the name of a parameter or a unit


class BaseTruth(Settings):
    """Any population parameter may be set by name, as may a mean in its natural unit."""

    model_config = pydantic.ConfigDict(extra="allow")

    model: Any = None
    """The generating model: the pilot's, or else the paradigm's default."""
    likelihood: Any = None
    """How scores scatter: as in the pilot's fit, or else beta-binomial."""
    groups: dict[str, dict[str, float]] = Field(default_factory=dict)
    """The values in which each group differs."""
    pilot: Any = None
    """A fit, or the path of its fit.nc: each replication takes one draw from its posterior."""


@dataclass(frozen=True)
class World:
    """A truth made definite for one design."""

    model: Model
    likelihood: Likelihood
    scale: AnyScale
    values: dict[str, Given]  # by group; the only group of a plain design is ""
    draws: Population | None = None  # a pilot's posterior, as (draw, group)
    priors: dict[str, Prior] | None = None  # to draw from instead

    @cached_property
    def parameters(self) -> Parameters:
        return self.model.parameters(self.likelihood)

    def population(self, seed: int, replication: int) -> Population:
        """Each parameter's true value in each group."""
        everyone = np.ones(len(self.values))
        table = {name: own.truth * everyone for name, own in self.parameters.items()}
        if self.draws:
            count = len(next(iter(self.draws.values())))
            draw = stream(seed, replication, "population").integers(count)
            table |= {name: x[draw] * everyone for name, x in self.draws.items()}
        for name, prior in (self.priors or {}).items():
            size = len(everyone) if self.parameters[name].by_group else 1
            rng = stream(seed, replication, "prior", name)
            table[name] = prior.distribution.rvs(size, random_state=rng) * everyone
        for group, given in enumerate(self.values.values()):
            for name in given.keys() & table.keys():
                table[name][group] = given[name]
            for unit, effect in self.model.units.items():
                if unit in given:
                    means = {e.name: table[e.mean.name][group] for e in self.model.all_effects}
                    table[effect.mean.name][group] = self._mean_for(unit, given[unit], means)
        return table

    def like_group(self, name: str) -> "World":
        column = list(self.values).index(name)
        draws = {k: x[:, [min(column, x.shape[1] - 1)]] for k, x in (self.draws or {}).items()}
        values = dict.fromkeys(self.values, self.values[name])
        return dataclasses.replace(self, values=values, draws=draws or None)

    def with_model(self, model: Model, dropping: Collection[str] = ()) -> "World":
        """Keeping whatever that model has too."""
        known = {*model.parameters(self.likelihood), *model.units} - set(dropping)
        lacked = {k: x for k, x in model.absent_values.items() if k not in self.parameters}
        values = {
            group: lacked | {name: x for name, x in given.items() if name in known}
            for group, given in self.values.items()
        }
        draws = {name: x for name, x in (self.draws or {}).items() if name in known}
        return dataclasses.replace(self, model=model, values=values, draws=draws or None)

    def with_values(self, new: Given) -> "World":
        """In every group."""
        values = {k: _overridden(self.model, given, new) for k, given in self.values.items()}
        return dataclasses.replace(self, values=values)

    def _mean_for(self, unit: str, target: float, means: dict[str, Any]) -> float:
        effect = self.model.units[unit]

        def reading(mean: float) -> float:
            return float(
                self.model.in_units(means | {effect.name: np.float64(mean)}, self.scale)[unit]
            )

        low, high = sorted((reading(-FURTHEST_MEAN), reading(FURTHEST_MEAN)))
        if not low < target < high:
            raise InputError(
                f"The truth {unit} must lie between {low:.4g} and {high:.4g}, not at {target}."
            )
        return float(brentq(lambda mean: reading(mean) - target, -FURTHEST_MEAN, FURTHEST_MEAN))


def world_of(truth: BaseTruth, task: Task, scale: AnyScale = None) -> World:
    """Fill in what a pilot implies, and check every value."""
    groups = list(truth.groups) or [""]
    draws = None
    model = task.default_model
    likelihood = find_likelihood(truth.likelihood or BETA_BINOMIAL)
    if truth.pilot is not None:
        pilot = load_pilot(truth.pilot)
        groups = list(truth.groups) or groups_of(pilot)
        draws, model = pilot_draws(pilot, groups), settings_of(pilot)["model"]
        likelihood, measured = likelihood_of(pilot, truth.likelihood and likelihood)
        count = len(next(iter(draws.values())))
        fixed = task.find(truth.model or model).absent_values | measured
        draws = {name: np.full((count, 1), value) for name, value in fixed.items()} | draws
    if likelihood == EMPIRICAL:
        raise InputError(
            "Simulating from the empirical likelihood needs its weights, from a truth.pilot that "
            "was fitted with it."
        )
    found = task.find(truth.model or model)
    parameters = found.parameters(likelihood)
    for given in (truth.model_extra or {}, *truth.groups.values()):
        task.refuse_foreign("The truth", given.keys() - parameters.keys(), [found])
    values = {group: _checked(truth, group, found, parameters) for group in groups}
    if draws:
        draws = {name: x for name, x in draws.items() if name in parameters}
        _refuse_gaps(found, parameters, draws, values)
    world = World(found, likelihood, scale, values, draws)
    world.population(seed=0, replication=1)  # a value that no person can have is refused here
    return world


def _parameter_of(model: Model, name: str) -> str:
    return model.units[name].mean.name if name in model.units else name


def _overridden(model: Model, old: Given, new: Given) -> Given:
    """A new mean replaces the old one, in whichever unit either is given."""
    replaced = {_parameter_of(model, name) for name in new}
    return {k: x for k, x in old.items() if _parameter_of(model, k) not in replaced} | new


def _checked(truth: BaseTruth, group: str, model: Model, parameters: Parameters) -> Given:
    common = truth.model_extra or {}
    own = truth.groups.get(group, {})
    units = model.units
    for given in (common, own):
        for one, other in itertools.combinations(given, 2):
            if _parameter_of(model, one) == _parameter_of(model, other):
                raise InputError(
                    f"The truth sets both {one} and {other}, which are the same thing."
                )
    values = _overridden(model, common, own)
    for name, value in values.items():
        if name not in parameters and name not in units:
            known = [*parameters, *units, *type(truth).model_fields]
            raise unknown(f"truth of the {model.name} model", name, known)
        is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
        if not is_number or not math.isfinite(value):
            raise InputError(f"The truth {name} must be a number, not {value!r}.")
        if name in parameters:
            parameters[name].check_truth(value)
    return {name: float(value) for name, value in values.items()}


def _refuse_gaps(
    model: Model, parameters: Parameters, draws: Population, values: dict[str, Given]
) -> None:
    """Beside a pilot, a built-in default would pass for something that was measured."""

    def is_given(name: str) -> bool:
        return all(name in {_parameter_of(model, k) for k in given} for given in values.values())

    if missing := [name for name in parameters if name not in draws and not is_given(name)]:
        raise InputError(
            f"The {model.name} model needs {', '.join(missing)}, which the pilot's fit does not "
            f"have. Set them in [truth], or fit the pilot with --model {model.name}."
        )
