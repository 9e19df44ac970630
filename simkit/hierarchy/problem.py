"""Put a model, a likelihood and trials into the form that the samplers take."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from simkit.base.fingerprints import fingerprint
from simkit.experiment.episodes import Episodes, episodes_of
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.likelihoods import LIKELIHOODS
from simkit.hierarchy.likelihoods.base import Likelihood, Lists
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameters, Population
from simkit.hierarchy.structure import Structure
from simkit.hierarchy.task import Summed, Task, padded_people
from simkit.inference.priors import Beta, Prior
from simkit.inference.sampled_model import Block, Nesting, Position, Problem, Ridge, SampledModel

FINER_PADDING = 48


def build(
    task: Task,
    structure: Structure,
    likelihood: Likelihood,
    trials: xr.Dataset,
    *,
    scale: AnyScale,
    parameters: Parameters,
) -> tuple[SampledModel, Problem]:
    """`parameters` have the priors of this fit."""
    priors = {name: parameter.prior for name, parameter in parameters.items()}
    own = tuple(priors[parameter.name] for parameter in likelihood.parameters)
    priors |= {p.name: priors[p.name].of_proportion for p in likelihood.parameters}
    numbers = {name: np.array(prior.numbers) for name, prior in priors.items()}
    episodes = episodes_of(trials)
    size = _padded_size(episodes.size, structure)
    designs = None
    if not structure.is_plain:
        designs = {name: _padded(x, size) for name, x in _designs(structure, episodes).items()}
        numbers = _by_coefficient(structure, numbers)
    groups = _padded(np.eye(len(structure.layout.cells))[:, episodes.cell], size)
    observations = task.observations(task.counted_once(trials), scale, likelihood)
    observations = jax.tree.map(lambda x: x[..., :size] if np.ndim(x) else x, observations)
    arrays: Any = (observations, groups, numbers, designs)
    dtype = jnp.result_type(float)
    problem = jax.tree.map(lambda leaf: np.asarray(leaf, dtype, order="C"), Problem(*arrays))
    if structure.consistent:
        problem = problem._replace(people=_nesting(episodes.person, structure))
    if structure.session_effects:
        problem = problem._replace(sessions=_nesting(episodes.session, structure))
    summed = _summed(likelihood, own, lists_of(trials))
    nested = (structure.consistent, structure.session_effects)
    return for_sampling(task, structure.model, summed, *nested), problem


def reported(structure: Structure, parameters: Parameters, draws: Position) -> Population:
    """Draws of the parameters, each with a last axis of the cells or of length 1."""
    found = {}
    for term in structure.terms:
        coefficients = np.asarray(draws.mean.get(term.subject, draws.share_logit), float)
        found[term.parameter] = term.values(coefficients[..., term.place])
    single = {f"{name}_sd": x for name, x in draws.sd.items()}
    single |= {f"{name}_consistency": x for name, x in draws.consistency.items()}
    for name, logit in draws.shared_logit.items():
        single[name] = parameters[name].prior.from_proportion(expit(np.asarray(logit, float)))
    found |= {name: np.asarray(x, float)[..., None] for name, x in single.items()}
    return {name: found[name] for name in parameters}


def _nesting(unit: np.ndarray, structure: Structure) -> Nesting:
    """From each episode's unit, counted from 0. Padding points at the first of either."""
    slot = pd.Series(unit).groupby(unit).cumcount().to_numpy()
    episodes = np.full((slot.max() + 1, _padded_size(unit.max() + 1, structure)), -1, np.int32)
    episodes[slot, unit] = np.arange(len(unit))
    padded = _padded(unit, _padded_size(len(unit), structure))
    return Nesting(padded.astype(np.int32), episodes.clip(min=0), episodes >= 0)


def _padded_size(count: int, structure: Structure) -> int:
    """With traits a fit takes so much longer that it pays to compile more shapes."""
    size = padded_people(count)
    return min(size, count + -count % FINER_PADDING) if structure.consistent else size


def _padded(by_episode: np.ndarray, size: int) -> np.ndarray:
    *others, count = by_episode.shape
    return np.pad(by_episode, [*((0, 0) for _ in others), (0, size - count)])


def _width(structure: Structure) -> int:
    """All effects get as many coefficients, so that they stack. Spare ones multiply zeros."""
    return max(term.place.stop for term in structure.terms)


def _designs(structure: Structure, episodes: Episodes) -> dict[str, np.ndarray]:
    columns = structure.columns(episodes)
    found = {name: np.zeros((_width(structure), episodes.size)) for name in structure.subjects}
    for term in structure.terms:
        found[term.subject][term.place] = term.basis[episodes.cell].T * columns.get(term.label, 1)
    return found


def _by_coefficient(structure: Structure, numbers: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    found = {k: x for k, x in numbers.items() if k not in (t.parameter for t in structure.terms)}
    standard = np.outer([0.0, 1.0], np.ones(_width(structure)))
    for term in structure.terms:
        name = term.subject
        own = numbers[term.parameter][:, None]
        if term.is_share:
            found[name] = 0 * standard
            found[f"{name}_slopes"] = standard.copy()
            found[name][:, term.place] = own
            found[f"{name}_slopes"][:, term.place] = 0
        elif structure.model.members and name == structure.model.members.share:
            found[f"{name}_slopes"][:, term.place] = [own[0], own[1] ** -2.0]
        else:
            found.setdefault(f"{name}_mean", standard.copy())[:, term.place] = own
    return found


def lists_of(trials: xr.Dataset) -> Lists:
    lengths = np.unique(trials["items"].values[np.isfinite(trials.correct.values)])
    return Lists(int(lengths.max(initial=1)), equal=len(lengths) == 1)


def log_constants(trials: xr.Dataset, likelihood: Likelihood) -> np.ndarray:
    """What the sampler leaves out of each episode's log-likelihood."""
    each = likelihood.left_out(
        *(trials[name].values.astype(float) for name in ("correct", "items"))
    )
    return np.nansum(each.reshape(len(each), -1), 1)


def for_sampling(
    task: Task, model: Model, summed: Summed, consistent: Block = (), of_session: Block = ()
) -> SampledModel:
    # Compiled code is kept by the object returned, so code that was edited needs a new one.
    is_built_in = (
        type(task).__module__.startswith("simkit.")
        and task.models.get(model.name) == model
        and summed.likelihood in LIKELIHOODS.values()
    )
    edition = "" if is_built_in else fingerprint(task, model, summed)
    return _for_sampling(task, model, summed, consistent, of_session, edition)


def _summed(likelihood: Likelihood, priors: tuple[Prior, ...], lists: Lists) -> Summed:
    """Without what makes no difference to the code, so that more fits can share it."""
    priors = tuple(Beta(1, 1) if isinstance(prior, Beta) else prior for prior in priors)
    return Summed(likelihood.unfitted, priors, Lists(1, equal=True) if likelihood.pools else lists)


@cache
def _for_sampling(
    task: Task, model: Model, summed: Summed, consistent: Block, of_session: Block, edition: str
) -> SampledModel:
    one_sided = [effect.name for effect in model.all_effects if effect.one_sided]
    return SampledModel(
        effects=tuple(effect.name for effect in model.all_effects),
        terms=task.terms(model, summed),
        shared=tuple(parameter.name for parameter in summed.likelihood.parameters),
        share=model.members.share if model.members else None,
        member_effects=tuple(e.name for e in model.members.effects) if model.members else (),
        blocks=(*model.blocks, *((name,) for name in one_sided)),
        anchor=None if of_session else task.anchor(model, summed),
        stand_in=task.stand_in(model),
        ridges=(*filter(None, [model.ridge]), *map(Ridge, one_sided)),
        consistent=consistent,
        session_effects=of_session,
        built_in=None if edition else f"{task} {model.name} {summed} {consistent} {of_session}",
    )
