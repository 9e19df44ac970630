"""Population parameters in the units that people read."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import logit, ndtr, ndtri

from simkit.hebb.model import Model
from simkit.hebb.scale import Scale

Population = dict[str, np.ndarray]  # the last axis runs over the groups, or has length 1


def natural(
    model: Model, population: Population, scale: Scale, until: float = np.inf
) -> Population:
    """The median person in natural units. Onsets after cycle `until` count as never."""
    means = {effect.name: population[f"{effect.name}_mean"] for effect in model.all_effects}
    if has_onset(model):
        visible = _begun(population, scale, until)
        means["onset"] = means["onset"] + population["onset_sd"] * ndtri(
            np.maximum(visible, 1e-300) / 2
        )
    return model.in_units(means, scale)


def share_begun(model: Model, population: Population, scale: Scale, cycle: float) -> np.ndarray:
    """The share of all people whose learning has begun by `cycle`."""
    return population.get("learner_share", 1.0) * _begun(population, scale, cycle)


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
    return any(effect.unit and effect.unit.name == "onset_cycle" for effect in model.all_effects)


def labelled(population: Population, groups: Sequence[str]) -> dict[str, np.ndarray]:
    """One entry for each parameter and group, named as in `learner_share[informed]`."""
    return {
        f"{name}[{groups[i]}]" if values.shape[-1] > 1 else name: values[..., i]
        for name, values in population.items()
        for i in range(values.shape[-1])
    }


def _begun(population: Population, scale: Scale, cycle: float) -> np.ndarray:
    threshold = logit(np.clip(scale.x(cycle) / scale.last_onset, 0, 1))
    return ndtr((threshold - population["onset_mean"]) / np.maximum(population["onset_sd"], 1e-12))
