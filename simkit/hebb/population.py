"""Population parameters in the units that people read."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from simkit.hebb.model import Effect, Model, Person
from simkit.hebb.scale import Scale

Population = dict[str, np.ndarray]  # the last axis runs over the groups, or has length 1

FURTHEST = 9.0  # SDs from the mean, beyond which there is nobody
HALVINGS = 36
ROUNDING = 1e-9  # cycles


def natural(
    model: Model, population: Population, scale: Scale, until: float | None = None
) -> Population:
    """The median person in natural units. Onsets after cycle `until` count as never."""
    means = _means(model, population)
    if until is not None and (onset := onset_effect(model)):
        later = _later(model, onset, population, scale)
        means[onset.name] = means[onset.name] + later * ndtri(
            _begun(model, population, scale, until) / 2
        )
    return model.in_units(means, scale)


def share_begun(model: Model, population: Population, scale: Scale, cycle: float) -> np.ndarray:
    """The share of all people whose learning has begun by `cycle`."""
    learners = population[model.members.share] if model.members else 1.0
    return learners * _begun(model, population, scale, cycle)


def readable(
    model: Model, population: Population, scale: Scale, begun_by: Iterable[int] = ()
) -> Population:
    shares = {
        f"begun_by_{k}": share_begun(model, population, scale, k)
        for k in begun_by
        if has_onset(model)
    }
    return natural(model, population, scale) | shares


def is_shared(parameter: str) -> bool:
    """Whether a fit gives all groups the same value."""
    return parameter.endswith("_sd") or parameter == "item_correlation"


def has_onset(model: Model) -> bool:
    return onset_effect(model) is not None


def onset_effect(model: Model) -> Effect | None:
    """Whatever its name and form, the effect whose unit is `onset_cycle`."""
    return next((e for e in model.all_effects if e.unit and e.unit.name == "onset_cycle"), None)


def labelled(population: Population, groups: Sequence[str]) -> dict[str, np.ndarray]:
    """One entry for each parameter and group, named as in `learner_share[informed]`."""
    return {
        f"{name}[{groups[i]}]" if values.shape[-1] > 1 else name: values[..., i]
        for name, values in population.items()
        for i in range(values.shape[-1])
    }


def _means(model: Model, population: Population) -> Population:
    return {effect.name: population[f"{effect.name}_mean"] for effect in model.all_effects}


def _onset_cycle(
    model: Model, onset: Effect, population: Population, scale: Scale, shift: np.ndarray
) -> np.ndarray:
    """Of the median person, had their onset effect been `shift` higher."""
    assert onset.unit
    means = _means(model, population)
    means[onset.name] = means[onset.name] + shift
    return np.asarray(onset.unit.convert(Person(**means), scale), float)


def _later(model: Model, onset: Effect, population: Population, scale: Scale) -> np.ndarray:
    """One SD of the effect, in the direction of later onsets."""
    sd = population[f"{onset.name}_sd"]
    below, above = (
        _onset_cycle(model, onset, population, scale, z * sd) for z in (-FURTHEST, FURTHEST)
    )
    return np.where(above >= below, sd, -sd)


def _begun(model: Model, population: Population, scale: Scale, cycle: float) -> np.ndarray:
    """The share of learners. Bisection finds how many SDs out a person begins at `cycle`."""
    onset = onset_effect(model)
    assert onset
    later = _later(model, onset, population, scale)
    z = np.zeros(later.shape)
    for step in FURTHEST / 2.0 ** np.arange(1, HALVINGS + 1):
        has_begun = _onset_cycle(model, onset, population, scale, z * later) <= cycle + ROUNDING
        z = z + np.where(has_begun, step, -step)
    return ndtr(z)
