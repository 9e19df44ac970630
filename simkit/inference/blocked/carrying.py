"""Take effects and traits along with a move, each keeping its place in its Gaussian guess."""

import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.frames import Frame, Vector, posterior_frame, trait_frame
from simkit.inference.blocked.metropolis import Context, with_effects
from simkit.inference.sampled_model import Block, Position, applies


def keeping_places(
    context: Context, old: Position, new: Position, block: Block
) -> tuple[Position, Array]:
    """`new` with the block's effects carried from `old`, and each episode's log Jacobian."""
    pseudo = context.tuning.pseudo[block]
    problem = context.problem
    before, after = (posterior_frame(block, pseudo, one, problem) for one in (old, new))
    new = with_effects(new, block, after.values(before.place([old.effects[e] for e in block])))
    has = applies(context.model, block[0], old, problem)
    return new, jnp.where(has, carry_jacobian(before, after), 0)


def keeping_trait_places(
    context: Context, old: Position, new: Position, block: Block
) -> tuple[Position, Array]:
    """The same for the traits, with each person's log Jacobian and gain in log prior."""
    before, after = (traits_guess(context, one, block) for one in (old, new))
    values = after.values(before.place([old.trait[name] for name in block]))
    new, gain = with_traits(new, block, values)
    return new, gain + carry_jacobian(before, after)


def traits_guess(context: Context, position: Position, block: Block) -> Frame:
    has = applies(context.model, block[0], position, context.problem)
    return trait_frame(block, context.tuning.pseudo[block], has, position, context.problem)


def with_traits(position: Position, block: Block, values: Vector) -> tuple[Position, Array]:
    """And each person's gain in log prior."""
    named = computed_once(dict(zip(block, values, strict=True)))
    gain = sum(((position.trait[k] ** 2 - x**2) / 2 for k, x in named.items()), jnp.zeros(()))
    return position._replace(trait=position.trait | named), gain


def carry_jacobian(old: Frame, new: Frame) -> Array:
    return new.log_volume() - old.log_volume()
