"""What the episodes' effects say of their population, with people's traits integrated out.

Arrays have the effects on their first axis.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from simkit.inference.sampled_model import Position, Problem, SampledModel, applies


class Residuals(NamedTuple):
    """Of the effects from their means. Without traits, each episode counts as a person."""

    has: Array  # (effect, episode)
    deviation: Array  # (effect, episode), and 0 where it has no such effect
    episodes: Array  # (effect, person): how many of each one's have it
    average: Array  # (effect, person)
    within: Array  # (effect,): the sum of squares around people's own averages

    def inflation(self, consistency: Array) -> Array:
        """The variance of a person's average, over what independent episodes would give."""
        return 1 + (self.episodes - 1) * consistency[:, None]

    def squares(self, consistency: Array) -> Array:
        """The quadratic form of their density, at an SD of 1."""
        between = self.episodes * self.average**2 / self.inflation(consistency)
        return self.within / (1 - consistency) + between.sum(-1)

    def log_determinant(self, consistency: Array) -> Array:
        each = jnp.log(self.inflation(consistency))
        return (each + (self.episodes - 1) * jnp.log1p(-consistency)[:, None]).sum(-1)


def residuals(model: SampledModel, position: Position, problem: Problem) -> Residuals:
    names = model.effects
    has = jnp.stack([applies(model, e, position, problem) & problem.present for e in names])
    deviation = jnp.stack([position.effects[e] - problem.each(e, position.mean[e]) for e in names])
    deviation = jnp.where(has, deviation, 0)
    if not problem.people:
        return Residuals(has, deviation, has, deviation, jnp.zeros(len(names)))
    count, total = problem.people.total(jnp.stack([has, deviation]))
    average = total / jnp.maximum(count, 1)
    within = jnp.where(has, deviation - problem.people.each(average), 0) ** 2
    return Residuals(has, deviation, count, average, within.sum(-1))


def consistencies(model: SampledModel, position: Position) -> Array:
    return jnp.stack([position.consistency.get(name, jnp.zeros(())) for name in model.effects])


def conditional_means(
    model: SampledModel, position: Position, problem: Problem, found: Residuals
) -> tuple[Array, Array]:
    """The coefficients given the effects are Gaussian: its precision, and its slope at them now."""
    names = model.effects
    design = jnp.where(found.has[:, None], jnp.stack([problem.design(e) for e in names]), 0)
    columns = jnp.concatenate([design, found.deviation[:, None]], 1)
    consistency = consistencies(model, position)
    if problem.people:
        # Taking off this much of each person's average leaves independent errors.
        part = 1 - jnp.sqrt((1 - consistency[:, None]) / found.inflation(consistency))
        off = problem.people.total(columns) * (part / jnp.maximum(found.episodes, 1))[:, None]
        columns = jnp.where(found.has[:, None], columns - problem.people.each(off), 0)
    variance = jnp.stack([position.sd[name] for name in names]) ** 2 * (1 - consistency)
    products = columns[:, :-1] @ columns.mT / variance[:, None, None]
    mean = jnp.stack([position.mean[name] for name in names])
    priors = jnp.stack([problem.priors[f"{name}_mean"] for name in names])
    location, scale = priors.reshape(len(names), 2, -1).swapaxes(0, 1)
    precision = products[..., :-1] + jnp.eye(mean.shape[1]) / scale[:, None] ** 2
    return precision, products[..., -1] + (location - mean) / scale**2
