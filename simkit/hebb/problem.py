"""Put a Hebb model and its trials into the form that the samplers take."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from scipy.special import gammaln

from simkit.fingerprints import fingerprint
from simkit.hebb import likelihood
from simkit.hebb.likelihood import CYCLE_MULTIPLE, Lists, Scores
from simkit.hebb.model import Model
from simkit.hebb.models import is_built_in
from simkit.hebb.scale import Scale
from simkit.inference import model as inference
from simkit.inference.model import Named, Position, Problem

REPEATED_INFORMATION = 1.15  # the repeated list adds about this to what fillers say of a baseline


class Observations(NamedTuple):
    x: Array  # (cycle, 1)
    fillers: Scores
    repeated: Scores
    scale: Scale
    # For the baseline's guess, by person:
    filler_accuracy: Array
    filler_items: Array
    filler_x: Array


def build(
    model: Model,
    trials: xr.Dataset,
    scale: Scale,
    groups: np.ndarray,
    priors: Mapping[str, Sequence[float]],
    overdispersed: bool,
) -> tuple[inference.Model, Problem]:
    """`groups` is (group, person). People and cycles are padded, so that few shapes compile."""
    correct = trials.correct.values.T
    items = np.where(np.isnan(correct), 0, trials["items"].values.T)
    lists = Lists(int(items.max()), len(np.unique(items[items > 0])) == 1)
    # One item a trial says nothing of how items go together.
    overdispersed &= lists.longest > 1
    people = padded_people(correct.shape[2]) - correct.shape[2]
    cycles = -correct.shape[1] % CYCLE_MULTIPLE
    scores = np.pad([np.nan_to_num(correct), items], [(0, 0), (0, 0), (0, cycles), (0, people)])
    x = np.pad(scale.x(trials.cycle.values), (0, cycles), "edge")[:, None]
    fillers, repeated = scores[:, :-1], scores[:, -1:]
    hits, total = fillers.sum((1, 2))
    observations: Any = (
        x,
        Scores(*(fillers if overdispersed else fillers.sum(1, keepdims=True))),
        Scores(*repeated),
        scale,
        (hits + 0.5) / (total + 1),
        total,
        (fillers[1] * x).sum((0, 1)) / np.maximum(total, 1),
    )
    arrays: Any = {name: np.array(numbers) for name, numbers in priors.items()}
    membership: Any = np.pad(groups, [(0, 0), (0, people)])
    problem = Problem(Observations(*observations), membership, arrays)
    dtype = jnp.result_type(float)
    problem = jax.tree.map(lambda leaf: np.asarray(leaf, dtype), problem)
    return for_sampling(model, lists if overdispersed else None), problem


def padded_people(people: int) -> int:
    """48, 112, 176, 272, ...: multiples of a vector register, each about half as large again."""
    size = 48 if people <= 48 else 112
    while size < people:
        size = -(-size * 3 // 32) * 16
    return size


def log_coefficients(trials: xr.Dataset) -> np.ndarray:
    """Each person's binomial coefficients, which the likelihood leaves out."""
    correct, items = trials.correct.values.astype(float), trials["items"].values.astype(float)
    terms = gammaln(items + 1) - gammaln(correct + 1) - gammaln(items - correct + 1)
    return np.nansum(terms, (1, 2))


def for_sampling(model: Model, lists: Lists | None) -> inference.Model:
    """Without `lists` the likelihood is the binomial."""
    # Compiled code is kept by the object returned, so an edited model needs a new one.
    return _for_sampling(model, lists, "" if is_built_in(model) else fingerprint(model))


@cache
def _for_sampling(model: Model, lists: Lists | None, edition: str) -> inference.Model:
    def term(repeated: bool) -> inference.Term:
        def log_likelihood(
            effects: Named, member: Array, shared: Named, seen: Observations
        ) -> Array:
            curve = model.curve_of(effects, member, seen.x, repeated, seen.scale)
            hit, miss = likelihood.hit_and_miss(curve, seen.scale.chance)
            scores = seen.repeated if repeated else seen.fillers
            if lists is None:
                return likelihood.binomial(hit, miss, scores)
            return likelihood.beta_binomial(hit, miss, shared["item_correlation"], scores, lists)

        return inference.Term(log_likelihood, () if repeated else repeated_only)

    def guess(position: Position, problem: Problem) -> tuple[Array, Array]:
        return _guess_baseline(model, lists, position, problem)

    repeated_only = tuple(effect.name for effect in model.all_effects if effect.repeated_only)
    has_baseline = any(e.name == "baseline" and not e.repeated_only for e in model.effects)
    return inference.Model(
        effects=tuple(effect.name for effect in model.all_effects),
        terms=(term(False), term(True)),
        shared=() if lists is None else ("item_correlation",),
        share=model.members.share if model.members else None,
        member_effects=tuple(e.name for e in model.members.effects) if model.members else (),
        blocks=model.blocks,
        anchor=inference.Anchor("baseline", guess, repeated_only) if has_baseline else None,
        ridge=model.ridge,
        built_in=f"{model.name} {lists}" if not edition else None,
    )


def _guess_baseline(
    model: Model, lists: Lists | None, position: Position, problem: Problem
) -> tuple[Array, Array]:
    """Where the fillers and the population put a baseline, given the person's other effects.

    Two steps of Fisher scoring on the pooled fillers. With it a change of asymptote, class or
    trend brings along the change of baseline that keeps the fillers' accuracy.
    """
    seen, chance = problem.observations, problem.observations.scale.chance
    without = position.effects | {"baseline": jnp.zeros(())}
    rest, asymptote = model.curve_of(without, position.member, seen.filler_x, False, seen.scale)
    evidence = REPEATED_INFORMATION * seen.filler_items
    if lists:
        evidence /= 1 + (lists.longest - 1) * jax.nn.sigmoid(
            position.shared_logit["item_correlation"]
        )
    prior_logit = problem.each(position.mean["baseline"]) + rest
    prior_precision = position.sd["baseline"] ** -2

    level = jnp.clip((seen.filler_accuracy - chance) / (asymptote - chance), 0.03, 0.97)
    logit = jnp.log(level / (1 - level))
    for limit in (jnp.inf, 3.0):
        accuracy = chance + (asymptote - chance) * level
        slope = (accuracy - chance) * (1 - level)
        weight = evidence * slope / (accuracy * (1 - accuracy) + 1e-9)
        precision = weight * slope + prior_precision
        score = weight * (seen.filler_accuracy - accuracy) + prior_precision * (prior_logit - logit)
        logit += jnp.clip(score / precision, -limit, limit)
        level = jax.nn.sigmoid(logit)
    return logit - rest, jax.lax.rsqrt(precision)
