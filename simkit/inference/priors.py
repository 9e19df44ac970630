"""The priors of a model's population parameters, as scipy distributions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats


def distribution(name: str, numbers: Any) -> Any:
    numbers = np.asarray(numbers, float)
    if name.endswith("_mean"):
        return stats.norm(*numbers)
    if name.endswith("_sd"):
        return stats.halfnorm(scale=numbers[0])
    return stats.beta(*numbers)


def describe(name: str, numbers: Any) -> str:
    family = {"norm": "Normal", "halfnorm": "HalfNormal", "beta": "Beta"}
    return (
        f"{family[distribution(name, numbers).dist.name]}({', '.join(f'{x:g}' for x in numbers)})"
    )


def log_density(population: Mapping[str, np.ndarray], priors: Mapping[str, Any]) -> np.ndarray:
    """The normalised log prior of draws whose last axis runs over the groups."""
    each = [distribution(name, priors[name]).logpdf(x).sum(-1) for name, x in population.items()]
    return np.sum(each, 0)
