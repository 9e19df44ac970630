"""What the two samplers share: starting points, and draws that come in short segments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.special import expit

from simkit.compute.batching import Call, Steps
from simkit.inference.classes import share_priors
from simkit.inference.sampled_model import Numbers, Position, Problem, SampledModel

CHAINS = 4
# Chains run in two teams, which two cores can take at once. That costs one core a few percent,
# and results do not depend on the number of cores.
TEAM = 2  # chains
SEGMENT = 24  # draws of each chain in one compiled call


class Segment(NamedTuple):
    draws: Position  # (draw, chain, ...)
    p_member: Numbers  # (episode,), averaged over the segment
    divergences: Numbers


class Team(NamedTuple):
    tuned: Any
    state: Any  # (chain, ...)


def advanced(
    advance: Callable[..., Any],
    model: SampledModel,
    problem: Problem,
    teams: list[Team],
    rng: np.random.Generator,
    soon: Call | None = None,
) -> Steps[tuple[list[Team], Segment, Sequence[dict[str, np.ndarray]]]]:
    """One segment on, with the draws of all chains and each team's acceptance."""
    answers = yield Call(advance, model, [(problem, *team, new_key(rng)) for team in teams], soon)
    states, segments, acceptances = zip(*answers, strict=True)
    draws, p_member, divergences = zip(*segments, strict=True)
    segment = Segment(joined(draws, axis=1), sum(p_member) / len(teams), sum(divergences))
    teams = [Team(team.tuned, state) for team, state in zip(teams, states, strict=True)]
    return teams, segment, acceptances


def by_team(position: Position) -> list[Position]:
    return [thinned(position, slice(first, first + TEAM)) for first in range(0, CHAINS, TEAM)]


def starts(model: SampledModel, problem: Problem, rng: np.random.Generator) -> Position:
    """Starting points for the chains, spread over the bulk of the priors."""
    episodes = problem.groups.shape[1]

    def within_beta(a: Any, b: Any, *shape: int) -> Any:
        return np.log(a / b) + np.sqrt(1 / a + 1 / b).clip(max=1.5) * rng.uniform(-1.3, 1.3, shape)

    mean, sd, effects = {}, {}, {}
    for name in model.effects:
        location, scale = problem.priors[f"{name}_mean"]
        design = problem.design(name)
        mean[name] = location + np.minimum(scale, 2) * rng.uniform(-1, 1, (CHAINS, len(design)))
        sd[name] = min(problem.priors[f"{name}_sd"][0], 2) * rng.uniform(0.3, 1.3, CHAINS)
        deviation = sd[name][:, None] * rng.normal(size=(CHAINS, episodes))
        effects[name] = mean[name] @ design + deviation
        if problem.sessions and name in model.session_effects:
            effects[name] = problem.sessions.like_first(effects[name])
    share = np.zeros((CHAINS, len(problem.design(model.share))))
    if model.share:
        shapes, (location, precision) = share_priors(model.share, problem)
        is_slope = precision > 0
        share = within_beta(*(shapes + is_slope), *share.shape)
        share = np.where(is_slope, location + share / 2 / np.sqrt(np.maximum(precision, 1)), share)
    shared = {name: within_beta(*problem.priors[name], CHAINS) for name in model.shared}
    member = rng.uniform(size=(CHAINS, episodes)) < (0.5 if model.share else 1)
    trait, consistency = {}, {}
    for name in model.consistent:
        assert problem.people
        draw = rng.uniform if name == model.share else rng.normal
        trait[name] = draw(size=(CHAINS, problem.people.filled.shape[1]))
        consistency[name] = expit(within_beta(*problem.priors[f"{name}_consistency"], CHAINS))
    position = Position(effects, member, mean, sd, share, shared, trait, consistency)
    floats = jax.tree.map(lambda x: np.asarray(x, problem.groups.dtype), position)
    return floats._replace(member=member)


def new_key(rng: np.random.Generator) -> Any:
    return rng.integers(2**32, size=2, dtype=np.uint32)


def as_key(key: Array) -> Array:
    """On a CPU, Philox takes half the time of JAX's default generator."""
    return jax.random.wrap_key_data(key, impl="philox4x32")


def segment_keys(key: Array) -> Array:
    return jax.random.split(as_key(key), (SEGMENT, TEAM))


def joined(trees: Sequence[Any], axis: int = 0) -> Any:
    return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis), *trees)


def pooled(draws: Any) -> Any:
    """Merge the draw and chain axes."""
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), draws)


def by_chain(pooled: np.ndarray) -> np.ndarray:
    """Pooled draws as (chain, draw, ...)."""
    return pooled.reshape(-1, CHAINS, *pooled.shape[1:]).swapaxes(0, 1)


def thinned(draws: Any, index: Any) -> Any:
    return jax.tree.map(lambda x: x[index], draws)


def population(model: SampledModel, draws: Position) -> dict[str, Any]:
    """Population parameters as they are sampled, with a last axis of coefficients or of 1."""

    def proportion(logit: Any) -> Any:
        return 1 / (1 + np.exp(-np.asarray(logit, float)))

    named = {model.share: proportion(draws.share_logit)} if model.share else {}
    named |= {name: proportion(draws.shared_logit[name])[..., None] for name in model.shared}
    named |= {f"{name}_mean": np.asarray(draws.mean[name], float) for name in model.effects}
    named |= {f"{name}_sd": np.asarray(draws.sd[name], float)[..., None] for name in model.effects}
    for name in model.consistent:
        named[f"{name}_consistency"] = np.asarray(draws.consistency[name], float)[..., None]
    return named
