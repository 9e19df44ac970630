"""Moves of everyone's effects and class. Given the population, people are independent."""

from functools import partial, reduce

import jax
import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.carrying import keeping_places, traits_guess, with_traits
from simkit.inference.blocked.frames import Frame, Vector, posterior_frame
from simkit.inference.blocked.metropolis import (
    Context,
    State,
    accept,
    accept_together,
    autoregress,
    choose,
    evaluate,
    with_effects,
)
from simkit.inference.blocked.share_move import draw_share
from simkit.inference.classes import class_logit
from simkit.inference.sampled_model import (
    Block,
    Position,
    centre_of,
    episode_sd,
    log_population,
)

FROM_POPULATION = 0.2  # the share of jumps drawn from the population, which reach every mode


def walk(
    context: Context, state: State, step: Array, block: Block, *, with_anchor: bool = False
) -> tuple[State, Array]:
    """Step within each episode's Gaussian guess."""
    position, noise = state.position, context.noise
    people = len(position.member)
    correction = jnp.zeros(people)
    if block:
        frame = posterior_frame(block, context.tuning.pseudo[block], position, context.problem)
        places = frame.place([position.effects[name] for name in block])
        places, correction = _stepped(context, places, step)
        position = with_effects(position, block, frame.values(places))
    anchor_step = (noise.normal(people), step) if with_anchor else None
    proposal, log_ratio = evaluate(context, state, position, block, anchor_step)
    state, probability = _accept_each(context, block, log_ratio, correction, proposal, state)
    # Only episodes that have these effects tell warm-up anything about the step.
    has = position.member if set(block) & set(context.model.member_effects) else True
    return state, jnp.where(has, probability, jnp.nan)


def shift(context: Context, state: State, step: Array, block: Block) -> tuple[State, Array]:
    """Step within the Gaussian guess at each person's traits, and take their episodes along."""
    old, people = state.position, context.problem.people
    assert people
    frame = traits_guess(context, old, block)
    places, reverse = _stepped(context, frame.place([old.trait[name] for name in block]), step)
    new, of_traits = with_traits(old, block, frame.values(places))
    new, _ = keeping_places(context, old, new, block)  # the frames only move, and keep their size
    proposal, log_ratio = evaluate(context, state, new, block)
    log_ratio = people.total(log_ratio) + of_traits + reverse
    return accept_together(context.noise, people, log_ratio, proposal, state)


def _stepped(context: Context, places: Vector, step: Array) -> tuple[Vector, Array]:
    moved = [autoregress(place, context.noise.normal(len(place)), step) for place in places]
    return [place for place, _ in moved], sum((reverse for _, reverse in moved), jnp.zeros(()))


def _accept_each(
    context: Context, block: Block, log_ratio: Array, correction: Array, new: State, old: State
) -> tuple[State, Array]:
    """Each episode accepts alone, or else each session, whose first episode made the proposal."""
    if not set(block) & set(context.model.session_effects):
        return accept(context.noise, log_ratio + correction, new, old)
    sessions = context.problem.sessions
    assert sessions
    summed = sessions.total(log_ratio + jnp.where(sessions.is_first, correction, 0))
    state, probability = accept_together(context.noise, sessions, summed, new, old)
    return state, sessions.each(probability)


def jump(context: Context, state: State, block: Block) -> tuple[State, Array]:
    """Propose a block afresh, which crosses between modes."""
    position = _draw_afresh(context, state.position, block)
    proposal, log_ratio = evaluate(context, state, position, block)
    correction = jump_density(context, state.position, block)
    correction -= jump_density(context, position, block)
    return _accept_each(context, block, log_ratio, correction, proposal, state)


def leap(context: Context, state: State) -> tuple[State, Array]:
    """Propose the stand-in and all member effects afresh: as usual, or with it doing their work."""
    model, problem, noise, old = context.model, context.problem, context.noise, state.position
    assert model.stand_in
    name, people = model.stand_in.effect, len(old.member)
    blocks, moved = ((name,), *model.whole_member_blocks), (name, *model.member_effects)
    centre, scale = computed_once(model.stand_in.guess(problem.observations))
    usual = reduce(partial(_draw_afresh, context), blocks, old)
    values = [centre + scale * noise.normal(people)]
    values += [_in_population(context, old, x, noise.normal(people)) for x in model.member_effects]
    new = choose(noise.uniform(people) < 0.5, usual, with_effects(old, moved, values))

    def proposed(at: Position) -> Array:
        guessed = guess_density(at.effects[name], centre, scale)
        guessed += log_population(model.member_effects, at, problem)
        return jnp.logaddexp(guessed, sum(jump_density(context, at, block) for block in blocks))

    proposal, log_ratio = evaluate(context, state, new, moved)
    log_ratio = jnp.where(old.member, log_ratio + proposed(old) - proposed(new), -jnp.inf)
    return accept(noise, log_ratio, proposal, state)


def guess_density(value: Array, centre: Array, scale: Array) -> Array:
    """The logarithm of a Normal one, without the factor of 2 pi."""
    return -(((value - centre) / scale) ** 2) / 2 - jnp.log(scale)


def reclassify(context: Context, state: State) -> tuple[State, Array]:
    """Update the share with the class summed out, then everyone's class.

    Non-members get member effects from the jump proposal, which serves as a pseudo-prior (Carlin
    & Chib 1995). Returns each episode's probability of membership.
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

    assert model.share
    new = draw_share(context, old, evidence)
    probability = jax.nn.sigmoid(evidence + class_logit(model.share, new, problem))
    member = context.noise.uniform(*probability.shape) < probability
    state = choose(member == old.member, state, other)
    new = new._replace(effects=state.position.effects, member=state.position.member)
    return state._replace(position=new), probability


def _draw_afresh(context: Context, position: Position, block: Block) -> Position:
    people = len(position.member)
    place = [context.noise.normal(people) for _ in block]
    broad = [_in_population(context, position, *own) for own in zip(block, place, strict=True)]
    from_population = context.noise.uniform(people) < FROM_POPULATION
    values = choose(from_population, broad, _fitted(context, position, block).values(place))
    return with_effects(position, block, values)


def _in_population(context: Context, position: Position, name: str, z: Array) -> Array:
    return centre_of(name, position, context.problem) + episode_sd(name, position) * z


def _fitted(context: Context, position: Position, block: Block) -> Frame:
    return posterior_frame(block, context.tuning.wide[block], position, context.problem)


def jump_density(context: Context, position: Position, block: Block) -> Array:
    broad = log_population(block, position, context.problem)
    fitted = _fitted(context, position, block).log_density(
        [position.effects[name] for name in block]
    )
    return jnp.logaddexp(jnp.log(FROM_POPULATION) + broad, jnp.log1p(-FROM_POPULATION) + fitted)
