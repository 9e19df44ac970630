"""Update the share with everyone's class summed out.

`evidence` is each episode's log-likelihood as a member, less that as a non-member.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once, log
from simkit.inference.blocked.metropolis import Context, ensemble, pick
from simkit.inference.blocked.reflecting import opposite
from simkit.inference.classes import class_logit, log_share_prior
from simkit.inference.sampled_model import Position, log_beta_on_logit, log_consistency_prior

LATTICE = 12  # shares that are tried
WIDEST, FINEST = 1.2, 0.25  # their spacing, in SDs of the logit; and as a share of that
CANDIDATES = 8  # or vectors of coefficients
TRAITS = 4  # that are tried for each person
TINY = 1e-35


def draw_share(context: Context, position: Position, evidence: Array) -> Position:
    if context.problem.designs is None:
        return position._replace(share_logit=_by_group(context, position.share_logit, evidence))
    return _all_together(context, position, evidence)


def share_coordinates(share: str, position: Position, xp: Any = jnp) -> Any:
    """Its coefficients, then any consistency, on the last axis."""
    if share not in position.consistency:
        return position.share_logit
    return xp.concatenate([position.share_logit, position.consistency[share][..., None]], -1)


def _by_group(context: Context, logit: Array, evidence: Array) -> Array:
    """To the far side of a randomly placed lattice through the current value."""
    problem, noise, share = context.problem, context.noise, context.model.share
    groups = len(logit)
    assert share
    spacing = context.tuning.share_scale * WIDEST * FINEST ** noise.uniform(groups)
    current = jnp.floor(LATTICE * noise.uniform(groups))
    lattice = logit + spacing * (jnp.arange(LATTICE)[:, None] - current)
    either = problem.each(share, jax.nn.sigmoid(lattice)) * jax.nn.sigmoid(evidence)
    either += problem.each(share, jax.nn.sigmoid(-lattice)) * jax.nn.sigmoid(-evidence)
    density = problem.total(jnp.log(either)) + log_beta_on_logit(lattice, problem.priors[share])
    return logit + spacing * (opposite(density, current, noise.uniform(groups)) - current)


def _all_together(context: Context, position: Position, evidence: Array) -> Position:
    """Gibbs on an ensemble of coefficients, with each person's trait summed over a few."""
    problem, noise, share = context.problem, context.noise, context.model.share
    assert share
    inside, outside = computed_once((jax.nn.sigmoid(evidence), jax.nn.sigmoid(-evidence)))

    def log_either(at: Position) -> Array:
        against = jnp.exp(-jnp.clip(class_logit(share, at, problem), -60, 60))
        return log(jnp.maximum((inside + against * outside) / (1 + against), TINY))

    spread = context.tuning.spreads[(share,)]
    current = share_coordinates(share, position)
    vectors, proposed = ensemble(spread, current, noise, CANDIDATES)
    logits = vectors[:, : len(position.share_logit)]
    weight = log_share_prior(share, logits, problem) - proposed
    if share not in position.trait:
        weight += problem.total(log_either(position._replace(share_logit=logits))).sum(-1)
        return position._replace(share_logit=logits[pick(noise, weight)])

    assert problem.people
    consistencies = vectors[:, -1]
    # One point in each equal part of the range, and the current one in its own.
    now, parts = position.trait[share], jnp.arange(TRAITS)[:, None]
    fresh = (parts + noise.uniform(TRAITS, len(now))) / TRAITS
    traits = computed_once(
        jnp.where(parts == jnp.floor(TRAITS * now).clip(max=TRAITS - 1), now, fresh)
    )
    every = position._replace(
        share_logit=logits, trait={share: traits[:, None]}, consistency={share: consistencies}
    )
    by_person = problem.people.total(log_either(every))  # (trait, candidate, person)
    weight += jax.nn.logsumexp(by_person, 0).sum(-1)
    chosen = pick(noise, weight + log_consistency_prior(share, consistencies, problem))
    trait = jnp.take_along_axis(traits, pick(noise, by_person[:, chosen])[None], 0)[0]
    return position._replace(
        share_logit=logits[chosen],
        trait=position.trait | {share: trait},
        consistency=position.consistency | {share: consistencies[chosen]},
    )
