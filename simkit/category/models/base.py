"""What a model of category learning is made of, and what it is given."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simkit.hierarchy import model as general
from simkit.hierarchy.curves import Values


class Scale(NamedTuple):
    trials: float  # of the longest session
    min_removed: float
    frequencies: tuple[float, ...]  # with which each category is the right answer

    def balanced(self, known: Values) -> Values:
        """The balanced accuracy, whatever the preferences."""
        return known + (1 - known) / len(self.frequencies)


class Model(general.Model):
    """`curve(person, trial, scale)` is what everyone knows, or what non-members do."""

    onset_unit = "learning_trial"

    def known(
        self, effects: Mapping[str, Values], member: Values, trial: Values, scale: Scale
    ) -> np.ndarray:
        """(..., person) effects -> (..., person, trial), in their own precision."""
        columns = {name: np.asarray(x)[..., None] for name, x in effects.items()}
        found = self.curve_of(columns, member[..., None], trial, scale).accuracy()
        return np.broadcast_to(found, np.broadcast_shapes((*member.shape, 1), np.shape(trial)))
