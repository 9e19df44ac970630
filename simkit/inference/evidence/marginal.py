"""The marginal likelihood of a fitted model."""

from typing import Any, NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import expit, logit, logsumexp, softmax

from simkit.inference import chains
from simkit.inference.classes import share_priors
from simkit.inference.evidence.integrals import Integrator, inner_error
from simkit.inference.priors import Beta, HalfNormal, Normal, Prior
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
    if model.share:  # as it is sampled, until the priors say which coefficients are shares
        population[model.share] = draws.share_logit.astype(float)
    splits = np.cumsum([x.shape[-1] for x in population.values()])[:-1]
    priors = _priors(model, problem, population)
    is_logit = np.array([name == model.share and isinstance(x, Beta) for name, x in priors])
    posterior = np.concatenate(list(population.values()), -1)
    posterior = np.where(is_logit, expit(posterior), posterior)
    vectors = np.stack([x.flattened(posterior[:, i]) for i, (_, x) in enumerate(priors)], -1)
    proposal = stats.multivariate_t(vectors.mean(0), np.cov(vectors.T), df=6, seed=rng)
    log_weights, relatives = [], []
    for _ in range(IMPORTANCE_BATCHES):
        drawn = proposal.rvs(len(vectors))
        values, slope = np.stack([x.restored(drawn[:, i]) for i, (_, x) in enumerate(priors)], -1)
        inside: Any = (slope > 0).all(-1)
        for i in (i for i, (name, _) in enumerate(priors) if name in model.shared):
            low, high = integrator.shared_range
            inside &= (values[:, i] > low) & (values[:, i] < high)
        values = np.where(inside[:, None], values, posterior)
        log_weight = sum(x.distribution.logpdf(values[:, i]) for i, (_, x) in enumerate(priors))
        values[:, is_logit] = logit(values[:, is_logit])
        named = dict(zip(population, np.split(values, splits, -1), strict=True))
        log_likelihood, relative = integrator.at(_position(model, draws, named))
        log_weight += log_likelihood.sum(-1)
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
        share_logit=named[model.share].astype(dtype) if model.share else like.share_logit,
        shared_logit={name: logit(named[name][:, 0]).astype(dtype) for name in model.shared},
    )


def _priors(
    model: SampledModel, problem: Problem, population: dict[str, np.ndarray]
) -> list[tuple[str, Prior]]:
    """For each coordinate, its parameter's name and its prior."""
    families: dict[str, type[Prior]] = dict.fromkeys(model.shared, Beta)
    for effect in model.effects:
        families |= {f"{effect}_mean": Normal, f"{effect}_sd": HalfNormal}
    found: list[tuple[str, Prior]] = []
    for name, values in population.items():
        if name == model.share:
            for a, b, location, precision in np.vstack(share_priors(name, problem)).T.tolist():
                found.append((name, Normal(location, precision**-0.5) if precision else Beta(a, b)))
        else:
            numbers = problem.priors[name].T * np.ones((values.shape[-1], 1))
            found += [(name, families[name](*own)) for own in numbers.tolist()]
    return found
