"""The stored draws of hierarchical fits, beside the truth that their design can show."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from simkit.experiment.episodes import sorted_cells
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.differences import ROUNDING
from simkit.hierarchy.estimation import likelihood_for, structure_for
from simkit.hierarchy.fitting import Fitting
from simkit.hierarchy.parameters import Parameters, Population, labelled
from simkit.hierarchy.population import natural, readable, share_begun
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.hierarchy.structure import Structure
from simkit.hierarchy.world import FURTHEST_MEAN
from simkit.study.job import Job

type FitJob = Job[PopulationSimulator, Fitting[Any]]


class Quantity(NamedTuple):
    by_group: bool
    lowest: float  # no interval reaches down to this


def structure(job: FitJob) -> Structure:
    """That of the fit."""
    return structure_for(job.analysis.model, job.example(), job.analysis.settings)


def fitted_scale(job: FitJob) -> AnyScale:
    return job.analysis.task.scale(job.example(), job.analysis.settings)


def parameters(job: FitJob) -> Parameters:
    """Those of the fit, with its priors."""
    return job.analysis.parameters(
        likelihood_for(job.example(), job.analysis.settings), structure(job).layout
    )


def quantities(job: FitJob, begun_by: Iterable[int] = ()) -> dict[str, Quantity]:
    """All that a fit estimates: its parameters, and what follows from them."""
    model = job.analysis.model
    scale = fitted_scale(job)
    fitted = parameters(job)
    found = {
        name: Quantity(own.by_group, -np.inf if own.support == "real" else 0.0)
        for name, own in fitted.items()
    }
    usual = {effect.name: np.full(2, effect.mean.truth) for effect in model.all_effects}
    for unit, effect in model.units.items():
        extremes = usual | {effect.name: np.array([-FURTHEST_MEAN, FURTHEST_MEAN])}
        found[unit] = Quantity(by_group=True, lowest=model.in_units(extremes, scale)[unit].min())
    shares = [f"begun_by_{step}" for step in begun_by if model.onset]
    return found | dict.fromkeys(shares, Quantity(by_group=True, lowest=0.0))


def drawn(job: FitJob, records: xr.Dataset, begun_by: Iterable[int] = ()) -> Population:
    """Parameters and natural quantities, each as (replication, draw, group or 1)."""
    draws = records.draws.transpose("parameter", "replication", "draw", "group").values
    fitted = parameters(job)
    population = {
        str(name): x.astype(float) if fitted[name].by_group else x[..., :1].astype(float)
        for name, x in zip(records.parameter.values, draws, strict=True)
    }
    return population | readable(job.analysis.model, population, fitted_scale(job), begun_by)


def true(job: FitJob, numbers: Sequence[int], begun_by: Iterable[int] = ()) -> Population:
    """Whatever has a true value, each as (replication, group or 1)."""
    world = job.simulator.world
    scale = fitted_scale(job)
    order = sorted_cells(world.layout)
    each = [world.population(job.seed, int(number)) for number in numbers]
    population = {
        name: np.reshape([one[name][order] for one in each], (len(each), len(order)))
        for name in world.parameters
    }
    values = population | natural(world.model, population, world.scale, job.simulator.last_onset)
    values |= _shares(job, population, begun_by)
    fitted = parameters(job)
    # What a covariate accounts for is part of the SD and the consistency of a fit without it.
    left_out = (x for x in world.structure.slopes if x.parameter not in fitted)
    unlike = {
        f"{x.subject}_{end}"
        for x in left_out
        if population[x.parameter].any()
        for end in ("sd", "consistency")
    }
    for name, x in values.items():
        parameter = world.parameters.get(name)
        effect = parameter.effect if parameter else None
        if world.model.members and (effect or name) in world.model.of_members():
            x = np.where(population[world.model.members.share] > 0, x, np.nan)
        if parameter and not fitted.get(name, parameter).by_group:
            x = np.where(np.ptp(x, axis=1, keepdims=True) < ROUNDING, x[:, :1], np.nan)
        is_rescaled = effect and not job.simulator.same_scale(effect, scale)
        is_altered = name in unlike or (effect or name) in job.simulator.altered
        values[name] = x * np.nan if is_rescaled or is_altered else x
    return values


def pairs(job: FitJob, records: xr.Dataset) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each labelled quantity, draws as (replication, draw) and true values, or NaN."""
    groups = structure(job).layout.labels
    begun_by = job.analysis.asked_begun_by
    truths = labelled(true(job, list(records.replication.values), begun_by), groups)
    nothing = np.full(records.sizes["replication"], np.nan)
    return {
        name: (x, truths.get(name, nothing))
        for name, x in labelled(drawn(job, records, begun_by), groups).items()
    }


def _shares(job: FitJob, population: Population, begun_by: Iterable[int]) -> Population:
    """Someone who would begin only after the experiment is, within it, a non-learner."""
    world = job.simulator.world
    last = job.simulator.last_onset or np.inf
    steps: dict[str, float] = {f"begun_by_{step}": min(step, last) for step in begun_by}
    for model in (world.model, job.analysis.model):
        if model.share_of_learners:
            steps[model.share_of_learners] = last
    if world.model.onset:
        return {k: share_begun(world.model, population, world.scale, x) for k, x in steps.items()}
    nobody = np.zeros_like(next(iter(population.values())))
    return {} if world.model.learns else dict.fromkeys(steps, nobody)
