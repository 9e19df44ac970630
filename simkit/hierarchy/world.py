"""The population that simulated people are drawn from."""

import dataclasses
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq

from simkit.base.errors import InputError
from simkit.base.seeds import stream
from simkit.experiment.layout import Layout
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameters, Population
from simkit.hierarchy.stated import Given, parameter_of
from simkit.hierarchy.structure import LIABILITY_SD, Structure, Term
from simkit.inference.priors import Prior

FURTHEST_MEAN = 30.0  # on the logit scale, beyond which no unit changes any more
TINY = 1e-300  # so that an SD may be 0


@dataclass(frozen=True)
class World:
    """A truth made definite for one design."""

    model: Model
    likelihoods: tuple[Likelihood, ...]  # by cell; they differ at most in a pilot's weights
    scale: AnyScale
    layout: Layout
    values: tuple[Given, ...]  # by cell
    consistency: float | None = None  # of every effect for which `values` has none
    # Of each measured covariate with an effect or the share, by that subject and covariate.
    correlations: dict[str, dict[str, float]] = field(default_factory=dict)
    draws: Population | None = None  # a pilot's posterior, as (draw, cell or 1)
    priors: dict[str, Prior] | None = None  # to draw from instead
    tied: tuple[Term, ...] = ()  # and how the values of the cells follow from those draws

    @property
    def likelihood(self) -> Likelihood:
        return self.likelihoods[0]

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.model, self.layout)

    @cached_property
    def parameters(self) -> Parameters:
        return self.structure.parameters(self.likelihood)

    def population(self, seed: int, replication: int) -> Population:
        """Each parameter's true value in each cell, as a fit of this model would define it."""
        everyone = np.ones(len(self.values))
        table = {name: own.truth * everyone for name, own in self.parameters.items()}
        if self.draws:
            count = len(next(iter(self.draws.values())))
            draw = stream(seed, replication, "population").integers(count)
            table |= {name: x[draw] * everyone for name, x in self.draws.items()}
        table |= {k: x * everyone for k, x in self._from_priors(seed, replication).items()}
        if self.consistency is not None:
            table |= {
                f"{k}_consistency": self.consistency * everyone for k in self.structure.consistent
            }
        for cell, given in enumerate(self.values):
            for name in given.keys() & table.keys():
                table[name][cell] = given[name]
            for unit, effect in self.model.units.items():
                if unit in given:
                    means = {e.name: table[e.mean.name][cell] for e in self.model.all_effects}
                    table[effect.mean.name][cell] = self._mean_for(unit, given[unit], means)
        for subject in self.correlations.keys() & self.structure.subjects:
            table |= self._with_covariates(subject, table)
        return table

    def like(self, factor: str, level: str) -> World:
        """With every level of a factor as this one is."""
        cells = self.layout.cells
        source = [cells.index(cell | {factor: level}) for cell in cells]
        draws = {k: x[:, source] if x.shape[1] > 1 else x for k, x in (self.draws or {}).items()}
        values = tuple(self.values[index] for index in source)
        return dataclasses.replace(self, values=values, draws=draws or None)

    def without_slope(self, subject: str, covariate: str) -> World:
        if covariate not in self.layout.covariates:
            return self.with_values({f"{subject}_per_{covariate}": 0.0})
        own = self.correlations.get(subject, {}) | {covariate: 0.0}
        return dataclasses.replace(self, correlations=self.correlations | {subject: own})

    def with_model(self, model: Model, dropping: Collection[str] = ()) -> World:
        """Keeping whatever that model has too."""
        known = {*Structure(model, self.layout).parameters(self.likelihood), *model.units}
        known -= set(dropping)
        lacked = {k: x for k, x in model.absent_values.items() if k not in self.parameters}
        values = tuple(
            lacked | {name: x for name, x in given.items() if name in known}
            for given in self.values
        )
        draws = {name: x for name, x in (self.draws or {}).items() if name in known}
        return dataclasses.replace(self, model=model, values=values, draws=draws or None)

    def with_values(self, new: Given) -> World:
        """In every cell. A new mean replaces the old one, in whichever unit either is given."""
        replaced = {parameter_of(self.model, name) for name in new}
        values = tuple(
            {k: x for k, x in old.items() if parameter_of(self.model, k) not in replaced} | new
            for old in self.values
        )
        return dataclasses.replace(self, values=values)

    def _from_priors(self, seed: int, replication: int) -> Population:
        tied = {term.parameter: term for term in self.tied}
        found = {}
        for name, prior in (self.priors or {}).items():
            rng = stream(seed, replication, "prior", name)
            if term := tied.get(name):
                free = prior.distribution.rvs(term.basis.shape[1], random_state=rng)
                found[name] = term.from_free(free)
            else:
                size = len(self.values) if self.parameters[name].by_group else 1
                found[name] = prior.distribution.rvs(size, random_state=rng)
        return found

    def _with_covariates(self, subject: str, table: Population) -> Population:
        """Correlations become slopes, which take their part out of the person's variance."""
        slopes = {f"{subject}_per_{name}": x for name, x in self.correlations[subject].items()}
        sd = table.get(f"{subject}_sd", np.full(len(self.values), LIABILITY_SD))
        variance = sd**2 + sum(table[name] ** 2 for name in slopes)  # a pilot's are replaced
        left = 1 - sum(x**2 for x in slopes.values())
        if f"{subject}_sd" in table:
            found = {f"{subject}_sd": np.sqrt(variance * left)}
            found |= {name: x * np.sqrt(variance) for name, x in slopes.items()}
        else:  # what is left of the share's liability always has the same SD
            found = {name: x * sd / math.sqrt(left) for name, x in slopes.items()}
        if (name := f"{subject}_consistency") in table:
            of_episodes = (1 - table[name]) * (sd**2 + TINY) / (variance + TINY)
            if (of_episodes > left + 1e-9).any() and not (self.draws or self.priors):
                raise InputError(
                    f"Covariates account for {1 - left:.0%} of the variance in {subject}, which is "
                    "more than the person's share of it. Raise the truth's consistency, or lower "
                    "their correlations."
                )
            found[name] = np.maximum(1 - of_episodes / left, 0)
        return found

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
