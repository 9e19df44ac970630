"""Moves of everyone's effects and class. Given the population, each person accepts alone."""

import jax
import jax.numpy as jnp
from jax import Array

from simkit.inference.blocked.frames import Frame, posterior_frame
from simkit.inference.blocked.metropolis import (
    Context,
    State,
    accept,
    autoregress,
    choose,
    evaluate,
    pick,
    with_effects,
)
from simkit.inference.sampled_model import (
    Block,
    Position,
    applies,
    log_beta_on_logit,
    log_population,
)

FROM_POPULATION = 0.2  # the share of jumps drawn from the population, which reach every mode
SHARE_LATTICE = 12


def walk(
    context: Context, state: State, step: Array, block: Block, *, with_anchor: bool = False
) -> tuple[State, Array]:
    """Step within each person's Gaussian guess."""
    position, noise = state.position, context.noise
    people = len(position.member)
    correction = jnp.zeros(people)
    if block:
        frame = posterior_frame(block, context.tuning.pseudo[block], position, context.problem)
        places = []
        for place in frame.place([position.effects[name] for name in block]):
            proposed, reverse = autoregress(place, noise.normal(people), step)
            places.append(proposed)
            correction += reverse
        position = with_effects(position, block, frame.values(places))
    anchor_step = (noise.normal(people), step) if with_anchor else None
    proposal, log_ratio = evaluate(context, state, position, block, anchor_step)
    state, probability = accept(noise, log_ratio + correction, proposal, state)
    # Only people who have these effects tell warm-up anything about the step.
    has = applies(context.model, block[0], position) if block else True
    return state, jnp.where(has, probability, jnp.nan)


def jump(context: Context, state: State, block: Block) -> tuple[State, Array]:
    """Propose a block afresh, which crosses between modes."""
    position = _draw_afresh(context, state.position, block)
    proposal, log_ratio = evaluate(context, state, position, block)
    log_ratio += jump_density(context, state.position, block)
    log_ratio -= jump_density(context, position, block)
    return accept(context.noise, log_ratio, proposal, state)


def reclassify(context: Context, state: State) -> tuple[State, Array]:
    """Update the share with the class summed out, then everyone's class.

    Non-members get member effects from the jump proposal, which serves as a pseudo-prior (Carlin
    & Chib 1995). Returns each person's probability of membership.
    """
    model, problem, old = context.model, context.problem, state.position
    fresh = old
    for block in model.whole_member_blocks:
        fresh = _draw_afresh(context, fresh, block)
    state = state._replace(position=choose(old.member, old, fresh))
    flipped = state.position._replace(member=~old.member)
    other, log_ratio = evaluate(context, state, flipped, None)
    evidence = jnp.where(old.member, -log_ratio, log_ratio)
    evidence += log_population(model.member_effects, flipped, problem)
    for block in model.whole_member_blocks:
        evidence -= jump_density(context, flipped, block)
    # An alternative that cannot be evaluated is not taken.
    evidence = jnp.where(jnp.isnan(evidence), jnp.where(old.member, jnp.inf, -jnp.inf), evidence)

    share_logit = _draw_share(context, old.share_logit, evidence)
    probability = jax.nn.sigmoid(evidence + problem.each(share_logit))
    member = context.noise.uniform(*probability.shape) < probability
    state = choose(member == old.member, state, other)
    return state._replace(position=state.position._replace(share_logit=share_logit)), probability


def _draw_share(context: Context, logit: Array, evidence: Array) -> Array:
    """Gibbs on a randomly placed lattice through the current value."""
    problem = context.problem
    noise = context.noise
    groups = len(logit)
    assert context.model.share
    spacing = context.tuning.share_scale * 1.5 * 0.1 ** noise.uniform(groups)
    current = jnp.floor(SHARE_LATTICE * noise.uniform(groups))
    lattice = logit + spacing * (jnp.arange(SHARE_LATTICE)[:, None] - current)
    either = problem.each(jax.nn.sigmoid(lattice)) * jax.nn.sigmoid(evidence)
    either += problem.each(jax.nn.sigmoid(-lattice)) * jax.nn.sigmoid(-evidence)
    density = problem.total(jnp.log(either))
    density += log_beta_on_logit(lattice, problem.priors[context.model.share])
    return logit + spacing * (pick(noise, density) - current)


def _draw_afresh(context: Context, position: Position, block: Block) -> Position:
    people = len(position.member)
    place = [context.noise.normal(people) for _ in block]
    broad = [
        context.problem.each(position.mean[name]) + position.sd[name] * z
        for name, z in zip(block, place, strict=True)
    ]
    from_population = context.noise.uniform(people) < FROM_POPULATION
    values = choose(from_population, broad, _fitted(context, position, block).values(place))
    return with_effects(position, block, values)


def _fitted(context: Context, position: Position, block: Block) -> Frame:
    return posterior_frame(block, context.tuning.wide[block], position, context.problem)


def jump_density(context: Context, position: Position, block: Block) -> Array:
    broad = log_population(block, position, context.problem)
    fitted = _fitted(context, position, block).log_density(
        [position.effects[name] for name in block]
    )
    return jnp.logaddexp(jnp.log(FROM_POPULATION) + broad, jnp.log1p(-FROM_POPULATION) + fitted)
