"""What a study keeps of each Hebb fit."""

from typing import Any

import jax
import numpy as np
import xarray as xr

from simkit import compiling
from simkit.hebb.estimation import Fit
from simkit.hebb.summaries import bayes_factors, participants_table
from simkit.hebb.truth import World
from simkit.inference import chains
from simkit.inference.model import Model, Position, Problem, log_likelihood

RANKS = 100  # a true value falls into one of so many places among 99 thinned draws


def population_draws(fit: Fit) -> xr.Dataset:
    population, groups = fit.kept_population, np.array(fit.groups, object)
    draws = np.array(
        [np.broadcast_to(x, (len(x), len(groups))).T for x in population.values()], np.float32
    )
    record = xr.Dataset(
        {k: x for k, x in fit.convergence.items() if k != "draws"}
        | {"chain_length": fit.convergence["draws"]},
        {"parameter": np.array(list(population), object), "group": groups},
    )
    record["draws"] = (("parameter", "group", "draw"), draws)
    if len(groups) > 1:
        factors = np.full((len(population), len(groups), len(groups)), np.nan)
        for (group, reference), found in bayes_factors(fit).items():
            logs = [found.get(name, (np.nan,))[0] for name in population]
            factors[:, group, reference] = factors[:, reference, group] = logs
        record["log_bayes_factor"] = (("parameter", "group", "other"), factors)
    return record


def rank_draws(count: int) -> np.ndarray:
    """Which of the kept draws a true value is ranked among. They take the chains in turn."""
    steps = np.linspace(0, count // chains.CHAINS - 1, RANKS - 1).round().astype(int)
    return steps * chains.CHAINS + np.arange(RANKS - 1) % chains.CHAINS


def log_likelihoods(fit: Fit, population: dict[str, np.ndarray]) -> np.ndarray:
    """Of the data at the true effects, and then at the thinned draws."""
    draws = chains.thinned(fit.posterior.kept, np.r_[0, rank_draws(len(fit.member))])
    for name, values in draws.effects.items():
        values[0, : fit.people] = np.nan_to_num(fit.trials[f"true_{name}"].values)
    if fit.model.members:
        draws.member[0, : fit.people] = np.isfinite(
            fit.trials[f"true_{fit.model.members.effects[0].name}"]
        )
    for name, values in draws.shared_logit.items():
        values[0] = np.log(max(population[name][0], 1e-12) / (1 - population[name][0]))
    return np.asarray(
        compiling.call(_each_log_likelihood, fit.sampled, fit.problem, draws), float
    ).sum(-1)


def _each_log_likelihood(model: Model, problem: Problem, draws: Position) -> Any:
    return jax.lax.map(lambda position: log_likelihood(model, position, problem), draws)


def people(fit: Fit, world: World) -> xr.Dataset:
    """Each person's estimates beside their truth, with the draws already reduced."""
    table, trials = participants_table(fit), fit.trials
    learner = trials.true_learner.values
    if "true_onset_cycle" in trials:
        learner = learner & (trials.true_onset_cycle.values <= trials.cycle.values[-2])
    names = [
        name
        for name in fit.model.in_units(fit.effects, fit.scale) | fit.effects
        if f"true_{name}" in trials
    ]
    hidden = {name for name in world.model.of_members() if world.model.learns}
    true = [
        np.where(learner | (name not in hidden), trials[f"true_{name}"].values, np.nan)
        for name in names
    ]
    dims = ("effect", "participant")
    return xr.Dataset(
        {
            "p_learner": ("participant", table.p_learner.to_numpy()),
            "true_learner": ("participant", learner.astype(float)),
            "person_estimate": (dims, table[names].to_numpy(np.float32).T),
            "person_truth": (dims, np.array(true, np.float32)),
        },
        {"effect": np.array(names, object), "participant": trials.participant.values},
    )
