"""The likelihood of all of a person's episodes together, at each posterior draw of the population.

It is found by importance sampling within importance sampling: over the person's traits, and for
each of those over each session's effects, with classes summed out. The draw's own traits and
effects are among the points. That makes the reciprocal of the estimate unbiased (Andrieu, Doucet &
Holenstein 2010), and it is the reciprocal that leaving a person out needs.
"""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import logsumexp

from simkit.compute import compiling
from simkit.compute.arithmetic import computed_once
from simkit.inference import chains
from simkit.inference.blocked.frames import Frame, posterior_frame
from simkit.inference.blocked.metropolis import choose, with_effects
from simkit.inference.blocked.noise import Noise, with_noise
from simkit.inference.classes import class_logit
from simkit.inference.evidence.integrals import Integrals, guesses
from simkit.inference.sampled_model import (
    Block,
    Position,
    Problem,
    SampledModel,
    log_likelihood,
    log_population,
)

POINTS_FOR_A_TRAIT = 256  # of those asked for, which are spread over all draws
INNER = 8  # points for each session, at each value of the traits
WIDENING = 1.3  # of the variance of the guess at the traits
LOOSE_SHARE = 0.25


def episode_integrals(
    model: SampledModel,
    problem: Problem,
    kept: Position,
    draws: Position,
    points: int,
    rng: np.random.Generator,
) -> Integrals:
    assert problem.people
    everyone = np.ones_like(kept.member)
    found: dict[str, Any] = {"traits": _trait_guess(model, kept)}
    if model.session_effects:
        found["session"] = guesses(model, problem, kept, model.session_effects, everyone)[:2]
    for member in _classes(model):
        if block := _own_effects(model, member):
            found[str(member)] = guesses(model, problem, kept, block, kept.member == member)[:2]
    outer = math.ceil(points / POINTS_FOR_A_TRAIT)
    keys = np.array([chains.new_key(rng) for _ in draws.member])
    each = compiling.call(_log_weights, (model, outer), problem, found, draws, keys)
    log_weight = np.asarray(each, float)[..., problem.people.filled[0]].swapaxes(0, 1)
    log_mean = logsumexp(log_weight, 0, 1 / outer)
    return Integrals(log_mean, np.exp(log_weight[1:] - log_mean))


def _classes(model: SampledModel) -> tuple[bool, ...]:
    return (True, False) if model.share else (True,)


def _own_effects(model: SampledModel, member: bool) -> Block:
    left_out = model.session_effects + (() if member else model.member_effects)
    return tuple(name for name in model.effects if name not in left_out)


def _normal_traits(model: SampledModel) -> Block:
    return tuple(name for name in model.consistent if name != model.share)


def _trait_guess(model: SampledModel, kept: Position) -> Frame:
    values = np.stack([kept.trait[name] for name in _normal_traits(model)]).T.astype(float)
    mean = values.mean(1, keepdims=True)
    covariance = WIDENING * (values - mean).mT @ (values - mean) / values.shape[1]
    root = np.linalg.cholesky(np.linalg.inv(covariance)).transpose(1, 2, 0)
    frame: Any = (mean[:, 0].T, root, 0 * mean[:, 0].T, 1 / np.diagonal(root).T)
    return Frame(*(x.astype(kept.share_logit.dtype) for x in frame))


def _log_weights(
    static: tuple[SampledModel, int], problem: Problem, found: Any, draws: Position, keys: Array
) -> Array:
    """(draw, outer point, person). The first outer point holds the draw's own values."""
    model, outer = static

    def of_draw(inputs: tuple[Position, Array]) -> Array:
        draw, key = inputs
        keys = jax.random.split(chains.as_key(key), outer)

        def of_point(point: tuple[Array, Array]) -> Array:
            return with_noise(point[0], partial(_outer, model, problem, found, draw, point[1]))

        return jax.lax.map(of_point, (keys, jnp.arange(outer) == 0))

    return jax.lax.map(of_draw, (draws, keys))


def _outer(
    model: SampledModel, problem: Problem, found: Any, draw: Position, keep: Array, noise: Noise
) -> Array:
    assert problem.people
    people = problem.people.filled.shape[1]
    episodes = len(draw.member)
    names, guess = _normal_traits(model), found["traits"]
    fresh = dict(zip(names, guess.values([noise.normal(people) for _ in names]), strict=True))
    fresh |= {name: noise.uniform(people) for name in draw.trait if name == model.share}
    position = draw._replace(trait=choose(keep, draw.trait, fresh))
    traits = [position.trait[name] for name in names]
    log_weight = -sum(z**2 for z in traits) / 2 - guess.log_density(traits)

    shape = (INNER, 1 + len(_classes(model)))
    inner = jax.vmap(partial(_inner, model, problem, found, position))(
        keep & (jnp.arange(INNER) == 0),
        noise.normal(INNER, sum(map(len, _blocks(model))), episodes),
        noise.uniform(*shape, episodes),
    )
    if problem.sessions:  # the first episode stands for its session
        inner = problem.sessions.each(problem.sessions.total(inner))
    by_episode = jax.nn.logsumexp(inner, 0) - math.log(INNER)
    if problem.sessions:
        by_episode = jnp.where(problem.sessions.is_first, by_episode, 0)
    return log_weight + problem.people.total(by_episode)


def _blocks(model: SampledModel) -> list[Block]:
    return [model.session_effects, *(_own_effects(model, member) for member in _classes(model))]


def _inner(
    model: SampledModel,
    problem: Problem,
    found: Any,
    position: Position,
    keep: Array,
    normal: Array,
    uniform: Array,
) -> Array:
    """Each episode's log weight at one point."""
    rows, choices = iter(normal), iter(uniform)

    def drawn(at: Position, block: Block, name: str, keep: Array) -> tuple[Position, Array]:
        """And the population's density over the proposal's."""
        is_loose = next(choices) < LOOSE_SHARE
        if not block:
            return at, jnp.zeros(len(at.member))
        close, loose = (computed_once(posterior_frame(block, x, at, problem)) for x in found[name])
        place = [next(rows) for _ in block]
        values = choose(is_loose, loose.values(place), close.values(place))
        values = choose(keep, [at.effects[e] for e in block], values)
        proposal = jnp.logaddexp(
            math.log(LOOSE_SHARE) + loose.log_density(values),
            math.log(1 - LOOSE_SHARE) + close.log_density(values),
        )
        at = with_effects(at, block, values)
        return at, log_population(block, at, problem) - proposal

    shared, of_session = drawn(position, model.session_effects, "session", keep)
    if problem.sessions:
        values = [problem.sessions.like_first(shared.effects[e]) for e in model.session_effects]
        shared = with_effects(shared, model.session_effects, values)
        of_session = jnp.where(problem.sessions.is_first, of_session, 0)
    by_class = []
    for member in _classes(model):
        block = _own_effects(model, member)
        is_own = position.member == member
        at, weight = drawn(shared, block, str(member), keep & is_own)
        weight += log_likelihood(model, at._replace(member=jnp.full_like(is_own, member)), problem)
        if model.share:
            logit = class_logit(model.share, position, problem)
            weight += jax.nn.log_sigmoid(logit if member else -logit)
        by_class.append(jnp.where(jnp.isnan(weight), -jnp.inf, weight))
    return of_session + jax.nn.logsumexp(jnp.stack(by_class), 0)
