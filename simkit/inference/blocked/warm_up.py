"""Warm up and run the blocked sampler's chains."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit.compute.batching import Call, Steps
from simkit.inference import chains
from simkit.inference.blocked import algorithm, tuning
from simkit.inference.blocked.metropolis import State, Tuning
from simkit.inference.chains import Segment, Team
from simkit.inference.diagnostics import split_rhat
from simkit.inference.sampled_model import Position, Problem, SampledModel

MAX_DRAWS = 40_000  # of each chain: about 20 times the usual length
WINDOWS = (1, 1, 2, 4)  # in segments
EXTRA_WINDOWS = (8, 16, 32, 64)  # taken while the chains still disagree
FOR_DESIGNS = 1  # of those is always taken, as there are many more coefficients to learn about
SETTLED_RHAT = 1.15
TUNING_STRIDE = 3


def warm_up(
    model: SampledModel, problem: Problem, rng: np.random.Generator, windows: int | None = None
) -> Steps[list[Team]]:
    """It takes at most so many `windows`."""
    position = chains.starts(model, problem, rng)
    tuned = tuning.first_tuning(model, problem, position)
    teams = [Team(tuned, own) for own in chains.by_team(position)]
    unmoved = chains.joined([chains.thinned(position, None)] * (chains.SEGMENT // TUNING_STRIDE))
    soon: Call | None = _scoring(model, problem, unmoved)
    for number, length in enumerate((WINDOWS + EXTRA_WINDOWS)[:windows], 1):
        draws, scores = [], []
        for _ in range(length):
            teams, segment, acceptances = yield from chains.advanced(
                advance, model, problem, _with_tuning(teams, tuned), rng, soon
            )
            soon = None
            tuned = tuning.adapt_steps(tuned, chains.pooled(chains.joined(acceptances, axis=1)))
            draws.append(chains.thinned(segment.draws, slice(None, None, TUNING_STRIDE)))
            scores += yield _scoring(model, problem, draws[-1])
        window = chains.joined(draws)
        tuned = tuning.retune(model, problem, tuned, chains.pooled(window), chains.joined(scores))
        if number >= len(WINDOWS) + (FOR_DESIGNS if problem.designs else 0):
            population = np.concatenate(list(chains.population(model, window).values()), -1)
            if split_rhat(population.T).max() < SETTLED_RHAT:
                break
    return _with_tuning(teams, jax.device_put(tuned))


def _with_tuning(teams: list[Team], tuned: Tuning) -> list[Team]:
    return [team._replace(tuned=tuned) for team in teams]


def _scoring(model: SampledModel, problem: Problem, draws: Position) -> Call:
    """In two halves, one for each of two cores."""
    middle = len(draws.member) // 2
    halves = [chains.pooled(chains.thinned(draws, x)) for x in (slice(middle), slice(middle, None))]
    return Call(tuning.scores, model, [(problem, half) for half in halves])


def advance(
    model: SampledModel, problem: Problem, tuned: Tuning, position: Position, key: Array
) -> tuple[Position, Segment, dict[str, Array]]:
    sampler = algorithm.as_top_level_api(model, problem, tuned)

    def sweep(state: State, keys: Array) -> tuple[State, Any]:
        state, info = jax.vmap(sampler.step)(keys, state)
        return state, (state.position, info)

    state = jax.vmap(sampler.init)(position)
    draws: Any
    info: Any
    state, (draws, info) = jax.lax.scan(sweep, state, chains.segment_keys(key))
    segment = Segment(draws, info.p_member.mean((0, 1)), jnp.zeros((), int))
    return state.position, segment, info.acceptance
