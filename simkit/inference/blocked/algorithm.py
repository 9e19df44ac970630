"""The blocked sampler, as a BlackJAX algorithm: one step is one sweep over its moves."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from blackjax.base import SamplingAlgorithm
from jax import Array

from simkit.inference.blocked import centred_move, person_moves, population_moves, ridge_move
from simkit.inference.blocked.metropolis import Context, State, Tuning
from simkit.inference.blocked.noise import Noise, with_noise
from simkit.inference.sampled_model import Block, Position, Problem, SampledModel, term_value

ROUNDS, CARRIES = 3, 5


class Info(NamedTuple):
    acceptance: dict[str, Array]  # by move that has a step size
    p_member: Array  # (episode,)


class Move(NamedTuple):
    name: str
    run: Callable[..., tuple[State, Array]]
    step: Literal["each episode", "each person", "one"] | None = None  # sizes that warm-up tunes


class Stage(NamedTuple):
    moves: list[Move]
    times: int = 1


RECLASSIFY = Move("reclassify", person_moves.reclassify)


def stages(model: SampledModel) -> list[Stage]:
    """The moves of one sweep, in order."""
    first, *others = model.common_blocks or ((),)
    opening = [_walk(first, with_anchor=bool(model.anchor)), *[_jump(first)] * (len(first) > 1)]
    classes = [RECLASSIFY] if model.share else []
    common = [*_each_of(others), *_shifts(model, model.common_blocks)]
    slow = [*_each_of(model.member_blocks), *_shifts(model, model.whole_member_blocks)]
    slow += [Move("leap", person_moves.leap)] * bool(model.stand_in)
    slow += [*_slides(model), Move("centred", centred_move.centred)]
    # A stand-in is usually so small that only a carry frees its population from a narrow SD.
    narrow = [(model.stand_in.effect,)] if model.stand_in else []
    slow += [_carry(block) for block in model.population_blocks if block not in narrow]
    last = [Stage([_carry(block)], CARRIES) for block in narrow]
    if not model.consistent:
        return [Stage([*opening, *classes, *common, *slow]), *last]
    # With traits, the effects that everyone has mix several times faster than all the rest.
    return [Stage([*opening, *common]), Stage([*classes, *slow], ROUNDS), *last]


def sweep(model: SampledModel) -> list[Move]:
    return [move for stage in stages(model) for move in stage.moves]


def _each_of(blocks: Iterable[Block]) -> list[Move]:
    """For a single effect, a jump does all that a walk would."""
    return [x for block in blocks for x in (_jump(block), *[_walk(block)] * (len(block) > 1))]


def _walk(block: Block, *, with_anchor: bool = False) -> Move:
    run = partial(person_moves.walk, block=block, with_anchor=with_anchor)
    return Move(f"walk {' '.join(block)}", run, "each episode")


def _jump(block: Block) -> Move:
    return Move(f"jump {' '.join(block)}", partial(person_moves.jump, block=block))


def _shifts(model: SampledModel, blocks: Iterable[Block]) -> list[Move]:
    return [
        Move(f"shift {' '.join(block)}", partial(person_moves.shift, block=block), "each person")
        for block in blocks
        if block[0] in model.consistent
    ]


def _slides(model: SampledModel) -> list[Move]:
    return [
        Move(f"slide {ridge.effect}", partial(ridge_move.slide, ridge=ridge))
        for ridge in model.ridges
        if not set(ridge.effects) & set(model.session_effects)
    ]


def _carry(block: Block) -> Move:
    return Move(f"carry {' '.join(block)}", partial(population_moves.carry, block=block), "one")


def init(position: Position, model: SampledModel, problem: Problem) -> State:
    return State(position, tuple(term_value(term, position, problem) for term in model.terms))


def build_kernel(
    model: SampledModel, moves: list[Move] | None = None
) -> Callable[[Array, State, Problem, Tuning], tuple[State, Info]]:
    def kernel(
        rng_key: Array, state: State, problem: Problem, tuning: Tuning
    ) -> tuple[State, Info]:
        def once(moves: list[Move], state: State, key: Array) -> tuple[State, dict[str, Array]]:
            def run(noise: Noise) -> tuple[State, dict[str, Array]]:
                return _through(moves, Context(model, problem, tuning, noise), state)

            return with_noise(key, run)

        found: dict[str, Array] = {}
        for number, (own, times) in enumerate([Stage(moves)] if moves else stages(model)):
            key = jax.random.fold_in(rng_key, number) if number else rng_key
            if times == 1:
                state, last = once(own, state, key)
            else:
                state, each = jax.lax.scan(partial(once, own), state, jax.random.split(key, times))
                last = {name: x[-1] for name, x in each.items()}
            found |= last
        p_member = found.pop(RECLASSIFY.name, jnp.ones(state.position.member.shape))
        return state, Info(found, p_member)

    return kernel


def _through(moves: list[Move], context: Context, state: State) -> tuple[State, dict[str, Array]]:
    """And the probabilities that `Info` keeps, by move."""
    found = {}
    for move in moves:
        step = (context.tuning.steps[move.name],) if move.step else ()
        state, probability = move.run(context, state, *step)
        if move.step or move == RECLASSIFY:
            found[move.name] = probability
    return state, found


def as_top_level_api(model: SampledModel, problem: Problem, tuning: Tuning) -> SamplingAlgorithm:
    kernel = build_kernel(model)
    return SamplingAlgorithm(
        lambda position, rng_key=None: init(position, model, problem),
        lambda rng_key, state: kernel(rng_key, state, problem, tuning),
    )
