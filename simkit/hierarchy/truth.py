"""The population that simulated people are drawn from."""

import dataclasses
import math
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
from simkit.hierarchy.likelihoods import find_likelihood
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL
from simkit.hierarchy.model import Effect, Model
from simkit.hierarchy.parameters import Parameter, Parameters, Population
from simkit.hierarchy.pilot import groups_of, load_pilot, pilot_draws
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
            for effect in self.model.all_effects:
                if effect.unit and effect.unit.name in given:
                    means = {e.name: table[e.mean.name][group] for e in self.model.all_effects}
                    table[effect.mean.name][group] = self._mean_for(effect, given, means)
        return table

    def like_group(self, name: str) -> "World":
        column = list(self.values).index(name)
        draws = {k: x[:, [min(column, x.shape[1] - 1)]] for k, x in (self.draws or {}).items()}
        values = dict.fromkeys(self.values, self.values[name])
        return dataclasses.replace(self, values=values, draws=draws or None)

    def with_model(self, model: Model) -> "World":
        """Keeping whatever that model has too."""
        known = truth_names(model, self.likelihood)
        values = {
            group: {name: x for name, x in given.items() if name in known}
            for group, given in self.values.items()
        }
        draws = {name: x for name, x in (self.draws or {}).items() if name in known}
        return dataclasses.replace(self, model=model, values=values, draws=draws or None)

    def _mean_for(self, effect: Effect, given: Given, means: dict[str, Any]) -> float:
        assert effect.unit
        unit = effect.unit.name
        target = given[effect.unit.name]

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
    likelihood = find_likelihood(BETA_BINOMIAL)
    if truth.pilot is not None:
        pilot = load_pilot(truth.pilot)
        groups = list(truth.groups) or groups_of(pilot)
        draws, fitted = pilot_draws(pilot, groups), settings_of(pilot)
        model = fitted["model"]
        if truth.likelihood is None:
            likelihood, fixed = find_likelihood(fitted["likelihood"]).for_simulating()
            count = len(next(iter(draws.values())))
            draws |= {name: np.full((count, 1), value) for name, value in fixed.items()}
    found = task.find(truth.model or model)
    likelihood = find_likelihood(truth.likelihood or likelihood)
    parameters = found.parameters(likelihood)
    values = {group: _checked(truth, group, found, parameters) for group in groups}
    if draws:
        draws = {name: x for name, x in draws.items() if name in parameters}
        _refuse_gaps(found, parameters, draws, values)
    world = World(found, likelihood, scale, values, draws)
    world.population(seed=0, replication=1)  # a value that no person can have is refused here
    return world


def truth_names(model: Model, likelihood: Likelihood) -> set[str]:
    """All that a truth may set."""
    return {*model.parameters(likelihood), *_units(model)}


def _units(model: Model) -> dict[str, str]:
    """The name of each mean that has a unit, by the unit's."""
    return {effect.unit.name: effect.mean.name for effect in model.all_effects if effect.unit}


def _checked(truth: BaseTruth, group: str, model: Model, parameters: Parameters) -> Given:
    common = truth.model_extra or {}
    own = truth.groups.get(group, {})
    units = _units(model)
    for given in (common, own):
        for unit, mean in units.items():
            if unit in given and mean in given:
                raise InputError(
                    f"The truth sets both {unit} and {mean}, which are the same thing."
                )
    # A group's own mean replaces the common one, in whichever unit that was given.
    values = {name: x for name, x in common.items() if units.get(name) not in own} | own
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

    def is_given(parameter: Parameter) -> bool:
        names = {parameter.name, parameter.unit.name if parameter.unit else None}
        return all(names & given.keys() for given in values.values())

    if missing := [name for name, x in parameters.items() if name not in draws and not is_given(x)]:
        raise InputError(
            f"The {model.name} model needs {', '.join(missing)}, which the pilot's fit does not "
            f"have. Set them in [truth], or fit the pilot with --model {model.name}."
        )
