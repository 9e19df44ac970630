"""Population parameters in the units that people read."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr, ndtri

from simkit.hierarchy.curves import AnyScale, Person
from simkit.hierarchy.model import Effect, Model
from simkit.hierarchy.parameters import Population

FURTHEST = 9.0  # SDs from the mean, beyond which there is nobody
HALVINGS = 36
ROUNDING = 1e-9  # steps


def natural(
    model: Model, population: Population, scale: AnyScale, until: float | None = None
) -> Population:
    """The median person in natural units. Onsets after step `until` count as never."""
    means = _means(model, population)
    if until is not None and (onset := model.onset):
        later = _later(model, onset, population, scale)
        means[onset.name] = means[onset.name] + later * ndtri(
            _begun(model, population, scale, until) / 2
        )
    return model.in_units(means, scale)


def share_begun(model: Model, population: Population, scale: AnyScale, step: float) -> np.ndarray:
    """The share of all people whose learning has begun by `step`."""
    learners = population[model.members.share] if model.members else 1.0
    return learners * _begun(model, population, scale, step)


def readable(
    model: Model, population: Population, scale: AnyScale, begun_by: Iterable[int] = ()
) -> Population:
    shares = {
        f"begun_by_{k}": share_begun(model, population, scale, k) for k in begun_by if model.onset
    }
    return natural(model, population, scale) | shares


def _means(model: Model, population: Population) -> Population:
    return {effect.name: population[f"{effect.name}_mean"] for effect in model.all_effects}


def _onset_step(
    model: Model, onset: Effect, population: Population, scale: AnyScale, shift: np.ndarray
) -> np.ndarray:
    """Of the median person, had their onset effect been `shift` higher."""
    assert onset.unit
    means = _means(model, population)
    means[onset.name] = means[onset.name] + shift
    return np.asarray(onset.unit.convert(Person(**means), scale), float)


def _later(model: Model, onset: Effect, population: Population, scale: AnyScale) -> np.ndarray:
    """One SD of the effect, in the direction of later onsets."""
    sd = population[f"{onset.name}_sd"]
    below, above = (
        _onset_step(model, onset, population, scale, z * sd) for z in (-FURTHEST, FURTHEST)
    )
    return np.where(above >= below, sd, -sd)


def _begun(model: Model, population: Population, scale: AnyScale, step: float) -> np.ndarray:
    """The share of learners. Bisection finds how many SDs out a person begins at `step`."""
    onset = model.onset
    assert onset
    later = _later(model, onset, population, scale)
    z = np.zeros(later.shape)
    for stride in FURTHEST / 2.0 ** np.arange(1, HALVINGS + 1):
        has_begun = _onset_step(model, onset, population, scale, z * later) <= step + ROUNDING
        z = z + np.where(has_begun, stride, -stride)
    return ndtr(z)
