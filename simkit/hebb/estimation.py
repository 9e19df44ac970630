"""Fit one model to one set of selected trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from simkit import clock
from simkit.errors import InputError, unknown
from simkit.hebb import problem as hebb_problem
from simkit.hebb.analysis import Analysis
from simkit.hebb.model import Model
from simkit.hebb.population import Population
from simkit.hebb.scale import Scale, scale_of
from simkit.hebb.selection import group_names
from simkit.inference import chains
from simkit.inference import model as inference
from simkit.inference.batching import Steps
from simkit.inference.sampling import Posterior, sample


@dataclass(frozen=True)
class Fit:
    model: Model
    trials: xr.Dataset
    scale: Scale
    groups: list[str]
    sampled: inference.Model
    problem: inference.Problem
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
    def kept_population(self) -> Population:
        return chains.population(self.sampled, self.posterior.kept)

    @property
    def convergence(self) -> dict[str, float]:
        found, (_, draws, _) = (
            self.posterior.diagnostics,
            self.posterior.population[f"{self.sampled.effects[0]}_sd"].shape,
        )
        return {
            "converged": self.posterior.converged,
            "min_ess": found.min_ess,
            "min_ess_bulk": float(found.ess_bulk.min()),
            "max_rhat": found.max_rhat,
            "draws": draws,
            "divergences": self.posterior.divergences,
        }


def estimate(
    model: Model, trials: xr.Dataset, analysis: Analysis, rng: np.random.Generator
) -> Steps[Fit]:
    scale = scale_of(trials.cycle.values, analysis, chance_of(trials, analysis))
    groups = group_names(trials, analysis)
    labels = trials["group"].values if analysis.group else np.full(trials.sizes["participant"], "")
    sampled, problem = hebb_problem.build(
        model,
        trials,
        scale,
        np.array([labels == group for group in groups]),
        priors_of(model, analysis),
        analysis.likelihood == "beta-binomial",
    )
    with clock.timing("sampling"):
        posterior = yield from sample(
            sampled, problem, rng, analysis.sampler, analysis.max_draws, analysis.min_ess
        )
    return Fit(model, trials, scale, groups, sampled, problem, posterior)


def chance_of(trials: xr.Dataset, analysis: Analysis) -> float:
    chance = float(trials.attrs.get("chance", 0)) if analysis.chance is None else analysis.chance
    if np.isnan(chance):
        raise InputError(
            "Column 'chance' differs between rows, and a fit has one chance level. Give it with "
            "--chance, or fit each apart with --by chance."
        )
    analysis.check_chance(chance)
    return chance


def priors_of(model: Model, analysis: Analysis) -> dict[str, tuple[float, ...]]:
    return {name: analysis.priors.get(name, default) for name, default in model.priors.items()}


def check_priors(models: Sequence[Model], analysis: Analysis) -> None:
    defaults = {name: prior for model in models for name, prior in model.priors.items()}
    for name, numbers in analysis.priors.items():
        if name not in defaults:
            raise unknown("prior", name, defaults)
        is_mean = name.endswith("_mean")
        if len(numbers) != len(defaults[name]) or min(numbers[is_mean:]) <= 0:
            form = {1: "one positive scale", 2: "two positive shapes of a Beta"}[
                len(defaults[name])
            ]
            raise InputError(
                f"The prior of {name} needs "
                f"{'a location and a positive scale' if is_mean else form}, not "
                f"{', '.join(map(str, numbers)) or 'nothing'}."
            )
