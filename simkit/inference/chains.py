"""What the two samplers share: starting points, and draws that come in short segments."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from simkit.inference.sampled_model import Position, Problem, SampledModel

CHAINS = 4
SEGMENT = 24  # draws of each chain in one compiled call


class Segment(NamedTuple):
    draws: Position  # (draw, chain, ...)
    p_member: Array  # (person,), averaged over the segment
    divergences: Array


def starts(model: SampledModel, problem: Problem, rng: np.random.Generator) -> Position:
    """Starting points for the chains, spread over the bulk of the priors."""
    groups, people = problem.groups.shape

    def within_beta(name: str, *shape: int) -> Any:
        a, b = problem.priors[name]
        return np.log(a / b) + np.sqrt(1 / a + 1 / b).clip(max=1.5) * rng.uniform(-1.3, 1.3, shape)

    mean, sd, effects = {}, {}, {}
    for name in model.effects:
        location, scale = problem.priors[f"{name}_mean"]
        mean[name] = location + np.minimum(scale, 2) * rng.uniform(-1, 1, (CHAINS, groups))
        sd[name] = min(problem.priors[f"{name}_sd"][0], 2) * rng.uniform(0.3, 1.3, CHAINS)
        deviation = sd[name][:, None] * rng.normal(size=(CHAINS, people))
        effects[name] = mean[name] @ problem.groups + deviation
    share = within_beta(model.share, CHAINS, groups) if model.share else np.zeros((CHAINS, groups))
    shared = {name: within_beta(name, CHAINS) for name in model.shared}
    member = rng.uniform(size=(CHAINS, people)) < (0.5 if model.share else 1)
    position = Position(effects, member, mean, sd, share, shared)
    floats = jax.tree.map(lambda x: np.asarray(x, problem.groups.dtype), position)
    return floats._replace(member=member)


def new_key(rng: np.random.Generator) -> Any:
    return rng.integers(2**32, size=2, dtype=np.uint32)


def segment_keys(key: Array) -> Array:
    return jax.random.split(jax.random.wrap_key_data(key, impl="threefry2x32"), (SEGMENT, CHAINS))


def joined(trees: list[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *trees)


def pooled(draws: Any) -> Any:
    """Merge the draw and chain axes."""
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), draws)


def thinned(draws: Any, index: Any) -> Any:
    return jax.tree.map(lambda x: x[index], draws)


def population(model: SampledModel, draws: Position) -> dict[str, Any]:
    """Population parameters by name, each with a last axis of the groups or of length 1."""

    def proportion(logit: Any) -> Any:
        return 1 / (1 + np.exp(-np.asarray(logit, float)))

    named = {model.share: proportion(draws.share_logit)} if model.share else {}
    named |= {name: proportion(draws.shared_logit[name])[..., None] for name in model.shared}
    named |= {f"{name}_mean": np.asarray(draws.mean[name], float) for name in model.effects}
    named |= {f"{name}_sd": np.asarray(draws.sd[name], float)[..., None] for name in model.effects}
    return named
