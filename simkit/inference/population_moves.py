"""Moves of the population's parameters."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from simkit.inference.frames import Frame, posterior_frame
from simkit.inference.metropolis import (
    Context,
    State,
    accept,
    autoregress,
    evaluate,
    with_effects,
)
from simkit.inference.model import (
    Block,
    Model,
    Position,
    Problem,
    applies,
    log_beta_on_logit,
    log_prior,
)


def centred(context: Context, state: State) -> tuple[State, Array]:
    """Update every SD and mean with everyone's effects held still."""
    model, problem, noise = context.model, context.problem, context.noise
    position, names = state.position, context.model.effects
    has = jnp.stack([applies(model, name, position) & problem.present for name in names])
    deviation = jnp.stack([position.effects[e] - problem.each(position.mean[e]) for e in names])
    count, squares = has.sum(-1), jnp.where(has, deviation**2, 0).sum(-1)
    prior_variance = jnp.stack([problem.priors[f"{name}_sd"][0] for name in names]) ** 2

    def density(log_sd: Array) -> Array:
        variance = jnp.exp(2 * log_sd)
        return (1 - count) * log_sd - squares / variance / 2 - variance / prior_variance / 2

    # Propose from a Laplace approximation to that density.
    root = jnp.sqrt((count - 1) ** 2 + 4 * squares / prior_variance)
    mode = jnp.where(
        count > 1, 2 * squares / (root + count - 1), prior_variance * (root + 1 - count) / 2
    )
    centre, scale = jnp.log(mode) / 2, (2 * squares / mode + 2 * mode / prior_variance) ** -0.5
    sd = jnp.stack([position.sd[name] for name in names])
    place, reverse = autoregress(
        (jnp.log(sd) - centre) / scale, noise.normal(len(names)), jnp.asarray(jnp.pi / 2)
    )
    proposal = centre + scale * place
    log_ratio = density(proposal) - density(jnp.log(sd)) + reverse
    sd, probability = accept(noise, log_ratio, jnp.exp(proposal), sd)

    position = position._replace(sd=dict(zip(names, sd, strict=True)))
    centre, scale = conditional_means(model, position, problem)
    mean = centre + scale * noise.normal(*centre.shape)
    position = position._replace(mean=dict(zip(names, mean, strict=True)))
    return state._replace(position=position), probability


def conditional_means(model: Model, position: Position, problem: Problem) -> tuple[Array, Array]:
    """The centre and scale of each mean given all else, as (effect, group)."""
    names = model.effects
    has = jnp.stack([applies(model, name, position) for name in names])
    effects = jnp.stack([position.effects[name] for name in names])
    variance = jnp.stack([position.sd[name] for name in names])[:, None] ** 2
    location, scale = jnp.stack([problem.priors[f"{name}_mean"] for name in names]).T[..., None]
    precision = problem.total(has) / variance + scale**-2
    pull = problem.total(jnp.where(has, effects, 0)) / variance + location / scale**2
    return pull / precision, precision**-0.5


def coordinates(block: Block, position: Any, xp: Any = jnp) -> Any:
    """What `carry` or `walk_shared` moves, as a vector on the last axis.

    An SD enters as its square root, which is near Normal even where the SD may be 0.
    """
    if block[0] in position.shared_logit:
        return xp.stack([position.shared_logit[name] for name in block], -1)
    roots = [xp.sqrt(position.sd[name])[..., None] for name in block]
    return xp.concatenate([position.mean[name] for name in block] + roots, -1)


def at_coordinates(block: Block, position: Position, vector: Array) -> Position:
    means, roots = vector[: -len(block)].reshape(len(block), -1), vector[-len(block) :]
    return position._replace(
        mean=position.mean | dict(zip(block, means, strict=True)),
        sd=position.sd | dict(zip(block, roots**2, strict=True)),
    )


def log_prior_of_coordinates(
    block: Block, position: Position, problem: Problem, vector: Array
) -> Array:
    return log_prior(block, position, problem) + root_jacobian(vector[-len(block) :])


def carry(context: Context, state: State, step: Array, block: Block) -> tuple[State, Array]:
    """Move a block's means and SDs, and with them each person, as far as their data allow.

    Everyone keeps their standardised place in Normal(population) x pseudo-likelihood, so people
    whose data say little follow the population and those whose data say much stay put.
    """
    model, problem, old = context.model, context.problem, state.position
    vector, log_ratio = _propose(context, old, step, block)
    new = at_coordinates(block, old, vector)
    log_ratio += log_prior_of_coordinates(block, new, problem, vector)
    log_ratio -= log_prior_of_coordinates(block, old, problem, coordinates(block, old))

    jacobian = jnp.zeros(())
    if block in model.free_blocks:  # `evaluate` carries the anchored effect
        frames = [
            posterior_frame(block, context.tuning.pseudo[block], p, problem) for p in (old, new)
        ]
        place = frames[0].place([old.effects[name] for name in block])
        new = with_effects(new, block, frames[1].values(place))
        jacobian = jnp.where(applies(model, block[0], old), carry_jacobian(*frames), 0)
    proposal, by_person = evaluate(context, state, new, block)
    log_ratio += problem.total(by_person + jacobian).sum()
    return accept(context.noise, log_ratio, proposal, state)


def carry_jacobian(old: Frame, new: Frame) -> Array:
    return new.log_volume() - old.log_volume()


def root_jacobian(roots: Array) -> Array:
    """For SD = root ** 2. A negative root gives NaN, which rejects the move."""
    return jnp.log(roots).sum()


def walk_shared(context: Context, state: State, step: Array) -> tuple[State, Array]:
    """Move the parameters that everyone has in common."""
    problem, names, old = context.problem, context.model.shared, state.position
    vector, log_ratio = _propose(context, old, step, names)
    new = old._replace(shared_logit=dict(zip(names, vector, strict=True)))
    for name in names:
        log_ratio += log_beta_on_logit(new.shared_logit[name], problem.priors[name])
        log_ratio -= log_beta_on_logit(old.shared_logit[name], problem.priors[name])
    proposal, by_person = evaluate(context, state, new, None)
    return accept(context.noise, log_ratio + problem.total(by_person).sum(), proposal, state)


def _propose(
    context: Context, position: Position, step: Array, block: Block
) -> tuple[Array, Array]:
    spread, noise = context.tuning.spreads[block], context.noise
    place = spread.place(coordinates(block, position))
    # The best step varies over the posterior, so it is drawn anew each time.
    step = jnp.minimum(step * 1.5 * noise.uniform() ** 0.75, jnp.pi / 2)
    place, reverse = autoregress(place, noise.normal(len(place)), step)
    return spread.vector(place), reverse.sum()
