"""Move the population's parameters, and take people along."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.carrying import keeping_places, keeping_trait_places
from simkit.inference.blocked.metropolis import (
    Context,
    State,
    accept,
    autoregress,
    evaluate,
)
from simkit.inference.sampled_model import (
    Block,
    Position,
    Problem,
    log_beta_on_logit,
    log_prior,
)

# Below this, float32 cannot tell people from their mean, and rounding can fling them far away.
MIN_SD = 2e-5
LONGEST_STEP = 1.7  # times the tuned one


def coordinates(block: Block, position: Any, xp: Any = jnp) -> Any:
    """What `carry` moves, on the last axis: means, SDs, shared parameters, consistencies.

    An SD enters as it is. Its logarithm or root would have a long tail near 0, where chains stick.
    """
    effects, shared = _kinds(block, position)
    single = [position.sd[name] for name in effects]
    single += [position.shared_logit[name] for name in shared]
    single += [position.consistency[name] for name in effects if name in position.consistency]
    return xp.concatenate([*(position.mean[name] for name in effects), xp.stack(single, -1)], -1)


def at_coordinates(
    block: Block, position: Position, problem: Problem, vector: Array
) -> tuple[Position, Array]:
    """The position with these coordinates, and their log prior."""
    effects, shared = _kinds(block, position)
    consistent = [name for name in effects if name in position.consistency]
    singles = len(block) + len(consistent)
    means = vector[:-singles].reshape(len(effects), -1) if effects else vector[:0]
    sds, logits, consistencies = jnp.split(vector[-singles:], [len(effects), len(block)])
    position = position._replace(
        mean=position.mean | dict(zip(effects, means, strict=True)),
        sd=position.sd | dict(zip(effects, sds, strict=True)),
        shared_logit=position.shared_logit | dict(zip(shared, logits, strict=True)),
        consistency=position.consistency | dict(zip(consistent, consistencies, strict=True)),
    )
    prior = log_prior(effects, position, problem)
    for name in effects:
        is_fine = resolvable(position.sd[name], problem.priors[f"{name}_sd"][0])
        prior = jnp.where(is_fine, prior, -jnp.inf)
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
        if free[0] in model.consistent:
            new, of_traits = keeping_trait_places(context, old, new, free)
            log_ratio += of_traits.sum()
        new, jacobian = keeping_places(context, old, new, free)
    proposal, by_person = evaluate(context, state, new, block)
    log_ratio += problem.total(by_person + jacobian).sum()
    return accept(context.noise, log_ratio, proposal, state)


def resolvable(sd: Array, prior_scale: Array) -> Array:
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
