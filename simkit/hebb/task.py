"""Hebb trials and models, as the hierarchy takes them."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array

from simkit.base.errors import InputError
from simkit.hebb.model import Model
from simkit.hebb.models import LAPSE, MODELS, NO_LEARNING
from simkit.hebb.scale import Scale, scale_of
from simkit.hebb.settings import ModelSettings
from simkit.hierarchy.likelihoods.base import Likelihood, Scores
from simkit.hierarchy.task import Summed, Task, padded_scores, padded_steps
from simkit.inference.sampled_model import Anchor, Named, Position, Problem, Term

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


class HebbTask(Task):
    models = MODELS
    default_model = "mixture"
    model_kind = Model
    null = NO_LEARNING
    rival_null = LAPSE

    def scale(self, trials: xr.Dataset, settings: ModelSettings) -> Scale:
        return scale_of(trials.cycle.values, settings, chance_of(trials, settings))

    def observations(
        self, trials: xr.Dataset, scale: Scale, likelihood: Likelihood
    ) -> Observations:
        correct, items = trials.correct.values, trials["items"].values
        fillers = padded_scores(correct[..., :-1], items[..., :-1], likelihood)
        x: Any = padded_steps(scale.x(trials.cycle.values))
        total = fillers.items.sum((0, 1))
        return Observations(
            x=x,
            fillers=fillers,
            repeated=padded_scores(correct[..., -1:], items[..., -1:], likelihood),
            scale=scale,
            filler_accuracy=(fillers.correct.sum((0, 1)) + 0.5) / (total + 1),
            filler_items=total,
            filler_x=(fillers.items * x).sum((0, 1)) / total.clip(min=1),
        )

    def terms(self, model: Model, summed: Summed) -> tuple[Term, ...]:
        def side(
            effects: Named,
            member: Array,
            shared_logit: Named,
            seen: Observations,
            *,
            repeated: bool,
        ) -> Array:
            curve = model.curve_at(effects, member, seen.x, seen.scale, repeated=repeated)
            return summed(
                seen.repeated if repeated else seen.fillers, curve, shared_logit, seen.scale.chance
            )

        return Term(partial(side, repeated=False), model.repeated_only), Term(
            partial(side, repeated=True)
        )

    def anchor(self, model: Model, summed: Summed) -> Anchor | None:
        if "baseline" in model.repeated_only or all(e.name != "baseline" for e in model.effects):
            return None
        return Anchor("baseline", partial(_guess_baseline, model, summed), model.repeated_only)


TASK = HebbTask()


def chance_of(trials: xr.Dataset, settings: ModelSettings) -> float:
    chance = float(trials.attrs.get("chance", 0)) if settings.chance is None else settings.chance
    if np.isnan(chance):
        raise InputError(
            "Column 'chance' differs between rows, and a fit has one chance level. Give it with "
            "--chance, or fit each apart with --by chance."
        )
    settings.check_chance(chance)
    return chance


def _guess_baseline(
    model: Model, summed: Summed, position: Position, problem: Problem
) -> tuple[Array, Array]:
    """Where the fillers and the population put a baseline, given the person's other effects.

    Two steps of Fisher scoring on the pooled fillers. With it a change of asymptote, class or
    trend brings along the change of baseline that keeps the fillers' accuracy.
    """
    seen, chance = problem.observations, problem.observations.scale.chance
    without = position.effects | {"baseline": jnp.zeros(())}
    rest, asymptote = model.curve_at(
        without, position.member, seen.filler_x, seen.scale, repeated=False
    )
    overlap = summed.likelihood.design_effect(
        summed.values(position.shared_logit), summed.lists.longest
    )
    evidence = REPEATED_INFORMATION * seen.filler_items / overlap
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
