"""The blocked sampler, as a BlackJAX algorithm: one step is one sweep over its moves."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import jax.numpy as jnp
from blackjax.base import SamplingAlgorithm
from jax import Array

from simkit.inference.blocked import centred_move, person_moves, population_moves, ridge_move
from simkit.inference.blocked.metropolis import Context, State, Tuning
from simkit.inference.blocked.noise import Noise, with_noise
from simkit.inference.sampled_model import Block, Position, Problem, SampledModel, term_value


class Info(NamedTuple):
    acceptance: dict[str, Array]  # by move that has a step size
    p_member: Array  # (episode,)


class Move(NamedTuple):
    name: str
    run: Callable[..., tuple[State, Array]]
    step: Literal["each episode", "each person", "one"] | None = (
        None  # the step sizes that warm-up tunes
    )


def sweep(model: SampledModel) -> list[Move]:
    """The moves of one sweep, in order."""

    def walk(block: Block, *, with_anchor: bool = False) -> Move:
        run = partial(person_moves.walk, block=block, with_anchor=with_anchor)
        return Move(f"walk {' '.join(block)}", run, "each episode")

    def jump(block: Block) -> Move:
        return Move(f"jump {' '.join(block)}", partial(person_moves.jump, block=block))

    def shift(block: Block) -> Move:
        run = partial(person_moves.shift, block=block)
        return Move(f"shift {' '.join(block)}", run, "each person")

    def carry(block: Block) -> Move:
        return Move(f"carry {' '.join(block)}", partial(population_moves.carry, block=block), "one")

    first, *others = model.common_blocks or ((),)
    moves = [walk(first, with_anchor=bool(model.anchor))]
    if len(first) > 1:
        moves.append(jump(first))
    if model.share:
        moves.append(Move("reclassify", person_moves.reclassify))
    for block in (*others, *model.member_blocks):
        moves += [jump(block), walk(block)] if len(block) > 1 else [jump(block)]
    whole = (*model.common_blocks, *model.whole_member_blocks)
    moves += [shift(block) for block in whole if block[0] in model.consistent]
    if model.ridge and not {model.ridge.effect, model.ridge.partner} & set(model.session_effects):
        moves.append(Move("slide", ridge_move.slide))
    moves.append(Move("centred", centred_move.centred))
    moves += [carry(block) for block in model.population_blocks]
    return moves


def init(position: Position, model: SampledModel, problem: Problem) -> State:
    return State(position, tuple(term_value(term, position, problem) for term in model.terms))


def build_kernel(
    model: SampledModel, moves: list[Move] | None = None
) -> Callable[[Array, State, Problem, Tuning], tuple[State, Info]]:
    def kernel(
        rng_key: Array, state: State, problem: Problem, tuning: Tuning
    ) -> tuple[State, Info]:
        def run(noise: Noise) -> tuple[State, Info]:
            context = Context(model, problem, tuning, noise)
            current = state
            info = Info({}, jnp.ones(state.position.member.shape))
            for move in moves or sweep(model):
                if move.step:
                    step = tuning.steps[move.name]
                    current, info.acceptance[move.name] = move.run(context, current, step)
                else:
                    current, probability = move.run(context, current)
                    if move.name == "reclassify":
                        info = info._replace(p_member=probability)
            return current, info

        return with_noise(rng_key, run)

    return kernel


def as_top_level_api(model: SampledModel, problem: Problem, tuning: Tuning) -> SamplingAlgorithm:
    kernel = build_kernel(model)
    return SamplingAlgorithm(
        lambda position, rng_key=None: init(position, model, problem),
        lambda rng_key, state: kernel(rng_key, state, problem, tuning),
    )
