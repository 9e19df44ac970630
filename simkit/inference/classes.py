"""The chance that an episode belongs to the class, given the person's trait.

    logit(chance) = (design . share_logit + bridge(trait)) / root(1 - consistency)

The bridge distribution (Wang & Louis 2003) is the one under which the average of that chance over
people is exactly logistic(design . share_logit). So the share keeps its meaning and its prior,
however consistent people are. The consistency is the trait's part of the liability's variance.
"""

from functools import reduce
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit.compute import arithmetic
from simkit.inference.sampled_model import Numbers, Position, Problem, log_beta_on_logit

# sin(pi x) = y (pi + ...) for y = x (1 - x), to six digits. XLA does not vectorise its sine.
SINE = (np.pi, 3.141677, 1.113635, 0.216663)
EDGE = 1e-6  # of a quantile


def bridge(quantile: Numbers, consistency: Numbers, xp: Any = jnp) -> Numbers:
    def sine(part: Numbers) -> Numbers:
        """Of pi root(1 - consistency) part, but for a factor that cancels."""
        rest = 1 - (1 - consistency) ** 0.5 * part
        y = (1 - consistency) ** 0.5 * part * rest
        return part * rest * reduce(lambda later, own: own + later * y, SINE[::-1])

    quantile = xp.clip(quantile, EDGE, 1 - EDGE)
    log = np.log if xp is np else arithmetic.log
    return log(sine(quantile) / sine(1 - quantile))


def steepness(share: str, position: Position) -> Numbers:
    """What a change of the share's logit does to one episode's."""
    if share not in position.consistency:
        return 1.0
    return (1 - position.consistency[share][..., None]) ** -0.5


def class_logit(share: str, position: Position, problem: Problem, xp: Any = jnp) -> Numbers:
    """Of each episode. Draws may lead the axes."""
    logit = problem.each(share, position.share_logit)
    if share not in position.trait:
        return logit
    assert problem.people
    own = bridge(position.trait[share], position.consistency[share][..., None], xp)
    return (logit + problem.people.each(own)) * steepness(share, position)


def share_priors(share: str, problem: Problem) -> tuple[Numbers, Numbers]:
    """For each coefficient: a Beta's shapes, and a Normal's location and precision.

    A share's logit has the first, and a slope the second. What does not apply is 0.
    """
    if problem.designs:
        return problem.priors[share], problem.priors[f"{share}_slopes"]
    every = np.ones(len(problem.groups), problem.groups.dtype)
    return problem.priors[share][:, None] * every, np.stack([0 * every] * 2)


def log_share_prior(share: str, logit: Array, problem: Problem) -> Array:
    """Unnormalised, and summed over the last axis."""
    shapes, (location, precision) = share_priors(share, problem)
    return (log_beta_on_logit(logit, shapes) - precision * (logit - location) ** 2 / 2).sum(-1)
