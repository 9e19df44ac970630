"""The Bayes factor that a mixture's class has any members, from the fit of that mixture alone."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import stats
from scipy.special import expit, logit, logsumexp

from simkit.compute import compiling
from simkit.compute.arithmetic import computed_once
from simkit.inference.classes import class_logit, share_priors, steepness
from simkit.inference.sampled_model import (
    Position,
    Problem,
    SampledModel,
    centre_of,
    episode_sd,
    log_likelihood,
)

SHARES = 24  # nodes of the integral over the share
TINY = 1e-300


def log_ratios_of_nobody(
    model: SampledModel, problem: Problem, kept: Position, rng: np.random.Generator
) -> np.ndarray:
    """For each draw and group, the share's density at 0 given everyone's effects, over its prior's.

    Classes are summed out. The mean of these ratios is the Savage-Dickey Bayes factor for nobody.
    The share's first coefficients must be the groups' own.
    """
    effects = dict(kept.effects)
    for name in model.member_effects:  # given the class, a non-member's are the population's
        noise = rng.standard_normal(kept.member.shape, problem.groups.dtype)
        fresh = centre_of(name, kept, problem) + episode_sd(name, kept)[:, None] * noise
        effects[name] = np.where(kept.member, effects[name], fresh)
    gain = np.asarray(compiling.call(_gain, model, problem, kept._replace(effects=effects)), float)
    gain = np.where(problem.present, gain, 0)
    assert model.share
    prior = stats.beta(*share_priors(model.share, problem)[0][:, 0])
    nodes, weights = np.polynomial.legendre.leggauss(SHARES)
    # Cubed, the nodes crowd towards 0, where the integrand of a large sample has its mass.
    place = (nodes + 1) / 2
    shares = prior.ppf(place**3)
    weights = 1.5 * place**2 * weights
    top = np.maximum(gain, 0)
    inside, outside = np.exp(gain - top), np.exp(-top)
    groups = np.asarray(problem.groups, float).T
    chances = _chances(model.share, problem, kept, shares) if problem.designs else shares
    by_share = [(np.log(x * inside + (1 - x) * outside) + top) @ groups for x in chances]
    return -logsumexp(by_share, 0, weights[:, None, None])


def _chances(share: str, problem: Problem, kept: Position, shares: np.ndarray) -> Iterator[Any]:
    """Each episode's chance of membership, were its group's share each of these in turn."""
    slopes = kept.share_logit * (np.arange(kept.share_logit.shape[1]) >= len(problem.groups))
    offset = class_logit(share, kept._replace(share_logit=slopes), problem, np).astype(float)
    for own in logit(shares):
        yield expit(offset + own * steepness(share, kept)).clip(TINY, 1 - 1e-15)


def _gain(model: SampledModel, problem: Problem, draws: Position) -> Any:
    """Each person's log-likelihood as a member, less that as a non-member."""

    def at(position: Position) -> Any:
        everyone = jnp.ones_like(position.member)
        inside, outside = (
            log_likelihood(model, position._replace(member=member), problem)
            for member in (everyone, ~everyone)
        )
        return inside - outside

    return jax.lax.map(lambda position: at(computed_once(position)), draws)
