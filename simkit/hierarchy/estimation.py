"""Fit one model to sets of selected trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.experiment.analysis import Outcome
from simkit.experiment.episodes import Episodes, episodes_of, layout_of, unit_of
from simkit.experiment.layout import WITHIN
from simkit.hierarchy import problem as problems
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.likelihoods import find_likelihood
from simkit.hierarchy.likelihoods.base import Likelihood, Steady
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameters, Population, with_priors
from simkit.hierarchy.settings import SamplingSettings
from simkit.hierarchy.structure import Structure
from simkit.hierarchy.task import Task
from simkit.inference.sampled_model import Position, Problem, SampledModel
from simkit.inference.sampling import Brief, Posterior, Request, sample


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

    structure: Structure
    likelihood: Likelihood
    parameters: Parameters
    trials: xr.Dataset
    rng: np.random.Generator
    scale: AnyScale
    sampled: SampledModel
    problem: Problem

    @property
    def model(self) -> Model:
        return self.structure.model

    @property
    def groups(self) -> list[str]:
        """The labels of the cells."""
        return self.structure.layout.labels

    @cached_property
    def episodes(self) -> Episodes:
        return episodes_of(self.trials)

    def reported(self, draws: Position) -> Population:
        return problems.reported(self.structure, self.parameters, draws)


@dataclass(frozen=True)
class Fit(Setup):
    posterior: Posterior

    @property
    def effects(self) -> dict[str, np.ndarray]:
        """The kept draws, as (draw, episode)."""
        return {name: x[:, : self.episodes.size] for name, x in self.posterior.kept.effects.items()}

    @property
    def member(self) -> np.ndarray:
        return np.asarray(self.posterior.kept.member[:, : self.episodes.size])

    @property
    def population(self) -> Population:
        """Every draw, as (chain, draw, cell or 1)."""
        return self.posterior.population

    @cached_property
    def kept_population(self) -> Population:
        return self.reported(self.posterior.kept)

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


def estimate(
    task: Task,
    model: Model,
    settings: SamplingSettings,
    selected: Sequence[Selected],
    brief: Brief | None = None,
) -> list[Outcome[Fit]]:
    setups = [_setup(task, model, settings, one) for one in selected]
    posteriors = sample(
        [Request(setup.sampled, setup.problem, setup.rng, setup.reported) for setup in setups],
        sampler=settings.sampler,
        max_draws=settings.max_draws,
        min_ess=settings.min_ess,
        brief=brief,
    )
    return [
        found if isinstance(found, TooLittleData) else Fit(**vars(setup), posterior=found)
        for setup, found in zip(setups, posteriors, strict=True)
    ]


def likelihood_for(trials: xr.Dataset, settings: SamplingSettings) -> Likelihood:
    return find_likelihood(settings.likelihood).for_lists(problems.lists_of(trials).longest)


def structure_for(model: Model, trials: xr.Dataset, settings: SamplingSettings) -> Structure:
    return Structure(model, layout_of(trials), settings.formulas)


def _setup(task: Task, model: Model, settings: SamplingSettings, selected: Selected) -> Setup:
    trials, rng = selected
    structure = structure_for(model, trials, settings)
    conditions = np.array(structure.layout.labels_by(WITHIN), object)[episodes_of(trials).cell]
    distinct = task.counted_once(trials)

    def steady(chosen: np.ndarray) -> Steady:
        return task.steady(distinct.isel({unit_of(trials): chosen}))

    likelihood = likelihood_for(trials, settings).fitted_to(steady, conditions)
    parameters = with_priors(structure.parameters(likelihood), settings.priors)
    scale = task.scale(trials, settings)
    sampled, problem = problems.build(
        task, structure, likelihood, trials, scale=scale, parameters=parameters
    )
    return Setup(structure, likelihood, parameters, trials, rng, scale, sampled, problem)
