"""Bayes factors for a difference between two groups."""

from typing import Any

import jax
import numpy as np
from scipy import stats
from scipy.special import betaln, logsumexp

from simkit.compute import compiling
from simkit.inference.blocked.population_moves import conditional_means
from simkit.inference.sampled_model import Position, Problem, SampledModel

STRETCHES = 20  # of the chains, whose spread gives the Monte Carlo error


def savage_dickey(
    model: SampledModel, problem: Problem, kept: Position, first: int, second: int
) -> dict[str, tuple[float, float]]:
    """For each mean and the share, the log Bayes factor that two groups differ, and its error.

    The posterior density of no difference is the average over draws of its conditional density,
    on the scale that is sampled: logits, for the share.
    """
    centre, scale = map(np.asarray, compiling.call(_conditional_means, model, kept, problem))
    gap = centre[..., first] - centre[..., second]
    spread = np.hypot(scale[..., first], scale[..., second])
    log_ratios = {
        f"{name}_mean": stats.norm.logpdf(gap[:, i].astype(float), scale=spread[:, i])
        - stats.norm.logpdf(0, scale=np.sqrt(2) * problem.priors[f"{name}_mean"][1])
        for i, name in enumerate(model.effects)
    }
    if model.share:
        a, b = np.asarray(problem.priors[model.share], float)
        groups = np.asarray(problem.groups, float)[[first, second]].T
        members, others = a + kept.member @ groups, b + ~kept.member @ groups
        posterior = betaln(members.sum(1), others.sum(1)) - betaln(members, others).sum(1)
        log_ratios[model.share] = posterior - betaln(2 * a, 2 * b) + 2 * betaln(a, b)
    return {name: log_bayes_factor(log_ratio) for name, log_ratio in log_ratios.items()}


def log_bayes_factor(log_ratio: np.ndarray) -> tuple[float, float]:
    """Against a point, with its error, from each draw's density there over the prior's."""
    average = logsumexp(log_ratio) - np.log(len(log_ratio))
    stretches = [part.mean() for part in np.array_split(np.exp(log_ratio - average), STRETCHES)]
    return float(-average), float(stats.sem(stretches))


def _conditional_means(model: SampledModel, kept: Position, problem: Problem) -> Any:
    return jax.vmap(lambda position: conditional_means(model, position, problem))(kept)
