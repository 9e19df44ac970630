"""Fit one model to sets of selected trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.experiment.analysis import Outcome
from simkit.hierarchy import problem as problems
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.likelihoods import find_likelihood
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameters, Population, with_priors
from simkit.hierarchy.settings import BaseSelection, SamplingSettings
from simkit.hierarchy.task import Task
from simkit.inference import chains
from simkit.inference.sampled_model import Problem, SampledModel
from simkit.inference.sampling import Posterior, Request, sample
from simkit.tables.table import levels


class Selected(NamedTuple):
    """Trials that are ready to be fitted, and the random numbers for doing so."""

    trials: xr.Dataset
    rng: np.random.Generator


def for_another_fit(trials: xr.Dataset, rng: np.random.Generator) -> Selected:
    """With a stream of its own, which leaves the numbers that `rng` gives as they were."""
    return Selected(trials, rng.spawn(1)[0])


@dataclass(frozen=True)
class Setup:
    """All of a fit but its posterior."""

    model: Model
    likelihood: Likelihood
    parameters: Parameters
    trials: xr.Dataset
    rng: np.random.Generator
    scale: AnyScale
    groups: list[str]
    sampled: SampledModel
    problem: Problem


@dataclass(frozen=True)
class Fit(Setup):
    posterior: Posterior

    @property
    def people(self) -> int:
        return self.trials.sizes["participant"]

    @property
    def effects(self) -> dict[str, np.ndarray]:
        """The kept draws, as (draw, person)."""
        return {name: x[:, : self.people] for name, x in self.posterior.kept.effects.items()}

    @property
    def member(self) -> np.ndarray:
        return np.asarray(self.posterior.kept.member[:, : self.people])

    @cached_property
    def population(self) -> Population:
        """Every draw, as (chain, draw, group or 1)."""
        return self._in_own_units(self.posterior.population)

    @cached_property
    def kept_population(self) -> Population:
        return self._in_own_units(chains.population(self.sampled, self.posterior.kept))

    @property
    def convergence(self) -> dict[str, float]:
        found = self.posterior.diagnostics
        return {
            "converged": self.posterior.converged,
            "min_ess": found.min_ess,
            "min_ess_bulk": float(found.ess_bulk.min()),
            "max_rhat": found.max_rhat,
            "draws": next(iter(self.population.values())).shape[1],
            "divergences": self.posterior.divergences,
        }

    def _in_own_units(self, sampled: Population) -> Population:
        return sampled | {
            name: self.parameters[name].prior.from_proportion(sampled[name])
            for name in self.sampled.shared
        }


def estimate(
    task: Task, model: Model, settings: SamplingSettings, selected: Sequence[Selected]
) -> list[Outcome[Fit]]:
    setups = [_setup(task, model, settings, one) for one in selected]
    posteriors = sample(
        [Request(setup.sampled, setup.problem, setup.rng) for setup in setups],
        sampler=settings.sampler,
        max_draws=settings.max_draws,
        min_ess=settings.min_ess,
    )
    return [
        found if isinstance(found, TooLittleData) else Fit(**vars(setup), posterior=found)
        for setup, found in zip(setups, posteriors, strict=True)
    ]


def likelihood_for(trials: xr.Dataset, settings: SamplingSettings) -> Likelihood:
    return find_likelihood(settings.likelihood).for_lists(problems.lists_of(trials).longest)


def group_names(trials: xr.Dataset, settings: BaseSelection) -> list[str]:
    return levels(trials["group"].values)[1] if settings.group else [""]


def _setup(task: Task, model: Model, settings: SamplingSettings, selected: Selected) -> Setup:
    trials, rng = selected
    likelihood = likelihood_for(trials, settings).fitted_to(partial(task.steady, trials))
    parameters = with_priors(model.parameters(likelihood), settings.priors)
    scale = task.scale(trials, settings)
    groups = group_names(trials, settings)
    labels = trials["group"].values if settings.group else np.full(trials.sizes["participant"], "")
    membership = np.array([labels == group for group in groups])
    sampled, problem = problems.build(
        task, model, likelihood, trials, scale=scale, groups=membership, parameters=parameters
    )
    return Setup(model, likelihood, parameters, trials, rng, scale, groups, sampled, problem)
