"""Put a model, a likelihood and trials into the form that the samplers take."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr

from simkit.base.fingerprints import fingerprint
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.likelihoods import LIKELIHOODS
from simkit.hierarchy.likelihoods.base import Likelihood, Lists
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameters
from simkit.hierarchy.task import Summed, Task, padded_people
from simkit.inference.priors import Beta, Prior
from simkit.inference.sampled_model import Problem, SampledModel


def build(
    task: Task,
    model: Model,
    likelihood: Likelihood,
    trials: xr.Dataset,
    *,
    scale: AnyScale,
    groups: np.ndarray,
    parameters: Parameters,
) -> tuple[SampledModel, Problem]:
    """`groups` is (group, person), and `parameters` have the priors of this fit."""
    priors = {name: parameter.prior for name, parameter in parameters.items()}
    own = tuple(priors[parameter.name] for parameter in likelihood.parameters)
    priors |= {p.name: priors[p.name].of_proportion for p in likelihood.parameters}
    people = groups.shape[1]
    arrays: Any = (
        task.observations(trials, scale, likelihood),
        np.pad(groups, [(0, 0), (0, padded_people(people) - people)]),
        {name: np.array(prior.numbers) for name, prior in priors.items()},
    )
    dtype = jnp.result_type(float)
    problem = jax.tree.map(lambda leaf: np.asarray(leaf, dtype), Problem(*arrays))
    return for_sampling(task, model, _summed(likelihood, own, lists_of(trials))), problem


def lists_of(trials: xr.Dataset) -> Lists:
    lengths = np.unique(trials["items"].values[np.isfinite(trials.correct.values)])
    return Lists(int(lengths.max(initial=1)), equal=len(lengths) == 1)


def log_constants(trials: xr.Dataset, likelihood: Likelihood) -> np.ndarray:
    """What the sampler leaves out of each person's log-likelihood."""
    each = likelihood.left_out(
        *(trials[name].values.astype(float) for name in ("correct", "items"))
    )
    return np.nansum(each.reshape(len(each), -1), 1)


def for_sampling(task: Task, model: Model, summed: Summed) -> SampledModel:
    # Compiled code is kept by the object returned, so code that was edited needs a new one.
    is_built_in = (
        type(task).__module__.startswith("simkit.")
        and task.models.get(model.name) == model
        and summed.likelihood in LIKELIHOODS.values()
    )
    return _for_sampling(
        task, model, summed, "" if is_built_in else fingerprint(task, model, summed)
    )


def _summed(likelihood: Likelihood, priors: tuple[Prior, ...], lists: Lists) -> Summed:
    """Without what makes no difference to the code, so that more fits can share it."""
    priors = tuple(Beta(1, 1) if isinstance(prior, Beta) else prior for prior in priors)
    return Summed(likelihood.unfitted, priors, Lists(1, equal=True) if likelihood.pools else lists)


@cache
def _for_sampling(task: Task, model: Model, summed: Summed, edition: str) -> SampledModel:
    return SampledModel(
        effects=tuple(effect.name for effect in model.all_effects),
        terms=task.terms(model, summed),
        shared=tuple(parameter.name for parameter in summed.likelihood.parameters),
        share=model.members.share if model.members else None,
        member_effects=tuple(e.name for e in model.members.effects) if model.members else (),
        blocks=model.blocks,
        anchor=task.anchor(model, summed),
        ridge=model.ridge,
        built_in=None if edition else f"{task} {model.name} {summed}",
    )
