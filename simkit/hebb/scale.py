"""What turns a person's effects into cycles and accuracies."""

from typing import NamedTuple

import numpy as np

from simkit.hebb.settings import Bounds
from simkit.hierarchy.curves import Values


class Scale(NamedTuple):
    first_cycle: float
    span: float  # cycles from x = 0 to x = 1
    last_onset: float  # x of the second-to-last cycle
    chance: float
    min_rate: float
    max_rate: float
    min_asymptote: float
    max_asymptote: float
    min_removed: float

    def x(self, cycle: Values) -> Values:
        return (cycle - self.first_cycle) / self.span


def scale_of(cycles: np.ndarray, bounds: Bounds, chance: float) -> Scale:
    first, span = float(cycles[0]), float(cycles[-1] - cycles[0])
    limits = {name: getattr(bounds, name) for name in Bounds.model_fields}
    return Scale(first, span, (float(cycles[-2]) - first) / span, chance, **limits)
