"""Hebb trials and models, as the hierarchy takes them."""

from functools import partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array

from simkit.hebb.bounds import bounds_of, chance_of
from simkit.hebb.model import Model
from simkit.hebb.models import MODELS, NO_LEARNING, PLATEAU
from simkit.hebb.reading.dataset import counted_once
from simkit.hebb.scale import Scale, scale_of
from simkit.hebb.settings import ModelSettings
from simkit.hierarchy.likelihoods import EMPIRICAL
from simkit.hierarchy.likelihoods.base import Likelihood, Steady
from simkit.hierarchy.model import Model as GeneralModel
from simkit.hierarchy.task import Spoken, Summed, Task, padded_people, padded_scores, padded_steps
from simkit.inference.sampled_model import (
    Anchor,
    Named,
    Position,
    Problem,
    Term,
    centre_of,
    episode_sd,
)

USUAL_STRETCH, SHORTEST_STRETCH = 12, 4  # fillers
STRETCHES = 4  # at least, or practice within them would pass for scatter
REPEATED_INFORMATION = 1.15  # the repeated list adds about this to what fillers say of a baseline


class Observations(NamedTuple):
    x: Array  # (cycle, 1)
    fillers: Any  # as the likelihood prepared them
    repeated: Any
    scale: Scale
    # For the baseline's guess, by person:
    filler_accuracy: Array
    filler_items: Array
    filler_x: Array


class HebbTask(Task):
    models = MODELS
    default_model = "plateau"
    model_kind = Model
    null = NO_LEARNING
    referee = (PLATEAU, EMPIRICAL)
    spoken: ClassVar = {
        "learner_share": Spoken("the share of learners", "points", 100, digits=0, value="{}%"),
        "onset_cycle": Spoken("the onset", "cycles", digits=1, value="at cycle {}"),
        "cycles_to_mastery": Spoken("the time to mastery", "cycles", digits=1, value="{} cycles"),
        "gain_per_cycle": Spoken("the gain", "logits a cycle", digits=3, value="{} logits a cycle"),
        "baseline_accuracy": Spoken("accuracy at the start", "points", 100, digits=1, value="{}%"),
    }

    def counted_once(self, trials: xr.Dataset) -> xr.Dataset:
        return counted_once(trials)

    def names_of(self, model: GeneralModel) -> set[str]:
        return model.names | bounds_of(model)

    def scale(self, trials: xr.Dataset, settings: ModelSettings) -> Scale:
        return scale_of(trials.cycle.values, settings, chance_of(trials, settings))

    def observations(
        self, trials: xr.Dataset, scale: Scale, likelihood: Likelihood
    ) -> Observations:
        correct, items = trials.correct.values, trials["items"].values
        x = scale.x(trials.cycle.values)
        shown = np.where(np.isnan(correct), 0, items)[..., :-1].sum(-1)
        total = shown.sum(1)
        # A likelihood's own parameters are known only to the guess itself.
        overlap = 1 if likelihood.parameters else likelihood.design_effect({}, np.nanmax(items))
        for_guess: Any = [
            (np.nansum(correct[..., :-1], (1, 2)) + 0.5) / (total + 1),
            total / overlap,
            shown @ x / total.clip(min=1),
        ]
        arrays: Any = (
            padded_steps(x),
            padded_scores(correct[..., :-1], items[..., :-1], likelihood),
            padded_scores(correct[..., -1:], items[..., -1:], likelihood),
            scale,
            *np.pad(for_guess, [(0, 0), (0, padded_people(len(total)) - len(total))]),
        )
        return Observations(*arrays)

    def steady(self, trials: xr.Dataset) -> Steady:
        """Each person's fillers, a few cycles at a time, so that practice adds little to them."""
        correct, items = (trials[name].values[..., :-1] for name in ("correct", "items"))
        people, cycles, _ = correct.shape
        fillers = int(np.isfinite(correct).sum()) // people
        stretches = max(fillers // USUAL_STRETCH, min(fillers // SHORTEST_STRETCH, STRETCHES), 1)
        stretches = min(stretches, cycles)
        padding = [(0, 0), (0, -cycles % stretches), (0, 0)]
        padded = (
            np.pad(x.astype(float), padding, constant_values=np.nan) for x in (correct, items)
        )
        return Steady(*(x.reshape(people * stretches, -1) for x in padded))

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

        fillers = Term(partial(side, repeated=False), ignores=model.repeated_only)
        return fillers, Term(partial(side, repeated=True))

    def anchor(self, model: Model, summed: Summed) -> Anchor | None:
        is_hinted = any("baseline" in block for block in (*model.blocks, model.repeated_only))
        if is_hinted or all(effect.name != "baseline" for effect in model.effects):
            return None
        return Anchor("baseline", partial(_guess_baseline, model, summed), model.repeated_only)


TASK = HebbTask()


def _guess_baseline(
    model: Model, summed: Summed, position: Position, problem: Problem
) -> tuple[Array, Array]:
    """Where the fillers and the population put a baseline, given the person's other effects.

    Two steps of Fisher scoring on the pooled fillers. With it a change of asymptote, class or
    trend brings along the change of baseline that keeps the fillers' accuracy.
    """
    seen, chance = problem.observations, problem.observations.scale.chance
    without = position.effects | {"baseline": jnp.zeros(())}
    rest, asymptote, _ = model.curve_at(
        without, position.member, seen.filler_x, seen.scale, repeated=False
    )
    overlap = summed.likelihood.design_effect(
        summed.values(position.shared_logit), summed.lists.longest
    )
    evidence = REPEATED_INFORMATION * seen.filler_items / overlap
    prior_logit = centre_of("baseline", position, problem) + rest
    prior_precision = episode_sd("baseline", position) ** -2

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
