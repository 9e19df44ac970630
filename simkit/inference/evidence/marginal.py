"""The marginal likelihood of a fitted model."""

from typing import Any, NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import logit, logsumexp, softmax

from simkit.inference import chains
from simkit.inference.evidence.integrals import Integrator, inner_error
from simkit.inference.priors import Beta, HalfNormal, Normal, Prior, log_density
from simkit.inference.sampled_model import Position, Problem, SampledModel

IMPORTANCE_BATCHES = 12


class Marginal(NamedTuple):
    log_likelihood: float
    error: float
    pareto_k: float


def marginal_likelihood(
    model: SampledModel,
    problem: Problem,
    integrator: Integrator,
    draws: Position,
    rng: np.random.Generator,
) -> Marginal:
    """Importance sampling of the population, from a heavy-tailed fit to its posterior."""
    population = chains.population(model, draws)
    priors = _priors(model, problem)
    vectors = np.concatenate([priors[name].flattened(x) for name, x in population.items()], -1)
    proposal = stats.multivariate_t(vectors.mean(0), np.cov(vectors.T), df=6, seed=rng)
    splits = np.cumsum([x.shape[-1] for x in population.values()])[:-1]
    log_weights, relatives = [], []
    for _ in range(IMPORTANCE_BATCHES):
        drawn = proposal.rvs(len(vectors))
        parts = zip(population, np.split(drawn, splits, -1), strict=True)
        values, slopes = zip(*(priors[name].restored(x) for name, x in parts), strict=True)
        named, slope = dict(zip(population, values, strict=True)), np.concatenate(slopes, -1)
        inside: Any = (slope > 0).all(-1)
        for name in model.shared:
            low, high = integrator.shared_range
            inside &= (named[name][:, 0] > low) & (named[name][:, 0] < high)
        named = {k: np.where(inside[:, None], x, population[k]) for k, x in named.items()}
        log_likelihood, relative = integrator.at(_position(model, draws, named))
        log_weight = log_likelihood.sum(-1) + log_density(named, priors)
        log_weight += np.log(np.abs(slope)).sum(-1) - proposal.logpdf(drawn)
        log_weights.append(np.where(inside, log_weight, -np.inf))
        relatives.append(relative.astype(np.float32))
    log_weight = np.concatenate(log_weights)
    weight = softmax(log_weight)
    outer = np.sqrt(len(weight)) * weight.std()
    inner = inner_error(np.concatenate(relatives, 1), weight[:, None])
    return Marginal(
        float(logsumexp(log_weight) - np.log(len(weight))),
        float(np.hypot(outer, inner)),
        float(array_stats.pareto_khat(weight[None], tail="right", r_eff=1.0)),
    )


def _position(model: SampledModel, like: Position, named: dict[str, np.ndarray]) -> Position:
    dtype = like.share_logit.dtype
    return like._replace(
        mean={name: named[f"{name}_mean"].astype(dtype) for name in model.effects},
        sd={name: named[f"{name}_sd"][:, 0].astype(dtype) for name in model.effects},
        share_logit=logit(named[model.share]).astype(dtype) if model.share else like.share_logit,
        shared_logit={name: logit(named[name][:, 0]).astype(dtype) for name in model.shared},
    )


def _priors(model: SampledModel, problem: Problem) -> dict[str, Prior]:
    families: dict[str, type[Prior]] = dict.fromkeys(problem.priors, Beta)
    for effect in model.effects:
        families |= {f"{effect}_mean": Normal, f"{effect}_sd": HalfNormal}
    return {name: families[name](*map(float, x)) for name, x in problem.priors.items()}
