"""What turns a person's effects into cycles and accuracies."""

from typing import Any, NamedTuple

import jax
import numpy as np
from scipy.special import expit

from simkit.hebb.analysis import Bounds

Values = Any  # an array: JAX's while sampling, NumPy's otherwise


class Scale(NamedTuple):
    first_cycle: float
    span: float  # cycles from x = 0 to x = 1
    last_onset: float  # x of the second-to-last cycle
    chance: float
    min_rate: float
    max_rate: float
    min_asymptote: float
    max_asymptote: float

    def x(self, cycle: Values) -> Values:
        return (cycle - self.first_cycle) / self.span


def scale_of(cycles: np.ndarray, bounds: Bounds, chance: float) -> Scale:
    first, span = float(cycles[0]), float(cycles[-1] - cycles[0])
    limits = {name: getattr(bounds, name) for name in Bounds.model_fields}
    return Scale(first, span, (float(cycles[-2]) - first) / span, chance, **limits)


def logistic(x: Values) -> Values:
    return jax.nn.sigmoid(x) if isinstance(x, jax.Array) else expit(x)
