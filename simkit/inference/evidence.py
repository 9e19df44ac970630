"""How well a fitted model predicts a new person, and its marginal likelihood."""

from typing import Any, NamedTuple

import jax
import numpy as np
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import betaln, logit, logsumexp, softmax

from simkit import compiling
from simkit.inference import chains, priors
from simkit.inference.integrals import Integrator, inner_error
from simkit.inference.model import Model, Position, Problem
from simkit.inference.population_moves import conditional_means

IMPORTANCE_BATCHES = 12


class LeaveOneOut(NamedTuple):
    elpd: np.ndarray  # (person,)
    pareto_k: np.ndarray
    reliable: np.ndarray
    effective_parameters: float
    inner_error: float  # from the importance points
    outer_error: float  # from the posterior draws


class Marginal(NamedTuple):
    log_likelihood: float
    error: float
    pareto_k: float


def every_other(kept: Position) -> Position:
    """Half of the kept draws, with all chains still interleaved."""
    index = np.arange(len(kept.member)).reshape(-1, chains.CHAINS)[::2].ravel()
    return chains.thinned(kept, index)


def leave_one_out(integrator: Integrator, draws: Position) -> LeaveOneOut:
    """Pareto-smoothed importance sampling over people (Vehtari, Gelman & Gabry 2017)."""
    log_likelihood, relative = integrator.at(draws)
    by_chain = log_likelihood.reshape(-1, chains.CHAINS, log_likelihood.shape[-1]).T
    elpd, pareto_k, effective = array_stats.loo(by_chain)
    weight = softmax(-log_likelihood, axis=0)
    return LeaveOneOut(
        elpd,
        pareto_k,
        pareto_k < min(1 - 1 / np.log10(len(weight)), 0.7),
        float(effective.sum()),
        inner_error(relative, weight),
        float(np.sqrt(len(weight)) * weight.sum(1).std()),
    )


def marginal_likelihood(
    model: Model,
    problem: Problem,
    integrator: Integrator,
    draws: Position,
    rng: np.random.Generator,
) -> Marginal:
    """Importance sampling of the population, from a heavy-tailed fit to its posterior."""
    population = chains.population(model, draws)
    # Square roots of SDs and arcsines of proportions stay near Normal at their bounds.
    vectors = np.concatenate([_flattened(name, x) for name, x in population.items()], -1)
    proposal = stats.multivariate_t(vectors.mean(0), np.cov(vectors.T), df=6, seed=rng)
    splits = np.cumsum([x.shape[-1] for x in population.values()])[:-1]
    log_weights, relatives = [], []
    for _ in range(IMPORTANCE_BATCHES):
        drawn = proposal.rvs(len(vectors))
        parts = zip(population, np.split(drawn, splits, -1), strict=True)
        values, slopes = zip(*(_restored(name, x) for name, x in parts), strict=True)
        named, slope = dict(zip(population, values, strict=True)), np.concatenate(slopes, -1)
        inside: Any = (slope > 0).all(-1)
        for name in model.shared:
            low, high = integrator.shared_range
            inside &= (named[name][:, 0] > low) & (named[name][:, 0] < high)
        named = {k: np.where(inside[:, None], x, population[k]) for k, x in named.items()}
        log_likelihood, relative = integrator.at(_position(model, draws, named))
        log_weight = log_likelihood.sum(-1) + priors.log_density(named, problem.priors)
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


def savage_dickey(
    model: Model, problem: Problem, kept: Position, first: int, second: int
) -> dict[str, tuple[float, float]]:
    """For each mean and the share, the log Bayes factor that two groups differ, and its error.

    The posterior density of no difference is the average over draws of its conditional density,
    on the scale that is sampled: logits, for the share.
    """
    centre, scale = map(np.asarray, compiling.call(_conditional_means, model, kept, problem))
    gap, spread = (
        centre[..., first] - centre[..., second],
        np.hypot(scale[..., first], scale[..., second]),
    )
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
    factors = {}
    for name, log_ratio in log_ratios.items():
        average = logsumexp(log_ratio) - np.log(len(log_ratio))
        stretches = [part.mean() for part in np.array_split(np.exp(log_ratio - average), 20)]
        factors[name] = float(-average), float(stats.sem(stretches))
    return factors


def _conditional_means(model: Model, kept: Position, problem: Problem) -> Any:
    return jax.vmap(lambda position: conditional_means(model, position, problem))(kept)


def _flattened(name: str, x: np.ndarray) -> np.ndarray:
    if name.endswith("_mean"):
        return x
    return np.sqrt(x) if name.endswith("_sd") else np.arcsin(np.sqrt(x))


def _restored(name: str, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `_flattened` and its slope, which is negative outside the range."""
    if name.endswith("_mean"):
        return x, np.ones_like(x)
    if name.endswith("_sd"):
        return x**2, 2 * x
    return np.sin(x) ** 2, np.where((x > 0) & (x < np.pi / 2), np.sin(2 * x), -1)


def _position(model: Model, like: Position, named: dict[str, np.ndarray]) -> Position:
    dtype = like.share_logit.dtype
    return like._replace(
        mean={name: named[f"{name}_mean"].astype(dtype) for name in model.effects},
        sd={name: named[f"{name}_sd"][:, 0].astype(dtype) for name in model.effects},
        share_logit=logit(named[model.share]).astype(dtype) if model.share else like.share_logit,
        shared_logit={name: logit(named[name][:, 0]).astype(dtype) for name in model.shared},
    )
