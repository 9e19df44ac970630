"""Moves of the population's parameters."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.frames import Frame, posterior_frame
from simkit.inference.blocked.metropolis import (
    Context,
    State,
    accept,
    autoregress,
    evaluate,
    with_effects,
)
from simkit.inference.sampled_model import (
    Block,
    Position,
    Problem,
    SampledModel,
    applies,
    log_beta_on_logit,
    log_prior,
)

# Below this, float32 cannot tell people from their mean, and rounding can fling them far away.
MIN_SD = 2e-5
LONGEST_STEP = 1.7  # times the tuned one


def centred(context: Context, state: State) -> tuple[State, Array]:
    """Update every SD and mean with everyone's effects held still."""
    model, problem, noise = context.model, context.problem, context.noise
    position, names = state.position, context.model.effects
    has = jnp.stack([applies(model, name, position) & problem.present for name in names])
    deviation = jnp.stack([position.effects[e] - problem.each(position.mean[e]) for e in names])
    count, squares = has.sum(-1), jnp.where(has, deviation**2, 0).sum(-1)
    prior_scale = jnp.stack([problem.priors[f"{name}_sd"][0] for name in names])
    prior_variance = prior_scale**2

    def density(log_sd: Array) -> Array:
        variance = jnp.exp(2 * log_sd)
        value = (1 - count) * log_sd - squares / variance / 2 - variance / prior_variance / 2
        return jnp.where(_resolvable(jnp.exp(log_sd), prior_scale), value, -jnp.inf)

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


def conditional_means(
    model: SampledModel, position: Position, problem: Problem
) -> tuple[Array, Array]:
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
    """What `carry` moves, as a vector on the last axis: means, SDs, then shared parameters.

    An SD enters as it is. Its logarithm or root would have a long tail near 0, where chains stick.
    """
    effects, shared = _kinds(block, position)
    single = [position.sd[name] for name in effects]
    single += [position.shared_logit[name] for name in shared]
    return xp.concatenate([*(position.mean[name] for name in effects), xp.stack(single, -1)], -1)


def at_coordinates(
    block: Block, position: Position, problem: Problem, vector: Array
) -> tuple[Position, Array]:
    """The position with these coordinates, and their log prior."""
    effects, shared = _kinds(block, position)
    means = vector[: -len(block)].reshape(len(effects), len(problem.groups))
    sds, logits = jnp.split(vector[-len(block) :], [len(effects)])
    position = position._replace(
        mean=position.mean | dict(zip(effects, means, strict=True)),
        sd=position.sd | dict(zip(effects, sds, strict=True)),
        shared_logit=position.shared_logit | dict(zip(shared, logits, strict=True)),
    )
    prior = log_prior(effects, position, problem)
    for name in effects:
        resolvable = _resolvable(position.sd[name], problem.priors[f"{name}_sd"][0])
        prior = jnp.where(resolvable, prior, -jnp.inf)
    for name in shared:
        prior += log_beta_on_logit(position.shared_logit[name], problem.priors[name])
    return position, prior


def carry(context: Context, state: State, step: Array, block: Block) -> tuple[State, Array]:
    """Move a block's population, and with it each person, as far as their data allow.

    Everyone keeps their standardised place in Normal(population) x pseudo-likelihood, so people
    whose data say little follow the population and those whose data say much stay put.
    """
    model, problem, old = context.model, context.problem, state.position
    current = computed_once(coordinates(block, old))
    vector, log_ratio = _propose(context, current, step, block)
    new, prior = at_coordinates(block, old, problem, vector)
    log_ratio += prior - at_coordinates(block, old, problem, current)[1]

    jacobian = jnp.zeros(())
    free = tuple(name for name in block if name in model.free_effects)
    if free:  # `evaluate` carries the anchored effect
        pseudo = context.tuning.pseudo[free]
        before, after = (posterior_frame(free, pseudo, p, problem) for p in (old, new))
        new = with_effects(new, free, after.values(before.place([old.effects[e] for e in free])))
        jacobian = jnp.where(applies(model, free[0], old), carry_jacobian(before, after), 0)
    proposal, by_person = evaluate(context, state, new, block)
    log_ratio += problem.total(by_person + jacobian).sum()
    return accept(context.noise, log_ratio, proposal, state)


def carry_jacobian(old: Frame, new: Frame) -> Array:
    return new.log_volume() - old.log_volume()


def _resolvable(sd: Array, prior_scale: Array) -> Array:
    return sd > MIN_SD * jnp.minimum(prior_scale, 1)


def _kinds(block: Block, position: Position) -> tuple[Block, Block]:
    effects = tuple(name for name in block if name in position.mean)
    return effects, block[len(effects) :]


def _propose(context: Context, current: Array, step: Array, block: Block) -> tuple[Array, Array]:
    spread = context.tuning.spreads[block]
    noise = context.noise
    # The best step varies over the posterior, so it is drawn anew each time. Past a right angle
    # it aims at the far side of the centre, which mixes faster than an independent proposal.
    step = step * LONGEST_STEP * jnp.sqrt(noise.uniform())
    place, reverse = autoregress(spread.place(current), noise.normal(len(current)), step)
    return computed_once(spread.vector(place)), reverse.sum()
