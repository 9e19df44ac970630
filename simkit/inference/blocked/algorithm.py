"""The blocked sampler, as a BlackJAX algorithm: one step is one sweep over its moves."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
from blackjax.base import SamplingAlgorithm
from jax import Array

from simkit.inference.blocked.metropolis import Context, State, Tuning
from simkit.inference.blocked.noise import Noise, Pools, counted, drawn
from simkit.inference.blocked.schedule import RECLASSIFY, Move, Stage, whole_sweep
from simkit.inference.sampled_model import Position, Problem, SampledModel, term_value

type Probabilities = dict[str, Array]  # those that `Info` keeps, by move


class Info(NamedTuple):
    acceptance: dict[str, Array]  # by move that has a step size
    p_member: Array  # (episode,)


def init(position: Position, model: SampledModel, problem: Problem) -> State:
    return State(position, tuple(term_value(term, position, problem) for term in model.terms))


def build_kernel(
    model: SampledModel, moves: list[Move] | None = None
) -> Callable[[Array, State, Problem, Tuning], tuple[State, Info]]:
    whole = Stage(moves) if moves else whole_sweep(model)

    def kernel(
        rng_key: Array, state: State, problem: Problem, tuning: Tuning
    ) -> tuple[State, Info]:
        @cache
        def needed_by(move: Move) -> Counter[str]:
            return counted(lambda noise: _made(move, Context(model, problem, tuning, noise), state))

        context = Context(model, problem, tuning, drawn(rng_key, _needed(whole, needed_by)))
        new, found = _through(whole, context, state, needed_by)
        p_member = found.pop(RECLASSIFY.name, jnp.ones(new.position.member.shape))
        return new, Info(found, p_member)

    return kernel


def _needed(stage: Stage, needed_by: Callable[[Move], Counter[str]]) -> Counter[str]:
    """The random numbers for one round of it."""
    total: Counter[str] = Counter()
    for part in stage.parts:
        if isinstance(part, Move):
            total += needed_by(part)
        else:
            total += Counter({k: part.times * n for k, n in _needed(part, needed_by).items()})
    return total


def _through(
    stage: Stage, context: Context, state: State, needed_by: Callable[[Move], Counter[str]]
) -> tuple[State, Probabilities]:
    """One round of it."""
    found: Probabilities = {}
    for part in stage.parts:
        if isinstance(part, Move):
            state, last = _made(part, context, state)
        else:
            state, last = _repeated(part, context, state, needed_by)
        found |= last
    return state, found


def _repeated(
    stage: Stage, context: Context, state: State, needed_by: Callable[[Move], Counter[str]]
) -> tuple[State, Probabilities]:
    def once(state: State, pools: Pools) -> tuple[State, Probabilities]:
        return _through(stage, context._replace(noise=Noise(pools)), state, needed_by)

    pools = context.noise.for_rounds(stage.times, _needed(stage, needed_by))
    state, each = jax.lax.scan(once, state, pools)
    return state, {name: x[-1] for name, x in each.items()}


def _made(move: Move, context: Context, state: State) -> tuple[State, Probabilities]:
    step = (context.tuning.steps[move.name],) if move.step else ()
    state, probability = move.run(context, state, *step)
    return state, {move.name: probability} if move.step or move == RECLASSIFY else {}


def as_top_level_api(model: SampledModel, problem: Problem, tuning: Tuning) -> SamplingAlgorithm:
    kernel = build_kernel(model)
    return SamplingAlgorithm(
        lambda position, rng_key=None: init(position, model, problem),
        lambda rng_key, state: kernel(rng_key, state, problem, tuning),
    )
